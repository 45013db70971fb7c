"""Tests for group commits."""

import asyncio

from _byline.crawler.runtime.commit_batcher import CommitBatcher
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.crawler.store.search.search import search_pages
from _byline.extract.page import Page
from tests.store.factories import query_column


def run_batch(database, *callbacks):
    """Store one page per callback, which runs in the page's transaction. Return the results and the stored count.

    The batcher expects one more write than it gets, so its flush timeout applies.
    """
    stats = CrawlStats()

    def store_page(index):
        with database.begin_write() as connection:
            capture = Capture(url=f"https://example.org/{index}", site="example.org", body=b"")
            save_page(connection, Page(title=f"Harbour {index}"), capture)
            callbacks[index](connection)
        stats.increment_count("stored", "new")
        return index

    async def submit_writes():
        batcher = CommitBatcher(database, stats, lambda: len(callbacks) + 1)
        writes = (batcher.submit_write(lambda index=index: store_page(index)) for index in range(len(callbacks)))
        return await asyncio.gather(*writes, return_exceptions=True)

    return asyncio.run(submit_writes()), stats.get_counts("stored").total()


def test_failed_write_is_rolled_back_and_other_writes_commit(database):
    (first, failed, last), stored_count = run_batch(database, id, lambda connection: 1 / 0, id)
    assert (first, type(failed), last, stored_count) == (0, ZeroDivisionError, 2, 2)
    with database.begin_read() as connection:
        assert sorted(hit.title for hit in search_pages(connection, "harbour")) == ["Harbour 0", "Harbour 2"]
        assert not search_pages(connection, "1")


def test_failed_commit_counts_no_page_as_stored(sqlite_database):
    outcomes, stored_count = run_batch(
        sqlite_database, id, lambda connection: connection.exec_driver_sql("DROP TABLE nothing_here")
    )
    assert [type(outcome) for outcome in outcomes] == [StoreError, StoreError]
    assert stored_count == 0
    assert query_column(sqlite_database, "select url from pages") == []
