"""Crawl scope: the filters that decide whether a URL belongs to a crawl."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from urllib.parse import unquote

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.discovery.priority import parse_url_date_range
from _byline.crawler.errors import CrawlerError
from _byline.crawler.urls import get_host, get_path, get_site

# Feeds and sitemaps use the extensions xml, json, txt and gz, so those are classified by content instead.
_NON_PAGE_EXTENSIONS = frozenset(
    """jpg jpeg png gif webp avif svg ico bmp tif tiff heic psd eps mp3 m4a wav ogg oga opus flac aac wma mp4 m4v mov
    avi wmv webm mkv mpg mpeg flv m3u8 swf pdf doc docx xls xlsx ppt pptx odt ods odp rtf csv tsv epub mobi ics vcf zip
    rar 7z tar tgz bz2 xz iso dmg exe msi apk deb rpm jar bin torrent css js mjs wasm woff woff2 ttf otf eot""".split()
)
_LOGOUT_WORDS = (
    r"(?:log|sign)[ _-]?(?:out|off)|abmelden|ausloggen|d[eé]connexion|se d[eé]connecter|cerrar[ _-]sesi[oó]n|uitloggen"
    r"|wyloguj|logga[ _-]ut|end[_-]?session|выйти|退出登录|ログアウト|로그아웃"
)
# Matches only a whole segment, parameter or value, because a slug may be "how-to-log-out-of-everything".
_LOGOUT_URL = re.compile(rf"[/?&=](?:(?:do|user|account|auth|wp|member)[_-]?)?(?:{_LOGOUT_WORDS})(?:[/?&=.;]|$)")
_LOGOUT_TEXT = re.compile(rf"\W{{0,3}}(?:{_LOGOUT_WORDS})(?: ?\(.{{0,60}}\))?\W{{0,3}}")
_REGEX_SYNTAX = re.compile(r"[\^$\\()\[\]|{}]|\.[*+]")


class ScopeError(CrawlerError):
    """An include or exclude pattern is invalid."""


def is_logout_link(url: str, text: str = "") -> bool:
    """Return True if `url` or the link `text` indicates that following the link would end the login session."""
    return bool(_LOGOUT_URL.search(url.lower(), 8) or (len(text) < 80 and _LOGOUT_TEXT.fullmatch(text.lower())))


class CrawlScope:
    """The sites of the seeds, restricted by URL patterns, depth and dates."""

    def __init__(
        self,
        seeds: Iterable[str],
        *,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        max_depth: int | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        any_site: bool = False,
    ) -> None:
        self._include = [_compile_url_matcher(pattern) for pattern in include]
        self._exclude = [_compile_url_matcher(pattern) for pattern in exclude]
        self._max_depth, self._since, self._until, self._any_site = max_depth, since, until, any_site
        self._sites: set[str] = set()
        self._seed_directories: dict[str, set[str]] = {}
        for seed in seeds:
            self.add_seed(seed)

    def add_seed(self, url: str) -> None:
        """Add the site and directory of `url`, which is a seed or the target of a seed's redirect."""
        self._sites.add(get_site(url))
        parent, _, last = get_path(url).rpartition("/")
        directory = f"{parent}/" if "." in last or not last else f"{parent}/{last}/"
        self._seed_directories.setdefault(get_host(url).removeprefix("www."), set()).add(directory)

    def get_rejection_reason(self, candidate: LinkCandidate, depth: int, *, any_site: bool = False) -> str | None:
        """Return the reason that `candidate` at `depth` is out of scope, or None. `any_site` skips the site check."""
        url, is_page = candidate.url, candidate.role == "page"
        if not (any_site or self._any_site) and get_site(url) not in self._sites:
            return "off site"
        if is_page and _has_non_page_extension(url):
            return "not a page"
        if is_logout_link(url, candidate.text):
            return "logout link"
        if self._exclude and any(matches(url) for matches in self._exclude):
            return "excluded"
        if is_page and self._include and not any(matches(url) for matches in self._include):
            return "not included"
        if self._max_depth is not None and depth > self._max_depth:
            return "too deep"
        return self._get_date_rejection_reason(candidate) if self._since or self._until else None

    def get_priority(self, candidate: LinkCandidate) -> float:
        """Return the priority of `candidate`, from 0 to 2. URLs under a seed's path rank above the rest of its site."""
        directories = self._seed_directories.get(get_host(candidate.url).removeprefix("www."), ())
        is_under_seed = "/" in directories or (get_path(candidate.url) + "/").startswith(tuple(directories))
        return candidate.priority + is_under_seed

    def _get_date_rejection_reason(self, candidate: LinkCandidate) -> str | None:
        has_published_hint = candidate.hints is not None and candidate.hints.published is not None
        # A date in the path is the publication date, whereas a sitemap's lastmod may be years later.
        date_range = (
            parse_url_date_range(candidate.url) if candidate.role == "page" and not has_published_hint else None
        )
        if date_range is None and candidate.date is not None:
            date_range = (candidate.date, candidate.date)
        if date_range is None:
            return None
        if self._since and date_range[1] < self._since:
            return "before since"
        # `until` applies only to pages: a recently modified sitemap may still list old articles.
        if self._until and date_range[0] > self._until and candidate.role == "page":
            return "after until"
        return None


def _has_non_page_extension(url: str) -> bool:
    name, dot, extension = get_path(url).rpartition(".")
    if not dot or extension.lower() not in _NON_PAGE_EXTENSIONS:
        return False
    # Wikis and blogs have pages with names such as "Node.js".
    return extension != "js" or not re.search(r"/(?:wiki|tags?|topics?)/|/[A-Z][a-z]+$", name)


def _compile_url_matcher(pattern: str) -> Callable[[str], object]:
    """Return a URL predicate for `pattern`: a regex if it has regex syntax, otherwise a substring with * wildcards."""
    if _REGEX_SYNTAX.search(pattern):
        try:
            search = re.compile(pattern).search
        except re.error as exc:
            raise ScopeError(f"The pattern {pattern!r} is not a valid regular expression: {exc}.") from exc
        # Users anchor patterns at the start of the path as often as at the scheme, so try both.
        return lambda url: search(url) or search(url[url.index("/", 8) :]) or search(unquote(url))
    literals = unquote(pattern).casefold().split("*")

    def matches_url(url: str) -> bool:
        remainder = unquote(url).casefold()
        for literal in filter(None, literals):
            _, separator, remainder = remainder.partition(literal)
            if not separator:
                return False
        return True

    return matches_url
