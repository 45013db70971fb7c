"""Queries that list authors and their articles."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select

from _byline.crawler.store.db.dialects import stream_rows
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.filters import ALL_PAGES, PageFilter
from _byline.crawler.store.pages.lookup import find_authors, select_authors_by_substring
from _byline.crawler.store.tables.authors import author_sites, authors, page_authors
from _byline.crawler.store.tables.pages import pages

AuthorSortKey = Literal["articles", "name", "sites", "first_seen", "last_seen", "first_published", "last_published"]

_BATCH_SIZE = 500
_MAX_LISTED_NAMESAKES = 10
_TOTAL_COLUMNS = ("articles", "sites", "first_seen", "last_seen", "first_published", "last_published")


class ExampleArticle(NamedTuple):
    id: int
    url: str
    title: str | None


class AuthorSummary(NamedTuple):
    """An author with aggregates over their pages.

    AMP and print copies do not count as articles. `first_seen` and `last_seen` are publication times, or first fetch
    times for undated pages. `first_published` and `last_published` are the publishers' own days, and ignore undated
    pages. `example` is the newest article that matches the filter's query, if it has one.
    """

    id: int
    name: str
    kind: str
    url: str | None
    articles: int
    sites: int
    first_seen: datetime
    last_seen: datetime
    first_published: str | None
    last_published: str | None
    site_names: tuple[str, ...]
    example: ExampleArticle | None


class AuthorArticle(NamedTuple):
    id: int
    url: str
    site: str
    title: str | None
    published: str | None
    authors: tuple[str, ...]


def list_authors(
    connection: Connection,
    page_filter: PageFilter = ALL_PAGES,
    *,
    name: str | None = None,
    kind: str | None = None,
    min_confidence: float | None = None,
    sort: AuthorSortKey = "articles",
    limit: int | None = None,
    offset: int = 0,
) -> Iterator[AuthorSummary]:
    """Yield the authors of the pages that match `page_filter`, with totals over those pages.

    `name` selects the authors with a spelling that contains it, and `kind` those of that kind. Credits with a
    confidence below `min_confidence` are ignored.
    """
    conditions = _build_credit_conditions(connection, page_filter, min_confidence)
    credits = select(page_authors.c.author_id).join(pages).where(*conditions)
    query: Select[Any] = select(*authors.c["id", "name", "kind", "url"])
    if conditions:
        totals = (
            credits.add_columns(
                func.count(page_authors.c.article_id.distinct()).label("articles"),
                func.count(pages.c.site.distinct()).label("sites"),
                func.min(page_authors.c.dated).label("first_seen"),
                func.max(page_authors.c.dated).label("last_seen"),
                func.min(page_authors.c.published_day).label("first_published"),
                func.max(page_authors.c.published_day).label("last_published"),
            )
            .group_by(page_authors.c.author_id)
            .subquery()
        )
        query = query.join(totals, totals.c.author_id == authors.c.id)
        total_columns, sites_query = totals.c, credits.add_columns(pages.c.site).distinct()
    else:
        # "+ 0" stops the query planner from using the index on `articles` when sorting by another column.
        query = query.where(authors.c.articles + 0 > 0)
        total_columns, sites_query = authors.c, select(author_sites.c.author_id, author_sites.c.site)
    if name:
        query = query.where(authors.c.id.in_(select_authors_by_substring(name)))
    if kind:
        query = query.where(authors.c.kind == kind)
    order_by_sort_key: dict[AuthorSortKey, tuple[Any, ...]] = {
        "articles": (total_columns.articles.desc(), total_columns.last_seen.desc()),
        "name": (authors.c.name_key,),
        "sites": (total_columns.sites.desc(), total_columns.articles.desc()),
        "first_seen": (total_columns.first_seen.desc(),),
        "last_seen": (total_columns.last_seen.desc(),),
        "first_published": (total_columns.first_published.desc().nulls_last(),),
        "last_published": (total_columns.last_published.desc().nulls_last(),),
    }
    query = query.add_columns(*total_columns[_TOTAL_COLUMNS])
    query = query.order_by(*order_by_sort_key[sort], authors.c.id.desc()).limit(limit).offset(offset)
    for rows in stream_rows(connection, query, _BATCH_SIZE).partitions(_BATCH_SIZE):
        sites_by_author = defaultdict(list)
        batch_sites_query = sites_query.where(sites_query.selected_columns.author_id.in_([row.id for row in rows]))
        for author_id, site in connection.execute(batch_sites_query):
            sites_by_author[author_id].append(site)
        examples = _load_examples(connection, [row.id for row in rows], conditions) if page_filter.query else {}
        for row in rows:
            site_names = tuple(sorted(sites_by_author[row.id]))
            yield AuthorSummary(**row._asdict(), site_names=site_names, example=examples.get(row.id))


def parse_author_kind(value: str | None) -> str | None:
    """Return "person" or "organization" for `value`, in either spelling, or None if it is empty."""
    kind = (value or "").strip().lower().replace("organisation", "organization")
    if kind not in ("", "person", "organization"):
        raise StoreError(f"Unknown kind of author {value!r}: expected person or organization.")
    return kind or None


def require_author_id(connection: Connection, reference: str) -> int:
    """Return the id of the only author with the id or spelling `reference`, or raise StoreError."""
    author_ids = find_authors(connection, reference)
    if not author_ids:
        raise StoreError(f"No author is named {reference!r}. Use an id or a full name from the author list.")
    if len(author_ids) > 1:
        first_site = select(func.min(author_sites.c.site)).where(author_sites.c.author_id == authors.c.id)
        query = select(authors.c.id, first_site.scalar_subquery()).where(
            authors.c.id.in_(author_ids[:_MAX_LISTED_NAMESAKES])
        )
        choices = ", ".join(
            f"{author_id} ({site or 'no articles'})"
            for author_id, site in connection.execute(query.order_by(authors.c.id))
        )
        raise StoreError(f"{len(author_ids)} authors are named {reference!r}. Use an id, such as {choices}.")
    return author_ids[0]


def list_author_articles(
    connection: Connection,
    author_id: int,
    page_filter: PageFilter = ALL_PAGES,
    *,
    min_confidence: float | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Iterator[AuthorArticle]:
    """Yield the articles of `author_id`, newest first. Of an article and its copies, yield the one in `bylines`."""
    other = page_authors.alias()
    preferred_copy = select(other.c.page_id).where(
        other.c.article_id == page_authors.c.article_id,
        # "+ 0" makes the query planner use the index on `article_id` instead of scanning the author's credits.
        other.c.author_id + 0 == author_id,
        (other.c.page_id == other.c.article_id) | (other.c.page_id < page_authors.c.page_id),
    )
    query = (
        select(*pages.c["id", "url", "site", "title", "published", "authors"])
        .join_from(page_authors, pages)
        .where(
            page_authors.c.author_id == author_id,
            (page_authors.c.page_id == page_authors.c.article_id) | ~preferred_copy.exists(),
            *_build_credit_conditions(connection, page_filter, min_confidence),
        )
        .order_by(page_authors.c.dated.desc(), page_authors.c.page_id.desc())
    )
    for row in stream_rows(connection, query.limit(limit).offset(offset), _BATCH_SIZE):
        author_names = tuple(author["name"] for author in row.authors)
        yield AuthorArticle(row.id, row.url, row.site, row.title, row.published, author_names)


def count_authors(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(authors.c.articles > 0)) or 0


def _build_credit_conditions(
    connection: Connection, page_filter: PageFilter, min_confidence: float | None
) -> list[ColumnElement[bool]]:
    conditions = page_filter.build_conditions(connection)
    return [*conditions, page_authors.c.confidence >= min_confidence] if min_confidence else conditions


def _load_examples(
    connection: Connection, author_ids: list[int], conditions: list[ColumnElement[bool]]
) -> dict[int, ExampleArticle]:
    """Return the newest article of each of `author_ids` that satisfies `conditions`."""
    order = (pages.c.copy_of.is_not(None), page_authors.c.dated.desc(), pages.c.id)
    rank = func.row_number().over(partition_by=page_authors.c.author_id, order_by=order).label("rank")
    ranked = (
        select(page_authors.c.author_id, *pages.c["id", "url", "title"], rank)
        .join_from(page_authors, pages)
        .where(page_authors.c.author_id.in_(author_ids), *conditions)
        .subquery()
    )
    rows = connection.execute(select(ranked).where(ranked.c.rank == 1))
    return {row.author_id: ExampleArticle(row.id, row.url, row.title) for row in rows}
