"""Add the licence and the opt-outs of a page, and the TDMRep rules of an origin."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("pages", sa.Column("license", sa.Text(), nullable=True))
    op.add_column("pages", sa.Column("opt_out", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("robots", sa.Column("tdmrep", sa.Text(), nullable=True))
    # Expire the cached robots.txt files, so that the next run fetches tdmrep.json with them.
    op.execute("UPDATE robots SET fetched_at = 0")
