"""Storage of the profiles on a page whose credits did not change, and of profile pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from _byline.crawler.store.authors.aliases import insert_lookup_keys, load_aliases, load_aliases_by_keys
from _byline.crawler.store.authors.evidence import add_evidence
from _byline.crawler.store.authors.facts import build_facts
from _byline.crawler.store.authors.identity.alias import Alias, ProfileFact
from _byline.crawler.store.authors.identity.comparison import is_profile_name
from _byline.crawler.store.authors.identity.links import get_profile_key, hash_text, make_link_key
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.authors.resolution import lock_resolution, resolve_alias
from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.tables.authors import author_aliases, credits, profile_pages
from _byline.extract.page import Profile


def update_credited_profiles(connection: Connection, page_row: Mapping[Any, Any], profiles: Sequence[Profile]) -> None:
    """Add `profiles` to the aliases that the stored `page_row` credits."""
    details_by_name_key = {get_author_key(profile.name): profile.details for profile in profiles}
    is_credited = author_aliases.c.id.in_(select(credits.c.alias_id).where(credits.c.page_id == page_row["id"]))
    facts_by_alias = {
        alias: build_facts(details_by_name_key[alias.name_key], page_row["url"], page_row["fetched_at"])
        for alias in _lock_aliases(connection, is_credited)
        if alias.name_key in details_by_name_key
    }
    _add_facts(connection, facts_by_alias)


def store_profile_page(connection: Connection, page_row: Mapping[Any, Any], profile: Profile) -> None:
    """Store `profile`, the subject of `page_row`, for the present and future credits that link to that page."""
    profile_key = get_profile_key(page_row["url"], page_row["site"])
    if not profile_key:
        return
    lookup_keys = [hash_text("identifier", make_link_key(profile_key))]
    alias_ids = [
        alias.id for alias in load_aliases_by_keys(connection, lookup_keys, ()) if alias.profile_key == profile_key
    ]
    aliases = _lock_aliases(connection, author_aliases.c.id.in_(alias_ids))
    if any(alias.is_erased for alias in aliases):
        return
    facts = build_facts(profile.details, page_row["url"], page_row["fetched_at"])
    values = {"page_id": page_row["id"], "name": sanitize_value(profile.name), "facts": facts}
    statement = build_upsert(connection, profile_pages).values(profile_key=profile_key, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["profile_key"], set_=values))
    _add_facts(connection, {alias: facts for alias in aliases if is_profile_name(alias, profile.name)})


def _lock_aliases(connection: Connection, condition: ColumnElement[bool]) -> list[Alias]:
    query = select(author_aliases.c.id).where(condition).order_by(author_aliases.c.fingerprint)
    alias_ids = connection.scalars(query.with_for_update(key_share=True)).all()
    return load_aliases(connection, author_aliases.c.id.in_(alias_ids)) if alias_ids else []


def _add_facts(connection: Connection, facts_by_alias: Mapping[Alias, list[ProfileFact]]) -> None:
    changed_aliases = [
        alias
        for alias, facts in facts_by_alias.items()
        if not alias.agency and add_evidence(connection, alias, {}, facts)
    ]
    for changed_alias in changed_aliases:
        lock_resolution(connection)
        # Resolving an earlier alias may have changed the author of this one.
        (alias,) = load_aliases(connection, author_aliases.c.id == changed_alias.id)
        insert_lookup_keys(connection, alias, alias.get_lookup_keys())
        resolve_alias(connection, alias)
