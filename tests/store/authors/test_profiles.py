from datetime import date

import pytest

from _byline.crawler.store.authors.merges import erase_profile
from _byline.crawler.store.authors.profiles import load_author_profile
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.extract.page import Page
from tests.store.authors.helpers import make_profile, save_credit
from tests.store.factories import make_datetime, query_rows, run_read, run_write

PROFILE_URL = "https://a.example/author/js"
DETAILS = {"job_title": "Reporter", "email": "js@a.example", "same_as": "https://x.com/js", "bio": "Covers ports."}


def save_profile_page(database, name="John Smith"):
    profiles = (make_profile(name, {"job_title": "Editor"}, "profile_page"),)
    capture = Capture(url=PROFILE_URL, site="a.example", body=b"<p>", fetched_at=make_datetime(2), profiles=profiles)
    run_write(database, save_page, Page(kind="listing", title=name), capture)


@pytest.mark.parametrize("is_profile_page_first", [True, False])
def test_profile_page_takes_precedence_in_either_order(database, is_profile_page_first):
    if is_profile_page_first:
        save_profile_page(database)
    save_credit(database, "John Smith", profile=PROFILE_URL, details=DETAILS)
    if not is_profile_page_first:
        save_profile_page(database)
    details = run_read(database, load_author_profile, 1).details
    assert (details["email"], details["same_as"], details["bio"]) == (
        "js@a.example",
        ["https://x.com/js"],
        "Covers ports.",
    )
    assert [fact for fact in details["facts"] if fact["field"] == "job_title"] == [
        {"field": "job_title", "value": "Editor", "source": "profile_page", "url": PROFILE_URL, "date": "2026-03-02"}
    ]


def test_profile_page_of_another_person_is_ignored(sqlite_database):
    save_credit(sqlite_database, "John Smith", profile=PROFILE_URL)
    save_profile_page(sqlite_database, "Mara Quill")
    assert run_read(sqlite_database, load_author_profile, 1).details["facts"] == []


def test_erased_profile_is_not_restored_by_later_crawls(database):
    url = save_credit(database, "John Smith", profile=PROFILE_URL, details=DETAILS)
    save_profile_page(database)
    run_write(database, erase_profile, 1)
    save_credit(database, "John Smith", url=url, profile=PROFILE_URL, details=DETAILS)
    save_credit(database, "J. Smith", "b", details=DETAILS)
    save_profile_page(database)
    profile = run_read(database, load_author_profile, 1)
    assert (profile.articles, profile.url, profile.details["facts"], profile.details["subjects"]) == (2, None, [], [])
    stored = str([query_rows(database, f"SELECT * FROM {table}") for table in ("author_aliases", "profile_pages")])
    assert not any(value in stored for value in (*DETAILS.values(), "Editor"))
    save_credit(database, "John Smith", profile=PROFILE_URL)
    assert query_rows(database, "SELECT url FROM author_aliases WHERE url IS NOT NULL") == []


def test_profile_uses_the_publishers_days_and_ignores_undated_articles(database):
    for published in ("2026-03-01T23:30-05:00", "2026-03-09T00:30+09:00", None):
        save_credit(database, "Mara Quill", published=published)
    profile = run_read(database, load_author_profile, 1)
    assert (profile.articles, profile.first_published, profile.last_published) == (3, "2026-03-01", "2026-03-09")
    assert profile.articles_by_day == {date(2026, 3, 1): 1, date(2026, 3, 9): 1}
