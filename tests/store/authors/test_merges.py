import random
from contextlib import suppress

import pytest

from _byline.crawler.store.authors.listing import list_authors
from _byline.crawler.store.authors.merges import merge_authors, split_aliases, split_pages, unmerge_author
from _byline.crawler.store.authors.profiles import load_author_profile
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.lookup import find_page
from _byline.crawler.store.pages.repository import delete_page
from _byline.crawler.store.review.corrections import correct_page, revert_correction
from _byline.extract.page import Author
from tests.store.authors.helpers import get_author_id, get_partition, save_credit
from tests.store.factories import make_article_text, query_column, query_rows, run_read, run_write


def list_bylines(database):
    return query_rows(database, "SELECT name, kind, count(*) FROM bylines GROUP BY name, kind ORDER BY name")


@pytest.mark.parametrize("name", ["Associated Press", "Quay Trust", "QUAY TRUST"])
def test_correction_does_not_rewrite_the_author_on_other_pages(sqlite_database, name):
    for organization in ("Associated Press", "Quay Trust"):
        save_credit(sqlite_database, organization, kind="organization")
    page_id = run_read(sqlite_database, find_page, save_credit(sqlite_database, "Mara Quill"))
    expected = list_bylines(sqlite_database)
    run_write(sqlite_database, correct_page, page_id, authors=[Author(name=name, source="correction", confidence=1)])
    assert [row[:2] for row in list_bylines(sqlite_database)] == [
        ("Associated Press", "organization"),
        ("Quay Trust", "organization"),
    ]
    run_write(sqlite_database, revert_correction, page_id)
    assert list_bylines(sqlite_database) == expected


def test_unmerge_restores_a_page_that_was_corrected_since_the_merge(database):
    url, _ = save_credit(database, "Molly Penn"), save_credit(database, "Mara Quill")
    run_write(database, merge_authors, 1, 2)
    assert [author.name for author in run_read(database, list_authors, name="penn")] == ["Mara Quill"]
    run_write(database, correct_page, run_read(database, find_page, url), authors=["Molly Penn", "Ivo Brandt"])
    other_site_url = save_credit(database, "Molly Penn", "b")
    assert get_author_id(database, other_site_url) == 2
    run_write(database, unmerge_author, 1)
    assert get_author_id(database, url) == 1
    assert list_bylines(database) == [
        ("Ivo Brandt", "person", 1),
        ("Mara Quill", "person", 1),
        ("Molly Penn", "person", 2),
    ]


def test_merge_of_namesakes_does_not_apply_to_a_third(sqlite_database):
    urls = [save_credit(sqlite_database, "John Smith", site) for site in "ab"]
    run_write(sqlite_database, merge_authors, 2, 1)
    urls += [save_credit(sqlite_database, "John Smith", site) for site in "bc"]
    assert get_partition(sqlite_database, urls) == "aaab"


def test_split_survives_later_evidence_and_can_be_undone(database):
    urls = [save_credit(database, "Mara Quill", site) for site in "ab"]
    alias_ids = [spelling.id for spelling in run_read(database, load_author_profile, 1).spellings]
    with pytest.raises(StoreError, match="every credit"):
        run_write(database, split_aliases, 1, alias_ids)
    new_id = run_write(database, split_aliases, 1, alias_ids[1:])
    urls += [save_credit(database, "MARA QUILL", site, details={"email": "mq@c.example"}) for site in "ab"]
    assert get_partition(database, urls) == "abab"
    run_write(database, merge_authors, new_id, 1)
    assert get_partition(database, urls) == "aaaa"


def test_split_of_pages_survives_a_recrawl(database):
    urls = [save_credit(database, "John Smith") for _ in range(3)]
    run_write(database, split_pages, 1, [run_read(database, find_page, urls[1])])
    save_credit(database, "John Smith", url=urls[1], score=0.7)
    assert get_partition(database, [*urls, save_credit(database, "John Smith")]) == "abaa"


def test_split_of_pages_survives_a_discarded_correction(database):
    urls = [save_credit(database, "John Smith") for _ in range(2)]
    page_id = run_read(database, find_page, urls[1])
    new_id = run_write(database, split_pages, 1, [page_id])
    run_write(database, correct_page, page_id, authors=["Ivo Brandt"])
    run_write(database, revert_correction, page_id)
    assert [get_author_id(database, url) for url in urls] == [1, new_id]


def test_split_of_a_merged_spelling_applies_to_further_sites(database):
    urls = [save_credit(database, name) for name in ("Molly Penn", "Mara Quill")]
    run_write(database, merge_authors, 1, 2)
    alias_ids = [item.id for item in run_read(database, load_author_profile, 2).spellings if item.name == "Molly Penn"]
    assert run_write(database, split_aliases, 2, alias_ids) == 1
    urls.append(save_credit(database, "Molly Penn", "b"))
    assert get_partition(database, urls) == "aba"
    assert run_read(database, load_author_profile, 2).merged_authors == []


@pytest.mark.parametrize("seed", range(2))
def test_random_operations_keep_authors_consistent_with_credits(sqlite_database, seed):
    generator, database = random.Random(seed), sqlite_database
    names = ("John Smith", "J. Smith", "Jane Smith", "Mara Quill", "MARA QUILL", "M. Quill", "AP", "Associated Press")

    def choose_id(table):
        return generator.choice(query_column(database, f"SELECT id FROM {table}") or [1])

    def save_random_page():
        site = generator.choice("abc")
        save_credit(
            database,
            generator.choice(names),
            site,
            url=f"https://{site}.example/{generator.randrange(5)}",
            text=make_article_text(generator.randrange(6)),
            title="Harbour",
            profile=generator.choice((None, None, "by/1", "by/2")),
            co_author=generator.choice((None, None, *names[2:4])),
        )

    operations = (
        *[save_random_page] * 6,
        lambda: run_write(database, delete_page, f"https://a.example/{generator.randrange(5)}"),
        lambda: run_write(database, correct_page, choose_id("pages"), authors=generator.sample(names, 2)),
        lambda: run_write(database, revert_correction, choose_id("pages")),
        lambda: run_write(database, merge_authors, choose_id("authors"), choose_id("authors")),
        lambda: run_write(database, unmerge_author, choose_id("authors")),
        lambda: run_write(database, split_aliases, choose_id("authors"), [choose_id("author_aliases")]),
        lambda: run_write(database, split_pages, choose_id("authors"), [choose_id("pages")]),
    )
    for _ in range(80):
        with suppress(StoreError):
            generator.choice(operations)()
        assert set(query_rows(database, "SELECT page_id, author_id FROM page_authors")) == set(
            query_rows(database, "SELECT page_id, author_id FROM credits JOIN author_aliases ON id = alias_id")
        )
        assert not query_rows(database, "SELECT id FROM authors WHERE merged_into IS NOT NULL AND articles > 0")
    assert run_read(database, list_authors) == run_read(database, list_authors, PageFilter(languages=("en",)))
