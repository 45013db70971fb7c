"""Incrementally maintained page totals per site and per day."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Date, Row, bindparam, select, text

from _byline.crawler.store.tables.counts import SITE_COUNTERS, site_counts

# Flags of a response that is an interstitial or an error page instead of the requested page.
INTERSTITIAL_FLAGS = frozenset({"consent", "blocked", "error"})

_INCREMENT_SITE_COUNTS = text(
    f"INSERT INTO site_counts (site, {', '.join(SITE_COUNTERS)}) "
    f"VALUES (:site, {', '.join(f':{name}' for name in SITE_COUNTERS)}) ON CONFLICT (site) DO UPDATE "
    f"SET {', '.join(f'{name} = site_counts.{name} + excluded.{name}' for name in SITE_COUNTERS)}"
)
_INCREMENT_DAY_COUNT = text(
    "INSERT INTO day_counts (day, site, pages) VALUES (:day, :site, :pages) "
    "ON CONFLICT (day, site) DO UPDATE SET pages = day_counts.pages + excluded.pages"
).bindparams(bindparam("day", type_=Date))


class PageTotals(NamedTuple):
    """Page counts by property. For a single page, each count is 0 or 1."""

    pages: int = 0
    articles: int = 0
    with_authors: int = 0
    gone: int = 0
    paywalled: int = 0
    interstitial: int = 0
    javascript: int = 0
    reviewed: int = 0


def get_site_totals(connection: Connection) -> dict[str, PageTotals]:
    query = select(site_counts.c.site, *site_counts.c[PageTotals._fields]).where(site_counts.c.pages > 0)
    return {site: PageTotals(*counts) for site, *counts in connection.execute(query.order_by(site_counts.c.site))}


def update_counts(connection: Connection, old_row: Mapping[Any, Any] | None, new_row: Mapping[Any, Any] | None) -> None:
    """Update the totals for a change from `old_row` to `new_row`. Pass None for an inserted or deleted page."""
    old_counts, new_counts = (
        row and (row["site"], row["first_fetched_at"].date(), _compute_page_totals(row)) for row in (old_row, new_row)
    )
    if old_counts == new_counts:
        return
    for sign, counts in ((-1, old_counts), (1, new_counts)):
        if counts:
            site, day, totals = counts
            connection.execute(
                _INCREMENT_SITE_COUNTS,
                {"site": site} | {name: sign * count for name, count in totals._asdict().items()},
            )
            connection.execute(_INCREMENT_DAY_COUNT, {"day": day, "site": site, "pages": sign})


def _compute_page_totals(row: Mapping[Any, Any]) -> PageTotals:
    return PageTotals(
        pages=1,
        articles=row["kind"] == "article",
        with_authors=bool(row["authors"]),
        gone=row["gone_at"] is not None,
        paywalled="paywall" in row["flags"],
        interstitial=not INTERSTITIAL_FLAGS.isdisjoint(row["flags"]),
        javascript="javascript" in row["flags"],
        reviewed=row["reviewed"],
    )


def list_sites(connection: Connection, substring: str, *, limit: int, offset: int = 0) -> Sequence[Row[str, int, int]]:
    """Return (name, pages, articles) for the sites whose name contains `substring`, most pages first."""
    query = (
        select(site_counts.c.site.label("name"), site_counts.c.pages, site_counts.c.articles)
        .where(site_counts.c.pages > 0, site_counts.c.site.contains(substring.lower(), autoescape=True))
        .order_by(site_counts.c.pages.desc(), site_counts.c.site)
    )
    return connection.execute(query.limit(limit).offset(offset)).all()
