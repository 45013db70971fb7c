"""Generalization of URLs to patterns, and detection of the patterns that are typical of crawler traps."""

import re
import string
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from _byline.crawler.discovery.priority import ARTICLE_ID_PARAMETER, VIEW_PARAMETER
from _byline.crawler.urls import get_path

# Deeper segments are ignored. Otherwise a growing path would get a new budget at each level.
_MAX_SEGMENTS = 5
# Directory names are kept literally up to this depth. Deeper segments are usually topics or slugs.
_MAX_LITERAL_SEGMENTS = 2

# Slugs have a separate pattern, so that section and tag pages at the same level cannot exhaust its budget.
SLUG_PLACEHOLDER = "{slug}"

_WORD = re.compile(r"[a-z]{1,20}(?:[_-][a-z]{1,20})?(?:\.[a-z]{2,5})?")
_DIGITS = re.compile(r"[0-9][0-9_-]*(?:\.[a-z]{2,5})?")
_DATE_AT_END = re.compile(r"[/_-](?:1[89]|2[0-9])\d\d(?:[/_-]\d\d?){1,2}(?:/|\.html?)?$")
_CALENDAR = re.compile(
    r"/(?:[ck]alend[ae]r\w{0,3}|agenda|events?)(?:\.\w+)?(?:/[\w-]{1,10})?(?:[/_-]-?\d{1,8}){1,3}/?$"
)
_DATE_PARAMETER = re.compile(r"[?&](?:[\w-]{0,20}(?:date|month|year)|day|week|cal|ym?|m|d)=-?\d")
_PAGE_PARAMETER = re.compile(r"(?:page|paged|pg|offset|start|seite)=\d+")


class UrlPattern(NamedTuple):
    """The pattern of a URL, and its resemblance to a trap."""

    pattern: str
    # The kind of trap that the URL resembles, if any.
    suspected_trap: str | None = None
    # True if the path can only result from resolving a relative link repeatedly.
    is_circular: bool = False


@lru_cache(8192)
def get_url_pattern(url: str) -> UrlPattern:
    """Return the pattern of `url`.

    For example, /news/2027/the-bridge-opens gives /news/{n}/{slug}, and /shop?sort=price&size=9 gives /shop?{view}.
    """
    path, query = get_path(url).lower(), url.partition("?")[2].lower()
    segments = [segment for segment in path.split("/") if segment]
    text_segments = [segment for segment in segments if not segment.isdigit()]
    if (
        len(set(text_segments)) < len(text_segments)
        and (is_circular := _detect_path_cycle(segments, text_segments)) is not None
    ):
        return UrlPattern(
            f"/{_generalize_segment(segments[0], keep_literal=True)}/{{repeated}}", "repeating path", is_circular
        )
    # The last segment identifies a single page, unless it is the only segment and the URL has a query.
    literal_count = min(_MAX_LITERAL_SEGMENTS, len(segments) - (not query or len(segments) > 1))
    names = [
        _generalize_segment(segment, keep_literal=index < literal_count)
        for index, segment in enumerate(segments[:_MAX_SEGMENTS])
    ]
    pattern = "/" + "/".join(names) + ("/**" if len(segments) > _MAX_SEGMENTS else "")
    if query and ARTICLE_ID_PARAMETER.search(url.lower()) and query.count("&") < 2 and not _has_view_parameter(url):
        return UrlPattern(pattern + "?{id}")
    if query and VIEW_PARAMETER.search(url):
        return UrlPattern(pattern + "?{view}", "sort and filter permutations")
    if query and _DATE_PARAMETER.search("?" + query):
        return UrlPattern(pattern + "?{date}", "calendar")
    if query:
        return UrlPattern(pattern + ("?{page}" if _PAGE_PARAMETER.fullmatch(query) else "?*"))
    if path.rstrip("/").removesuffix(".html")[-1:].isdigit() and SLUG_PLACEHOLDER not in pattern and _is_calendar(path):
        # Years, months and days share one budget.
        return UrlPattern(pattern.partition("/{n}")[0] + "/{date}" if "/{n}" in pattern else pattern, "calendar")
    return UrlPattern(pattern)


def _is_calendar(path: str) -> bool:
    # /events/17 is a single event, whereas /events/2031/5 is a month view.
    is_calendar_page = _CALENDAR.search(path) and ("alend" in path or re.search(r"/\d{4}/\d", path))
    return bool(is_calendar_page or _DATE_AT_END.search(path))


def _has_view_parameter(url: str) -> bool:
    # Some sites identify an article with "view=article&id=7".
    return VIEW_PARAMETER.search(url.replace("view=", "")) is not None


def _generalize_segment(segment: str, *, keep_literal: bool) -> str:
    if _DIGITS.fullmatch(segment):
        return "{n}"
    if segment.count("-") + segment.count("_") >= 2 and not _DATE_AT_END.match(segment.lstrip(string.ascii_lowercase)):
        return SLUG_PLACEHOLDER
    return segment if keep_literal and _WORD.fullmatch(segment) else "*"


def _detect_path_cycle(segments: list[str], text_segments: list[str]) -> bool | None:
    """Return True for a cycle (a/a/a, a/b/a/b), False for a plausible repeat (a/a, a/b/a), None for a/b/a/a-slug."""
    if max(Counter(text_segments).values()) >= 3:
        return True
    for length in range(min(len(segments) // 2, _MAX_SEGMENTS), 0, -1):
        for start in range(len(segments) - 2 * length + 1):
            run = segments[start : start + length]
            if run == segments[start + length : start + 2 * length] and not "".join(run).isdigit():
                return length > 1
    return False if segments[-1].isalpha() else None
