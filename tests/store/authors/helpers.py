"""Helpers that store credits and read how they were resolved."""

from itertools import count

from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.extract.page import Author, Page, Profile, ProfileDetail
from tests.store.factories import make_article_text, query_column, run_write

_page_numbers = count(1)


def save_credit(database, name, site="a", *, profile=None, kind="person", details=None, co_author=None, **fields):
    """Store a page on `site` that credits `name`, and return its URL. `details` maps profile fields to values."""
    url = fields.pop("url", f"https://{site}.example/story-{next(_page_numbers)}")
    profile_url = profile and (profile if "://" in profile else f"https://{site}.example/{profile}")
    authors = [Author(name=name, kind=kind, url=profile_url, source="byline", confidence=fields.pop("score", 0.9))]
    authors += [Author(name=co_author, source="byline", confidence=0.9)] if co_author else []
    defaults = {"kind": "article", "title": url, "text": make_article_text(url), "language": "en"}
    page = Page(url=url, authors=tuple(authors), **defaults | fields)
    profiles = (make_profile(name, details),) if details else ()
    run_write(database, save_page, page, Capture(url=url, site=f"{site}.example", body=b"<p>", profiles=profiles))
    return url


def make_profile(name, details, source="json_ld"):
    values = tuple(ProfileDetail(field=field, value=value, source=source) for field, value in details.items())
    return Profile(name=name, details=values, is_page_subject=source == "profile_page")


def get_author_id(database, url):
    """Return the id of the first author of the page at `url`."""
    query = f"SELECT author_id FROM page_authors JOIN pages ON id = page_id WHERE url = '{url}' ORDER BY position"
    return query_column(database, query)[0]


def get_partition(database, urls):
    """Return one letter for each of `urls`, equal for equal authors: "aab"."""
    letters = {}
    return "".join(letters.setdefault(get_author_id(database, url), chr(ord("a") + len(letters))) for url in urls)
