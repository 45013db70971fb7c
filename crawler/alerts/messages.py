"""The message that describes one match."""

import uuid
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from _byline.crawler.store.alerts.definitions import Alert
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.search.query import And, Query
from _byline.crawler.store.search.snippets import build_snippet


def build_message(
    alert: Alert, query: Query, page: Mapping[Any, Any], now: datetime, *, is_test: bool = False
) -> Message:
    """Return the message for a match of `alert`, whose parsed query is `query`, in the row `page`."""
    snippet = build_snippet(page["text"], query, page["language"])
    return Message(
        id=str(uuid.uuid4()),
        type="alert.test" if is_test else "alert.match",
        alert=alert.name,
        query=alert.query,
        matched_at=now.isoformat(timespec="seconds"),
        title=page["title"],
        authors=[author["name"] for author in page["authors"]],
        published=page["published"],
        url=page["url"],
        site=page["site"],
        language=page["language"],
        passage=snippet.text,
        marks=list(snippet.marks),
    )


def build_test_message(alert: Alert, now: datetime) -> Message:
    """Return a message of the type "alert.test" with sample values."""
    page = {
        "title": "Test message from byline",
        "authors": [{"name": "byline"}],
        "published": now.date().isoformat(),
        "url": "https://example.org/",
        "site": "example.org",
        "language": "en",
        "text": "This destination works. A real message has the matching passage of an article here.",
    }
    return build_message(alert, And(()), page, now, is_test=True)
