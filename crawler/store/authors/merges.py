"""A user's merges, splits and erasures.

A decision pins aliases to authors. Resolution never moves a pinned alias, so decisions survive later crawls.
"""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, select

from _byline.crawler.store.authors import aliases as alias_store
from _byline.crawler.store.authors.attribution import replace_credits
from _byline.crawler.store.authors.author_rows import (
    find_merge_target,
    insert_author,
    is_vacant,
    refresh_author,
    set_merged_into,
)
from _byline.crawler.store.authors.facts import erase_aliases
from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.identity.name_frequency import estimate_bearers
from _byline.crawler.store.authors.names import get_search_key
from _byline.crawler.store.authors.resolution import lock_resolution, resolve_aliases
from _byline.crawler.store.authors.totals import relink_alias_pages
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.lookup import parse_author_id
from _byline.crawler.store.pages.rows import lock_page_by_id
from _byline.crawler.store.tables.authors import author_aliases, authors, credits
from _byline.extract.page import Author

# A merged spelling applies to further sites only below this many bearers: "M. Quill" does, and "J. Smith" does not.
_MAX_PORTABLE_NAME_BEARERS = 10_000


def merge_authors(connection: Connection, author_id: int, target_id: int) -> None:
    """Attribute all current and future credits of `author_id` to `target_id`."""
    lock_resolution(connection)
    source_id, target_id = find_merge_target(connection, author_id), find_merge_target(connection, target_id)
    if source_id == target_id:
        raise StoreError(f"Both are already merged into {_get_name(connection, target_id)} (author {target_id}).")
    source_aliases, target_aliases = _pin_aliases(connection, source_id), _pin_aliases(connection, target_id)
    target_name_keys = {alias.name_key for alias in target_aliases}
    for alias in list(source_aliases):
        if (
            alias.name_key not in target_name_keys
            and not alias.is_site_specific
            and estimate_bearers(alias.parsed_name) < _MAX_PORTABLE_NAME_BEARERS
            and not alias_store.find_site_independent_alias(connection, alias.name_key)
        ):
            source_aliases.append(
                insert_site_independent_alias(connection, alias.name, alias.kind, pinned_author_id=source_id)
            )
    set_merged_into(connection, source_id, target_id)
    _move_aliases(connection, source_aliases, target_id)
    if any(alias.is_erased for alias in (*source_aliases, *target_aliases)):
        erase_aliases(connection, [*source_aliases, *target_aliases])
    refresh_author(connection, target_id)


def find_merged_author(connection: Connection, reference: str) -> int:
    """Return the id of the merged author with the id or spelling `reference`. Raise StoreError unless there is one."""
    if author_id := parse_author_id(reference):
        return author_id
    query = (
        select(authors.c.id)
        .join(author_aliases, author_aliases.c.pinned_author_id == authors.c.id)
        .where(author_aliases.c.search_key == get_search_key(reference), authors.c.merged_into.is_not(None))
    )
    author_ids: list[int] = sorted(set(connection.scalars(query)))
    if not author_ids:
        raise StoreError(f"No merged author is named {reference!r}. `byline author show` lists an author's merges.")
    if len(author_ids) > 1:
        raise StoreError(
            f"Several merged authors are named {reference!r}. Use an id: {', '.join(map(str, author_ids))}."
        )
    return author_ids[0]


def unmerge_author(connection: Connection, author_id: int) -> None:
    """Undo the merge of `author_id` and restore its credits, including those of pages stored since the merge."""
    lock_resolution(connection)
    target_id = find_merge_target(connection, author_id)
    if target_id == author_id or is_vacant(connection, author_id):
        raise StoreError(
            f"{_get_name(connection, author_id)} (author {author_id}) was not merged by a user. "
            "To undo an automatic join, split the spelling from its author."
        )
    set_merged_into(connection, author_id, None)
    is_template = (author_aliases.c.pinned_author_id == author_id) & (author_aliases.c.site == alias_store.ANY_SITE)
    aliases = alias_store.load_author_aliases(connection, target_id)
    restored = [
        alias
        for alias in aliases
        if alias.pinned_author_id and find_merge_target(connection, alias.pinned_author_id) == author_id
    ]
    _move_aliases(connection, restored, author_id)
    connection.execute(delete(author_aliases).where(is_template))
    for changed_id in (author_id, target_id):
        refresh_author(connection, changed_id)
    # The aliases that were joined automatically since the merge follow the author that they resemble more.
    if unpinned := [alias for alias in aliases if not alias.pinned_author_id]:
        resolve_aliases(connection, unpinned)


def split_aliases(connection: Connection, author_id: int, alias_ids: Collection[int]) -> int:
    """Move `alias_ids` from `author_id` to a separate author, and return its id."""
    lock_resolution(connection)
    author_id = find_merge_target(connection, author_id)
    aliases = _pin_aliases(connection, author_id)
    selected = [alias for alias in aliases if alias.id in alias_ids]
    if not selected:
        raise StoreError(f"{_get_name(connection, author_id)} has no such spelling. Nothing was split.")
    kept_name_keys = {alias.name_key for alias in aliases if alias.credit_count and alias not in selected}
    if not kept_name_keys:
        raise StoreError(f"That selects every credit of {_get_name(connection, author_id)}. Nothing was split.")
    # An earlier merge must not attribute a spelling to `author_id` on further sites once it is split off entirely.
    removed_name_keys = {alias.name_key for alias in selected} - kept_name_keys
    template_ids = [
        alias.id
        for alias in aliases
        if alias.site == alias_store.ANY_SITE and alias.name_key in removed_name_keys and alias not in selected
    ]
    connection.execute(delete(author_aliases).where(author_aliases.c.id.in_(template_ids)))
    old_ids = {alias.pinned_author_id for alias in selected} | {alias.former_author_id for alias in selected}
    for alias in selected:
        alias_store.update_alias(connection, alias, pinned_author_id=None)
    new_id = next((old_id for old_id in sorted(filter(None, old_ids)) if is_vacant(connection, old_id)), None)
    new_id = new_id or insert_author(connection, selected)
    set_merged_into(connection, new_id, None)
    for alias in selected:
        alias_store.update_alias(connection, alias, pinned_author_id=new_id)
    _move_aliases(connection, selected, new_id)
    for changed_id in (author_id, new_id):
        refresh_author(connection, changed_id)
    return new_id


def split_pages(connection: Connection, author_id: int, page_ids: Collection[int]) -> int:
    """Move the credits of `author_id` on `page_ids` to a separate author, and return its id.

    This separates namesakes who have the same spelling on the same site. It applies to those pages only.
    """
    page_rows = [lock_page_by_id(connection, page_id)[0] for page_id in sorted(set(page_ids))]
    lock_resolution(connection)
    author_id = find_merge_target(connection, author_id)
    _pin_aliases(connection, author_id)
    profile_key = f"{alias_store.SPLIT_PROFILE_PREFIX}{author_id}-{page_rows[0]['id']}"
    alias_ids = set()
    for page_row in page_rows:
        is_credited = author_aliases.c.id.in_(select(credits.c.alias_id).where(credits.c.page_id == page_row["id"]))
        old_aliases = alias_store.load_aliases(connection, is_credited & (author_aliases.c.author_id == author_id))
        if not old_aliases:
            raise StoreError(
                f"{page_row['url']} does not credit {_get_name(connection, author_id)}. Nothing was split."
            )
        for old_alias in old_aliases:
            values = alias_store.build_alias_values(
                old_alias.site, _to_credit(old_alias.name, old_alias.kind), profile_key
            )
            alias = alias_store.upsert_alias(connection, values, 0)
            alias_store.update_alias(connection, alias, author_id=author_id, pinned_author_id=author_id)
            alias_store.insert_lookup_keys(connection, alias, [alias_store.get_split_page_key(page_row["id"])])
            alias_ids.add(alias.id)
        replace_credits(
            connection, page_row, page_row, split_keys={alias.name_key: profile_key for alias in old_aliases}
        )
    return split_aliases(connection, author_id, alias_ids)


def erase_profile(connection: Connection, author_id: int) -> None:
    """Delete the profile of `author_id`, and prevent later crawls from storing it again."""
    lock_resolution(connection)
    author_id = find_merge_target(connection, author_id)
    erase_aliases(connection, _pin_aliases(connection, author_id))
    refresh_author(connection, author_id)


def insert_site_independent_alias(connection: Connection, name: str, kind: str, **values: int | None) -> Alias:
    """Insert an alias from which every new alias with the key of `name` inherits `values`."""
    alias_values = alias_store.build_alias_values(alias_store.ANY_SITE, _to_credit(name, kind))
    alias = alias_store.upsert_alias(connection, alias_values, 0)
    alias_store.update_alias(connection, alias, **values)
    return alias


def _pin_aliases(connection: Connection, author_id: int) -> list[Alias]:
    """Pin the unpinned aliases of `author_id` to it, and return all its aliases."""
    aliases = alias_store.load_author_aliases(connection, author_id)
    for alias in aliases:
        if not alias.pinned_author_id:
            alias_store.update_alias(connection, alias, pinned_author_id=author_id)
    return aliases


def _move_aliases(connection: Connection, aliases: Iterable[Alias], author_id: int) -> None:
    alias_ids = []
    for alias in aliases:
        alias_store.update_alias(connection, alias, author_id=author_id)
        alias_ids.append(alias.id)
    relink_alias_pages(connection, alias_ids)


def _to_credit(name: str, kind: str) -> Author:
    return Author(name=name, kind="person" if kind == "person" else "organization", source="correction", confidence=1.0)


def _get_name(connection: Connection, author_id: int) -> str:
    name: str = connection.execute(select(authors.c.name).where(authors.c.id == author_id)).scalar_one()
    return name
