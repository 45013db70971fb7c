"""Writes to `authors`. The name, kind and URL of an author derive from its aliases."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, exists, insert, or_, select, update

from _byline.crawler.store.authors.aliases import load_author_aliases
from _byline.crawler.store.authors.identity.alias import Alias, get_display_rank
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.tables.authors import author_aliases, authors

# An agency has an alias on every site. The oldest ones are sufficient to name it.
_MAX_NAMING_ALIASES = 50

_INSERT_AUTHOR = insert(authors)
_UPDATE_AUTHOR = update(authors).where(authors.c.id == bindparam("author_id"))
_SELECT_MERGED_INTO = select(authors.c.merged_into).where(authors.c.id == bindparam("author_id"))
_HAS_ALIAS = exists().where(
    or_(author_aliases.c.author_id == authors.c.id, author_aliases.c.pinned_author_id == authors.c.id)
)


def insert_author(connection: Connection, aliases: Sequence[Alias]) -> int:
    """Insert an author that derives from `aliases`, and return its id."""
    result = connection.execute(_INSERT_AUTHOR, _derive_columns(aliases))
    author_id: int = result.inserted_primary_key[0]  # type: ignore[index]
    return author_id


def refresh_author(connection: Connection, author_id: int) -> None:
    """Derive the name, kind and URL of `author_id` from its aliases, or delete it if it has none."""
    aliases = load_author_aliases(connection, author_id, _MAX_NAMING_ALIASES)
    if not aliases:
        _delete_vacant_author(connection, author_id)
        return
    # After a user's merge, the target keeps its own name and kind.
    if any(alias.pinned_author_id not in (None, author_id) for alias in aliases):
        aliases = [alias for alias in aliases if alias.pinned_author_id == author_id] or aliases
    connection.execute(_UPDATE_AUTHOR, {"author_id": author_id} | _derive_columns(aliases))


def set_merged_into(connection: Connection, author_id: int, target_id: int | None) -> None:
    connection.execute(_UPDATE_AUTHOR, {"author_id": author_id, "merged_into": target_id, "url": None})


def find_merge_target(connection: Connection, author_id: int) -> int:
    """Return the id at the end of the merge chain that starts at `author_id`. Raise StoreError if it is unknown."""
    while True:
        row = connection.execute(_SELECT_MERGED_INTO, {"author_id": author_id}).first()
        if row is None:
            raise StoreError(f"Author {author_id} is not in the database.")
        if row.merged_into is None:
            return author_id
        author_id = row.merged_into


def is_vacant(connection: Connection, author_id: int) -> bool:
    """Return True if `author_id` exists, and no alias belongs to it or is pinned to it."""
    return connection.scalar(select(authors.c.id).where(authors.c.id == author_id, ~_HAS_ALIAS)) is not None


def _derive_columns(aliases: Sequence[Alias]) -> dict[str, str | None]:
    # Of two equally frequent kinds, the older one wins.
    credit_counts: Counter[str] = Counter()
    for alias in sorted(aliases, key=lambda alias: alias.id):
        credit_counts[alias.kind] += alias.credit_count
    aliases = sorted(aliases, key=get_display_rank, reverse=True)
    urls = (alias.url for alias in sorted(aliases, key=lambda alias: not alias.profile_key) if not alias.is_erased)
    return {
        "name": aliases[0].name,
        "name_key": aliases[0].name_key,
        "kind": "organization" if aliases[0].agency else credit_counts.most_common(1)[0][0],
        "url": next(filter(None, urls), None),
    }


def _delete_vacant_author(connection: Connection, author_id: int) -> None:
    """Delete `author_id`, which has no alias, with the ids that redirect to it."""
    for redirect_id in connection.scalars(select(authors.c.id).where(authors.c.merged_into == author_id)).all():
        _delete_vacant_author(connection, redirect_id)
    connection.execute(delete(authors).where(authors.c.id == author_id))
