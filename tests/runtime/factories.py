"""Leases and link filters for tests that run no crawl."""

from _byline.crawler.runtime.initialization import initialize_crawl
from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.options import parse_crawl_options
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.urls import get_host, get_site

SEED_URL = "http://a.example/"
PAGE_URL = "http://a.example/news/harbour-opens"


def make_lease(url=PAGE_URL, **fields):
    """Return the lease of a page at depth 1 that was never fetched. `fields` override the defaults."""
    defaults = dict.fromkeys(Lease.__slots__) | {
        "id": 1,
        "host": get_host(url),
        "site": get_site(url),
        "priority": 1.0,
        "role": "page",
        "seed": False,
        "depth": 1,
        "listed": False,
        "lease_number": 0,
        "attempts": 0,
        "consecutive_failures": 0,
        "acquired_at": 1_800_000_000.0,
    }
    return Lease(**defaults | {"url": url} | fields)


def make_link_filter(database, **arguments):
    """Initialize a crawl of `SEED_URL` with the spider `arguments`, and return its link filter."""
    options = parse_crawl_options({"seeds": [SEED_URL], **arguments}, accepts_topic=False)
    database.run_transaction(lambda connection: initialize_crawl(connection, options))
    return LinkFilter(database, options, CrawlStats(), allows_any_site=False)
