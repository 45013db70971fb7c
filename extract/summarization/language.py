"""Static per-language data: stop words, a stemmer and the IDF of stems in general text."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import chain

import numpy as np
import Stemmer
import wordfreq
from numpy.typing import ArrayLike, NDArray

from _byline.extract.language.stopwords import STOP_WORDS

# IDF is estimated from word frequencies, for documents of this many words.
_ARTICLE_WORD_COUNT = 500
# The minimum frequency in wordfreq's small lists, also assumed for unlisted words.
_MIN_FREQUENCY = 1e-6
_ALIASES = {"nb": "no", "nn": "no", "cmn": "zh", "yue": "zh"}
_KOREAN_PARTICLES = ("에서는", "으로", "에서", "에게", "까지", "부터", "에는", *"은는이가을를의에와과로도")
_UKRAINIAN_SUFFIXES = ("ами", "ями", "ого", "ому", "ів", "ам", "ах", "ом", "ою", "ий", "их", *"аеиіоуюяь")


class LanguageProfile:
    """The data for one language. Use `get_language_profile`, which caches instances and their tables."""

    def __init__(self, code: str) -> None:
        self.code = code
        # English occurs in quotations and boilerplate on pages in every language.
        self.stop_words = STOP_WORDS.get(code, frozenset()) | STOP_WORDS["en"]
        self.stem_word = _create_stemmer(code)

    def get_idf(self, stem: str) -> float:
        """Return the IDF of `stem` in general text, from 0 for "the" to 7.6 for an unlisted word."""
        hashes, idfs = self._idf_table
        index = bisect_left(hashes, key := hash(stem))
        return idfs[index] if index < len(hashes) and hashes[index] == key else _DEFAULT_IDF

    def get_idfs(self, stems: Iterable[str]) -> NDArray[np.float64]:
        """Return `get_idf` for each of `stems`, from one vectorized search."""
        keys, (hashes, idfs) = _hash_stems(stems), map(np.asarray, self._idf_table)
        if not len(hashes):
            return np.full(len(keys), _DEFAULT_IDF)
        indexes = np.minimum(hashes.searchsorted(keys), len(hashes) - 1)
        return np.asarray(np.where(hashes[indexes] == keys, idfs[indexes], _DEFAULT_IDF), np.float64)

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """The relative frequency of each common word in general text."""
        words, frequencies = self._read_word_frequencies()
        return dict(zip(words, frequencies.tolist(), strict=True))

    @cached_property
    def _idf_table(self) -> tuple[array[int], array[float]]:
        """Sorted stem hashes and their IDFs. A dict takes ten times the memory, and a crawl loads many languages."""
        words, frequencies = self._read_word_frequencies()
        hashes, indexes = np.unique(_hash_stems(map(self.stem_word, words)), return_inverse=True)
        return array("q", hashes.tobytes()), array("d", _compute_idf(np.bincount(indexes, frequencies)).tobytes())

    def _read_word_frequencies(self) -> tuple[list[str], NDArray[np.float64]]:
        """Return the words and frequencies in the data file. wordfreq's getters would cache two more copies."""
        file = wordfreq.available_languages("small").get("nb" if self.code == "no" else self.code)
        # The file has one group of words per centibel.
        groups = wordfreq.read_cBpack(file) if file else [[]]
        frequencies = [wordfreq.cB_to_freq(-centibels) for centibels in range(len(groups))]
        return list(chain.from_iterable(groups)), np.repeat(frequencies, list(map(len, groups)))


def get_language_profile(tag: str | None) -> LanguageProfile:
    """Return the profile for a language `tag` such as "pt-BR", or the English profile if `tag` is None."""
    code = (tag or "en").lower().replace("_", "-").partition("-")[0]
    return _load_language_profile(_ALIASES.get(code, code))


@cache
def _load_language_profile(code: str) -> LanguageProfile:
    return LanguageProfile(code)


def _hash_stems(stems: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, stems), np.int64)


def _compute_idf(frequencies: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(-np.log(-np.expm1(np.asarray(frequencies, np.float64) * -_ARTICLE_WORD_COUNT)))


_DEFAULT_IDF = float(_compute_idf(_MIN_FREQUENCY))


def _create_stemmer(code: str) -> Callable[[str], str]:
    if code == "ko":
        return lambda word: _strip_suffix(word, _KOREAN_PARTICLES, 2)
    if code == "uk":
        return lambda word: _strip_suffix(word, _UKRAINIAN_SUFFIXES, 3)
    try:
        return _singularize_word if code == "en" else Stemmer.Stemmer(code, 0).stemWord
    except KeyError:
        # Snowball does not support the language. Latin-script words in Chinese or Japanese text are mostly English.
        return _singularize_word


def _strip_suffix(word: str, suffixes: tuple[str, ...], min_stem_length: int) -> str:
    return next(
        (
            word[: -len(suffix)]
            for suffix in suffixes
            if word.endswith(suffix) and len(word) - len(suffix) >= min_stem_length
        ),
        word,
    )


def _singularize_word(word: str) -> str:
    """Return a stem shared by the English noun `word` and its plural.

    The Snowball stemmer is too aggressive: it merges "universe" and "university".
    """
    if len(word) <= 3 or word[-1] not in "se":
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes", "oes")) and len(word) > 4:
        return word[:-2]
    if word.endswith(("eaves", "lves")) and not word.endswith(("alves", "volves", "solves")):
        return word[:-3] + "f"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and word != "news":
        word = word[:-1]
    # Give singulars such as "movie" and "niche" the stems that the rules above produce for their plurals.
    if word.endswith("ie") and len(word) > 3:
        return word[:-2] + "y"
    return word[:-1] if word.endswith(("che", "use", "oe")) and len(word) > 3 else word
