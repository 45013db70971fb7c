"""The addition of an origin's new reservations to its stored pages, which a 304 response would never update."""

from collections.abc import Callable

from sqlalchemy import Connection, bindparam, select, update

from _byline.crawler.store.db.dialects import lock_url
from _byline.crawler.store.tables.pages import pages
from _byline.extract.page import OptOut


def add_opt_outs(connection: Connection, site: str, origin: str, get_opt_outs: Callable[[str], set[OptOut]]) -> None:
    """Add `get_opt_outs(url)` to the opt-outs of each stored page of `origin`, which belongs to `site`."""
    query = select(*pages.c["id", "url", "opt_out"]).where(
        pages.c.site == site, pages.c.url.startswith(f"{origin}/", autoescape=True)
    )
    updates = [
        {"page_id": row.id, "opt_out": sorted(new_opt_outs.union(row.opt_out))}
        for row in connection.execute(query)
        if (new_opt_outs := get_opt_outs(row.url).difference(row.opt_out))
    ]
    if updates:
        statement = update(pages).where(pages.c.id == bindparam("page_id"))
        connection.execute(statement.values(changed_at=lock_url(connection, origin)), updates)
