"""Tests for building the request of a lease."""

import pytest

from _byline.crawler.discovery.sitemaps import MAX_SITEMAP_BYTES
from _byline.crawler.policy.robots import RobotsCache
from _byline.crawler.runtime.outcomes import RobotsPending, Skipped
from _byline.crawler.runtime.requests import RequestBuilder
from tests.runtime.factories import PAGE_URL, SEED_URL, make_lease, make_link_filter

DATE = "Wed, 04 Mar 2026 09:00:00 GMT"


def make_builder(database, *, robots_txt="", is_recrawl=False, **arguments):
    """Return a request builder. If `robots_txt` is None, the seed's robots.txt is not cached."""
    robots_cache = RobotsCache(database, obey=True, refresh=True)
    if robots_txt is not None:
        robots_cache.add_rules("http://a.example", robots_txt)
    return RequestBuilder(make_link_filter(database, **arguments), robots_cache, is_recrawl=is_recrawl)


def test_request_carries_lease_download_slot_and_cookie_jar(sqlite_database):
    lease = make_lease()
    request = make_builder(sqlite_database).build_request(lease)
    assert request.url == PAGE_URL
    assert request.meta == {"lease": lease, "download_slot": "a.example", "cookiejar": "a.example"}
    assert not request.headers


def test_request_goes_to_last_redirect_target(sqlite_database):
    lease = make_lease(redirect_chain=[(302, SEED_URL + "first"), (301, SEED_URL + "second?utm_source=x")])
    assert make_builder(sqlite_database).build_request(lease).url == SEED_URL + "second?utm_source=x"


@pytest.mark.parametrize(
    ("fields", "is_recrawl", "is_conditional"),
    [
        ({}, False, True),
        ({"seed": True}, False, False),
        ({"seed": True}, True, True),
        ({"redirect_chain": [(301, SEED_URL + "moved")]}, True, False),
    ],
)
def test_request_is_conditional_except_for_crawl_seed_or_redirect(sqlite_database, fields, is_recrawl, is_conditional):
    lease = make_lease(etag='"é"', last_modified=DATE, visited_at=1.0, **fields)
    headers = make_builder(sqlite_database, is_recrawl=is_recrawl).build_request(lease).headers
    expected = (b'"\xe9"', DATE.encode()) if is_conditional else (None, None)
    assert (headers.get("If-None-Match"), headers.get("If-Modified-Since")) == expected


@pytest.mark.parametrize(("path", "fields"), [("map", {"role": "sitemap"}), ("map.xml.gz", {"seed": True})])
def test_sitemap_request_has_sitemap_size_limit(sqlite_database, path, fields):
    request = make_builder(sqlite_database).build_request(make_lease(SEED_URL + path, **fields))
    assert request.meta["download_maxsize"] == MAX_SITEMAP_BYTES


def test_disallowed_url_is_skipped_without_request(sqlite_database):
    lease = make_lease()
    outcome = make_builder(sqlite_database, robots_txt="User-agent: *\nDisallow: /news").build_request(lease)
    expected = Skipped(lease=lease, reason="disallowed by robots.txt", was_requested=False, discovers_sitemaps=True)
    assert outcome == expected


@pytest.mark.parametrize(("path", "state"), [("sport/a", "filtered"), ("a/b/a/b/a/b/a/b/", "trap")])
def test_rejected_url_is_skipped_before_robots_txt_is_requested(sqlite_database, path, state):
    builder = make_builder(sqlite_database, robots_txt=None, exclude="/sport/")
    outcome = builder.build_request(make_lease(SEED_URL + path))
    assert (type(outcome), outcome.state, outcome.was_requested) == (Skipped, state, False)


def test_robots_txt_is_requested_under_one_lease_at_a_time(sqlite_database):
    builder = make_builder(sqlite_database, robots_txt=None)
    first, second = make_lease(), make_lease(SEED_URL + "other", id=2)
    request = builder.build_request(first)
    assert (request.url, request.meta["lease"], request.meta["is_robots"]) == (SEED_URL + "robots.txt", first, True)
    assert builder.build_request(second) == RobotsPending(lease=second)
    builder.release_lease(second)
    assert builder.build_request(second) == RobotsPending(lease=second)
    builder.release_lease(first)
    assert builder.build_request(second).url == SEED_URL + "robots.txt"
