"""Detection of pages that repeat content recently fetched from the same site."""

import re

from cachetools import FIFOCache

from _byline.crawler.discovery.priority import ARTICLE_ID_PARAMETER
from _byline.crawler.policy.traps.url_patterns import UrlPattern
from _byline.crawler.urls import get_origin, get_path, get_site, is_random_token
from _byline.extract.page import Page, is_listing

# A trap repeats its content well within this many pages.
MAX_RECENT_PAGES = 20_000
# The location of a session token in the path. For a token in the query, the location is the parameter name.
PATH_TOKEN_LOCATION = "/"

# The minimum text length of an article without an author, and of an article whose URL resembles a trap.
_MIN_TEXT_LENGTH = 100
_MIN_SUSPECT_TEXT_LENGTH = 400
# The latter must also have this many shingles that are new to its pattern, in its first `_SAMPLE_LENGTH` characters.
_MIN_NEW_SHINGLES = 25
_SAMPLE_LENGTH = 3000
# A line of this length is prose, not a headline or a teaser.
_MIN_PARAGRAPH_LENGTH = 200
_MAX_SUSPECT_PATTERNS = 50
_MIN_TOKEN_LENGTH = 8
# AMP and print versions are stored as separate pages, and grouped by duplicate detection.
_ALTERNATE_VERSION = re.compile(r"[?&=](?:amp|print)")


class NoveltyDetector:
    """Compares each page with those that this process has fetched recently."""

    def __init__(self) -> None:
        # Maps each content hash to the first URL that had it.
        self._url_by_content_hash: FIFOCache[int, str] = FIFOCache(2 * MAX_RECENT_PAGES)
        self._shingles_by_pattern: FIFOCache[tuple[str, str], set[int]] = FIFOCache(_MAX_SUSPECT_PATTERNS)

    def find_original_url(self, url: str, page: Page) -> str | None:
        """Return a recent URL with the same content as `page`, or None.

        It may differ from `url` only by its query, a token or a repeated path segment.
        """
        original_url = (
            self._url_by_content_hash.get(_hash_content(url, page, exact=True)) if has_content(page) else None
        )
        if original_url is None or original_url == url or _ALTERNATE_VERSION.search(url + original_url):
            return None
        has_same_id = _get_article_id_parameters(url) == _get_article_id_parameters(original_url)
        return original_url if has_same_id and strip_path_noise(url) == strip_path_noise(original_url) else None

    def is_new_article(self, url: str, page: Page, url_pattern: UrlPattern, *, is_leaf: bool) -> bool:
        """Record `page` and return True if it is an article with new content.

        `is_leaf` means that the page has no new link to its own `url_pattern`, which a trap page would have.
        """
        if not has_content(page):
            return False
        exact_match_url, digitless_match_url = (
            self._url_by_content_hash.setdefault(_hash_content(url, page, exact=exact), url) for exact in (True, False)
        )
        # Without an author or a date, texts that differ only in their digits are the same page with a counter.
        original_url = exact_match_url if page.authors or page.published else digitless_match_url
        if original_url != url or not url_pattern.suspected_trap:
            return original_url == url
        # A short article has too few shingles to pass the first test.
        return self._has_new_shingles(url, page, url_pattern) or (is_leaf and self._has_author_and_new_title(url, page))

    def _has_author_and_new_title(self, url: str, page: Page) -> bool:
        """Return True if `page` is an article by a person, and its title is new on its site."""
        has_person_author = page.kind == "article" and any(author.kind == "person" for author in page.authors)
        return (
            has_person_author
            and bool(page.title)
            and self._url_by_content_hash.setdefault(hash((get_site(url), page.title)), url) == url
        )

    def _has_new_shingles(self, url: str, page: Page, url_pattern: UrlPattern) -> bool:
        """Return True if enough word shingles of `page` are new to `url_pattern`.

        Calendar and filter pages differ from each other, but all their shingles soon repeat.
        """
        if len(page.text) < _MIN_SUSPECT_TEXT_LENGTH:
            return False
        words = re.findall(r"[\u2e80-\U0002ffff]|[^\W\d]+", page.text[:_SAMPLE_LENGTH])
        # Longer shingles repeat less often, so a page with an author passes more easily.
        shingle_size = 8 if page.authors else 3
        shingles = {hash(tuple(words[start : start + shingle_size])) for start in range(len(words) - shingle_size)}
        seen_shingles = self._shingles_by_pattern.setdefault((get_site(url), url_pattern.pattern), set())
        new_shingles = shingles - seen_shingles
        if len(seen_shingles) > _SAMPLE_LENGTH:
            seen_shingles.clear()
        seen_shingles |= shingles
        return len(new_shingles) > max(_MIN_NEW_SHINGLES, len(shingles) / 5)


def has_content(page: Page) -> bool:
    """Return True if `page` has its own content, and is not a listing, an interstitial or nearly empty."""
    if not set(page.flags) <= {"paywall"}:
        return False
    if is_listing(page.kind):
        # `kind` is a prediction, and a wrong one must not block a pattern that yields prose.
        prose_length = sum(len(line) for line in page.text.split("\n") if len(line) >= _MIN_PARAGRAPH_LENGTH)
        return 2 * prose_length > len(page.text)
    return len(page.text) >= _MIN_TEXT_LENGTH or bool(page.authors and page.text)


def strip_path_noise(url: str) -> str:
    """Return the origin and path of `url`, without repeated directories or directories that are random tokens."""
    *segments, last_segment = get_path(url).rstrip("/").split("/")
    unique_segments = dict.fromkeys(segment for segment in segments if not is_random_token(segment, _MIN_TOKEN_LENGTH))
    return "/".join([get_origin(url), *unique_segments, last_segment])


def find_token_locations(url: str, original_url: str) -> list[str]:
    """Return where `url` and `original_url` differ by a random token: parameter names, or `PATH_TOKEN_LOCATION`."""
    pairs = set(url.partition("?")[2].split("&")) ^ set(original_url.partition("?")[2].split("&"))
    locations = {pair.partition("=")[0] for pair in pairs if is_random_token(pair.partition("=")[2], _MIN_TOKEN_LENGTH)}
    segments = set(get_path(url).split("/")) ^ set(get_path(original_url).split("/"))
    if any(is_random_token(segment, _MIN_TOKEN_LENGTH) for segment in segments):
        locations.add(PATH_TOKEN_LOCATION)
    return sorted(locations)


def _hash_content(url: str, page: Page, *, exact: bool) -> int:
    """Return a per-site hash of the title and text of `page`, or, unless `exact`, of its text without digits."""
    content = (page.title, page.text) if exact else page.text.encode(errors="replace").translate(None, b"0123456789")
    return hash((get_site(url), content))


def _get_article_id_parameters(url: str) -> set[str]:
    return {pair for pair in url.partition("?")[2].split("&") if ARTICLE_ID_PARAMETER.match("?" + pair)}
