"""Tokenization for search and duplicate detection.

Neither database segments Chinese or Japanese, and their tokenizers differ, so both receive pre-tokenized text. SQLite
deletes a page from its index by its original terms, so a change to this module needs a migration that rebuilds the
index.
"""

import re
import unicodedata
from functools import cache, lru_cache
from operator import add
from pathlib import Path

# Longer terms are encoded data, and PostgreSQL rejects terms over 2 KB.
MAX_TERM_LENGTH = 200
# Thai, Lao, Myanmar, Khmer, kana and Han; and Hangul, in which particles are attached to words.
_UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
    "\uac00-\ud7af"
)
UNSPACED_RUN = re.compile(f"[{_UNSPACED_SCRIPTS}]+")
_ASCII_FOLDING = bytes(ord(chr(c).lower()) if chr(c).isalnum() else 32 for c in range(128)) + bytes(range(128, 256))
_NON_ASCII_RUN = re.compile("[^\0-\x7f]+")
# Accents and the vowel signs of Hebrew and Arabic, which queries usually omit.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0655]")
_STROKE_LETTER_FOLDING = str.maketrans({"ı": "i", "ł": "l", "ø": "o", "đ": "d"})
# Runs up to this length are usually words, which repeat. Longer runs are clauses, which do not.
_MAX_CACHED_RUN_LENGTH = 16


@cache
def _load_han_variants() -> dict[str, str]:
    """Map each Traditional or variant Chinese character to its Simplified form, which is the first of its group.

    The groups derive from OpenCC (see NOTICE). They are a file, because a library update must not change the terms.
    """
    groups = Path(__file__).with_name("han_variants.txt").read_text(encoding="utf-8").split()
    return {variant: group[0] for group in groups for variant in group[1:]}


class _FoldingTable(dict[int, str]):
    """A `str.translate` table that computes each entry on first use."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        category = unicodedata.category(character)
        if category == "Cf" and character != "\u200b":
            folded = ""
        elif category == "Nd":
            folded = str(unicodedata.digit(character))
        elif category[0] in "LMN":
            unaccented = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", character).casefold())
            folded = unicodedata.normalize("NFC", unaccented).translate(_STROKE_LETTER_FOLDING)
            if folded >= "\u3400":
                folded = _load_han_variants().get(folded, folded)
        else:
            folded = " "
        self[code_point] = folded
        return folded


FOLDING_TABLE = _FoldingTable()


def tokenize_text(text: str) -> str:
    """Return the words of `text` separated by spaces, without case, accents, punctuation or Han variants.

    A run of an unspaced script yields its overlapping bigrams and its last character, so that a term starts at every
    character.
    """
    if not text.isascii():
        text = _NON_ASCII_RUN.sub(_fold_match, text)
    return text.encode().translate(_ASCII_FOLDING).decode()


def fold_characters(text: str) -> str:
    """Return `text` with each character folded as in `tokenize_text`, but without bigrams."""
    text = _NON_ASCII_RUN.sub(lambda match: match[0].translate(FOLDING_TABLE), text)
    return text.encode().translate(_ASCII_FOLDING).decode()


def _fold_match(match: re.Match[str]) -> str:
    run = match[0]
    return _fold_run_cached(run) if len(run) <= _MAX_CACHED_RUN_LENGTH else _fold_run(run)


def _fold_run(run: str) -> str:
    return UNSPACED_RUN.sub(_to_bigrams, unicodedata.normalize("NFC", run.translate(FOLDING_TABLE)))


_fold_run_cached = lru_cache(maxsize=1 << 15)(_fold_run)


def _to_bigrams(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(map(add, run, run[1:], strict=False))} {run[-1]} "
