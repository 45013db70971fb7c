"""Resumable iteration over stored captures."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.pages.captures import Capture, load_capture
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.tables.pages import checkpoints, pages

# Each batch uses its own transaction, because a long read transaction makes the write-ahead log grow.
_BATCH_SIZE = 20


class StoredPage(NamedTuple):
    """A page and its capture. `capture` is None if it was pruned."""

    id: int
    url: str
    site: str
    fetched_at: datetime
    capture: Capture | None


def iter_stored_pages(database: Database, page_filter: PageFilter, after_id: int) -> Iterator[StoredPage]:
    """Yield the pages that match `page_filter` and have an id above `after_id`, in id order."""
    while True:
        with database.begin_read() as connection:
            query = select(*pages.c["id", "url", "site", "fetched_at"]).where(*page_filter.build_conditions(connection))
            rows = connection.execute(query.where(pages.c.id > after_id).order_by(pages.c.id).limit(_BATCH_SIZE)).all()
            batch = [
                StoredPage(row.id, row.url, row.site, row.fetched_at, load_capture(connection, row.id)) for row in rows
            ]
        if not batch:
            return
        yield from batch
        after_id = batch[-1].id


def get_job_progress(connection: Connection, job: str, page_filter: PageFilter) -> tuple[int, int]:
    """Return the last page id that `job` processed, and the number of matching pages that remain."""
    last_page_id = connection.scalar(select(checkpoints.c.page_id).where(checkpoints.c.job == job)) or 0
    remaining_count = connection.scalar(
        select(func.count()).where(pages.c.id > last_page_id, *page_filter.build_conditions(connection))
    )
    return last_page_id, remaining_count or 0


def set_checkpoint(connection: Connection, job: str, page_id: int) -> None:
    statement = build_upsert(connection, checkpoints).values(job=job, page_id=page_id)
    connection.execute(statement.on_conflict_do_update(index_elements=["job"], set_={"page_id": page_id}))


def clear_checkpoints(connection: Connection, *, except_job: str | None = None) -> None:
    connection.execute(delete(checkpoints).where(checkpoints.c.job != except_job))
