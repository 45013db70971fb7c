"""One crawl of a site whose articles are discovered through feeds, sitemaps and pagination."""

import gzip
import json
from types import SimpleNamespace

import pytest

from tests.crawl_helpers import get_stored_pages, run_crawl
from tests.mockserver import (
    MockResponse,
    MockSite,
    make_article,
    make_listing,
    make_paragraphs,
    make_redirect,
    run_query,
)


def render_urlset(site, *paths, extra=""):
    return "<urlset>" + "".join(f"<url><loc>{site.get_url(path)}</loc>{extra}</url>" for path in paths) + "</urlset>"


def render_article_part(title, number, foot, **options):
    return make_article(title, text=make_paragraphs(f"{title} {number}", 3), footer=f"<nav>{foot}</nav>", **options)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("discovery")
    with MockSite() as site:
        feeds = {"/rss": "rss+xml", "/atom": "atom+xml", "/json": "feed+json", "/comments/feed/": "rss+xml"}
        head = "".join(
            f'<link rel="alternate" type="application/{subtype}" href="{path}">' for path, subtype in feeds.items()
        )
        links = [
            "/long-read",
            "/second-first?page=2",
            "/daily",
            "/talk",
            "/interstitial",
            "/bounced",
            "/2019/03/04/old",
        ]
        children = "".join(
            f"<sitemap><loc>{site.get_url(path)}</loc></sitemap>" for path in ("/index", "/a.xml.gz", "/b", "/c")
        )
        pager = '<a href="?page=1">1</a> <a href="?page=2">2</a> <a href="?page=3">3</a> <a href="?page=all">All</a>'
        article_paths = ["/by-rss", "/by-atom", "/by-json", "/by-gzip", "/by-text", "/unchanged", "/2019/03/04/old"]
        item = f"<item><link>{site.get_url('/by-rss')}</link><pubDate>Wed, 04 Mar 2026 09:00:00 GMT</pubDate></item>"
        site.routes |= {path: make_article(path) for path in article_paths} | {
            "/": make_listing(*links, head=head),
            "/robots.txt": f"Sitemap: {site.get_url('/index')}",
            "/rss": f"<rss><channel>{item}</channel></rss>",
            "/atom": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/by-atom"/></entry></feed>',
            "/json": json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"url": "/by-json"}]}),
            "/index": f"<sitemapindex>{children}</sitemapindex>",
            "/a.xml.gz": MockResponse(
                gzip.compress(render_urlset(site, "/by-gzip").encode()), content_type="application/gzip"
            ),
            "/b": MockResponse(site.get_url("/by-text"), content_type="text/plain"),
            "/c": render_urlset(site, "/unchanged", extra="<lastmod>2019-01-01</lastmod>"),
            "/long-read": render_article_part("Long read", 1, pager),
            "/long-read?page=1": render_article_part("Long read", 1, pager),
            "/long-read?page=2": render_article_part("Long read", 2, pager),
            "/long-read?page=3": render_article_part("Long read", 3, pager),
            "/second-first": render_article_part("Second first", 1, '<a href="?page=2">Next</a>'),
            "/second-first?page=2": render_article_part("Second first", 2, '<a href="/second-first">Previous</a>'),
            "/daily": render_article_part("Daily", 1, '<a rel="next" href="/daily-2">Next</a>'),
            "/daily-2": render_article_part("Daily", 2, "", published="2026-03-05T09:00:00+00:00"),
            "/talk": render_article_part("Talk", 1, '<a href="?page=2">2</a>'),
            "/talk?page=2": render_article_part("Talk", 1, '<a href="/talk">1</a>'),
            "/interstitial": make_redirect("/consent?back=/interstitial", 302),
            "/consent?back=/interstitial": make_article("We value your privacy"),
            "/bounced": lambda request: (
                make_article("Bounced") if "cookie" in request.headers else make_redirect("/cookie-check", 302)
            ),
            "/cookie-check": make_redirect("/bounced", 302, **{"Set-Cookie": "seen=1"}),
        }
        run_crawl(directory, site.get_url(), options=("--since", "2025-01-01"))
    return SimpleNamespace(directory=directory, site=site, pages=get_stored_pages(directory, site))


def test_crawl_stores_one_page_per_article(crawled):
    listed = {"/by-rss", "/by-atom", "/by-json", "/by-gzip", "/by-text"}
    assert (
        set(crawled.pages) == {"/", "/long-read", "/second-first", "/daily", "/daily-2", "/talk", "/bounced"} | listed
    )


def test_self_referencing_sitemap_is_fetched_once(crawled):
    assert crawled.site.get_paths().count("/index") == 1


def test_crawl_skips_old_and_redundant_urls(crawled):
    assert not {"/unchanged", "/2019/03/04/old", "/comments/feed/", "/long-read?page=all"} & set(
        crawled.site.get_paths()
    )


@pytest.mark.parametrize(
    ("path", "title", "parts"),
    [
        ("/long-read", "Long read", 3),
        ("/second-first", "Second first", 2),
        ("/daily", "Daily", 1),
        ("/talk", "Talk", 1),
    ],
)
def test_pagination_joins_only_parts_of_same_article(crawled, path, title, parts):
    expected = [line for number in range(1, parts + 1) for line in make_paragraphs(f"{title} {number}", 3)]
    assert [line for line in crawled.pages[path].split("\n") if line] == expected


def test_interstitial_redirect_is_scheduled_for_retry(crawled):
    rows = run_query(
        crawled.directory,
        "select reason, due_at > 0 from frontier where url = ?",
        crawled.site.get_url("/interstitial"),
    )
    assert rows == [("redirect to a consent interstitial", 1)]
