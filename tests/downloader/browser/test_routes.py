"""Tests for client-side routes ("#/" and "#!"), which are pages only on a rendered site."""

import json

import pytest

from _byline.crawler.discovery.seeds import parse_seeds
from _byline.crawler.urls import normalize_route_url
from tests.crawl_helpers import get_stored_pages, run_crawl
from tests.downloader.browser.test_rendering import browser  # noqa: F401
from tests.mockserver import MockSite, make_paragraphs, make_redirect

ARTICLES = {"#/news/ferry-returns": "Ferry returns", "#!/news/tunnel-opens": "Tunnel opens"}


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("#/news/zoë?utm_source=x&page=2#top", "/app#/news/zo%C3%AB?page=2"),
        ("/other#!story=7", "/other#!story=7"),
        ("#/", "/app"),
        ("#!", "/app"),
        ("#top", "/app"),
    ],
)
def test_normalize_route_url_keeps_only_routes(href, expected):
    assert normalize_route_url(href, "http://a.example/app#/home") == f"http://a.example{expected}"


def test_seed_keeps_route_only_if_its_site_is_rendered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "byline.toml").write_text('[sites."a.org"]\nrender = true')
    assert parse_seeds("a.org/#/news\nb.org/#/news") == ["https://a.org/#/news", "https://b.org/"]


@pytest.mark.usefixtures("browser")
def test_crawl_stores_each_route_of_rendered_site(tmp_path):
    views = {
        route: f"<article><h1>{title}</h1><p class=byline>By Ada Moss<p>" + "<p>".join(make_paragraphs(title))
        for route, title in ARTICLES.items()
    }
    links = "".join(
        f'<a href="{href}">Story</a>' for href in ("#/news/ferry-returns", "/old#!/news/tunnel-opens", "#top")
    )
    views[""] = f"<p>{make_paragraphs('home')[0]}</p>{links}"
    script = f"document.body.innerHTML = {json.dumps(views)}[location.hash]"
    shell = f"<!doctype html><html lang=en><body><script>{script}</script></body></html>"
    with MockSite({"/": shell, "/old": make_redirect("/")}) as site, MockSite({"/": f"<html>{links}"}) as plain_site:
        run_crawl(tmp_path, site.get_url(), plain_site.get_url(), toml=f'[sites."{site.host}"]\nrender = true')
    texts = get_stored_pages(tmp_path, site)
    assert set(texts) == {"/", *(f"/{route}" for route in ARTICLES)}
    assert all(make_paragraphs(title)[0] in texts[f"/{route}"] for route, title in ARTICLES.items())
    assert plain_site.get_paths().count("/") == 1
