"""Weighing of the evidence for and against two aliases being one author."""

import math
from collections import defaultdict
from collections.abc import Iterable, Set
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from _byline.crawler.store.authors.identity.alias import Alias
from _byline.crawler.store.authors.identity.links import split_profile_key
from _byline.crawler.store.authors.identity.name_frequency import COMMON_NAME_BEARERS, estimate_bearers, is_common_name
from _byline.crawler.store.authors.identity.name_matching import NameMatch, have_common_word, match_names
from _byline.crawler.store.authors.identity.name_parser import parse_name

# Weights are log10 likelihood ratios, set by judgement. Two sites' aliases are joined if their sum is positive. The
# weight of the name is log10(COMMON_NAME_BEARERS / bearers), which is about -2 for "John Smith".
_MIN_NAME_WEIGHT = -2.3
_MAX_INITIALS_WEIGHT = -2.0
_INEXACT_NAME_WEIGHT = -0.5
_CO_AUTHOR_WEIGHT = 2.5
# For each shared section or tag after the first, which is often as unspecific as "News".
_SUBJECT_WEIGHT = 0.8
# Sites have their own tag vocabularies, so it is only weak evidence if many subjects have no overlap.
_DISJOINT_SUBJECTS_WEIGHT, _MIN_DISJOINT_SUBJECTS = -0.8, 5

_NAME_DESCRIPTIONS = {
    NameMatch.SAME: "same name",
    NameMatch.VARIANT: "same name in another order or transliteration",
    NameMatch.MIDDLE_NAME: "same name except for a middle name",
    NameMatch.INITIALS: "matching initials",
}


class JoinLevel(IntEnum):
    """The kind of evidence for a join. Lower values are stronger and are applied first."""

    SAME_CREDIT = 0
    IDENTIFIER = 1
    SAME_SITE_NAME = 2
    SAME_SITE_VARIANT = 3
    SAME_SITE_ABBREVIATION = 4
    CONTEXT = 5
    RARE_NAME = 6


class Join(NamedTuple):
    level: JoinLevel
    reasons: tuple[str, ...]


def depends_on_subjects(alias: Alias) -> bool:
    """Return False if the name of `alias` is so rare that its subjects cannot prevent a join."""
    weight = math.log10(COMMON_NAME_BEARERS / min(estimate_bearers(alias.parsed_name), 1e9))
    return weight + _DISJOINT_SUBJECTS_WEIGHT + _INEXACT_NAME_WEIGHT <= 0


def find_shared_identifiers(aliases: Iterable[Alias]) -> set[str]:
    """Return the profiles and links that several people use, such as a guest account or a newsroom's address."""
    holders = defaultdict(list)
    for alias in aliases:
        if not alias.is_site_specific:
            for identifier in alias.get_identifiers():
                holders[identifier].append(alias)
    return {
        identifier
        for identifier, group in holders.items()
        if any(not _can_share_identifier(first, second, identifier) for first, second in combinations(group, 2))
    }


def has_conflict(first: Alias, second: Alias, shared_identifiers: Set[str]) -> bool:
    """Return True if the profiles or accounts of `first` and `second` show that they are two people."""
    if first.site == second.site and _have_different_profiles(first, second, shared_identifiers):
        return True
    if "links" not in first.evidence or "links" not in second.evidence:
        return False
    first_links, second_links = (set(alias.evidence["links"]) - shared_identifiers for alias in (first, second))
    if first_links & second_links or (first.profile_key and first.profile_key == second.profile_key):
        return False
    first_services, second_services = (
        {link.partition(":")[0] for link in links} for links in (first_links, second_links)
    )
    return bool(first_services & second_services - {""})


def find_join(first: Alias, second: Alias, shared_identifiers: Set[str]) -> Join | None:
    """Return the evidence that `first` and `second` are one author, or None if it is insufficient."""
    if first.agency or second.agency:
        return (
            Join(JoinLevel.IDENTIFIER, (f"names of the agency {first.agency}",))
            if first.agency == second.agency
            else None
        )
    is_same_site = first.site == second.site
    if not is_same_site and (first.is_site_specific or second.is_site_specific):
        return None
    if is_same_site and (first.name_key, first.profile_key) == (second.name_key, second.profile_key):
        return Join(JoinLevel.SAME_CREDIT, ("same name", "same site"))
    match = match_aliases(first, second)
    name_reasons = (_NAME_DESCRIPTIONS[match],) if match else ()
    for identifier in first.get_identifiers():
        if (
            identifier not in shared_identifiers
            and identifier in second.get_identifiers()
            and _can_share_identifier(first, second, identifier)
        ):
            reason = (
                "same profile URL"
                if identifier in (first.profile_identifier, second.profile_identifier)
                else "same account or email address"
            )
            return Join(JoinLevel.IDENTIFIER, (*name_reasons, reason))
    if not match:
        return None
    if not is_same_site:
        return _find_cross_site_join(first, second, match)
    level = {NameMatch.SAME: JoinLevel.SAME_SITE_NAME, NameMatch.VARIANT: JoinLevel.SAME_SITE_VARIANT}.get(
        match, JoinLevel.SAME_SITE_ABBREVIATION
    )
    return Join(level, (*name_reasons, "same site"))


def match_aliases(first: Alias, second: Alias) -> NameMatch:
    """Return the match of the two names. Only personal names have initials and middle names."""
    if first.name_key == second.name_key:
        return NameMatch.SAME
    match = match_names(first.parsed_name, second.parsed_name)
    is_personal = first.kind == second.kind == "person" and not (first.is_generic or second.is_generic)
    if match < NameMatch.VARIANT and (not is_personal or _are_co_authors(first, second)):
        return NameMatch.NONE
    return match


def _find_cross_site_join(first: Alias, second: Alias, match: NameMatch) -> Join | None:
    reasons = [_NAME_DESCRIPTIONS[match]]
    if second.fingerprint in first.evidence.get("article_aliases", ()) or first.fingerprint in second.evidence.get(
        "article_aliases", ()
    ):
        return Join(JoinLevel.IDENTIFIER, (*reasons, "same syndicated article"))
    bearers = max(estimate_bearers(first.parsed_name), estimate_bearers(second.parsed_name))
    weight = max(math.log10(COMMON_NAME_BEARERS / bearers), _MIN_NAME_WEIGHT)
    if match == NameMatch.INITIALS or min(first.parsed_name.word_count, second.parsed_name.word_count) < 2:
        weight = min(weight, _MAX_INITIALS_WEIGHT)
    elif match != NameMatch.SAME:
        weight += _INEXACT_NAME_WEIGHT
    if weight > 0:
        reasons.append("rare name")
    level = JoinLevel.RARE_NAME
    if co_authors := set(first.evidence.get("co_authors", ())).intersection(second.evidence.get("co_authors", ())):
        weight += _CO_AUTHOR_WEIGHT * len(co_authors)
        level = JoinLevel.CONTEXT
        reasons.append("same co-author")
    first_subjects, second_subjects = (set(alias.evidence.get("subjects", ())) for alias in (first, second))
    subjects = first_subjects & second_subjects
    if not subjects and min(len(first_subjects), len(second_subjects)) >= _MIN_DISJOINT_SUBJECTS:
        weight += _DISJOINT_SUBJECTS_WEIGHT
    if len(subjects) > 1:
        weight += _SUBJECT_WEIGHT * (len(subjects) - 1)
        level = JoinLevel.CONTEXT
        reasons.append(f"same subjects ({', '.join(sorted(subjects))})")
    return Join(level, tuple(reasons)) if weight > 0 else None


def _can_share_identifier(first: Alias, second: Alias, identifier: str) -> bool:
    """Return True if the names are close enough for the common `identifier` to show that they are one author."""
    if match_aliases(first, second):
        return True
    # On one site, colleagues often list the same account, and a newsroom's profile page credits guest authors.
    is_colleague_link = first.site == second.site and identifier not in (
        first.profile_identifier,
        second.profile_identifier,
    )
    if is_colleague_link or first.is_generic != second.is_generic or _are_co_authors(first, second):
        return False
    first_name, second_name = first.parsed_name, second.parsed_name
    if first_name.script != second_name.script or have_common_word(first_name, second_name):
        return True
    # A user name or initials.
    return any(len(name.tokens) == 1 or not name.word_count for name in (first_name, second_name)) and (
        first.kind == second.kind and first.search_key[:1] == second.search_key[:1]
    )


def _are_co_authors(first: Alias, second: Alias) -> bool:
    return second.search_key in first.evidence.get("co_authors", ()) or first.search_key in second.evidence.get(
        "co_authors", ()
    )


def _have_different_profiles(first: Alias, second: Alias, shared_identifiers: Set[str]) -> bool:
    keys = {first.profile_key, second.profile_key}
    if (
        len(keys) == 1
        or "" in keys
        or not shared_identifiers.isdisjoint((first.profile_identifier, second.profile_identifier))
    ):
        return False
    (first_directory, first_slug), (second_directory, second_slug) = map(split_profile_key, keys)
    if match_aliases(first, second) != NameMatch.SAME:
        return True
    if first.is_generic:
        return False
    # After a redesign, or in its markup and its byline, a site can link to one profile under two URL schemes.
    is_rare = first.parsed_name.word_count > 1 and not is_common_name(first.parsed_name)
    return first_directory == second_directory or not (is_rare or first_slug == second_slug)


def is_profile_name(alias: Alias, name: str) -> bool:
    """Return True if `name`, the subject of the page that `alias` links to, can be the same author."""
    parsed_name = parse_name(name)
    return bool(match_names(alias.parsed_name, parsed_name)) or have_common_word(alias.parsed_name, parsed_name)
