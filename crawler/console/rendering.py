"""The Jinja environment and its formatting filters. All template values are autoescaped."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from _byline.crawler.console import charts
from _byline.crawler.console.advice import get_advice
from _byline.crawler.terminal import format_count, sanitize_for_terminal

_WEB_URL = re.compile(r"https?://[^\s/\\]", re.IGNORECASE)
_TIME_UNITS = ((86400 * 365, "year"), (86400 * 30, "month"), (86400, "day"), (3600, "hour"), (60, "minute"))


def render_template(request: Request, template: str, *, status_code: int = 200, **values: Any) -> HTMLResponse:
    """Return `template` rendered with `values` as an HTML response to `request`."""

    def build_url(path: str = request.scope["path"], **changes: object) -> str:
        """Return `path` with the current query parameters, updated by `changes`. Empty parameters are omitted."""
        parameters = {name: value for name, value in (dict(request.query_params) | changes).items() if value}
        return f"{path}?{urlencode(parameters)}".rstrip("?")

    section = request.scope["path"].split("/")[1]
    return HTMLResponse(
        _TEMPLATES.get_template(template).render(values, build_url=build_url, section=section), status_code
    )


def _format_date(value: date | str | None) -> str:
    """Format the date `value` at its own precision, without time zone conversion."""
    if not isinstance(value, str):
        return charts.format_day(value) if value else ""
    try:
        return (
            f"{date.fromisoformat(f'{value}-01'):%b %Y}"
            if len(value) == 7
            else _format_date(date.fromisoformat(value[:10]))
        )
    except ValueError:
        return value


def _format_datetime(value: datetime | str) -> str:
    """Format `value` with its time and time zone, if it has them."""
    if isinstance(value, str):
        return _format_datetime(datetime.fromisoformat(value)) if "T" in value else _format_date(value)
    return f"{_format_date(value)}, {value:%H:%M %Z}".rstrip().replace("UTC+", "+").replace("UTC-", "−")


def _format_relative_time(timestamp: datetime) -> str:
    seconds = (timestamp - datetime.now(UTC)).total_seconds()
    for unit_seconds, unit in _TIME_UNITS:
        if abs(seconds) >= unit_seconds:
            duration = format_count(round(abs(seconds) / unit_seconds), unit)
            return f"in {duration}" if seconds > 0 else f"{duration} ago"
    return "in under a minute" if seconds > 0 else "just now"


def _format_url(url: str) -> str:
    """Return `url` for display: percent-decoded and without its scheme."""
    return sanitize_for_terminal(unquote(re.sub(r"(?i)^https?://", "", url)))


def _split_highlights(text: str, highlights: Iterable[tuple[int, int]]) -> list[tuple[str, bool]]:
    """Split `text` at the (start, end) offsets in `highlights`, and return (segment, is_highlighted) pairs."""
    offsets = [0, *(index for highlight in highlights for index in highlight), len(text)]
    return [(text[offsets[index] : offsets[index + 1]], index % 2 == 1) for index in range(len(offsets) - 1)]


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    format_number="{:,}".format,
    format_percent="{:.0%}".format,
    format_count=format_count,
    format_date=_format_date,
    format_datetime=_format_datetime,
    format_relative_time=_format_relative_time,
    format_url=_format_url,
    get_advice=get_advice,
    split_highlights=_split_highlights,
    to_options=lambda values: {value: value for value in values},
    build_timeline=charts.build_timeline,
    format_curve_points=charts.format_curve_points,
)
_TEMPLATES.tests["web_url"] = lambda url: isinstance(url, str) and bool(_WEB_URL.match(url))
