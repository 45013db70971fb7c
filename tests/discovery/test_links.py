from datetime import UTC, datetime, timedelta

import pytest

from _byline.crawler.discovery.links import extract_links
from _byline.crawler.discovery.priority import LIKELY_ARTICLE_PRIORITY, compute_link_priority
from tests.extract.fixed_scores import extract_with_fixed_scores

SITE = "https://example.org"


def test_extract_links_deduplicates_urls_and_detects_feeds():
    html = """<base href="/news/"><link rel="alternate" type="application/rss+xml" href="/rss.xml">
    <link rel="alternate" type="application/rss+xml" href="/the-bridge-opens-today/feed/">
    <link rel="alternate" type="application/json" href="/wp-json/wp/v2/posts/7">
    <a href="b"><img src="b.png"></a><a href="b?utm_source=a#c">The headline</a><a href="/c" rel="NOFOLLOW">C</a>
    <a href="mailto:a@example.org">Mail</a><a href="/the-bridge-opens-today/">Here</a><a href="/feed">RSS</a>"""
    url = f"{SITE}/the-bridge-opens-today/"
    links = {
        link.url.removeprefix(SITE): (link.role, link.text)
        for link in extract_links(extract_with_fixed_scores(html, url), url)
    }
    assert links == {"/news/b": ("page", "The headline"), "/feed": ("feed", ""), "/rss.xml": ("feed", "")}


@pytest.mark.parametrize(
    "path",
    ["/the-bridge-opens", "/story/4711", "/2026/03/04/bridge", "/?p=12", "/n/1234567.html", "/topic/a-b-c-d-e-f"],
)
def test_link_priority_is_high_for_article_url(path):
    assert compute_link_priority(SITE + path) >= LIKELY_ARTICLE_PRIORITY


@pytest.mark.parametrize(
    "path", ["/sport", "/tag/new-york-city", "/author/ada", "/2026/03/", "/news/page/2", "/a-b-c-d?sort=new", "/login"]
)
def test_link_priority_is_low_for_non_article_url(path):
    assert compute_link_priority(SITE + path) < LIKELY_ARTICLE_PRIORITY


def test_link_priority_ranks_recent_first_and_future_last():
    now = datetime.now(UTC)
    priorities = [compute_link_priority(f"{SITE}/a-b-c", date=now - timedelta(days)) for days in (0, 2, 400, -30)]
    assert priorities == sorted(set(priorities), reverse=True)
