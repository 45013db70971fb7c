"""Add the columns with which a crawl fetches the entries of a seed feed from other sites."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("frontier", sa.Column("feed_site", sa.Text()))
    has_feed_site = sa.text("feed_site IS NOT NULL")
    op.create_index(
        "ix_frontier_feed_site",
        "frontier",
        ["feed_site", "state"],
        sqlite_where=has_feed_site,
        postgresql_where=has_feed_site,
    )
    op.add_column("quotas", sa.Column("min_priority", sa.Double()))
