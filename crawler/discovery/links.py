"""Extraction of link and feed candidates from a page."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.discovery.priority import (
    LIKELY_ARTICLE_PRIORITY,
    URL_LIST_PRIORITY,
    compute_link_priority,
    parse_url_date_range,
)
from _byline.crawler.policy.traps.url_patterns import get_url_pattern
from _byline.crawler.urls import normalize_route_url, normalize_url

if TYPE_CHECKING:
    from _byline.extract.pipeline import ExtractionResult

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
_FEED_URL = re.compile(r"(?:/(?:feed|rss|atom)(?:/|\.xml|\.json)?|\.rss|\.atom)$")
# Blog software declares a feed for each post's comments, each tag and each author. They list no additional articles.
_SECONDARY_FEED = re.compile(r"[/=]comments?(?:[/.-]|$)|/(?:tags?|authors?|search)/")


def get_base_url(extraction: ExtractionResult, url: str) -> str:
    """Return the normalized base URL for the relative links of the page at `url`."""
    return normalize_url(extraction.base_url or url) or url


def extract_links(
    extraction: ExtractionResult,
    url: str,
    should_include: Callable[[str], bool] | None = None,
    *,
    keeps_routes: bool = False,
) -> list[LinkCandidate]:
    """Return one candidate for each other URL that the page at `url` links to, except through nofollow links.

    Most links are already known, so `should_include` can reject a URL before it is scored. With `keeps_routes`,
    a "#/" or "#!" fragment is part of the URL.
    """
    base_url = get_base_url(extraction, url)
    candidates: dict[str, LinkCandidate] = {}
    for href, text, rel, context, in_content in extraction.get_links():
        is_route = keeps_routes and ("#/" in href or "#!" in href)
        if (href.startswith("#") and not is_route) or "nofollow" in rel:
            continue
        link_url = normalize_route_url(href, base_url) if is_route else normalize_url(href, base_url)
        if link_url is None or (should_include and not should_include(link_url)):
            continue
        # An image and a headline often link to the same article. Keep the longer link text.
        if link_url in candidates and len(text) <= len(candidates[link_url].text):
            continue
        if _FEED_URL.search(link_url[-10:]):
            _add_feed(candidates, link_url, url)
            continue
        date_range = parse_url_date_range(link_url)
        date = date_range[0] if date_range else None
        priority = compute_link_priority(link_url, text, date)
        candidates[link_url] = LinkCandidate(
            link_url, priority, "page", date, None, None, False, text, context, in_content
        )
    for link in extraction.head_links:
        rels = link.rel.lower().split()
        if ("alternate" in rels or "feed" in rels) and _is_feed_link(link.type, link.href):
            if link_url := normalize_url(link.href, base_url):
                _add_feed(candidates, link_url, url)
        elif "next" in rels and (link_url := normalize_url(link.href, base_url)):
            candidates.setdefault(link_url, LinkCandidate(link_url, compute_link_priority(link_url)))
    candidates.pop(url, None)
    return list(candidates.values())


def _is_feed_link(media_type: str | None, href: str) -> bool:
    media_type = (media_type or "").partition(";")[0].strip().lower()
    # The generic types are also used for API and oEmbed links.
    is_generic_type = media_type in ("application/json", "application/xml", "text/xml")
    return media_type in _FEED_TYPES or (is_generic_type and re.search(r"feed|rss|atom", href[-40:]) is not None)


def _add_feed(candidates: dict[str, LinkCandidate], feed_url: str, page_url: str) -> None:
    is_comment_feed = (
        feed_url.startswith(page_url.rstrip("/") + "/feed")
        and compute_link_priority(page_url) >= LIKELY_ARTICLE_PRIORITY
    )
    # Feeds have no trap budget, so reject the unbounded URLs that a relative link can generate.
    if not is_comment_feed and not _SECONDARY_FEED.search(feed_url) and not get_url_pattern(feed_url).is_circular:
        candidates[feed_url] = LinkCandidate(feed_url, URL_LIST_PRIORITY, "feed")
