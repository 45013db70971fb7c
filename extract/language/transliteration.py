"""Compares the spellings of a name in different scripts."""

import re
import unicodedata

# Consonants that transliterations confuse share one letter. Vowels and semivowels are removed, because Arabic and
# Hebrew omit them and kana add them.
_CONSONANT_CLASSES = str.maketrans("cqxgjzlvfpd", "kkkkksrbbbt", "aeiouyhw")
_DIGRAPHS = re.compile("[cstz]+h|t[sz]|d[zj]h?|c(?=[ei])")
_MIN_CONSONANTS = 3
_MIN_SIMILARITY = 0.8


def get_script(name: str) -> str:
    """Return the Unicode script of the first letter in `name`, such as "LATIN" or "CJK"."""
    letter = next(filter(str.isalpha, name), "a")
    return "LATIN" if letter.isascii() else unicodedata.name(letter, "").partition(" ")[0]


def is_transliteration(name: str, other: str) -> bool:
    """Return True if `name` and `other` are in different scripts and sound alike, in either order of their words."""
    if get_script(name) == get_script(other):
        return False
    # Imported on demand, because few pages have names in two scripts.
    from anyascii import anyascii

    # Han characters are romanized as "WangWei", so a capital letter starts a word.
    words, other_words = (re.findall("[A-Z]+[a-z]*|[a-z]+", anyascii(text)) for text in (name, other))
    letters = "".join(words).lower()
    consonants = _get_consonants(letters)
    # Scripts with letter case write their vowels, so those must agree too.
    has_vowels = name.lower() != name.upper() and other.lower() != other.upper()
    for other_letters in ("".join(other_words[start:] + other_words[:start]).lower() for start in (0, 1, -1)):
        if letters == other_letters or (
            len(consonants) >= _MIN_CONSONANTS
            and _is_similar(consonants, _get_consonants(other_letters))
            and (not has_vowels or _is_similar(letters, other_letters))
        ):
            return True
    return False


def _is_similar(text: str, other: str) -> bool:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, text, other).ratio() >= _MIN_SIMILARITY


def _get_consonants(letters: str) -> str:
    return _DIGRAPHS.sub("s", re.sub(r"(.)\1+", r"\1", letters)).translate(_CONSONANT_CLASSES)
