"""TF-IDF vectorization of pages. The topic's keywords and dictionary phrases are indexed as single terms."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.vectors import SparseVector, hash_term
from _byline.extract.summarization.language import get_language_profile
from _byline.extract.summarization.tokens import (
    TERM_CACHE_SIZE,
    UNSPACED_CHARACTER,
    TextAnalyzer,
    fold_text,
    guess_language,
)

# IDF cap. Caps from 4 to 5.5 classified equally well, and better than no cap.
_MAX_IDF = 5.0
_IDF_LEVELS = 256
# The first terms of a text count twice. Together with BM25 saturation instead of logarithmic term frequency, this added
# 0.01 to the classification F1.
_LEAD_TERM_COUNT, _BM25_K1 = 60, 1.2
# Terms after the first 300 (about 550 words) are often digressions or related links. Weighting them 0.25 added another
# 0.01.
_BODY_TERM_COUNT, _TAIL_TERM_WEIGHT = 300, 0.25
# Bounds the stored vector size. An article has 200 to 500 distinct terms.
_MAX_TERMS_PER_PAGE = 1000
# Characters sampled for script detection.
_SCRIPT_SAMPLE_SIZE = 100
# One character of an unspaced script is equivalent to about three letters.
_UNSPACED_CHARACTER_WEIGHT = 3


@dataclass(frozen=True, slots=True)
class VectorizedDocument:
    """The script and term vector of a page or example.

    The dot product of `vector` and a unit vector is the weighted mean of the title cosine and the text cosine.
    """

    script: str
    vector: SparseVector


class LanguageVectorizer:
    """Vectorizes text in one language. A user term has the same id in every language, although its stem varies."""

    def __init__(self, language_code: str, topic: Topic) -> None:
        user_words = [*topic.keywords, *topic.lexicon]
        self.analyzer = TextAnalyzer(get_language_profile(language_code), [*user_words, *topic.dictionary])
        self._user_terms = {self.analyzer.normalize_term(word): normalize_user_term(word) for word in user_words}
        self._dictionary_terms = {self.analyzer.normalize_term(word): word for word in topic.dictionary}
        self._get_packed_term = lru_cache(TERM_CACHE_SIZE)(self._pack_term)

    def extract_terms(self, text: str) -> list[str]:
        stems = self.analyzer.extract_terms(text)
        return list(map(self._user_terms.get, stems, stems, strict=True))

    def vectorize_text(self, text: str) -> SparseVector:
        """Return the unit-length TF-IDF vector of `text`."""
        terms = self.analyzer.extract_terms(text)
        packed_terms = np.fromiter(map(self._get_packed_term, terms), np.int64, len(terms))
        position_weights = np.full(len(terms), _TAIL_TERM_WEIGHT)
        position_weights[:_BODY_TERM_COUNT], position_weights[:_LEAD_TERM_COUNT] = 1, 2
        unique_terms, inverse_indexes = np.unique(packed_terms, return_inverse=True)
        term_frequencies = np.bincount(inverse_indexes, position_weights, len(unique_terms))
        ids, idfs = np.divmod(unique_terms, _IDF_LEVELS)
        return SparseVector(
            ids.astype(np.uint32), term_frequencies / (term_frequencies + _BM25_K1) * idfs
        ).to_unit_length()

    def extract_surface_forms(self, text: str) -> dict[int, str]:
        """Return the most frequent spelling of each term in `text` by term id. Dictionary terms keep their spelling."""
        words = [word for word, _ in reversed(Counter(self.analyzer.split_words(text)).most_common())]
        words_by_stem = {self.analyzer.stem_word(word): word for word in words}
        stems = set(self.analyzer.extract_terms(text))
        return {
            self._get_term_id(stem): self._dictionary_terms.get(stem) or words_by_stem.get(stem, stem) for stem in stems
        }

    def _pack_term(self, stem: str) -> int:
        """Pack the term id and quantized IDF of `stem` into one integer, which NumPy converts faster than a tuple."""
        scaled_idf = min(self.analyzer.language.get_idf(stem) / _MAX_IDF, 1.0)
        return self._get_term_id(stem) * _IDF_LEVELS + math.ceil(scaled_idf * (_IDF_LEVELS - 1))

    def _get_term_id(self, stem: str) -> int:
        return hash_term(self._user_terms.get(stem, stem))


class DocumentVectorizer:
    """Vectorizes a title and text with the LanguageVectorizer for their language."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._title_fraction = topic.title_weight / (topic.title_weight + topic.text_weight)
        self._language_vectorizers: dict[str, LanguageVectorizer] = {}

    def get_language_vectorizer(self, text: str, language: str | None) -> LanguageVectorizer:
        """Return the vectorizer for `language`, which is guessed from `text` if None."""
        code = get_language_profile(language or guess_language(text)).code
        if code not in self._language_vectorizers:
            self._language_vectorizers[code] = LanguageVectorizer(code, self._topic)
        return self._language_vectorizers[code]

    def vectorize_document(self, title: str | None, text: str, language: str | None) -> VectorizedDocument:
        vectorizer = self.get_language_vectorizer(text or title or "", language)
        vector = vectorizer.vectorize_text(text)
        if title:
            vector = vector * (1 - self._title_fraction) + vectorizer.vectorize_text(title) * self._title_fraction
        # Round to the storage precision, so that relevance is the same before and after the vector is stored.
        return VectorizedDocument(
            detect_script(text or title or ""),
            SparseVector.from_bytes(vector.select_top_terms(_MAX_TERMS_PER_PAGE).to_bytes()),
        )


def normalize_user_term(word: str) -> str:
    """Return the language-independent term for `word`, a keyword or lexicon entry."""
    return " ".join(map(get_language_profile("en").stem_word, fold_text(word).replace("-", " ").split()))


def vectorize_user_terms(weights: Mapping[str, float]) -> SparseVector:
    """Return the vector of `weights`, which are keyed by keyword or lexicon entry."""
    return SparseVector.from_dict({hash_term(normalize_user_term(word)): weight for word, weight in weights.items()})


def detect_script(text: str) -> str:
    """Return the dominant script of `text`, such as LATIN or CYRILLIC. All unspaced scripts give UNSPACED."""
    counts = Counter(map(_get_character_script, text[:: max(1, len(text) // _SCRIPT_SAMPLE_SIZE)]))
    counts["UNSPACED"] *= _UNSPACED_CHARACTER_WEIGHT
    del counts[""]
    return max(counts, key=counts.__getitem__) if counts.total() else "LATIN"


@cache
def _get_character_script(character: str) -> str:
    if UNSPACED_CHARACTER.match(character):
        return "UNSPACED"
    return unicodedata.name(fold_text(character)[0], "").partition(" ")[0] if character.isalpha() else ""
