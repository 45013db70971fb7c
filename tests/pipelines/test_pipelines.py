"""Tests that the item pipelines complete every lease, without a crawl."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from _byline.crawler.config import Config
from _byline.crawler.pipelines.extraction import PageExtractionPipeline
from _byline.crawler.pipelines.links import LinksPipeline
from _byline.crawler.pipelines.storage import StoragePipeline
from _byline.crawler.runtime.context import CrawlContext, ThrottleSettings, context_created
from _byline.crawler.runtime.initialization import initialize_crawl
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.responses import classify_response
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.runtime.strategy import SiteStrategy
from _byline.extract.errors import ModelError
from tests.mockserver import make_article
from tests.runtime.factories import PAGE_URL, SEED_URL
from tests.store.factories import query_column

STEP_FUNCTIONS = [
    "_byline.extract.pipeline.build_tree",
    "_byline.crawler.pipelines.links.extract_links",
    "_byline.crawler.store.pages.repository.save_page",
]


@pytest.fixture
def context(sqlite_database):
    """Return the context of a crawl of `SEED_URL`. Errors that abort the run are appended to `engine.errors`."""
    options, errors = CrawlOptions(run_id="run", seeds=[SEED_URL]), []
    sqlite_database.run_transaction(lambda connection: initialize_crawl(connection, options))
    settings = ThrottleSettings(delay_seconds=0, retry_wait_seconds=0, max_per_host=1, obeys_robots=False)
    return CrawlContext(
        database=sqlite_database,
        options=options,
        strategy=SiteStrategy(concurrency=1),
        throttle=settings.create_policy(sqlite_database, Config(), options),
        stats=CrawlStats(),
        engine=SimpleNamespace(is_closing=False, abort_run=errors.append, errors=errors),
        command="test",
    )


async def process_seed(context):
    """Lease the seed and pass a page through the pipelines. Return the item, or None if it was dropped."""
    crawler = SimpleNamespace(signals=SignalManager(context))
    extraction, links, storage = (cls(crawler) for cls in (PageExtractionPipeline, LinksPipeline, StoragePipeline))
    crawler.signals.send_catch_log(context_created, context=context)
    lease = await anext(context.scheduler.iter_leases())
    response = Response(SEED_URL, body=make_article("Harbour opens", links=[PAGE_URL]).encode())
    outcome = classify_response(lease, response, context.link_filter)
    with suppress(DropItem):
        return await storage.process_item(await links.process_item(await extraction.process_item(outcome)))
    return None


def make_failing_function(error):
    def raise_error(*args, **kwargs):
        raise error

    return raise_error


def test_page_is_stored_with_its_links_and_passed_on(context):
    assert asyncio.run(process_seed(context))["url"] == SEED_URL
    assert query_column(context.database, "select url from pages") == [SEED_URL]
    queued_urls = query_column(context.database, "select url from frontier where state = 'waiting' order by url")
    assert queued_urls == [PAGE_URL, SEED_URL + "sitemap.xml"]
    assert context.scheduler.lease_count == 0


@pytest.mark.parametrize("function_name", STEP_FUNCTIONS)
def test_exception_in_pipeline_completes_lease_as_failed(context, monkeypatch, function_name):
    monkeypatch.setattr(function_name, make_failing_function(ValueError("bug")))
    assert asyncio.run(process_seed(context)) is None
    assert query_column(context.database, "select state from frontier") == ["failed"]
    assert context.stats.counts == {("failed", "processing failed: ValueError('bug')"): 1}
    assert (context.scheduler.lease_count, context.engine.errors) == (0, [])


@pytest.mark.parametrize("function_name", STEP_FUNCTIONS)
def test_model_error_aborts_run_without_failing_url(context, monkeypatch, function_name):
    error = ModelError("missing file")
    monkeypatch.setattr(function_name, make_failing_function(error))
    assert asyncio.run(process_seed(context)) is None
    assert query_column(context.database, "select state from frontier") == ["leased"]
    assert (context.scheduler.lease_count, context.engine.errors) == (0, [error])
