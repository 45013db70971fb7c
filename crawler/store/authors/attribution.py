"""Storage of a page's credits, and their attribution to authors.

On PostgreSQL, a transaction locks aliases first, then takes the resolution lock if it needs it, then locks authors.
A page whose aliases are known and gain no evidence needs no resolution lock, so workers store such pages in parallel.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from _byline.crawler.store.authors import aliases as alias_store
from _byline.crawler.store.authors.author_rows import refresh_author
from _byline.crawler.store.authors.evidence import add_evidence, collect_page_evidence
from _byline.crawler.store.authors.facts import build_facts, load_profile_page_facts
from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.authors.resolution import (
    load_related_aliases,
    lock_resolution,
    resolve_alias,
    resolve_aliases,
)
from _byline.crawler.store.authors.totals import ResolvedCredit, link_page_authors, unlink_page_authors
from _byline.crawler.store.tables.authors import author_aliases, credits
from _byline.extract.page import Author, Profile

_INSERT_CREDIT = insert(credits)
_DELETE_CREDITS = delete(credits).where(credits.c.page_id == bindparam("target_page_id"))
_DECREMENT_CREDIT_COUNTS = (
    update(author_aliases)
    .where(author_aliases.c.id.in_(select(credits.c.alias_id).where(credits.c.page_id == bindparam("target_page_id"))))
    .values(credit_count=author_aliases.c.credit_count - 1)
    .returning(*author_aliases.c["id", "name_key", "profile_key"])
)


def replace_credits(
    connection: Connection,
    old_row: Mapping[Any, Any] | None,
    new_row: Mapping[Any, Any] | None,
    profiles: Sequence[Profile] = (),
    split_keys: Mapping[str, str] | None = None,
) -> None:
    """Replace the credits of the page `old_row` by those of `new_row`. Pass None for an inserted or deleted page.

    `profiles` are the details that the page shows about its authors. `split_keys` overrides profile keys by name key.
    """
    old_aliases = (
        connection.execute(_DECREMENT_CREDIT_COUNTS, {"target_page_id": old_row["id"]}).all() if old_row else ()
    )
    # A split also applies to a credit that a correction or an edit had removed from the page.
    split_aliases = (
        alias_store.load_aliases_by_keys(connection, [alias_store.get_split_page_key(old_row["id"])], ())
        if old_row and new_row
        else ()
    )
    split_keys = {
        alias.name_key: alias.profile_key
        for alias in (*split_aliases, *old_aliases)
        if alias.profile_key.startswith(alias_store.SPLIT_PROFILE_PREFIX)
    } | dict(split_keys or {})
    page_credits = _upsert_aliases(connection, new_row, split_keys) if new_row else []
    if old_row and old_aliases:
        lock_resolution(connection)
        connection.execute(_DELETE_CREDITS, {"target_page_id": old_row["id"]})
        unlink_page_authors(connection, old_row)
    if new_row and page_credits:
        _resolve_credits(connection, new_row, page_credits, profiles)
        rows = [
            {
                "page_id": new_row["id"],
                "alias_id": alias.id,
                "position": position,
                "source": credit.source,
                "confidence": credit.confidence,
            }
            for position, (credit, alias) in enumerate(page_credits)
        ]
        connection.execute(_INSERT_CREDIT, rows)
        resolved = [
            ResolvedCredit(alias.author_id or 0, credit.source, credit.confidence) for credit, alias in page_credits
        ]
        link_page_authors(connection, new_row, resolved, is_new_article=not old_row and not new_row["copy_of"])
    for alias_id in sorted({alias.id for alias in old_aliases} - {alias.id for _, alias in page_credits}):
        _release_alias(connection, alias_id)


def _upsert_aliases(
    connection: Connection, page_row: Mapping[Any, Any], split_keys: Mapping[str, str]
) -> list[tuple[Author, Alias]]:
    """Count the credits of `page_row` in their aliases. Return each credit with its alias, in page order."""
    page_credits = [Author(**author) for author in page_row["authors"]]
    values = [
        alias_store.build_alias_values(
            page_row["site"], credit, split_keys.get(get_author_key(credit.name)) if split_keys else None
        )
        for credit in page_credits
    ]
    # Lock in a fixed order to avoid deadlocks between workers.
    aliases = {
        item["fingerprint"]: alias_store.upsert_alias(connection, item, 1)
        for item in sorted(values, key=lambda item: item["fingerprint"])
    }
    return [(credit, aliases[item["fingerprint"]]) for credit, item in zip(page_credits, values, strict=True)]


def _resolve_credits(
    connection: Connection,
    page_row: Mapping[Any, Any],
    page_credits: Sequence[tuple[Author, Alias]],
    profiles: Sequence[Profile],
) -> None:
    """Record the page's evidence, and ensure that each alias in `page_credits` has its current author."""
    details_by_name_key = {get_author_key(profile.name): profile.details for profile in profiles}
    # A correction can be discarded, so it must leave no evidence.
    extracted_aliases = [alias for credit, alias in page_credits if credit.source != "correction"]
    pending_aliases, outdated_aliases = [], []
    for credit, alias in page_credits:
        is_new = alias.author_id is None
        facts = build_facts(details_by_name_key.get(alias.name_key, ()), page_row["url"], page_row["fetched_at"])
        if is_new:
            lock_resolution(connection)
            _inherit_author(connection, alias)
            facts += load_profile_page_facts(connection, alias) if alias.profile_key else ()
        evidence = (
            collect_page_evidence(connection, page_row, alias, extracted_aliases) if alias in extracted_aliases else {}
        )
        if (not alias.agency and add_evidence(connection, alias, evidence, facts)) or is_new:
            pending_aliases.append(alias)
        # The most frequent spelling and kind name the author. Checking at powers of two costs little.
        elif credit.source == "correction" or alias.credit_count.bit_count() == 1:
            outdated_aliases.append(alias)
    if not pending_aliases and not outdated_aliases:
        return
    lock_resolution(connection)
    for alias in pending_aliases:
        alias_store.insert_lookup_keys(connection, alias, alias.get_lookup_keys())
        if resolve_alias(connection, alias) and len(page_credits) > 1:
            _reload_author_ids(connection, [other for _, other in page_credits])
    for author_id in {alias.author_id for alias in outdated_aliases if alias.author_id}:
        refresh_author(connection, author_id)


def _inherit_author(connection: Connection, alias: Alias) -> None:
    """Apply to the new `alias` a user's earlier merge of its spelling."""
    if template := alias_store.find_site_independent_alias(connection, alias.name_key):
        alias_store.update_alias(
            connection, alias, pinned_author_id=template.pinned_author_id, former_author_id=template.former_author_id
        )


def _reload_author_ids(connection: Connection, aliases: Sequence[Alias]) -> None:
    query = select(*author_aliases.c["id", "author_id"]).where(author_aliases.c.id.in_([alias.id for alias in aliases]))
    author_ids: dict[int, int] = dict(connection.execute(query).all())
    for alias in aliases:
        alias.author_id = author_ids[alias.id]


def _release_alias(connection: Connection, alias_id: int) -> None:
    """Update the author of an alias that lost a credit. Delete the alias if it has no credit and no user's decision."""
    (alias,) = alias_store.load_aliases(connection, author_aliases.c.id == alias_id)
    assert alias.author_id
    if alias.credit_count == 0 and alias.pinned_author_id:
        alias_store.update_alias(connection, alias, facts=[])
    elif alias.credit_count == 0:
        related_aliases = [] if alias.agency else load_related_aliases(connection, alias, ())
        connection.execute(delete(author_aliases).where(author_aliases.c.id == alias_id))
        refresh_author(connection, alias.author_id)
        if related_aliases:
            resolve_aliases(connection, related_aliases)
        return
    refresh_author(connection, alias.author_id)
