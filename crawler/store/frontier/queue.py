"""Insertion of new URLs into the frontier, and requeueing of known URLs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, exists, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.frontier import hosts as host_rows
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.store.tables.frontier import FrontierState, frontier, hosts, seeds, sites
from _byline.crawler.store.tables.pages import former_urls, originals, pages
from _byline.crawler.urls import get_host

# Base priorities are between 0 and 2. Revisits and newly published URLs get MIN_RECRAWL_PRIORITY added. A recrawl
# leases nothing below it, which excludes the site's archive.
MIN_RECRAWL_PRIORITY = 10.0
LISTING_PRIORITY = MIN_RECRAWL_PRIORITY + 3
SITEMAP_PRIORITY = MIN_RECRAWL_PRIORITY + 4
FEED_PRIORITY = MIN_RECRAWL_PRIORITY + 5
SEED_PRIORITY = MIN_RECRAWL_PRIORITY + 6
# The entries of a seed feed that are on other sites.
EXTERNAL_ENTRY_PRIORITY = MIN_RECRAWL_PRIORITY + 7
# Rows per statement: well below both databases' parameter limits, and a few milliseconds of work.
BATCH_SIZE = 1000

CONTINUATION_REASON = "part of an article"
OFF_SITE_REASON = "off site"
DISALLOWED_REASON = "disallowed by robots.txt"
IS_WAITING = frontier.c.state == "waiting"
# The states of a URL whose last visit stored nothing, if its `unavailable_since` is set.
UNAVAILABLE_STATES = ("done", "moved", "gone", "failed", "skipped")
_UNVISITED_STATES = ("waiting", "filtered", "trap")


@dataclass(slots=True, kw_only=True)
class FrontierEntry:
    """A URL to add to the frontier. See the `frontier` table for the meaning of the fields."""

    url: str
    priority: float
    depth: int
    role: str = "page"
    state: FrontierState = "waiting"
    reason: str | None = None
    listed: bool = False
    date: float | None = None
    modified: float | None = None
    hints: dict[str, Any] | None = None
    data: Any = None
    feed_site: str | None = None
    # If True, a URL that is not in the frontier yet is treated as newly published.
    new_if_unknown: bool = False

    def to_columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__ if name != "new_if_unknown"}


_SELECT_EXISTING = select(
    *frontier.c["id", "url", "host", "state", "priority", "depth", "listed", "modified", "modification_pending"],
    *frontier.c["visited_at", "unavailable_since"],
).where(frontier.c.url.in_(bindparam("urls", expanding=True)))
# False for an entry of a paused site's feed, unless the entry's own site has seeds.
_HAS_ACTIVE_SOURCE = (
    frontier.c.feed_site.is_(None)
    | ~exists().where(sites.c.site == frontier.c.feed_site, sites.c.paused)
    | exists().where(hosts.c.host == frontier.c.host, seeds.c.site == hosts.c.site)
)
_UPDATE_IF_STATE_UNCHANGED = update(frontier).where(
    frontier.c.id == bindparam("row_id"), frontier.c.state == bindparam("expected_state")
)


def split_into_batches[T](items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH_SIZE] for start in range(0, len(items), BATCH_SIZE))


def enqueue_urls(connection: Connection, entries: Sequence[FrontierEntry], *, overwrite: bool = False) -> list[str]:
    """Insert the unknown URLs of `entries` and return them. Update known URLs with new information.

    A waiting URL keeps the higher of the two priorities, or takes the entry's priority if `overwrite` is set.
    """
    new_urls: list[str] = []
    queue_changes: list[tuple[str, float, int]] = []
    # Insert in URL order, so that workers that add the same URLs block instead of deadlocking.
    for batch in split_into_batches(sorted(entries, key=lambda entry: entry.url)):
        existing_rows = {
            row.url: row for row in connection.execute(_SELECT_EXISTING, {"urls": [entry.url for entry in batch]})
        }
        rows = [_build_row(entry) for entry in batch if entry.url not in existing_rows]
        if rows:
            connection.execute(build_upsert(connection, frontier).on_conflict_do_nothing(), rows)
            new_urls += [row["url"] for row in rows]
            queue_changes += [(row["host"], row["priority"], 1) for row in rows if row["state"] == "waiting"]
            for host in sorted({row["host"] for row in rows if row["state"] != "waiting"}):
                host_rows.add_host(connection, host)
        for entry in batch:
            row = existing_rows.get(entry.url)
            if row is None or not (frontier_update := _compute_entry_update(row, entry, overwrite)):
                continue
            values = frontier_update.to_row()
            updated_count = connection.execute(
                _UPDATE_IF_STATE_UNCHANGED, {"row_id": row.id, "expected_state": row.state, **values}
            ).rowcount
            if updated_count and frontier_update.state == "waiting":
                queue_changes.append((row.host, values.get("priority", row.priority), int(row.state != "waiting")))
    host_rows.update_queue_summary(connection, queue_changes)
    return new_urls


def _build_row(entry: FrontierEntry) -> dict[str, Any]:
    row = entry.to_columns() | {"host": get_host(entry.url)}
    if entry.new_if_unknown:
        row["priority"] = to_recrawl_priority(entry.priority)
    return row


def to_recrawl_priority(priority: float) -> float:
    """Return `priority` raised into the range that a recrawl leases."""
    return priority + MIN_RECRAWL_PRIORITY if priority < MIN_RECRAWL_PRIORITY else priority


def _compute_entry_update(row: Row[Any], entry: FrontierEntry, overwrite: bool) -> FrontierUpdate | None:
    """Return the update that `entry` makes to the existing `row`, or None if it adds no information."""
    if row.unavailable_since is not None and row.visited_at is not None and row.state in UNAVAILABLE_STATES:
        # A feed or sitemap that lists a lost page requeues it once, and again for each later modification date.
        has_later_date = entry.modified is not None and entry.modified > max(row.modified or 0, row.unavailable_since)
        if not (entry.listed and entry.state == "waiting") or (row.modification_pending and not has_later_date):
            return None
        return _build_modification_update(row, entry)
    if row.state == "done":
        is_modified_since_visit = entry.modified not in (None, row.modified) and entry.modified > row.visited_at
        if not is_modified_since_visit or row.modification_pending or entry.state != "waiting":
            return None
        return _build_modification_update(row, entry)
    if row.state not in _UNVISITED_STATES or row.visited_at is not None:
        return None
    has_lower_depth = entry.depth < row.depth
    has_new_metadata = entry.listed and (not row.listed or (entry.hints or {}).get("authors"))
    has_new_priority = entry.priority > row.priority or (
        overwrite and entry.priority != row.priority < MIN_RECRAWL_PRIORITY
    )
    if not (has_lower_depth or has_new_metadata or has_new_priority):
        return None
    result = FrontierUpdate(state=row.state)
    if has_lower_depth:
        result = replace(result, depth=entry.depth)
    if has_new_metadata:
        result = replace(result, listed=True, date=entry.date, modified=entry.modified, hints=entry.hints)
    if has_new_priority:
        result = replace(result, priority=entry.priority, data=entry.data)
    if entry.feed_site and (has_new_priority or has_new_metadata):
        result = replace(result, feed_site=entry.feed_site)
    # A lower depth or new metadata may invalidate the rejection. The URL is checked again when it is leased.
    if row.state != "waiting" and entry.state == "waiting" and (has_lower_depth or has_new_metadata):
        result = replace(result, state="waiting", reason=None)
    return result


def _build_modification_update(row: Row[Any], entry: FrontierEntry) -> FrontierUpdate:
    result = FrontierUpdate(state="waiting", due_at=None, modification_pending=True, modified=entry.modified)
    if entry.priority >= EXTERNAL_ENTRY_PRIORITY:
        return replace(result, priority=entry.priority, feed_site=entry.feed_site)
    return replace(result, priority=to_recrawl_priority(row.priority))


def requeue_urls(
    connection: Connection, *conditions: ColumnElement[bool], boost_priority: bool = False, **values: Any
) -> int:
    """Set the rows that match `conditions` to "waiting" and return their count. They must not be waiting or leased."""
    if boost_priority:
        is_low_priority = frontier.c.priority < MIN_RECRAWL_PRIORITY
        values["priority"] = case(
            (is_low_priority, frontier.c.priority + MIN_RECRAWL_PRIORITY), else_=frontier.c.priority
        )
    statement = update(frontier).where(*conditions).values(state="waiting", due_at=None, **values)
    rows = connection.execute(statement.returning(frontier.c.host, frontier.c.priority)).all()
    host_rows.update_queue_summary(connection, ((host, priority, 1) for host, priority in rows))
    return len(rows)


def requeue_retries(connection: Connection) -> int:
    return requeue_urls(
        connection, frontier.c.state == "retry", frontier.c.due_at <= host_rows.get_timestamp(connection)
    )


def requeue_due_urls(connection: Connection, due_before: float | None = None) -> int:
    """Requeue up to BATCH_SIZE URLs that are due by `due_before` (default: now), and return their count."""
    is_due = frontier.c.due_at <= (host_rows.get_timestamp(connection) if due_before is None else due_before)
    due_ids = (
        select(frontier.c.id).where(is_due, _HAS_ACTIVE_SOURCE).limit(BATCH_SIZE).with_for_update(skip_locked=True)
    )
    return requeue_urls(connection, frontier.c.id.in_(due_ids), boost_priority=True)


def requeue_disallowed_urls(connection: Connection, host: str) -> None:
    """Requeue the URLs of `host` that its previous robots.txt disallowed."""
    is_disallowed = (
        (frontier.c.state == "skipped") & (frontier.c.host == host) & (frontier.c.reason == DISALLOWED_REASON)
    )
    requeue_urls(connection, is_disallowed, frontier.c.visited_at.is_not(None), boost_priority=True)
    requeue_urls(connection, is_disallowed)


def requeue_former_urls(connection: Connection, url: str) -> None:
    """Requeue the URLs from which the page at `url` moved, in case the move was reverted."""
    page_urls = select(former_urls.c.url).join(pages).where(pages.c.url == url)
    requeue_urls(connection, frontier.c.url.in_(page_urls), frontier.c.state == "moved", boost_priority=True)


def clear_pruned_validators(connection: Connection) -> None:
    """Make the next request for each page without a capture unconditional, so that it restores the capture."""
    pruned_urls = select(pages.c.url).where(~exists().where(originals.c.page_id == pages.c.id))
    has_validators = frontier.c.etag.is_not(None) | frontier.c.last_modified.is_not(None)
    statement = update(frontier).where(has_validators, frontier.c.url.in_(pruned_urls))
    connection.execute(statement.values(etag=None, last_modified=None))


def make_all_due(connection: Connection) -> None:
    now = host_rows.get_timestamp(connection)
    connection.execute(update(frontier).where(frontier.c.due_at > now).values(due_at=now))


def cap_recrawl_intervals(connection: Connection, host: str, max_interval_seconds: float) -> None:
    """Reschedule the revisits on `host` that are due later than `max_interval_seconds` after their last visit."""
    max_due_at = frontier.c.visited_at + max_interval_seconds
    exceeds_interval = (frontier.c.state == "done") & (frontier.c.host == host) & (frontier.c.due_at > max_due_at)
    connection.execute(update(frontier).where(exceeds_interval).values(due_at=max_due_at))


def list_hosts(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(hosts.c.host)).all()


def get_url_state(connection: Connection, url: str) -> str | None:
    state: str | None = connection.scalar(select(frontier.c.state).where(frontier.c.url == url))
    return state


def is_stored_continuation(connection: Connection, url: str) -> bool:
    """Return True if `url` was stored as a continuation page of another page."""
    return bool(connection.scalar(select(frontier.c.reason == CONTINUATION_REASON).where(frontier.c.url == url)))


def set_url_state(connection: Connection, url: str, frontier_update: FrontierUpdate) -> None:
    """Apply `frontier_update` to a redirect target or continuation `url` that was fetched under another lease."""
    values = frontier_update.to_row()
    host = get_host(url)
    host_rows.add_host(connection, host)
    new_row = {"url": url, "host": host, "priority": 0.0, "role": "page", "depth": 0, **values}
    if connection.execute(
        build_upsert(connection, frontier).on_conflict_do_nothing().returning(frontier.c.id), new_row
    ).first():
        return
    row = connection.execute(select(frontier).where(frontier.c.url == url).with_for_update()).one()
    if row.state == "leased":
        # The lease holder sets the final state. It can read this reason.
        connection.execute(update(frontier).where(frontier.c.id == row.id).values(reason=values.get("reason")))
        return
    changes = {**values, "host": host, "redirect_chain": None, "depth": min(row.depth, new_row["depth"])}
    connection.execute(update(frontier).where(frontier.c.id == row.id).values(changes))
    if row.state == "waiting":
        connection.execute(
            update(hosts).where(hosts.c.host == row.host).values(waiting_count=hosts.c.waiting_count - 1)
        )


def update_priorities(connection: Connection, priorities: Mapping[int, float]) -> None:
    """Set the priorities of waiting rows from `priorities`, which is keyed by frontier id."""
    for ids in split_into_batches(sorted(priorities)):
        connection.execute(
            _UPDATE_IF_STATE_UNCHANGED,
            [{"row_id": row_id, "expected_state": "waiting", "priority": priorities[row_id]} for row_id in ids],
        )
        rows = connection.execute(
            select(frontier.c.host, frontier.c.priority, frontier.c.state).where(frontier.c.id.in_(ids))
        )
        host_rows.update_queue_summary(
            connection, [(host, priority, 0) for host, priority, state in rows if state == "waiting"]
        )
