"""Storage of an origin's robots.txt and tdmrep.json, with their effects on its URLs and pages."""

from sqlalchemy import Connection

from _byline.crawler.policy.robots import RobotsCache
from _byline.crawler.policy.site_rights import SiteRights
from _byline.crawler.runtime.outcomes import RobotsFetched
from _byline.crawler.store.frontier import hosts, queue
from _byline.crawler.store.pages.opt_outs import add_opt_outs
from _byline.crawler.urls import get_origin, get_site
from _byline.extract.page import OptOut


def save_origin_policy(connection: Connection, outcome: RobotsFetched, cache: RobotsCache) -> None:
    """Store the files of `outcome`, and update `cache`. An unreachable tdmrep.json keeps its stored rules."""
    url = outcome.lease.request_url
    origin = get_origin(url)
    stored = hosts.load_robots(connection, origin)
    old_tdmrep = (stored.tdmrep if stored else None) or ""
    tdmrep = old_tdmrep if outcome.tdmrep is None else outcome.tdmrep
    hosts.save_robots(connection, origin, outcome.content, tdmrep)
    if stored and stored.content != outcome.content:
        queue.requeue_disallowed_urls(connection, outcome.lease.host)
    rights, old_rights = cache.add_rules(origin, outcome.content, tdmrep=tdmrep).site_rights, SiteRights((), old_tdmrep)

    def get_new_opt_outs(page_url: str) -> set[OptOut]:
        opt_outs = rights.get_signal_opt_outs(page_url)
        # A page that was fetched under an older reservation may have lifted it with a header or a meta tag.
        if rights.is_tdm_reserved(page_url) and not old_rights.is_tdm_reserved(page_url):
            opt_outs.add("tdm")
        return opt_outs

    if rights and (stored is None or (stored.content, stored.tdmrep) != (outcome.content, tdmrep)):
        add_opt_outs(connection, get_site(url), origin, get_new_opt_outs)
