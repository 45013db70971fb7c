"""Repair of the damage that release 0.1.0 stored, which accepted every response that was not flagged."""

import pytest

from _byline.crawler.store.frontier.sites import add_redirected_seed, add_seeds
from _byline.crawler.store.pages.repair import repair_pages
from _byline.crawler.store.pages.repository import move_page
from _byline.crawler.store.pages.screening import PageScreening
from _byline.crawler.store.search.search import search_pages
from tests.store.factories import (
    URL,
    make_article_text,
    make_html,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)

OTHER_URL = "https://example.org/news/ferry"
PARKED_FIELDS = {"title": "For sale", "text": "This domain is for sale. " * 30, "author_names": ()}


@pytest.fixture(autouse=True)
def accept_every_response(monkeypatch):
    monkeypatch.setattr(PageScreening, "get_verdict", lambda screening: "accept")


def load_versions(database):
    return query_rows(database, "SELECT url, text FROM page_versions ORDER BY url DESC, fetched_at")


@pytest.mark.parametrize("has_recovered", [False, True])
def test_parked_versions_are_discarded(database, has_recovered):
    for url in (URL, OTHER_URL):
        for fields in ({}, PARKED_FIELDS, {})[: 2 + has_recovered]:
            save_fake_page(database, url, **fields)
    save_fake_page(database, "https://example.org/feed.xml", **PARKED_FIELDS)
    run_write(database, repair_pages)
    expected = [(url, make_article_text(url)) for url in (URL, OTHER_URL)]
    assert load_versions(database) == query_rows(database, "SELECT url, text FROM pages ORDER BY url DESC") == expected
    assert query_rows(database, "SELECT name, articles FROM authors") == [("Mara Quill", 2)]
    assert run_read(database, search_pages, "sale") == []


@pytest.mark.parametrize(
    ("fields", "expected_count"),
    [
        ({"text": make_article_text()[:800], "body": b"<html><p>A</p><p>The"}, 1),
        ({"text": make_article_text()[:800], "body": b"<html><p>The</p></html>"}, 2),
        (PARKED_FIELDS, 2),
    ],
    ids=["truncated body", "shortened article", "single replacement"],
)
def test_version_is_discarded_only_on_evidence(sqlite_database, fields, expected_count):
    save_fake_page(sqlite_database)
    save_fake_page(sqlite_database, **fields)
    run_write(sqlite_database, repair_pages)
    assert len(load_versions(sqlite_database)) == expected_count


@pytest.mark.parametrize(
    ("target_fields", "is_reverted"),
    [(None, True), (PARKED_FIELDS, True), ({"title": "About harbour", "text": make_article_text()}, False)],
    ids=["target rejected", "target stored", "same article"],
)
def test_move_to_different_page_is_reverted(database, target_fields, is_reverted):
    target_url = "https://example.org/maintenance.html"
    save_fake_page(database)
    run_write(database, move_page, URL, target_url, "example.org")
    if target_fields:
        save_fake_page(database, target_url, **target_fields)
    run_write(database, repair_pages)
    assert load_versions(database) == [(URL if is_reverted else target_url, make_article_text())]


def test_mojibake_is_decoded_again(sqlite_database):
    text = "Jürgen Möller öffnete die Brücke über den Fluß, wie die Behörde später erklärte. " * 5
    fields = {"text": text.encode().decode("latin-1"), "capture": {"content_type": "text/html; charset=iso-8859-1"}}
    save_fake_page(sqlite_database, body=make_html(lines=[text]), **fields)
    run_write(sqlite_database, repair_pages)
    [(_, repaired_text)] = load_versions(sqlite_database)
    assert text.strip() in repaired_text


@pytest.mark.parametrize(("state", "expected"), [("done", ["example.net"]), ("moved", [])])
def test_site_is_paused_if_no_seed_redirects_to_it(database, state, expected):
    run_write(database, add_seeds, ["https://example.org/"])
    run_write(database, add_redirected_seed, "https://example.net/", "https://example.org/")
    statement = f"UPDATE frontier SET state = '{state}', visited_at = 1, reason = 'https://example.net/'"
    run_write(database, lambda connection: connection.exec_driver_sql(statement))
    run_write(database, repair_pages)
    assert query_column(database, "SELECT site FROM sites WHERE paused") == expected
