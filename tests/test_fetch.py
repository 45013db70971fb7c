import asyncio
import gzip
import os
import socket

import pytest

from _byline.crawler import fetch as module
from _byline.crawler.fetch import FetchError, download_url, fetch
from _byline.extract.pipeline import extract
from tests.crawl_helpers import create_private_ca_context
from tests.mockserver import MockResponse, MockSite, make_article, make_redirect

ARTICLE_HTML = make_article("Die Brücke öffnet")


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch, tmp_path):
    real_getaddrinfo, names = socket.getaddrinfo, {"inside.test": "127.0.0.2"}

    def getaddrinfo(host, *args, **kwargs):
        if not names.get(host, host).startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "Name not known")
        return real_getaddrinfo(names.get(host, host), *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def test_fetch_matches_extract_when_repeated_inside_event_loop():
    def require_cookie(request):
        return ARTICLE_HTML if request.headers.get("cookie") == "seen=1" else make_redirect("/consent", 302)

    async def fetch_twice(url):
        return [fetch(url), fetch(url)]

    routes = {
        "/old": make_redirect("/new"),
        "/new": require_cookie,
        "/consent": make_redirect("/new", 302, **{"Set-Cookie": "seen=1"}),
    }
    with MockSite(routes) as site:
        pages = asyncio.run(fetch_twice(site.get_url("/old#top")))
    assert pages == [extract(ARTICLE_HTML, site.get_url("/new"))] * 2
    assert pages[0].title == "Die Brücke öffnet"
    assert "byline" in site.requests[0].headers["user-agent"]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (MockResponse(status=404), "HTTP 404"),
        (make_redirect("/"), "more than 10 redirects"),
        (make_redirect("file:///etc/passwd"), "not an http"),
        (make_redirect("/login"), "login interstitial"),
        (make_redirect("http://nowhere.test/"), "Name not known"),
        (MockResponse(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}), "larger than"),
        (MockResponse(b"%PDF-1.7", content_type="application/pdf"), "not an HTML page, but application/pdf"),
        (MockResponse("<html>", headers={"Content-Length": 99, "Connection": "close"}), "response truncated"),
        (MockResponse(ARTICLE_HTML[:900], headers={"Content-Length": None, "Connection": "close"}), "truncated"),
        (MockResponse(gzip.compress(ARTICLE_HTML.encode())[:300], headers={"Content-Encoding": "gzip"}), "truncated"),
        (make_redirect("/login", 302, **{"Retry-After": 3600}), "Retry-After of 3600 s"),
    ],
)
def test_fetch_error_includes_reason(response, message):
    with MockSite({"/": response, "/login": ARTICLE_HTML}) as site, pytest.raises(FetchError, match=message):
        fetch(site.get_url())


def test_download_times_out_on_slow_response(monkeypatch):
    monkeypatch.setattr(module, "FETCH_TIMEOUT_SECONDS", 0.5)
    response = MockResponse(ARTICLE_HTML, byte_interval_seconds=0.05, headers={"Content-Length": None})
    with MockSite({"/": response}) as site, pytest.raises(FetchError, match="timed out after"):
        download_url(site.get_url())


@pytest.mark.parametrize("host", ["127.0.0.2", "0x7f.2", "inside.test"])
def test_download_rejects_redirect_to_other_private_host(host):
    with (
        MockSite(address="127.0.0.2") as private_site,
        MockSite({"/": make_redirect(f"http://{host}:{private_site.port}/")}) as site,
        pytest.raises(FetchError, match="private address"),
    ):
        download_url(site.get_url())
    assert not private_site.requests


def test_download_verifies_certificate_against_site_ca_file(tmp_path):
    with MockSite({"/": ARTICLE_HTML}, ssl_context=create_private_ca_context(tmp_path)) as site:
        with pytest.raises(FetchError, match="certificate verify failed"):
            download_url(site.get_url())
        (tmp_path / "byline.toml").write_text(f'[sites."{site.host}"]\nca_file = "ca.pem"')
        assert download_url(site.get_url()).body == ARTICLE_HTML.encode()


def test_download_uses_proxy_and_rejects_private_target(monkeypatch):
    routes = {"http://news.test/": ARTICLE_HTML, "http://news.test/hop": make_redirect("http://inside.test/")}
    with MockSite(routes, address="127.0.0.3") as proxy:
        monkeypatch.setenv("http_proxy", proxy.get_url(""))
        assert download_url("http://news.test/").body == ARTICLE_HTML.encode()
        with pytest.raises(FetchError, match="private address"):
            download_url("http://news.test/hop")
    assert proxy.get_paths() == list(routes)


def test_download_follows_refresh_and_reads_headers_after_invalid_line():
    headers = {"Bad Name": "1", "Content-Encoding": "gzip, gzip"}
    routes = {
        "/": MockResponse("Wait", headers={"Refresh": "0; url=/story"}),
        "/story": MockResponse(gzip.compress(gzip.compress(ARTICLE_HTML.encode())), headers=headers),
    }
    with MockSite(routes) as site:
        response = download_url(site.get_url())
    assert (response.url, response.body) == (site.get_url("/story"), ARTICLE_HTML.encode())
