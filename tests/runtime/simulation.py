"""A crawl without Scrapy's engine or sockets: leases, responses, pipelines and the recorder, on a simulated clock."""

import asyncio
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from scrapy import Request
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from _byline.crawler.config import Config
from _byline.crawler.pipelines.extraction import PageExtractionPipeline
from _byline.crawler.pipelines.links import LinksPipeline
from _byline.crawler.pipelines.storage import StoragePipeline
from _byline.crawler.runtime.context import CrawlContext, ThrottleSettings, context_created
from _byline.crawler.runtime.initialization import initialize_crawl, initialize_recrawl
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.responses import classify_response, classify_robots_response
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.runtime.strategy import SiteStrategy
from _byline.crawler.store.frontier import queue
from tests.mockserver import MockResponse

THROTTLE_SETTINGS = ThrottleSettings(delay_seconds=0, retry_wait_seconds=0, max_per_host=1, obeys_robots=True)


def raise_error(error):
    raise error


class CrawlSimulation:
    """Runs crawls into `database`. `serve(url, headers)` returns HTML, a `MockResponse`, or None for a 404."""

    def __init__(self, database, serve):
        self.database, self.serve = database, serve
        self.now = datetime.now(UTC)
        self.requested_urls = []
        database.clock = self._read_clock

    def advance_clock(self, **duration):
        self.now += timedelta(**duration)

    def run_crawl(self, *seeds, **options):
        return self._run(CrawlOptions(run_id=uuid.uuid4().hex, seeds=seeds, **options))

    def run_recrawl(self, mode="all"):
        return self._run(CrawlOptions(run_id=uuid.uuid4().hex, recrawl=mode))

    def _read_clock(self):
        self.advance_clock(milliseconds=1)
        return self.now

    def _run(self, options):
        """Run until no URL can be leased, and return the stats."""
        database = self.database
        self.requested_urls = []
        if options.recrawl:
            database.run_transaction(lambda connection: initialize_recrawl(connection, options, Config()))
            database.run_transaction(queue.requeue_due_urls)
        else:
            database.run_transaction(lambda connection: initialize_crawl(connection, options))
        context = CrawlContext(
            database=database,
            options=options,
            strategy=SiteStrategy(concurrency=1),
            throttle=THROTTLE_SETTINGS.create_policy(database, Config(), options),
            stats=CrawlStats(),
            engine=SimpleNamespace(is_closing=False, abort_run=raise_error),
            command="test",
        )
        context.handle_lease_error = lambda lease, error: raise_error(error)
        asyncio.run(self._process_leases(context))
        return context.stats

    async def _process_leases(self, context):
        crawler = SimpleNamespace(signals=SignalManager(context))
        extraction, links, storage = (cls(crawler) for cls in (PageExtractionPipeline, LinksPipeline, StoragePipeline))
        crawler.signals.send_catch_log(context_created, context=context)

        def acquire_leases(connection):
            queue.requeue_retries(connection)
            return context.lease_manager.acquire_leases(connection, 1, max_per_host=1, active_by_host={})

        while leases := self.database.run_transaction(acquire_leases):
            outcome = await extraction.process_item(await self._fetch_lease(context, leases[0]))
            with suppress(DropItem):
                await storage.process_item(await links.process_item(outcome))
            # Longer than any backoff, so that the host is ready again.
            self.advance_clock(seconds=3)

    async def _fetch_lease(self, context, lease):
        request = context.request_builder.build_request(lease)
        if not isinstance(request, Request):
            return request
        self.requested_urls.append(request.url)
        served = self.serve(request.url, dict(request.headers.to_tuple_list())) or MockResponse("Not found", status=404)
        served = served if isinstance(served, MockResponse) else MockResponse(served)
        response = Response(
            request.url,
            status=served.status,
            headers={"Content-Type": served.content_type, **served.headers},
            body=served.body.encode() if isinstance(served.body, str) else served.body,
            request=request,
        )
        if request.meta.get("is_robots"):
            return classify_robots_response(lease, response)
        await context.offloader.admit_response(lease, response.body)
        return classify_response(lease, response, context.link_filter)
