"""Builds a site with Pelican, crawls it, and compares the author table with the source of the posts."""

import json
from collections import Counter
from datetime import datetime, timedelta
from mimetypes import guess_type

from scripts.build_sites.generators import OUTPUT_DIRECTORY, build_with_pelican
from scripts.build_sites.source import Post, Site
from tests.crawl_helpers import run_crawl
from tests.mockserver import MockResponse, MockSite, make_paragraphs, run_byline, run_query

AUTHORS = ("Ada Moss", "Ben Roe", "Ada Moss", "Clara Dunmore", "Ben Roe", "Ada Moss", "Felix Ingram")
SUBJECTS = ("bridge", "library", "harbour", "market", "school", "ferry", "orchard")


def make_post(index):
    paragraphs = make_paragraphs(index, paragraph_count=1 + index % 4)
    return Post(
        slug=SUBJECTS[index],
        title=f"What happens next at the {SUBJECTS[index]}",
        author=AUTHORS[index],
        published=datetime(2025, 11, 20, 12) + timedelta(days=13 * index),
        category=("Town", "Region")[index % 2],
        # The page of a tag with one post shows that post whole.
        tags=[SUBJECTS[index], "planning"],
        markdown="\n\n".join(paragraphs),
        text="\n\n".join(paragraphs),
    )


def test_crawl_credits_each_author_with_only_their_posts(tmp_path):
    posts = [make_post(index) for index in range(len(AUTHORS))]
    with MockSite() as server:
        site = Site(url=server.get_url(""), title="The Example Post", language="en", owner="Ines Varga", posts=posts)
        build_with_pelican(site, "notmyidea", tmp_path)
        for path in (tmp_path / OUTPUT_DIRECTORY).rglob("*.*ml"):
            url_path = f"/{path.relative_to(tmp_path / OUTPUT_DIRECTORY).as_posix()}"
            response = MockResponse(path.read_bytes(), content_type=guess_type(path)[0])
            server.routes[url_path] = server.routes[url_path.removesuffix("index.html")] = response
        assert run_crawl(tmp_path, server.get_url()).returncode == 0
    assert {"/tag/ferry/", "/author/felix-ingram.html"} <= set(server.get_paths())

    authors = map(json.loads, run_byline(tmp_path, "authors", "--format", "jsonl").stdout.splitlines())
    assert {author["name"]: author["articles"] for author in authors} == Counter(AUTHORS)
    articles = run_query(tmp_path, "select title, substr(published, 1, 10), text from pages where kind = 'article'")
    assert sorted(articles) == sorted((post.title, f"{post.published:%Y-%m-%d}", post.text) for post in posts)
