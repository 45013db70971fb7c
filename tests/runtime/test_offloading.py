import asyncio
import gzip
import threading

import pytest

from _byline.crawler.pipelines import storage
from _byline.crawler.runtime import offloading
from _byline.crawler.runtime.extraction_batcher import ExtractionBatcher
from _byline.crawler.runtime.offloading import Offloader, estimate_cost
from tests.mockserver import make_article, make_sitemap
from tests.runtime.factories import make_lease
from tests.runtime.faulty_site import ORIGIN, FaultySite
from tests.runtime.simulation import CrawlSimulation
from tests.store.factories import query_column, query_rows

MEDIUM_BODY, LARGE_BODY = b"<td>1" * 20_000, b"<td>1" * 100_000


def test_cost_accounts_for_compression_and_plain_text():
    urls = [f"{ORIGIN}/story-{index}" for index in range(20_000)]
    sitemap = make_sitemap(dict.fromkeys(urls)).body.encode()
    assert estimate_cost(make_article("Small").encode()) < 1000
    assert min(map(estimate_cost, (sitemap, gzip.compress(sitemap), "\n".join(urls).encode()))) > 15_000


def test_large_response_waits_only_for_other_large_ones(monkeypatch):
    monkeypatch.setattr(offloading, "_MAX_QUEUED_BYTES", len(LARGE_BODY) * 2)

    async def run():
        offloader = Offloader()
        first, second, medium, small = (make_lease(f"http://{name}.example/") for name in "abcd")
        await offloader.admit_response(first, LARGE_BODY)
        waiting = asyncio.create_task(offloader.admit_response(second, LARGE_BODY))
        await offloader.admit_response(medium, MEDIUM_BODY)
        await offloader.admit_response(small, b"<p>")
        threads = [await offloader.run_function(lease, threading.current_thread) for lease in (first, medium, small)]
        await asyncio.sleep(0)
        assert (len(set(threads)), threads[-1], waiting.done()) == (3, threading.current_thread(), False)
        assert (offloader.queued_hosts, offloader.is_full) == ({"a.example", "b.example", "c.example"}, True)
        offloader.release_lease(first)
        await waiting
        assert offloader.is_offloaded(second) and not offloader.is_full

    asyncio.run(run())


def test_batch_interleaves_stages_and_isolates_errors():
    steps = []

    def compute(divisor):
        for _ in range(2):
            steps.append(divisor)
            yield
        return 6 // divisor

    async def run():
        batcher = ExtractionBatcher(lambda: 100)
        calls = (batcher.submit_stages(compute(divisor), 1) for divisor in (1, 0, 2))
        return await asyncio.gather(*calls, return_exceptions=True)

    first, error, last = asyncio.run(run())
    assert (first, type(error), last, steps) == (6, ZeroDivisionError, 3, [1, 0, 2] * 2)


@pytest.mark.parametrize("is_offloaded", [False, True])
def test_crawl_stores_the_same_with_threads_and_short_transactions(sqlite_database, monkeypatch, is_offloaded):
    if is_offloaded:
        monkeypatch.setattr(offloading, "_QUEUE_COST_THRESHOLDS", (0, 80))
        monkeypatch.setattr(offloading, "_SLICE_SECONDS", 0)
        monkeypatch.setattr(storage, "_MAX_ENTRIES_PER_TRANSACTION", 1)
    site = FaultySite()
    simulation = CrawlSimulation(sqlite_database, site.serve)
    simulation.run_crawl(ORIGIN + "/")
    site.publish_article()
    simulation.run_recrawl()
    assert query_column(sqlite_database, "select url from bylines order by url") == [
        ORIGIN + path for path in site.revisions
    ]
    # The feed found the new URL, which halves its interval.
    assert query_rows(sqlite_database, "select interval from frontier where role = 'feed'") == [(300,)]
