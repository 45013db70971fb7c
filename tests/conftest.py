"""Fixtures that give each test a new database, on SQLite and on PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import create_engine, make_url

from _byline.crawler.store.db.database import Database

# A shell starts a background job with SIGINT ignored, and the subprocesses that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

BACKENDS = ["sqlite", "postgresql"]


def _skip_or_fail(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@contextmanager
def _start_temporary_cluster():
    """Start a temporary PostgreSQL server from PATH or from Debian's directory, and yield its URL."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        _skip_or_fail("PostgreSQL is not installed, and BYLINE_TEST_POSTGRES is not set")
    # The server refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        port = probe_socket.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="byline-postgres-") as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        run_program("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -k {directory} -c listen_addresses=127.0.0.1 -c fsync=off"
        run_program("pg_ctl", "-w", "-l", f"{directory}/log", "-o", options, "start")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            run_program("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def postgres_server():
    """Yield the URL of a server on which tests may create databases."""
    try:
        import psycopg  # noqa: F401
    except ImportError:
        _skip_or_fail("psycopg is not installed (the extra 'postgres')")
    if url := os.environ.get("BYLINE_TEST_POSTGRES"):
        yield url
    else:
        with _start_temporary_cluster() as url:
            yield url


@contextmanager
def _create_postgres_database(server_url, template="template0"):
    url = make_url(server_url).set(drivername="postgresql")
    database_name = f"byline_test_{uuid.uuid4().hex}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {database_name} TEMPLATE {template}")
        try:
            yield url.set(database=database_name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {database_name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(scope="session")
def _postgres_template(postgres_server):
    """Yield the name of a migrated database. Copying it is much faster than migrating each test's database."""
    with _create_postgres_database(postgres_server) as url:
        Database(url).close()
        yield make_url(url).database


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "byline.db"
    Database(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def postgres_url(postgres_server):
    """Yield the URL of an empty PostgreSQL database."""
    with _create_postgres_database(postgres_server) as url:
        yield url


@pytest.fixture(params=BACKENDS)
def database_url(request, tmp_path, monkeypatch):
    """Return the URL of an empty database on each backend, and set BYLINE_DB to it."""
    url = f"sqlite:///{tmp_path}/byline.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    monkeypatch.setenv("BYLINE_DB", url)
    return url


@pytest.fixture
def sqlite_database(_sqlite_template, tmp_path, monkeypatch):
    url = f"sqlite:///{shutil.copy(_sqlite_template, tmp_path)}"
    monkeypatch.setenv("BYLINE_DB", url)
    with Database(url) as database:
        yield database


@pytest.fixture
def postgresql_database(postgres_server, _postgres_template, monkeypatch):
    with _create_postgres_database(postgres_server, _postgres_template) as url, Database(url) as database:
        monkeypatch.setenv("BYLINE_DB", url)
        yield database


@pytest.fixture(params=BACKENDS)
def database(request):
    """Return an open, migrated database on each backend, and set BYLINE_DB to its URL."""
    return request.getfixturevalue(f"{request.param}_database")
