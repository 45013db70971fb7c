from dataclasses import replace

import pytest

from _byline.crawler.discovery.pagination import MAX_PARTS, find_first_part_url, find_next_part_url, is_same_article
from _byline.extract.content.pagination import merge_pages
from _byline.extract.page import Author, Comment, Image, Page
from tests.extract.fixed_scores import extract_with_fixed_scores
from tests.mockserver import make_article, make_paragraphs

SITE = "https://example.org"
ADA, BEN = ((Author(name=name, source="meta", confidence=1),) for name in ("Ada Moss", "Ben Roe"))


def extract_page_with_link(path, href, text, rel=""):
    return extract_with_fixed_scores(
        make_article("Bridge", footer=f'<nav><a href="{href}" rel="{rel}">{text}</a></nav>'), SITE + path
    )


@pytest.mark.parametrize(
    ("path", "number", "href", "text"),
    [
        ("/bridge", 1, "/bridge?page=2", "2"),
        ("/bridge/", 1, "/bridge/2/", "Next"),
        ("/bridge/2/", 2, "/bridge/3/", "»"),
        ("/bridge", 1, "/bridge/seite-2", "Seite 2: Der Bau"),
        ("/read?id=7", 1, "/read?id=7&page=2", "Next"),
        ("/read?id=7&page=1", 1, "/read?id=7&page=2", "Next"),
        ("/2026/0304/c123.html", 1, "/2026/0304/c123_2.html", "下一页"),
        ("/the-bridge-opens/1", 1, "/the-bridge-opens/2", "2"),
        ("/story/1", 1, "/story/1/page/2", "2"),
        ("/story-7", 1, "/story-7-2", "2"),
        ("/story-7-2", 2, "/story-7-3", "3"),
        ("/bridge/page/1", 1, "/bridge/page/2", "Next"),
        ("/bridge", 1, "/bridge-continued", "Next page"),
    ],
)
def test_find_next_part_url_accepts_pager_link(path, number, href, text):
    assert find_next_part_url(extract_page_with_link(path, href, text), SITE + path, number) == SITE + href


@pytest.mark.parametrize(
    ("path", "href", "text"),
    [
        ("/story/1", "/story/2", "Next"),
        ("/story-1", "/story-2", "Next"),
        ("/?p=1", "/?p=2", "Next"),
        ("/bridge", "/tunnel", "Next"),
        ("/bridge", "/bridge-2", "Next story"),
        ("/bridge", "/bridge/comment-page-2/", "Next page"),
        ("/bridge", "/bridge?cpage=2", "2"),
        ("/bridge", "/bridge?page=2#comments", "2"),
        ("/bridge", "/bridge?page=3", "3"),
        ("/bridge", "/news?page=2", "Next page"),
        ("/bridge", "https://other.example/bridge?page=2", "Next page"),
        ("/", "/page/2", "Next page"),
        ("/tag/bridges", "/tag/bridges/page/2", "Next page"),
    ],
)
def test_find_next_part_url_rejects_unrelated_link(path, href, text):
    assert find_next_part_url(extract_page_with_link(path, href, text, "next"), SITE + path) is None


def test_find_next_part_url_rejects_blog_home_page():
    teasers = "".join(
        f'<h2><a href="/post-{n}">Post {n}</a></h2><p>{line}</p>' for n, line in enumerate(make_paragraphs("a"))
    )
    html = make_article("Blog", footer=teasers + '<a href="/blog/page/2/">Next page</a>')
    assert find_next_part_url(extract_with_fixed_scores(html, f"{SITE}/blog/"), f"{SITE}/blog/") is None


@pytest.mark.parametrize(
    ("path", "href"),
    [("/2.html", "/1.html"), ("/page2.html", "/"), ("/news/page-2", "/news/"), ("/index.php?page=2", "/index.php")],
)
def test_find_first_part_url_ignores_home_link(path, href):
    assert find_first_part_url(extract_page_with_link(path, href, "Home"), SITE + path) is None


def test_find_next_part_url_stops_at_max_parts():
    path = f"/bridge?page={MAX_PARTS}"
    assert (
        find_next_part_url(extract_page_with_link(path, f"?page={MAX_PARTS + 1}", "Next"), SITE + path, MAX_PARTS)
        is None
    )


@pytest.mark.parametrize(
    ("path", "href", "text", "is_part"),
    [
        ("/bridge?page=3", "/bridge", "Back", True),
        ("/bridge/2/", "/bridge/", "1", True),
        ("/story/2", "/story/1", "Previous", False),
        ("/daily-2", "/daily", "Previous", False),
    ],
)
def test_find_first_part_url_requires_pager_link(path, href, text, is_part):
    assert find_first_part_url(extract_page_with_link(path, href, text), SITE + path) == (
        SITE + href if is_part else None
    )


@pytest.mark.parametrize(
    ("path", "changes", "expected"),
    [
        ("/bridge?page=2", {"title": "The cost"}, True),
        ("/bridge/2", {"title": "Bridge – Page 2 of 3"}, True),
        ("/bridge-continued", {"title": "Bridge (continued)"}, True),
        ("/bridge?page=2", {"title": "Tunnel", "authors": BEN}, False),
        ("/bridge?page=2", {"text": "One."}, False),
        ("/bridge-2", {"title": "Bridge 2"}, False),
        ("/bridge-2", {"published": "2026-03-05"}, False),
        ("/tunnel", {"title": "Tunnel"}, False),
    ],
)
def test_is_same_article_compares_title_author_date_and_text(path, changes, expected):
    first = Page(url=f"{SITE}/bridge", title="Bridge", authors=ADA, published="2026-03-04", text="One.")
    assert is_same_article(first, replace(first, **{"url": SITE + path, "text": "Two.", **changes})) is expected


def test_join_pages_deduplicates_repeated_content():
    image, comment = Image(url=f"{SITE}/a.jpg", caption="A"), Comment(text="Good.")
    first = Page(title="Bridge", text="Lead.\n\nOne.\n\nRefrain.", images=(image,), comments=(comment,))
    second = replace(first, title="Page 2", authors=ADA, text="Lead.\n\nTwo.\n\nRefrain.\n\nThree.")
    text = "Lead.\n\nOne.\n\nRefrain.\n\nTwo.\n\nRefrain.\n\nThree."
    assert merge_pages([first, second]) == replace(first, authors=ADA, text=text)
