"""SQL helpers that hide the differences between SQLite and PostgreSQL."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Column, Connection, CursorResult, Executable, Table, func, select
from sqlalchemy.dialects import sqlite

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

# PostgreSQL advisory lock keys. They only need to differ from those of other programs in the same database.
MIGRATION_LOCK = 0x62796C00
CHANGE_LOCK = 0x62796C01
URL_LOCKS = 0x62796C02
RESOLUTION_LOCK = 0x62796C10


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def build_upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT into `table` that supports `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if is_postgres(connection):
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
    return sqlite.insert(table)


def stream_rows(connection: Connection, query: Executable, batch_size: int) -> CursorResult[Any]:
    """Execute `query` and buffer `batch_size` rows at a time. The result is closed when the transaction ends."""
    result = connection.execute(query, execution_options={"yield_per": batch_size})
    connection.info["results"].callback(result.close)
    return result


def defer_until_commit(connection: Connection, statement: str, values: tuple[Any, ...]) -> None:
    """Queue the driver-level `statement` for the end of the write transaction. Statements run in order."""
    connection.info["at_commit"].append((statement, values))


def execute_deferred_statements(connection: Connection) -> None:
    """Execute the statements that `defer_until_commit` has queued. A long transaction calls this to bound memory."""
    for statement, values in connection.info["at_commit"]:
        connection.exec_driver_sql(statement, values)
    connection.info["at_commit"].clear()


def list_distinct_values(connection: Connection, column: Column[str], limit: int | None = None) -> list[str]:
    """Return the sorted distinct values of `column` by a loose index scan. DISTINCT would read the whole index."""
    values = select(func.min(column).label("value")).where(column.is_not(None)).cte(recursive=True)
    next_value = select(func.min(column)).where(column > values.c.value).scalar_subquery()
    values = values.union_all(select(next_value).where(values.c.value.is_not(None)))
    return list(connection.scalars(select(values.c.value).where(values.c.value.is_not(None)).limit(limit)))


def get_current_time(connection: Connection) -> datetime:
    """Return the database time, which all workers share. For SQLite it is the local clock."""
    clock: Callable[[], datetime] | None = connection.info.get("clock")
    if clock:
        return clock()
    if is_postgres(connection):
        server_time: datetime = connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one()
        return server_time.astimezone(UTC)
    return datetime.now(UTC)


def lock_url(connection: Connection, url: str) -> datetime:
    """Lock `url` until the transaction ends, and return the timestamp for the change.

    An export waits for the holders of CHANGE_LOCK, so no change can commit later with a timestamp before its cursor.
    SQLite has a single writer and needs no lock.
    """
    if is_postgres(connection):
        locks = f"SELECT pg_advisory_xact_lock_shared({CHANGE_LOCK}), pg_advisory_xact_lock({URL_LOCKS}, hashtext(%s))"
        connection.exec_driver_sql(locks, (url,))
    return get_current_time(connection)
