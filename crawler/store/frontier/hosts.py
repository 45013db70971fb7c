"""Per-host throttle state and queue summaries, shared by all workers."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, bindparam, case, func, select, update

from _byline.crawler.store.db.dialects import build_upsert, get_current_time
from _byline.crawler.store.tables.frontier import hosts, robots
from _byline.crawler.urls import get_site


@dataclass(frozen=True, slots=True, kw_only=True)
class ThrottleUpdate:
    """The throttle state of a host after a request. Durations are relative to the end of the request."""

    delay_seconds: float
    slots: int
    consecutive_failures: int = 0
    failing_since: float | None = None
    retry_after_seconds: float = 0.0
    suspension_seconds: float = 0.0
    # The failure reason, or None if the request succeeded.
    error: str | None = None


def get_timestamp(connection: Connection) -> float:
    """Return the database time as a Unix timestamp."""
    return get_current_time(connection).timestamp()


def build_greatest(column: ColumnElement[Any], value: ColumnElement[Any]) -> ColumnElement[Any]:
    """Return SQL for the greater of `column` and `value`, or `value` if `column` is NULL, in either dialect."""
    return case((column > value, column), else_=value)


def _bind_float(name: str) -> ColumnElement[float]:
    return bindparam(name, type_=Double)


_MATCHES_HOST = hosts.c.host == bindparam("host_name")
_UPDATE_QUEUE_SUMMARY = (
    update(hosts)
    .where(_MATCHES_HOST)
    .values(
        max_priority=build_greatest(hosts.c.max_priority, _bind_float("new_priority")),
        waiting_count=hosts.c.waiting_count + bindparam("added_count"),
    )
)
_RELEASE_SLOT = (
    update(hosts)
    .where(_MATCHES_HOST)
    .values(
        active_count=hosts.c.active_count - 1, ready_at=build_greatest(hosts.c.ready_at, _bind_float("new_ready_at"))
    )
)
_RECORD_SUCCESS = _RELEASE_SLOT.values(success_count=hosts.c.success_count + 1)
_RECORD_FAILURE = _RELEASE_SLOT.values(
    error_count=hosts.c.error_count + 1,
    retry_after=build_greatest(hosts.c.retry_after, _bind_float("new_retry_after")),
    suspended_until=build_greatest(hosts.c.suspended_until, _bind_float("new_suspended_until")),
)


def update_queue_summary(connection: Connection, queue_changes: Iterable[tuple[str, float, int]]) -> None:
    """Update `max_priority` and `waiting_count` from `queue_changes`: (host, priority, added count) tuples."""
    totals: dict[str, tuple[float, int]] = {}
    for host, priority, added_count in queue_changes:
        max_priority, total_added = totals.get(host, (priority, 0))
        totals[host] = (max(max_priority, priority), total_added + added_count)
    # Update in host order to reduce deadlocks between workers.
    for host, (max_priority, total_added) in sorted(totals.items()):
        values = {"host_name": host, "new_priority": max_priority, "added_count": total_added}
        if not connection.execute(_UPDATE_QUEUE_SUMMARY, values).rowcount:
            add_host(connection, host)
            connection.execute(_UPDATE_QUEUE_SUMMARY, values)


def add_host(connection: Connection, host: str) -> None:
    connection.execute(
        build_upsert(connection, hosts).on_conflict_do_nothing(), {"host": host, "site": get_site(f"http://{host}/")}
    )


def release_slot(connection: Connection, host: str, throttle_update: ThrottleUpdate | None, now: float) -> None:
    """Release one lease slot of `host`. `throttle_update` is None if no request was sent under the lease."""
    if throttle_update is None:
        connection.execute(_RELEASE_SLOT, {"host_name": host, "new_ready_at": now})
        return
    values = {
        "host_name": host,
        "new_ready_at": now + throttle_update.delay_seconds,
        "delay_seconds": throttle_update.delay_seconds,
        "slots": throttle_update.slots,
        "consecutive_failures": throttle_update.consecutive_failures,
        "failing_since": throttle_update.failing_since,
    }
    if throttle_update.error is None:
        connection.execute(_RECORD_SUCCESS, values | {"last_success_at": now})
    else:
        deadlines = {
            "new_retry_after": throttle_update.retry_after_seconds and now + throttle_update.retry_after_seconds,
            "new_suspended_until": throttle_update.suspension_seconds and now + throttle_update.suspension_seconds,
        }
        connection.execute(
            _RECORD_FAILURE, values | deadlines | {"last_error": throttle_update.error, "last_error_at": now}
        )


def limit_to_one_slot(connection: Connection, host: str) -> None:
    """Allow only one concurrent lease on `host` until its next request completes."""
    connection.execute(update(hosts).where(hosts.c.host == host).values(slots=1))


def limit_all_to_one_slot(connection: Connection) -> None:
    """Reset all hosts to one slot, because a new run may have a delay where the previous run had none."""
    connection.execute(update(hosts).where(hosts.c.slots > 1).values(slots=1))


def release_abandoned_slots(connection: Connection, host: str, lease_count: int, min_delay_seconds: float) -> None:
    """Release `lease_count` slots of `host` and restart its delay, because the last request time is unknown."""
    ready_at = get_timestamp(connection) + build_greatest(
        hosts.c.delay_seconds, bindparam("min_delay", min_delay_seconds, type_=Double)
    )
    connection.execute(
        update(hosts)
        .where(hosts.c.host == host)
        .values(active_count=hosts.c.active_count - lease_count, ready_at=build_greatest(hosts.c.ready_at, ready_at))
    )


def suspend_site(connection: Connection, site: str, duration_seconds: float) -> None:
    connection.execute(
        update(hosts).where(hosts.c.site == site).values(suspended_until=get_timestamp(connection) + duration_seconds)
    )


def reset_host_failures(connection: Connection, condition: ColumnElement[bool]) -> None:
    """Clear the failure count and the suspension of the hosts that match `condition`."""
    is_failing = (hosts.c.consecutive_failures > 0) | (hosts.c.suspended_until > 0)
    connection.execute(
        update(hosts)
        .where(condition, is_failing)
        .values(suspended_until=0.0, consecutive_failures=0, failing_since=None)
    )


class StoredRobots(NamedTuple):
    """The robots.txt and the TDMRep rules of an origin. `tdmrep` is None if release 0.1 stored the row."""

    content: str
    age_seconds: float
    tdmrep: str | None


def load_robots(connection: Connection, origin: str) -> StoredRobots | None:
    row = connection.execute(select(robots).where(robots.c.origin == origin)).first()
    return None if row is None else StoredRobots(row.content, get_timestamp(connection) - row.fetched_at, row.tdmrep)


def save_robots(connection: Connection, origin: str, content: str, tdmrep: str = "") -> None:
    values = {"content": content, "tdmrep": tdmrep, "fetched_at": get_timestamp(connection)}
    statement = build_upsert(connection, robots).values(origin=origin, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["origin"], set_=values))


def describe_suspended_hosts(connection: Connection, condition: ColumnElement[bool], limit: int) -> list[str]:
    """Return a message for up to `limit` hosts whose waiting URLs are blocked by Retry-After or a suspension."""
    until = build_greatest(hosts.c.retry_after, hosts.c.suspended_until).label("until")
    suspended_hosts = (
        select(hosts, until)
        .where(condition, hosts.c.max_priority.is_not(None), until > get_timestamp(connection))
        .order_by(hosts.c.host)
    )
    return [
        f"{row.host}: "
        + (
            f"Retry-After, until {_format_utc(row.until)}"
            if row.until == row.retry_after
            else row.last_error or "suspended"
        )
        for row in connection.execute(suspended_hosts.limit(limit))
    ]


def _format_utc(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(timestamp))


def count_waiting_urls(connection: Connection, condition: ColumnElement[bool]) -> int:
    return int(
        connection.scalar(select(func.sum(hosts.c.waiting_count)).where(condition, hosts.c.max_priority.is_not(None)))
        or 0
    )
