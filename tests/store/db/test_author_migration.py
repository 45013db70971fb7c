"""Resolves the authors of SQLite and PostgreSQL databases that have the schema of revision 0001."""

import sqlite3
from contextlib import closing

from _byline.crawler.store.authors.merges import unmerge_author
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.lookup import find_author
from tests.store.db.test_migration_0002 import create_old_schema
from tests.store.factories import query_rows, run_read, run_write

CREDITS = [
    ("a", "John Smith"),
    ("b", "John Smith"),
    ("a", "J. Smith"),
    ("a", "AP"),
    ("b", "Associated Press"),
    ("a", "Mara Quill"),
]
BYLINES_QUERY = "SELECT name, author_id, count(*) FROM bylines GROUP BY name, author_id ORDER BY author_id"


def test_migration_resolves_authors_and_keeps_ids_and_merges(database_url):
    with create_old_schema(database_url) as insert_row:
        ids = {}
        for name in (*dict.fromkeys(name for _, name in CREDITS), "Molly Penn"):
            merged_into = ids["Mara Quill"] if name == "Molly Penn" else None
            ids[name] = insert_row("authors", name_key=name.lower(), name=name, kind="person", merged_into=merged_into)
        for index, (site, name) in enumerate(CREDITS):
            credit = {"name": name, "kind": "person", "url": None, "source": "byline", "confidence": 0.9}
            insert_row("pages", url=f"https://{site}.example/{index}", site=f"{site}.example", authors=[credit])
            # The release replaced a merged name in `pages`, and kept it in `page_versions`.
            version_credit = credit | {"name": name.replace("Mara Quill", "Molly Penn")}
            insert_row("page_versions", url=f"https://{site}.example/{index}", authors=[version_credit])
    if database_url.startswith("sqlite"):
        # The contentless index can only update a page that it contains.
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection, connection:
            connection.execute("INSERT INTO page_search (rowid, title, authors, text) VALUES (6, '', 'mara quill', '')")
    with Database() as database:
        assert query_rows(database, BYLINES_QUERY) == [
            ("John Smith", ids["John Smith"], 2),
            ("Associated Press", ids["AP"], 2),
            ("Mara Quill", ids["Mara Quill"], 1),
            ("John Smith", 7, 1),
        ]
        assert run_read(database, find_author, str(ids["J. Smith"])) == ids["John Smith"]
        run_write(database, unmerge_author, ids["Molly Penn"])
        assert ("Molly Penn", ids["Molly Penn"], 1) in query_rows(database, BYLINES_QUERY)
