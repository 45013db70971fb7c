"""Detection of captures that an interrupted import already stored."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from _byline.crawler.store.tables.pages import pages

_SELECT_IMPORTED = select(pages.c.id).where(
    pages.c.url == bindparam("url"),
    pages.c.fetched_at == bindparam("fetched_at"),
    pages.c.changed_at < bindparam("run_started_at"),
)


def was_imported(connection: Connection, url: str, fetched_at: datetime, run_started_at: datetime) -> bool:
    """Return True if the capture of `url` at `fetched_at` was stored before `run_started_at`.

    Captures from the current run do not count, because one run may contain two captures of a page from the same
    second.
    """
    return (
        connection.execute(
            _SELECT_IMPORTED, {"url": url, "fetched_at": fetched_at, "run_started_at": run_started_at}
        ).first()
        is not None
    )
