"""Parsing of response header fields."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from w3lib.html import get_meta_refresh

from _byline.crawler.urls import resolve_location_header, resolve_request_url

# A field name is a token (RFC 9110, 5.1). Browsers skip a line that has any other name.
FIELD_NAME = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
# The limit of the standard library's HTTP client. Content-Security-Policy and Link headers reach 20 KB.
MAX_HEADER_LINE_BYTES = 65536
# Prevents a Retry-After date with a wrong year from suspending a host indefinitely.
_MAX_RETRY_AFTER_SECONDS = 7 * 86400.0
# A refresh with a longer delay leaves time to read the page, so it is not a redirect.
_MAX_REFRESH_SECONDS = 5
_REFRESH_SEARCH_BYTES = 4096
# The "shared declarative refresh steps" of the HTML standard.
_REFRESH_HEADER = re.compile(rb"""(?i)\s*(\d{1,9})[\d.]*[\s;,]++(?:url\s*=\s*)?+(?:'([^']+)|"([^"]+)|(.+))""")


def join_header_values(name: str, values: Sequence[str]) -> str:
    """Return the `values` of the repeated header `name` as one value with the same meaning (RFC 9110, 5.3)."""
    if name.lower() == "x-robots-tag" and any(":" in value for value in values[:-1]):
        # A user agent prefix applies up to the end of its line, so the next line must reset it.
        return ", robots: all, ".join(values)
    return ", ".join(values)


def get_refresh_url(header: bytes | None, body: bytes, url: str) -> str | None:
    """Return the target of an immediate refresh, from the Refresh `header` or else a meta element in `body`."""
    if header and (match := _REFRESH_HEADER.match(header)):
        is_immediate = int(match[1]) <= _MAX_REFRESH_SECONDS
        return resolve_location_header(match[2] or match[3] or match[4], url) if is_immediate else None
    head = body[:_REFRESH_SEARCH_BYTES]
    if b"refresh" not in head.lower():
        return None
    try:
        delay_seconds, target = get_meta_refresh(head.decode(errors="replace"), url)
    except ValueError:
        return None
    return resolve_request_url(target, url) if target and (delay_seconds or 0) <= _MAX_REFRESH_SECONDS else None


def parse_retry_after(value: str | None, date_header: str | None = None) -> float:
    """Return the seconds requested by the Retry-After header `value`, or 0 if it is missing or invalid.

    An HTTP date is measured from `date_header`, the response's Date header, to cancel clock skew.
    """
    value = (value or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        seconds = float(value)
    elif retry_at := _parse_http_date(value):
        seconds = (retry_at - (_parse_http_date(date_header or "") or datetime.now(UTC))).total_seconds()
    else:
        seconds = 0.0
    return min(max(seconds, 0.0), _MAX_RETRY_AFTER_SECONDS)


def _parse_http_date(value: str) -> datetime | None:
    try:
        parsed_date = parsedate_to_datetime(value)
    except ValueError, OverflowError:
        return None
    return parsed_date if parsed_date.tzinfo else parsed_date.replace(tzinfo=UTC)
