"""The queue of stored pages that have not been matched against the alerts yet."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, RowMapping, bindparam, delete, exists, func, insert, select

from _byline.crawler.store.frontier.queue import MIN_RECRAWL_PRIORITY
from _byline.crawler.store.reports.counts import INTERSTITIAL_FLAGS
from _byline.crawler.store.tables.alerts import alert_queue, alerts
from _byline.crawler.store.tables.base import IdType, UtcDateTime
from _byline.crawler.store.tables.counts import day_counts
from _byline.crawler.store.tables.frontier import frontier
from _byline.crawler.store.tables.pages import pages
from _byline.extract.page import is_home_page, is_listing

# An article counts as new for this long after its publication, and an edit can make it match for this long.
NEW_ARTICLE_PERIOD = timedelta(days=7)
# A change in these columns can make a stored page match.
MATCHED_COLUMNS = frozenset({"title", "authors", "text", "kind", "flags", "published"})

_ENQUEUE_PAGE = insert(alert_queue).from_select(
    ["page_id", "queued_at"],
    select(bindparam("page", type_=IdType), bindparam("now", type_=UtcDateTime)).where(exists(select(alerts.c.id))),
)
_SELECT_QUEUED = select(alert_queue).where(alert_queue.c.queued_at <= bindparam("before")).order_by(alert_queue.c.id)
_SELECT_PAGES = (
    select(
        *pages.c["id", "url", "site", "kind", "language", "flags", "title", "authors", "text", "published"],
        *pages.c["published_utc", "dated", "duplicate_of", "copy_of"],
        func.coalesce(frontier.c.date, frontier.c.modified).label("listed_timestamp"),
        frontier.c.priority,
    )
    .outerjoin(frontier, frontier.c.url == pages.c.url)
    .where(pages.c.id.in_(bindparam("ids")))
    .order_by(pages.c.id)
)


def is_alertable(row: Mapping[Any, Any]) -> bool:
    """Return True if the page `row` is an article. A page of another kind counts if it is dated and not a listing."""
    if is_listing(row["kind"]) or not INTERSTITIAL_FLAGS.isdisjoint(row["flags"]):
        return False
    is_article = row["kind"] == "article"
    return bool(is_article and row["published"] if is_home_page(row["url"]) else is_article or row["published"])


def enqueue_page(connection: Connection, row: Mapping[Any, Any], now: datetime) -> None:
    """Queue the new or edited page `row` for matching, if any alert exists."""
    if is_alertable(row):
        connection.execute(_ENQUEUE_PAGE, {"page": row["id"], "now": now})


def has_queued_pages(connection: Connection, before: datetime) -> bool:
    return connection.execute(_SELECT_QUEUED.limit(1), {"before": before}).first() is not None


def dequeue_pages(connection: Connection, before: datetime, limit: int) -> list[tuple[RowMapping, datetime]]:
    """Remove up to `limit` entries that were queued by `before`. Return each article among them with that time."""
    entries = connection.execute(_SELECT_QUEUED.limit(limit), {"before": before}).all()
    connection.execute(delete(alert_queue).where(alert_queue.c.id.in_([entry.id for entry in entries])))
    queued_times = {entry.page_id: entry.queued_at for entry in entries}
    rows = connection.execute(_SELECT_PAGES, {"ids": list(queued_times)}).mappings()
    return [(row, queued_times[row["id"]]) for row in rows if is_alertable(row)]


def estimate_publication_time(row: RowMapping, *, is_backfill: bool) -> datetime:
    """Return when the dequeued page `row` was published, by its own date, its feed or sitemap, or its first fetch.

    `is_backfill` means that the run fetches archives, so an undated URL that no feed or listing announced is old.
    """
    dated: datetime = row["dated"]
    if row["published_utc"]:
        return dated
    if row["listed_timestamp"] is not None:
        return min(dated, datetime.fromtimestamp(max(row["listed_timestamp"], 0), UTC))
    is_archive_url = is_backfill and row["priority"] is not None and row["priority"] < MIN_RECRAWL_PRIORITY
    return datetime.min.replace(tzinfo=UTC) if is_archive_url else dated


def get_first_fetch_time(connection: Connection, site: str) -> datetime:
    """Return the end of the UTC day on which the first stored page of `site` was fetched."""
    query = select(func.min(day_counts.c.day)).where(day_counts.c.site == site, day_counts.c.pages > 0)
    return datetime.combine(connection.execute(query).scalar_one(), datetime.max.time(), UTC)
