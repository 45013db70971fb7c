"""Checks that all migrations preserve the data in a database written by release 0.1."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from _byline.crawler.store.authors.listing import list_authors
from _byline.crawler.store.authors.merges import unmerge_author
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.sites import list_sites
from _byline.crawler.store.pages.captures import load_capture
from _byline.crawler.store.pages.lookup import find_author, find_page
from _byline.crawler.store.pages.records import iter_records
from _byline.crawler.store.pages.versions import load_history
from _byline.crawler.store.reports.health import get_queue_size
from _byline.crawler.store.review.corrections import revert_correction
from _byline.crawler.store.search.search import search_pages
from tests.store.factories import URL, make_datetime, query_column, query_rows, run_read, run_write, save_fake_page


@pytest.fixture
def release_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "byline.db")) as connection:
        dump = Path(__file__).with_name("release-0.1.sql").read_text(encoding="utf-8")
        connection.executescript(f"BEGIN; {dump} COMMIT;")
    with Database(f"sqlite:///{tmp_path}/byline.db", create=False) as database:
        yield database


def test_migration_preserves_release_data(release_database):
    assert query_rows(release_database, "SELECT url, name, title, published FROM bylines ORDER BY url") == [
        ("https://example.net/copy", "Mara Quill", "Harbour open again", None),
        ("https://example.net/wajueji", "林小舟", "挖掘机", None),
        (URL, "Mara Quill", "Harbour reopens", "2026-03-01T09:30+01:00"),
    ]
    harbour, copy, _ = run_read(release_database, iter_records)
    assert harbour["comments"] == [{"author": "Tam", "text": "At last."}]
    assert (copy["gone"], copy["duplicate_group"]) == (True, harbour["id"])
    assert [
        (item.title, item.fetched_at) for item in run_read(release_database, load_history, "https://example.org/old")
    ] == [
        ("Harbour shut", make_datetime(2)),
        ("Harbour reopens", make_datetime(3)),
    ]
    capture = run_read(release_database, load_capture, harbour["id"])
    assert [part.body for part in capture.parts] == [b"<p>Caf\xe9</p>", b"<p>Two</p>"]
    assert (capture.headers, capture.hints.authors) == ({"ETag": '"7"'}, ("Mara Quill",))
    assert [hit.title for hit in run_read(release_database, search_pages, "液压")] == ["挖掘机"]
    assert [(item.site, item.paused) for item in run_read(release_database, list_sites)] == [
        ("example.net", True),
        ("example.org", False),
    ]
    assert run_read(release_database, get_queue_size) == 2


def test_migrated_database_accepts_updates(release_database):
    harbour = run_read(release_database, iter_records)[0]
    save_fake_page(release_database, "https://example.com/third", text=harbour["text"])
    assert run_read(release_database, iter_records)[-1]["duplicate_group"] == harbour["id"]

    assert save_fake_page(release_database, title="Harbour reopens", text="The pier is closed.").outcome == "changed"
    assert URL not in [hit.url for hit in run_read(release_database, search_pages, '"reopened"')]

    run_write(
        release_database,
        unmerge_author,
        *query_column(release_database, "SELECT id FROM authors WHERE name = 'M. Quill'"),
    )
    run_write(release_database, revert_correction, run_read(release_database, find_page, "https://example.net/wajueji"))
    totals = {item.name: item.articles for item in run_read(release_database, list_authors)}
    assert totals == {"Mara Quill": 2, "M. Quill": 1, "本站": 1}
    assert run_read(release_database, find_author, "林小舟") is None
