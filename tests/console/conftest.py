import pytest

from tests.console.client import create_client


@pytest.fixture
def client(database):
    """Yield a console client, once for SQLite and once for PostgreSQL."""
    with create_client(database) as client:
        yield client


@pytest.fixture
def sqlite_client(sqlite_database):
    with create_client(sqlite_database) as client:
        yield client
