"""Priority calculation for queued links, with a per-worker cache of their evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import LRUCache

from _byline.crawler.topic.link_evidence import LinkEvidence, ParentPage, TopicLink
from _byline.crawler.topic.relevance_model import RelevanceModel
from _byline.crawler.topic.vectorizer import LanguageVectorizer
from _byline.crawler.topic.vectors import hash_term

# An entry takes about 1.5 kB. Evicted entries are reloaded from the frontier.
_MAX_CACHE_SIZE = 20_000
# A priority is rewritten only if its odds change by this factor, which avoids most frontier writes.
_MIN_ODDS_RATIO = 1.15
_NOT_CACHED = object()


class LinkUpdate(NamedTuple):
    """New values for the `priority` and `data` columns of a link's frontier row."""

    priority: float
    data: list[Any]


@dataclass(slots=True)
class _QueuedLink:
    evidence: LinkEvidence
    # The priority stored in the frontier.
    priority: float


class LinkRanker:
    """Accumulates the evidence of each link across its parent pages and computes its priority."""

    def __init__(self, model: RelevanceModel) -> None:
        self._model = model
        # The value is None for a visited URL.
        self._links: LRUCache[str, _QueuedLink | None] = LRUCache(_MAX_CACHE_SIZE)

    def get_uncached_urls(self, urls: Iterable[str]) -> list[str]:
        """Return the `urls` that the caller must load from the frontier and pass to `cache_link`."""
        # Unlike `in`, `get` marks an entry as recently used, so `cache_link` does not evict the page's other links.
        return [url for url in urls if self._links.get(url, _NOT_CACHED) is _NOT_CACHED]

    def cache_link(self, url: str, priority: float, data: Any, *, is_visited: bool) -> None:
        """Cache the `priority` and `data` columns of the frontier row for `url`."""
        if is_visited:
            self._links[url] = None
        elif isinstance(data, list):
            self._links[url] = _QueuedLink(LinkEvidence.from_json(data), priority)

    def pop_evidence(self, url: str, data: Any) -> LinkEvidence | None:
        """Mark `url` as visited and return its evidence, from the cache or else from its frontier `data`."""
        queued_link = self._links.get(url)
        self._links[url] = None
        if queued_link:
            return queued_link.evidence
        return LinkEvidence.from_json(data) if isinstance(data, list) else None

    def score_links(
        self, url: str, relevance_ratio: float, links: Sequence[TopicLink], vectorizer: LanguageVectorizer
    ) -> list[LinkUpdate | None]:
        """Add the page at `url` as a parent of each of `links`.

        Return one entry per link: its frontier update, or None if the frontier row needs no change.
        """
        parent = ParentPage(hash_term(url), round(relevance_ratio, 2), len(links))
        changed_links: dict[int, _QueuedLink] = {}
        for index, link in enumerate(links):
            cached_link = self._links.get(link.url)
            if cached_link is None and link.url in self._links:
                continue
            cached_evidence = cached_link.evidence if cached_link else None
            if evidence := self._model.merge_evidence(cached_evidence, link, parent, vectorizer):
                changed_links[index] = self._links[link.url] = cached_link or _QueuedLink(evidence, 0.0)
        link_model = self._model.link_model
        probabilities = link_model.predict_probabilities(
            [link_model.compute_features(links[index].url, link.evidence) for index, link in changed_links.items()]
        )
        updates: list[LinkUpdate | None] = [None] * len(links)
        for (index, queued_link), probability in zip(changed_links.items(), probabilities, strict=True):
            if _is_significant_change(probability, queued_link.priority):
                queued_link.priority = probability
                updates[index] = LinkUpdate(probability, queued_link.evidence.to_json())
        return updates

    def rerank_links(self, rows: Sequence[Sequence[Any]]) -> dict[int, float]:
        """Return the changed priorities by row id, for frontier `rows` of (id, url, priority, data, hints)."""
        link_model = self._model.link_model
        features = []
        for _, url, _, data, hints in rows:
            cached_link = self._links.get(url)
            evidence = cached_link.evidence if cached_link else self._load_evidence(url, data, hints)
            features.append(link_model.compute_features(url, evidence))
        probabilities = link_model.predict_probabilities(features)
        priorities = {}
        for (row_id, url, priority, *_), probability in zip(rows, probabilities, strict=True):
            if _is_significant_change(probability, priority):
                priorities[row_id] = probability
                if cached_link := self._links.get(url):
                    cached_link.priority = probability
        return priorities

    def clear_cache(self) -> None:
        self._links.clear()

    def _load_evidence(self, url: str, data: Any, hints: dict[str, Any] | None) -> LinkEvidence:
        if isinstance(data, list):
            return LinkEvidence.from_json(data)
        # The URL was queued from a feed or by a news crawl, so it has no stored evidence.
        title = (hints or {}).get("title") or ""
        return LinkEvidence.from_link(
            TopicLink(url, title), self._model.vectorizer.get_language_vectorizer(title, None)
        )


def _is_significant_change(probability: float, priority: float) -> bool:
    """Return True if the odds of `probability` and `priority` differ by more than _MIN_ODDS_RATIO.

    Odds are compared because the probabilities of the best links are all near 1.
    """
    new_odds, old_odds = probability * (1 - priority), priority * (1 - probability)
    return new_odds > old_odds * _MIN_ODDS_RATIO or old_odds > new_odds * _MIN_ODDS_RATIO


def get_rerank_limit(training_interval: int) -> int:
    """Return the number of top queued links to rerank, with `training_interval` pages until the next reranking."""
    return max(1000, 4 * training_interval)
