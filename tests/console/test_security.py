import socket

import pytest
from parsel import Selector

from _byline.crawler.console.access import AccessPolicy
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.extract.page import Author, Comment, Image, Page
from tests.console.client import ORIGIN, create_client, get_html, select_text
from tests.mockserver import run_byline
from tests.store.factories import URL, make_datetime, query_column, run_write, save_fake_page

TOKEN = "a token that is long enough"
MARKUP = "\"'><img src=//x.example onerror=alert(1)><script>alert(1)</script></textarea>"


def test_default_policy_accepts_only_loopback_hosts(sqlite_client):
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:9", "[::1]:8000"):
        assert sqlite_client.get("/api/pages", headers={"Host": host}).status_code == 200
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "a@localhost", "192.0.2.1", "["):
        for path in ("/", "/api/pages", "/static/base.css"):
            assert sqlite_client.get(path, headers={"Host": host}).status_code == 400


def test_cross_site_writes_are_rejected(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database)
    for headers in (
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Referer": "https://evil.example/127.0.0.1:8000/"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": ORIGIN},
    ):
        for path in (
            "/review/1",
            "/review/1/revert",
            "/crawl",
            "/crawl/stop",
            "/crawl/resume",
            "/recrawl",
            "/authors/1/merge",
            "/login",
        ):
            assert sqlite_client.post(path, data={"title": "Forged"}, headers=headers).status_code == 403
    assert query_column(sqlite_database, "SELECT title FROM pages") == ["About harbour"]
    sqlite_client.post("/review/1", data={"title": "Own"}, headers={"Origin": ORIGIN, "Sec-Fetch-Site": "same-origin"})
    assert query_column(sqlite_database, "SELECT title FROM pages") == ["Own"]


@pytest.mark.parametrize(
    ("host", "extra_hosts", "token"),
    [
        ("0.0.0.0", [], None),
        ("::", [], " "),
        ("", [], None),
        ("127.0.0.1", ["news.example"], None),
        ("::", [], "short"),
    ],
)
def test_non_loopback_address_requires_token(host, extra_hosts, token):
    with pytest.raises(CrawlerError, match="BYLINE_TOKEN"):
        AccessPolicy.from_bind_address(host, extra_hosts, token)


def test_host_check_applies_with_token():
    access = AccessPolicy.from_bind_address("0.0.0.0", ["https://News.example:8443/"], TOKEN)
    assert all(map(access.is_allowed_host, ["192.0.2.1:8000", "[2001:db8::1]", "news.example", socket.gethostname()]))
    assert not access.is_allowed_host("evil.example")
    assert TOKEN not in repr(access)


def test_all_routes_require_token(sqlite_database):
    save_fake_page(sqlite_database)
    with create_client(sqlite_database, AccessPolicy(token=TOKEN)) as client:
        for path in ("/", "/pages/1", "/export", "/api/pages", "/openapi.json", "/docs", "/static/%2e%2e/app.py"):
            assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code in (401, 404)
        assert client.post("/review/1").status_code == 401
        assert client.get("/api/pages", headers={"Authorization": f"Bearer {TOKEN}"}).json()["items"]
        form = Selector(client.get("/pages?q=harbour", headers={"Accept": "text/html"}).text)
        action = form.css("form.login::attr(action)").get()
        assert client.post(action, data={"token": "wröng"}).status_code == 403 and not client.cookies
        response = client.post(action, data={"token": TOKEN})
        assert str(response.url) == f"{ORIGIN}/pages?q=harbour" and "About harbour" in response.text
        cookie = response.history[0].headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
        for external_url in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
            response = client.post(
                "/login", params={"next": external_url}, data={"token": TOKEN}, follow_redirects=False
            )
            assert response.headers["location"] == "/"


def test_all_views_escape_crawled_text(sqlite_client, sqlite_database):
    for number, url in enumerate([f"{URL}?{MARKUP}"] * 2 + ["javascript:alert(1)//https://example.org"], 1):
        page = Page(
            kind="article",
            authors=(Author(name=MARKUP, url="javascript:alert(1)", source="meta", confidence=0.5),),
            comments=(Comment(author=MARKUP, text=MARKUP),),
            images=(
                Image(url="data:text/html,x", caption=MARKUP),
                Image(url=" JavaScript:alert(1)"),
                Image(url="//x.example"),
            ),
            text=f"Harbour {'edited ' * number}{MARKUP}",
            tags=(MARKUP,),
            canonical_url="file:///notes.txt",
            **dict.fromkeys(("title", "site_name", "section", "language"), MARKUP),
        )
        body = f"<p>{MARKUP.replace('<', '&lt;')}</p><script>alert(1)</script>".encode()
        run_write(
            sqlite_database, save_page, page, Capture(url=url, site=MARKUP, body=body, fetched_at=make_datetime(number))
        )
    paths = [
        "/",
        "/pages",
        "/pages?q=harbour",
        "/pages/1",
        "/pages/2",
        "/authors",
        "/authors/1",
        "/review/1",
        "/review/2",
    ]
    for path in [*paths, "/docs"]:
        page = get_html(sqlite_client, path)
        assert MARKUP in select_text(page) or path == "/docs", path
        assert not page.xpath("//img | //script[not(@src)] | //style | //@style | //@*[starts-with(name(), 'on')]"), (
            path
        )
        assert all(source_url.startswith("/static/") for source_url in page.xpath("//@src | //link/@href").getall())
        for href in page.css("a::attr(href)").getall():
            assert href.startswith(("/", "#", "https://example.org/")) and not href.startswith("//"), (path, href)
    assert not get_html(sqlite_client, "/pages", 400, q=MARKUP, since=MARKUP).css("img")


def test_all_responses_have_security_headers(sqlite_client):
    responses = [
        sqlite_client.get(path) for path in ("/", "/docs", "/api/pages", "/export", "/static/icon.svg", "/none")
    ]
    for response in [*responses, sqlite_client.get("/", headers={"Host": "evil.example"})]:
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"


def test_oversized_form_is_rejected(sqlite_client):
    assert sqlite_client.post("/crawl", data={"seeds": "x" * 10_000_001}).status_code == 413


def test_serve_reports_startup_errors_without_traceback(tmp_path):
    result = run_byline(tmp_path, "serve", "--port", 0, "--allow-host", "news.example", env={"BYLINE_TOKEN": ""})
    assert result.returncode == 1 and "requires a token" in result.stderr
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        result = run_byline(tmp_path, "serve", "--port", occupied_socket.getsockname()[1])
    assert result.returncode == 1 and "another --port" in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "byline.db").exists()
