"""Loading and saving of topic state. Any worker can rebuild the trained models from the database at any time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from _byline.crawler.store.topics import definition as topic_store
from _byline.crawler.store.topics import pages as topic_pages
from _byline.crawler.store.topics.pages import TopicLabel, TopicPageRow
from _byline.crawler.topic.categories import MAX_TRAINING_PAGES, CategoryClassifier
from _byline.crawler.topic.definition import Topic, TopicError
from _byline.crawler.topic.link_evidence import LinkObservation
from _byline.crawler.topic.relevance_model import TRAINING_SAMPLE_SIZE, RelevanceModel, TrainingPage
from _byline.crawler.topic.surface_forms import SurfaceFormResolver
from _byline.crawler.topic.vectorizer import VectorizedDocument
from _byline.crawler.topic.vectors import SparseVector


def load_topic(connection: Connection) -> Topic | None:
    """Return the stored topic, or None if the database has none."""
    definition = topic_store.load_definition(connection)
    return None if definition is None else Topic.from_json(definition)


def require_topic(connection: Connection) -> Topic:
    """Return the stored topic. Raise TopicError if the database has none."""
    if topic := load_topic(connection):
        return topic
    raise TopicError("This database has no topic yet. Set one with `byline crawl SEEDS --topic FILE`.")


def save_topic(connection: Connection, topic: Topic) -> None:
    """Store `topic` as the database's topic, keeping existing pages and marks.

    Raise TopicError if the stored topic has a different name. Invalidate the stored page vectors if `topic` changes the
    vectorization.
    """
    stored_topic = load_topic(connection)
    if stored_topic == topic:
        return
    if stored_topic and stored_topic.name and topic.name and stored_topic.name.casefold() != topic.name.casefold():
        raise TopicError(
            f"name: expected {stored_topic.name!r}, the topic stored in this database; found {topic.name!r}. "
            "A database has one topic. Set BYLINE_DB to a different database for this topic."
        )
    topic_store.save_definition(connection, topic.name, topic.to_json())
    if stored_topic and not stored_topic.has_same_vectorization(topic):
        topic_pages.invalidate_vectors(connection)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingResult:
    """The lexicon and page labels produced by one training run."""

    terms: dict[str, float]
    # The threshold for the most common script.
    threshold: float
    # The labels of the training pages by URL, and the URLs whose `on_topic` differs from the stored value.
    labels: dict[str, TopicLabel]
    flipped_urls: list[str]

    def save_changes(self, connection: Connection) -> None:
        """Store the lexicon, the threshold and the labels of `flipped_urls`."""
        topic_store.save_lexicon(connection, self.terms, self.threshold)
        topic_pages.update_labels(connection, {url: self.labels[url] for url in self.flipped_urls})


class TopicState:
    """Synchronizes a RelevanceModel and the category classifiers with the database."""

    def __init__(self, topic: Topic) -> None:
        self.model = RelevanceModel(topic)
        self._surface_form_resolver = SurfaceFormResolver(self.model)
        self._category_classifiers: dict[str, CategoryClassifier] = {}

    def label_documents(
        self, documents: Sequence[VectorizedDocument], marks: Sequence[bool | None]
    ) -> list[TopicLabel]:
        """Return a label for each of `documents`. An entry of `marks` that is not None overrides `on_topic`."""
        predictions = list(map(self.model.classify_document, documents, marks, strict=True))
        categorize_all = self.model.topic.is_categorization_only
        indexes_to_categorize = [index for index, (_, on_topic) in enumerate(predictions) if on_topic or categorize_all]
        categories: dict[int, str | None] = {}
        for script, classifier in self._category_classifiers.items():
            if indexes := [index for index in indexes_to_categorize if documents[index].script == script]:
                vectors = [documents[index].vector for index in indexes]
                categories.update(zip(indexes, classifier.predict_categories(vectors), strict=True))
        return [
            TopicLabel(relevance=relevance, on_topic=on_topic, category=categories.get(index))
            for index, (relevance, on_topic) in enumerate(predictions)
        ]

    def build_page_row(self, url: str, document: VectorizedDocument) -> TopicPageRow:
        """Return the `topic_pages` row for `document` at `url`, ignoring any mark."""
        [label] = self.label_documents([document], [None])
        return TopicPageRow(url=url, label=label, script=document.script, vector=document.vector.to_bytes())

    def vectorize_pending_pages(self, connection: Connection, after_id: int) -> int | None:
        """Vectorize and label one batch of pages with id above `after_id` whose vector is missing or stale.

        Return the last page id of the batch, or None if no pages remain.
        """
        rows = topic_pages.list_stale_pages(connection, after_id)
        if not rows:
            return None
        vectorize_document = self.model.vectorizer.vectorize_document
        topic_pages.replace_pages(
            connection,
            [self.build_page_row(row.url, vectorize_document(row.title, row.text, row.language)) for row in rows],
        )
        return int(rows[-1].id)

    def train_model(self, connection: Connection) -> TrainingResult:
        """Fit the model on a sample of the stored pages and return the result. Does not write to the database."""
        rows = topic_pages.sample_pages_by_label(connection, TRAINING_SAMPLE_SIZE)
        sample = [_load_training_page(row) for row in rows]
        self.model.fit_pages(sample)
        labels = self.label_documents([page.document for page in sample], [page.mark for page in sample])
        return TrainingResult(
            terms=self._surface_form_resolver.resolve_terms(connection, sample),
            threshold=self.model.get_threshold(next(iter(self.model.lexicons))),
            labels={row.url: label for row, label in zip(rows, labels, strict=True)},
            flipped_urls=[row.url for row, label in zip(rows, labels, strict=True) if label.on_topic != row.on_topic],
        )

    def train_category_classifiers(self, connection: Connection) -> None:
        """Fit one category classifier per script, on the examples and stored pages in that script."""
        topic = self.model.topic
        examples_by_script: defaultdict[str, list[tuple[SparseVector, str]]] = defaultdict(list)
        for document, example in zip(self.model.examples, topic.examples, strict=True):
            if example.category:
                examples_by_script[document.script].append((document.vector, example.category))
        if not examples_by_script:
            return
        rows = topic_pages.sample_pages_evenly(
            connection, MAX_TRAINING_PAGES, include_off_topic=topic.is_categorization_only
        )
        pages = [_load_document(row) for row in rows]
        for script, examples in examples_by_script.items():
            vectors, categories = zip(*examples, strict=True)
            page_vectors = [page.vector for page in pages if page.script == script]
            self._category_classifiers[script] = CategoryClassifier(vectors, categories, page_vectors, topic.classifier)

    def relabel_pages(self, connection: Connection, after_id: int) -> int | None:
        """Recompute the labels of one batch of rows with id above `after_id`, and store those that changed.

        Return the last row id of the batch, or None if no rows remain.
        """
        rows = topic_pages.list_scored_pages(connection, after_id)
        labels = self.label_documents([_load_document(row) for row in rows], [row.mark for row in rows])
        changed_labels = {
            row.url: label
            for row, label in zip(rows, labels, strict=True)
            if label != TopicLabel(relevance=row.relevance, on_topic=row.on_topic, category=row.category)
        }
        topic_pages.update_labels(connection, changed_labels)
        return rows[-1].id if rows else None


def _load_training_page(row: Row[Any]) -> TrainingPage:
    observation = LinkObservation.from_json(row.link) if row.link else None
    return TrainingPage(row.url, _load_document(row), row.mark, observation)


def _load_document(row: Row[Any]) -> VectorizedDocument:
    return VectorizedDocument(row.script, SparseVector.from_bytes(row.vector))
