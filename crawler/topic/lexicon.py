"""The weighted terms of a topic: selection from examples, expansion from crawled pages, and threshold calibration.

Expansion always starts from the seed vector (the user's keywords, examples and marks), never from an expanded lexicon,
which prevents topic drift. The constants were tuned with benchmarks/topic_simulation.py.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.vectorizer import detect_script
from _byline.crawler.topic.vectors import FloatArray, SparseVector, TermMatrix

# Relative to 1 for the examples, which also contain terms unrelated to the topic.
KEYWORD_WEIGHT = 3.0
# Large enough for a mark to outweigh the examples, but not the keywords.
_MARK_WEIGHT = 0.6
# Relative to 1 for the seed vector. The weight approaches this value as the on-topic page count grows.
_EXPANSION_WEIGHT = 3.0
MAX_EXAMPLE_TERMS = 200
_MAX_EXPANSION_TERMS = 400
# The initial threshold is about the cosine of an article that contains a few keywords twice, at this keyword IDF and
# page term count. It is reduced for a lower IDF and for longer pages.
_KEYWORD_THRESHOLD, _REFERENCE_IDF, _REFERENCE_TERM_COUNT = 0.075, 3.0, 350
# Without keywords, the initial threshold is this fraction of the expected relevance, clipped to these bounds.
_EXAMPLE_THRESHOLD_RATIO, _EXAMPLE_THRESHOLD_BOUNDS = 0.7, (0.08, 0.22)
# A page whose similarity to the seed vector is below this fraction of the expected relevance counts as off topic for
# link ranking and expansion. Without this, one in ten crawls for mammals drifted to a related subject. The maximum
# applies when the examples are near-duplicates.
_SEED_THRESHOLD_RATIO, _MAX_SEED_THRESHOLD = 0.5, 0.12
# Position of the threshold between the mean relevance of off-topic pages (0) and of on-topic pages (1).
_THRESHOLD_INTERPOLATION = 0.45
_OUTLIER_MEDIAN_RATIO = 1.5
# Two clusters are separate if their means differ by this multiple of their summed standard deviations. The halves of a
# uniform distribution give 1.7.
_MIN_CLUSTER_SEPARATION, _MAX_CLUSTER_MEAN_RATIO, _MIN_CLUSTER_SIZE, _MIN_ACCEPTED_FRACTION = 2.2, 0.6, 3, 0.6
# If off-topic scores have low variance, as on a general news site, the threshold is lowered to this many median
# absolute deviations above their median, but not below this fraction of its normal value. Without this, a broad topic
# has low recall.
_OFF_TOPIC_DEVIATIONS, _MIN_THRESHOLD_RATIO, _BACKGROUND_PAGE_COUNT = 7.4, 0.55, 10
# The lowered threshold is at most this many median absolute deviations below the on-topic median. Pages with lower
# scores only mention the topic.
_ON_TOPIC_DEVIATIONS = 5.0
# Expansion considers terms with at least this document frequency, and only this many with the highest total weight.
_MIN_DOCUMENT_FREQUENCY, _MAX_CANDIDATE_TERMS = 4, 2000
# On-topic page count at which the expansion terms have half of _EXPANSION_WEIGHT.
_HALF_WEIGHT_PAGE_COUNT = 5
# Regression target for an example or a page marked relevant, relative to 1 for a page classified as on topic.
_LABELED_TARGET = 1.5
_EXPANSION_ITERATIONS, _CALIBRATION_ITERATIONS = 6, 5


@dataclass(frozen=True, slots=True)
class Lexicon:
    """A unit vector of term weights, and the minimum relevance of an on-topic page."""

    vector: SparseVector
    threshold: float
    # The vector before expansion, and the expected relevance of an on-topic page to it (None with under two examples).
    seed_vector: SparseVector
    expected_relevance: float | None

    def compute_relevance(self, page: SparseVector) -> float:
        return min(1.0, max(0.0, self.vector.dot(page)))

    def compute_relevance_ratio(self, page: SparseVector) -> float:
        """Return the relevance of `page` divided by `threshold`, capped by the same ratio for the seed vector."""
        relevance_ratio = self.compute_relevance(page) / self.threshold
        return (
            min(relevance_ratio, max(0.0, self.seed_vector.dot(page)) / self.seed_threshold)
            if self.seed_threshold
            else relevance_ratio
        )

    @property
    def seed_threshold(self) -> float:
        """The minimum similarity of a typical on-topic page to `seed_vector`, or 0 without `expected_relevance`."""
        return min(_SEED_THRESHOLD_RATIO * max(self.expected_relevance or 0.0, 0.0), _MAX_SEED_THRESHOLD)


def estimate_probability[T: (float, FloatArray)](relevance_ratio: T) -> T:
    """Return the on-topic probability for `relevance_ratio` (relevance divided by the threshold)."""
    odds = relevance_ratio**6
    return odds / (1 + odds)


def select_terms(examples: Sequence[SparseVector]) -> SparseVector:
    """Return a unit vector of the top TF-IDF terms of `examples`, boosting terms that occur in several."""
    term_matrix = TermMatrix(examples)
    total = term_matrix.sum_rows()
    return (
        SparseVector(total.ids, total.weights * np.sqrt(term_matrix.count_document_frequencies().weights))
        .select_top_terms(MAX_EXAMPLE_TERMS)
        .to_unit_length()
    )


def compute_user_weights(topic: Topic, script: str) -> dict[str, float]:
    """Return the weights of the keywords and lexicon entries of `topic` for `script`. Both sets have equal norm."""
    # With the square root, a page with only the top keyword does not outscore a page with all the other keywords.
    keywords = {word: math.sqrt(weight) for word, weight in topic.keywords.items()}
    weights: defaultdict[str, float] = defaultdict(float)
    for source_weights in keywords, topic.lexicon:
        script_weights = {
            word: weight for word, weight in source_weights.items() if detect_script(word) == script
        } or source_weights
        norm = math.hypot(*script_weights.values())
        for word, weight in script_weights.items():
            if weight:
                weights[word] += weight / norm
    return {word: weight for word, weight in weights.items() if weight}


def compute_keyword_threshold(mean_idf: float, pages: Sequence[SparseVector]) -> float:
    """Return the initial threshold for keywords with `mean_idf`, adjusted for the median term count of `pages`."""
    median_term_count = float(np.median([len(page.ids) for page in pages])) if pages else 0.0
    return (
        _KEYWORD_THRESHOLD
        * min(1.0, max(mean_idf, 1.0) / _REFERENCE_IDF)
        / max(1.0, math.sqrt(median_term_count / _REFERENCE_TERM_COUNT))
    )


def estimate_example_relevance(keyword_vector: SparseVector, examples: Sequence[SparseVector]) -> float | None:
    """Return the mean leave-one-out relevance of the first ten `examples`, or None if there are fewer than two."""
    if len(examples) < 2:
        return None
    leave_one_out_vectors = (
        keyword_vector + select_terms([*examples[:index], *examples[index + 1 :]]) for index in range(len(examples))
    )
    return float(
        np.mean(
            [
                vector.to_unit_length().dot(page)
                for page, vector in zip(examples[:10], leave_one_out_vectors, strict=False)
            ]
        )
    )


def compute_example_threshold(expected_relevance: float | None) -> float:
    """Return the initial threshold for a topic without keywords, from the examples' `expected_relevance`."""
    return float(
        np.mean(_EXAMPLE_THRESHOLD_BOUNDS)
        if expected_relevance is None
        else np.clip(_EXAMPLE_THRESHOLD_RATIO * expected_relevance, *_EXAMPLE_THRESHOLD_BOUNDS)
    )


def expand_lexicon(
    initial_lexicon: Lexicon,
    examples: Sequence[SparseVector],
    pages: Sequence[SparseVector],
    marks: Sequence[bool | None],
    excluded_terms: SparseVector,
) -> Lexicon:
    """Return `initial_lexicon` expanded with terms that discriminate its on-topic `pages` from its off-topic `pages`.

    `marks` has one entry per page. `excluded_terms` are never included.
    """
    seed_vector = initial_lexicon.vector
    for is_relevant, sign in (True, 1), (False, -1):
        if marked_pages := [page for page, mark in zip(pages, marks, strict=True) if mark is is_relevant]:
            terms = select_terms(marked_pages)
            # An off-topic page can contain the keywords, so a negative mark does not reduce the weights of seed terms.
            terms = terms if is_relevant else terms.apply_mask(seed_vector.get_weights(terms.ids) <= 0).to_unit_length()
            seed_vector = seed_vector.to_unit_length() + terms * (sign * _MARK_WEIGHT)
    seed_vector = vector = seed_vector.apply_mask(excluded_terms.get_weights(seed_vector.ids) == 0).to_unit_length()
    term_matrix = TermMatrix([*pages, *examples])
    relevance = np.maximum(term_matrix.dot(vector)[: len(pages)], 0.0)
    threshold = max(initial_lexicon.threshold, _calibrate_threshold(relevance, initial_lexicon.threshold))
    seed_ratios = relevance / threshold
    max_ratios = relevance / initial_lexicon.seed_threshold if initial_lexicon.seed_threshold else np.inf
    if (relevance >= threshold).sum() < 2:
        return Lexicon(vector, threshold, seed_vector, initial_lexicon.expected_relevance)
    is_candidate = (term_matrix.count_document_frequencies().weights >= _MIN_DOCUMENT_FREQUENCY) & (
        excluded_terms.get_weights(term_matrix.ids) == 0
    )
    ids = term_matrix.sum_rows().apply_mask(is_candidate).select_top_terms(_MAX_CANDIDATE_TERMS).ids
    matrix = term_matrix.to_dense(ids)
    # Ridge regression in dual form, which is smaller because there are fewer pages than terms.
    inverse = np.linalg.inv(matrix @ matrix.T + np.eye(term_matrix.row_count, dtype=np.float32))
    mark_targets = np.array([np.nan if mark is None else _LABELED_TARGET * mark for mark in marks])
    for _ in range(_EXPANSION_ITERATIONS):
        accepted_count = max(1, int((relevance >= threshold).sum()))
        # Half of each page's score comes from the seed vector; otherwise a false positive would reinforce itself.
        probabilities = estimate_probability(np.minimum((relevance / threshold + seed_ratios) / 2, max_ratios))
        targets = np.append(
            np.where(np.isnan(mark_targets), probabilities, mark_targets), [_LABELED_TARGET] * len(examples)
        )
        coefficients = SparseVector(ids, ((inverse @ targets).astype(np.float32) @ matrix).astype(float))
        vector = (
            seed_vector
            + coefficients.select_top_terms(_MAX_EXPANSION_TERMS).to_unit_length()
            * (_EXPANSION_WEIGHT * accepted_count / (accepted_count + _HALF_WEIGHT_PAGE_COUNT))
        ).to_unit_length()
        relevance = np.maximum(term_matrix.dot(vector)[: len(pages)], 0.0)
        threshold = max(
            initial_lexicon.threshold / 4, _calibrate_threshold(relevance, float(np.sort(relevance)[-accepted_count]))
        )
    return Lexicon(vector, threshold, seed_vector, initial_lexicon.expected_relevance)


def _calibrate_threshold(relevance: FloatArray, threshold: float) -> float:
    """Return `threshold` moved towards the gap between the `relevance` scores above it and those below it."""
    threshold = max(threshold, _find_cluster_boundary(relevance[relevance >= threshold], len(relevance)))
    for _ in range(_CALIBRATION_ITERATIONS):
        above, below = relevance[relevance >= threshold], relevance[relevance < threshold]
        if not len(above):
            break
        # Clip outliers: a duplicate of an example or a very short page can score several times the median.
        clipped_mean = np.minimum(above, _OUTLIER_MEDIAN_RATIO * np.median(above)).mean()
        # A pseudo-count of two zero scores prevents a split when all pages are on topic.
        target_threshold = _THRESHOLD_INTERPOLATION * clipped_mean + (1 - _THRESHOLD_INTERPOLATION) * below.sum() / (
            len(below) + 2
        )
        if len(below) > _BACKGROUND_PAGE_COUNT:
            lowered_threshold = max(
                _offset_median(below, _OFF_TOPIC_DEVIATIONS),
                _offset_median(above, -_ON_TOPIC_DEVIATIONS),
                _MIN_THRESHOLD_RATIO * target_threshold,
            )
            target_threshold = np.minimum(target_threshold, lowered_threshold)
        threshold += float(target_threshold - threshold) * len(above) / (len(above) + 3)
    return threshold


def _offset_median(values: FloatArray, deviations: float) -> float:
    """Return the median of `values` plus `deviations` times their median absolute deviation."""
    median = np.median(values)
    return float(median + deviations * np.median(np.abs(values - median)))


def _find_cluster_boundary(accepted: FloatArray, page_count: int) -> float:
    """Return the midpoint between two separate clusters of the `accepted` scores, or 0 if there are none.

    Applies only if most of the `page_count` pages are accepted. This happens when terms common to all pages of a site
    raise off-topic pages above the initial threshold.
    """
    if len(accepted) < max(2 * _MIN_CLUSTER_SIZE, _MIN_ACCEPTED_FRACTION * page_count):
        return 0.0
    sorted_scores = np.sort(accepted)
    split_index = _MIN_CLUSTER_SIZE + int(
        np.diff(sorted_scores[_MIN_CLUSTER_SIZE - 1 : len(sorted_scores) - _MIN_CLUSTER_SIZE + 1]).argmax()
    )
    low, high = sorted_scores[:split_index], sorted_scores[split_index:]
    is_separated = (
        high.mean() - low.mean() > _MIN_CLUSTER_SEPARATION * (high.std() + low.std())
        and low.mean() < _MAX_CLUSTER_MEAN_RATIO * high.mean()
    )
    return float(low[-1] + high[0]) / 2 if is_separated else 0.0
