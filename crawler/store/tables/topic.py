"""Tables of the topic definition, its terms and the per-page relevance."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from _byline.crawler.store.tables.base import IdType, UtcDateTime, metadata

# Holds at most one row.
topics = Table(
    "topics",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text),
    # Minimum relevance of an on-topic page: from the topic file, or calibrated for the most frequent script.
    Column("threshold", Double),
    # Incremented by each mark and edit, so that a running crawl detects them.
    Column("revision", Integer, nullable=False),
    # The topic file with its examples and word lists inlined, so that later runs need only the database.
    Column("definition", JSON, nullable=False),
)

topic_terms = Table(
    "topic_terms",
    metadata,
    Column("term", Text, primary_key=True),
    Column("weight", Double, nullable=False),
)

topic_pages = Table(
    "topic_pages",
    metadata,
    # Increases in fetch order.
    Column("id", IdType, primary_key=True),
    Column("url", Text, ForeignKey("pages.url", ondelete="CASCADE", onupdate="CASCADE"), nullable=False, unique=True),
    Column("relevance", Double, nullable=False),
    Column("on_topic", Boolean, nullable=False),
    Column("category", Text, index=True),
    # The user's relevance label, which overrides on_topic.
    Column("mark", Boolean),
    # When `vector` was computed. NULL after the topic's own terms have changed.
    Column("vectorized_at", UtcDateTime),
    Column("script", Text, nullable=False),
    # Features of the link that led to the page, used to train the link scorer.
    Column("link", JSON(none_as_null=True)),
    Column("vector", LargeBinary, nullable=False),
    Index(None, "on_topic", "id"),
    Index(None, "mark", "id"),
)
