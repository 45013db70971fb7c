"""Tables of pages, their versions, their captures and their corrections."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from _byline.crawler.store.tables.base import IdType, UtcDateTime, make_partial_index, metadata


def make_page_id_column() -> Column[int]:
    """Return a `page_id` primary key column that cascades when the page is deleted."""
    return Column("page_id", IdType, ForeignKey("pages.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)


# The current state of each page, with corrections applied. Large columns come last, so SQLite can skip reading them.
pages = Table(
    "pages",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    Column("site", Text, nullable=False),
    Column("kind", Text),
    Column("language", Text),
    Column("published", Text),
    Column("published_utc", UtcDateTime),
    Column("modified", Text),
    # Key for date filters and sorting: published_utc, or first_fetched_at if that is NULL.
    Column("dated", UtcDateTime, nullable=False, index=True),
    Column("first_fetched_at", UtcDateTime, nullable=False),
    Column("fetched_at", UtcDateTime, nullable=False),
    # Time of the last significant change to this row. Used by --changed-since.
    Column("changed_at", UtcDateTime, nullable=False, index=True),
    Column("gone_at", UtcDateTime),
    # Id of the first page in its near-duplicate group, and of the original if it is an AMP or print copy.
    Column("duplicate_of", IdType),
    Column("copy_of", IdType),
    # -1 if a duplicate on another site names this page as canonical, 1 if this page names one on another site, else 0.
    Column("canonical_rank", Integer, nullable=False, server_default="0"),
    Column("noindex", Boolean, nullable=False),
    Column("noarchive", Boolean, nullable=False),
    # True if a user corrected or confirmed the page.
    Column("reviewed", Boolean, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("flags", JSON, nullable=False),
    Column("text_source", Text),
    Column("title", Text),
    Column("authors", JSON, nullable=False),
    Column("canonical_url", Text),
    Column("site_name", Text),
    Column("section", Text),
    Column("tags", JSON, nullable=False),
    Column("description", Text),
    Column("file", Text),
    Column("sketch", LargeBinary),
    Column("images", JSON, nullable=False),
    Column("text", Text, nullable=False),
    Column("comments", JSON, nullable=False),
    Column("site_fields", JSON, nullable=False, server_default="[]"),
    Column("license", Text),
    Column("opt_out", JSON, nullable=False, server_default="[]"),
    Index(None, "site", "dated"),
    Index(None, "language", "dated"),
    Index(None, "kind", "dated"),
    Index(None, "site", "reviewed", "confidence"),
    make_partial_index("ix_pages_duplicate_of", "duplicate_of", where="duplicate_of IS NOT NULL"),
    make_partial_index("ix_pages_copy_of", "copy_of", where="copy_of IS NOT NULL"),
    # Ids must not be reused, because duplicate groups and the search index refer to them.
    sqlite_autoincrement=True,
)

# Extraction output without corrections. The newest row of a page is its current version.
page_versions = Table(
    "page_versions",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("url", Text, ForeignKey("pages.url", ondelete="CASCADE", onupdate="CASCADE"), nullable=False),
    # When this version was first seen.
    Column("fetched_at", UtcDateTime, nullable=False),
    Column("title", Text),
    Column("authors", JSON, nullable=False),
    Column("published", Text),
    Column("modified", Text),
    Column("text_source", Text),
    Column("text", Text, nullable=False),
    Index(None, "url", "fetched_at"),
)

# Part 0 is the page itself; the others are its continuation pages.
originals = Table(
    "originals",
    metadata,
    make_page_id_column(),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("url", Text, nullable=False),
    Column("fetched_at", UtcDateTime, nullable=False),
    Column("content_type", Text),
    Column("headers", JSON, nullable=False),
    Column("hints", JSON(none_as_null=True)),
    # Compressed with Zstandard.
    Column("body", LargeBinary, nullable=False),
)

former_urls = Table(
    "former_urls",
    metadata,
    Column("url", Text, primary_key=True),
    Column("page_id", IdType, ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
)

corrections = Table(
    "corrections",
    metadata,
    make_page_id_column(),
    Column("corrected_at", UtcDateTime, nullable=False),
    # Subsets of title, authors and published: the values that a user entered, and those that a user confirmed.
    Column("fields", JSON, nullable=False),
    Column("confirmed", JSON, nullable=False),
    # A list of objects with the keys xpath, text and label.
    Column("blocks", JSON, nullable=False),
)

# MinHash band hashes, each with the first page that produced it.
duplicate_bands = Table(
    "duplicate_bands",
    metadata,
    Column("band", BigInteger, primary_key=True, autoincrement=False),
    Column("page_id", IdType, ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
    sqlite_with_rowid=False,
)

# The last page id that each resumable batch job has processed.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("job", Text, primary_key=True),
    Column("page_id", IdType, nullable=False),
)
