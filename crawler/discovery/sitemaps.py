"""Sitemap parsing (sitemaps.org): URL sets, sitemap indexes, plain text, gzip and the news extension."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.discovery.priority import URL_LIST_PRIORITY, compute_link_priority, parse_url_date_range
from _byline.crawler.discovery.timestamps import parse_timestamp
from _byline.crawler.discovery.xml_parsing import (
    Element,
    check_entry_count,
    decode_body,
    get_local_name,
    get_namespace,
    get_text,
    parse_entries,
)
from _byline.crawler.urls import get_origin, normalize_route_url, normalize_url
from _byline.extract.options import Hints

# The sitemaps.org limit of 50 MiB, plus a margin.
MAX_SITEMAP_BYTES = 60_000_000


def list_site_sitemaps(seed_url: str, declared_urls: Iterable[str]) -> list[LinkCandidate]:
    """Return the sitemaps in `declared_urls` (from robots.txt), or an unlisted /sitemap.xml if there are none."""
    root = get_origin(seed_url) + "/"
    urls = dict.fromkeys(filter(None, (normalize_url(url, root) for url in declared_urls)))
    declared = [LinkCandidate(url, role="sitemap", listed=True) for url in urls]
    return _sort_sitemaps(declared or [LinkCandidate(root + "sitemap.xml", role="sitemap")])


def parse_sitemap(body: bytes, url: str) -> list[LinkCandidate]:
    """Return the sitemaps and pages listed by the sitemap at `url`. Raise CrawlerError if it is invalid."""
    text = decode_body(body, None, MAX_SITEMAP_BYTES)
    candidates: dict[str, LinkCandidate] = {}
    for candidate in _iter_xml_entries(text, url) if text.startswith("<") else _iter_text_entries(text):
        # If a URL occurs twice, prefer the entry that has metadata hints.
        if candidate.url != url and (candidate.url not in candidates or candidate.hints):
            candidates[candidate.url] = candidate
    pages = [candidate for candidate in candidates.values() if candidate.role == "page"]
    return _sort_sitemaps([candidate for candidate in candidates.values() if candidate.role == "sitemap"]) + pages


def _iter_text_entries(text: str) -> Iterator[LinkCandidate]:
    check_entry_count(text.count("://"))
    for line in re.findall(r"(?i)https?://[^\r\n]+", text):
        if entry_url := normalize_route_url(line):
            date_range = parse_url_date_range(entry_url)
            date = date_range[0] if date_range else None
            yield LinkCandidate(entry_url, compute_link_priority(entry_url, date=date), date=date, listed=True)


def _iter_xml_entries(text: str, url: str) -> Iterator[LinkCandidate]:
    return filter(None, parse_entries(text, url, ("url", "sitemap"), partial(_convert_entry, url)))


def _convert_entry(url: str, entry: Element) -> LinkCandidate | None:
    # Extensions have their own <loc> and <lastmod>, which describe an image or a video.
    namespace = get_namespace(entry)
    children: dict[str, Element] = {}
    for child in entry:
        name = get_local_name(child)
        if name == "news" or (
            name in ("loc", "lastmod")
            and ((child_namespace := get_namespace(child)) in (namespace, "") or "sitemaps.org" in child_namespace)
        ):
            children.setdefault(name, child)
    location = get_text(children["loc"]) if "loc" in children else ""
    entry_url = location and normalize_route_url(location, url)
    return _build_candidate(entry_url, children, is_page=get_local_name(entry) == "url") if entry_url else None


def _build_candidate(url: str, children: dict[str, Element], *, is_page: bool) -> LinkCandidate:
    last_modified = parse_timestamp(get_text(children["lastmod"])) if "lastmod" in children else None
    modified = last_modified.utc if last_modified else None
    if not is_page:
        return LinkCandidate(url, role="sitemap", date=modified, modified=modified, listed=True)
    news = {get_local_name(child): get_text(child) for child in children.get("news", ())}
    published = parse_timestamp(news.get("publication_date"))
    date_range = parse_url_date_range(url)
    date = published.utc if published else date_range[0] if date_range else modified
    hints = None
    if news or last_modified:
        hints = Hints(
            title=news.get("title") or None,
            published=published.iso if published else None,
            modified=last_modified.iso if last_modified else None,
        )
    return LinkCandidate(
        url, compute_link_priority(url, date=date, listed=bool(news)), "page", date, modified, hints, listed=True
    )


def _sort_sitemaps(sitemaps: list[LinkCandidate]) -> list[LinkCandidate]:
    """Return `sitemaps` with news sitemaps first, then alternating from both ends, since either may be the newest."""

    def get_sort_key(position: int) -> tuple[bool, int]:
        return "news" not in sitemaps[position].url.rpartition("/")[2], min(position, len(sitemaps) - 1 - position)

    return [
        sitemaps[position]._replace(priority=URL_LIST_PRIORITY)
        for position in sorted(range(len(sitemaps)), key=get_sort_key)
    ]
