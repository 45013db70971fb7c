"""Registered sites with their seeds, filters and page quotas."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, exists, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.frontier import hosts as host_rows
from _byline.crawler.store.frontier.queue import (
    SEED_PRIORITY,
    UNAVAILABLE_STATES,
    FrontierEntry,
    enqueue_urls,
    requeue_urls,
    split_into_batches,
)
from _byline.crawler.store.tables.anomalies import anomalies
from _byline.crawler.store.tables.frontier import FrontierState, frontier, hosts, quotas, seeds, sites, url_patterns
from _byline.crawler.urls import get_site

# Excludes sitemaps that have a date in their index: those are refetched when that date changes or when they are due.
_IS_UNDATED_URL_LIST = (frontier.c.role != "page") & ~(frontier.c.listed & frontier.c.modified.is_not(None))
# Each crawl requests the pages that became unavailable within this time. Older ones wait until they are due.
_RECENT_LOSS_SECONDS = 7 * 86400.0
_DECLARING_SITE = frontier.c.data["declaring_site"].as_string()


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteRecord:
    site: str
    paused: bool
    # The user-supplied seed URLs, and the URLs that they redirected to.
    seeds: tuple[str, ...]
    redirect_targets: tuple[str, ...]
    filters: dict[str, Any] | None


def list_sites(connection: Connection, *, only_site: str | None = None, run_id: str | None = None) -> list[SiteRecord]:
    """Return all sites, optionally restricted to `only_site` or to the sites of `run_id`."""

    def select_rows(table: Table) -> Select[Any]:
        query = select(table) if only_site is None else select(table).where(table.c.site == only_site)
        return (
            query
            if run_id is None
            else query.where(
                exists().where(quotas.c.run == run_id, quotas.c.site == table.c.site, quotas.c.min_priority.is_(None))
            )
        )

    urls: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
    for row in connection.execute(select_rows(seeds).order_by(seeds.c.url)):
        urls[row.site, row.user_supplied].append(row.url)
    return [
        SiteRecord(**row._mapping, seeds=tuple(urls[row.site, True]), redirect_targets=tuple(urls[row.site, False]))
        for row in connection.execute(select_rows(sites).order_by(sites.c.site))
    ]


def add_seeds(connection: Connection, urls: Sequence[str]) -> None:
    """Register the sites of `urls` and queue the URLs as seeds, including those that were fetched before."""
    _insert_seeds(connection, urls)
    enqueue_urls(connection, [FrontierEntry(url=url, priority=SEED_PRIORITY, depth=0) for url in urls])
    for batch in split_into_batches(sorted(urls)):
        is_in_batch = frontier.c.url.in_(batch)
        connection.execute(update(frontier).where(is_in_batch).values(seed=True, depth=0, priority=SEED_PRIORITY))
        requeue_urls(connection, is_in_batch, frontier.c.state.not_in(["waiting", "leased"]), attempts=0)
        queued_hosts = connection.scalars(select(frontier.c.host).where(is_in_batch, frontier.c.state == "waiting"))
        host_rows.update_queue_summary(connection, [(host, SEED_PRIORITY, 0) for host in queued_hosts])


def add_redirected_seed(connection: Connection, url: str, source_url: str) -> None:
    """Register the site of `url`, to which the seed `source_url` redirects, with the filters of that seed's site."""
    filters = connection.scalar(select(sites.c.filters).where(sites.c.site == get_site(source_url)))
    _insert_seeds(connection, [url], redirected_from=source_url, filters=filters)


def remove_redirected_seeds(connection: Connection, source_url: str) -> list[str]:
    """Delete the other sites' seeds that `source_url` used to redirect to. Return the sites that have none left."""
    statement = delete(seeds).where(
        seeds.c.redirected_from == source_url, ~seeds.c.user_supplied, seeds.c.site != get_site(source_url)
    )
    site_names = set(connection.scalars(statement.returning(seeds.c.site)))
    return [site for site in sorted(site_names) if not has_seeds(connection, site)]


def has_seeds(connection: Connection, site: str) -> bool:
    return connection.scalar(select(seeds.c.url).where(seeds.c.site == site).limit(1)) is not None


def _insert_seeds(
    connection: Connection,
    urls: Iterable[str],
    *,
    redirected_from: str | None = None,
    filters: dict[str, Any] | None = None,
) -> None:
    values = {"user_supplied": redirected_from is None, "redirected_from": redirected_from}
    rows = [{"url": url, "site": get_site(url), **values} for url in sorted(urls)]
    site_names = sorted({get_site(url) for url in urls})
    connection.execute(
        build_upsert(connection, sites).on_conflict_do_nothing(),
        [{"site": site, "filters": filters} for site in site_names],
    )
    statement = build_upsert(connection, seeds)
    changes = {"user_supplied": seeds.c.user_supplied | statement.excluded.user_supplied}
    connection.execute(statement.on_conflict_do_update(index_elements=["url"], set_=changes), rows)


def create_quota(connection: Connection, run_id: str, site: str, max_pages: int) -> bool:
    """Add `site` to `run_id` with a budget of `max_pages`. Return False if another worker already added it."""
    row = {"run": run_id, "site": site, "remaining": max_pages, "created_at": host_rows.get_timestamp(connection)}
    # A quota that covered only the entries of a feed now covers the whole site.
    statement = build_upsert(connection, quotas).on_conflict_do_update(
        index_elements=["run", "site"], set_={"min_priority": None}, where=quotas.c.min_priority.is_not(None)
    )
    return connection.execute(statement.returning(quotas.c.site), row).first() is not None


def set_filters(connection: Connection, site: str, filters: dict[str, Any] | None) -> None:
    """Store the crawl `filters` of `site`. If they changed, requeue its filtered URLs."""
    if connection.scalar(select(sites.c.filters).where(sites.c.site == site)) != filters:
        connection.execute(update(sites).where(sites.c.site == site).values(filters=filters))
        requeue_urls(connection, frontier.c.state == "filtered", _build_site_condition(site), reason=None)
        requeue_urls(connection, frontier.c.state == "filtered", frontier.c.feed_site == site, reason=None)


def requeue_site_for_crawl(connection: Connection, site: str) -> None:
    """Requeue the feeds, sitemaps, due listings, failures and traps of `site` at the start of a new crawl."""
    host_rows.reset_host_failures(connection, hosts.c.site == site)
    is_entry_point = (frontier.c.role != "page") | frontier.c.kind.in_(["home_page", "section"])
    is_due = is_entry_point & (frontier.c.due_at <= host_rows.get_timestamp(connection))
    requeue_urls(
        connection,
        frontier.c.state == "done",
        _build_site_condition(site),
        _IS_UNDATED_URL_LIST | is_due,
        boost_priority=True,
    )
    requeue_urls(
        connection, frontier.c.state == "failed", _build_site_condition(site), frontier.c.attempts > 0, attempts=0
    )
    now = host_rows.get_timestamp(connection)
    requeue_urls(
        connection,
        frontier.c.state.in_(UNAVAILABLE_STATES),
        _build_site_condition(site),
        frontier.c.unavailable_since.is_not(None) & frontier.c.due_at.is_not(None),
        (frontier.c.due_at <= now)
        | (frontier.c.visited_at.is_not(None) & (frontier.c.unavailable_since > now - _RECENT_LOSS_SECONDS)),
    )
    # Older sitemaps were skipped while this site only hosted the sitemaps of another site.
    requeue_urls(
        connection, frontier.c.state == "trap", _build_site_condition(site), _DECLARING_SITE.is_not(None), reason=None
    )
    requeue_trapped_urls(connection, site)


def add_sitemap_site(connection: Connection, run_id: str, site: str, declaring_site: str) -> None:
    """Allow `run_id` to fetch the sitemaps that `declaring_site` hosts on `site`, such as a CDN."""
    # A registered site gets no quota, because that would add all its pages to the run.
    if connection.scalar(select(sites.c.site).where(sites.c.site == site)) is None:
        create_quota(connection, run_id, site, 1)
        host_rows.reset_host_failures(connection, hosts.c.site == site)
    needs_refetch = frontier.c.state.in_(["failed", "filtered"]) | ((frontier.c.state == "done") & _IS_UNDATED_URL_LIST)
    requeue_urls(
        connection,
        _build_site_condition(site),
        declaring_site == _DECLARING_SITE,
        needs_refetch,
        boost_priority=True,
        attempts=0,
    )


def requeue_trapped_urls(connection: Connection, site: str, pattern: str | None = None) -> None:
    """Requeue the trap URLs of `site`, or only those of `pattern`. Each is checked again before it is requested."""
    pattern_conditions = [frontier.c.reason.endswith(f": {pattern}", autoescape=True)] if pattern else []
    requeue_urls(
        connection,
        frontier.c.state == "trap",
        frontier.c.role == "page",
        _build_site_condition(site),
        *pattern_conditions,
        reason=None,
    )


def set_paused(connection: Connection, site: str, paused: bool) -> bool:
    """Pause or resume `site`, which may be one that a topic crawl only discovered. Return False if it is unknown."""
    if connection.scalar(select(hosts.c.host).where(hosts.c.site == site).limit(1)) is not None:
        connection.execute(build_upsert(connection, sites).on_conflict_do_nothing(), {"site": site})
    return bool(connection.execute(update(sites).where(sites.c.site == site).values(paused=paused)).rowcount)


def remove_site(connection: Connection, site: str) -> bool:
    """Delete the seeds, frontier rows and statistics of `site`, but not its pages. Return False if it is unknown."""
    connection.execute(
        delete(frontier).where(frontier.c.state.in_(get_args(FrontierState)), _build_site_condition(site))
    )
    tables = (hosts, seeds, sites, url_patterns, quotas, anomalies)
    return sum(connection.execute(delete(table).where(table.c.site == site)).rowcount for table in tables) > 0


def _build_site_condition(site: str) -> ColumnElement[bool]:
    return frontier.c.host.in_(select(hosts.c.host).where(hosts.c.site == site))
