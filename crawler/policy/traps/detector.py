"""Crawler trap detection with a fetch budget per URL pattern.

A pattern is blocked after several consecutive fetches without new content. One that yields articles is never blocked.
"""

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from cachetools import FIFOCache

from _byline.crawler.policy.traps.novelty import (
    MAX_RECENT_PAGES,
    PATH_TOKEN_LOCATION,
    NoveltyDetector,
    find_token_locations,
    has_content,
    strip_path_noise,
)
from _byline.crawler.policy.traps.url_patterns import SLUG_PLACEHOLDER, UrlPattern, get_url_pattern
from _byline.crawler.store.frontier.patterns import PatternState
from _byline.crawler.urls import get_site
from _byline.extract.page import Page

# Consecutive unproductive fetches before a pattern is blocked. Up to eight more may be in flight by then, and a site
# may have several traps.
PATTERN_BUDGET = 12
SLUG_BUDGET = 40
SUSPECT_BUDGET = 4
# The budget of a whole site, in case it has an unbounded number of patterns.
SITE_BUDGET = 300
# A pattern with this many articles is never blocked. One or two could be a trap's misclassified boilerplate.
TRUSTED_ARTICLE_COUNT = 3
# A reordered listing or a calendar page is misclassified as an article more often.
SUSPECT_TRUSTED_ARTICLE_COUNT = 20
# Sites change, so a blocked pattern gets one more fetch after this many seconds.
PATTERN_RETRY_SECONDS = 86400

_MAX_CACHED_SITES = 2_000
_MAX_PATTERNS_PER_SITE = 1_000
_SITE_PATTERN = "*"
# A pattern with exactly this name marks a site that has session tokens. A longer name also gives their location.
_TOKEN_PATTERN_PREFIX = "token:"


class TrapDetector:
    """Rejects URLs whose pattern has stopped yielding new content.

    The caller persists the states that `record_fetch` returns, and `load_states` loads those of one site.
    """

    def __init__(self, load_states: Callable[[str], Iterable[PatternState]]) -> None:
        self._load_states = load_states
        self._states_by_site: FIFOCache[str, dict[str, PatternState]] = FIFOCache(_MAX_CACHED_SITES)
        self._novelty = NoveltyDetector()
        # Maps the hash of each article's URL without its session token to the URL that was fetched.
        self._url_by_tokenless_hash: FIFOCache[int, str] = FIFOCache(MAX_RECENT_PAGES)

    def strip_session_parameters(self, url: str) -> str:
        """Return `url` without the query parameters in which its site is known to put session tokens."""
        if "?" not in url:
            return url
        states = self._get_states(get_site(url))
        path, _, query = url.partition("?")
        parameters = [pair for pair in query.split("&") if _TOKEN_PATTERN_PREFIX + pair.partition("=")[0] not in states]
        return f"{path}?{'&'.join(parameters)}" if parameters else path

    def get_rejection_reason(self, url: str, *, depth: int, listed: bool) -> str | None:
        """Return the reason that the unfetched `url` is blocked, or None. A `listed` URL is never blocked."""
        # Feeds and sitemaps are finite, and so are the links of a seed (`depth` 1, below).
        if listed:
            return None
        url_pattern, states = get_url_pattern(url), self._get_states(get_site(url))
        if url_pattern.is_circular:
            return f"repeating path: {url_pattern.pattern}"
        if (
            _TOKEN_PATTERN_PREFIX in states
            and self._url_by_tokenless_hash.get(hash(self._strip_session_token(url)), url) != url
        ):
            return f"session token: {url_pattern.pattern}"
        if depth <= 1 and not url_pattern.suspected_trap:
            return None
        state = states.get(url_pattern.pattern)
        if state and state.article_count >= (
            SUSPECT_TRUSTED_ARTICLE_COUNT if url_pattern.suspected_trap else TRUSTED_ARTICLE_COUNT
        ):
            return None
        if state and _is_budget_exhausted(state, _get_budget(url_pattern, state)):
            return f"{url_pattern.suspected_trap or 'no new content'}: {url_pattern.pattern}"
        if _SITE_PATTERN in states and _is_budget_exhausted(states[_SITE_PATTERN], SITE_BUDGET):
            return "no new content: the rest of the site"
        return None

    def find_original_url(self, url: str, page: Page) -> str | None:
        """Return the URL under which `page` was recently stored, or None."""
        return self._novelty.find_original_url(url, page)

    def record_fetch(self, url: str, page: Page | None, new_links: Collection[str]) -> list[PatternState]:
        """Record the first fetch of `url` and return the states to persist. `page` is None if there is no page."""
        site, url_pattern = get_site(url), get_url_pattern(url)
        states = self._get_states(site)
        original_url = self.find_original_url(url, page) if page else None
        token_locations = find_token_locations(url, original_url) if original_url else []
        # Links to a blocked pattern never count as new, so all its pages would look like leaves.
        state = states.get(url_pattern.pattern)
        has_budget = state is None or not _is_budget_exhausted(state, _get_budget(url_pattern, state))
        is_leaf = has_budget and all(get_url_pattern(link).pattern != url_pattern.pattern for link in new_links)
        is_article = page is not None and self._novelty.is_new_article(url, page, url_pattern, is_leaf=is_leaf)
        is_useful = is_article or any(self._is_productive_link(link, url_pattern) for link in new_links)
        token_patterns = [
            _TOKEN_PATTERN_PREFIX + location
            for location in ("", *token_locations)
            if token_locations and _TOKEN_PATTERN_PREFIX + location not in states
        ]
        changed_states = [PatternState(site=site, pattern=token_pattern) for token_pattern in token_patterns]
        for pattern, is_productive in ((url_pattern.pattern, is_useful), (_SITE_PATTERN, is_article)):
            if pattern in states or len(states) < _MAX_PATTERNS_PER_SITE:
                previous = states.get(pattern) or PatternState(site=site, pattern=pattern)
                changed_states.append(
                    replace(
                        previous,
                        fetch_count=previous.fetch_count + 1,
                        consecutive_misses=0 if is_productive else previous.consecutive_misses + 1,
                        article_count=previous.article_count + is_article,
                        last_fetched_at=time.time(),
                    )
                )
        states.update((state.pattern, state) for state in changed_states)
        if page and has_content(page):
            # URLs recorded before the token location was learned were hashed with their token, so index them again.
            earlier_urls = (
                [article_url for article_url in self._url_by_tokenless_hash.values() if get_site(article_url) == site]
                if token_patterns
                else []
            )
            for article_url in (*earlier_urls, url):
                self._url_by_tokenless_hash.setdefault(hash(self._strip_session_token(article_url)), article_url)
        return changed_states

    def _get_states(self, site: str) -> dict[str, PatternState]:
        try:
            return self._states_by_site[site]
        except KeyError:
            states = self._states_by_site[site] = {state.pattern: state for state in self._load_states(site)}
            return states

    def _strip_session_token(self, url: str) -> str:
        url = self.strip_session_parameters(url)
        in_path = _TOKEN_PATTERN_PREFIX + PATH_TOKEN_LOCATION in self._get_states(get_site(url))
        return f"{strip_path_noise(url)}?{url.partition('?')[2]}" if in_path else url

    def _is_productive_link(self, link: str, source_pattern: UrlPattern) -> bool:
        """Return True if `link` belongs to a pattern other than `source_pattern` that is productive or untried."""
        url_pattern = get_url_pattern(link)
        if url_pattern.pattern == source_pattern.pattern:
            return False
        state = self._get_states(get_site(link)).get(url_pattern.pattern)
        if state is None:
            return not url_pattern.suspected_trap
        return state.article_count > state.consecutive_misses


def _get_budget(url_pattern: UrlPattern, state: PatternState) -> int:
    if url_pattern.suspected_trap:
        return SUSPECT_BUDGET * max(state.article_count, 1)
    return SLUG_BUDGET if SLUG_PLACEHOLDER in url_pattern.pattern else PATTERN_BUDGET


def _is_budget_exhausted(state: PatternState, budget: int) -> bool:
    return state.consecutive_misses >= budget and time.time() < state.last_fetched_at + PATTERN_RETRY_SECONDS
