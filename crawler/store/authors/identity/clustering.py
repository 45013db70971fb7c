"""Constrained agglomerative clustering of aliases into authors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.identity.comparison import (
    JoinLevel,
    find_join,
    find_shared_identifiers,
    has_conflict,
    match_aliases,
)
from _byline.crawler.store.authors.identity.name_matching import NameMatch


class _Cluster:
    """Aliases that are one author. `author_id` is set if the cluster must keep that author."""

    def __init__(self, alias: Alias, author_id: int | None) -> None:
        self.aliases = [alias]
        self.author_id = author_id
        # The aliases that conflict with a member.
        self.conflicts: set[Alias] = set()

    def has_conflict(self, other: _Cluster) -> bool:
        are_fixed_apart = None not in (self.author_id, other.author_id) and self.author_id != other.author_id
        return are_fixed_apart or not self.conflicts.isdisjoint(other.aliases)

    def get_full_names(self) -> list[Alias]:
        """Return one alias for each name that does not abbreviate another name in the cluster."""
        aliases = {alias.name_key: alias for alias in self.aliases}.values()
        return [
            alias
            for alias in aliases
            if not any(
                len(other.name_key) > len(alias.name_key)
                and match_aliases(alias, other) in (NameMatch.INITIALS, NameMatch.MIDDLE_NAME)
                for other in aliases
            )
        ]


def cluster_aliases(aliases: Sequence[Alias], fixed_author_ids: Mapping[Alias, int]) -> list[list[Alias]]:
    """Partition `aliases` into authors.

    Aliases with the same value in `fixed_author_ids` are always together, and those with different values never are.
    """
    aliases = sorted(aliases, key=lambda alias: alias.fingerprint)
    clusters = {alias: _Cluster(alias, fixed_author_ids.get(alias)) for alias in aliases}
    shared_identifiers = find_shared_identifiers(aliases)
    pairs_by_level: defaultdict[JoinLevel, list[tuple[Alias, Alias]]] = defaultdict(list)
    fixed_pairs = []
    for first, second in combinations(aliases, 2):
        if first in fixed_author_ids and fixed_author_ids[first] == fixed_author_ids.get(second):
            fixed_pairs.append((first, second))
        elif has_conflict(first, second, shared_identifiers):
            clusters[first].conflicts.add(second)
            clusters[second].conflicts.add(first)
        elif join := find_join(first, second, shared_identifiers):
            pairs_by_level[join.level].append((first, second))
    for first, second in fixed_pairs:
        _join_clusters(clusters, first, second)
    for level, pairs in sorted(pairs_by_level.items()):
        for first, second in pairs if level <= JoinLevel.IDENTIFIER else _remove_ambiguous_pairs(clusters, pairs):
            if not clusters[first].has_conflict(clusters[second]):
                _join_clusters(clusters, first, second)
    return [cluster.aliases for cluster in dict.fromkeys(clusters.values())]


def _join_clusters(clusters: dict[Alias, _Cluster], first: Alias, second: Alias) -> None:
    target, source = clusters[first], clusters[second]
    if target is not source:
        target.aliases += source.aliases
        target.conflicts |= source.conflicts
        target.author_id = target.author_id or source.author_id
        clusters.update(dict.fromkeys(source.aliases, target))


def _remove_ambiguous_pairs(
    clusters: Mapping[Alias, _Cluster], pairs: list[tuple[Alias, Alias]]
) -> list[tuple[Alias, Alias]]:
    """Return `pairs` without those of a cluster that matches two different people, as "J. Roe" does Jan and Jo Roe."""
    full_names = {cluster: cluster.get_full_names() for cluster in set(clusters.values())}
    distinct_clusters: defaultdict[_Cluster, set[_Cluster]] = defaultdict(set)
    for left, right in combinations({clusters[alias] for pair in pairs for alias in pair}, 2):
        if left.has_conflict(right) or not any(
            match_aliases(first, second) for first in full_names[left] for second in full_names[right]
        ):
            distinct_clusters[left].add(right)
            distinct_clusters[right].add(left)
    neighbors: defaultdict[_Cluster, set[_Cluster]] = defaultdict(set)
    for first, second in pairs:
        left, right = clusters[first], clusters[second]
        if left is not right and right not in distinct_clusters[left]:
            neighbors[left].add(right)
            neighbors[right].add(left)
    ambiguous = {
        cluster
        for cluster, candidates in neighbors.items()
        if any(not candidates.isdisjoint(distinct_clusters[candidate]) for candidate in candidates)
    }
    return [
        (first, second)
        for first, second in pairs
        if clusters[second] in neighbors[clusters[first]] and ambiguous.isdisjoint((clusters[first], clusters[second]))
    ]
