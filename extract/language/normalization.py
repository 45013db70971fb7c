"""Text normalization shared by extraction, storage and evaluation."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# This pattern is slow to compile, so it is compiled on first use.
_WORD = f"[{_UNSPACED}]|[^\\W{_UNSPACED}]+"
_ASCII_WORD = re.compile(r"\w+")
_TITLES_AND_ARTICLES = re.compile(r"\b(?:dr|prof|phd|md|the)\b\.?")
# Turkish has a dotted and a dotless i in both cases, so "YILMAZ" equals "Yılmaz" only if the dot is ignored.
_TURKISH_I_FOLDING = str.maketrans("ı", "i", "\u0307")


def make_name_key(name: str, *, strict: bool = False) -> str:
    """Return a comparison key for `name` that ignores case, whitespace and punctuation.

    By default the key also ignores diacritics, academic titles and "the", to match the spellings of a name or a title
    within one page. With `strict` it keeps them, because across a database they distinguish people ("राम" and "रीमा").
    Strict keys are stored in `authors.name_key`, so changing them requires a migration.
    """
    if strict:
        folded = unicodedata.normalize("NFKC", name).casefold().translate(_TURKISH_I_FOLDING)
        return "".join(character for character in folded if unicodedata.category(character)[0] in "LMN")
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", _TITLES_AND_ARTICLES.sub("", name.casefold()))))


def split_words(text: str) -> list[str]:
    """Return the words of `text`. In Thai, Japanese and Chinese, each character is one word."""
    return _ASCII_WORD.findall(text) if text.isascii() else re.findall(_WORD, text)
