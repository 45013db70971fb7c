import os
import sqlite3
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from _byline.crawler.store.db import engines
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.db.errors import DatabaseUnavailableError, StoreError
from _byline.crawler.store.db.migration import get_stored_revision, list_revisions, upgrade_schema
from _byline.crawler.store.tables import load_metadata
from tests.mockserver import find_free_port
from tests.store.factories import URL, make_datetime, query_column, run_read, save_fake_page

OPEN_DATABASE_SCRIPT = (
    "import sys; from _byline.crawler.store.db.database import Database; "
    "Database().close(); print('alembic' in sys.modules)"
)
SCHEMA_QUERIES = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type != 'table' OR name = 'page_search'",
    "postgresql": """
        SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' UNION SELECT pg_get_viewdef('bylines')
        UNION SELECT concat(attname, attstorage) FROM pg_attribute WHERE attrelid = 'originals'::regclass
    """,
}


def test_migrated_schema_matches_created_schema(database_url):
    def describe_schema(connection):
        options = {"include_name": lambda name, kind, _: not (kind == "table" and name.startswith("page_search"))}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), load_metadata()) == []
        assert get_stored_revision(connection, "") == list_revisions()[-1]
        return {" ".join(str(sql).split()) for sql in connection.scalars(text(SCHEMA_QUERIES[connection.dialect.name]))}

    engine = engines.open_engine(engines.resolve_database_url(database_url))
    with engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        upgrade_schema(connection)
        migrated = describe_schema(connection)
    engine.dispose()
    with Database() as database:
        assert run_read(database, describe_schema) == migrated


def test_concurrent_processes_create_schema_without_alembic(database_url):
    processes = [
        subprocess.Popen([sys.executable, "-c", OPEN_DATABASE_SCRIPT], stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [process.communicate()[0].strip() for process in processes] == ["False"] * 3


def test_foreign_database_is_rejected_and_unmodified(tmp_path):
    other_connection = sqlite3.connect(tmp_path / "other.db")
    other_connection.execute("CREATE TABLE pages (url)")
    with pytest.raises(StoreError, match="another program: it has a table pages"):
        Database(f"sqlite:///{tmp_path}/other.db")
    assert other_connection.execute("SELECT name FROM sqlite_master").fetchall() == [("pages",)]
    other_connection.close()


def test_create_false_does_not_create_database(database_url, tmp_path):
    with pytest.raises(StoreError, match="no byline database"):
        Database(create=False)
    assert list(tmp_path.iterdir()) == []


def test_unknown_revision_is_rejected_and_unmodified(database):
    save_fake_page(database)
    with database.begin_write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer release"):
        Database()
    assert query_column(database, "SELECT url FROM pages") == [URL]


def test_failed_transaction_is_rolled_back(database):
    save_fake_page(database)
    with pytest.raises(StoreError, match="reported an error"), database.begin_write() as connection:
        connection.execute(text("DELETE FROM page_authors"))
        connection.execute(text("SELECT nothing FROM nowhere"))
    assert query_column(database, "SELECT name FROM bylines") == ["Mara Quill"]


def test_reader_sees_snapshot_and_does_not_block_writer(database):
    count_query = text("SELECT count(*) FROM pages")
    with database.begin_export_read() as connection:
        assert connection.scalar(count_query) == 0
        save_fake_page(database)
        assert connection.scalar(count_query) == 0
    assert query_column(database, count_query.text) == [1]


def test_current_time_uses_database_clock_unless_overridden(database):
    assert abs(run_read(database, get_current_time) - datetime.now(UTC)) < timedelta(minutes=1)
    database.clock = lambda: make_datetime(1)
    assert run_read(database, get_current_time) == make_datetime(1)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("byline.db", "not a database URL"),
        ("mysql://user:hunter2@localhost/news", "not supported"),
        ("sqlite://", "names no file"),
        ("sqlite:///{directory}/absent/byline.db", "directory exists"),
        ("sqlite:///{directory}/notes.txt", "is not a database"),
    ],
)
def test_invalid_database_url_raises_store_error(url, message, tmp_path):
    (tmp_path / "notes.txt").write_text("Some notes, which must not be overwritten.\n" * 9)
    with pytest.raises(StoreError, match=message) as error:
        Database(url.format(directory=tmp_path))
    assert "hunter2" not in str(error.value)
    assert (tmp_path / "notes.txt").read_text().startswith("Some notes")


def test_locked_database_allows_reads_and_rejects_writes(sqlite_database, monkeypatch):
    monkeypatch.setattr(engines, "LOCK_WAIT_SECONDS", 0.05)
    other_connection = sqlite3.connect(sqlite_database.path)
    other_connection.execute("BEGIN EXCLUSIVE")
    with Database() as database:
        assert query_column(database, "SELECT count(*) FROM pages") == [0]
        with pytest.raises(DatabaseUnavailableError, match="locked by another program"):
            save_fake_page(database)
    other_connection.close()


def test_full_disk_raises_store_error_and_preserves_data(sqlite_database):
    save_fake_page(sqlite_database)
    with sqlite_database.begin_read() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"):
        save_fake_page(sqlite_database, f"{URL}-2", body=os.urandom(500_000))
    assert query_column(sqlite_database, "SELECT url FROM bylines") == [URL]


def test_read_only_database_allows_reads_and_rejects_writes(database):
    save_fake_page(database)
    if database.path:
        url = f"sqlite:///file:{database.path}?mode=ro&uri=true"
    else:
        url = f"{database.url}?options=-c%20default_transaction_read_only%3Don"
    with Database(url) as read_only:
        assert query_column(read_only, "SELECT url FROM pages") == [URL]
        with pytest.raises(StoreError, match="read-only"):
            save_fake_page(read_only, f"{URL}-2")


def test_lost_connection_raises_unavailable_error_and_reconnects(postgresql_database):
    with (
        pytest.raises(DatabaseUnavailableError, match="cannot be reached"),
        postgresql_database.begin_write() as connection,
    ):
        connection.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
    assert save_fake_page(postgresql_database).outcome == "new"


def test_concurrent_saves_keep_totals_consistent(database):
    def save_pages(worker_index):
        for page in range(8):
            names = ["Mara Quill", "Ivo Brandt"][:: -1 if worker_index % 2 else 1]
            outcomes.append(save_fake_page(database, f"{URL}-{page}", author_names=names).outcome)

    outcomes = []
    workers = [threading.Thread(target=save_pages, args=(worker_index,)) for worker_index in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(outcomes) == ["new"] * 8 + ["unchanged"] * 16
    assert query_column(database, "SELECT articles FROM authors") == [8, 8]
    assert query_column(database, "SELECT pages FROM site_counts") == [8]


@pytest.mark.parametrize("password", ["se@cret", "se@cr/et", "se@cr?et@", "se%40cret"])
def test_password_with_at_sign_is_parsed_and_not_printed(password):
    url = f"postgresql://user:{password}@127.0.0.1:{find_free_port()}/news?application_name=a@b"
    assert engines.resolve_database_url(url).password == password.replace("%40", "@")
    with pytest.raises(DatabaseUnavailableError) as error:
        Database(url)
    assert "user:***@127.0.0.1:" in str(error.value) and "cret" not in str(error.value)


def test_writer_reads_committed_data_whatever_the_default_isolation_level(postgres_url):
    url = f"{postgres_url}?options=-c default_transaction_isolation%3Dserializable"
    with Database(url) as database, database.begin_write() as connection:
        assert connection.scalar(text("SHOW default_transaction_isolation")) == "serializable"
        assert connection.scalar(text("SHOW transaction_isolation")) == "read committed"


def test_transactions_leave_no_session_state_for_pooler(postgresql_database):
    for index in range(7):
        save_fake_page(postgresql_database, f"{URL}-{index}")
    with postgresql_database._engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM pg_prepared_statements")) == 0
        assert (
            connection.scalars(
                text("SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^transaction_'")
            ).all()
            == []
        )
