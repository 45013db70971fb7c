"""Add the tables of site learning, and the fields of a page that it decided."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("pages", sa.Column("site_fields", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "site_observations",
        sa.Column("page_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("observed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("observation", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name="fk_site_observations_page_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("page_id", name="pk_site_observations"),
    )
    op.create_index("ix_site_observations_site", "site_observations", ["site"])
    is_unsettled = sa.text("state <> 'settled'")
    op.create_index(
        "ix_site_observations_unsettled",
        "site_observations",
        ["site", "state"],
        sqlite_where=is_unsettled,
        postgresql_where=is_unsettled,
    )
    op.create_table(
        "site_profiles",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("site", name="pk_site_profiles"),
    )
