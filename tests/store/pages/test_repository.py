from datetime import UTC, datetime

import pytest

from _byline.crawler.store.pages.captures import CapturePart, load_capture
from _byline.crawler.store.pages.changes import get_stable_lines
from _byline.crawler.store.pages.records import load_page_record
from _byline.crawler.store.pages.repository import delete_page, mark_page_gone, move_page, touch_page
from _byline.crawler.store.pages.rows import parse_utc_datetime
from _byline.crawler.store.pages.versions import diff_versions, load_history
from _byline.crawler.store.reports.counts import PageTotals, get_site_totals
from _byline.crawler.store.search.search import search_pages
from _byline.extract.options import Hints
from _byline.extract.page import Comment
from tests.store.factories import (
    URL,
    make_article_text,
    make_datetime,
    make_paragraphs,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)

MOVED_URL = "https://example.org/2026/harbour"


def test_save_page_stores_bylines_and_first_version(database):
    saved = save_fake_page(database, author_names=("Mara Quill", "Ivo Brandt"), published="2026-03-01T23:30:00-05:00")
    assert saved.outcome == "new"
    assert query_rows(database, "SELECT url, name, kind, site, title, published FROM bylines ORDER BY name") == [
        (URL, name, "person", "example.org", "About harbour", "2026-03-01T23:30:00-05:00")
        for name in ("Ivo Brandt", "Mara Quill")
    ]
    assert run_read(database, load_page_record, saved.page_id)["published_utc"] == "2026-03-02T04:30:00Z"
    assert query_rows(database, "SELECT url, text FROM page_versions") == [(URL, make_article_text())]
    assert run_read(database, get_site_totals) == {"example.org": PageTotals(pages=1, articles=1, with_authors=1)}


def test_capture_round_trip_omits_cookies_and_credentials(database):
    headers = {"ETag": '"1"', "Set-Cookie": "id=secret", "WWW-Authenticate": "Digest secret", "authorization": "secret"}
    capture_fields = {
        "hints": Hints(authors=("Mara Quill",)),
        "continuations": (CapturePart(f"{URL}?page=2", b"\xff\0more"),),
    }
    saved = save_fake_page(
        database, body=b"\0\xe9<p>", capture={"headers": headers, "noarchive": True, **capture_fields}
    )
    capture = run_read(database, load_capture, saved.page_id)
    assert (capture.body, capture.headers, capture.noarchive) == (b"\0\xe9<p>", {"ETag": '"1"'}, True)
    assert {name: getattr(capture, name) for name in capture_fields} == capture_fields


def test_save_page_sanitizes_nul_and_lone_surrogates(database):
    invalid_fields = {"title": "Ha\0rbour", "text": "a \ud800 b", "comments": (Comment(text="x\0"),)}
    saved = save_fake_page(
        database, author_names=("Mara\0 Quill", "N" * 5000), capture={"headers": {"X": "\0"}}, **invalid_fields
    )
    record = run_read(database, load_page_record, saved.page_id)
    assert (record["title"], record["text"], record["authors"][0]["name"]) == ("Harbour", "a ? b", "Mara Quill")


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://example.org/", "article"),
        ("https://example.org/a", "listing"),
        ("https://example.org/a", "collection"),
    ],
)
def test_home_pages_and_listings_have_no_authors_and_one_version(sqlite_database, url, kind):
    save_fake_page(sqlite_database, url, kind=kind)
    assert save_fake_page(sqlite_database, url, kind=kind, text=make_article_text("later")).outcome == "changed"
    assert query_rows(sqlite_database, "SELECT * FROM bylines") == []
    assert query_column(sqlite_database, "SELECT text FROM page_versions") == [make_article_text("later")]


@pytest.mark.parametrize(
    "edit",
    [
        {"title": "Harbour shut"},
        {"author_names": ("Ivo Brandt",)},
        {"text": make_article_text() + "\n\nUpdate: 12 people were hurt."},
    ],
    ids=["title", "authors", "text"],
)
def test_edit_creates_version(database, edit):
    save_fake_page(database)
    assert save_fake_page(database, **edit).outcome == "changed"
    assert [version.number for version in run_read(database, load_history, URL)] == [1, 2]
    assert query_rows(database, "SELECT name, title FROM bylines") == [
        (edit.get("author_names", ["Mara Quill"])[0], edit.get("title", "About harbour"))
    ]
    assert len(query_rows(database, "SELECT * FROM authors")) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Updated 5 minutes ago", "Updated 2 hours ago"),
        ("1,204 views · 3 comments", "1.3k views · 12 comments"),
        ("Views: 17", "Views: 18"),
        ("Read by 123 people", "Read by 1,240 people"),
        ("Page served at 10:41:11, request 161", "Page served at 10:52:03, request 208"),
        ("This article has been read 17 times.", "This article has been read 180 times."),
        ("Last updated: 2026-03-01 09:12:33", "Last updated: 2026-03-01 09:40:02"),
        ("Aktualisiert vor 3 Stunden", "Aktualisiert vor 2 Tagen"),
        ("3分钟前 阅读 120", "2小时前 阅读 4500"),
        ("Advertisement: cheap boats", "Sponsored: warm socks"),
    ],
)
def test_volatile_lines_do_not_create_version(sqlite_database, before, after):
    saved = save_fake_page(sqlite_database, text=f"{before}\n{make_article_text()}")
    changed_at = run_read(sqlite_database, load_page_record, saved.page_id)["changed_at"]
    assert save_fake_page(sqlite_database, text=f"{after}\n{make_article_text()}").outcome == "unchanged"
    assert run_read(sqlite_database, load_page_record, saved.page_id)["changed_at"] == changed_at
    assert len(run_read(sqlite_database, load_history, URL)) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("12 people died.", "13 people died."),
        ("The motion passed with 12 votes.", "The motion passed with 13 votes."),
        ("She sold 300 shares.", "She sold 400 shares."),
        ("The trial opens today.", "The trial opens yesterday."),
        ("He left 3 years ago, police said.", "He left 5 years ago, police said."),
        ("Updated: 12 people died.", "Updated: 13 people died."),
        ("Advertising fell.", "Advertising rose."),
    ],
)
def test_stable_lines_keep_short_sentences(before, after):
    assert get_stable_lines(before) != get_stable_lines(after)


def test_extraction_difference_does_not_create_version(sqlite_database):
    lines = [*make_paragraphs(1), "Photo of the quay &amp; its <b>cranes</b>"]
    page = "".join(f"<p>{line}</p>" for line in lines)
    save_fake_page(sqlite_database, text=make_article_text(1), body=f"{page}<aside>Boats</aside>".encode())
    reextracted_text = f"{make_article_text(1)}\n\nPhoto of the quay & its cranes"
    assert (
        save_fake_page(sqlite_database, text=reextracted_text, body=f"{page}<aside>Socks</aside>".encode()).outcome
        == "unchanged"
    )
    assert query_column(sqlite_database, "SELECT text FROM page_versions") == [reextracted_text]


@pytest.mark.parametrize(
    ("markup", "outcome"),
    [
        ('<div class="inlineAd"><p>{}</p></div>', "unchanged"),
        ('<p id="visit-counter">{}</p>', "unchanged"),
        ('<p><a href="/other">{}</a></p>', "unchanged"),
        ('<p class="lead headline">{}</p>', "changed"),
    ],
)
def test_boilerplate_markup_change_does_not_create_version(sqlite_database, markup, outcome):
    def save_with_line(line):
        body = f'<div class="has-ads"><p>{make_article_text()}</p>{markup.format(line)}</div>'.encode()
        return save_fake_page(sqlite_database, text=f"{make_article_text()}\n{line}", body=body)

    save_with_line("Winter boots are half price.")
    stored = query_column(sqlite_database, "SELECT changed_at FROM pages")
    assert save_with_line("Children sail for free.").outcome == outcome
    assert (query_column(sqlite_database, "SELECT changed_at FROM pages") == stored) == (outcome == "unchanged")


def test_truncated_paragraph_creates_version(sqlite_database):
    save_fake_page(sqlite_database)
    assert save_fake_page(sqlite_database, text=make_article_text().rpartition(" ")[0]).outcome == "changed"


@pytest.mark.parametrize("flags", [("paywall",), ("consent",), ("error",), ("javascript",), ()])
def test_interstitial_or_empty_page_does_not_replace_article(sqlite_database, flags):
    saved = save_fake_page(sqlite_database)
    assert (
        save_fake_page(sqlite_database, text="Please accept." if flags else "", author_names=(), flags=flags).outcome
        == "kept"
    )
    assert query_rows(sqlite_database, "SELECT text, name FROM pages JOIN bylines USING (url)") == [
        (make_article_text(), "Mara Quill")
    ]
    assert b"Mara Quill" in run_read(sqlite_database, load_capture, saved.page_id).body


@pytest.mark.parametrize(
    ("served_fields", "outcome"),
    [
        ({"text": make_paragraphs(URL)[0] + " Abonnez-vous."}, "kept"),
        ({"text": "Une erreur est survenue.", "title": "Oups", "author_names": ()}, "kept"),
        ({"text": make_article_text("home page"), "title": "Example Post", "kind": "listing"}, "kept"),
        ({"text": "This article was withdrawn, as it fell short of our standards."}, "changed"),
        ({"text": "\n\n".join(make_paragraphs(URL)[:3])}, "changed"),
    ],
)
def test_unflagged_degraded_version_is_distinguished_from_edit(sqlite_database, served_fields, outcome):
    save_fake_page(sqlite_database)
    assert save_fake_page(sqlite_database, **served_fields).outcome == outcome


def test_article_replaces_stored_interstitial(database):
    save_fake_page(database, text="Please accept.", author_names=(), flags=("consent",))
    assert save_fake_page(database).outcome == "changed"
    assert query_column(database, "SELECT text FROM page_versions") == [make_article_text()]
    assert run_read(database, get_site_totals)["example.org"].interstitial == 0


def test_older_capture_is_added_to_history_once(database):
    save_fake_page(database, title="Second", capture={"fetched_at": make_datetime(5)})
    for _ in range(2):
        assert save_fake_page(database, title="First", capture={"fetched_at": make_datetime(1)}).outcome == "older"
    assert [(version.title, version.fetched_at) for version in run_read(database, load_history, URL)] == [
        ("First", make_datetime(1)),
        ("Second", make_datetime(5)),
    ]
    assert query_column(database, "SELECT title FROM pages") == ["Second"]


def test_gone_page_keeps_text_and_is_restored_by_touch(database):
    saved = save_fake_page(database)
    assert run_write(database, mark_page_gone, URL) and not run_write(database, mark_page_gone, MOVED_URL)
    record = run_read(database, load_page_record, saved.page_id)
    assert (record["gone"], record["text"]) == (True, make_article_text())
    assert run_read(database, get_site_totals)["example.org"].gone == 1
    assert run_write(database, touch_page, URL)
    assert run_read(database, load_page_record, saved.page_id)["gone"] is False


def test_move_page_preserves_history(database):
    saved = save_fake_page(database)
    assert run_write(database, move_page, URL, MOVED_URL, "example.org")
    assert save_fake_page(database, MOVED_URL, title="About harbour", text=make_article_text() + "\nMore.") == (
        saved.page_id,
        "changed",
    )
    old, new = run_read(database, load_history, URL)
    assert diff_versions(old, new)[-1] == "+More."
    assert query_column(database, "SELECT url FROM page_versions") == [MOVED_URL, MOVED_URL]
    assert run_read(database, load_page_record, saved.page_id)["moved_from"] == [URL]


def test_move_page_merges_with_stored_duplicate(database):
    save_fake_page(database)
    save_fake_page(database, MOVED_URL, text=make_article_text() + "\nMore.")
    run_write(database, move_page, URL, MOVED_URL, "example.org")
    assert query_column(database, "SELECT url FROM bylines") == [MOVED_URL]
    assert [version.text for version in run_read(database, load_history, URL)] == [
        make_article_text(),
        make_article_text() + "\nMore.",
    ]
    assert query_column(database, "SELECT articles FROM authors") == [1]


@pytest.mark.parametrize("target", ["https://example.org/", "https://example.org/other"])
def test_move_page_to_home_page_or_other_article_marks_page_gone(sqlite_database, target):
    saved = save_fake_page(sqlite_database)
    save_fake_page(sqlite_database, "https://example.org/other")
    run_write(sqlite_database, move_page, URL, target, "example.org")
    record = run_read(sqlite_database, load_page_record, saved.page_id)
    assert (record["url"], record["gone"], record["text"]) == (URL, True, make_article_text())


def test_delete_page_removes_dependent_rows(database):
    save_fake_page(database)
    assert run_write(database, delete_page, URL)
    for table in ("pages", "page_versions", "originals", "authors", "author_sites", "duplicate_bands"):
        assert query_rows(database, f"SELECT * FROM {table}") == []
    assert run_read(database, search_pages, "harbour") == []
    assert run_read(database, get_site_totals) == {}


@pytest.mark.parametrize(
    ("published", "expected"),
    [
        ("2026", datetime(2026, 1, 1, tzinfo=UTC)),
        ("2026-03", datetime(2026, 3, 1, tzinfo=UTC)),
        ("2026-03-04T10:15", datetime(2026, 3, 4, 10, 15, tzinfo=UTC)),
        ("2026-03-04T01:00+08:00", datetime(2026, 3, 3, 17, tzinfo=UTC)),
        ("0001-01-01T00:00+08:00", None),
        ("soon", None),
    ],
)
def test_parse_utc_datetime_handles_partial_and_invalid_dates(published, expected):
    assert parse_utc_datetime(published) == expected
