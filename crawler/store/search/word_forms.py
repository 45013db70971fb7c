"""Decides which terms are forms of one word in a language.

The index holds only the terms as written, so indexing stems nothing. A query instead looks up the indexed terms that
start with `get_form_prefixes`, and keeps those that satisfy `is_word_form`.
"""

import threading
from functools import cache, lru_cache
from itertools import product

import Stemmer

from _byline.crawler.store.search.tokenizer import FOLDING_TABLE
from _byline.extract.language.stopwords import STOP_WORDS

# Shorter words are mostly abbreviations, such as US and AI.
MIN_STEM_LENGTH = 3
_STEMMER_ALIASES = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
# Terms have no accents, but Snowball recognizes suffixes by them. Each string is a letter and its accented variants.
_ACCENTED_LETTERS = {
    "ca": "aà eéè ií oó",
    "cs": "aá eéě ií uů yý",
    "es": "aá eé ií oó",
    "fi": "aä oö",
    "fr": "eéè",
    "hu": "aá eé oóöő uüű",
    "it": "aà iì oò",
    "lt": "aą eėę iį uųū",
    "pl": "aą cć eę lł oó sś",
    "pt": "aáã cç eê oõ",
    "ro": "aă sș tț",
    "ru": "ий",
    "tr": "iı sş uü",
    "uk": "ий ії",
}
_ACCENTED_SUFFIX_LENGTH = 4
# Prefixes that the stemmer of a language removes.
_WORD_PREFIXES = {
    "ar": "ال وال بال كال لل".split(),
    "id": "di ke me mem men meng pe pem pen peng per ber ter".split(),
}
# These stemmers leave a word in Latin letters unchanged.
_NON_LATIN_LANGUAGES = frozenset("ar el fa hi hy ne ru ta uk yi".split())
# A stemmer has internal state, and the console searches in several threads.
_STEMMER_LOCK = threading.Lock()


@lru_cache(maxsize=1 << 14)
def get_form_prefixes(word: str, language: str | None) -> tuple[str, ...]:
    """Return the prefixes with which the forms of `word` in `language` start. It is empty if only `word` matches."""
    code = _get_stemmer_code(language)
    if not code or len(word) < MIN_STEM_LENGTH or word in STOP_WORDS["en"] or word in STOP_WORDS.get(code, ()):
        return ()
    stems = () if code in _NON_LATIN_LANGUAGES and word.isascii() else _compute_stems(word, code)
    if not stems:
        return ()
    stem = min(sorted(stems), key=len)
    # The last letter of a stem can differ in a form: "city" and "cities", "sue" and "suing".
    length = max(len(stem) - 1, MIN_STEM_LENGTH - (code == "en" and stem[-1] in "ei"))
    start = stem[:length]
    if word.startswith(start) and code not in _WORD_PREFIXES:
        return (start,)
    return start, word[:length], *(prefix + start for prefix in _WORD_PREFIXES.get(code, ()))


def is_word_form(term: str, word: str, language: str | None) -> bool:
    """Return True if `term` is `word`, or another form of it in `language`."""
    if term == word:
        return True
    if not term.startswith(get_form_prefixes(word, language)):
        return False
    code = _get_stemmer_code(language)
    return not _compute_stems(term, code).isdisjoint(_compute_stems(word, code))


@lru_cache(maxsize=1 << 15)
def _compute_stems(term: str, code: str) -> frozenset[str]:
    """Return the stems of `term` for every way in which its ending can be accented."""
    spellings = [term]
    if code in _ACCENTED_LETTERS:
        root, endings = term[:-_ACCENTED_SUFFIX_LENGTH], _list_accented_endings(term[-_ACCENTED_SUFFIX_LENGTH:], code)
        spellings = [root + ending for ending in endings]
    with _STEMMER_LOCK:
        stems: list[str] = _get_stemmer(code).stemWords(spellings)
    if code == "en" and len(stems[0]) < MIN_STEM_LENGTH:
        # Snowball reduces "sued" to "su", but leaves "sue" as it is.
        stems[0] += "e"
    return frozenset(
        [stem if stem.isascii() else stem.translate(FOLDING_TABLE) for stem in stems if len(stem) >= MIN_STEM_LENGTH]
    )


@lru_cache(maxsize=1 << 13)
def _list_accented_endings(ending: str, code: str) -> list[str]:
    variants = _get_letter_variants(code)
    return list(map("".join, product(*[variants.get(letter, letter) for letter in ending])))


@cache
def _get_letter_variants(code: str) -> dict[str, str]:
    return {letters[0]: letters for letters in _ACCENTED_LETTERS[code].split()}


@cache
def _get_stemmer(code: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(code, 0)


@cache
def _get_stemmer_code(language: str | None) -> str:
    """Return the Snowball code for `language`, or "" if there is no stemmer. An unknown language counts as English."""
    code = _STEMMER_ALIASES.get(language or "", language or "en")
    try:
        _get_stemmer(code)
    except KeyError:
        return ""
    return code
