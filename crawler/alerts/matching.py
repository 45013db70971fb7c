"""Matching of queued pages against all alerts."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from typing import Any

from sqlalchemy import Connection, RowMapping

from _byline.crawler.alerts.messages import build_message
from _byline.crawler.filters import build_page_filter, split_option_values
from _byline.crawler.store.alerts import matches, queue
from _byline.crawler.store.alerts.definitions import Alert, get_alerts_version, load_alerts, lock_alerts
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.search.index import IndexedTerms
from _byline.crawler.store.search.matcher import QueryMatcher
from _byline.crawler.store.search.query import And, Attribute, Or, Query
from _byline.crawler.store.search.query_parser import parse_query

# Pages per transaction, which holds SQLite's write lock for about 30 ms.
_BATCH_SIZE = 50


class AlertMatcher:
    """Turns queued pages into matches and outbox rows. `is_backfill` means that the run fetches archives."""

    def __init__(self, *, is_backfill: bool = False) -> None:
        self._is_backfill = is_backfill
        self._version: tuple[Any, ...] | None = None
        self._alerts: dict[int, Alert] = {}
        self._queries: dict[int, Query] = {}
        self._start_points: dict[int, tuple[int, datetime]] = {}
        self._matcher = QueryMatcher(self._queries)

    def refresh_alerts(self, connection: Connection) -> None:
        """Load the alerts if they changed. Call this before `match_batch` too, so that parsing holds no lock."""
        if (version := get_alerts_version(connection)) == self._version:
            return
        alerts = load_alerts(connection)
        self._queries = {
            key: self._queries[key] if self._alerts.get(key) == alert else _build_query(alert)
            for key, alert in alerts.items()
        }
        self._alerts, self._start_points = alerts, matches.load_start_points(connection)
        self._matcher, self._version = QueryMatcher(self._queries), version

    def match_batch(self, connection: Connection, before: datetime) -> int:
        """Match one batch of the pages queued by `before` in the caller's write transaction. Count the matches."""
        lock_alerts(connection)
        self.refresh_alerts(connection)
        pages_by_alert: defaultdict[int, list[RowMapping]] = defaultdict(list)
        for alert_id, page in self._iter_candidates(connection, before):
            pages_by_alert[alert_id].append(page)
        if not pages_by_alert:
            return 0
        story_ids = {
            page["id"]: page["duplicate_of"] or page["id"] for rows in pages_by_alert.values() for page in rows
        }
        matched_stories = matches.list_matched_stories(connection, set(story_ids.values()))
        accepted = []
        for alert_id, pages in pages_by_alert.items():
            for page in _apply_filters(connection, self._alerts[alert_id], pages):
                if (alert_id, story_ids[page["id"]]) not in matched_stories:
                    matched_stories.add((alert_id, story_ids[page["id"]]))
                    accepted.append((page, alert_id))
        now = get_current_time(connection)
        new_matches = [
            matches.Match(
                alert_id,
                page["id"],
                story_ids[page["id"]],
                now,
                build_message(self._alerts[alert_id], self._queries[alert_id], page, now),
            )
            for page, alert_id in sorted(accepted, key=lambda pair: (pair[0]["id"], pair[1]))
        ]
        if new_matches:
            matches.insert_matches(connection, new_matches)
        return len(new_matches)

    def _iter_candidates(self, connection: Connection, before: datetime) -> Iterator[tuple[int, RowMapping]]:
        """Dequeue a batch. Yield (alert id, page) for each page that matches an alert's query and is new to it."""
        get_first_fetch_time = cache(partial(queue.get_first_fetch_time, connection))
        for page, queued_at in queue.dequeue_pages(connection, before, _BATCH_SIZE):
            published_at = queue.estimate_publication_time(page, is_backfill=self._is_backfill)
            is_recent = published_at >= queued_at - queue.NEW_ARTICLE_PERIOD
            # An older article is not from the archive if it appeared between two crawls of its site.
            if not is_recent and published_at <= get_first_fetch_time(page["site"]):
                continue
            for alert_id in self._matcher.find_matches(IndexedTerms.from_row(page), page["language"]):
                last_page_id, created_at = self._start_points[alert_id]
                is_stored_later = min(page["id"], page["copy_of"] or page["id"]) > last_page_id
                if is_stored_later and (is_recent or published_at >= created_at):
                    yield alert_id, page


def _split_filters(alert: Alert) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the filters of `alert` that can become part of its query, and those that need a SQL statement."""
    # Part of a site's name is resolved against the stored sites.
    has_domains = all("." in site for site in split_option_values(alert.filters.get("site")))
    sql_filters = dict(alert.filters)
    names = ("site", "language") if has_domains else ("language",)
    return {name: sql_filters.pop(name, None) for name in names}, sql_filters


def _build_query(alert: Alert) -> Query:
    """Return the query of `alert`, restricted to its sites and languages."""
    query = parse_query(alert.query)
    assert query is not None
    page_filter = build_page_filter(**_split_filters(alert)[0])
    restrictions = (
        Or(tuple(Attribute("site", site) for site in page_filter.sites)),
        Or(tuple(Attribute("language", language) for language in page_filter.languages)),
    )
    return And((*(restriction for restriction in restrictions if restriction.operands), query))


def _apply_filters(connection: Connection, alert: Alert, pages: list[RowMapping]) -> list[RowMapping]:
    _, filters = _split_filters(alert)
    if not filters:
        return pages
    page_ids = {page["id"] for page in pages}
    # The bounds are applied separately, because a relative `since` eventually passes a fixed `until`.
    if until := filters.pop("until", None):
        page_ids = matches.filter_page_ids(connection, page_ids, build_page_filter(until=until))
    page_ids = matches.filter_page_ids(connection, page_ids, build_page_filter(**filters))
    return [page for page in pages if page["id"] in page_ids]
