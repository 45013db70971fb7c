"""Download of the pages in a file of URLs, subject to robots.txt and each host's delay."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from cachetools import TTLCache

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.config import load_config
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.fetch import FETCH_TIMEOUT_SECONDS, FetchError, FetchResponse, download_url
from _byline.crawler.policy.robots import ROBOTS_TTL_SECONDS, RobotsRules, decode_robots_response
from _byline.crawler.policy.site_rights import TDMREP_PATH, decode_tdmrep_response
from _byline.crawler.settings import DOWNLOAD_DELAY
from _byline.crawler.urls import get_host, get_origin, parse_user_url

_MAX_CACHED_ORIGINS = 10_000
# A host that answers 429 or 503 this many times in a row gets no further requests. Each one doubles its delay.
_MAX_REFUSALS = 5


class PoliteDownloader:
    """Downloads URLs one at a time. One instance serves all the files of a run, so that they share the delays."""

    def __init__(self) -> None:
        self._config = load_config()
        # The rules of each origin, or the reason why its robots.txt is unreachable.
        self._rules: TTLCache[str, RobotsRules | str] = TTLCache(_MAX_CACHED_ORIGINS, ROBOTS_TTL_SECONDS)
        self._requested_at: dict[str, float] = {}
        self._refusal_counts: dict[str, int] = {}
        self._seen_urls: set[str] = set()

    def download_pages(
        self, lines: Iterable[str], file: str, accepts_url: Callable[[str], bool]
    ) -> Iterator[SavedPage | InputFailure]:
        """Yield the page or the failure of each distinct URL in `lines` that `accepts_url` accepts."""
        for line_number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            if (url := parse_user_url(line)) is None:
                yield InputFailure(f"{file}, line {line_number}", f"{line[:100]!r} is not an http(s) URL")
            elif url not in self._seen_urls and accepts_url(url):
                self._seen_urls.add(url)
                try:
                    yield self._download_page(url)
                except FetchError as error:
                    yield InputFailure(None if url in str(error) else url, str(error))

    def _download_page(self, url: str) -> SavedPage:
        self._check_robots(url, url)
        response = self._download_url(url, url, lambda target_url: self._check_robots(target_url, url))
        if sniff_content(response.body, response.content_type) != "page":
            raise FetchError("is not an HTML page")
        rules = self._rules.get(get_origin(response.url))
        return SavedPage(
            content=response.body,
            url=response.url,
            content_type=response.content_type,
            fetched_at=datetime.now(UTC),
            headers=response.headers,
            site_rights=rules.site_rights if isinstance(rules, RobotsRules) else None,
        )

    def _check_robots(self, url: str, seed_url: str) -> None:
        """Raise FetchError unless robots.txt allows `url`. Only the host of `seed_url` may be private."""
        origin = get_origin(url)
        rules = self._rules.get(origin) or self._download_rules(origin, seed_url)
        if isinstance(rules, str):
            raise FetchError(f"robots.txt is unreachable: {rules}")
        if not rules.can_fetch(url):
            raise FetchError(f"{url} is disallowed by robots.txt")

    def _download_rules(self, origin: str, seed_url: str) -> RobotsRules | str:
        try:
            content = decode_robots_response(200, self._download_url(f"{origin}/robots.txt", seed_url).body)
        except FetchError as error:
            if error.status is None or (content := decode_robots_response(error.status, b"")) is None:
                self._rules[origin] = str(error)
                return str(error)
        self._rules[origin] = rules = RobotsRules(content or "")
        if rules.can_fetch(url := origin + TDMREP_PATH):
            try:
                body = self._download_url(
                    url, seed_url, lambda target_url: self._check_robots(target_url, seed_url)
                ).body
            except FetchError:
                return rules
            self._rules[origin] = rules = RobotsRules(content or "", tdmrep=decode_tdmrep_response(200, body) or "")
        return rules

    def _download_url(
        self, url: str, seed_url: str, check_redirect: Callable[[str], None] = lambda _: None
    ) -> FetchResponse:
        host = get_host(url)

        def prepare_redirect(target_url: str) -> None:
            nonlocal host
            self._requested_at[host] = time.monotonic()
            check_redirect(target_url)
            # The download's timeout is running, so a longer wait would be useless.
            time.sleep(min(self._get_wait_seconds(target_url), FETCH_TIMEOUT_SECONDS))
            host = get_host(target_url)

        if self._refusal_counts.get(host, 0) >= _MAX_REFUSALS:
            raise FetchError(f"{host} answered {_MAX_REFUSALS} consecutive requests with HTTP 429 or 503")
        time.sleep(self._get_wait_seconds(url))
        try:
            response = download_url(url, seed_url=seed_url, on_redirect=prepare_redirect)
        except FetchError as error:
            if error.status in (429, 503):
                self._refusal_counts[host] = self._refusal_counts.get(host, 0) + 1
            raise
        finally:
            self._requested_at[host] = time.monotonic()
        self._refusal_counts.pop(host, None)
        return response

    def _get_wait_seconds(self, url: str) -> float:
        host, rules, site_delay = (
            get_host(url),
            self._rules.get(get_origin(url)),
            self._config.get_site_config(url).delay,
        )
        if host not in self._requested_at:
            return 0.0
        crawl_delay = rules.crawl_delay if isinstance(rules, RobotsRules) else 0.0
        delay = max(DOWNLOAD_DELAY if site_delay is None else site_delay, crawl_delay)
        delay *= 1 << self._refusal_counts.get(host, 0)
        return max(self._requested_at[host] + delay - time.monotonic(), 0.0)
