"""End-to-end tests: a site is crawled with filters, modified, and re-crawled."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockResponse,
    MockSite,
    make_article,
    make_article_routes,
    make_listing,
    make_paragraphs,
    make_redirect,
    make_sitemap,
    run_byline,
    run_query,
)

TODAY = datetime.now(UTC).date().isoformat()
ARCHIVE = make_article_routes(6, "/archive")
STORED_PATHS = ("/edited", "/adverts", "/removed", "/interstitial", "/moving", "/withdrawn", "/cached")


def serve_conditional(request):
    if (
        request.headers.get("if-none-match") == '"v1"'
        and request.headers.get("if-modified-since") == "Wed, 04 Mar 2026 09:00:00 GMT"
    ):
        return MockResponse(status=304)
    return MockResponse(
        make_article("Cached"), headers={"ETag": '"v1"', "Last-Modified": "Wed, 04 Mar 2026 09:00:00 GMT"}
    )


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recrawl")
    routes = {
        path: make_article(path) for path in (*STORED_PATHS, "/sport/a", "/too-old", "/deep", "/deeper")
    } | ARCHIVE
    routes |= {"/": make_listing(*STORED_PATHS, "/sport/a", "/too-old", "/deep"), "/cached": serve_conditional}
    routes["/deep"] = make_article("Deep", links=["/deeper"])
    with MockSite(routes) as site:

        def run_command(*command):
            site.requests = []
            result = run_byline(directory, *command, *NO_DELAY_SETTINGS)
            assert result.returncode == 0, result.stderr
            return site.get_paths()

        def query_rows(sql):
            return [(url.removeprefix(site.get_url("")), *rest) for url, *rest in run_query(directory, sql)]

        listed = {site.get_url("/too-old"): "2001-01-01"}
        site.routes["/sitemap.xml"] = make_sitemap(listed)
        steps = SimpleNamespace(query_rows=query_rows)
        steps.crawl = run_command("crawl", site.get_url(), "--since", "2010", "--exclude", "/sport/", "--depth", "1")
        steps.nothing_due = run_command("recrawl")
        listed |= {site.get_url(path): f"201{n + 1}-01-01" for n, path in enumerate(ARCHIVE)} | {
            site.get_url("/mapped"): TODAY
        }
        site.routes |= {
            "/": make_listing(*STORED_PATHS, "/breaking", "/sport/b"),
            "/sitemap.xml": make_sitemap(listed),
            "/breaking": make_article("Breaking"),
            "/mapped": make_article("Mapped"),
            "/edited": make_article("/edited", "Ben Okoro", text=make_paragraphs("corrected")),
            "/adverts": make_article("/adverts", links=["/", "/cached"]),
            "/removed": MockResponse(status=410),
            "/interstitial": make_redirect("/consent?back=/interstitial", 302),
            "/consent?back=/interstitial": "<h1>We value your privacy</h1><p>Accept all cookies to go on.",
            "/moving": make_redirect("/moved"),
            "/moved": make_article("/moving", text=make_paragraphs("moved")),
            "/withdrawn": make_redirect("/"),
        }
        steps.all = run_command("recrawl", "--all")
        steps.requests = site.requests
        steps.backfill = run_command("recrawl", "--backfill", "-s", "CONCURRENT_REQUESTS=1")
        steps.unfiltered = run_command("crawl", site.get_url(), "--limit", "4")
        yield steps


def test_filters_skip_urls_before_download(scenario):
    assert sorted(scenario.crawl) == sorted(["/robots.txt", "/", "/sitemap.xml", "/deep", *STORED_PATHS])


def test_recrawl_sends_no_request_when_nothing_is_due(scenario):
    assert scenario.nothing_due == []


def test_recrawl_fetches_new_urls_within_filters_but_not_archive(scenario):
    assert {"/breaking", "/mapped", *STORED_PATHS} <= set(scenario.all)
    assert not {"/sport/b", "/too-old", *ARCHIVE} & set(scenario.all)


def test_backfill_fetches_archive_newest_first(scenario):
    assert scenario.backfill == list(reversed(ARCHIVE))


def test_unfiltered_crawl_fetches_filtered_urls_up_to_limit(scenario):
    assert (
        len(
            scenario.query_rows(
                "select url from pages where url like '%sport%' or url like '%-old' or url like '%deeper'"
            )
        )
        == 3
    )


def test_recrawl_sends_conditional_requests(scenario):
    [request] = [request for request in scenario.requests if request.path == "/cached"]
    assert serve_conditional(request).status == 304
    assert scenario.query_rows("select url, fetched_at > first_fetched_at from pages where url like '%cached'") == [
        ("/cached", 1)
    ]


def test_only_edits_create_versions_and_redirect_preserves_them(scenario):
    versions = scenario.query_rows(
        "select url, count(*) from page_versions group by url having count(*) > 1 order by url"
    )
    assert versions == [("/edited", 2), ("/moved", 2)]
    assert scenario.query_rows("select url, name from bylines where url like '%edited' or url like '%moving'") == [
        ("/edited", "Ben Okoro")
    ]


@pytest.mark.parametrize(("path", "is_gone"), [("/removed", True), ("/withdrawn", True), ("/interstitial", False)])
def test_page_keeps_text_when_gone_or_behind_interstitial(scenario, path, is_gone):
    [(_, text, gone_at)] = scenario.query_rows(f"select url, text, gone_at from pages where url like '%{path}'")
    assert make_paragraphs(path)[0] in text
    assert bool(gone_at) == is_gone


def test_304_updates_etag_and_keeps_last_modified(tmp_path):
    date = "Wed, 04 Mar 2026 09:00:00 GMT"
    with MockSite({"/a": MockResponse(make_article("A"), headers={"ETag": '"v1"', "Last-Modified": date})}) as site:
        run_byline(tmp_path, "crawl", site.get_url("/a"), *NO_DELAY_SETTINGS)
        site.routes["/a"] = MockResponse(status=304, headers={"ETag": '"v2"'})
        run_byline(tmp_path, "recrawl", "--all", *NO_DELAY_SETTINGS)
    assert run_query(tmp_path, "select etag, last_modified from frontier where seed") == [('"v2"', date)]


def test_external_sitemap_from_robots_txt_is_fetched_and_recrawled(tmp_path, database_url):
    def run_command(*command):
        site.requests, cdn.requests = [], []
        result = run_byline(tmp_path, *command, *NO_DELAY_SETTINGS, env={"BYLINE_DB": database_url})
        assert result.returncode == 0, result.stderr
        return {path for path in site.get_paths() if path.startswith("/news/")}

    first, second, third = pages = make_article_routes(3)
    with MockSite({"/": make_listing(), **pages}) as site, MockSite(make_article_routes(1)) as cdn:
        site.routes["/robots.txt"] = f"Sitemap: {cdn.get_url('/index.xml')}\nSitemap: {cdn.get_url('/private.xml')}"
        years = {cdn.get_url(f"/{year}.xml"): f"{year}-01-01" for year in range(2008, 2020)}
        cdn.routes |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/index.xml": make_redirect("/moved.xml")}
        cdn.routes["/moved.xml"] = make_sitemap(years, "sitemap")
        cdn.routes["/2019.xml"] = make_sitemap({site.get_url(first): None, cdn.get_url(first): None})
        assert run_command("crawl", site.get_url()) == {first}
        latest = {f"/{year}.xml" for year in range(2010, 2020)}
        assert set(cdn.get_paths()) == {"/robots.txt", "/index.xml", "/moved.xml", *latest}

        cdn.routes["/moved.xml"] = make_sitemap(years | {cdn.get_url("/new.xml"): TODAY}, "sitemap")
        cdn.routes["/new.xml"] = make_sitemap({site.get_url(second): TODAY})
        assert run_command("crawl", site.get_url()) == {second}

        cdn.routes["/new.xml"] = make_sitemap({site.get_url(third): TODAY})
        assert third in run_command("recrawl", "--all")
        assert first not in cdn.get_paths()
