"""Deletion of pages and captures, in short transactions that do not block a running crawl."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, func, select

from _byline.crawler.store.db.database import LOCK_YIELD_SECONDS, Database
from _byline.crawler.store.learning.observations import delete_orphaned_profiles
from _byline.crawler.store.pages.repository import delete_page
from _byline.crawler.store.tables.pages import originals, pages

_BATCH_SIZE = 100


class PruneEstimate(NamedTuple):
    """The amount of data that a prune would delete. `size_bytes` is the compressed size of the captures."""

    page_count: int
    corrected_count: int
    size_bytes: int


def select_site_pages(sites: Sequence[str]) -> Select[int, str]:
    return select(pages.c.id, pages.c.url).where(pages.c.site.in_(sites))


def select_pages_with_old_captures(fetched_before: datetime, sites: Sequence[str]) -> Select[int, str]:
    """Return a query for pages captured before `fetched_before`. Reviewed pages are training data and are excluded."""
    old_captures = select(originals.c.page_id).where(
        originals.c.page_id == pages.c.id, originals.c.fetched_at < fetched_before
    )
    query = select_site_pages(sites) if sites else select(pages.c.id, pages.c.url)
    return query.where(old_captures.exists(), ~pages.c.reviewed)


def has_pages_outside_prefix(connection: Connection, site: str, url_prefix: str) -> bool:
    """Return True if `site` has a page whose host and path do not start with `url_prefix`."""
    outside_pages = select_site_pages([site]).where(~pages.c.url.contains(f"://{url_prefix}", autoescape=True))
    return connection.execute(outside_pages.limit(1)).first() is not None


def estimate_prune(connection: Connection, page_query: Select[int, str]) -> PruneEstimate:
    page_count, corrected_count = connection.execute(
        page_query.with_only_columns(func.count(pages.c.id), func.count(pages.c.id).filter(pages.c.reviewed))
    ).one()
    is_selected = originals.c.page_id.in_(page_query.with_only_columns(pages.c.id))
    size_bytes = connection.scalar(select(func.sum(func.length(originals.c.body))).where(is_selected))
    return PruneEstimate(page_count, corrected_count, size_bytes or 0)


def prune_pages(database: Database, page_query: Select[int, str], *, delete_pages: bool) -> Iterator[int]:
    """Delete the captures of the pages in `page_query`, or with `delete_pages` the pages. Yield each page id."""

    def prune_batch(after_id: int, connection: Connection) -> list[int]:
        rows = connection.execute(page_query.where(pages.c.id > after_id).order_by(pages.c.id).limit(_BATCH_SIZE)).all()
        batch_ids = [row.id for row in rows]
        if delete_pages:
            for row in rows:
                delete_page(connection, row.url)
        else:
            connection.execute(delete(originals).where(originals.c.page_id.in_(batch_ids)))
        return batch_ids

    page_ids = [0]
    while page_ids := database.run_transaction(partial(prune_batch, page_ids[-1])):
        yield from page_ids
        time.sleep(LOCK_YIELD_SECONDS)
    database.run_transaction(delete_orphaned_profiles)
    database.reclaim_space()
