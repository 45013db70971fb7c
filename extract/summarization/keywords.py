"""Keyword extraction for a single page, from IDF, TextRank, position and phrase boundary features."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from _byline.extract.summarization.sentences import split_sentences
from _byline.extract.summarization.tokens import (
    REPORTING_WORDS,
    UNSPACED_CHARACTER,
    WORD,
    TextAnalyzer,
    fold_text,
    get_analyzer,
)

MAX_KEYWORDS = 10
# A logistic regression on DUC 2001: `benchmarks/topic_digest.py` fits it and scores it by cross-validation.
WEIGHTS = {
    "position": -0.57,
    "idf": 0.29,
    "text_rank": 0.76,
    "min_word_count": 0.64,
    "one_word": -1.76,
    "four_words": -0.8,
    "starts_run": 0.9,
    "ends_run": 1.24,
    "after_determiner": 0.49,
    "capitalized": -0.41,
    "verb_probability": -1.15,
    "participle": -0.75,
}
_MAX_PHRASE_LENGTH = 4
# TextRank co-occurrence window, PageRank's standard damping factor, and the iterations after which ranks are stable.
_WINDOW_SIZE, _DAMPING, _ITERATIONS = 5, 0.85, 15
# Added to word positions, so that the first few words have similar position features.
_POSITION_OFFSET = 10
_TOKEN = re.compile(rf"(?:[A-Za-z]\.){{2,5}}|{WORD.pattern}(?:-{WORD.pattern})*|['’]s\b|\S")
_DETERMINERS = frozenset({"the", "a", "an", "of", "'s", "’s", "their", "its"})
# jieba's tags for nouns and names, verbs used as nouns, abbreviations and set phrases.
_NOUN_TAGS = ("n", "vn", "j", "l", "x")


type IntArray = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class KeywordCandidates:
    """Candidate phrases, one per row, with their stem ids and their features in the order of WEIGHTS."""

    tokens: list[str]
    # Index in `tokens` of the occurrence that provides the output spelling.
    starts: IntArray
    # Padded with -1.
    stem_ids: IntArray
    features: NDArray[np.float64]

    def get_phrase(self, index: int) -> str:
        start = self.starts[index]
        words = self.tokens[start : start + np.count_nonzero(self.stem_ids[index] >= 0)]
        return ("" if UNSPACED_CHARACTER.match(words[-1]) else " ").join(words)

    def select_keywords(self, weights: NDArray[np.float64]) -> tuple[str, ...]:
        """Return the top phrases under `weights`, omitting subsets and supersets of higher-scoring phrases."""
        selected: dict[str, set[int]] = {}
        for index in np.argsort(-(self.features @ weights), kind="stable"):
            stem_ids = set(self.stem_ids[index].tolist()) - {-1}
            if not any(stem_ids <= other or (len(other) > 1 and stem_ids >= other) for other in selected.values()):
                selected[self.get_phrase(index)] = stem_ids
                if len(selected) == MAX_KEYWORDS:
                    break
        return tuple(selected)


def extract_keywords(text: str, title: str | None = None, language: str | None = None) -> tuple[str, ...]:
    """Return up to ten keywords and key phrases for `text` and `title`, in descending order of score."""
    return find_candidates(text, title, language).select_keywords(np.array(list(WEIGHTS.values())))


def find_candidates(text: str, title: str | None = None, language: str | None = None) -> KeywordCandidates:
    """Return every sequence of up to _MAX_PHRASE_LENGTH content words in `title` and `text`, with its features."""
    analyzer = get_analyzer(text or title or "", language)
    sentences = split_sentences(f"{title or ''}\n{text}".replace("\xad", ""))
    # "|" terminates each sentence, so a token without a stem follows every phrase. The last one is also the padding.
    tokens = _TOKEN.findall(analyzer.segment_text(" | ".join([*sentences, ""]), use_bigrams=False))
    type_ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    token_type_ids = np.fromiter(map(type_ids.__getitem__, tokens), np.int64, len(tokens))
    stems = [_get_content_stem(analyzer, token) for token in type_ids]
    stem_ids = {stem: index for index, stem in enumerate(dict.fromkeys(filter(None, stems)))}
    token_stem_ids = np.array([stem_ids.get(stem, -1) for stem in stems], np.int64)[token_type_ids]
    if not stem_ids:
        return KeywordCandidates(tokens, token_stem_ids[:0], token_stem_ids[:0], np.zeros((0, len(WEIGHTS))))
    is_lowercase, is_title_case, is_capitalized, is_participle, is_determiner = np.array(
        [(t.islower(), t.istitle(), t[0].isupper(), t.endswith("ing"), t.lower() in _DETERMINERS) for t in type_ids]
    )[token_type_ids].T

    starts, sizes, phrase_ids = _find_occurrences(token_stem_ids)
    first_indexes = np.unique(phrase_ids, return_index=True)[1]
    # Prefer a lowercase occurrence, because capitalization may come from a headline or the start of a sentence.
    preference_order = np.argsort(~is_lowercase[starts], kind="stable")
    display_starts = starts[preference_order[np.unique(phrase_ids[preference_order], return_index=True)[1]]]
    lengths, counts = sizes[first_indexes], np.bincount(phrase_ids)
    in_phrase = np.arange(_MAX_PHRASE_LENGTH) < lengths[:, None]
    token_indexes = np.where(in_phrase, display_starts[:, None] + np.arange(_MAX_PHRASE_LENGTH), -1)
    phrase_stem_ids, stem_sequence = token_stem_ids[token_indexes], token_stem_ids[token_stem_ids >= 0]

    def gather_word_values(values: list[float] | NDArray[np.float64], padding: float = 0.0) -> NDArray[np.float64]:
        return np.asarray(np.append(values, padding)[phrase_stem_ids], dtype=np.float64)

    starts_run = token_stem_ids[starts - 1] < 0
    columns = {
        "position": np.log(_POSITION_OFFSET + np.cumsum(token_stem_ids >= 0)[starts[first_indexes]] - 1),
        "idf": gather_word_values(analyzer.language.get_idfs(stem_ids)).sum(axis=1) / lengths,
        "text_rank": np.log(gather_word_values(_compute_text_rank(stem_sequence)).sum(axis=1) / lengths),
        "min_word_count": np.log(gather_word_values(np.bincount(stem_sequence).astype(float), np.inf).min(axis=1)),
        "one_word": lengths == 1,
        "four_words": lengths == _MAX_PHRASE_LENGTH,
        "starts_run": np.bincount(phrase_ids, starts_run) / counts,
        "ends_run": np.bincount(phrase_ids, token_stem_ids[starts + sizes] < 0) / counts,
        "after_determiner": np.bincount(phrase_ids, starts_run & is_determiner[starts - 1]) / counts,
        "capitalized": is_capitalized[display_starts + lengths - 1],
        "verb_probability": gather_word_values(
            [_estimate_verb_probability(analyzer, tokens[index]) for index in display_starts[: len(stem_ids)].tolist()]
        ).max(axis=1),
        "participle": is_participle[display_starts + lengths - 1],
    }
    # Sort by position in the text, which breaks ties.
    rows = np.lexsort((lengths, starts[first_indexes]))
    if analyzer.language.code != "en":
        # Without verb detection, accept a multi-word phrase only if it is repeated or in title case.
        rows = rows[((lengths == 1) | (counts > 1) | (is_title_case[token_indexes] | ~in_phrase).all(axis=1))[rows]]
    return KeywordCandidates(
        tokens, display_starts[rows], phrase_stem_ids[rows], np.column_stack([columns[name] for name in WEIGHTS])[rows]
    )


def _find_occurrences(token_stem_ids: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Return the start, length and phrase id of each candidate occurrence in `token_stem_ids`.

    The phrase id of a single word is its stem id.
    """
    run_starts = np.flatnonzero(token_stem_ids >= 0)
    local_ids, vocabulary_size, id_offset = token_stem_ids[run_starts], token_stem_ids.max() + 1, 0
    occurrences = []
    for size in range(1, _MAX_PHRASE_LENGTH + 1):
        occurrences.append((run_starts, np.full(len(run_starts), size), id_offset + local_ids))
        id_offset += int(local_ids.max(initial=-1)) + 1
        is_extendable = token_stem_ids[run_starts + size] >= 0
        run_starts = run_starts[is_extendable]
        local_ids = np.unique(
            local_ids[is_extendable] * vocabulary_size + token_stem_ids[run_starts + size], return_inverse=True
        )[1]
    starts, sizes, phrase_ids = map(np.concatenate, zip(*occurrences, strict=True))
    return starts, sizes, phrase_ids


@lru_cache(maxsize=50_000)
def _get_content_stem(analyzer: TextAnalyzer, token: str) -> str:
    word = fold_text(token)
    if len(word) < 2 or not word[0].isalnum() or word in REPORTING_WORDS:
        return ""
    return analyzer.stem_word(word)


def _compute_text_rank(stem_sequence: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return PageRank scores on the co-occurrence graph of `stem_sequence`, with teleports biased to early words."""
    teleport = np.bincount(stem_sequence, 1 / (_POSITION_OFFSET + np.arange(len(stem_sequence)))).astype(float)
    teleport /= teleport.sum()
    offsets = range(1, _WINDOW_SIZE + 1)
    source = np.concatenate(
        [stem_sequence[offset:] for offset in offsets] + [stem_sequence[:-offset] for offset in offsets]
    )
    target = np.concatenate(
        [stem_sequence[:-offset] for offset in offsets] + [stem_sequence[offset:] for offset in offsets]
    )
    degree = np.maximum(np.bincount(source, minlength=len(teleport)), 1)
    rank = teleport
    for _ in range(_ITERATIONS):
        rank = (1 - _DAMPING) * teleport + _DAMPING * np.bincount(target, (rank / degree)[source], len(teleport))
    return np.asarray(rank, dtype=np.float64)


@lru_cache(maxsize=50_000)
def _estimate_verb_probability(analyzer: TextAnalyzer, word: str) -> float:
    """Return the probability that `word` is a verb or an adverb. Both are rare in key phrases."""
    if analyzer.language.code == "zh" and UNSPACED_CHARACTER.match(word):
        return 0.0 if analyzer.segmenter.tag(word)[-1][1].startswith(_NOUN_TAGS) else 1.0
    if analyzer.language.code != "en":
        return 0.0
    word = word.lower()
    if word.endswith(("ed", "ly")):
        return 1.0
    frequencies = analyzer.language.frequencies
    root = analyzer.language.stem_word(word).rstrip("e")
    inflected = frequencies.get(f"{root}ed", 0.0) + frequencies.get(f"{root}ing", 0.0)
    return inflected and inflected / (inflected + frequencies.get(word, 0.0))
