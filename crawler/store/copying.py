"""Copying of a whole database, between any two supported backends."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Connection, LargeBinary, Table, bindparam, func, insert, select, text, update

from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import execute_deferred_statements, is_postgres, stream_rows
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.search.index import IndexedTerms, index_page
from _byline.crawler.store.tables import load_metadata
from _byline.crawler.store.tables.pages import pages

# Rows per statement. A row with a document or a text can have several megabytes.
_BATCH_SIZE = 2000
_DOCUMENT_BATCH_SIZE = 50


class TableDigest(NamedTuple):
    """The number of rows and the sum of their hashes, which does not depend on their order."""

    row_count: int = 0
    checksum: int = 0

    def add_rows(self, rows: Sequence[dict[str, Any]]) -> TableDigest:
        return TableDigest(self.row_count + len(rows), self.checksum + sum(map(_hash_row, rows)))


def copy_database(
    source: Database, target: Database, report_table: Callable[[str, int], None] = lambda name, row_count: None
) -> int:
    """Copy a snapshot of `source` into the empty `target` in one transaction, and return the number of rows.

    Each table is read back and compared, and then passed to `report_table`. Raise StoreError if `target` holds data or
    a table differs.
    """
    tables = load_metadata().sorted_tables
    with source.begin_read() as reader, target.begin_write() as writer:
        if is_postgres(writer):
            writer.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            writer.exec_driver_sql(f"LOCK TABLE {', '.join(table.name for table in tables)} IN EXCLUSIVE MODE")
        for table in tables:
            if writer.execute(select(1).select_from(table).limit(1)).first():
                raise StoreError(
                    f"The database {target.name} already holds data (table {table.name}). "
                    "Nothing was copied. Name a new or empty database."
                )
        total_count = 0
        for table in tables:
            digest = _copy_table(reader, writer, table)
            if digest != _compute_digest(writer, table):
                raise StoreError(f"The copy of table {table.name} differs from its source. Nothing was copied.")
            _copy_sequence(reader, writer, table)
            if is_postgres(writer):
                # Without statistics, the foreign key checks of later tables would scan this one.
                writer.exec_driver_sql(f"ANALYZE {table.name}")
            report_table(table.name, digest.row_count)
            total_count += digest.row_count
        return total_count


def _copy_table(reader: Connection, writer: Connection, table: Table) -> TableDigest:
    """Insert the rows of `table`, and return their digest. References within the table are set afterwards."""
    self_references = [key.parent for key in table.foreign_keys if key.column.table is table]
    null_references = dict.fromkeys(column.name for column in self_references)
    digest = TableDigest()
    for rows in _iter_batches(reader, table):
        # SQLite can store NUL in text, and PostgreSQL cannot.
        rows = sanitize_value(rows) if is_postgres(writer) else rows
        writer.execute(insert(table), [row | null_references for row in rows])
        digest = digest.add_rows(rows)
        if table is pages:
            # The two backends have different index formats, so the index is built anew.
            for row in rows:
                index_page(writer, row["id"], IndexedTerms.from_row(row))
            execute_deferred_statements(writer)
    for column in self_references:
        _copy_column(reader, writer, column)
    return digest


def _copy_column(reader: Connection, writer: Connection, column: Column[Any]) -> None:
    keys = list(column.table.primary_key)
    query = select(column, *(key.label(f"key_{key.name}") for key in keys)).where(column.is_not(None))
    statement = update(column.table).where(*(key == bindparam(f"key_{key.name}") for key in keys))
    for rows in stream_rows(reader, query, _BATCH_SIZE).mappings().partitions():
        writer.execute(statement, [dict(row) for row in rows])


def _copy_sequence(reader: Connection, writer: Connection, table: Table) -> None:
    """Make `writer` continue after the last id that `table` ever had, so that ids of deleted rows are not reused."""
    if (column := table.autoincrement_column) is None:
        return
    names = {"table": table.name, "column": column.name}
    if is_postgres(reader):
        query = "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:table, :column) AS regclass))"
    else:
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    last_id = max(reader.scalar(text(query), names) or 0, writer.scalar(select(func.max(column))) or 0)
    if not last_id:
        return
    if is_postgres(writer):
        writer.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :id)"), names | {"id": last_id})
    elif table.dialect_options["sqlite"]["autoincrement"]:
        writer.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
        writer.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :id)"), names | {"id": last_id})


def _compute_digest(connection: Connection, table: Table) -> TableDigest:
    digest = TableDigest()
    for rows in _iter_batches(connection, table):
        digest = digest.add_rows(rows)
    return digest


def _iter_batches(connection: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    has_documents = any(isinstance(column.type, LargeBinary) or column.name == "text" for column in table.c)
    names = [str(column.name) for column in table.c]
    result = stream_rows(connection, select(table), _DOCUMENT_BATCH_SIZE if has_documents else _BATCH_SIZE)
    for rows in result.partitions():
        yield [dict(zip(names, row, strict=True)) for row in rows]


def _hash_row(row: dict[str, Any]) -> int:
    serialized = orjson.dumps(row, default=lambda body: hashlib.sha256(body).hexdigest(), option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(hashlib.sha256(serialized).digest())
