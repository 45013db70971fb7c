"""Resolution of the authors in a database that was written before credits and aliases existed.

The migration keeps the rows of `authors` and empties `page_authors`. This module runs once the schema is current,
because it uses the same code as a crawl.
"""

from sqlalchemy import Connection, delete, select

from _byline.crawler.store.authors import aliases as alias_store
from _byline.crawler.store.authors.attribution import replace_credits
from _byline.crawler.store.authors.author_rows import find_merge_target, is_vacant, refresh_author, set_merged_into
from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.merges import insert_site_independent_alias
from _byline.crawler.store.authors.names import get_author_key, get_search_key
from _byline.crawler.store.duplicates.origins import update_origins
from _byline.crawler.store.review.corrections import recompute_page_row
from _byline.crawler.store.tables.authors import author_aliases, authors, credits
from _byline.crawler.store.tables.pages import checkpoints, pages

_BATCH_SIZE = 1000
_PAGE_COLUMNS = pages.c[
    "id", "url", "site", "authors", "dated", "published", "fetched_at", "section", "tags", "duplicate_of", "copy_of"
]


def resolve_pending_authors(connection: Connection) -> None:
    """Create the credits of all pages if the migration requested it. Authors keep their ids, and merges stay."""
    if not connection.execute(delete(checkpoints).where(checkpoints.c.job == "resolve_authors")).rowcount:
        return
    old_authors = connection.execute(select(authors).order_by(authors.c.id)).all()
    target_ids = {row.merged_into for row in old_authors}
    templates: list[Alias] = []
    for row in old_authors:
        if row.name_key != get_author_key(row.name):
            continue
        values = {"former_author_id": row.id}
        if row.merged_into or row.id in target_ids:
            values = {"pinned_author_id": row.id, "author_id": find_merge_target(connection, row.id)}
        templates.append(insert_site_independent_alias(connection, row.name, row.kind, **values))
    _create_credits(connection, {row.name_key for row in old_authors if row.id in target_ids})
    source_ids = {row.id for row in old_authors if row.merged_into}
    for template in templates:
        # A merged spelling continues to apply to every site, unless it cannot identify an author across sites.
        is_portable = template.pinned_author_id in source_ids and not template.is_site_specific
        is_inherited = author_aliases.c.pinned_author_id == template.pinned_author_id
        is_only_alias = (
            template.pinned_author_id and len(alias_store.load_aliases(connection, is_inherited, limit=2)) == 1
        )
        if not is_portable and not is_only_alias:
            connection.execute(delete(author_aliases).where(author_aliases.c.id == template.id))
    for row in old_authors:
        if not row.merged_into and is_vacant(connection, row.id):
            _redirect_vacant_author(connection, row.id, row.name_key)
    group_ids = select(pages.c.duplicate_of).where(pages.c.duplicate_of.is_not(None)).distinct()
    for group_id in connection.scalars(group_ids).all():
        update_origins(connection, group_id)


def _create_credits(connection: Connection, target_name_keys: set[str]) -> None:
    query = select(*_PAGE_COLUMNS).order_by(pages.c.id).limit(_BATCH_SIZE)
    last_id = 0
    while rows := connection.execute(query.where(pages.c.id > last_id)).mappings().all():
        for row in rows:
            # A merge used to overwrite the names in `pages.authors`. The page's current version still has them.
            if any(get_author_key(author["name"]) in target_name_keys for author in row["authors"]):
                recompute_page_row(connection, row["id"])
                if connection.scalar(select(credits.c.page_id).where(credits.c.page_id == row["id"]).limit(1)):
                    continue
            replace_credits(connection, None, row)
        last_id = rows[-1]["id"]


def _redirect_vacant_author(connection: Connection, author_id: int, name_key: str) -> None:
    """Point `author_id` to the author that now has its credits, or delete it if there is none."""
    if aliases := alias_store.load_aliases(
        connection, author_aliases.c.search_key == get_search_key(name_key), limit=1
    ):
        set_merged_into(connection, author_id, aliases[0].author_id)
    else:
        refresh_author(connection, author_id)
