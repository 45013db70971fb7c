"""Paginated page lists whose cost is independent of the database size."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from _byline.crawler.store.db.dialects import list_distinct_values
from _byline.crawler.store.pages.filters import PageFilter, build_author_condition
from _byline.crawler.store.tables.authors import page_authors
from _byline.crawler.store.tables.pages import corrections, pages
from _byline.crawler.store.tables.topic import topic_pages

# Characters; about two lines in the console.
_EXCERPT_LENGTH = 200
_TRUNCATED_WORD = re.compile(r" \S{1,20}$")
# Longer lists are not usable in a drop-down.
_MAX_FILTER_CHOICES = 200
# Scanning this many pages of a site takes 1 to 2 ms. Scanning a news agency's credits can take much longer.
_SMALL_SITE_MAX_PAGES = 2000


class PageSummary(NamedTuple):
    """The fields of a page that a list displays."""

    id: int
    url: str
    site: str
    kind: str | None
    title: str | None
    authors: tuple[str, ...]
    published: str | None
    language: str | None
    fetched_at: datetime
    confidence: float
    reviewed: bool
    flags: tuple[str, ...]
    excerpt: str


class FilterChoices(NamedTuple):
    """The stored values of each filterable column."""

    sites: list[str]
    languages: list[str]
    categories: list[str]


def list_newest_pages(
    connection: Connection, page_filter: PageFilter, *, limit: int, offset: int = 0
) -> list[PageSummary]:
    """Return the pages that match `page_filter`, in descending order of `pages.dated`."""
    query = _select_dates_and_ids(connection, page_filter)
    ordered = query.order_by(*(column.desc() for column in query.selected_columns))
    return load_page_summaries(
        connection, [page_id for _, page_id in connection.execute(ordered.limit(limit).offset(offset))]
    )


def count_pages_up_to(connection: Connection, page_filter: PageFilter, max_count: int) -> int:
    """Return the number of pages that match `page_filter`, capped at `max_count`."""
    limited_query = _select_dates_and_ids(connection, page_filter).limit(max_count).subquery()
    return connection.scalar(select(func.count()).select_from(limited_query)) or 0


def load_page_summaries(connection: Connection, page_ids: Sequence[int]) -> list[PageSummary]:
    """Return the summaries of `page_ids`, in the same order."""
    query = select(
        *pages.c[PageSummary._fields[:-1]], func.substr(pages.c.text, 1, _EXCERPT_LENGTH + 1).label("excerpt")
    )
    summaries_by_id = {}
    for row in connection.execute(query.where(pages.c.id.in_(page_ids))):
        excerpt = " ".join(row.excerpt[:_EXCERPT_LENGTH].split())
        if len(row.excerpt) > _EXCERPT_LENGTH:
            excerpt = _TRUNCATED_WORD.sub("", excerpt) + "…"
        author_names = tuple(author["name"] for author in row.authors)
        values: dict[str, Any] = {"authors": author_names, "flags": tuple(row.flags), "excerpt": excerpt}
        summaries_by_id[row.id] = PageSummary(**row._asdict() | values)
    return [summaries_by_id[page_id] for page_id in page_ids]


def list_filter_choices(connection: Connection) -> FilterChoices:
    columns = pages.c.site, pages.c.language, topic_pages.c.category
    return FilterChoices(*(list_distinct_values(connection, column, _MAX_FILTER_CHOICES) for column in columns))


def _select_dates_and_ids(connection: Connection, page_filter: PageFilter) -> Select[Any, Any]:
    """Return a query for the date and id of the matching pages, in the form that reads the fewest rows."""
    conditions = replace(page_filter, author=None).build_conditions(connection)
    if page_filter.reviewed:
        conditions.append(pages.c.id.in_(select(corrections.c.page_id)))
    by_date = select(pages.c.dated, pages.c.id).where(*conditions)
    if not page_filter.author:
        return by_date
    credits = select(*page_authors.c["dated", "page_id"]).where(build_author_condition(connection, page_filter.author))
    if (
        page_filter.sites
        and count_pages_up_to(connection, PageFilter(sites=page_filter.sites), _SMALL_SITE_MAX_PAGES)
        < _SMALL_SITE_MAX_PAGES
    ):
        return by_date.where(credits.where(page_authors.c.page_id == pages.c.id).exists())
    return (credits.join(pages).where(*conditions) if conditions else credits).distinct()
