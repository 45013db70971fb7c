"""The frontier changes that a run makes before its first lease."""

from sqlalchemy import Connection, true

from _byline.crawler.config import Config
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.store.frontier import hosts, queue, sites
from _byline.crawler.store.frontier.leases import ALL_SITES
from _byline.crawler.urls import get_site


def initialize_crawl(connection: Connection, options: CrawlOptions) -> list[str]:
    """Enqueue the seeds, unless another worker of the run has done so. Return the seeds' sites that are paused."""
    seed_sites = sorted({get_site(seed) for seed in options.seeds})
    if not sites.create_quota(connection, options.run_id, ALL_SITES, options.limit):
        return []
    hosts.limit_all_to_one_slot(connection)
    sites.add_seeds(connection, options.seeds)
    for site in seed_sites:
        add_site_to_crawl(connection, options, site)
    return [record.site for record in sites.list_sites(connection) if record.paused and record.site in seed_sites]


def add_site_to_crawl(connection: Connection, options: CrawlOptions, site: str) -> None:
    """Give `site` the run's page limit and filters and requeue its entry points, unless it is already in the run."""
    if sites.create_quota(connection, options.run_id, site, options.limit):
        sites.set_filters(connection, site, options.filters)
        sites.requeue_site_for_crawl(connection, site)


def initialize_recrawl(connection: Connection, options: CrawlOptions, config: Config) -> None:
    """Apply `options.recrawl` and each `recrawl_max` of `config` to the due times, once for each run."""
    if not sites.create_quota(connection, options.run_id, ALL_SITES, 0):
        return
    hosts.limit_all_to_one_slot(connection)
    if options.recrawl == "all":
        hosts.reset_host_failures(connection, true())
        queue.make_all_due(connection)
        queue.clear_pruned_validators(connection)
    elif any(site.recrawl_max is not None for site in config.sites.values()):
        for host in queue.list_hosts(connection):
            if (max_interval := config.get_site_config(f"http://{host}/").recrawl_max) is not None:
                queue.cap_recrawl_intervals(connection, host, max_interval)
