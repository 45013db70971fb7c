"""The database handle and its transactions."""

import random
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from datetime import datetime
from typing import Self, cast

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from _byline.crawler.store.db.dialects import CHANGE_LOCK, execute_deferred_statements, is_postgres
from _byline.crawler.store.db.engines import LOCK_WAIT_SECONDS, get_sqlite_path, open_engine, resolve_database_url
from _byline.crawler.store.db.errors import StoreError, TransactionConflictError, translate_driver_error
from _byline.crawler.store.db.migration import get_stored_revision, list_revisions, migrate_schema

# One transaction of each deadlock succeeds, so this many consecutive conflicts indicate a persistent problem.
_MAX_CONFLICT_ATTEMPTS = 8
# 20 MB per step, which blocks a running crawl for less than a second.
_VACUUM_STEP_PAGES = 5000
# Other SQLite writers poll for the lock, so a long job must pause between its transactions.
LOCK_YIELD_SECONDS = 0.02
# Each transaction sets its own parameters, because a pooler such as PgBouncer shares sessions between clients.
_POSTGRES_PARAMETERS = (
    f"SET LOCAL timezone = 'UTC'; SET LOCAL jit = off; SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS:.0f}s'"
)
# A reader may be idle while its output is blocked by a pager or a slow download.
_CONFIGURE_POSTGRES_READ = (
    f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_POSTGRES_PARAMETERS};"
    "SET LOCAL idle_in_transaction_session_timeout = 0"
)
# A writer must see what was committed while it waited for a lock, whatever the server's default isolation level is.
# Its idle timeout is below the lock timeout, so that a suspended worker loses its locks before others time out.
_CONFIGURE_POSTGRES_WRITE = (
    f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_POSTGRES_PARAMETERS};"
    "SET LOCAL idle_in_transaction_session_timeout = '20s'"
)


class Database:
    """The database at `url` (default: BYLINE_DB), migrated to the current schema.

    With `create=False`, a missing database raises StoreError. `clock` overrides the database clock. `url_name` is
    the name of `url` in the message about an invalid value.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        create: bool = True,
        clock: Callable[[], datetime] | None = None,
        url_name: str = "BYLINE_DB",
    ) -> None:
        parsed_url = resolve_database_url(url, url_name)
        self.path = get_sqlite_path(parsed_url)
        self.url = parsed_url.render_as_string(hide_password=False)
        self.name = str(self.path or parsed_url.set(drivername="postgresql", query={}))
        self.clock = clock
        self._group_connection: Connection | None = None
        if not create and self.path and not self.path.exists():
            raise self._make_missing_error()
        self._engine = open_engine(parsed_url)
        try:
            self._ensure_schema(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def begin_read(self) -> Iterator[Connection]:
        """Open a read transaction that sees a consistent snapshot and does not block writers."""
        if self._group_connection:
            with self._translate_errors():
                yield self._group_connection
            return
        with self._open_connection() as connection:
            if is_postgres(connection):
                connection.exec_driver_sql(_CONFIGURE_POSTGRES_READ)
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def begin_write(self) -> Iterator[Connection]:
        """Open a write transaction that commits at the end of the block, or rolls back on an exception."""
        if self._group_connection:
            with self._translate_errors(), _begin_savepoint(self._group_connection):
                yield self._group_connection
            return
        with self._open_connection() as connection:
            if is_postgres(connection):
                connection.exec_driver_sql(_CONFIGURE_POSTGRES_WRITE)
            else:
                # A deferred transaction that has read cannot wait for the write lock; it fails immediately.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            execute_deferred_statements(connection)

    @contextmanager
    def group_commits(self) -> Iterator[None]:
        """On SQLite, run the block's transactions as savepoints and commit them together at its end.

        No other thread may use the database during the block, and a StoreError must end it. On PostgreSQL each
        transaction commits separately, because holding the locks of several pages causes frequent deadlocks.
        """
        with self.begin_write() if self.path else nullcontext() as self._group_connection:
            try:
                yield
            finally:
                self._group_connection = None

    def run_transaction[T](self, operation: Callable[[Connection], T]) -> T:
        """Run `operation` in a write transaction and return its result. Retry after a deadlock."""
        for attempt in range(1, _MAX_CONFLICT_ATTEMPTS):
            try:
                with self.begin_write() as connection:
                    return operation(connection)
            except TransactionConflictError:
                time.sleep(random.uniform(0, 0.02 * attempt))
        with self.begin_write() as connection:
            return operation(connection)

    @contextmanager
    def begin_export_read(self) -> Iterator[Connection]:
        """Open a read transaction such that every change it does not see has a later `changed_at`."""
        with self.begin_read() as connection:
            if is_postgres(connection):
                with self.begin_write() as barrier:
                    barrier.exec_driver_sql(f"SELECT pg_advisory_xact_lock({CHANGE_LOCK})")
                    # The first query takes the snapshot.
                    connection.exec_driver_sql("SELECT 1")
            else:
                # SQLite has a single writer, so changes commit in timestamp order and no barrier is needed. An export
                # reads each page once, so use a small cache.
                connection.exec_driver_sql("PRAGMA cache_size = -2000")
            yield connection

    def reclaim_space(self) -> None:
        """Return the free pages of a SQLite file to the file system. PostgreSQL reuses free space itself."""
        if self.path is None:
            return
        with self._open_connection() as connection:
            driver = _get_driver_connection(connection)
            free_page_count = driver.execute("PRAGMA freelist_count").fetchone()[0]
            for _ in range(0, free_page_count, _VACUUM_STEP_PAGES):
                driver.executescript(f"PRAGMA incremental_vacuum({_VACUUM_STEP_PAGES})")
                time.sleep(LOCK_YIELD_SECONDS)
            driver.execute("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def _open_connection(self) -> Iterator[Connection]:
        with self._translate_errors(), self._engine.begin() as connection, ExitStack() as results:
            connection.info.update(clock=self.clock, results=results, at_commit=[])
            yield connection

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise translate_driver_error(error.orig or error, self.name) from error
        except sqlite3.Error as error:
            raise translate_driver_error(error, self.name) from error

    def _ensure_schema(self, create: bool) -> None:
        with self.begin_read() as connection:
            revision = get_stored_revision(connection, self.name)
        if revision is None and not create:
            raise self._make_missing_error()
        if revision != list_revisions()[-1]:
            with self.begin_write() as connection:
                migrate_schema(connection, self.name)

    def _make_missing_error(self) -> StoreError:
        return StoreError(
            f"There is no byline database at {self.name} yet. "
            "Run `byline crawl SEEDS` to create one, or set BYLINE_DB to an existing database."
        )


def _get_driver_connection(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


@contextmanager
def _begin_savepoint(connection: Connection) -> Iterator[None]:
    driver, deferred_statements = _get_driver_connection(connection), connection.info["at_commit"]
    initial_count = len(deferred_statements)
    driver.execute("SAVEPOINT grouped_transaction")
    try:
        yield
    except BaseException:
        del deferred_statements[initial_count:]
        if driver.in_transaction:
            driver.execute("ROLLBACK TO grouped_transaction")
        raise
    finally:
        if driver.in_transaction:
            driver.execute("RELEASE grouped_transaction")
