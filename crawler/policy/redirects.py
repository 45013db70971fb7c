"""Redirect rules shared by leased requests, subrequests and `fetch()`. This module performs no I/O."""

import re
from collections.abc import Iterable

from _byline.crawler.urls import get_path, get_site

# Chains of more than five redirects are rare, and RFC 9110 sets no limit.
MAX_REDIRECTS = 10
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
# The client must repeat the request's method and body after these (RFC 9110, 15.4.8 and 15.4.9).
METHOD_PRESERVING_STATUSES = (307, 308)
_PERMANENT_STATUSES = (301, 308)
_PATH_SUFFIX = re.compile(r"(?:/index)?(?:\.\w{3,5})?/?$")


def is_permanent_redirect(chain: Iterable[tuple[int, str]]) -> bool:
    """Return True if every (status, location) pair of `chain` is a permanent redirect."""
    return all(status in _PERMANENT_STATUSES for status, _ in chain)


def is_equivalent_url(url: str, other_url: str) -> bool:
    """Return True if the URLs differ only in scheme, subdomain, case, file extension or a trailing slash."""
    key, other_key = (
        (get_site(value), _PATH_SUFFIX.sub("", get_path(value).lower()), value.partition("?")[2])
        for value in (url, other_url)
    )
    return key == other_key


class RedirectChain:
    """The URLs requested so far in one attempt, starting with the original URL.

    `max_visits_per_url` limits how often one URL may occur in the chain. With None, only `MAX_REDIRECTS` applies.
    """

    def __init__(self, urls: Iterable[str], *, max_visits_per_url: int | None = None) -> None:
        self._urls = list(urls)
        self._max_visits_per_url = max_visits_per_url

    @property
    def current_url(self) -> str:
        """The most recently requested URL."""
        return self._urls[-1]

    def is_loop(self, target_url: str) -> bool:
        """Return True if a redirect to `target_url` would exceed `MAX_REDIRECTS` or `max_visits_per_url`."""
        if len(self._urls) > MAX_REDIRECTS:
            return True
        return self._max_visits_per_url is not None and self._urls.count(target_url) >= self._max_visits_per_url

    def try_append(self, target_url: str) -> bool:
        """Append `target_url` and return True, or return False if the redirect would be a loop."""
        if self.is_loop(target_url):
            return False
        self._urls.append(target_url)
        return True
