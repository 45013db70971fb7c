"""The in-memory topic model, which classifies pages and scores links. It does not access the database.

A relevance ratio is a page's relevance divided by the calibrated threshold. A mark is a user's on-topic or off-topic
label for a page.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.lexicon import (
    KEYWORD_WEIGHT,
    Lexicon,
    compute_example_threshold,
    compute_keyword_threshold,
    compute_user_weights,
    estimate_example_relevance,
    estimate_probability,
    expand_lexicon,
    select_terms,
)
from _byline.crawler.topic.link_evidence import LinkEvidence, LinkObservation, ParentPage, TopicLink
from _byline.crawler.topic.link_model import MARKED_RELEVANCE_RATIO, PRIOR_WEIGHTS, LinkModel, fit_weights
from _byline.crawler.topic.vectorizer import (
    DocumentVectorizer,
    LanguageVectorizer,
    VectorizedDocument,
    detect_script,
    vectorize_user_terms,
)
from _byline.crawler.topic.vectors import SparseVector

# Training pages per class. This bounds the training cost regardless of crawl size.
TRAINING_SAMPLE_SIZE = 200
# A short page can score ten times the threshold, but its links are not better for it.
_MAX_RELEVANCE_RATIO = 4.0
# Once a link has more parents than this, only a parent with at least this relevance ratio is likely to supply better
# anchor or context terms.
_MAX_PARENTS_FOR_TERM_UPDATE, _MIN_PARENT_RATIO_FOR_TERM_UPDATE = 3, 0.7


@dataclass(frozen=True, slots=True)
class TrainingPage:
    """A fetched page used as training input."""

    url: str
    document: VectorizedDocument
    mark: bool | None = None
    link_observation: LinkObservation | None = None


class RelevanceModel:
    """Holds one lexicon and threshold per script, so that English terms do not displace Chinese terms."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.vectorizer = DocumentVectorizer(topic)
        self.examples = [
            self.vectorizer.vectorize_document(example.title, example.text, example.language)
            for example in topic.examples
        ]
        user_terms = topic.lexicon | topic.keywords
        self.excluded_terms = vectorize_user_terms({word: 1.0 for word, weight in user_terms.items() if weight == 0})
        self._scripts = [*map(detect_script, user_terms), *(example.script for example in self.examples)]
        self.fit_pages([])

    def fit_pages(self, pages: Sequence[TrainingPage]) -> None:
        """Rebuild the lexicons, their thresholds and the link model from `pages`, discarding the previous fit."""
        script_counts = Counter([*(page.document.script for page in pages), *dict.fromkeys(self._scripts)])
        self.lexicons = {
            script: self._build_lexicon(script, [page for page in pages if page.document.script == script])
            for script, _ in script_counts.most_common()
        }
        self.link_model = self._fit_link_model(pages)

    def _fit_link_model(self, pages: Sequence[TrainingPage]) -> LinkModel:
        """Return a link model for the current lexicons, fitted on the link observations of `pages`."""
        relevance_ratios = np.array([self.compute_relevance_ratio(page.document, page.mark) for page in pages])
        linked_indexes = [index for index, page in enumerate(pages) if page.link_observation]
        feature_rows = [page.link_observation.features for page in pages if page.link_observation]
        features = np.array(feature_rows).reshape(-1, len(PRIOR_WEIGHTS))
        weights = fit_weights(
            features, estimate_probability(relevance_ratios[linked_indexes]), np.array(list(PRIOR_WEIGHTS.values()))
        )
        terms: dict[int, float] = {}
        for lexicon in reversed(self.lexicons.values()):
            terms |= (lexicon.vector * (1 / lexicon.threshold)).to_dict()
        vectors = [document.vector for document in [*(page.document for page in pages), *self.examples]]
        link_model = LinkModel(
            SparseVector.from_dict(terms),
            vectors,
            np.append(relevance_ratios, [MARKED_RELEVANCE_RATIO] * len(self.examples)),
            weights,
        )
        for page, relevance_ratio in zip(pages, relevance_ratios.tolist(), strict=True):
            evidence = page.link_observation.evidence if page.link_observation else None
            link_model.record_fetch(page.url, relevance_ratio, evidence)
        return link_model

    def classify_document(self, document: VectorizedDocument, mark: bool | None = None) -> tuple[float, bool]:
        """Return (relevance, is on topic) for `document`. A `mark` that is not None overrides the second value."""
        relevance = round(self._get_lexicon(document.script).compute_relevance(document.vector), 4)
        return relevance, relevance >= self.get_threshold(document.script) if mark is None else mark

    def get_threshold(self, script: str) -> float:
        """Return the topic file's threshold if it has one, otherwise the calibrated threshold for `script`."""
        return self._get_lexicon(script).threshold if self.topic.threshold is None else self.topic.threshold

    def compute_relevance_ratio(self, document: VectorizedDocument, mark: bool | None = None) -> float:
        """Return the relevance of `document` divided by the calibrated threshold, or a fixed ratio for a `mark`.

        Link ranking uses the calibrated threshold even if the topic file sets one.
        """
        if mark is not None:
            return MARKED_RELEVANCE_RATIO * mark
        return min(_MAX_RELEVANCE_RATIO, self._get_lexicon(document.script).compute_relevance_ratio(document.vector))

    def record_fetch(self, url: str, relevance_ratio: float, evidence: LinkEvidence | None) -> LinkObservation | None:
        """Update the link statistics with the `relevance_ratio` of the page fetched from `url`.

        Return `evidence` with its features before the update, to be stored for `fit_pages`, or None without `evidence`.
        """
        observation = None
        if evidence:
            features = [round(value, 2) for value in self.link_model.compute_features(url, evidence)]
            observation = LinkObservation(evidence, features)
        self.link_model.record_fetch(url, relevance_ratio, evidence)
        return observation

    def merge_evidence(
        self, evidence: LinkEvidence | None, link: TopicLink, parent: ParentPage, vectorizer: LanguageVectorizer
    ) -> LinkEvidence | None:
        """Add the occurrence of `link` on `parent` to `evidence`, which is modified in place or created if None.

        Return the updated evidence, or None if it is unchanged.
        """
        if evidence and not evidence.add_parent(parent):
            return None
        if (
            evidence
            and parent.relevance_ratio < _MIN_PARENT_RATIO_FOR_TERM_UPDATE
            and len(evidence.parents) > _MAX_PARENTS_FOR_TERM_UPDATE
        ):
            return evidence
        new_evidence = LinkEvidence.from_link(link, vectorizer)
        if evidence is None:
            new_evidence.add_parent(parent)
            return new_evidence
        score_terms = self.link_model.score_terms
        if score_terms(new_evidence.context_terms) > score_terms(evidence.context_terms):
            evidence.context_terms = new_evidence.context_terms
        if score_terms(new_evidence.anchor_terms) > score_terms(evidence.anchor_terms):
            evidence.anchor_terms, evidence.mean_idf = new_evidence.anchor_terms, new_evidence.mean_idf
        evidence.article_score = max(evidence.article_score, new_evidence.article_score)
        return evidence

    def _get_lexicon(self, script: str) -> Lexicon:
        if script not in self.lexicons:
            self.lexicons[script] = self._build_lexicon(script, [])
        return self.lexicons[script]

    def _build_lexicon(self, script: str, pages: Sequence[TrainingPage]) -> Lexicon:
        examples = [example.vector for example in self.examples if example.script == script]
        vectors = [page.document.vector for page in pages]
        user_weights = compute_user_weights(self.topic, script)
        keyword_vector = vectorize_user_terms(user_weights).to_unit_length() * KEYWORD_WEIGHT
        expected_relevance = estimate_example_relevance(keyword_vector, examples)
        if user_weights:
            analyzer = self.vectorizer.get_language_vectorizer(" ".join(user_weights), None).analyzer
            idfs = [analyzer.language.get_idf(analyzer.normalize_term(word)) for word in user_weights]
            mean_idf = float(np.average(idfs, weights=np.abs(list(user_weights.values()))))
            threshold = compute_keyword_threshold(mean_idf, vectors)
        else:
            threshold = compute_example_threshold(expected_relevance)
        seed_vector = (keyword_vector + select_terms(examples)).to_unit_length()
        initial_lexicon = Lexicon(seed_vector, threshold, seed_vector, expected_relevance)
        return expand_lexicon(initial_lexicon, examples, vectors, [page.mark for page in pages], self.excluded_terms)


def get_training_interval(page_count: int) -> int:
    """Return the number of pages to fetch before the next training run, after `page_count` pages.

    The interval grows with `page_count`, so that the training cost per page stays bounded.
    """
    return max(4, min(page_count // 4, max(250, page_count // 20)))
