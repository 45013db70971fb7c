import pytest
from sqlalchemy import select

from _byline.crawler.store import copying
from _byline.crawler.store.authors.merges import merge_authors
from _byline.crawler.store.copying import copy_database
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.lookup import find_author
from _byline.crawler.store.pages.repository import delete_page
from _byline.crawler.store.search.search import search_pages
from _byline.crawler.store.tables import load_metadata
from tests.mockserver import run_byline
from tests.runtime.faulty_site import ORIGIN, FaultySite
from tests.runtime.simulation import CrawlSimulation
from tests.store.factories import URL, query_column, run_read, run_write, save_fake_page


def load_tables(database):
    with database.begin_read() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table)))) for table in load_metadata().sorted_tables
        }


def test_copy_to_postgresql_and_back_preserves_rows_search_and_ids(sqlite_database, postgresql_database, tmp_path):
    CrawlSimulation(sqlite_database, FaultySite().serve).run_crawl(ORIGIN + "/")
    save_fake_page(sqlite_database)
    save_fake_page(sqlite_database, title="Quay reopens")
    # The merged author refers to a later row of its own table.
    author_ids = [run_read(sqlite_database, find_author, name) for name in ("Ada Moss", "Mara Quill")]
    run_write(sqlite_database, merge_authors, *author_ids)
    deleted_id = save_fake_page(sqlite_database, f"{URL}-deleted").page_id
    run_write(sqlite_database, delete_page, f"{URL}-deleted")
    expected = load_tables(sqlite_database)
    with Database(f"sqlite:///{tmp_path}/copy.db") as second_copy:
        assert copy_database(sqlite_database, postgresql_database) == sum(map(len, expected.values()))
        copy_database(postgresql_database, second_copy)
        for copy in (postgresql_database, second_copy):
            assert load_tables(copy) == expected
            assert [hit.url for hit in run_read(copy, search_pages, "quay")] == [URL]
            assert save_fake_page(copy, f"{URL}-new", author_names=("Ivo Brandt",)).page_id == deleted_id + 1


def test_target_with_data_is_refused(sqlite_database, database, tmp_path):
    save_fake_page(database)
    with Database(f"sqlite:///{tmp_path}/source.db") as source, pytest.raises(StoreError, match="already holds data"):
        copy_database(source, database)


def test_difference_rolls_back_copy(sqlite_database, tmp_path, monkeypatch):
    save_fake_page(sqlite_database)
    monkeypatch.setattr(copying, "_compute_digest", lambda connection, table: copying.TableDigest())
    with Database(f"sqlite:///{tmp_path}/copy.db") as target:
        with pytest.raises(StoreError, match="differs from its source"):
            copy_database(sqlite_database, target)
        assert not any(load_tables(target).values())


def test_command_reports_tables(sqlite_database, tmp_path):
    save_fake_page(sqlite_database)
    result = run_byline(tmp_path, "copy-db", "sqlite:///copy.db")
    assert (result.returncode, " 1  page_versions" in result.stderr) == (0, True), result.stderr
    with Database(f"sqlite:///{tmp_path}/copy.db") as copy:
        assert query_column(copy, "select url from bylines") == [URL]
