"""The entries of a seed feed that are on other sites.

A crawl leases URLs by site. Such a site gets a quota with a `min_priority` that only these entries reach, so that URLs
which another crawl has queued for it stay untouched.
"""

from sqlalchemy import Connection, select

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.frontier import hosts as host_rows
from _byline.crawler.store.frontier.queue import EXTERNAL_ENTRY_PRIORITY, OFF_SITE_REASON, requeue_urls
from _byline.crawler.store.tables.frontier import frontier, hosts, quotas


def add_entry_sites(connection: Connection, run_id: str, feed_site: str, max_pages: int) -> None:
    """Allow `run_id` to fetch the pending external entries of the feeds of `feed_site`, `max_pages` for each site."""
    is_external = (frontier.c.feed_site == feed_site) & (frontier.c.priority >= EXTERNAL_ENTRY_PRIORITY)
    requeue_urls(connection, is_external, frontier.c.state == "failed", frontier.c.attempts > 0, attempts=0)
    # A crawl of another feed rejects the entries that it finds queued on the same site.
    requeue_urls(connection, is_external, frontier.c.state == "filtered", frontier.c.reason == OFF_SITE_REASON)
    pending_hosts = select(frontier.c.host).where(is_external, frontier.c.state.in_(["waiting", "retry"]))
    entry_sites = select(hosts.c.site).where(hosts.c.host.in_(pending_hosts)).distinct().order_by(hosts.c.site)
    for site in connection.scalars(entry_sites).all():
        add_entry_site(connection, run_id, site, max_pages)


def add_entry_site(connection: Connection, run_id: str, site: str, max_pages: int) -> None:
    """Allow `run_id` to fetch up to `max_pages` feed entries from `site`, unless the site is already in the run."""
    row = {
        "run": run_id,
        "site": site,
        "remaining": max_pages,
        "min_priority": EXTERNAL_ENTRY_PRIORITY,
        "created_at": host_rows.get_timestamp(connection),
    }
    statement = build_upsert(connection, quotas).on_conflict_do_nothing().returning(quotas.c.site)
    if connection.execute(statement, row).first():
        host_rows.reset_host_failures(connection, hosts.c.site == site)
