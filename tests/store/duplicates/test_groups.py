import pytest

from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import iter_records
from _byline.crawler.store.pages.repository import delete_page
from tests.store.factories import (
    make_article_text,
    make_paragraphs,
    run_read,
    run_write,
    save_fake_page,
)


def list_duplicate_groups(database):
    sites_by_group = {}
    for record in run_read(database, iter_records):
        sites_by_group.setdefault(record["duplicate_group"], []).append(record["site"][0])
    return sorted("".join(group) for group in sites_by_group.values())


@pytest.fixture
def syndicated_database(database):
    lines = make_paragraphs("agency", 10)
    save_fake_page(database, "https://a.example/1", text="\n".join(lines))
    save_fake_page(database, "https://b.example/2", text="\n".join(["Our own opening line.", *lines[:8]]))
    save_fake_page(database, "https://c.example/3", text="\n".join(lines).replace("mayor", "Mayor Lund"))
    save_fake_page(database, "https://d.example/4", text="\n".join([*lines[:2], *make_paragraphs("own", 8)]))
    return database


def test_syndicated_articles_form_one_group(syndicated_database):
    assert list_duplicate_groups(syndicated_database) == ["abc", "d"]
    assert [item["site"][0] for item in run_read(syndicated_database, iter_records, PageFilter(unique=True))] == [
        "a",
        "d",
    ]
    later_sites_filter = PageFilter(unique=True, sites=("b.example", "c.example"))
    assert [item["site"][0] for item in run_read(syndicated_database, iter_records, later_sites_filter)] == ["b"]


@pytest.mark.parametrize("rewritten", [True, False])
def test_group_persists_after_first_page_is_removed(syndicated_database, rewritten):
    if rewritten:
        save_fake_page(syndicated_database, "https://a.example/1", text=make_article_text("unrelated"))
    else:
        run_write(syndicated_database, delete_page, "https://a.example/1")
    save_fake_page(syndicated_database, "https://e.example/5", text="\n".join(make_paragraphs("agency", 10)))
    assert list_duplicate_groups(syndicated_database) == ["a"] * rewritten + ["bce", "d"]


def test_article_excerpt_joins_group(sqlite_database):
    lines = make_paragraphs("agency", 20)
    save_fake_page(sqlite_database, "https://a.example/1", text="\n".join(lines))
    save_fake_page(sqlite_database, "https://b.example/2", text="\n".join(lines[:9]))
    save_fake_page(sqlite_database, "https://c.example/3", text="\n".join([*lines[10:], *make_paragraphs("own", 10)]))
    assert list_duplicate_groups(sqlite_database) == ["ab", "c"]


def test_interstitials_and_empty_pages_are_not_grouped(sqlite_database):
    for site in "ab":
        save_fake_page(
            sqlite_database, f"https://{site}.example/consent", text=make_article_text(1), flags=("consent",)
        )
        save_fake_page(sqlite_database, f"https://{site}.example/empty", text="")
    assert list_duplicate_groups(sqlite_database) == ["a", "a", "b", "b"]
