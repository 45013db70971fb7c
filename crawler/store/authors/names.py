"""The keys under which author names are stored and searched."""

import re
import unicodedata

from _byline.extract.language.normalization import make_name_key

# PostgreSQL rejects index entries over 2,704 bytes.
_MAX_KEY_LENGTH = 500
# Accents, and the optional vowel signs of Hebrew and Arabic. Indic vowel signs are letters and are kept.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0655]")
_STROKE_LETTERS = str.maketrans("łøđ", "lod")


def get_author_key(name: str) -> str:
    """Return the value of `authors.name_key` for `name`. A name without letters or digits keeps its symbols."""
    key = make_name_key(name, strict=True)
    if not key:
        normalized = unicodedata.normalize("NFKC", name)
        key = "".join(character for character in normalized if unicodedata.category(character)[0] in "PS")
    return key[:_MAX_KEY_LENGTH]


def get_search_key(name: str) -> str:
    """Return the value of `author_aliases.search_key` for `name`: its key without accents."""
    return remove_accents(get_author_key(name))[:_MAX_KEY_LENGTH]


def remove_accents(lowercase_text: str) -> str:
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", lowercase_text))
    return unicodedata.normalize("NFC", unaccented).translate(_STROKE_LETTERS)
