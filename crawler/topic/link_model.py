"""A logistic model of the probability that a link leads to an on-topic page, refitted during the crawl."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from _byline.crawler.topic.lexicon import estimate_probability
from _byline.crawler.topic.link_evidence import LinkEvidence, get_url_section
from _byline.crawler.topic.vectors import FloatArray, SparseVector, TermMatrix, hash_term
from _byline.extract.summarization.tokens import TERM_CACHE_SIZE

# Initial weights: a logistic regression on simulated Wikispeedia crawls, rounded, then checked one weight at a time for
# harvest rate with benchmarks/topic_simulation.py. `section_harvest_lift` and `article_score` are constant on that
# site, so they are estimates: the first is comparable to `anchor_harvest_lift`, the second only breaks ties. Feature
# vectors are stored in `topic_pages.link` in this order, so do not reorder the keys.
PRIOR_WEIGHTS = {
    "intercept": -4.2,
    "anchor_score": 1.7,
    "context_score": 0.8,
    "anchor_on_topic_frequency": 1.1,
    "anchor_off_topic_frequency": -0.6,
    "anchor_harvest_lift": 6.0,
    "anchor_length": -0.2,
    "max_parent_probability": 0.0,
    "mean_parent_probability": 1.2,
    "on_topic_parent_count": 0.5,
    "mean_parent_relevance_ratio": 0.3,
    "mean_parent_link_count": -0.2,
    "sibling_harvest_rate": 0.9,
    "idf": 0.8,
    "idf_times_parent_probability": 1.1,
    "idf_times_context_score": 0.8,
    "idf_over_on_topic_count": -0.3,
    "section_harvest_lift": 4.0,
    "article_score": 0.5,
}
# L2 penalty on the distance from the prior weights, equivalent to about 40 fetched links.
_L2_PENALTY = 10.0
# Relevance ratio assigned to a page marked relevant: that of a typical on-topic page.
MARKED_RELEVANCE_RATIO = 2.0


class LinkModel:
    """Scores links for one version of the lexicon, and tracks the harvest rate of fetched links."""

    def __init__(
        self, terms: SparseVector, pages: Sequence[SparseVector], relevance_ratios: FloatArray, weights: FloatArray
    ) -> None:
        """Index the lexicon `terms`, scaled so that the threshold is 1, and `pages` with their `relevance_ratios`."""
        self.weights = weights
        term_matrix, probabilities = TermMatrix(pages), estimate_probability(relevance_ratios)
        weights_by_id = terms.to_dict()
        self._on_topic_frequencies = (
            term_matrix.count_document_frequencies(probabilities) * (1 / (probabilities.sum() + 2))
        ).to_dict()
        self._off_topic_frequencies = (
            term_matrix.count_document_frequencies(1 - probabilities) * (1 / ((1 - probabilities).sum() + 2))
        ).to_dict()
        self._get_term_id = lru_cache(TERM_CACHE_SIZE)(hash_term)
        self._get_term_weight = lru_cache(TERM_CACHE_SIZE)(lambda term: weights_by_id.get(hash_term(term), 0.0))
        self._relevance_ratios: dict[int, float] = {}
        # Fetch counts and expected on-topic counts, keyed by anchor term, URL section or parent URL hash.
        self._fetch_counts: Counter[str | int] = Counter()
        self._on_topic_counts: defaultdict[str | int, float] = defaultdict(float)
        self._total_fetch_count = 0
        self._total_on_topic_count = 0.0

    def record_fetch(self, url: str, relevance_ratio: float, evidence: LinkEvidence | None) -> None:
        """Record the `relevance_ratio` of the page at `url`, and update the counts for the keys in `evidence`."""
        probability = estimate_probability(relevance_ratio)
        self._relevance_ratios[hash_term(url)] = relevance_ratio
        self._total_fetch_count += 1
        self._total_on_topic_count += probability
        if evidence:
            keys: list[str | int] = [
                *evidence.anchor_terms,
                get_url_section(url),
                *(parent.url_hash for parent in evidence.parents),
            ]
            for key in keys:
                self._fetch_counts[key] += 1
                self._on_topic_counts[key] += probability

    def score_terms(self, terms: list[str]) -> float:
        """Return the cosine similarity of `terms` and the lexicon, divided by the threshold."""
        return max(0.0, sum(map(self._get_term_weight, terms))) / math.sqrt(len(terms) or 1)

    def compute_features(self, url: str, evidence: LinkEvidence) -> list[float]:
        """Return the feature vector of the link to `url` with `evidence`, in the order of PRIOR_WEIGHTS."""
        term_count = len(evidence.anchor_terms) or 1
        on_topic_frequency = off_topic_frequency = harvest_lift = 0.0
        for term in evidence.anchor_terms:
            term_id = self._get_term_id(term)
            on_topic_frequency += self._on_topic_frequencies.get(term_id, 0.0)
            off_topic_frequency += self._off_topic_frequencies.get(term_id, 0.0)
            harvest_lift += self._compute_harvest_lift(term)
        max_probability = probability_sum = sqrt_ratio_sum = log_link_count_sum = sibling_harvest_sum = 0.0
        for url_hash, stored_ratio, link_count in evidence.parents:
            relevance_ratio = self._relevance_ratios.get(url_hash, stored_ratio)
            probability = estimate_probability(relevance_ratio)
            max_probability = max(max_probability, probability)
            probability_sum += probability
            sqrt_ratio_sum += math.sqrt(relevance_ratio)
            log_link_count_sum += math.log1p(link_count)
            # Smooth the parent's harvest rate towards one fifth of its own on-topic probability.
            sibling_harvest_sum += (self._on_topic_counts.get(url_hash, 0.0) + 0.3 * probability) / (
                self._fetch_counts.get(url_hash, 0) + 1.5
            )
        parent_count = len(evidence.parents) or 1
        context_score = math.sqrt(self.score_terms(evidence.context_terms))
        scaled_idf = evidence.mean_idf / 4 - 1 if evidence.anchor_terms else 0.0
        return [
            1.0,
            math.sqrt(self.score_terms(evidence.anchor_terms)),
            context_score,
            2 * math.sqrt(on_topic_frequency / term_count),
            2 * math.sqrt(off_topic_frequency / term_count),
            2 * harvest_lift / term_count,
            math.log1p(min(term_count, 3)),
            max_probability,
            probability_sum / (parent_count + 0.5),
            math.log1p(probability_sum),
            sqrt_ratio_sum / parent_count,
            log_link_count_sum / parent_count / 2,
            2 * sibling_harvest_sum / parent_count,
            scaled_idf,
            scaled_idf * max_probability,
            scaled_idf * context_score,
            scaled_idf / (1 + self._total_on_topic_count),
            self._compute_harvest_lift(get_url_section(url)),
            evidence.article_score - 0.5,
        ]

    def predict_probabilities(self, features: Sequence[list[float]]) -> list[float]:
        logits = np.array(features).reshape(-1, len(PRIOR_WEIGHTS)) @ self.weights
        probabilities: list[float] = _apply_sigmoid(logits).tolist()
        return probabilities

    def _compute_harvest_lift(self, key: str) -> float:
        """Return the harvest rate for the term or section `key` minus the overall rate, shrunk for small counts."""
        fetch_count = self._fetch_counts.get(key)
        if not fetch_count:
            return 0.0
        expected_count = fetch_count * self._total_on_topic_count / self._total_fetch_count
        return (self._on_topic_counts[key] - expected_count) / (fetch_count + 1)


def fit_weights(features: FloatArray, targets: FloatArray, prior: FloatArray) -> FloatArray:
    """Fit a logistic regression of `targets` on `features` by damped Newton steps, regularized towards `prior`."""
    weights = prior
    for _ in range(8):
        probabilities = _apply_sigmoid(features @ weights)
        hessian = (features.T * (probabilities * (1 - probabilities))) @ features + _L2_PENALTY * np.eye(len(prior))
        step = np.linalg.solve(hessian, features.T @ (targets - probabilities) - _L2_PENALTY * (weights - prior))
        weights = weights + step / max(1.0, float(np.abs(features @ step).max(initial=0.0)) / 2)
    return weights


def _apply_sigmoid(logits: FloatArray) -> FloatArray:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))), dtype=float)
