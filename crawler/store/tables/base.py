"""The shared `MetaData` and column types."""

from datetime import UTC, datetime

from sqlalchemy import BigInteger, Connection, DateTime, Dialect, Index, Integer, MetaData, TypeDecorator, event, text

# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite's INTEGER has 64 bits and is the only type that it auto-increments.
IdType = BigInteger().with_variant(Integer(), "sqlite")


def make_partial_index(name: str, *columns: str, where: str) -> Index:
    """Return an index on `columns` that covers only the rows matching the SQL predicate `where`."""
    index = Index(name, *columns, sqlite_where=text(where))

    # Passing `postgresql_where` imports all PostgreSQL drivers, which adds 10% to a short command on SQLite.
    @event.listens_for(index, "before_create")
    def add_postgres_predicate(_index: Index, connection: Connection, **_: object) -> None:
        if connection.dialect.name == "postgresql":
            index.dialect_kwargs["postgresql_where"] = text(where)

    return index


class UtcDateTime(TypeDecorator[datetime]):
    """A timezone-aware datetime column. Values are converted to UTC, because SQLite discards time zones."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
