"""Parsing of the timestamps in feeds, sitemaps and archives."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

_MAX_LENGTH = 80
# The profile of ISO 8601 that sitemaps, Atom and WARC specify (W3C-DTF), which `fromisoformat` reads quickly.
_W3C_DATETIME = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
# Rewrites of machine formats that do not occur in page text, to ones that the date scanner reads.
_REWRITES = (
    # Two-digit years (RFC 822).
    (re.compile(r"(\d[ -][A-Z]{3,9}[ -])([0-6]\d)(?= \d\d?:|$)"), r"\g<1>20\2"),
    (re.compile(r"(\d[ -][A-Z]{3,9}[ -])([7-9]\d)(?= \d\d?:|$)"), r"\g<1>19\2"),
    # The year after the time (asctime).
    (re.compile(r"([A-Z]{3} \d\d?) (\d\d?:\d\d:\d\d(?: \S+)?) (\d{4})$"), r"\1 \3 \2"),
    # An offset after a time without seconds, which in text would be a time range.
    (re.compile(r"( \d\d?:\d\d)( ?-\d)"), r"\1:00\2"),
    # A day with an offset (xsd:date).
    (re.compile(r"^(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)$"), r"\1"),
    (re.compile(r" UT$"), " UTC"),
)


class ParsedTimestamp(NamedTuple):
    """A timestamp in UTC for scheduling, and in ISO 8601 with its original offset and precision."""

    utc: datetime
    iso: str


def parse_timestamp(text: str | None) -> ParsedTimestamp | None:
    """Parse `text` as the dates of pages are parsed, or return None. A value without an offset is treated as UTC."""
    if not text or len(text) > _MAX_LENGTH:
        return None
    try:
        timestamp = _parse_w3c_datetime(text) or _scan_timestamp(text)
    except ValueError, OverflowError:
        return None
    # Software writes year 1 or 1970 for a missing date.
    return timestamp if timestamp and timestamp.utc.year > 1970 else None


def _parse_w3c_datetime(text: str) -> ParsedTimestamp | None:
    if _W3C_DATETIME.fullmatch(text):
        return _build_timestamp(text)
    if match := _YEAR_OR_MONTH.fullmatch(text):
        return ParsedTimestamp(datetime(int(match[1]), int(match[2] or 1), 1, tzinfo=UTC), text)
    return None


def _scan_timestamp(text: str) -> ParsedTimestamp | None:
    # Imported lazily: a process that only reads archives does not load the extraction code.
    from _byline.extract.inference.models import get_default_models
    from _byline.extract.metadata.dates.calendar import get_calendar
    from _byline.extract.metadata.dates.scanner import DateFormat, DateScanner

    text = " ".join(text.upper().split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    match = DateScanner(get_calendar(None, get_default_models()), None, None).parse_value(text)
    # 05/01/2026 is ambiguous, and a wrong date could exclude the page from a crawl.
    if match is None or match.swapped_day:
        return None
    iso_text = match.timestamp.isoformat()
    return _parse_w3c_datetime(iso_text[: len("2026-05")] if match.format == DateFormat.NO_DAY else iso_text)


def _build_timestamp(iso_text: str) -> ParsedTimestamp:
    parsed = datetime.fromisoformat(iso_text)
    utc = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return ParsedTimestamp(utc, parsed.isoformat(timespec="seconds") if "T" in iso_text else iso_text)
