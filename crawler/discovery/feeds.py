"""RSS, Atom and JSON feeds."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import orjson

from _byline.crawler.discovery.candidate import DiscoveryError, LinkCandidate
from _byline.crawler.discovery.priority import compute_link_priority
from _byline.crawler.discovery.timestamps import parse_timestamp
from _byline.crawler.discovery.xml_parsing import (
    CONTROL_CHARACTERS,
    Element,
    check_entry_count,
    decode_body,
    get_local_name,
    get_text,
    parse_entries,
)
from _byline.crawler.urls import normalize_route_url, normalize_url
from _byline.extract.options import Hints

MAX_FEED_BYTES = 10_000_000

# The <title> and <author> elements of these namespaces describe an attachment or a podcast, not the page.
_IGNORED_NAMESPACES = ("search.yahoo.com/mrss", "itunes.com")
# RSS specifies an author as "ada@example.org (Ada Moss)"; some feeds use "Ada Moss <ada@example.org>".
_EMAIL_ADDRESS = re.compile(r"[<(]?[^\s@<(]{1,64}@[^\s>)]{1,255}[>)]?")
_HTML_TAG = re.compile(r"</?(?:a|b|i|em|strong|span|p|br|div|sup|sub|code)\b[^<>]*>")
# Titles and names are truncated to this length, which bounds the cost of the patterns above.
_MAX_FIELD_LENGTH = 1000


class _FeedEntry(NamedTuple):
    url: str | None
    title: str
    authors: list[str]
    published: str
    updated: str


def parse_feed(body: bytes, url: str, content_type: str | None = None) -> list[LinkCandidate]:
    """Return a candidate with metadata hints for each entry of the feed at `url`. Raise CrawlerError if invalid."""
    text = decode_body(body, content_type, MAX_FEED_BYTES)
    candidates: dict[str, LinkCandidate] = {}
    for entry in _iter_json_entries(text, url) if text.startswith("{") else _parse_xml_entries(text, url):
        if entry.url and entry.url != url and entry.url not in candidates:
            candidates[entry.url] = _build_candidate(entry.url, entry)
    return list(candidates.values())


def _build_candidate(url: str, entry: _FeedEntry) -> LinkCandidate:
    published, updated = parse_timestamp(entry.published), parse_timestamp(entry.updated)
    entry_date = published or updated
    date = entry_date.utc if entry_date else None
    hints = Hints(
        title=_to_plain_text(entry.title) or None,
        authors=tuple(dict.fromkeys(filter(None, map(_clean_author_name, entry.authors)))),
        published=published.iso if published else None,
        modified=updated.iso if updated else None,
    )
    priority = compute_link_priority(url, date=date, listed=True)
    modified = updated.utc if updated else None
    return LinkCandidate(url, priority, "page", date, modified, hints, listed=True, text=hints.title or "")


def _to_plain_text(text: str) -> str:
    return " ".join(CONTROL_CHARACTERS.sub("", html.unescape(_HTML_TAG.sub("", text[:_MAX_FIELD_LENGTH]))).split())


def _clean_author_name(text: str) -> str:
    name = _to_plain_text(_EMAIL_ADDRESS.sub("", text[:_MAX_FIELD_LENGTH]))
    return name[1:-1].strip() if name.startswith("(") and name.endswith(")") else name


def _parse_xml_entries(text: str, url: str) -> list[_FeedEntry]:
    values = parse_entries(text, url, ("item", "entry", "author"), partial(_convert_element, url))
    # An entry without an author inherits the feed's authors (RFC 4287, 4.2.1), which may follow the entries.
    feed_authors = [value for value in values if isinstance(value, str)]
    return [value._replace(authors=value.authors or feed_authors) for value in values if isinstance(value, _FeedEntry)]


def _convert_element(url: str, element: Element) -> _FeedEntry | str | None:
    """Return the entry for an <item> or <entry>, and the name for the <author> of an Atom feed."""
    if get_local_name(element) == "author":
        parent = element.getparent()
        is_feed_author = parent is not None and get_local_name(parent) == "feed" and not _is_ignored(element)
        return _get_author_name(element) if is_feed_author else None
    children = _group_children(element)
    # The <source> of an aggregated entry describes the feed that it was copied from.
    source_authors = [
        name for source in children.get("source", ()) for name in _get_xml_authors(_group_children(source))
    ]
    return _FeedEntry(
        _get_entry_url(element, children, url),
        _get_first_text(children, "title"),
        _get_xml_authors(children) or source_authors,
        _get_first_text(children, "pubdate", "published", "issued", "date"),
        _get_first_text(children, "updated", "modified"),
    )


def _is_ignored(element: Element) -> bool:
    return any(namespace in str(element.tag) for namespace in _IGNORED_NAMESPACES)


def _group_children(element: Element) -> dict[str, list[Element]]:
    children: dict[str, list[Element]] = {}
    for child in element:
        if not _is_ignored(child):
            children.setdefault(get_local_name(child), []).append(child)
    return children


def _get_first_text(children: dict[str, list[Element]], *names: str) -> str:
    return next(filter(None, (get_text(element) for name in names for element in children.get(name, ()))), "")


def _get_xml_authors(children: dict[str, list[Element]]) -> list[str]:
    author_elements = children.get("creator", []) + children.get("author", [])
    return list(filter(None, map(_get_author_name, author_elements)))


def _get_author_name(author: Element) -> str:
    return _get_first_text(_group_children(author), "name") if len(author) else get_text(author)


def _get_entry_url(entry: Element, children: dict[str, list[Element]], url: str) -> str | None:
    # origLink has the article's URL when <link> points to a click tracker.
    for link in children.get("origlink", []) + children.get("link", []):
        href = link.get("href") or get_text(link)
        if href and link.get("rel", "alternate").lower() == "alternate" and "html" in link.get("type", "html").lower():
            return normalize_route_url(href, normalize_url(link.base or url) or url)
    permalinks = [guid for guid in children.get("guid", []) if guid.get("isPermaLink", "true").lower() == "true"]
    identifiers = [get_text(element) for element in permalinks + children.get("id", [])]
    return next(filter(None, map(normalize_route_url, identifiers)), None)


def _iter_json_entries(text: str, url: str) -> Iterator[_FeedEntry]:
    try:
        feed = orjson.loads(text)
    except orjson.JSONDecodeError as exc:
        raise DiscoveryError("not valid JSON") from exc
    if not isinstance(feed.get("items"), list):
        raise DiscoveryError(f'invalid JSON Feed: "items" must be a list, got {type(feed.get("items")).__name__}')
    check_entry_count(len(feed["items"]))
    feed_authors = _get_json_authors(feed)
    for item in _iter_objects(feed["items"]):
        link = _get_string(item, "url")
        yield _FeedEntry(
            normalize_route_url(link, url) if link else normalize_url(_get_string(item, "id")),
            _get_string(item, "title"),
            _get_json_authors(item) or feed_authors,
            _get_string(item, "date_published"),
            _get_string(item, "date_modified"),
        )


def _get_json_authors(record: dict[str, Any]) -> list[str]:
    # Version 1.1 has "authors", and version 1 "author".
    return [_get_string(author, "name") for author in _iter_objects(record.get("authors") or record.get("author"))]


def _iter_objects(value: Any) -> Iterable[dict[str, Any]]:
    return (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict))


def _get_string(record: dict[str, Any], name: str) -> str:
    value = record.get(name)
    return value.strip() if isinstance(value, str) else ""
