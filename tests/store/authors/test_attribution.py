import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from _byline.crawler.store.authors.listing import list_author_articles, list_authors
from _byline.crawler.store.authors.merges import merge_authors, unmerge_author
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.lookup import find_author
from _byline.crawler.store.pages.records import iter_records
from _byline.crawler.store.pages.repository import delete_page
from _byline.crawler.store.search.search import search_pages
from tests.store.factories import (
    URL,
    make_article_text,
    make_datetime,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)


def get_article_counts(database, *arguments, **options):
    return {item.name: item.articles for item in run_read(database, list_authors, *arguments, **options)}


@pytest.mark.parametrize(
    "spellings",
    [
        ("J. K. Marsh", "J.K.\u00a0MARSH"),
        ("Ayşe Yılmaz", "AYŞE YILMAZ"),
        ("J.R. Smith", "JR Smith"),
        ("İpek", "ipek"),
        ("张 明", "张明"),
    ],
)
def test_author_key_ignores_case_spacing_and_punctuation(spellings):
    assert len(set(map(get_author_key, spellings))) == 1


@pytest.mark.parametrize("names", [("राम", "रीमा"), ("Nguyen The Anh", "Nguyen Anh"), ("★", "☆")])
def test_author_key_distinguishes_diacritics_titles_and_symbols(names):
    assert len(set(map(get_author_key, names))) == 2


def test_spelling_variants_resolve_to_one_author_with_mixed_case_name(database):
    save_fake_page(database, f"{URL}-1", author_names=("MARA QUILL",), published="2026-03-01")
    save_fake_page(database, f"{URL}-2", author_names=("Mara  Quill", "mara quill"), published="2026-03-09")
    save_fake_page(database, "https://example.net/a", author_names=("mara quill", "Zoë Marsh"), published="2026-03-05")
    first, second = run_read(database, list_authors)
    assert (first.name, first.articles, first.site_names) == ("Mara Quill", 3, ("example.net", "example.org"))
    assert (first.sites, first.first_seen.day, first.last_seen.day, second.name) == (2, 1, 9, "Zoë Marsh")
    assert get_article_counts(database, PageFilter(sites=("example.org",))) == {"Mara Quill": 2}
    assert get_article_counts(database, PageFilter(since=make_datetime(6))) == {"Mara Quill": 1}
    assert get_article_counts(database, name="ZOE") == {"Zoë Marsh": 1}
    assert get_article_counts(database, name="%") == {}
    assert [item.published for item in run_read(database, list_author_articles, first.id, limit=2)] == [
        "2026-03-09",
        "2026-03-05",
    ]


@pytest.mark.parametrize(
    "copy_url_template", ["{}/amp/", "{}?print=1", "{}.amp.html", "https://amp.example.org/news/harbour"]
)
@pytest.mark.parametrize("copy_first", [False, True])
def test_amp_and_print_copies_count_as_one_article(sqlite_database, copy_url_template, copy_first):
    for url in [URL, copy_url_template.format(URL)][:: -1 if copy_first else 1]:
        save_fake_page(sqlite_database, url, title="Harbour", text="Too short to compare.")
    assert (
        get_article_counts(sqlite_database)
        == get_article_counts(sqlite_database, PageFilter(languages=("en",)))
        == {"Mara Quill": 1}
    )
    assert [article.url for article in run_read(sqlite_database, list_author_articles, 1)] == [URL]
    assert [article["url"] for article in run_read(sqlite_database, iter_records, PageFilter(unique=True))] == [URL]
    assert query_rows(sqlite_database, "SELECT url, author_id, confidence FROM bylines") == [(URL, 1, 0.9)]


def test_copy_is_detected_by_canonical_url_or_by_title_and_text(database):
    save_fake_page(database, title="Harbour")
    save_fake_page(
        database, "https://example.org/lite/77", title="Print: Harbour", text=make_article_text(), canonical_url=URL
    )
    save_fake_page(database, "https://example.org/local/77", title="Harbour", text=make_article_text())
    assert get_article_counts(database) == {"Mara Quill": 1}


def test_distinct_articles_with_same_canonical_url_and_title_count_separately(database):
    for number in range(3):
        save_fake_page(database, f"{URL}-{number}", title="Morning briefing", canonical_url="https://example.org/")
    assert get_article_counts(database) == {"Mara Quill": 3}


def test_merge_applies_to_later_pages_and_is_reversible(database):
    save_fake_page(database, f"{URL}-1", author_names=("M. Quill",))
    save_fake_page(database, f"{URL}-2", author_names=("Mara Quill", "M. Quill"))
    short_name_id, full_name_id = (run_read(database, find_author, name) for name in ("M. Quill", "Mara Quill"))
    run_write(database, merge_authors, short_name_id, full_name_id)
    save_fake_page(database, f"{URL}-3", author_names=("m. quill",))
    assert get_article_counts(database) == {"Mara Quill": 3}
    assert query_column(database, "SELECT name FROM bylines") == ["Mara Quill"] * 3
    assert [[author["name"] for author in page["authors"]] for page in run_read(database, iter_records)] == [
        ["M. Quill"],
        ["Mara Quill", "M. Quill"],
        ["m. quill"],
    ]
    assert len(run_read(database, search_pages, "quill", PageFilter(author="M. Quill"))) == 3
    with pytest.raises(StoreError, match="already merged"):
        run_write(database, merge_authors, full_name_id, short_name_id)

    run_write(database, unmerge_author, short_name_id)
    assert get_article_counts(database) == {"M. Quill": 3, "Mara Quill": 1}


def test_unmerge_splits_merge_chain_at_given_author(database):
    for name in "ABC":
        save_fake_page(database, f"{URL}-{name}", author_names=(name,))
    a, b, c = (run_read(database, find_author, name) for name in "ABC")
    run_write(database, merge_authors, a, b)
    run_write(database, merge_authors, b, c)
    assert get_article_counts(database) == {"C": 3}
    run_write(database, unmerge_author, b)
    assert get_article_counts(database) == {"B": 2, "C": 1}


URLS = [f"https://{site}/{path}" for site in ("example.org", "example.net") for path in ("a", "a/amp", "b")]
STEPS = st.tuples(st.sampled_from(URLS), st.none() | st.sets(st.sampled_from("ABC")), st.integers(1, 3))


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, max_size=12))
def test_incremental_totals_match_aggregate_query(sqlite_database, steps):
    for url, names, number in steps:
        if names is None:
            run_write(sqlite_database, delete_page, url)
        else:
            save_fake_page(
                sqlite_database,
                url,
                author_names=sorted(names),
                title="T",
                text=make_article_text(number),
                published=f"2026-03-0{number}",
            )
    assert run_read(sqlite_database, list_authors) == run_read(
        sqlite_database, list_authors, PageFilter(languages=("en",))
    )
    assert query_column(sqlite_database, "SELECT coalesce(sum(pages), 0) FROM site_counts") == [
        len(run_read(sqlite_database, iter_records))
    ]
