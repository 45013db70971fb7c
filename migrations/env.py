"""Alembic environment. byline passes its own connection; the alembic command connects to BYLINE_DB."""

from typing import Any, Literal

from alembic import context
from alembic.autogenerate.api import AutogenContext
from sqlalchemy import Connection, TypeDecorator

from _byline.crawler.store.authors.backfill import resolve_pending_authors
from _byline.crawler.store.db.dialects import execute_deferred_statements
from _byline.crawler.store.db.engines import open_engine, resolve_database_url
from _byline.crawler.store.db.migration import list_revisions
from _byline.crawler.store.tables import load_metadata


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """Return False for the search index tables, which differ by dialect and are not in the metadata."""
    return not (kind == "table" and name and name.startswith("page_search"))


def render_plain_type(kind: str, item: Any, _context: AutogenContext) -> str | Literal[False]:
    """Render a TypeDecorator as its SQLAlchemy type, so that migrations do not depend on application code."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def run_migrations(connection: Connection) -> None:
    context.configure(
        connection=connection, target_metadata=load_metadata(), include_name=is_declared, render_item=render_plain_type
    )
    context.run_migrations()
    # The resolver is application code, so it needs the current schema.
    if context.get_context().get_current_revision() == list_revisions()[-1]:
        resolve_pending_authors(connection)


if caller_connection := context.config.attributes.get("connection"):
    run_migrations(caller_connection)
else:
    with open_engine(resolve_database_url(None)).begin() as new_connection:
        new_connection.info["at_commit"] = []
        run_migrations(new_connection)
        execute_deferred_statements(new_connection)
