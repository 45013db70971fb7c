"""The objects that the steps of one run share."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Headers
from scrapy.settings import BaseSettings
from scrapy.utils.python import to_unicode

from _byline.crawler.config import Config
from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.robots import PRODUCT_TOKEN, RobotsCache, parse_product_tokens
from _byline.crawler.policy.throttle import FetchFailure, ThrottlePolicy
from _byline.crawler.runtime.commit_batcher import CommitBatcher
from _byline.crawler.runtime.extraction_batcher import ExtractionBatcher
from _byline.crawler.runtime.lease_scheduler import LeaseScheduler
from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.offloading import Offloader
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.outcomes import Cancelled, Failed
from _byline.crawler.runtime.page_filter import PageFilter
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter
from _byline.crawler.runtime.requests import RequestBuilder
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.runtime.strategy import CrawlStrategy
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.frontier.leases import Lease, LeaseManager
from _byline.crawler.store.frontier.workers import WorkerRegistration
from _byline.crawler.store.learning.learner import SiteLearner
from _byline.extract.errors import ExtractionError, ModelError

logger = logging.getLogger(__name__)

# A Scrapy signal, sent once before the first lease with the argument `context`.
context_created = object()


@dataclass(frozen=True, slots=True)
class EngineControl:
    """Stops Scrapy's engine, and reports whether it is stopping."""

    crawler: Crawler
    stats: CrawlStats
    # The event loop keeps only weak references to tasks.
    _close_tasks: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def is_closing(self) -> bool:
        """True once the run is ending. A download that fails after that says nothing about its URL."""
        return bool(self.stats.error) or not self.crawler.engine.running

    def abort_run(self, error: Exception) -> None:
        """End the run with the message of `error` and exit code 1."""
        self.stats.error = self.stats.error or str(error)
        self.close_spider("error")

    def close_spider(self, reason: str) -> None:
        """Close the spider without waiting for its downloads. `reason` is Scrapy's finish reason."""
        self._close_tasks.add(asyncio.create_task(self.crawler.engine.close_spider_async(reason=reason, mode="fast")))


@dataclass(frozen=True, slots=True)
class ThrottleSettings:
    """The validated Scrapy settings that `ThrottlePolicy` depends on."""

    delay_seconds: float
    retry_wait_seconds: float
    max_per_host: int
    obeys_robots: bool
    product_tokens: tuple[str, ...] = (PRODUCT_TOKEN,)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        """Read the values from `settings`."""
        headers = Headers(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        user_agent = settings["ROBOTSTXT_USER_AGENT"] or headers.get("User-Agent") or settings["USER_AGENT"]
        return cls(
            product_tokens=parse_product_tokens(to_unicode(user_agent or "")),
            delay_seconds=settings.getfloat("BYLINE_DELAY"),
            retry_wait_seconds=settings.getfloat("BYLINE_RETRY_WAIT"),
            max_per_host=max(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 1),
            obeys_robots=settings.getbool("ROBOTSTXT_OBEY"),
        )

    def create_policy(self, database: Database, config: Config, options: CrawlOptions) -> ThrottlePolicy:
        """Return the run's throttle policy, with a new robots.txt cache."""
        return ThrottlePolicy(
            config=config,
            robots=RobotsCache(
                database, obey=self.obeys_robots, refresh=options.recrawl != "due", product_tokens=self.product_tokens
            ),
            default_delay=self.delay_seconds,
            max_slots=self.max_per_host,
            retry_wait=self.retry_wait_seconds,
        )


class CrawlContext:
    """The components of one run, built once. `command` describes the worker in `byline status`."""

    def __init__(
        self,
        *,
        database: Database,
        options: CrawlOptions,
        strategy: CrawlStrategy,
        throttle: ThrottlePolicy,
        stats: CrawlStats,
        engine: EngineControl,
        command: str,
    ) -> None:
        self.database = database
        self.options = options
        self.strategy = strategy
        self.throttle = throttle
        self.config = throttle.config
        self.robots_cache = throttle.robots
        self.stats = stats
        self.engine = engine
        self.worker = WorkerRegistration(options.run_id, command, throttle.default_delay)
        self.lease_manager = LeaseManager(
            self.worker.id,
            None if options.recrawl else options.run_id,
            best_first=strategy.is_best_first,
            backfill=options.backfill,
        )
        self.link_filter = LinkFilter(database, options, stats, allows_any_site=strategy.allows_any_site)
        self.page_filter = PageFilter(database, self.link_filter.trap_detector)
        self.offloader = Offloader()
        self.scheduler = LeaseScheduler(
            database=database,
            lease_manager=self.lease_manager,
            worker=self.worker,
            link_filter=self.link_filter,
            options=options,
            strategy=strategy,
            offloader=self.offloader,
            max_per_host=throttle.max_slots,
        )
        self.request_builder = RequestBuilder(self.link_filter, self.robots_cache, is_recrawl=bool(options.recrawl))
        self.lease_completer = LeaseCompleter(
            database=database,
            lease_manager=self.lease_manager,
            options=options,
            strategy=strategy,
            link_filter=self.link_filter,
            throttle=throttle,
            stats=stats,
            schedule_wakeup=self.scheduler.schedule_wakeup,
        )
        self.extraction_batcher = ExtractionBatcher(
            lambda: self.scheduler.lease_count - self.commit_batcher.pending_count
        )
        self.site_learner = SiteLearner(database, self.config)
        self.commit_batcher = CommitBatcher(database, stats, lambda: self.scheduler.lease_count)

    def handle_lease_error(self, lease: Lease, error: Exception) -> Failed | Cancelled:
        """Return the outcome of `lease` after one of its steps raised `error`.

        A database or model error affects every URL, so it aborts the run, unless a watch waits for its database.
        """
        if isinstance(error, StoreError | ModelError):
            if not self.scheduler.handle_database_outage(error):
                self.engine.abort_run(error)
            return Cancelled(lease=lease)
        logger.debug("Failed to process %s", lease.url, exc_info=error)
        if self.engine.is_closing:
            return Cancelled(lease=lease)
        is_expected = isinstance(error, CrawlerError | ExtractionError)
        reason = str(error) if is_expected else f"processing failed: {error!r:.100}"
        return Failed(lease=lease, failure=FetchFailure(reason))

    def release_lease(self, lease: Lease) -> None:
        """Remove `lease` from this worker's in-memory state, after its outcome has been handled."""
        self.request_builder.release_lease(lease)
        self.offloader.release_lease(lease)
        self.scheduler.release_lease(lease)
