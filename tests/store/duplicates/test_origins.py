from itertools import permutations

import pytest

from _byline.crawler.store.duplicates.syndication import load_syndication
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import iter_records
from _byline.crawler.store.pages.repository import delete_page
from tests.store.factories import URL, make_article_text, query_column, run_read, run_write, save_fake_page

EARLY, LATE = "2026-03-01T08:00Z", "2026-03-01T15:00Z"
COPY_URL = "https://b.example/copy"
CASES = {
    "month only": {URL: {"published": LATE}, COPY_URL: {"published": LATE[:7]}},
    "earliest": {URL: {"published": EARLY}, COPY_URL: {"published": LATE}, "https://c.example/1": {}},
    "time before date": {URL: {"published": LATE}, COPY_URL: {"published": "2026-03-01"}},
    "canonical link": {URL: {"published": LATE}, COPY_URL: {"published": EARLY, "canonical_url": f"{URL}/"}},
    "own AMP copy is no evidence": {
        URL: {"published": EARLY},
        COPY_URL: {"published": LATE},
        f"{COPY_URL}/amp": {"published": LATE, "canonical_url": COPY_URL},
    },
    "section copy": {URL: {"canonical_url": URL}, "https://example.org/x": {"canonical_url": URL}},
}


@pytest.mark.parametrize("case", CASES)
def test_unique_keeps_the_original_in_any_order(database, case):
    for urls in permutations(CASES[case]):
        for url in urls:
            save_fake_page(database, url, title="Harbour", text=make_article_text(), **CASES[case][url])
        assert [record["url"] for record in run_read(database, iter_records, PageFilter(unique=True))] == [URL], urls
        assert query_column(database, "SELECT url FROM bylines WHERE site = 'example.org'") == [URL]
        for url in urls:
            run_write(database, delete_page, url)


def test_copy_takes_over_when_the_original_is_deleted(sqlite_database):
    for url in (f"{URL}/amp", URL, f"{URL}?print=1"):
        save_fake_page(sqlite_database, url, title="Harbour", text=make_article_text())
    run_write(sqlite_database, delete_page, URL)
    assert query_column(sqlite_database, "SELECT url FROM bylines") == [f"{URL}/amp"]
    assert query_column(sqlite_database, "SELECT articles FROM authors") == [1]


@pytest.mark.parametrize(
    ("author", "template", "expected"),
    [
        ("AP", "{}", "Associated Press"),
        ("Mara Quill", "LONDON (Reuters) - {}", "Reuters"),
        ("Mara Quill", "{} (dpa/lby)", "Deutsche Presse-Agentur"),
        ("Mara Quill", "Advanced Placement (AP) courses {}", None),
    ],
)
def test_syndication_names_the_original_and_the_agency(sqlite_database, author, template, expected):
    text = template.format(make_article_text())
    save_fake_page(sqlite_database, COPY_URL, text=text, published=LATE, author_names=())
    save_fake_page(sqlite_database, text=text, published=EARLY, author_names=(author,))
    syndication = run_read(sqlite_database, load_syndication, run_read(sqlite_database, iter_records)[0])
    assert (syndication.original_id, [copy.url for copy in syndication.copies], syndication.agency) == (
        2,
        [URL],
        expected,
    )
