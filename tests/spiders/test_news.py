"""End-to-end tests: two runs of `scrapy crawl news` on many small sites, each of which covers one behaviour."""

import gzip
import json
import uuid
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockResponse,
    MockSite,
    get_request_intervals,
    make_article,
    make_article_routes,
    make_listing,
    make_paragraphs,
    make_redirect,
    make_response_sequence,
    make_sitemap,
    run_query,
    run_scrapy,
)


def make_text_response(body):
    return MockResponse(body, content_type="text/plain")


def add_home_page(routes, robots=None):
    return {"/": make_listing(*routes), **routes, **({"/robots.txt": robots} if robots else {})}


def serve_cookie_check(request):
    return (
        make_article("Behind a bounce")
        if "seen=1" in request.headers.get("cookie", "")
        else make_redirect("/consent?to=/bounce", 302)
    )


def make_article_page(number):
    first_page_link = '<a href="/long-read-on-the-harbour">1</a>' * (number > 1)
    next_link = f'<a rel="next" href="/long-read-on-the-harbour?page={number + 1}">Next page</a>' if number < 3 else ""
    return make_article(
        "The long read",
        text=make_paragraphs(f"part {number}"),
        footer=f'<div class="pagination">{first_page_link}{next_link}</div>',
    )


def serve_trap(request):
    path, _, parameters = request.path.partition("?")
    if path.startswith("/calendar/"):
        month = int(path.split("/")[2]) * 12 + int(path.split("/")[3]) - 1
        return make_listing(*(f"/calendar/{m // 12}/{m % 12 + 1:02}" for m in (month - 1, month + 1)), title=path)
    if path.startswith("/shop"):
        return make_listing(*(f"/shop?{parameters}&{name}{len(parameters)}=up" for name in ("sort", "colour", "size")))
    if path.startswith("/again/"):
        return make_listing("again/", "more/")
    if path.startswith("/hop/"):
        return make_redirect(f"/hop/{int(path[5:]) + 1}", 302)
    if path.startswith("/news/") and parameters:
        return TRAP_SITE_ARTICLES[path]
    if path == "/session":
        return make_listing(*(f"{link}?sid={uuid.uuid4().hex}" for link in ["/session", *TRAP_SITE_ARTICLES]))
    return None


TRAP_SITE_ARTICLES = make_article_routes(60)


def make_site_routes(external_site, redirect_target_site):
    feed = """<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>T</title><item>
    <link>/in-the-feed</link><dc:creator>Ines Vale</dc:creator></item></channel></rss>"""
    return {
        "plain": add_home_page(
            {
                "/tag/harbour": make_listing(),
                "/private/a": make_article("Secret"),
                **make_article_routes(3),
                external_site.get_url("/x"): None,
            },
            make_text_response("User-agent: *\nDisallow: /private"),
        ),
        "throttled": add_home_page(
            {
                **make_article_routes(1),
                "/reset": make_response_sequence(MockResponse(resets_connection=True), make_article("Reset")),
            },
            make_text_response("User-agent: byline\nCrawl-delay: 0.3"),
        ),
        "no_robots": add_home_page(make_article_routes(1), MockResponse(status=503)),
        "moved_robots": add_home_page(
            {"/a": make_article("A"), "/b": make_article("B")}, make_redirect(external_site.get_url("/rules.txt"))
        ),
        "external_sitemap": {
            "/": make_listing(),
            "/robots.txt": make_text_response(f"Sitemap: {external_site.get_url('/map.xml')}"),
            "/sitemap.xml": make_sitemap({"/unlinked": None}),
            "/unlinked": make_article("Unlinked"),
        },
        "busy": add_home_page(make_article_routes(2))
        | {
            "/": make_response_sequence(
                MockResponse(status=429, headers={"Retry-After": "1"}), make_listing(*make_article_routes(2))
            )
        },
        "closed": {"/": MockResponse(status=503, headers={"Retry-After": "3600"})},
        "tags": add_home_page(
            {
                "/meta": make_article("Meta", head='<meta name="ROBOTS" content="nofollow, noindex">', links=["/no"]),
                "/header": MockResponse(
                    make_article("Header", links=["/no"]), headers={"X-Robots-Tag": "nofollow, noarchive"}
                ),
                "/other": MockResponse(
                    make_article("Other", links=["/yes"]), headers={"X-Robots-Tag": "otherbot: nofollow"}
                ),
            }
        ),
        "failures": add_home_page(
            {
                "/flaky": make_response_sequence(
                    MockResponse(status=500), MockResponse(resets_connection=True), make_article("Flaky")
                ),
                "/down": MockResponse(status=502),
                "/missing": None,
                "/drip": MockResponse(make_article("Drip"), byte_interval_seconds=0.2),
                "/huge": MockResponse(headers={"Content-Length": 10**9}),
                "/bomb": MockResponse(gzip.compress(b" " * 30_000_000, 1), headers={"Content-Encoding": "gzip"}),
                "/picture": MockResponse(b"\x89PNG\r\n\x1a\n\0\0", content_type="image/png"),
                "/film": MockResponse(content_type="video/mp4", headers={"Content-Length": 9_000_000}),
                "/fine": make_article("Fine"),
            }
        ),
        "redirects": add_home_page(
            {
                "/old": make_redirect("/new?utm_source=x"),
                "/twin": make_redirect("/known"),
                "/known": make_article("Known"),
                "/away": make_redirect(external_site.get_url("/y")),
                "/file": make_redirect("file:///no/such/file"),
                "/loop": make_redirect("/loop-back", 302),
                "/protected": make_redirect("/login?next=/protected", 302),
                "/bounce": serve_cookie_check,
                "/refresh": '<meta http-equiv="refresh" content="0; url=/refreshed">',
            }
        )
        | {
            "/new?utm_source=x": make_article("New"),
            "/loop-back": make_redirect("/loop", 302),
            "/login?next=/protected": "<form><input type=password></form>",
            "/consent?to=/bounce": make_redirect("/bounce", 302, **{"Set-Cookie": "seen=1; Path=/"}),
            "/refreshed": make_article("Refreshed"),
        },
        "moved_seed": {"/": make_redirect(redirect_target_site.get_url("/"))},
        "lists": {
            "/": make_listing(head='<link rel="alternate" type="application/rss+xml" href="/updates">'),
            "/updates": MockResponse(feed),
            "/in-the-feed": "<title>Unsigned</title><article><h1>Unsigned</h1><p>"
            + "<p>".join(make_paragraphs("feed")),
            "/robots.txt": make_text_response("Sitemap: /index.xml"),
            "/index.xml": lambda request: make_sitemap(
                dict.fromkeys(f"http://{request.headers['host']}/{n}.xml" for n in ("index", "a")), "sitemap"
            ),
            "/a.xml": lambda request: make_sitemap({f"http://{request.headers['host']}/in-the-sitemap": "2020-01-01"}),
            "/in-the-sitemap": make_article("Mapped"),
        },
        "parts": add_home_page(
            {"/long-read-on-the-harbour": make_article_page(1)}, make_text_response("User-agent: *\nCrawl-delay: 0.2")
        )
        | {f"/long-read-on-the-harbour?page={number}": make_article_page(number) for number in (2, 3)},
        "last_part_first": add_home_page({"/long-read-on-the-harbour?page=3": make_article_page(3)})
        | {"/long-read-on-the-harbour": make_article_page(1), "/long-read-on-the-harbour?page=2": make_article_page(2)},
        "all_parts_at_once": add_home_page(
            {"/long-read-on-the-harbour": make_article_page(1)}
            | {f"/long-read-on-the-harbour?page={n}": make_article_page(n) for n in (2, 3)}
        ),
        "first_part_missing": add_home_page({"/long-read-on-the-harbour?page=3": make_article_page(3)}),
        "traps": {
            "/": make_listing(
                "/calendar/2026/01", "/shop", "/again/", "/hop/1", "/session", "file:///x", *TRAP_SITE_ARTICLES
            ),
            **TRAP_SITE_ARTICLES,
        },
    }


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    directory = tmp_path_factory.mktemp("crawl")
    with ExitStack() as stack:
        external_site = stack.enter_context(MockSite({"/rules.txt": make_text_response("User-agent: *\nDisallow: /b")}))
        redirect_target_site = stack.enter_context(MockSite(add_home_page(make_article_routes(1))))
        sites = {
            name: stack.enter_context(MockSite(routes))
            for name, routes in make_site_routes(external_site, redirect_target_site).items()
        }
        sites["traps"].fallback = serve_trap
        (directory / "seeds.txt").write_text("\n".join(site.get_url() for site in sites.values()))
        sites |= {"external": external_site, "redirect_target": redirect_target_site}

        def run_crawl(*extra):
            command = ("crawl", "news", "-a", "seeds=seeds.txt", *NO_DELAY_SETTINGS, *extra)
            result = run_scrapy(directory, *command)
            assert result.returncode == 0, result.stderr
            snapshot = SimpleNamespace(
                stderr=result.stderr,
                requests={name: site.requests for name, site in sites.items()},
                paths={name: site.get_paths() for name, site in sites.items()},
                pages=query_by_site("select url, text from pages"),
                reasons=query_by_site("select url, reason from frontier where state != 'moved'"),
            )
            for site in sites.values():
                site.requests = []
            return snapshot

        def query_by_site(sql):
            rows = run_query(directory, sql)
            return {
                name: {
                    url.removeprefix(site.get_url("")): value for url, value in rows if url.startswith(site.get_url())
                }
                for name, site in sites.items()
            }

        first = run_crawl("-O", "items.jsonl", "-s", "BYLINE_CONTACT=desk@example.org", "-s", "DOWNLOAD_TIMEOUT=4")
        first.items = [json.loads(line) for line in (directory / "items.jsonl").read_text().splitlines()]
        first.authors = query_by_site("select url, name from bylines")
        first.tags = query_by_site("select url, noindex || noarchive from pages")["tags"]
        sites["plain"].routes |= {
            "/": make_listing("/latest", *make_article_routes(3)),
            "/latest": make_article("Latest"),
        }
        del sites["no_robots"].routes["/robots.txt"]
        sites["failures"].routes |= {"/down": make_article("Up"), "/drip": make_article("Drip")}
        first.second_run = run_crawl()
        yield first


def test_crawl_stores_and_exports_pages_and_authors(crawl):
    assert set(crawl.pages["plain"]) == {"/", "/tag/harbour", *make_article_routes(3)}
    assert crawl.authors["plain"] == dict.fromkeys(make_article_routes(3), "Ada Moss")
    assert {item["title"] for item in crawl.items} >= {"Front page", "Story 2 from /news", "Mapped"}
    item = next(item for item in crawl.items if item["title"] == "Flaky")
    assert (item["authors"][0]["name"], item["published"]) == ("Ada Moss", "2026-03-04T09:00:00+00:00")


def test_summary_lists_reasons_without_traceback(crawl):
    assert f"Stored {len(crawl.items)} pages" in crawl.stderr
    assert all(fragment in crawl.stderr for fragment in ("Skipped", "Failed", "Left for the next run", "Retry-After"))
    assert "Traceback" not in crawl.stderr


def test_user_agent_names_product_and_contact(crawl):
    agents = {request.headers["user-agent"] for requests in crawl.requests.values() for request in requests}
    assert len(agents) == 1
    assert (
        agents.pop().startswith("byline/") and "(+desk@example.org)" in crawl.requests["plain"][0].headers["user-agent"]
    )


def test_robots_txt_is_requested_first_and_obeyed(crawl):
    assert all(paths[0] == "/robots.txt" for name, paths in crawl.paths.items() if name != "external")
    assert "/private/a" not in crawl.paths["plain"]
    assert crawl.reasons["plain"]["/private/a"] == "disallowed by robots.txt"
    assert set(crawl.pages["moved_robots"]) == {"/", "/a"}


def test_unreachable_robots_txt_blocks_host_until_available(crawl):
    assert crawl.paths["no_robots"] == ["/robots.txt"] * 3
    assert crawl.reasons["no_robots"] == {"/": "robots.txt: HTTP 503"}
    assert len(crawl.second_run.pages["no_robots"]) == 2


@pytest.mark.parametrize(("site", "request_count", "delay"), [("throttled", 6, 0.3), ("parts", 6, 0.2)])
def test_crawl_delay_applies_when_download_delay_is_zero(crawl, site, request_count, delay):
    assert len(crawl.requests[site]) == request_count
    assert min(get_request_intervals(crawl.requests[site])) >= delay


def test_short_retry_after_is_awaited_and_long_one_persists_across_runs(crawl):
    assert get_request_intervals(crawl.requests["busy"])[1] >= 1
    assert len(crawl.pages["busy"]) == 3
    assert crawl.paths["closed"] == ["/robots.txt", "/"]
    assert crawl.second_run.paths["closed"] == []
    assert "Retry-After, until" in crawl.second_run.stderr


def test_slow_site_does_not_block_other_sites(crawl):
    last_attempt_at = max(request.started_at for request in crawl.requests["failures"] if request.path == "/drip")
    assert max(request.started_at for request in crawl.requests["plain"]) < last_attempt_at


def test_robots_meta_tags_and_headers_are_obeyed(crawl):
    assert "/no" not in crawl.paths["tags"]
    assert "/yes" in crawl.paths["tags"]
    assert crawl.tags == {"/": "00", "/meta": "10", "/header": "01", "/other": "00"}


@pytest.mark.parametrize(
    ("site", "path", "reason", "request_count"),
    [
        ("failures", "/flaky", None, 3),
        ("failures", "/down", "HTTP 502", 3),
        ("failures", "/missing", "HTTP 404", 1),
        ("failures", "/drip", "timed out", 3),
        ("failures", "/huge", "too large", 1),
        ("failures", "/bomb", "too large", 1),
        ("failures", "/picture", "not HTML", 1),
        ("failures", "/film", "not HTML", 1),
        ("failures", "/fine", None, 1),
        ("redirects", "/known", None, 1),
        ("redirects", "/away", "redirect: off site", 1),
        ("redirects", "/file", "redirect to an address that is not http or https", 1),
        ("redirects", "/loop", "redirect loop", 2),
        ("redirects", "/protected", "redirect to a login interstitial", 3),
        ("redirects", "/bounce", None, 2),
    ],
)
def test_url_is_stored_or_has_failure_reason(crawl, site, path, reason, request_count):
    assert crawl.reasons[site][path] == reason
    assert (path in crawl.pages[site]) == (reason is None)
    assert crawl.paths[site].count(path) == request_count


def test_redirected_page_is_stored_under_target_url(crawl):
    assert set(crawl.pages["redirects"]) == {"/", "/new", "/known", "/bounce", "/refreshed"}


def test_scope_covers_seed_sites_and_seed_redirect_targets(crawl):
    assert sorted(crawl.paths["external"]) == ["/map.xml", "/robots.txt", "/rules.txt"]
    assert set(crawl.pages["redirect_target"]) == {"/", *make_article_routes(1)}
    assert "/" in crawl.second_run.paths["redirect_target"]


def test_feeds_and_sitemaps_are_fetched_once_and_provide_hints(crawl):
    assert set(crawl.pages["lists"]) == {"/", "/in-the-feed", "/in-the-sitemap"}
    assert crawl.authors["lists"]["/in-the-feed"] == "Ines Vale"
    assert set(Counter(crawl.paths["lists"]).values()) == {1}


def test_default_sitemap_is_requested_when_declared_sitemap_is_external(crawl):
    assert set(crawl.pages["external_sitemap"]) == {"/", "/unlinked"}


def test_pagination_stores_later_page_when_first_page_fails(crawl):
    assert set(crawl.pages["first_part_missing"]) == {"/", "/long-read-on-the-harbour?page=3"}


@pytest.mark.parametrize("site", ["parts", "last_part_first", "all_parts_at_once"])
def test_pagination_merges_pages_into_one_record(crawl, site):
    assert set(crawl.pages[site]) == {"/", "/long-read-on-the-harbour"}
    assert all(make_paragraphs(f"part {n}")[0] in crawl.pages[site]["/long-read-on-the-harbour"] for n in (1, 2, 3))


def test_crawl_terminates_on_traps(crawl):
    assert len(crawl.paths["traps"]) < 200
    assert sorted(path for path in crawl.pages["traps"] if path.startswith("/news/")) == sorted(TRAP_SITE_ARTICLES)
    assert any(reason and reason.startswith("calendar") for reason in crawl.reasons["traps"].values())


def test_second_run_fetches_only_new_and_failed_urls(crawl):
    assert crawl.second_run.paths["plain"] == ["/robots.txt", "/", "/latest"]
    assert sorted(crawl.second_run.paths["failures"]) == ["/", "/down", "/drip", "/robots.txt"]
    assert crawl.second_run.paths["traps"] == ["/robots.txt", "/"]
