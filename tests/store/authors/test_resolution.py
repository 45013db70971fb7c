from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from _byline.crawler.store.authors.listing import list_authors
from _byline.crawler.store.authors.profiles import load_author_profile
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.repository import delete_page
from tests.store.authors.helpers import get_author_id, get_partition, save_credit
from tests.store.factories import make_article_text, query_column, query_rows, run_read, run_write

ACCOUNT, OTHER_ACCOUNT = {"same_as": "https://x.com/one"}, {"same_as": "https://twitter.com/two"}
TAGS = ("Dredging", "Ferries", "Ports", "Tides")


def credit(name, site="a", **options):
    return {"name": name, "site": site, **options}


CASES = {
    "initials": ("aa", credit("J. Smith"), credit("John Smith")),
    "profile": ("aa", credit("Bob Marsh", profile="author/7"), credit("Robert Marsh", profile="author/7/")),
    "given name with profile": ("aa", credit("Siobhán", profile="by/so"), credit("Siobhan O'Brien", profile="by/so")),
    "different profiles": ("ab", credit("J. Smith", profile="by/js"), credit("John Smith", profile="by/john")),
    "namesakes on a site": (
        "abc",
        *(credit("Mara Quill", profile=profile) for profile in ("by/quill", "by/quill-2", None)),
    ),
    "two URL schemes": ("aa", credit("Mara Quill", profile="by/quill"), credit("Mara Quill", profile="staff/17")),
    "ambiguous initial": ("abc", credit("J. Smith"), credit("John Smith"), credit("Jane Smith")),
    "initial with profile": (
        "aab",
        credit("J. Smith", profile="by/1"),
        credit("John Smith", profile="by/1"),
        credit("Jane Smith"),
    ),
    "guest account": ("ab", credit("Ivo Brandt", profile="by/guest"), credit("Mara Quill", profile="by/guest")),
    "colleagues' link": ("ab", credit("Jane Roe", details=ACCOUNT), credit("John Roe", details=ACCOUNT)),
    "rare name": ("aa", credit("Siobhán Rowntree"), credit("Siobhan Rowntree", "b")),
    "rare name in conflict": (
        "abc",
        credit("Mara Quill", details=ACCOUNT),
        credit("Mara Quill", "b", details=OTHER_ACCOUNT),
        credit("Mara Quill", "c"),
    ),
    "common name": ("ab", credit("John Smith"), credit("John Smith", "b")),
    "initials across sites": ("ab", credit("M. Quill"), credit("Mara Quill", "b")),
    "account": ("aa", credit("John Smith", details=ACCOUNT), credit("J. Smith", "b", details=ACCOUNT)),
    "email": ("aa", *(credit("John Smith", site, details={"email": "js@c.example"}) for site in "ab")),
    "link to profile": (
        "aa",
        credit("John Smith", profile="by/js"),
        credit("John Smith", "b", details={"same_as": "https://a.example/by/js"}),
    ),
    "syndicated article": ("aa", *(credit("John Smith", site, text=make_article_text(1)) for site in "ab")),
    "co-author": ("aa", *(credit("John Smith", site, co_author="Ivo Brandt") for site in "ab")),
    "subjects": ("aa", *(credit("John Smith", site, tags=TAGS) for site in "ab")),
    "one section": ("ab", *(credit("John Smith", site, section="Sport") for site in "ab")),
    "generic credit": ("aab", credit("Staff Reporter"), credit("STAFF REPORTER"), credit("Staff Reporter", "b")),
    "given name": ("ab", *(credit("Siobhán", site, details=ACCOUNT) for site in "ab")),
    "agency": ("aaa", credit("AP"), credit("Associated Press", "b"), credit("The Associated Press", "c")),
}


@pytest.mark.parametrize("case", CASES)
def test_resolution_is_independent_of_order(sqlite_database, case):
    expected, *credits = CASES[case]
    for order in permutations(range(len(credits))):
        urls = {index: save_credit(sqlite_database, **credits[index]) for index in order}
        assert get_partition(sqlite_database, map(urls.get, sorted(urls))) == expected, order
        assert query_column(sqlite_database, "SELECT sum(articles) FROM authors") == query_column(
            sqlite_database, "SELECT count(*) FROM bylines"
        )
        for url in urls.values():
            run_write(sqlite_database, delete_page, url)
        assert query_rows(sqlite_database, "SELECT * FROM authors") == []


def test_id_follows_the_full_name_and_is_never_reused(database):
    initial_url, john_url = save_credit(database, "J. Smith"), save_credit(database, "John Smith")
    assert query_rows(database, "SELECT id, name, articles FROM authors") == [(1, "John Smith", 2)]
    jane_url = save_credit(database, "Jane Smith")
    assert get_author_id(database, john_url) == 1
    assert get_partition(database, [john_url, initial_url, jane_url]) == "abc"
    run_write(database, delete_page, jane_url)
    assert get_author_id(database, initial_url) == 1
    assert get_author_id(database, save_credit(database, "Ivo Brandt")) == 4


def test_later_evidence_joins_authors_and_redirects_the_old_id(database):
    save_credit(database, "John Smith", details=ACCOUNT)
    url = save_credit(database, "John Smith", "b")
    assert get_author_id(database, url) == 2
    save_credit(database, "John Smith", "b", url=url, details=ACCOUNT)
    profile = run_read(database, load_author_profile, 2)
    assert (profile.id, profile.articles, profile.merged_authors) == (1, 2, [])
    assert [spelling.evidence for spelling in profile.spellings] == [
        "",
        "Joined to John Smith on a.example: same name, same account or email address.",
    ]


def test_author_on_many_sites_stays_one(sqlite_database):
    urls = [save_credit(sqlite_database, name, f"s{index}") for index in range(45) for name in ("Mara Quill", "AFP")]
    assert get_partition(sqlite_database, urls) == "ab" * 45


def test_concurrent_workers_resolve_like_one(postgresql_database):
    names = ("Mara Quill", "MARA QUILL", "M. Quill", "Reuters", "John Smith")

    def save_site(worker):
        for index in range(10):
            site, text = "ab"[index % 2], make_article_text(f"{worker}-{index}" if index else "shared")
            save_credit(postgresql_database, names[(index + worker) % 5], site, text=text)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(save_site, range(4)))
    authors = run_read(postgresql_database, list_authors, sort="name")
    assert [(author.name, author.articles) for author in authors if author.name != "Mara Quill"] == [
        ("John Smith", 4),
        ("John Smith", 4),
        ("Reuters", 8),
    ]
    assert authors == run_read(postgresql_database, list_authors, PageFilter(languages=("en",)), sort="name")
    assert len(authors) == 4
    assert query_column(postgresql_database, "SELECT count(*) FROM pages WHERE duplicate_of IS NOT NULL") == [3]
