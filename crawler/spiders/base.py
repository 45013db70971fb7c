"""The base spider, which turns leases into requests, and responses into outcomes."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from _byline.crawler.config import Config, load_config
from _byline.crawler.downloader.robots import RobotsExtension
from _byline.crawler.downloader.setting_validation import find_setting_errors, load_default_settings
from _byline.crawler.downloader.subrequests import follow_redirects
from _byline.crawler.downloader.tdmrep import download_tdmrep
from _byline.crawler.downloader.throttle import ThrottleMiddleware
from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.robots import PRODUCT_TOKEN, RobotsRules
from _byline.crawler.policy.throttle import ThrottlePolicy
from _byline.crawler.runtime.context import CrawlContext, EngineControl, ThrottleSettings, context_created
from _byline.crawler.runtime.initialization import initialize_crawl, initialize_recrawl
from _byline.crawler.runtime.metrics import serve_metrics
from _byline.crawler.runtime.monitor import finish_run, monitor_run
from _byline.crawler.runtime.options import CrawlOptions, parse_crawl_options
from _byline.crawler.runtime.outcomes import Cancelled, Outcome, RobotsFetched
from _byline.crawler.runtime.responses import (
    classify_error,
    classify_response,
    classify_robots_error,
    classify_robots_response,
)
from _byline.crawler.runtime.stats import CrawlStats, ProgressDisplay
from _byline.crawler.runtime.strategy import CrawlStrategy
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.terminal import print_stderr
from _byline.crawler.urls import get_origin
from _byline.extract.errors import ExtractionError

logger = logging.getLogger(__name__)


class FrontierSpider(Spider):
    """Crawls the URLs of the frontier, and yields exactly one `Outcome` item for each lease.

    A subclass implements `create_strategy`. `run_crawl` passes `_stats` to read the result, and for one of several
    workers `_send_stats`, which replaces the progress display.
    """

    accepts_topic: ClassVar[bool] = False
    _config: Config
    _context: CrawlContext

    def __init__(
        self,
        *,
        _stats: CrawlStats | None = None,
        _send_stats: Callable[[CrawlStats], None] | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__()
        self._arguments = arguments
        self._stats = _stats or CrawlStats()
        self._send_stats = _send_stats
        self._display = ProgressDisplay()
        self._options: CrawlOptions | None = None
        self._database: Database | None = None
        self._monitor_task: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._set_exit_code, signals.engine_stopped)
        gc.freeze()
        settings = crawler.settings
        setting_errors = dict(find_setting_errors(settings))
        for name in setting_errors:
            # Otherwise Scrapy's components would fail on the value before the spider can report it.
            del settings[name]
            settings.set(name, load_default_settings()[name], "cmdline")
        spider._stats.error = " ".join(setting_errors.values()) or None
        # The frontier is the queue. Scrapy would also write the requests of leases to this directory.
        settings.set("JOBDIR", None, "cmdline")
        # Otherwise Scrapy builds two debug records for each page, which its handler then discards.
        logging.getLogger("scrapy.core").setLevel(settings["LOG_LEVEL"])
        # The frontier applies the delay. Scrapy would add its own, with jitter.
        settings.set("BYLINE_DELAY", settings["DOWNLOAD_DELAY"], "cmdline")
        settings.set("DOWNLOAD_DELAY", 0, "cmdline")
        contact = " ".join(str(settings["BYLINE_CONTACT"] or "").split())
        user_agent = f"{PRODUCT_TOKEN}/{version('byline')}" + (f" (+{contact})" if contact else "")
        settings.set("USER_AGENT", user_agent, "spider")
        try:
            spider._config = load_config()
        except CrawlerError as error:
            # These components load the same file, and Scrapy would report their error with a traceback.
            settings["DOWNLOADER_MIDDLEWARES_BASE"].clear()
            settings["DOWNLOAD_HANDLERS"].clear()
            spider._stats.error = str(error)
        return spider

    async def create_strategy(
        self, database: Database, options: CrawlOptions, throttle: ThrottlePolicy
    ) -> CrawlStrategy:
        """Return the run's strategy. This is called before the seeds are enqueued; a CrawlerError ends the run."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Request | Outcome]:
        """Yield the request for each lease, or its outcome if it needs no request."""
        engine = EngineControl(self.crawler, self._stats)
        try:
            self._context = context = await self._create_context(engine)
            self._publish_context(context)
            report_stats = self._send_stats or self._display.print_progress
            self._monitor_task = asyncio.create_task(monitor_run(context, report_stats))
            async for lease in context.scheduler.iter_leases():
                yield self._build_request(lease)
        except (CrawlerError, ExtractionError) as error:
            engine.abort_run(error)

    async def parse(self, response: Response) -> AsyncIterator[Outcome]:
        """Yield the outcome of `response`."""
        lease: Lease = response.meta["lease"]
        try:
            if response.meta.get("is_robots"):
                outcome = await self._parse_robots(lease, response)
            else:
                outcome = await self._parse_url(lease, response)
        except Exception as error:
            outcome = self._context.handle_lease_error(lease, error)
        yield outcome

    def handle_error(self, failure: Failure) -> Iterator[Outcome]:
        """Yield the outcome of a request whose download failed."""
        meta = failure.request.meta  # type: ignore[attr-defined]
        try:
            outcome = self._classify_error(meta["lease"], failure.value, is_robots="is_robots" in meta)  # type: ignore[arg-type]
        except Exception as error:
            outcome = self._context.handle_lease_error(meta["lease"], error)
        yield outcome

    def closed(self, reason: str) -> None:
        """Finish the run and report its stats. Scrapy calls this with the finish `reason`."""
        stats = self._stats
        stats.is_interrupted = reason != "finished"
        stats.is_cancelled = reason == "shutdown" and not (self._options and self._options.watch)
        if self._monitor_task:
            self._monitor_task.cancel()
            if not stats.error:
                finish_run(self._context)
        if self._database:
            self._database.close()
        for (group, name), count in stats.counts.items():
            self.crawler.stats.set_value(f"byline/{group}/{name}", count)
        # Otherwise the interpreter scans every loaded object for garbage at exit.
        gc.freeze()
        if self._send_stats:
            self._send_stats(stats)
        elif (summary := self._display.print_summary(stats)) and self.settings["LOG_FILE"]:
            logger.warning(summary)

    async def _create_context(self, engine: EngineControl) -> CrawlContext:
        """Validate the arguments and settings, open the database, initialize the frontier, and return the context."""
        if self._stats.error:
            raise CrawlerError(self._stats.error)
        self._options = options = parse_crawl_options(self._arguments, accepts_topic=self.accepts_topic)
        throttle_settings = ThrottleSettings.from_settings(self.settings)
        serve_metrics(self.crawler, self._stats)
        self._database = database = Database(create=not options.recrawl)
        throttle = throttle_settings.create_policy(database, self._config, options)
        strategy = await self.create_strategy(database, options, throttle)
        if options.recrawl:
            database.run_transaction(lambda connection: initialize_recrawl(connection, options, self._config))
            self._stats.skips_archives = not options.backfill
        else:
            for site in database.run_transaction(lambda connection: initialize_crawl(connection, options)):
                print_stderr(f"{site} is paused and is skipped. To resume it: byline sites resume {site}")
        return CrawlContext(
            database=database,
            options=options,
            strategy=strategy,
            throttle=throttle,
            stats=self._stats,
            engine=engine,
            command="recrawl" if options.recrawl else f"crawl {self.name}",
        )

    def _publish_context(self, context: CrawlContext) -> None:
        """Pass `context` to the pipelines, and the parts that they need to the downloader components."""
        self.crawler.signals.send_catch_log(context_created, context=context)
        if throttle_middleware := self.crawler.get_downloader_middleware(ThrottleMiddleware):
            throttle_middleware.policy = context.throttle
        if robots_extension := self.crawler.get_extension(RobotsExtension):
            robots_extension.cache = context.robots_cache

    def _build_request(self, lease: Lease) -> Request | Outcome:
        try:
            result = self._context.request_builder.build_request(lease)
        except Exception as error:
            return self._context.handle_lease_error(lease, error)
        if isinstance(result, Request):
            result.callback, result.errback = self.parse, self.handle_error
        return result

    async def _parse_url(self, lease: Lease, response: Response) -> Outcome:
        context = self._context
        await context.offloader.admit_response(lease, response.body)
        if context.offloader.is_offloaded(lease) and context.engine.is_closing:
            return Cancelled(lease=lease)
        return await context.offloader.run_function(
            lease, lambda: classify_response(lease, response, context.link_filter)
        )

    async def _parse_robots(self, lease: Lease, response: Response) -> Outcome:
        try:
            response = await follow_redirects(self.crawler, response)
        except Exception as error:
            return self._classify_error(lease, error, is_robots=True)
        outcome = classify_robots_response(lease, response)
        if not isinstance(outcome, RobotsFetched) or self._context.engine.is_closing:
            return outcome
        rules = RobotsRules(outcome.content, self._context.robots_cache.product_tokens)
        return replace(outcome, tdmrep=await download_tdmrep(self.crawler, get_origin(lease.request_url), rules))

    def _classify_error(self, lease: Lease, error: BaseException, *, is_robots: bool) -> Outcome:
        if self._context.engine.is_closing:
            return Cancelled(lease=lease)
        if is_robots:
            return classify_robots_error(lease, error)
        return classify_error(lease, error, timeout_seconds=self.settings.getfloat("DOWNLOAD_TIMEOUT"))

    def _set_exit_code(self) -> None:
        """Set the stat that determines Scrapy's exit code. This runs last, because `closed` can still set an error."""
        if self._stats.exit_code:
            self.crawler.stats.set_value("finish_reason_error", True)
            self.crawler.stats.set_value("byline/exit_code", self._stats.exit_code)
