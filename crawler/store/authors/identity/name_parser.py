"""Parsing of a credited name into tokens that can be compared across spellings and scripts."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from _byline.crawler.store.authors.names import remove_accents

_TITLES = frozenset("the dr prof professor mr mrs ms sir phd md esq".split())
_GENERATIONAL_SUFFIXES = frozenset(("jr", "sr", "ii", "iii"))
_APOSTROPHES = re.compile("['’ʼ‘`´\u00ad\u200c\u200d]")
_LETTER_VARIANTS = str.maketrans("ةىیکı", "هييكi")
# The Arabic "Abd al-" is written with or without a space.
_ARABIC_COMPOUND = re.compile("(?<=عبد) (?=ال)")
# Scripts whose names have no space between the family name and the given name.
UNSPACED_SCRIPTS = ("CJK", "HANGUL")
_MAX_UNSPACED_NAME_LENGTH = 5
# "JR Smith" has two initials, but "LI Wei" starts with a family name.
_JOINED_INITIALS = re.compile("[A-Z][B-DF-HJ-NP-TV-Z]{1,2}")
# Applied in order. They map the common romanizations of a sound to one spelling: Yuliya, Julia and Iuliia to "iulia".
_ROMANIZATION_RULES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("shch|tsch|sch|tch|ch|sh|sz|cz|zh", "S"),
        ("kh", "h"),
        ("ph", "f"),
        ("th", "t"),
        ("x", "ks"),
        ("ck|c|q", "k"),
        ("w", "v"),
        ("o[uy](?=[^aeiou])", "u"),
        ("[yj]", "i"),
        ("(?<=[aou])e(?=[^aeiou])", ""),
        (r"(.)\1+", r"\1"),
        ("ie(?=.)", "e"),
    )
)
_WEAK_LETTERS = re.compile("[aeiouvh]")


class NameToken(NamedTuple):
    """One word or initial of a name, in increasingly tolerant forms."""

    # Lowercase, in its own script.
    text: str
    # `text` without accents.
    folded: str
    romanized: str
    # `romanized` after `_ROMANIZATION_RULES`.
    phonetic: str
    # `phonetic` without the letters that Arabic and Hebrew omit or use as vowels.
    consonants: str
    is_initial: bool


class ParsedName(NamedTuple):
    """A name without titles. An inverted name ("Roe, Ann") is in natural order."""

    tokens: tuple[NameToken, ...]
    # The first word of the Unicode name of its first letter, such as "LATIN".
    script: str
    # One of `_GENERATIONAL_SUFFIXES`, or "".
    suffix: str

    @property
    def word_count(self) -> int:
        """The number of tokens that are not initials."""
        return sum(not token.is_initial for token in self.tokens)


@lru_cache(maxsize=8192)
def parse_name(name: str) -> ParsedName:
    text = _ARABIC_COMPOUND.sub("", _APOSTROPHES.sub("", unicodedata.normalize("NFKC", name)))
    script = next((unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha()), "")
    before_comma, _, after_comma = map(_split_words, text.partition(","))
    is_inverted = any(word.casefold() not in _TITLES | _GENERATIONAL_SUFFIXES for word in after_comma)
    words = after_comma + before_comma if is_inverted else before_comma + after_comma
    suffix = next((word.casefold() for word in words[1:] if word.casefold() in _GENERATIONAL_SUFFIXES), "")
    words = [word for index, word in enumerate(words) if not index or word.casefold() != suffix]
    if len(words) > 2 and words[-1].casefold() in _TITLES:
        words.pop()
    while len(words) > 2 and words[0].casefold() in _TITLES:
        del words[0]
    if script in UNSPACED_SCRIPTS and 2 <= len(joined := "".join(words)) <= _MAX_UNSPACED_NAME_LENGTH:
        family_name_length = 1 if len(joined) < 4 else 2
        words = [joined[:family_name_length], joined[family_name_length:]]
    elif len(words) > 1 and not text.isupper() and _JOINED_INITIALS.fullmatch(words[0]):
        words[:1] = words[0]
    return ParsedName(tuple(_build_token(word, script) for word in words), script, suffix)


def _split_words(text: str) -> list[str]:
    return "".join(character if unicodedata.category(character)[0] in "LMN" else " " for character in text).split()


def _build_token(word: str, script: str) -> NameToken:
    text = word.casefold().replace("\u0307", "")
    folded = remove_accents(text).translate(_LETTER_VARIANTS)
    phonetic = romanized = romanize_word(text)
    for pattern, replacement in _ROMANIZATION_RULES:
        phonetic = pattern.sub(replacement, phonetic)
    consonants = _WEAK_LETTERS.sub("", phonetic).lower()
    return NameToken(text, folded, romanized, phonetic, consonants, len(text) == 1 and script not in UNSPACED_SCRIPTS)


def romanize_word(word: str) -> str:
    """Return `word` in lowercase ASCII letters and digits."""
    return "".join(filter(str.isalnum, anyascii(word).lower()))
