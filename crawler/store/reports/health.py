"""Crawl status reports: queue sizes, errors, traps and scheduled revisits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, func, select, true

from _byline.crawler.store.frontier.hosts import build_greatest, count_waiting_urls, get_timestamp
from _byline.crawler.store.frontier.queue import DISALLOWED_REASON
from _byline.crawler.store.frontier.workers import LEASE_TIMEOUT_SECONDS, get_machine_id, is_process_running
from _byline.crawler.store.tables.frontier import frontier, hosts, sites, workers


@dataclass(slots=True, kw_only=True)
class SiteHealth:
    site: str
    paused: bool = False
    waiting: int = 0
    in_flight: int = 0
    # Successful and failed requests since the site was added.
    fetched: int = 0
    errors: int = 0
    # The longest current run of failed URLs among the site's hosts.
    consecutive_failures: int = 0
    last_success: datetime | None = None
    last_error: str | None = None
    last_error_at: datetime | None = None
    # Set while a host of the site is suspended by Retry-After or by consecutive failures.
    suspended_until: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class UrlProblem:
    """The URLs of one site that were not stored for one reason."""

    site: str
    state: str
    reason: str
    count: int
    example: str


@dataclass(frozen=True, slots=True, kw_only=True)
class NextVisit:
    url: str
    site: str
    kind: str
    due: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class RunningWorker:
    id: str
    machine: str
    pid: int
    command: str
    started: datetime


def _to_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def get_site_health(connection: Connection) -> list[SiteHealth]:
    """Return the status of every registered or requested site. Reads only counters, not the frontier."""
    now = get_timestamp(connection)
    health_by_site = {
        row.site: SiteHealth(site=row.site, paused=row.paused) for row in connection.execute(select(sites))
    }
    is_relevant = (hosts.c.success_count + hosts.c.error_count > 0) | hosts.c.site.in_(select(sites.c.site))
    blocked_until = build_greatest(hosts.c.retry_after, hosts.c.suspended_until).label("blocked_until")
    for host in connection.execute(
        select(hosts, blocked_until).where(is_relevant).order_by(func.coalesce(hosts.c.last_error_at, 0))
    ):
        site = health_by_site.setdefault(host.site, SiteHealth(site=host.site))
        site.waiting += host.waiting_count if host.max_priority is not None else 0
        site.in_flight += host.active_count
        site.fetched += host.success_count
        site.errors += host.error_count
        site.consecutive_failures = max(site.consecutive_failures, host.consecutive_failures)
        if host.last_success_at:
            site.last_success = max(filter(None, (site.last_success, _to_datetime(host.last_success_at))))
        if host.last_error_at:
            site.last_error, site.last_error_at = host.last_error, _to_datetime(host.last_error_at)
        if host.blocked_until > now:
            site.suspended_until = _to_datetime(host.blocked_until)
    return [health_by_site[site] for site in sorted(health_by_site)]


def get_queue_size(connection: Connection) -> int:
    return count_waiting_urls(connection, true())


def list_problems(
    connection: Connection,
    site: str | None = None,
    states: Sequence[str] = ("failed", "retry", "gone", "skipped", "filtered"),
) -> list[UrlProblem]:
    """Return the URLs in `states`, grouped by site, state and reason, most frequent first."""
    is_in_site = true() if site is None else hosts.c.site == site
    return _group_problems(connection, frontier.c.state.in_(states) & frontier.c.reason.is_not(None) & is_in_site)


def _group_problems(connection: Connection, condition: ColumnElement[bool]) -> list[UrlProblem]:
    group_columns = (hosts.c.site, frontier.c.state, frontier.c.reason)
    statement = (
        select(*group_columns, func.count().label("count"), func.min(frontier.c.url).label("example"))
        .join_from(frontier, hosts, frontier.c.host == hosts.c.host)
        .where(condition)
        .group_by(*group_columns)
        .order_by(func.count().desc(), *group_columns)
    )
    return [UrlProblem(**row._mapping) for row in connection.execute(statement)]


def list_disallowed_seeds(connection: Connection) -> list[UrlProblem]:
    """Return the seeds that robots.txt disallows, for each host of which no URL is fetched."""
    other = frontier.alias()
    has_fetched_url = select(other.c.id).where(other.c.state == "done", other.c.host == frontier.c.host).exists()
    is_disallowed_seed = frontier.c.seed & (frontier.c.reason == DISALLOWED_REASON)
    return _group_problems(connection, (frontier.c.state == "skipped") & is_disallowed_seed & ~has_fetched_url)


def list_trap_problems(connection: Connection, site: str | None = None) -> list[UrlProblem]:
    """Return the URLs that were classified as traps. Each reason contains the URL pattern."""
    return list_problems(connection, site, ["trap"])


def list_next_visits(connection: Connection, limit: int = 20) -> list[NextVisit]:
    statement = (
        select(frontier.c.url, hosts.c.site, func.coalesce(frontier.c.kind, frontier.c.role), frontier.c.due_at)
        .join_from(frontier, hosts, frontier.c.host == hosts.c.host)
        .where(frontier.c.due_at > 0, hosts.c.site.not_in(select(sites.c.site).where(sites.c.paused)))
        .order_by(frontier.c.due_at)
        .limit(limit)
    )
    return [
        NextVisit(url=url, site=site, kind=kind, due=_to_datetime(due))
        for url, site, kind, due in connection.execute(statement)
    ]


def list_running_workers(connection: Connection) -> list[RunningWorker]:
    local_machine_id = get_machine_id()
    recent_workers = (
        select(workers)
        .where(workers.c.heartbeat_at >= get_timestamp(connection) - LEASE_TIMEOUT_SECONDS)
        .order_by(workers.c.started_at)
    )
    return [
        RunningWorker(
            id=row.id, machine=row.machine, pid=row.pid, command=row.command, started=_to_datetime(row.started_at)
        )
        for row in connection.execute(recent_workers)
        if row.machine != local_machine_id or is_process_running(row.pid)
    ]
