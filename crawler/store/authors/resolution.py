"""Incremental resolution: clustering of the aliases near a changed one, and assignment of stable author ids.

Callers hold `lock_resolution`, so only one transaction at a time changes which author an alias has.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from _byline.crawler.store.authors import aliases as alias_store
from _byline.crawler.store.authors.author_rows import (
    find_merge_target,
    insert_author,
    is_vacant,
    refresh_author,
    set_merged_into,
)
from _byline.crawler.store.authors.facts import erase_aliases
from _byline.crawler.store.authors.identity.alias import Alias, get_display_rank
from _byline.crawler.store.authors.identity.clustering import cluster_aliases
from _byline.crawler.store.authors.identity.links import hash_text
from _byline.crawler.store.authors.totals import relink_alias_pages
from _byline.crawler.store.db.dialects import RESOLUTION_LOCK, is_postgres

# Clustering compares all pairs, so these two limits bound its cost. An author with more aliases is not split
# automatically.
_MAX_AUTHOR_ALIASES = 40
_MAX_NEIGHBORHOOD_SIZE = 64


@dataclass
class _Neighborhood:
    """The aliases that are clustered together, by id."""

    aliases: dict[int, Alias]
    loaded_author_ids: set[int] = field(default_factory=set)
    # Authors of which only some aliases were loaded.
    large_author_ids: set[int] = field(default_factory=set)


def lock_resolution(connection: Connection) -> None:
    """Take the resolution lock until the transaction ends. SQLite has a single writer and needs no lock."""
    if is_postgres(connection):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({RESOLUTION_LOCK})")


def resolve_aliases(connection: Connection, seeds: Sequence[Alias]) -> bool:
    """Assign an author to each of `seeds`, and revise the related aliases. Return True if an alias moved."""
    neighborhood = _load_neighborhood(connection, seeds)
    aliases = list(neighborhood.aliases.values())
    if len(aliases) == 1 and not (aliases[0].author_id or aliases[0].pinned_author_id or aliases[0].former_author_id):
        # The usual case of a new name that resembles no other.
        alias_store.update_alias(connection, aliases[0], author_id=insert_author(connection, aliases))
        return False
    fixed_author_ids = {}
    for alias in aliases:
        if alias.pinned_author_id:
            fixed_author_ids[alias] = find_merge_target(connection, alias.pinned_author_id)
        elif alias.author_id and alias.author_id in neighborhood.large_author_ids:
            fixed_author_ids[alias] = alias.author_id
    clusters = cluster_aliases(aliases, fixed_author_ids) if len(aliases) > 1 else [aliases]
    return _apply_clusters(connection, clusters, fixed_author_ids, seeds, neighborhood.large_author_ids)


def resolve_alias(connection: Connection, alias: Alias) -> bool:
    """Like `resolve_aliases`, but with a constant-time path for a new name of a known agency."""
    if alias.agency and not alias.author_id and not alias.pinned_author_id:
        # The same spelling is tried first, because a user may have split it from the agency's other names.
        for key in (hash_text("agency", alias.agency, alias.name_key), hash_text("agency", alias.agency)):
            for other in alias_store.load_aliases_by_keys(connection, [key], [alias.id]):
                if other.author_id:
                    alias_store.update_alias(connection, alias, author_id=other.author_id)
                    refresh_author(connection, other.author_id)
                    return False
    return resolve_aliases(connection, [alias])


def load_related_aliases(connection: Connection, alias: Alias, excluded_ids: Iterable[int]) -> list[Alias]:
    """Return the resolved aliases that are related to `alias`, except `excluded_ids`."""
    candidates = alias_store.load_aliases_by_keys(connection, alias.get_lookup_keys(), {alias.id, *excluded_ids})
    return [other for other in candidates if other.author_id and alias_store.are_related(alias, other)]


def _load_neighborhood(connection: Connection, seeds: Sequence[Alias]) -> _Neighborhood:
    """Return the transitive closure of `seeds` over related aliases and common authors, up to the size limit."""
    neighborhood = _Neighborhood({alias.id: alias for alias in seeds})
    queue = list(seeds)
    searched_keys: set[tuple[object, ...]] = set()
    for alias in queue:
        found = []
        if alias.author_id and alias.author_id not in neighborhood.loaded_author_ids:
            neighborhood.loaded_author_ids.add(alias.author_id)
            found = alias_store.load_author_aliases(connection, alias.author_id, _MAX_AUTHOR_ALIASES + 1)
            if len(found) > _MAX_AUTHOR_ALIASES:
                neighborhood.large_author_ids.add(alias.author_id)
                found = []
        search_key = (alias.site, alias.name_key, *alias.get_identifiers())
        if len(queue) < _MAX_NEIGHBORHOOD_SIZE and search_key not in searched_keys and not alias.agency:
            searched_keys.add(search_key)
            found += load_related_aliases(connection, alias, neighborhood.aliases)
        for other in found:
            if neighborhood.aliases.setdefault(other.id, other) is other:
                queue.append(other)
    return neighborhood


def _apply_clusters(
    connection: Connection,
    clusters: list[list[Alias]],
    fixed_author_ids: dict[Alias, int],
    seeds: Sequence[Alias],
    large_author_ids: set[int],
) -> bool:
    """Give each cluster an author, move the aliases whose author changes, and return True if any had one before."""
    old_aliases_by_author = defaultdict(list)
    for alias in (alias for cluster in clusters for alias in cluster):
        if alias.author_id:
            old_aliases_by_author[alias.author_id].append(alias)
    # When an author is split, its id stays with the alias whose name it has.
    naming_aliases = {
        author_id: max(aliases, key=get_display_rank) for author_id, aliases in old_aliases_by_author.items()
    }
    assigned_ids = set(fixed_author_ids.values())
    moved_alias_ids, changed_author_ids = [], set()
    for cluster in clusters:
        author_id = next((fixed_author_ids[alias] for alias in cluster if alias in fixed_author_ids), None)
        author_id = author_id or _select_author_id(connection, cluster, naming_aliases, assigned_ids)
        assigned_ids.add(author_id)
        for alias in cluster:
            if alias.author_id != author_id or alias in seeds:
                changed_author_ids.add(author_id)
            if alias.author_id == author_id:
                continue
            if alias.author_id:
                moved_alias_ids.append(alias.id)
                changed_author_ids.add(alias.author_id)
            former_author_id = alias.author_id or alias.former_author_id
            alias_store.update_alias(connection, alias, author_id=author_id, former_author_id=former_author_id)
        if any(alias.is_erased for alias in cluster):
            erase_aliases(connection, [alias for alias in cluster if not alias.is_erased])
    if moved_alias_ids:
        relink_alias_pages(connection, moved_alias_ids)
    for author_id in sorted(changed_author_ids):
        if author_id in assigned_ids or author_id in large_author_ids:
            refresh_author(connection, author_id)
        else:
            set_merged_into(connection, author_id, naming_aliases[author_id].author_id)
    return bool(moved_alias_ids)


def _select_author_id(
    connection: Connection, cluster: list[Alias], naming_aliases: dict[int, Alias], assigned_ids: set[int]
) -> int:
    """Return the id for `cluster`: that of its largest present author, else a former one, else a new one."""
    credit_counts: Counter[int] = Counter()
    for alias in cluster:
        if alias.author_id and alias.author_id not in assigned_ids and naming_aliases[alias.author_id] in cluster:
            credit_counts[alias.author_id] += alias.credit_count
    if credit_counts:
        return min(credit_counts, key=lambda author_id: (-credit_counts[author_id], author_id))
    for former_id in sorted({alias.former_author_id for alias in cluster if alias.former_author_id} - assigned_ids):
        if former_id not in naming_aliases and is_vacant(connection, former_id):
            set_merged_into(connection, former_id, None)
            return former_id
    return insert_author(connection, cluster)
