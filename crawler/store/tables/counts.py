"""Incrementally maintained totals, so that reports need not count pages."""

from sqlalchemy import BigInteger, Column, Date, Table, Text

from _byline.crawler.store.tables.base import metadata

SITE_COUNTERS = ("pages", "articles", "with_authors", "gone", "paywalled", "interstitial", "javascript", "reviewed")

site_counts = Table(
    "site_counts",
    metadata,
    Column("site", Text, primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in SITE_COUNTERS),
    sqlite_with_rowid=False,
)

# Keyed by the UTC day of a page's first fetch. One row per site avoids lock contention between workers.
day_counts = Table(
    "day_counts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("pages", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
