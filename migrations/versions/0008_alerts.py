"""Add the tables of alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

ID_TYPE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME_TYPE = sa.DateTime(timezone=True)


def create_table(name: str, *items: sa.schema.SchemaItem, **options: bool) -> None:
    """Create the table `name` with the primary key `id`."""
    op.create_table(
        name,
        sa.Column("id", ID_TYPE, nullable=False),
        *items,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        **options,
    )


def make_reference(table: str, column: str, target: str, ondelete: str | None = "CASCADE") -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}", ondelete=ondelete)
    return sa.Column(column, ID_TYPE, key, nullable=False, autoincrement=False)


def upgrade() -> None:
    create_table(
        "alerts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("filters", sa.JSON(), nullable=False),
        sa.Column("secret", sa.Text()),
        sa.Column("created_at", TIME_TYPE, nullable=False),
        sa.Column("last_page_id", ID_TYPE, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.UniqueConstraint("name", name="uq_alerts_name"),
        sqlite_autoincrement=True,
    )
    create_table(
        "alert_destinations",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("consecutive_failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", TIME_TYPE),
        sa.Column("last_error", sa.Text()),
        sa.Column("last_success_at", TIME_TYPE),
        sa.Column("lease_machine", sa.Text()),
        sa.Column("lease_pid", sa.Integer()),
        sa.Column("leased_at", TIME_TYPE),
        sa.UniqueConstraint("kind", "url", name="uq_alert_destinations_kind_url"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alert_routes",
        make_reference("alert_routes", "alert_id", "alerts"),
        make_reference("alert_routes", "destination_id", "alert_destinations", ondelete=None),
        sa.PrimaryKeyConstraint("alert_id", "destination_id", name="pk_alert_routes"),
    )
    create_table(
        "alert_queue", sa.Column("page_id", ID_TYPE, nullable=False), sa.Column("queued_at", TIME_TYPE, nullable=False)
    )
    create_table(
        "alert_matches",
        make_reference("alert_matches", "alert_id", "alerts"),
        sa.Column("page_id", ID_TYPE, nullable=False),
        sa.Column("story_id", ID_TYPE, nullable=False),
        sa.Column("matched_at", TIME_TYPE, nullable=False),
        sa.Column("message", sa.JSON(), nullable=False),
        sa.UniqueConstraint("story_id", "alert_id", name="uq_alert_matches_story_id_alert_id"),
    )
    create_table(
        "alert_outbox",
        make_reference("alert_outbox", "match_id", "alert_matches"),
        make_reference("alert_outbox", "destination_id", "alert_destinations"),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", TIME_TYPE, nullable=False),
        sqlite_autoincrement=True,
    )
    for table, columns in (
        ("alert_matches", ["page_id"]),
        ("alert_matches", ["alert_id", "matched_at"]),
        ("alert_outbox", ["match_id"]),
        ("alert_outbox", ["destination_id", "due_at", "id"]),
    ):
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
