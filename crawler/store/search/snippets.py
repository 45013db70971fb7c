"""Selection of the snippet that is displayed for a search result."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from _byline.crawler.store.search.query import Phrase, Query, list_phrases
from _byline.crawler.store.search.tokenizer import FOLDING_TABLE, UNSPACED_RUN, fold_characters
from _byline.crawler.store.search.word_forms import get_form_prefixes, is_word_form

_SNIPPET_LENGTH = 200
_LEADING_CONTEXT_LENGTH = 50
# A snippet boundary moves by up to this many characters to reach a space. Unspaced scripts have none.
_MAX_BOUNDARY_SHIFT = 20
# Later matches of a phrase rarely improve the snippet.
_MAX_MATCHES_PER_PHRASE = 40


class Snippet(NamedTuple):
    """A passage of a page. `marks` holds the start and end offset of each match in `text`."""

    text: str
    marks: tuple[tuple[int, int], ...]


def build_snippet(text: str, query: Query, language: str | None) -> Snippet:
    """Return the passage of `text` that contains the most phrases of `query`, or its start if none occurs."""
    text, folded, end_offsets = _fold_text(text)
    matches = sorted(
        (bisect_right(end_offsets, start), bisect_left(end_offsets, end) + 1, phrase_index)
        for phrase_index, phrase in enumerate(list_phrases(query))
        if not phrase.field
        for start, end in islice(_iter_spans(folded, phrase, language), _MAX_MATCHES_PER_PHRASE)
    )
    match_starts = [match[0] for match in matches]

    def count_nearby_phrases(match: tuple[int, int, int]) -> int:
        end_index = bisect_left(match_starts, match[0] + _SNIPPET_LENGTH - _LEADING_CONTEXT_LENGTH)
        return len({phrase_index for _, _, phrase_index in matches[bisect_left(match_starts, match[0]) : end_index]})

    best_match = max(matches, key=count_nearby_phrases, default=(0, 0, 0))
    start = max(0, min(best_match[0] - _LEADING_CONTEXT_LENGTH, len(text) - _SNIPPET_LENGTH))
    end = max(start + _SNIPPET_LENGTH, best_match[1])
    if start and (space_index := text.find(" ", start, min(start + _MAX_BOUNDARY_SHIFT, best_match[0]))) >= 0:
        start = space_index + 1
    if end < len(text) and (space_index := text.rfind(" ", max(end - _MAX_BOUNDARY_SHIFT, best_match[1]), end)) >= 0:
        end = space_index
    prefix, suffix = "…" * (start > 0), "…" * (end < len(text))
    marks: list[tuple[int, int]] = []
    offset = len(prefix) - start
    for match_start, match_end, _ in matches:
        if start <= match_start and match_end <= end and not (marks and match_start + offset < marks[-1][1]):
            marks.append((match_start + offset, match_end + offset))
    return Snippet(prefix + text[start:end] + suffix, tuple(marks))


@lru_cache(maxsize=1)
def _fold_text(text: str) -> tuple[str, str, Sequence[int]]:
    """Return `text` on one line, the same folded as in the index, and where each character ends in the folded text.

    The result is cached because one page can match many alerts.
    """
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    folded = fold_characters(text)
    if text.isascii() or all(len(FOLDING_TABLE[ord(character)]) == 1 for character in set(text)):
        return text, folded, range(1, len(text) + 1)
    return text, folded, list(accumulate(map(len, map(FOLDING_TABLE.__getitem__, map(ord, text)))))


def _iter_spans(folded: str, phrase: Phrase, language: str | None) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each match of `phrase` in `folded`."""
    words = fold_characters(unicodedata.normalize("NFC", phrase.text)).split() or list(phrase.terms)
    has_forms = phrase.ending == "forms" and words[-1] == phrase.terms[-1]
    prefixes = get_form_prefixes(words[-1], language) if has_forms else ()
    if not (all(word in folded for word in words[:-1]) and any(word in folded for word in prefixes or words[-1:])):
        return
    last_word = "|".join(map(re.escape, prefixes or words[-1:]))
    # The boundaries are checked outside the pattern: compiling a class of all unspaced scripts takes milliseconds.
    for match in re.finditer(" {0,8}".join([*map(re.escape, words[:-1]), f"({last_word})"]), folded):
        start, end = match.span()
        if start and _is_word_character(folded[start]) and _is_word_character(folded[start - 1]):
            continue
        while end < len(folded) and _is_word_character(folded[end - 1]) and _is_word_character(folded[end]):
            end += 1
        term = folded[match.start(1) : end]
        if phrase.ending == "prefix" or term == words[-1] or (prefixes and is_word_form(term, words[-1], language)):
            yield start, end


def _is_word_character(character: str) -> bool:
    return character != " " and not UNSPACED_RUN.match(character)
