"""Acquisition and completion of URL leases, subject to host throttling and page quotas."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    bindparam,
    case,
    exists,
    func,
    literal,
    null,
    select,
    update,
)

from _byline.crawler.store.frontier import hosts as host_rows
from _byline.crawler.store.frontier.queue import IS_WAITING, MIN_RECRAWL_PRIORITY
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.store.tables.frontier import frontier, hosts, quotas, sites

# A crawl waits for a Retry-After or a host delay up to these limits. With longer ones it ends.
MAX_RETRY_AFTER_WAIT_SECONDS = 60.0
MAX_DELAY_WAIT_SECONDS = 300.0
ALL_SITES = ""
# Skipping this many hosts costs about as much as one lease.
_MAX_FULL_SCAN_HOSTS = 100
# With more hosts, full scans are limited to this fraction of the time. A new host waits for the next full scan.
_FULL_SCAN_TIME_RATIO, _MAX_FULL_SCAN_INTERVAL_SECONDS = 0.02, 10.0
# Maximum time between the timestamp that another worker writes and its commit.
_MAX_COMMIT_LAG_SECONDS = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Lease:
    """A frontier row that one worker holds. See the `frontier` table for the meaning of the fields."""

    id: int
    url: str
    host: str
    priority: float
    role: str
    seed: bool
    depth: int
    listed: bool
    date: float | None
    hints: dict[str, Any] | None
    data: Any
    feed_site: str | None
    lease_number: int
    attempts: int
    redirect_chain: list[tuple[int, str]] | None
    kind: str | None
    etag: str | None
    last_modified: str | None
    visited_at: float | None
    changed_at: float | None
    interval: float | None
    unavailable_since: float | None
    # The state of the host when the lease was acquired.
    site: str
    consecutive_failures: int
    failing_since: float | None
    acquired_at: float

    @property
    def request_url(self) -> str:
        """The last redirect target, or `url` if there was no redirect."""
        return self.redirect_chain[-1][1] if self.redirect_chain else self.url

    @property
    def sitemap_data(self) -> dict[str, Any]:
        """`data` if it describes a sitemap. A topic link that proved to be a sitemap holds topic data instead."""
        return self.data if self.role == "sitemap" and isinstance(self.data, dict) else {}

    @property
    def declaring_site(self) -> str | None:
        """For a sitemap that is hosted on another site, the site whose robots.txt declares it."""
        return self.sitemap_data.get("declaring_site")


_LEASE_COLUMNS = [frontier.c[name] for name in Lease.__slots__ if name in frontier.c]
_IS_WAITING_ON_HOST = IS_WAITING & (frontier.c.host == bindparam("host_name"))
_SELECT_TOP_URLS = (
    select(*_LEASE_COLUMNS)
    .where(_IS_WAITING_ON_HOST, frontier.c.priority >= bindparam("min_priority"))
    .order_by(frontier.c.priority.desc())
    .limit(bindparam("max_count"))
    .with_for_update(skip_locked=True)
)
_MARK_LEASED = (
    update(frontier)
    .where(frontier.c.id == bindparam("row_id"))
    .values(state="leased", lease_number=frontier.c.lease_number + 1)
)
_MAX_WAITING_PRIORITY = select(func.max(frontier.c.priority)).where(_IS_WAITING_ON_HOST).scalar_subquery()
_ACQUIRE_SLOTS = (
    update(hosts)
    .where(hosts.c.host == bindparam("host_name"))
    .values(
        active_count=hosts.c.active_count + bindparam("leased_count"),
        max_priority=_MAX_WAITING_PRIORITY,
        # Two workers that insert the same URL concurrently both count it, so reset the count when the queue is empty.
        waiting_count=case(
            (_MAX_WAITING_PRIORITY.is_(None), 0), else_=hosts.c.waiting_count - bindparam("leased_count")
        ),
    )
)
_HAS_MANY_HOSTS = select(hosts.c.host).where(hosts.c.max_priority.is_not(None)).offset(_MAX_FULL_SCAN_HOSTS).limit(1)
_DECREMENT_QUOTA = (
    update(quotas)
    .where(quotas.c.run == bindparam("run_id"), quotas.c.site == bindparam("quota_key"))
    .values(remaining=quotas.c.remaining - bindparam("page_count"))
)
_COMPLETE_LEASE = (
    update(frontier)
    .where(frontier.c.id == bindparam("row_id"), frontier.c.worker == bindparam("worker_id"))
    .where(frontier.c.lease_number == bindparam("previous_lease_number") + 1)
    .values(worker=None)
)


class LeaseManager:
    """Leases URLs to one worker.

    With a `run_id`, only the sites and page limits in that run's quotas apply. Without one, the run is a recrawl: it
    leases from any site, but skips archive URLs unless `backfill` is set. With `best_first`, hosts are ordered by
    priority instead of ready time and share one quota.
    """

    def __init__(self, worker_id: str, run_id: str | None, *, best_first: bool = False, backfill: bool = False) -> None:
        self.worker_id = worker_id
        self.run_id = run_id
        self.is_best_first = best_first and run_id is not None
        self.min_priority = MIN_RECRAWL_PRIORITY if run_id is None and not backfill else -1.0
        is_unpaused = ~exists().where(sites.c.site == hosts.c.site, sites.c.paused)
        self._hosts_with_quotas: FromClause = hosts
        self._is_leasable: ColumnElement[bool] = is_unpaused
        self.is_run_host: ColumnElement[bool] = is_unpaused
        # The `quotas.min_priority` of a host's site.
        self._site_min_priority: ColumnElement[float] = literal(self.min_priority)
        # "+ 0" disables an index on that column. The database then scans hosts in the requested order, instead of
        # loading all of them by site or priority and sorting them for every few leases.
        scan_source: FromClause = hosts
        max_priority, ready_at = (
            (hosts.c.max_priority, hosts.c.ready_at + 0)
            if self.is_best_first
            else (hosts.c.max_priority + 0, hosts.c.ready_at)
        )
        if run_id is not None:

            def matches_quota(site: ColumnElement[str]) -> ColumnElement[bool]:
                return (quotas.c.run == run_id) & (quotas.c.site == (ALL_SITES if best_first else site))

            self._hosts_with_quotas, scan_source = (
                hosts.join(quotas, matches_quota(hosts.c.site)),
                hosts.join(quotas, matches_quota(hosts.c.site + "")),
            )
            self._is_leasable = is_unpaused & (quotas.c.remaining > 0)
            self._site_min_priority = func.coalesce(quotas.c.min_priority, self.min_priority)
            self.is_run_host = is_unpaused & exists().where(matches_quota(hosts.c.site))
        now = bindparam("now", type_=hosts.c.ready_at.type)
        columns = hosts.c[
            "host", "site", "max_priority", "active_count", "slots", "consecutive_failures", "failing_since", "ready_at"
        ]
        self._scan_start = self._next_full_scan_at = 0.0
        self._select_ready_hosts = (
            select(*columns, null().label("remaining") if run_id is None else quotas.c.remaining)
            .add_columns(self._site_min_priority.label("site_min_priority"))
            .select_from(scan_source)
            .where(self._is_leasable, hosts.c.max_priority.is_not(None), hosts.c.active_count < hosts.c.slots)
            .where(max_priority >= bindparam("min_priority"), ready_at.between(bindparam("scan_start"), now))
            .where(max_priority >= self._site_min_priority)
            .where(hosts.c.retry_after <= now, hosts.c.suspended_until <= now)
            .order_by(hosts.c.max_priority.desc() if self.is_best_first else hosts.c.ready_at)
            .limit(bindparam("max_count"))
            .with_for_update(skip_locked=True)
        )
        self._select_max_priority = (
            select(hosts.c.max_priority)
            .where(is_unpaused, hosts.c.max_priority.is_not(None), hosts.c.consecutive_failures == 0)
            .where(hosts.c.ready_at <= now + MAX_RETRY_AFTER_WAIT_SECONDS)
            .where(hosts.c.retry_after <= now, hosts.c.suspended_until <= now)
            .order_by(hosts.c.max_priority.desc())
            .limit(1)
        )

    def acquire_leases(
        self,
        connection: Connection,
        max_count: int,
        *,
        max_per_host: int,
        active_by_host: Mapping[str, int],
        min_priority_ratio: float = 0.0,
    ) -> list[Lease]:
        """Lease up to `max_count` URLs whose hosts are ready.

        `active_by_host` counts this worker's current leases, which count towards `max_per_host`. In a best-first
        crawl, skip URLs whose priority is below `min_priority_ratio` times the highest queued priority, even if the
        host of that URL is not ready.
        """
        now = host_rows.get_timestamp(connection)
        min_priority = self.min_priority
        if min_priority_ratio and self.is_best_first:
            # A link's priority is its probability of being on topic. A waiting seed counts as 1.
            min_priority = max(
                min_priority,
                min_priority_ratio * min(connection.scalar(self._select_max_priority, {"now": now}) or 0.0, 1.0),
            )
        ready_hosts = self._find_ready_hosts(connection, now, min_priority, max_count + len(active_by_host))
        leases: list[Lease] = []
        page_counts: Counter[str] = Counter()
        for index, host in enumerate(ready_hosts):
            active_count = active_by_host.get(host.host, 0)
            count = min(max_count - len(leases), host.slots - host.active_count, max_per_host - active_count)
            if host.remaining is not None:
                count = min(count, host.remaining - page_counts[self._get_quota_key(host.site)])
            # Refill a host only when half of its leases are complete, so that each statement leases several URLs.
            if count <= 0 or active_count > max_per_host // 2:
                continue
            host_min_priority = (
                ready_hosts[index + 1].max_priority
                if self.is_best_first and index + 1 < len(ready_hosts)
                else min_priority
            )
            host_min_priority = max(host_min_priority, host.site_min_priority)
            host_leases = self._acquire_host_leases(connection, host, count, host_min_priority, now)
            page_counts[self._get_quota_key(host.site)] += sum(lease.role == "page" for lease in host_leases)
            leases += host_leases
        for site, page_count in page_counts.items():
            self._decrement_quota(connection, site, page_count)
        return leases

    def _find_ready_hosts(
        self, connection: Connection, now: float, min_priority: float, max_count: int
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """Return up to `max_count` ready hosts: by priority in a best-first crawl, otherwise by ready time.

        Hosts that are excluded by quota or priority accumulate at the start of the ready time order. With many hosts,
        most scans therefore start at the first host that the previous scan returned.
        """
        values = {"scan_start": 0.0, "now": now, "min_priority": min_priority, "max_count": max_count}
        if self.is_best_first:
            return connection.execute(self._select_ready_hosts, values).all()
        if (started_at := time.monotonic()) < self._next_full_scan_at:
            ready_hosts = connection.execute(self._select_ready_hosts, values | {"scan_start": self._scan_start}).all()
        else:
            ready_hosts = connection.execute(self._select_ready_hosts, values).all()
            elapsed_seconds = time.monotonic() - started_at
            if connection.scalar(_HAS_MANY_HOSTS):
                self._next_full_scan_at = started_at + min(
                    elapsed_seconds / _FULL_SCAN_TIME_RATIO, _MAX_FULL_SCAN_INTERVAL_SECONDS
                )
        self._scan_start = min(ready_hosts[0].ready_at if ready_hosts else now, now - _MAX_COMMIT_LAG_SECONDS)
        return ready_hosts

    def _acquire_host_leases(
        self, connection: Connection, host: Row[*tuple[Any, ...]], max_count: int, min_priority: float, now: float
    ) -> list[Lease]:
        rows = list(
            connection.execute(
                _SELECT_TOP_URLS, {"host_name": host.host, "min_priority": min_priority, "max_count": max_count}
            )
        )
        slots = host.slots
        # Lease feeds and sitemaps exclusively, so that their dates and authors are known before their pages are
        # fetched.
        first_url_list_index = next((index for index, row in enumerate(rows) if row.role != "page"), None)
        if first_url_list_index is not None:
            rows, slots = rows[: first_url_list_index or int(not host.active_count)], 1
        if rows:
            connection.execute(_MARK_LEASED, [{"row_id": row.id, "worker": self.worker_id} for row in rows])
        connection.execute(_ACQUIRE_SLOTS, {"host_name": host.host, "leased_count": len(rows), "slots": slots})
        host_fields = {
            "site": host.site,
            "consecutive_failures": host.consecutive_failures,
            "failing_since": host.failing_since,
            "acquired_at": now,
        }
        return [Lease(**row._mapping, **host_fields) for row in rows]

    def complete_lease(self, connection: Connection, lease: Lease, frontier_update: FrontierUpdate) -> bool:
        """Apply `frontier_update` to the row of `lease`. If the lease was lost, return False; the caller rolls back."""
        return bool(
            connection.execute(
                _COMPLETE_LEASE,
                {
                    "row_id": lease.id,
                    "worker_id": self.worker_id,
                    "previous_lease_number": lease.lease_number,
                    **frontier_update.to_row(),
                },
            ).rowcount
        )

    def adjust_quota(self, connection: Connection, lease: Lease, *, was_page: bool) -> None:
        """Correct the quota if `was_page` differs from the role that `lease` was charged for."""
        self._decrement_quota(connection, self._get_quota_key(lease.site), was_page - (lease.role == "page"))

    def _get_quota_key(self, site: str) -> str:
        return ALL_SITES if self.is_best_first else site

    def _decrement_quota(self, connection: Connection, site: str, page_count: int) -> None:
        if page_count and self.run_id is not None:
            connection.execute(_DECREMENT_QUOTA, {"run_id": self.run_id, "quota_key": site, "page_count": page_count})

    def has_pending_work(self, connection: Connection) -> bool:
        """Return True if a host with waiting URLs will soon be ready, a retry is scheduled, or a lease is active."""
        now = host_rows.get_timestamp(connection)
        available_hosts = (
            select(hosts.c.host)
            .select_from(self._hosts_with_quotas)
            .where(
                self._is_leasable,
                hosts.c.ready_at <= now + MAX_DELAY_WAIT_SECONDS,
                hosts.c.retry_after <= now + MAX_RETRY_AFTER_WAIT_SECONDS,
                hosts.c.suspended_until <= now,
            )
        )
        pending_urls = select(frontier.c.id).where(
            frontier.c.state.in_(["leased", "retry"]),
            frontier.c.priority >= self.min_priority,
            available_hosts.where(hosts.c.host == frontier.c.host).exists(),
        )
        # Use one statement, so that a URL that changes state between the two checks is not missed.
        return bool(
            connection.scalar(
                select(
                    available_hosts.where(hosts.c.max_priority >= self._site_min_priority).exists()
                    | pending_urls.exists()
                )
            )
        )
