"""Maintenance of `page_authors`, `author_sites` and the totals in `authors`, which all derive from `credits`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, text, update

from _byline.crawler.store.db.dialects import is_postgres
from _byline.crawler.store.tables.authors import author_aliases, author_sites, authors, credits, page_authors
from _byline.crawler.store.tables.pages import pages

_INCREMENT_SITE_ARTICLES = text(
    "INSERT INTO author_sites (author_id, site, articles) VALUES (:target_author_id, :site, :article_delta) "
    "ON CONFLICT (author_id, site) DO UPDATE SET articles = author_sites.articles + excluded.articles "
    "RETURNING articles"
)
_DELETE_SITE = delete(author_sites).where(
    author_sites.c.author_id == bindparam("target_author_id"), author_sites.c.site == bindparam("target_site")
)
_INSERT_PAGE_AUTHOR = insert(page_authors)
_DELETE_PAGE_AUTHORS = (
    delete(page_authors)
    .where(page_authors.c.page_id == bindparam("target_page_id"))
    .returning(page_authors.c.author_id, page_authors.c.article_id)
)
_IS_TARGET_AUTHOR = page_authors.c.author_id == bindparam("target_author_id")
_HAS_ARTICLE = select(
    # "+ 0" makes the query planner use the index on `article_id` instead of scanning the author's pages.
    exists().where(
        page_authors.c.author_id + 0 == bindparam("target_author_id"),
        page_authors.c.article_id == bindparam("target_article_id"),
    )
)
_UPDATE_AUTHOR_TOTALS = (
    update(authors)
    .where(authors.c.id == bindparam("target_author_id"))
    .values(
        articles=authors.c.articles + bindparam("article_delta"),
        sites=authors.c.sites + bindparam("site_delta"),
        **{
            name: select(aggregate(column)).where(_IS_TARGET_AUTHOR, column.is_not(None)).scalar_subquery()
            for name, aggregate, column in (
                ("first_seen", func.min, page_authors.c.dated),
                ("last_seen", func.max, page_authors.c.dated),
                ("first_published", func.min, page_authors.c.published_day),
                ("last_published", func.max, page_authors.c.published_day),
            )
        },
    )
)
_LOCK_AUTHORS = (
    select(authors.c.id)
    .where(authors.c.id.in_(bindparam("ids")))
    .order_by(authors.c.id)
    .with_for_update(key_share=True)
)
_SELECT_RESOLVED_CREDITS = (
    select(author_aliases.c.author_id, credits.c.source, credits.c.confidence)
    .join_from(credits, author_aliases)
    .where(credits.c.page_id == bindparam("page_id"))
    .order_by(credits.c.position)
)


class ResolvedCredit(NamedTuple):
    author_id: int
    source: str
    confidence: float


def link_page_authors(
    connection: Connection,
    page_row: Mapping[Any, Any],
    resolved_credits: Iterable[ResolvedCredit],
    *,
    is_new_article: bool = False,
) -> None:
    """Insert the authors of a page that has none in `page_authors`, and update their totals.

    `is_new_article` skips the check whether a copy of the page is already counted.
    """
    credits_by_author: dict[int, ResolvedCredit] = {}
    for credit in resolved_credits:
        credits_by_author.setdefault(credit.author_id, credit)
    _lock_authors(connection, credits_by_author)
    article_id = page_row["copy_of"] or page_row["id"]
    page_values = {
        "page_id": page_row["id"],
        "article_id": article_id,
        "dated": page_row["dated"],
        "published_day": page_row["published"] and page_row["published"][:10],
    }
    for position, credit in enumerate(credits_by_author.values()):
        is_counted = not is_new_article and _has_article(connection, credit.author_id, article_id)
        connection.execute(_INSERT_PAGE_AUTHOR, page_values | credit._asdict() | {"position": position})
        _update_totals(connection, credit.author_id, page_row["site"], 0 if is_counted else 1)


def unlink_page_authors(connection: Connection, page_row: Mapping[Any, Any]) -> None:
    """Delete the rows of `page_row` in `page_authors`, and update the totals."""
    links = connection.execute(_DELETE_PAGE_AUTHORS, {"target_page_id": page_row["id"]}).all()
    _lock_authors(connection, [link.author_id for link in links])
    for author_id, article_id in links:
        _update_totals(
            connection, author_id, page_row["site"], 0 if _has_article(connection, author_id, article_id) else -1
        )


def relink_alias_pages(connection: Connection, alias_ids: list[int]) -> None:
    """Recompute `page_authors` for the pages that credit `alias_ids`, after those aliases changed their author."""
    page_ids = select(credits.c.page_id).where(credits.c.alias_id.in_(alias_ids))
    query = select(*pages.c["id", "site", "copy_of", "dated", "published"]).where(pages.c.id.in_(page_ids))
    for page_row in connection.execute(query.order_by(pages.c.id)).mappings().all():
        unlink_page_authors(connection, page_row)
        rows = connection.execute(_SELECT_RESOLVED_CREDITS, {"page_id": page_row["id"]}).all()
        link_page_authors(connection, page_row, map(ResolvedCredit._make, rows))


def _lock_authors(connection: Connection, author_ids: Iterable[int]) -> None:
    """Serialize concurrent changes to the totals of `author_ids`. SQLite has a single writer and needs no lock."""
    if is_postgres(connection) and (ids := list(author_ids)):
        connection.execute(_LOCK_AUTHORS, {"ids": ids})


def _has_article(connection: Connection, author_id: int, article_id: int) -> bool:
    return bool(connection.scalar(_HAS_ARTICLE, {"target_author_id": author_id, "target_article_id": article_id}))


def _update_totals(connection: Connection, author_id: int, site: str, article_delta: int) -> None:
    values = {"target_author_id": author_id, "article_delta": article_delta}
    site_delta = 0
    if article_delta:
        site_article_count = connection.execute(_INCREMENT_SITE_ARTICLES, values | {"site": site}).scalar_one()
        site_delta = (site_article_count > 0) - (site_article_count - article_delta > 0)
        if site_article_count <= 0:
            connection.execute(_DELETE_SITE, {"target_author_id": author_id, "target_site": site})
    connection.execute(_UPDATE_AUTHOR_TOTALS, values | {"site_delta": site_delta})
