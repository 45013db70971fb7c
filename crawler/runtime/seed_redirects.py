"""Changes of a crawl's scope that follow from a seed's redirect to another site."""

from sqlalchemy import Connection

from _byline.crawler.policy.recrawl import DAY
from _byline.crawler.policy.redirects import is_permanent_redirect
from _byline.crawler.store.frontier import hosts, sites
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.pages.anomalies import CONFIRMATION_SECONDS, Anomaly, delete_anomaly, record_anomaly
from _byline.crawler.urls import get_site

# Registrars redirect an expired domain with 302 for days, but some sites that have moved never send 301.
_TEMPORARY_CONFIRMATION_SECONDS = 30 * DAY


def register_redirect_target(connection: Connection, lease: Lease, target_url: str, forced_run_id: str | None) -> bool:
    """Add `target_url`, to which the seed of `lease` redirects, to the scope. Return False if it is unconfirmed.

    A redirect at a seed's first visit is what the user entered. One that appears later must prove permanent.
    """
    target_site = get_site(target_url)
    if lease.visited_at is not None:
        if sites.has_seeds(connection, target_site):
            return True
        is_permanent = is_permanent_redirect(lease.redirect_chain or ())
        anomaly = Anomaly(
            url=lease.url,
            site=get_site(lease.url),
            signature=f"{'permanent' if is_permanent else 'temporary'} redirect to {target_site}",
            final_url=target_url,
            seen_at=hosts.get_timestamp(connection),
            forced_run_id=forced_run_id if is_permanent else None,
        )
        seconds = CONFIRMATION_SECONDS if is_permanent else _TEMPORARY_CONFIRMATION_SECONDS
        if not record_anomaly(connection, anomaly, confirmation_seconds=seconds):
            return False
    sites.add_redirected_seed(connection, target_url, lease.url)
    return True


def revoke_redirect_targets(connection: Connection, seed_url: str, *, keeps_frontier: bool) -> None:
    """Remove the sites that are in scope only because `seed_url`, which is on its own site again, redirected there."""
    delete_anomaly(connection, seed_url)
    for site in sites.remove_redirected_seeds(connection, seed_url):
        if not keeps_frontier:
            sites.remove_site(connection, site)


def describe_unconfirmed_redirect(target_url: str) -> str:
    return f"seed has a new redirect to another site: {get_site(target_url)} (`byline sites add` accepts it now)"
