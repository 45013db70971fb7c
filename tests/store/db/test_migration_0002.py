"""Runs revision 0002 on SQLite and PostgreSQL databases that have the schema of revision 0001."""

from contextlib import contextmanager

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, insert, select

from _byline.crawler.store.authors.listing import list_authors
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.engines import open_engine, resolve_database_url
from _byline.crawler.store.db.migration import MIGRATIONS_DIRECTORY
from _byline.crawler.store.pages.lookup import find_author
from _byline.crawler.store.tables.frontier import frontier
from tests.store.factories import make_datetime, query_column, query_rows, run_read, save_fake_page


@contextmanager
def create_old_schema(database_url):
    """Create the schema of revision 0001, and yield a function that inserts a row into one of its tables."""
    engine = open_engine(resolve_database_url(database_url))
    with engine.begin() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
        command.upgrade(config, "0001")
        metadata = MetaData()
        metadata.reflect(connection, only=lambda name, _: not name.startswith("page_search"))

        def insert_row(table_name, **values):
            """Insert `values`, with a placeholder in the other required columns. Return the primary key."""
            table = metadata.tables[table_name]
            placeholders = {
                column.name: make_placeholder(column)
                for column in table.c
                if not column.nullable and not column.primary_key
            }
            return connection.execute(insert(table), placeholders | values).inserted_primary_key[0]

        yield insert_row
    engine.dispose()


def make_placeholder(column):
    placeholders = {
        "TEXT": "",
        "BOOLEAN": False,
        "JSON": [],
        "DATETIME": make_datetime(1),
        "TIMESTAMP": make_datetime(1),
    }
    return placeholders.get(type(column.type).__name__, 0)


def insert_old_authors(insert_row, article_counts, merges):
    """Insert an author for each name in `article_counts`. `merges` maps a name to an earlier name, its target."""
    ids = {}
    for name, article_count in article_counts.items():
        ids[name] = insert_row(
            "authors",
            name_key=name.lower().replace(" ", ""),
            name=name,
            kind="person",
            merged_into=ids.get(merges.get(name)),
            articles=article_count,
        )
        for index in range(article_count):
            credits = [{"name": name, "kind": "person", "url": None, "source": "byline", "confidence": 0.9}]
            url = f"https://example.org/{name}/{index}"
            page_id = insert_row("pages", url=url, site="example.org", authors=credits)
            insert_row("page_versions", url=url, authors=credits)
            insert_row("page_authors", page_id=page_id, author_id=ids[name], article_id=page_id)
        if article_count:
            insert_row("author_sites", author_id=ids[name], site="example.org", articles=article_count)
    return ids


def test_migration_renames_columns_and_preserves_values(database_url):
    with create_old_schema(database_url) as insert_row:
        insert_row("hosts", host="h", top=1.5, waiting=2, active=3, gap=4, rest_until=5, streak=6, fetched=7, errors=8)
        insert_row("url_patterns", site="s", pattern="p", fetched=1, barren=2, articles=3, tried_at=4)
        insert_row("frontier", url="u", serial=9, announced=True, hops=[[301, "v"]])
    with Database() as database:
        assert query_rows(
            database,
            "SELECT max_priority, waiting_count, active_count, delay_seconds, suspended_until, consecutive_failures, "
            "success_count, error_count FROM hosts",
        ) == [(1.5, 2, 3, 4, 5, 6, 7, 8)]
        assert query_rows(
            database, "SELECT fetch_count, consecutive_misses, article_count, last_fetched_at FROM url_patterns"
        ) == [(1, 2, 3, 4)]
        with database.begin_read() as connection:
            row = connection.execute(select(frontier)).one()
        assert (row.lease_number, row.modification_pending, row.redirect_chain) == (9, True, [[301, "v"]])


def test_migration_renames_states_kinds_and_sitemap_data_key(database_url):
    with create_old_schema(database_url) as insert_row:
        insert_row("frontier", url="a", state="held", data=[0.5, "home"])
        insert_row("frontier", url="b", state="cut", data={"level": 1, "home": "example.org"})
        insert_row("frontier", url="c", state="done", kind="front")
        insert_row("frontier", url="d", state="done", kind="section", data={"level": 0})
    with Database() as database, database.begin_read() as connection:
        assert connection.execute(select(*frontier.c["state", "kind", "data"]).order_by(frontier.c.url)).all() == [
            ("filtered", None, [0.5, "home"]),
            ("trap", None, {"level": 1, "declaring_site": "example.org"}),
            ("done", "home_page", None),
            ("done", "section", {"level": 0}),
        ]


def test_migration_recomputes_author_keys(database_url):
    names = ["J.R. Smith", "Ayşe O’Yılmaz", "İpek", "रीमा", "राम", "???", "N" * 600]
    with create_old_schema(database_url) as insert_row:
        insert_old_authors(insert_row, dict.fromkeys(names, 1), {})
    with Database() as database:
        assert query_column(database, "SELECT name_key FROM authors ORDER BY id") == list(map(get_author_key, names))


@pytest.mark.parametrize(
    ("article_counts", "merges", "expected_counts", "expected_name"),
    [
        ({"J.R. Smith": 2, "JR Smith": 1}, {}, {"J.R. Smith": 3}, "J.R. Smith"),
        ({"J.R. Smith": 2, "JR Smith": 0}, {"JR Smith": "J.R. Smith"}, {"J.R. Smith": 2}, "J.R. Smith"),
        ({"John": 2, "J.R. Smith": 0, "JR Smith": 1}, {"J.R. Smith": "John"}, {"John": 3}, "John"),
        ({"J.R. Smith": 2, "JR Smith": 1, "Jay": 0}, {"Jay": "JR Smith"}, {"J.R. Smith": 3}, "J.R. Smith"),
        (
            {"John": 2, "J.R. Smith": 0, "Jay": 0, "JR Smith": 0},
            {"J.R. Smith": "John", "Jay": "J.R. Smith", "JR Smith": "Jay"},
            {"John": 2},
            "John",
        ),
        (
            {"John": 2, "Jane": 1, "J.R. Smith": 0, "JR Smith": 0},
            {"J.R. Smith": "John", "JR Smith": "Jane"},
            {"John": 2, "Jane": 1},
            "John",
        ),
    ],
    ids=["unmerged", "merged together", "one merged", "merge target", "merge chain", "conflicting merges"],
)
def test_migration_combines_authors_with_equal_keys_and_preserves_merges(
    database_url, article_counts, merges, expected_counts, expected_name
):
    with create_old_schema(database_url) as insert_row:
        ids = insert_old_authors(insert_row, article_counts, merges)
    with Database() as database:
        assert {author.name: author.articles for author in run_read(database, list_authors)} == expected_counts
        assert dict(query_rows(database, "SELECT name, count(*) FROM bylines GROUP BY name")) == expected_counts
        for name in article_counts.keys() - {"John", "Jane"}:
            assert run_read(database, find_author, name) == ids[expected_name]

        save_fake_page(database, author_names=("JR Smith",))
        author = run_read(database, list_authors)[0]
        assert (author.name, author.articles, author.sites) == (expected_name, expected_counts[expected_name] + 1, 1)


def test_migration_keeps_one_credit_when_page_names_both_spellings(database_url):
    with create_old_schema(database_url) as insert_row:
        ids = insert_old_authors(insert_row, {"J.R. Smith": 1, "JR Smith": 0}, {})
        insert_row("page_authors", page_id=1, author_id=ids["JR Smith"], article_id=1, position=1)
    with Database() as database:
        assert query_rows(database, "SELECT name, articles FROM authors") == [("J.R. Smith", 1)]
        assert query_column(database, "SELECT name FROM bylines") == ["J.R. Smith"]
