"""Comparison of two parsed names."""

from enum import IntEnum
from functools import lru_cache

from _byline.crawler.store.authors.identity.name_frequency import is_common_name
from _byline.crawler.store.authors.identity.name_parser import NameToken, ParsedName

# Their romanization omits some vowels.
_CONSONANTAL_SCRIPTS = frozenset(("ARABIC", "HEBREW", "DEVANAGARI", "BENGALI"))
# Shorter words that differ by one romanization rule are usually different names: Yu and Yue.
_MIN_VARIANT_LENGTH = 5

type _Tokens = tuple[NameToken, ...]


class NameMatch(IntEnum):
    """How closely two names agree. A higher value is a closer match."""

    NONE = 0
    # One name has an initial where the other has a first or last name.
    INITIALS = 1
    # One name omits or abbreviates a middle name.
    MIDDLE_NAME = 2
    # Another word order or romanization.
    VARIANT = 3
    # Equal except for case, accents, spacing and punctuation.
    SAME = 4


@lru_cache(maxsize=16384)
def match_names(first: ParsedName, second: ParsedName) -> NameMatch:
    """Return how `first` and `second` agree, or NONE if they cannot be spellings of one name."""
    if not first.tokens or not second.tokens or (first.suffix and second.suffix and first.suffix != second.suffix):
        return NameMatch.NONE
    scripts = frozenset((first.script, second.script))
    match = _align_tokens(first, first.tokens, second, second.tokens, scripts)
    if len(first.tokens) != len(second.tokens) and _join_tokens(first.tokens, scripts) == _join_tokens(
        second.tokens, scripts
    ):
        match = NameMatch.SAME
    if not match:
        matches = (
            _align_tokens(name, tokens, other, other.tokens, scripts)
            or NameMatch.VARIANT * (_join_tokens(tokens, scripts) == _join_tokens(other.tokens, scripts))
            for name, other in ((first, second), (second, first))
            for tokens in _list_other_orders(name, other)
        )
        match = NameMatch(min(max(matches, default=0), NameMatch.VARIANT))
    return match if first.suffix == second.suffix else min(match, NameMatch.MIDDLE_NAME)


def have_common_word(first: ParsedName, second: ParsedName) -> bool:
    """Return True if a word occurs in both names, as in "Bob Marsh" and "Robert Marsh"."""
    first_words = {token.phonetic for token in first.tokens if not token.is_initial}
    return any(token.phonetic in first_words for token in second.tokens)


def _join_tokens(tokens: _Tokens, scripts: frozenset[str]) -> str:
    is_romanized = len(scripts) > 1 or "LATIN" in scripts
    return "".join(token.romanized if is_romanized else token.folded for token in tokens)


def _list_other_orders(name: ParsedName, other: ParsedName) -> list[_Tokens]:
    """Return the rotations of `name` that are to be compared with `other`."""
    tokens = name.tokens
    if tokens[-1].is_initial:
        return [tokens[1:] + tokens[:1]]
    # "J. Thomas" is not "Thomas Jones", and 王林 is not 林王.
    if len(tokens) > name.word_count or len(other.tokens) > other.word_count or name.script == other.script == "CJK":
        return []
    return [tokens[index:] + tokens[:index] for index in range(1, min(len(tokens), 4))]


def _align_tokens(
    first: ParsedName, first_tokens: _Tokens, second: ParsedName, second_tokens: _Tokens, scripts: frozenset[str]
) -> NameMatch:
    """Match the first and last tokens by position, and the shorter name's middle tokens as a subsequence."""
    if len(first_tokens) > len(second_tokens):
        second, first_tokens, second_tokens = first, second_tokens, first_tokens
    if len(first_tokens) == 1 and len(second_tokens) > 1:
        return NameMatch.NONE
    outer_matches = [_match_tokens(first_tokens[index], second_tokens[index], scripts) for index in (0, -1)]
    if not all(outer_matches) or max(outer_matches) == NameMatch.INITIALS:
        return NameMatch.NONE
    match = min(outer_matches)
    remaining = list(first_tokens[1:-1])
    for token in second_tokens[1:-1]:
        if remaining and (middle_match := _match_tokens(remaining[0], token, scripts)):
            del remaining[0]
            match = min(match, max(middle_match, NameMatch.MIDDLE_NAME))
        elif token.is_initial or not is_common_name(second._replace(tokens=(second_tokens[0], second_tokens[-1]))):
            match = min(match, NameMatch.MIDDLE_NAME)
        else:
            # In a common name, a further word usually identifies another person: "José Martínez García".
            return NameMatch.NONE
    return NameMatch.NONE if remaining else match


def _match_tokens(first: NameToken, second: NameToken, scripts: frozenset[str]) -> NameMatch:
    if first.text == second.text:
        return NameMatch.SAME
    is_romanized = len(scripts) > 1 or "LATIN" in scripts
    if first.is_initial or second.is_initial:
        first_form, second_form = (token.romanized if is_romanized else token.folded for token in (first, second))
        is_prefix = first_form.startswith(second_form) or second_form.startswith(first_form)
        return NameMatch.INITIALS if is_prefix else NameMatch.NONE
    if not is_romanized:
        return NameMatch.SAME if first.folded == second.folded else NameMatch.NONE
    ascii_count = first.text.isascii() + second.text.isascii()
    if len(scripts) == 1 and not ascii_count:
        # Accents may be omitted, but different accents make different names: Hùng and Hưng.
        is_same = first.romanized == second.romanized and _have_compatible_accents(first.text, second.text)
        return NameMatch.SAME if is_same else NameMatch.NONE
    if first.romanized == second.romanized:
        return NameMatch.SAME if len(scripts) == 1 else NameMatch.VARIANT
    if first.phonetic == second.phonetic:
        is_variant = ascii_count < 2 or min(len(first.text), len(second.text)) >= _MIN_VARIANT_LENGTH
    else:
        is_variant = first.consonants == second.consonants and not scripts.isdisjoint(_CONSONANTAL_SCRIPTS)
    return NameMatch.VARIANT if is_variant else NameMatch.NONE


def _have_compatible_accents(first: str, second: str) -> bool:
    return all(left == right or left.isascii() or right.isascii() for left, right in zip(first, second, strict=False))
