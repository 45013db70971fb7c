"""Creation and configuration of the SQLAlchemy engine for BYLINE_DB."""

import os
import re
import sqlite3
import time
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from _byline.crawler.extras import require_extra
from _byline.crawler.store.db.errors import StoreError

DEFAULT_URL = "sqlite:///byline.db"
# Our transactions take milliseconds, so a timeout means that another program holds the lock.
LOCK_WAIT_SECONDS = 30.0
_CONNECT_TIMEOUT_SECONDS = 10
_SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    # With WAL this survives a process crash. A power failure loses at most the last commits, atomically.
    "synchronous = NORMAL",
    "cache_size = -32000",
    # Every save rewrites index pages, so a longer log (32 MB) checkpoints each of them less often.
    "wal_autocheckpoint = 8000",
    "journal_size_limit = 67108864",
)
# SQLAlchemy ends a password at its first "@", and would treat the rest as a host name, which errors print.
_PASSWORD = re.compile(r"^(postgres[\w+]*://[^:/]*:)(.*?)(?=@[^@/?]*(?:/[^@?]*)?(?:\?\w+=.*)?$)", re.IGNORECASE)
_URL_FORMAT_HINT = "Expected sqlite:///FILE or postgresql://USER@HOST/NAME."


def resolve_database_url(configured_url: str | None, url_name: str = "BYLINE_DB") -> URL:
    """Return `configured_url`, BYLINE_DB or the default, with an absolute SQLite path or the psycopg 3 driver."""
    url_text = (configured_url or os.environ.get("BYLINE_DB", "")).strip() or DEFAULT_URL
    try:
        url = make_url(_PASSWORD.sub(lambda match: match[1] + match[2].replace("@", "%40"), url_text))
    except ArgumentError, ValueError:
        # Omit the value from the message, because it may contain a password.
        raise StoreError(f"{url_name} is not a database URL. {_URL_FORMAT_HINT}") from None
    backend = url.get_backend_name().lower()
    if backend in ("postgres", "postgresql"):
        require_extra("postgres", "A PostgreSQL database")
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise StoreError(f"{url_name} names a {backend} database, which is not supported. {_URL_FORMAT_HINT}")
    if not url.database or url.database == ":memory:":
        raise StoreError(f"{url_name} names no file; in-memory databases are not supported. {_URL_FORMAT_HINT}")
    if "uri" in url.query:
        return url.set(drivername="sqlite")
    return url.set(drivername="sqlite", database=str(Path(url.database).expanduser().absolute()))


def get_sqlite_path(url: URL) -> Path | None:
    """Return the database file of `url`, or None if it is not a SQLite URL."""
    return Path((url.database or "").removeprefix("file:")) if url.drivername == "sqlite" else None


def open_engine(url: URL) -> Engine:
    json_options: dict[str, Any] = {"json_serializer": _to_json, "json_deserializer": orjson.loads}
    path = get_sqlite_path(url)
    if path is None:
        url = url.update_query_dict({"connect_timeout": str(_CONNECT_TIMEOUT_SECONDS), **url.query})
        # Prepared statements belong to a session, which a pooler in transaction mode does not preserve.
        return create_engine(url, client_encoding="utf8", connect_args={"prepare_threshold": None}, **json_options)
    is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if path.exists() and not is_writable and not Path(f"{path}-wal").exists():
        # Unless the database is immutable, even a WAL reader creates -wal and -shm files. They would be read-only, and
        # block writes after the owner has made the database writable again.
        url = url.set(database=path.as_uri(), query={"uri": "true", "immutable": "1"})
    # With isolation_level=None, the driver does not issue BEGIN; `Database` does.
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}, **json_options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    # Concurrent switches of a new file to WAL fail immediately, ignoring the busy timeout, so retry here.
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            if connection.execute("PRAGMA page_count").fetchone() == (0,):
                # Allows pruning to shrink the file incrementally. It can only be set before the first write.
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY") and time.monotonic() < deadline:
                time.sleep(0.02)
                continue
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
        return
