"""Crawls of servers that truncate bodies, or send unusual headers."""

import gzip
import ssl
import zlib
from compression import zstd

import brotli

from tests.crawl_helpers import create_private_ca_context, get_stored_pages, run_crawl
from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockResponse,
    MockSite,
    make_article,
    make_listing,
    make_redirect,
    make_response_sequence,
    run_byline,
    run_query,
)

COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}
FRAMINGS = {"closed": {"Content-Length": None, "Connection": "close"}, "sized": {}}


def make_encoded_response(name, fraction=1.0):
    body = COMPRESSORS.get(name, bytes)(make_article(f"Story sent as {name}").encode())
    return MockResponse(body[: int(len(body) * fraction)], headers=FRAMINGS.get(name, {"Content-Encoding": name}))


def test_truncated_body_is_retried_and_never_replaces_page(tmp_path):
    names = [*COMPRESSORS, *FRAMINGS]
    routes = {
        f"/{name}": make_response_sequence(make_encoded_response(name, 0.6), make_encoded_response(name))
        for name in names
    }
    # Without a stored copy, a body with a matching Content-Length is what the server means to send.
    routes["/sized"] = make_encoded_response("sized")
    query = "select url, text from page_versions order by url"
    with MockSite({"/": make_listing(*routes), **routes}) as site:
        run_crawl(tmp_path, site.get_url())
        versions = run_query(tmp_path, query)
        originals = {zstd.decompress(body)[-7:] for (body,) in run_query(tmp_path, "select body from originals")}
        assert (len(versions), originals) == (len(names) + 1, {b"</html>"})
        site.routes |= {f"/{name}": make_encoded_response(name, 0.6) for name in names}
        result = run_byline(tmp_path, "recrawl", "--all", *NO_DELAY_SETTINGS)
    assert f"{len(names)}  response truncated" in result.stderr
    assert run_query(tmp_path, query) == versions


def test_crawl_accepts_unusual_headers_and_obeys_custom_user_agent(tmp_path):
    def make_response(title, **headers):
        return MockResponse(make_article(title), headers=headers)

    twice_compressed = gzip.compress(gzip.compress(make_article("Twice").encode()))
    routes = {
        "/long": make_response("Long", Link="x" * 17_000),
        "/space": make_response("Space", **{"Bad Name": "1"}),
        "/twice": MockResponse(twice_compressed, headers={"Content-Encoding": "gzip, gzip"}),
        "/refresh": MockResponse("<html>Wait</html>", headers={"Refresh": "0; url=/target"}),
        "/hop": make_redirect("/target", **{"Content-Encoding": "gzip"}),
        "/private": make_response("Private"),
    }
    robots = "User-agent: DeskBot\nDisallow: /private\nUser-agent: byline\nDisallow: /"
    with MockSite(
        {"/": make_listing(*routes), "/target": make_article("Target"), "/robots.txt": robots, **routes}
    ) as site:
        result = run_crawl(tmp_path, site.get_url(), options=("-s", "USER_AGENT=DeskBot/1.0", "-s", "JOBDIR=job"))
    assert set(get_stored_pages(tmp_path, site)) == {"/", "/long", "/space", "/twice", "/target"}
    assert "Failed 0" in result.stderr and not (tmp_path / "job").exists()


def test_crawl_honours_minimum_tls_version(tmp_path):
    old_context, new_context = create_private_ca_context(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    new_context.load_cert_chain(tmp_path / "server.pem")
    old_context.maximum_version = ssl.TLSVersion.TLSv1_2
    routes = {"/": make_article("Story")}
    with MockSite(routes, ssl_context=old_context) as old_site, MockSite(routes, ssl_context=new_context) as new_site:
        options, env = ("-s", "DOWNLOAD_TLS_MIN_VERSION=TLSv1.3"), {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
        run_crawl(tmp_path, old_site.get_url(), new_site.get_url(), options=options, env=env)
    assert not old_site.requests and set(get_stored_pages(tmp_path, new_site)) == {"/"}
