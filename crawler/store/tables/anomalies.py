"""The table of responses that contradict what is stored, and are therefore not applied until they are confirmed."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from _byline.crawler.store.tables.base import metadata

# At most one row per requested URL. It is deleted when the URL responds normally again. Times are Unix timestamps.
anomalies = Table(
    "anomalies",
    metadata,
    Column("url", Text, primary_key=True),
    Column("site", Text, nullable=False),
    # Identifies the kind of response. A response with another signature restarts the confirmation period.
    Column("signature", Text, nullable=False),
    # The URL that served the response, which differs from `url` after a redirect.
    Column("final_url", Text, nullable=False),
    Column("first_seen_at", Double, nullable=False),
    Column("last_seen_at", Double, nullable=False),
    # The number of `recrawl --all` runs that received the response, and the id of the last one.
    Column("forced_run_count", Integer, nullable=False),
    Column("forced_run_id", Text),
    # The title and the start of the text, to detect the same content at other URLs.
    Column("sample", Text, nullable=False),
    Index(None, "site", "last_seen_at"),
)
