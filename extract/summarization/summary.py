"""Extractive summarization by expected n-gram coverage.

Each sentence gets a normalized BM25 score against the rest of the text, with a prior for early sentences. From these
scores, counts and IDF, a logistic model estimates the probability that each unigram and bigram occurs in a reference
summary. The selected sentences maximize the covered probability relative to their length, which avoids redundancy.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, combinations, compress

import numpy as np
from numpy.typing import NDArray

from _byline.extract.summarization.sentences import split_sentences
from _byline.extract.summarization.tokens import REPORTING_WORDS, UNSPACED_CHARACTER, TextAnalyzer, get_analyzer

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]

MAX_SENTENCES = 3
# (unigram, bigram) weights of logistic regressions that `benchmarks/topic_digest.py` fits and cross-validates.
WEIGHTS = {
    "intercept": (1.51, 1.86),
    "sentence_frequency": (0.01, 0.74),
    "position": (-0.38, -0.48),
    "bm25": (0.23, 0.25),
    "in_lead": (0.48, 0.38),
    "only_quoted": (-0.47, -0.49),
    "text_length": (-0.65, -0.74),
    "sentence_length": (-0.26, -0.41),
    "idf": (-0.04, -0.03),
    "stop_word": (-0.12, -0.56),
    "min_word_count": (0.83, 0.38),
    "reporting_word": (-1.67, -1.73),
}
# Reference summaries have about 50 words. ROUGE varies by under 0.005 for values from 40 to 60, and for _BIGRAM_WEIGHT
# from 1 to 4.
_REFERENCE_WORD_COUNT = 58
# Bigram probabilities are much lower than unigram probabilities. This factor balances their contributions.
_BIGRAM_WEIGHT = 4
# Two sentences that share more than this fraction of words are near-duplicates, such as a standfirst and a lead.
_DUPLICATE_OVERLAP = 0.8
# Bonus for the top-weighted topic term: about the value of all other words of a typical sentence.
_TOPIC_BONUS = 3.0
# Bonus for a title word. It is small because the title is displayed with the summary.
_TITLE_BONUS = 0.1
# Only this many top sentences are searched in combination. Larger values did not change any summary.
_MAX_CANDIDATES = 8
_BM25_K1, _BM25_B = 1.2, 0.75  # Standard BM25 parameters.
# A quotation mark, "I", "we" or "you". The leading character class lets the regex engine skip other characters.
_QUOTED = re.compile(r"""["“”«»„「IWwy](?:(?<=["“”«»„「])|(?<=\bI)\b|(?<=\b[Ww])e\b|(?<=\by)ou\b)""")
_OPENING_QUOTES = ("'", "‘", "`")
_TERMINAL_PUNCTUATION = re.compile(r"""[.!?…。！？।؟]['"”’»“)」』）]{0,3}$""")


@dataclass(frozen=True, slots=True)
class NgramTable:
    """The unigrams or the bigrams of a text."""

    # One row per n-gram: its vocabulary indexes, and its features in the order of WEIGHTS.
    word_ids: IntArray
    features: FloatArray
    # One row per occurrence, in text order.
    ngram_ids: IntArray
    sentence_ids: IntArray

    def score_sentences(self, values: FloatArray, repeat_values: FloatArray, sentence_count: int) -> FloatArray:
        """Return each sentence's sum of `values` over distinct n-grams, plus `repeat_values` over repeated ones."""
        cells, counts = np.unique(self.ngram_ids * sentence_count + self.sentence_ids, return_counts=True)
        ngram_ids, sentence_ids = np.divmod(cells, sentence_count)
        return np.bincount(
            sentence_ids, values[ngram_ids] + (counts > 1) * repeat_values[ngram_ids], sentence_count
        ).astype(np.float64)

    def count_ngrams(self, sentence_ids: list[int]) -> tuple[IntArray, FloatArray]:
        """Return the ids of the n-grams in the sorted `sentence_ids`, and a sentence-by-n-gram count matrix."""
        mask = np.isin(self.sentence_ids, sentence_ids)
        ngram_ids, columns = np.unique(self.ngram_ids[mask], return_inverse=True)
        counts = np.zeros((len(sentence_ids), len(ngram_ids)))
        np.add.at(counts, (np.searchsorted(sentence_ids, self.sentence_ids[mask]), columns), 1)
        return ngram_ids, counts


class SentenceSelector:
    """Splits `text` into sentences, computes n-gram features and selects the summary sentences."""

    def __init__(self, text: str, language: str | None = None) -> None:
        self.analyzer = analyzer = get_analyzer(text, language)
        self.sentences = split_sentences(text)
        words = [analyzer.split_words(sentence) for sentence in self.sentences]
        analyses = {word: _analyze_word(analyzer, word) for word in dict.fromkeys(chain.from_iterable(words))}
        word_features = dict(analyses.values())
        self.vocabulary = {stem: index for index, stem in enumerate(word_features)}
        ids_by_word = {word: self.vocabulary[stem] for word, (stem, _) in analyses.items()}
        self._word_ids = np.fromiter(map(ids_by_word.__getitem__, chain.from_iterable(words)), np.int64)
        self._sentence_lengths = np.array([len(row) for row in words], dtype=np.int64)
        self._sentence_ids = np.repeat(np.arange(len(words)), self._sentence_lengths)
        flags = np.fromiter(chain.from_iterable(word_features.values()), np.float64).reshape(-1, 2)
        self._word_features = np.column_stack([analyzer.language.get_idfs(word_features), flags])

    def build_ngram_tables(self) -> tuple[NgramTable, NgramTable]:
        """Return the unigram table and the bigram table. `vocabulary` must not be empty."""
        word_ids, sentence = self._word_ids, self._sentence_ids
        in_same_sentence = sentence[1:] == sentence[:-1]
        bigrams = np.column_stack([word_ids[:-1], word_ids[1:]])[in_same_sentence]
        scores = self._compute_bm25_scores() / np.sqrt(1 + np.arange(len(self.sentences)))
        is_unquoted = np.array(
            [not (text.startswith(_OPENING_QUOTES) or _QUOTED.search(text)) for text in self.sentences]
        )
        return self._build_ngram_table(word_ids[:, None], sentence, scores, is_unquoted), self._build_ngram_table(
            bigrams, sentence[1:][in_same_sentence], scores, is_unquoted
        )

    def select_summary(
        self, tables: tuple[NgramTable, NgramTable], weights: FloatArray, bonus: FloatArray | float = 0.0
    ) -> str:
        """Return the summary for `tables`, given one row of `weights` per feature and an optional `bonus` per word."""
        unigrams, bigrams = tables
        unigram_values = 1 / (1 + np.exp(-unigrams.features @ weights[:, 0]))
        # The probability that a summary has a word twice is about the cube of the probability that it has it once.
        repeat_values = unigram_values**3
        unigram_values += bonus
        bigram_values = _BIGRAM_WEIGHT / (1 + np.exp(-bigrams.features @ weights[:, 1]))

        first_indexes = {sentence: index for index, sentence in reversed(list(enumerate(self.sentences)))}
        eligible = sorted(index for index in first_indexes.values() if self._sentence_lengths[index])
        # Use headings, captions and table rows only if the text has no complete sentence.
        eligible = [index for index in eligible if _TERMINAL_PUNCTUATION.search(self.sentences[index])] or eligible
        sentence_count = len(self.sentences)
        sentence_scores = unigrams.score_sentences(
            unigram_values, repeat_values, sentence_count
        ) + bigrams.score_sentences(bigram_values, 0 * bigram_values, sentence_count)
        sentence_scores /= self._sentence_lengths + _REFERENCE_WORD_COUNT
        candidates = sorted(sorted(eligible, key=lambda index: -sentence_scores[index])[:_MAX_CANDIDATES])
        (unigram_ids, unigram_counts), (bigram_ids, bigram_counts) = (
            unigrams.count_ngrams(candidates),
            bigrams.count_ngrams(candidates),
        )
        overlap = np.minimum(unigram_counts, 1) @ np.minimum(unigram_counts, 1).T
        is_duplicate = np.triu(
            overlap > _DUPLICATE_OVERLAP * np.minimum.outer(overlap.diagonal(), overlap.diagonal()), 1
        )
        masks = _build_selection_masks(len(candidates))
        masks = masks[~((masks @ is_duplicate) * masks).any(axis=1)]
        selected_counts = masks @ unigram_counts
        coverage = (selected_counts > 0) @ unigram_values[unigram_ids] + (selected_counts > 1) @ repeat_values[
            unigram_ids
        ]
        coverage += (masks @ bigram_counts > 0) @ bigram_values[bigram_ids]
        best_mask = masks[np.argmax(coverage / (selected_counts.sum(axis=1) + _REFERENCE_WORD_COUNT))]
        parts = [self.sentences[index] for index in compress(candidates, best_mask)]
        return "".join(
            part if part[-1] in "。！？" and UNSPACED_CHARACTER.search(part) else f"{part} " for part in parts
        ).strip()

    def _compute_bm25_scores(self) -> FloatArray:
        """Return the BM25 score of each sentence as a query against the other sentences, scaled to a maximum of 1."""
        vocabulary_size, sentence_count = len(self.vocabulary), len(self.sentences)
        is_content_word = self._word_features[self._word_ids, 1] == 0
        cells, term_frequencies = np.unique(
            (self._sentence_ids * vocabulary_size + self._word_ids)[is_content_word], return_counts=True
        )
        sentence_ids, word_ids = np.divmod(cells, vocabulary_size)
        document_frequencies = np.bincount(word_ids, minlength=vocabulary_size)
        idf = np.log(1 + (sentence_count - document_frequencies + 0.5) / (document_frequencies + 0.5))
        term_scores = (
            term_frequencies
            * (_BM25_K1 + 1)
            / (
                term_frequencies
                + _BM25_K1
                * (1 - _BM25_B + _BM25_B * self._sentence_lengths[sentence_ids] / self._sentence_lengths.mean())
            )
        )
        scores = np.bincount(
            sentence_ids,
            (np.bincount(word_ids, term_scores, vocabulary_size)[word_ids] - term_scores) * idf[word_ids],
            sentence_count,
        )
        return np.asarray(scores / (scores.max() or 1), dtype=np.float64)

    def _build_ngram_table(
        self, occurrences: IntArray, sentence_ids: IntArray, scores: FloatArray, is_unquoted: NDArray[np.bool_]
    ) -> NgramTable:
        sentence_count = len(self.sentences)
        keys = occurrences[:, 0] * len(self.vocabulary) + occurrences[:, -1]
        _, first_indexes, ngram_ids = np.unique(keys, return_index=True, return_inverse=True)
        word_ids, first_sentence_ids = occurrences[first_indexes], sentence_ids[first_indexes]
        # With return_counts, NumPy sorts, which is faster than its hash table at this size.
        cells, _ = np.unique(ngram_ids * sentence_count + sentence_ids, return_counts=True)
        cell_ngram_ids, cell_sentence_ids = np.divmod(cells, sentence_count)
        idf, stop_word, reporting = self._word_features[word_ids].mean(axis=1).T
        columns = {
            "intercept": np.ones(len(word_ids)),
            "sentence_frequency": np.log(np.bincount(cell_ngram_ids)),
            "position": np.log1p(first_sentence_ids),
            "bm25": np.log(np.bincount(cell_ngram_ids, scores[cell_sentence_ids] + 0.01)),
            "in_lead": first_sentence_ids == 0,
            "only_quoted": np.bincount(cell_ngram_ids, is_unquoted[cell_sentence_ids]) == 0,
            "text_length": np.full(len(word_ids), np.log(sentence_count)),
            "sentence_length": np.log1p(self._sentence_lengths[first_sentence_ids]),
            "idf": idf,
            "stop_word": stop_word,
            "min_word_count": np.log(np.bincount(self._word_ids)[word_ids].min(axis=1)),
            "reporting_word": reporting > 0,
        }
        return NgramTable(word_ids, np.column_stack([columns[name] for name in WEIGHTS]), ngram_ids, sentence_ids)


@lru_cache(maxsize=20_000)
def _analyze_word(analyzer: TextAnalyzer, word: str) -> tuple[str, tuple[bool, bool]]:
    """Return the stem of `word` and its features: (is a stop word, is a reporting word)."""
    return analyzer.language.stem_word(word), (not analyzer.stem_word(word), word in REPORTING_WORDS)


@cache
def _build_selection_masks(sentence_count: int) -> FloatArray:
    """Return a 0/1 row for each subset of 1 to MAX_SENTENCES of `sentence_count` sentences, smallest first."""
    subsets = (subset for size in range(MAX_SENTENCES) for subset in combinations(range(sentence_count), size + 1))
    return np.array([[index in subset for index in range(sentence_count)] for subset in subsets], dtype=np.float64)


def summarize_text(
    text: str, title: str | None = None, language: str | None = None, topic_terms: Mapping[str, float] | None = None
) -> str:
    """Return up to three sentences of `text` in their original order.

    Sentences that contain words of `title` or the weighted `topic_terms` get a bonus.
    """
    selector = SentenceSelector(text, language)
    if not selector.vocabulary:
        return ""
    max_weight = max((topic_terms or {}).values(), default=0.0)
    topic_bonuses = {
        term: _TOPIC_BONUS * weight / max_weight for term, weight in (topic_terms or {}).items() if weight > 0
    }
    bonus = np.zeros(len(selector.vocabulary))
    for phrase, phrase_bonus in [
        *((word, _TITLE_BONUS) for word in selector.analyzer.split_words(title or "")),
        *topic_bonuses.items(),
    ]:
        word_ids = [selector.vocabulary.get(stem, -1) for stem in selector.analyzer.extract_terms(phrase)]
        if word_ids and -1 not in word_ids:
            bonus[word_ids] = np.maximum(bonus[word_ids], phrase_bonus / len(word_ids))
    return selector.select_summary(selector.build_ngram_tables(), np.array(list(WEIGHTS.values())), bonus)
