"""Storage of aliases, and lookup of the aliases that may be the same author as a given one."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, text, update

from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.identity.comparison import match_aliases
from _byline.crawler.store.authors.identity.links import get_profile_key, hash_text
from _byline.crawler.store.authors.identity.name_scope import find_agency
from _byline.crawler.store.authors.names import get_author_key, get_search_key
from _byline.crawler.store.tables.authors import author_alias_keys, author_aliases
from _byline.extract.page import Author

# The site of an alias that no page has. It passes its pinned and former author on to new aliases with its name key.
ANY_SITE = ""
# The prefix of the profile key of credits that a user split from their namesake's.
SPLIT_PROFILE_PREFIX = "split:"
# Bounds the cost of a lookup for a very common name. Links and profiles have keys of their own and are still found.
_MAX_ALIASES_PER_KEY = 32

_FIELD_NAMES = tuple(field.name for field in fields(Alias))
_COLUMNS = author_aliases.c[_FIELD_NAMES]
# The update locks the row, so the alias keeps its author until the transaction ends.
_UPSERT_ALIAS = text(
    "INSERT INTO author_aliases "
    "(fingerprint, site, name, name_key, search_key, kind, url, profile_key, credit_count, is_erased, evidence, facts) "
    "VALUES (:fingerprint, :site, :name, :name_key, :search_key, :kind, :url, :profile_key, :count, false, '{}', '[]') "
    "ON CONFLICT (fingerprint) DO UPDATE SET credit_count = author_aliases.credit_count + excluded.credit_count, "
    "url = CASE WHEN NOT author_aliases.is_erased THEN coalesce(author_aliases.url, excluded.url) END "
    f"RETURNING {', '.join(_FIELD_NAMES)}"
).columns(*_COLUMNS)
_UPDATE_ALIAS = update(author_aliases).where(author_aliases.c.id == bindparam("alias_id"))
_INSERT_KEY = text("INSERT INTO author_alias_keys (key, alias_id) VALUES (:key, :alias_id) ON CONFLICT DO NOTHING")
_SELECT_IDS_BY_KEYS = (
    select(author_alias_keys.c.alias_id)
    .where(author_alias_keys.c.key.in_(bindparam("keys")))
    .limit(_MAX_ALIASES_PER_KEY + 1)
)
_SELECT_IDS_BY_KEY = (
    select(author_alias_keys.c.alias_id)
    .where(author_alias_keys.c.key == bindparam("key"))
    .order_by(author_alias_keys.c.alias_id)
    .limit(_MAX_ALIASES_PER_KEY)
)
_SELECT_BY_IDS = select(*_COLUMNS).where(author_aliases.c.id.in_(bindparam("ids")))
_SELECT_BY_FINGERPRINT = select(*_COLUMNS).where(author_aliases.c.fingerprint == bindparam("fingerprint"))
_SELECT_BY_AUTHOR = (
    select(*_COLUMNS)
    .where(author_aliases.c.author_id == bindparam("author_id"))
    .order_by(author_aliases.c.id)
    .limit(bindparam("limit"))
)


def build_alias_values(site: str, credit: Author, profile_key: str | None = None) -> dict[str, Any]:
    """Return the columns of the alias for `credit` on `site`. `profile_key` overrides that of the credit's URL."""
    name = " ".join(credit.name.split())
    if profile_key is None:
        profile_key = "" if find_agency(name, credit.kind) else get_profile_key(credit.url, site)
    name_key = get_author_key(name)
    return {
        "fingerprint": hash_text(name_key) if site == ANY_SITE else hash_text(site, name, credit.kind, profile_key),
        "site": site,
        "name": name,
        "name_key": name_key,
        "search_key": get_search_key(name),
        "kind": credit.kind,
        "url": credit.url,
        "profile_key": profile_key,
    }


def upsert_alias(connection: Connection, values: dict[str, Any], added_credit_count: int) -> Alias:
    """Insert or update the alias with `values`, and return it locked. A new alias has no `author_id`."""
    return _to_alias(connection.execute(_UPSERT_ALIAS, values | {"count": added_credit_count}).one())


def update_alias(connection: Connection, alias: Alias, **values: Any) -> None:
    """Set `values` on `alias` and on its row."""
    connection.execute(_UPDATE_ALIAS, {"alias_id": alias.id} | values)
    for name, value in values.items():
        setattr(alias, name, value)


def insert_lookup_keys(connection: Connection, alias: Alias, keys: Iterable[int]) -> None:
    connection.execute(_INSERT_KEY, [{"key": key, "alias_id": alias.id} for key in keys])


def load_aliases(connection: Connection, condition: ColumnElement[bool], *, limit: int | None = None) -> list[Alias]:
    """Return the aliases that match `condition`, oldest first."""
    query = select(*_COLUMNS).where(condition).order_by(author_aliases.c.id).limit(limit)
    return list(map(_to_alias, connection.execute(query)))


def load_author_aliases(connection: Connection, author_id: int, limit: int = 2**31 - 1) -> list[Alias]:
    return list(map(_to_alias, connection.execute(_SELECT_BY_AUTHOR, {"author_id": author_id, "limit": limit})))


def find_site_independent_alias(connection: Connection, name_key: str) -> Alias | None:
    """Return the alias with `name_key` whose site is ANY_SITE, or None."""
    row = connection.execute(_SELECT_BY_FINGERPRINT, {"fingerprint": hash_text(name_key)}).first()
    return None if row is None else _to_alias(row)


def load_aliases_by_keys(connection: Connection, keys: Collection[int], excluded_ids: Collection[int]) -> list[Alias]:
    """Return the oldest aliases that have each of the lookup `keys`, except those in `excluded_ids`."""
    alias_ids = connection.scalars(_SELECT_IDS_BY_KEYS, {"keys": list(keys)}).all()
    if len(alias_ids) > _MAX_ALIASES_PER_KEY:
        alias_ids = [alias_id for key in keys for alias_id in connection.scalars(_SELECT_IDS_BY_KEY, {"key": key})]
    if new_ids := set(alias_ids).difference(excluded_ids):
        return sorted(
            map(_to_alias, connection.execute(_SELECT_BY_IDS, {"ids": list(new_ids)})), key=lambda alias: alias.id
        )
    return []


def get_split_page_key(page_id: int) -> int:
    """Return the lookup key of the aliases to which a user split credits of `page_id`."""
    return hash_text("split_page", str(page_id))


def are_related(first: Alias, second: Alias) -> bool:
    """Return True if `first` and `second` have matching names or a common profile or link."""
    return bool(match_aliases(first, second)) or not set(first.get_identifiers()).isdisjoint(second.get_identifiers())


def _to_alias(row: Row[Any]) -> Alias:
    return Alias(**dict(zip(_FIELD_NAMES, row, strict=True)))
