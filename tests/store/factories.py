"""Page factories and query helpers for the store tests."""

import random
from datetime import UTC, datetime

from sqlalchemy import text as sql

from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.crawler.store.review.capture_extraction import extract_capture
from _byline.crawler.urls import get_site
from _byline.extract.page import Author, Page

URL = "https://example.org/news/harbour"
_WORDS = (
    "the of and a to in that for council harbour ferry bridge market school tide budget mayor winter residents vote "
    "plan road library farmers river festival repairs station hospital said would after before under between new old "
    "northern public local opened closed agreed delayed approved rejected counted carried built paid asked found"
).split()


def make_datetime(day):
    return datetime(2026, 3, day, 12, tzinfo=UTC)


def make_paragraphs(seed, count=5):
    """Return `count` paragraphs of random words, determined by `seed`."""
    generator = random.Random(seed)
    sentences = [" ".join(generator.choices(_WORDS, k=16)).capitalize() + "." for _ in range(3 * count)]
    return [" ".join(sentences[start : start + 3]) for start in range(0, len(sentences), 3)]


def make_article_text(seed=URL):
    return "\n\n".join(make_paragraphs(seed))


def save_fake_page(database, url=URL, *, author_names=("Mara Quill",), capture=None, body=None, **fields):
    """Store a page without running extraction. `body` defaults to HTML generated from its fields."""
    authors = tuple(Author(name=name, source="byline", confidence=0.9) for name in author_names)
    defaults = {
        "kind": "article",
        "title": f"About {url.rpartition('/')[2]}",
        "text": make_article_text(url),
        "language": "en",
    }
    page = Page(url=url, authors=authors, **defaults | fields)
    body = body or f"<h1>{page.title}</h1><p>By {', '.join(author_names)}</p><p>{page.text}</p>".encode(
        errors="replace"
    )
    page_capture = Capture(url=url, site=get_site(url), body=body, **capture or {})
    return database.run_transaction(lambda connection: save_page(connection, page, page_capture))


def make_html(title="Harbour reopens after the storm", author="Mara Quill", lines=None, advert="Buy boats"):
    body = "".join(f"<p>{line}</p>" for line in lines or make_paragraphs(title))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | Example Post</title>'
        f'<meta name="author" content="{author}"></head><body><nav><a href="/">Home</a> <a href="/news">News</a></nav>'
        f'<main><article><h1>{title}</h1><p class="byline">By {author}</p>{body}</article></main>'
        f'<aside class="advert">{advert}</aside><footer>Example Post, 1 Quay Street</footer></body></html>'
    ).encode()


def extract_and_save(database, url=URL, body=None, **capture):
    """Extract a page from `body` and store it."""
    page_capture = Capture(url=url, site=get_site(url), body=body or make_html(), content_type="text/html", **capture)
    page = extract_capture(page_capture)
    return database.run_transaction(lambda connection: save_page(connection, page, page_capture))


def query_rows(database, query):
    with database.begin_read() as connection:
        return [tuple(row) for row in connection.execute(sql(query))]


def query_column(database, query):
    return [row[0] for row in query_rows(database, query)]


def run_read(database, function, *arguments, **options):
    with database.begin_read() as connection:
        result = function(connection, *arguments, **options)
        return list(result) if hasattr(result, "__next__") else result


def run_write(database, function, *arguments, **options):
    return database.run_transaction(lambda connection: function(connection, *arguments, **options))
