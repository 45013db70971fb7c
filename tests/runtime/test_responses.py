"""Tests for classifying responses and download errors as outcomes."""

import pytest
from scrapy import exceptions
from scrapy.http import Response

from _byline.crawler.downloader.errors import LoginError
from _byline.crawler.policy.redirects import MAX_REDIRECTS
from _byline.crawler.policy.throttle import FetchFailure
from _byline.crawler.runtime.outcomes import (
    CacheValidators,
    Failed,
    LoginFailed,
    NotModified,
    PageFetched,
    Redirected,
    RobotsFailed,
    RobotsFetched,
    Skipped,
    UrlListFetched,
)
from _byline.crawler.runtime.responses import (
    classify_error,
    classify_response,
    classify_robots_error,
    classify_robots_response,
    get_redirect_target,
)
from tests.mockserver import make_article, make_sitemap
from tests.runtime.factories import PAGE_URL, SEED_URL, make_lease, make_link_filter

HTML = make_article("Harbour opens")
MOVED_URL = SEED_URL + "moved"
VISITED = {"visited_at": 1.0}


@pytest.fixture
def classify(sqlite_database):
    """Return a function that builds a response for a lease and classifies it."""
    link_filter = make_link_filter(sqlite_database)

    def classify_mock_response(lease, status=200, body="", headers=None, flags=None):
        response = Response(lease.request_url, status=status, body=body.encode(), headers=headers, flags=flags)
        return classify_response(lease, response, link_filter)

    return classify_mock_response


@pytest.mark.parametrize("status", [200, 203])
def test_html_is_page_with_validators_of_bounded_length(classify, status):
    outcome = classify(make_lease(), status, HTML, {"ETag": '"v1"', "Last-Modified": "x" * 1001})
    assert (type(outcome), outcome.url, outcome.validators) == (PageFetched, PAGE_URL, CacheValidators('"v1"', None))


def test_page_after_redirect_has_normalized_target_url(classify):
    assert classify(make_lease(redirect_chain=[(301, MOVED_URL + "?utm_source=x")]), body=HTML).url == MOVED_URL


@pytest.mark.parametrize(
    ("body", "role"),
    [
        (make_sitemap({MOVED_URL: None}).body, "sitemap"),
        (f'<rss version="2.0"><channel><item><link>{MOVED_URL}</link></item></channel></rss>', "feed"),
    ],
)
def test_url_list_is_detected_by_content(classify, body, role):
    outcome = classify(make_lease(), body=body, headers={"Content-Type": "text/html"})
    assert (type(outcome), outcome.role, [link.url for link in outcome.links]) == (UrlListFetched, role, [MOVED_URL])


def test_external_sitemap_index_drops_sitemaps_on_third_site(classify):
    lease = make_lease("http://cdn.example/index.xml", role="sitemap", data={"declaring_site": "a.example"})
    urls = [f"http://{site}.example/1.xml" for site in ("a", "cdn", "third")]
    outcome = classify(lease, body=make_sitemap(dict.fromkeys(urls), "sitemap").body)
    assert sorted(link.url for link in outcome.links) == urls[:2]


def test_html_at_guessed_sitemap_url_fails(classify):
    assert classify(make_lease(SEED_URL + "sitemap.xml", role="sitemap"), body=HTML).failure.reason == "not a sitemap"


def test_stopped_media_download_is_skipped(classify):
    lease = make_lease()
    assert classify(lease, flags=["download_stopped"]) == Skipped(lease=lease, reason="not HTML", was_requested=True)


def test_304_is_not_modified_only_for_conditional_request(classify):
    lease = make_lease(etag='"v1"')
    assert classify(lease, 304, headers={"ETag": '"v2"'}) == NotModified(
        lease=lease, validators=CacheValidators('"v2"')
    )
    assert classify(make_lease(), 304).failure == FetchFailure("HTTP 304")


@pytest.mark.parametrize(
    ("status", "expected_fields"),
    [
        (403, {}),
        (501, {}),
        (404, {"is_gone": True}),
        (410, {"is_gone": True}),
        (408, {"is_transient": True, "is_overload": True}),
        (500, {"is_transient": True, "is_overload": True}),
        (429, {"is_transient": True, "is_overload": True, "retry_after": 7}),
        (503, {"is_transient": True, "is_overload": True, "retry_after": 7}),
    ],
)
def test_error_status_determines_failure(classify, status, expected_fields):
    lease, failure = make_lease(), FetchFailure(f"HTTP {status}", **expected_fields)
    outcome = classify(lease, status, headers={"Retry-After": "7"})
    assert outcome == Failed(lease=lease, failure=failure, discovers_sitemaps=True)


@pytest.mark.parametrize(("fields", "can_merge"), [({}, True), ({"seed": True}, False), (VISITED, False)])
def test_redirect_can_merge_only_for_unvisited_link(classify, fields, can_merge):
    lease = make_lease(**fields)
    outcome = classify(lease, 301, headers={"Location": "/moved"})
    assert outcome == Redirected(lease=lease, status=301, location=MOVED_URL, target_url=MOVED_URL, can_merge=can_merge)


@pytest.mark.parametrize(
    ("content", "expected_type"),
    [("0; url=/moved", Redirected), ("30; url=/moved", PageFetched), (f"0; url={PAGE_URL}", PageFetched)],
)
def test_meta_refresh_is_redirect_only_if_prompt_and_to_other_url(classify, content, expected_type):
    body = make_article("Harbour opens", head=f'<meta http-equiv="refresh" content="{content}">')
    assert type(classify(make_lease(), body=body)) is expected_type


def test_off_site_redirect_is_followed_only_for_seed(classify):
    headers = {"Location": "http://b.example/"}
    assert classify(make_lease(), 302, headers=headers).reason == "redirect: off site"
    assert type(classify(make_lease(seed=True), 302, headers=headers)) is Redirected


@pytest.mark.parametrize(
    ("locations", "location", "expected"),
    [
        ([], "ftp://a.example/", FetchFailure("redirect to an address that is not http or https")),
        ([MOVED_URL, PAGE_URL, MOVED_URL], PAGE_URL, FetchFailure("redirect loop")),
        ([f"{SEED_URL}{index}" for index in range(MAX_REDIRECTS)], MOVED_URL, FetchFailure("redirect loop")),
        ([], "http://b.example/login", FetchFailure("redirect to a login interstitial", is_transient=True)),
    ],
)
def test_invalid_redirect_fails(classify, locations, location, expected):
    lease = make_lease(redirect_chain=[(302, url) for url in locations])
    assert classify(lease, 302, headers={"Location": location}).failure == expected


def test_interstitial_is_followed_but_never_stored(classify):
    consent_url = SEED_URL + "consent"
    assert not classify(make_lease(), 302, headers={"Location": consent_url}).can_merge
    lease = make_lease(redirect_chain=[(302, consent_url)])
    assert classify(lease, 302, headers={"Location": PAGE_URL}).target_url == PAGE_URL
    assert classify(lease, body=HTML).failure == FetchFailure("redirect to a consent interstitial", is_transient=True)


@pytest.mark.parametrize(
    ("error", "reason", "is_transient"),
    [
        (exceptions.DownloadTimeoutError(), "timed out", True),
        (exceptions.CannotResolveHostError(), "host not found", True),
        (exceptions.DownloadCancelledError(), "too large", False),
        (exceptions.DownloadFailedError("certificate verify failed"), "certificate not trusted", False),
        (exceptions.IgnoreRequest("not allowed"), "not allowed", False),
        (OSError(), "connection failed", True),
    ],
)
def test_download_error_determines_failure(error, reason, is_transient):
    failure = classify_error(make_lease(), error, timeout_seconds=30).failure
    assert (failure.reason, failure.is_transient) == (reason, is_transient)


@pytest.mark.parametrize(("timeout_seconds", "expected"), [(15, 1), (30, 2)])
def test_long_timeout_counts_as_two_attempts(timeout_seconds, expected):
    outcome = classify_error(make_lease(), exceptions.DownloadTimeoutError(), timeout_seconds=timeout_seconds)
    assert outcome.attempt_count == expected


def test_login_error_fails_whole_site():
    lease, error = make_lease(), LoginError("a.example", "wrong password")
    expected = LoginFailed(lease=lease, site="a.example", reason=str(error))
    assert classify_error(lease, error, timeout_seconds=30) == classify_robots_error(lease, error) == expected


@pytest.mark.parametrize(("status", "content"), [(200, "Disallow: /"), (404, "")])
def test_robots_response_gives_content(status, content):
    lease, response = make_lease(), Response(SEED_URL + "robots.txt", status=status, body=b"Disallow: /")
    assert classify_robots_response(lease, response) == RobotsFetched(lease=lease, content=content)


def test_unreachable_robots_txt_is_named_in_reason():
    outcomes = [
        classify_robots_response(make_lease(), Response(SEED_URL + "robots.txt", status=500)),
        classify_robots_error(make_lease(), exceptions.DownloadTimeoutError()),
    ]
    assert {type(outcome) for outcome in outcomes} == {RobotsFailed}
    assert [outcome.failure.reason for outcome in outcomes] == ["robots.txt: HTTP 500", "robots.txt: timed out"]


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (b"b?utm_source=x#top", ("http://a.example/dir/b?utm_source=x", "http://a.example/dir/b")),
        (b"HTTP://user:secret@B.example:80", ("http://b.example/", "http://b.example/")),
        ("/é".encode("latin-1"), ("http://a.example/%E9",) * 2),
        ("/é x".encode(), ("http://a.example/%C3%A9%20x",) * 2),
        *((invalid, None) for invalid in (b"file:///etc/hosts", b"http://[", b"")),
    ],
)
def test_get_redirect_target_resolves_location(location, expected):
    assert (
        get_redirect_target(Response("http://a.example/dir/a", status=302, headers={"Location": location})) == expected
    )
