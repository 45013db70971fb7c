"""Crawls of a seed feed whose entries are on other sites."""

import pytest
from sqlalchemy import select

from _byline.crawler.store.frontier import sites
from _byline.crawler.store.tables.pages import pages
from tests.mockserver import MockResponse, make_article, make_listing, make_redirect
from tests.runtime.simulation import CrawlSimulation

FEED_URL = "http://feeds.example/rss"
FIRST_URL, SECOND_URL, THIRD_URL = (f"http://{site}.example/news/harbour-opens-{site}" for site in "abc")


def make_feed(*urls):
    items = "".join(f"<item><link>{url}</link></item>" for url in urls)
    return MockResponse(f"<rss><channel>{items}</channel></rss>", content_type="application/rss+xml")


@pytest.fixture
def routes():
    return {url: make_article(f"Story at {url}", links=["/", "/other"]) for url in (FIRST_URL, SECOND_URL, THIRD_URL)}


@pytest.fixture
def simulation(database, routes):
    return CrawlSimulation(database, lambda url, headers: routes.get(url))


def load_page_urls(simulation):
    with simulation.database.begin_read() as connection:
        return set(connection.scalars(select(pages.c.url)))


def get_requested_pages(simulation):
    return sorted(url for url in simulation.requested_urls if not url.endswith(("/robots.txt", "/sitemap.xml")))


def test_entries_are_fetched_under_their_robots_txt_without_crawling_their_sites(simulation, routes):
    routes |= {
        FEED_URL: make_feed(FIRST_URL, SECOND_URL, "http://feeds.example/out/1"),
        "http://feeds.example/out/1": make_redirect(THIRD_URL, 302),
        "http://b.example/robots.txt": "User-agent: *\nDisallow: /news/",
    }
    simulation.run_crawl(FEED_URL)
    assert load_page_urls(simulation) == {FIRST_URL, THIRD_URL}
    assert get_requested_pages(simulation) == [FIRST_URL, THIRD_URL, "http://feeds.example/out/1", FEED_URL]


def test_recrawl_fetches_new_entries_and_revisits_old_ones_until_feed_is_removed(simulation, routes):
    routes[FEED_URL] = make_feed(FIRST_URL)
    simulation.run_crawl(FEED_URL)
    routes[FEED_URL] = make_feed(SECOND_URL)
    simulation.run_recrawl()
    assert get_requested_pages(simulation) == [FIRST_URL, SECOND_URL, FEED_URL]
    simulation.database.run_transaction(lambda connection: sites.remove_site(connection, "feeds.example"))
    simulation.run_recrawl()
    assert (simulation.requested_urls, load_page_urls(simulation)) == ([], {FIRST_URL, SECOND_URL})


def test_pausing_feed_site_pauses_entries_on_unregistered_sites(simulation, routes):
    routes[FEED_URL] = make_feed(FIRST_URL, SECOND_URL)
    simulation.run_crawl(FEED_URL)
    simulation.run_crawl("http://b.example/")
    for is_paused, expected in ((True, [SECOND_URL]), (False, [FIRST_URL, SECOND_URL])):
        with simulation.database.begin_write() as connection:
            sites.set_paused(connection, "feeds.example", is_paused)
        simulation.run_recrawl()
        assert [url for url in get_requested_pages(simulation) if "/news/" in url] == expected


def test_entry_on_registered_site_does_not_resume_its_crawl(simulation, routes):
    routes |= {"http://a.example/": make_listing(FIRST_URL, "/queued"), FEED_URL: make_feed(FIRST_URL)}
    simulation.run_crawl("http://a.example/", limit=1)
    simulation.run_crawl(FEED_URL)
    assert get_requested_pages(simulation) == [FIRST_URL, FEED_URL]
    simulation.run_crawl("http://a.example/")
    assert "http://a.example/queued" in simulation.requested_urls


def test_filters_apply_to_entries_until_they_change(simulation, routes):
    routes[FEED_URL] = make_feed(FIRST_URL, SECOND_URL)
    simulation.run_crawl(FEED_URL, filters={"exclude": ["opens-b"]})
    assert load_page_urls(simulation) == {FIRST_URL}
    simulation.run_crawl(FEED_URL)
    assert load_page_urls(simulation) == {FIRST_URL, SECOND_URL}


def test_feed_that_is_not_a_seed_stays_on_its_site(simulation, routes):
    routes |= {"http://feeds.example/": make_listing("/rss"), FEED_URL: make_feed(FIRST_URL)}
    simulation.run_crawl("http://feeds.example/")
    assert get_requested_pages(simulation) == ["http://feeds.example/", FEED_URL]
