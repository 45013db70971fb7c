"""Tables of alerts, their matches and the outbox of their messages."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from _byline.crawler.store.tables.base import IdType, UtcDateTime, metadata

alerts = Table(
    "alerts",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("query", Text, nullable=False),
    # The arguments of `build_page_filter` as typed, so that a relative date stays relative.
    Column("filters", JSON, nullable=False),
    # The key that signs the alert's webhooks.
    Column("secret", Text),
    Column("created_at", UtcDateTime, nullable=False),
    # The highest page id when the alert was added. Only later pages can match.
    Column("last_page_id", IdType, nullable=False),
    # Incremented by each edit, so that a running crawl detects it.
    Column("revision", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# Alerts with the same URL share a row, and so its backoff.
alert_destinations = Table(
    "alert_destinations",
    metadata,
    Column("id", IdType, primary_key=True),
    # "webhook", or "notify" for an Apprise URL.
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("consecutive_failures", Integer, nullable=False, default=0),
    Column("retry_at", UtcDateTime),
    Column("last_error", Text),
    Column("last_success_at", UtcDateTime),
    # The process that is sending to the destination, and the start of its current batch.
    Column("lease_machine", Text),
    Column("lease_pid", Integer),
    Column("leased_at", UtcDateTime),
    UniqueConstraint("kind", "url"),
    sqlite_autoincrement=True,
)

alert_routes = Table(
    "alert_routes",
    metadata,
    Column("alert_id", IdType, ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("destination_id", IdType, ForeignKey("alert_destinations.id"), primary_key=True, autoincrement=False),
)

# Pages that have not been matched against the alerts yet. A row is written in the transaction that stores its page.
alert_queue = Table(
    "alert_queue",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("page_id", IdType, nullable=False),
    Column("queued_at", UtcDateTime, nullable=False),
)

alert_matches = Table(
    "alert_matches",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("alert_id", IdType, ForeignKey("alerts.id", ondelete="CASCADE"), nullable=False),
    # The page and its duplicate group. They are not foreign keys, because a match outlives a pruned page.
    Column("page_id", IdType, nullable=False, index=True),
    Column("story_id", IdType, nullable=False),
    Column("matched_at", UtcDateTime, nullable=False),
    # The JSON body of the webhook, so that every attempt sends the same content.
    Column("message", JSON, nullable=False),
    UniqueConstraint("story_id", "alert_id"),
    Index(None, "alert_id", "matched_at"),
)

# One row for each message that a destination has not accepted yet.
alert_outbox = Table(
    "alert_outbox",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("match_id", IdType, ForeignKey("alert_matches.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("destination_id", IdType, ForeignKey("alert_destinations.id", ondelete="CASCADE"), nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("due_at", UtcDateTime, nullable=False),
    Index(None, "destination_id", "due_at", "id"),
    sqlite_autoincrement=True,
)
