"""Creation and migration of the database schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from _byline.crawler.store.db.dialects import MIGRATION_LOCK, is_postgres
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.tables import load_metadata
from _byline.crawler.store.tables.derived import DDL_BY_DIALECT

MIGRATIONS_DIRECTORY = Path(__file__).parents[3] / "migrations"
# Pages that were stored before this revision may have been damaged by a site's faults.
_REPAIR_REVISION = "0003"
_CREATE_VERSION_TABLE = (
    "CREATE TABLE IF NOT EXISTS alembic_version "
    "(version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
)


def list_revisions() -> list[str]:
    """Return the revisions, oldest first. They are parsed from the file names to avoid importing Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS_DIRECTORY / "versions").glob("[0-9]*.py"))


def get_stored_revision(connection: Connection, database_name: str) -> str | None:
    """Return the schema revision, or None if there is no schema. Raise StoreError if the revision is unknown."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and revision not in list_revisions():
        raise StoreError(
            f"The database {database_name} was written by a newer release of byline, or by another program "
            f"(schema {revision}). Upgrade byline to use it. Nothing was changed."
        )
    return revision


def migrate_schema(connection: Connection, database_name: str) -> None:
    """Create or upgrade the schema in the caller's write transaction, unless another process already has."""
    if is_postgres(connection):
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    revision = get_stored_revision(connection, database_name)
    if revision is None:
        _create_schema(connection, database_name)
    elif revision != list_revisions()[-1]:
        upgrade_schema(connection)
        if revision < _REPAIR_REVISION:
            from _byline.crawler.store.pages.repair import repair_pages

            repair_pages(connection)


def upgrade_schema(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, "head")


def _create_schema(connection: Connection, database_name: str) -> None:
    """Create and stamp the current schema without Alembic, whose import takes as long as processing 30 pages."""
    metadata = load_metadata()
    if conflicting_tables := sorted(metadata.tables.keys() & inspect(connection).get_table_names()):
        raise StoreError(
            f"The database {database_name} belongs to another program: it has a table {conflicting_tables[0]}. "
            "Set BYLINE_DB to another database."
        )
    metadata.create_all(connection, checkfirst=False)
    for statement in (*DDL_BY_DIALECT[connection.dialect.name], _CREATE_VERSION_TABLE):
        connection.exec_driver_sql(statement)
    connection.execute(text("INSERT INTO alembic_version VALUES (:revision)"), {"revision": list_revisions()[-1]})
