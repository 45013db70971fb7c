"""The spellings of an author, each with the evidence that joins it to the others."""

from collections.abc import Sequence
from typing import NamedTuple

from _byline.crawler.store.authors.aliases import SPLIT_PROFILE_PREFIX
from _byline.crawler.store.authors.identity.alias import Alias, get_display_rank
from _byline.crawler.store.authors.identity.comparison import Join, find_join

# Bounds the number of comparisons for an agency, which has an alias on every site.
_MAX_COMPARED_ALIASES = 40


class Spelling(NamedTuple):
    """One alias of an author. `evidence` is empty for the first, to which the others are joined."""

    id: int
    name: str
    site: str
    url: str | None
    pages: int
    evidence: str


def explain_spellings(author_id: int, aliases: Sequence[Alias]) -> list[Spelling]:
    """Return the `aliases` of `author_id`, each with its strongest join to an earlier one (Prim's algorithm)."""
    remaining = sorted(
        (alias for alias in aliases if alias.credit_count),
        key=lambda alias: (alias.pinned_author_id in (None, author_id), get_display_rank(alias)),
        reverse=True,
    )
    best_joins: dict[Alias, tuple[Join, Alias]] = {}
    spellings: list[Spelling] = []
    while remaining:
        alias = min(best_joins, key=lambda alias: best_joins[alias][0].level) if best_joins else remaining[0]
        remaining.remove(alias)
        if alias in best_joins:
            join, other = best_joins.pop(alias)
            evidence = f"Joined to {other.name} on {other.site}: {', '.join(join.reasons)}."
        else:
            evidence = _describe_unjoined_alias(alias, author_id) if spellings else ""
        url = None if alias.is_erased else alias.url
        spellings.append(Spelling(alias.id, alias.name, alias.site, url, alias.credit_count, evidence))
        for other in remaining if len(spellings) <= _MAX_COMPARED_ALIASES else ():
            is_user_merge = None not in (alias.pinned_author_id, other.pinned_author_id) and (
                alias.pinned_author_id != other.pinned_author_id
            )
            new_join = None if is_user_merge else find_join(other, alias, frozenset())
            if new_join and (other not in best_joins or new_join.level < best_joins[other][0].level):
                best_joins[other] = new_join, alias
    return spellings


def _describe_unjoined_alias(alias: Alias, author_id: int) -> str:
    if alias.profile_key.startswith(SPLIT_PROFILE_PREFIX):
        return "Assigned by a user."
    if alias.pinned_author_id is None:
        return "Joined to a spelling that is no longer stored."
    return "Kept by a user's decision." if alias.pinned_author_id == author_id else "Merged by a user."
