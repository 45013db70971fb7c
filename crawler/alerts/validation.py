"""Validation of the alerts that the command line and the console receive."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from _byline.crawler.alerts.notifications import create_notifier
from _byline.crawler.alerts.webhooks import decode_secret
from _byline.crawler.errors import CrawlerError
from _byline.crawler.filters import build_page_filter
from _byline.crawler.store.alerts.definitions import Alert, Destination
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.search.query_parser import parse_query
from _byline.crawler.urls import MAX_URL_BYTES
from _byline.extract.page import is_listing

_MAX_NAME_LENGTH = 100
# The name is a segment of the feed's URL, in which ".atom" is the suffix.
_INVALID_NAME = re.compile(r"[/\\]|^\.+$|\.atom$")


def validate_alert(alert: Alert) -> Alert:
    """Return `alert` without surrounding whitespace and unset filters. Raise CrawlerError if it is invalid."""
    name, query = " ".join(alert.name.split()), sanitize_value(alert.query).strip()
    if not 0 < len(name) <= _MAX_NAME_LENGTH or not name.isprintable() or _INVALID_NAME.search(name):
        raise CrawlerError(
            f"Invalid alert name {name[:_MAX_NAME_LENGTH]!r}: expected 1 to {_MAX_NAME_LENGTH} printable characters "
            'without slashes, not ending in ".atom".'
        )
    if parse_query(query) is None:
        raise CrawlerError("The query of an alert must contain a word.")
    # Each story matches once in any case, so `unique` has no effect.
    filters = sanitize_value(
        {key: value for key, value in alert.filters.items() if value not in (None, "", []) and key != "unique"}
    )
    if any(map(is_listing, build_page_filter(**filters).kinds)):
        raise CrawlerError("An alert never matches a listing or a collection. Remove that kind from the filter.")
    destinations = tuple(dict.fromkeys(map(_validate_destination, alert.destinations)))
    secret = sanitize_value(alert.secret or "").strip() or None
    if secret:
        decode_secret(secret)
    return replace(alert, name=name, query=query, filters=filters, destinations=destinations, secret=secret)


def _validate_destination(destination: Destination) -> Destination:
    """Return `destination` without surrounding whitespace. Errors omit the URL, which can contain a secret."""
    url = destination.url.strip()
    if not url.isprintable() or len(url.encode()) > MAX_URL_BYTES:
        raise CrawlerError(f"A destination URL must have at most {MAX_URL_BYTES:,} bytes and no control characters.")
    if destination.kind == "notify":
        create_notifier(url)
    elif not _is_web_url(url):
        raise CrawlerError("The webhook URL is invalid. Expected http://HOST/PATH or https://HOST/PATH.")
    return replace(destination, url=url)


def _is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and " " not in url
    except ValueError:
        return False
