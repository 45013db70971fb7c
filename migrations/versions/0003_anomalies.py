"""Add the state that confirms suspicious responses, and schedule the URLs that a redirect removed for good.

`crawler.store.pages.repair` restores damaged pages after the last revision, because it needs the current code to
update authors, totals and the search index.
"""

import time

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SCHEDULING_STATEMENTS = (
    # Each seed of a redirect's target, with the seed that leads to it.
    "UPDATE seeds SET redirected_from = "
    "(SELECT min(url) FROM frontier WHERE seed AND state = 'moved' AND reason = seeds.url) WHERE NOT user_supplied",
    "UPDATE frontier SET visited_at = "
    "(SELECT target.visited_at FROM frontier target WHERE target.url = frontier.reason) "
    "WHERE seed AND state = 'moved' AND visited_at IS NULL",
    # A stored page that redirects, and links that all redirect to one page, may have been a temporary fault.
    "UPDATE frontier SET due_at = :now WHERE state = 'moved' AND due_at IS NULL AND (url IN (SELECT url FROM pages) "
    "OR reason IN (SELECT reason FROM frontier WHERE state = 'moved' GROUP BY reason HAVING count(*) > 2))",
    "UPDATE frontier SET unavailable_since = coalesce(visited_at, due_at) "
    "WHERE state IN ('moved', 'gone', 'failed', 'skipped') AND due_at IS NOT NULL",
)


def upgrade() -> None:
    op.create_table(
        "anomalies",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("final_url", sa.Text(), nullable=False),
        sa.Column("first_seen_at", sa.Double(), nullable=False),
        sa.Column("last_seen_at", sa.Double(), nullable=False),
        sa.Column("forced_run_count", sa.Integer(), nullable=False),
        sa.Column("forced_run_id", sa.Text()),
        sa.Column("sample", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("url", name="pk_anomalies"),
    )
    op.create_index("ix_anomalies_site_last_seen_at", "anomalies", ["site", "last_seen_at"])
    op.add_column("frontier", sa.Column("unavailable_since", sa.Double()))
    op.add_column("seeds", sa.Column("redirected_from", sa.Text()))
    for statement in SCHEDULING_STATEMENTS:
        op.get_bind().execute(sa.text(statement), {"now": time.time()})
