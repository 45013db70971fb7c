"""Crawls with the address filter. A fake resolver maps every name to loopback."""

import os

import pytest

from tests.crawl_helpers import run_crawl
from tests.mockserver import ROOT, MockSite, make_article, make_listing, make_redirect, run_query

FAKE_DNS = """
import socket
real_getaddrinfo = socket.getaddrinfo
NAMES = {"www.news.test": "127.0.0.1", "proxy.test": "127.0.0.1", "inside.news.test": "127.0.0.2"}
def getaddrinfo(host, *args, **kwargs):
    address = NAMES.get(host, host)
    if not address.startswith("127."):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")
    return real_getaddrinfo(address, *args, **kwargs)
socket.getaddrinfo = getaddrinfo
"""


@pytest.fixture
def fake_dns(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAKE_DNS)
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}


def test_crawl_rejects_private_link_redirect_and_sitemap(tmp_path, fake_dns):
    with MockSite(address="127.0.0.2") as private_site, MockSite() as site, MockSite() as redirecting_site:
        private_origin = f"http://inside.news.test:{private_site.port}"
        site.routes |= {
            "/": make_listing("/story", "/hop", f"{private_origin}/link"),
            "/story": make_article("Story"),
            "/hop": make_redirect(f"{private_origin}/hop"),
            "/robots.txt": f"Sitemap: {private_origin}/sitemap.xml",
        }
        redirecting_site.routes |= {"/": make_redirect(f"http://2130706434:{private_site.port}/seed")}
        result = run_crawl(tmp_path, f"http://www.news.test:{site.port}/", redirecting_site.get_url(), env=fake_dns)
    assert not private_site.requests
    assert run_query(tmp_path, "select count(*) from pages where title = 'Story'") == [(1,)]
    assert "no seed names inside.news.test" in result.stderr
    assert "no seed names 127.0.0.2" in result.stderr


def test_crawl_uses_private_proxy_and_rejects_private_target(tmp_path, fake_dns):
    links = ["/story", "http://inside.news.test/", "http://unknown.news.test/story"]
    with MockSite(
        fallback=lambda request: make_article(request.path, links=links) if "." not in request.path[-4:] else None
    ) as proxy:
        run_crawl(tmp_path, "http://www.news.test/", env={**fake_dns, "http_proxy": f"http://proxy.test:{proxy.port}"})
    assert {request.headers["host"] for request in proxy.requests} == {"www.news.test"}
