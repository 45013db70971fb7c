"""Per-worker topic crawl logic: classifies each page, ranks its links and retrains periodically."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection

from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.queue import update_priorities
from _byline.crawler.store.topics import pages as topic_pages
from _byline.crawler.store.topics.definition import get_revision
from _byline.crawler.store.topics.pages import TopicLabel, TopicPageRow
from _byline.crawler.topic.link_evidence import LinkObservation, TopicLink
from _byline.crawler.topic.link_ranker import LinkRanker, LinkUpdate, get_rerank_limit
from _byline.crawler.topic.relevance_model import get_training_interval
from _byline.crawler.topic.state import TopicState, require_topic
from _byline.extract.page import Page

# Interval between checks for new marks and for topic edits by another process.
_REVISION_POLL_INTERVAL_SECONDS = 1.0
# Watch mode never ends and may need days to reach the next training run, so labels are also refreshed on a timer.
_REFRESH_INTERVAL_SECONDS = 3600.0
# Pages relabeled after an interrupted crawl. This takes about one second.
_RECENT_PAGE_COUNT = 5000


@dataclass(frozen=True, slots=True)
class PageAssessment:
    """The topic row, link observation and link updates of a page that is not yet stored."""

    row: TopicPageRow
    link_observation: LinkObservation | None
    link_updates: list[LinkUpdate | None]

    def save_row(self, connection: Connection, outcome: str) -> None:
        """Insert or update the topic row in the page's transaction. `outcome` is the result of saving the page."""
        if outcome == "new":
            link_json = self.link_observation.to_json() if self.link_observation else None
            topic_pages.add_page(connection, self.row, link_json)
        elif outcome == "changed":
            topic_pages.replace_pages(connection, [self.row])


class TopicSession:
    """Restores the topic state from `database` and updates it as pages are fetched."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # Counts for the current run only.
        self.page_count = self.on_topic_count = 0
        self._on_topic_by_url: dict[str, bool] = {}
        self._has_uncommitted_page = False
        self._next_poll_time = self._next_refresh_time = 0.0
        self._load_topic()

    def assess_page(
        self, url: str, page: Page, links: Sequence[TopicLink], *, leased_url: str, data: Any
    ) -> PageAssessment:
        """Classify `page`, fetched from `url`, and score its `links`.

        `leased_url` is the URL before redirects, and `data` is the `data` column of its frontier row.
        """
        model, link_ranker = self._state.model, self._link_ranker
        if self._has_uncommitted_page:
            # The previous page's link updates were not committed, so the cache differs from the frontier.
            link_ranker.clear_cache()
        self._has_uncommitted_page = True
        document = model.vectorizer.vectorize_document(page.title, page.text, page.language)
        relevance_ratio = model.compute_relevance_ratio(document)
        observation = model.record_fetch(url, relevance_ratio, link_ranker.pop_evidence(leased_url, data))
        if uncached_urls := link_ranker.get_uncached_urls(link.url for link in links):
            with self._database.begin_read() as connection:
                for row in topic_pages.iter_frontier_links(connection, uncached_urls):
                    link_ranker.cache_link(row.url, row.priority, row.data, is_visited=row.visited_at is not None)
        vectorizer = model.vectorizer.get_language_vectorizer(page.text, page.language)
        link_updates = link_ranker.score_links(url, relevance_ratio, links, vectorizer)
        return PageAssessment(self._state.build_page_row(url, document), observation, link_updates)

    def handle_commit(self, assessment: PageAssessment) -> None:
        """Count the committed `assessment`, then reload, refresh or retrain if due."""
        self._has_uncommitted_page = False
        self.page_count += 1
        self._update_on_topic_count({assessment.row.url: assessment.row.label})
        now = time.monotonic()
        if now >= self._next_poll_time:
            self._next_poll_time = now + _REVISION_POLL_INTERVAL_SECONDS
            with self._database.begin_read() as connection:
                has_changed = get_revision(connection) != self._revision
            if has_changed:
                self._load_topic()
        if now >= self._next_refresh_time:
            self.refresh_labels()
        if self.page_count >= self._next_training_page_count:
            self._train_model()
            self._rerank_frontier()

    def refresh_labels(self, *, recent_only: bool = False) -> None:
        """Retrain, then update the relevance and category of all pages, or of the latest pages if `recent_only`."""
        self._run_in_batches(self._state.vectorize_pending_pages)
        self._train_model()
        with self._database.begin_read() as connection:
            self._state.train_category_classifiers(connection)
            after_id = max(0, topic_pages.get_max_id(connection) - _RECENT_PAGE_COUNT) if recent_only else 0
        self._run_in_batches(self._state.relabel_pages, after_id)
        self._next_refresh_time = time.monotonic() + _REFRESH_INTERVAL_SECONDS

    def _load_topic(self) -> None:
        with self._database.begin_read() as connection:
            self._revision = get_revision(connection)
            self._state = TopicState(require_topic(connection))
            self._state.train_category_classifiers(connection)
        self._link_ranker = LinkRanker(self._state.model)
        self._run_in_batches(self._state.vectorize_pending_pages)
        self._train_model()
        self._rerank_frontier()
        now = time.monotonic()
        self._next_poll_time = now + _REVISION_POLL_INTERVAL_SECONDS
        self._next_refresh_time = now + _REFRESH_INTERVAL_SECONDS

    def _train_model(self) -> None:
        # Train in a read transaction, so that other workers can store pages concurrently.
        with self._database.begin_read() as connection:
            training_result = self._state.train_model(connection)
            self._next_training_page_count = self.page_count + get_training_interval(topic_pages.get_max_id(connection))
        self._database.run_transaction(training_result.save_changes)
        self._on_topic_by_url = {
            url: self._on_topic_by_url[url] for url in training_result.labels if url in self._on_topic_by_url
        }
        self._update_on_topic_count({url: training_result.labels[url] for url in self._on_topic_by_url})

    def _update_on_topic_count(self, labels: Mapping[str, TopicLabel]) -> None:
        """Update `on_topic_count` with `labels`, replacing the previous label of each URL."""
        for url, label in labels.items():
            self.on_topic_count += label.on_topic - self._on_topic_by_url.get(url, False)
            self._on_topic_by_url[url] = label.on_topic

    def _rerank_frontier(self) -> None:
        limit = get_rerank_limit(self._next_training_page_count - self.page_count)
        with self._database.begin_read() as connection:
            priorities = self._link_ranker.rerank_links(topic_pages.list_top_waiting_links(connection, limit))
        self._database.run_transaction(lambda connection: update_priorities(connection, priorities))

    def _run_in_batches(self, process_batch: Callable[..., int | None], after_id: int | None = 0) -> None:
        """Call `process_batch(connection, after_id=...)`, one transaction per call, until it returns None."""
        while after_id is not None:
            after_id = self._database.run_transaction(partial(process_batch, after_id=after_id))
