"""The shipped models extract and categorize the sample sites correctly."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

from _byline.crawler.demo.pages import SITE_NAMES, load_site
from tests.mockserver import run_byline

ARTICLES = [article for name in SITE_NAMES for article in load_site(name)["articles"]]


def query_demo_database(directory, sql):
    with closing(sqlite3.connect(directory / "byline-demo.db")) as connection:
        return [(urlsplit(url).path, *rest) for url, *rest in connection.execute(sql)]


def test_demo_extracts_all_authors(tmp_path):
    result = run_byline(tmp_path, "demo")
    assert result.returncode == 0, result.stderr
    assert "Mara Quillfeather" in result.stdout
    expected = {
        (article["path"], name) for article in ARTICLES for name in article.get("authors") or [article["agency"]]
    }
    assert set(query_demo_database(tmp_path, "select url, name from bylines")) == expected


def test_topic_demo_categorizes_pages_in_both_languages(tmp_path):
    result = run_byline(tmp_path, "demo", "--topic")
    assert result.returncode == 0, result.stderr
    categories = dict(query_demo_database(tmp_path, "select url, category from topic_pages where on_topic"))
    assert categories["/features/why-excavator-pumps-fail"] == "hydraulics"
    assert categories["/news/2026-10/19/content_40117.htm"] == "electric"
    assert "/2026/10/15/library-lends-tools/" not in categories
