"""Reporting of sitemaps that fail, and waiting for a redirect's Retry-After."""

import pytest

from _byline.crawler.discovery import xml_parsing
from tests.mockserver import MockResponse, make_article, make_listing, make_redirect, make_sitemap
from tests.runtime.simulation import CrawlSimulation

SEED_URL = "http://a.example/"


@pytest.mark.parametrize(
    ("is_declared", "response", "expected"),
    [
        (True, MockResponse(status=403), {"HTTP 403": 1}),
        (True, make_listing(), {"not a sitemap": 1}),
        (True, make_sitemap({"/1": None, "/2": None}), {"more than 1 entries": 1}),
        (False, make_sitemap({"/1": None, "/2": None}), {"more than 1 entries": 1}),
        (False, MockResponse("<urlset><url><loc>/1</loc></url>"), {"response truncated": 1}),
        (False, MockResponse(status=403), {}),
    ],
    ids=["declared 403", "declared page", "declared limit", "guessed limit", "guessed truncated", "guessed 403"],
)
def test_default_sitemap_failure_is_reported_unless_it_is_absent(
    sqlite_database, monkeypatch, is_declared, response, expected
):
    monkeypatch.setattr(xml_parsing, "MAX_ENTRIES", 1)
    robots = f"Sitemap: {SEED_URL}sitemap.xml" if is_declared else ""
    routes = {SEED_URL: make_listing(), f"{SEED_URL}robots.txt": robots, f"{SEED_URL}sitemap.xml": response}
    stats = CrawlSimulation(sqlite_database, lambda url, headers: routes.get(url)).run_crawl(SEED_URL)
    assert stats.get_counts("failed") == expected


@pytest.mark.parametrize("target_url", [f"{SEED_URL}story", "http://www.a.example/story"])
def test_redirect_is_followed_only_after_retry_after(sqlite_database, target_url):
    routes = {SEED_URL: make_redirect(target_url, 302, **{"Retry-After": "30"}), target_url: make_article("Story")}
    simulation = CrawlSimulation(sqlite_database, lambda url, headers: routes.get(url))
    simulation.run_crawl(SEED_URL)
    assert target_url not in simulation.requested_urls
    simulation.advance_clock(seconds=30)
    simulation.run_recrawl("due")
    assert target_url in simulation.requested_urls
