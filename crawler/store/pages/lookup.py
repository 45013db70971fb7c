"""Lookup of page and author ids by URL and name."""

from sqlalchemy import Connection, Select, select

from _byline.crawler.store.authors.names import get_author_key, get_search_key
from _byline.crawler.store.tables.authors import author_aliases, authors, credits
from _byline.crawler.store.tables.pages import former_urls, pages

# Longer numbers overflow a 64-bit column.
_MAX_ID_DIGITS = 18


def find_page(connection: Connection, url: str) -> int | None:
    """Return the id of the page whose current or former URL is `url`, or None."""
    current_id: int | None = connection.scalar(select(pages.c.id).where(pages.c.url == url))
    former_id: int | None = connection.scalar(select(former_urls.c.page_id).where(former_urls.c.url == url))
    return current_id or former_id


def parse_author_id(reference: str) -> int | None:
    """Return `reference` as a number, or None if it is a name."""
    return int(reference) if reference.isascii() and reference.isdigit() and len(reference) <= _MAX_ID_DIGITS else None


def find_authors(connection: Connection, reference: str) -> list[int]:
    """Return the ids of the authors that `reference` names, most articles first.

    `reference` is an author id or any complete spelling. Accents are ignored unless a spelling matches with them.
    """
    if author_id := parse_author_id(reference):
        query = select(authors.c.id, authors.c.merged_into)
        row = connection.execute(query.where(authors.c.id == author_id)).first()
        while row is not None and row.merged_into is not None:
            row = connection.execute(query.where(authors.c.id == row.merged_into)).first()
        if row is not None:
            return [row.id]
    rows = connection.execute(
        select(authors.c.id, author_aliases.c.name_key)
        .join_from(author_aliases, authors, author_aliases.c.author_id == authors.c.id)
        .where(author_aliases.c.search_key == get_search_key(reference))
        .order_by(authors.c.articles.desc(), authors.c.id)
    ).all()
    exact_rows = [row for row in rows if row.name_key == get_author_key(reference)]
    return list(dict.fromkeys(row.id for row in exact_rows or rows))


def find_author(connection: Connection, reference: str) -> int | None:
    """Return the first result of `find_authors`, or None."""
    return next(iter(find_authors(connection, reference)), None)


def select_authors_by_substring(text: str) -> Select[int]:
    """Return a query for the ids of the authors with a spelling that contains `text`, ignoring case and accents."""
    return select(author_aliases.c.author_id).where(
        author_aliases.c.search_key.contains(get_search_key(text), autoescape=True)
    )


def find_credited_authors(connection: Connection, page_id: int) -> list[int]:
    """Return the author id of each entry in `pages.authors` of `page_id`."""
    query = select(author_aliases.c.author_id).join(credits).where(credits.c.page_id == page_id)
    return list(connection.scalars(query.order_by(credits.c.position)))
