"""Tables that hold the crawl state. Times are Unix timestamps from the database clock."""

from typing import Literal

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from _byline.crawler.store.tables.base import IdType, make_partial_index, metadata

FrontierState = Literal[
    "waiting",  # In the queue.
    "leased",  # A worker is fetching it.
    "retry",  # Failed; requeued at `due_at`, after a few seconds.
    "done",
    "moved",  # Redirects to another row.
    "gone",  # Was stored, and now returns 404 or 410, or redirects permanently to another page.
    "failed",
    "skipped",  # Disallowed, not HTML, a duplicate, or a continuation page.
    "filtered",  # Excluded by the site's date, depth or pattern filters; requeued when they change.
    "trap",  # Classified as a crawler trap.
]

# One row per discovered URL. Serves as the queue, the seen set, the retry list and the recrawl schedule.
frontier = Table(
    "frontier",
    metadata,
    Column("id", IdType, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    # Host of the next request. During a redirect it can differ from the host of `url`.
    Column("host", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("priority", Double, nullable=False),
    Column("role", Text, nullable=False),
    Column("seed", Boolean, nullable=False, default=False),
    Column("depth", Integer, nullable=False),
    # Metadata from a feed, a sitemap or the URL itself.
    Column("listed", Boolean, nullable=False, default=False),
    Column("date", Double),
    Column("modified", Double),
    Column("hints", JSON(none_as_null=True)),
    # Set when `modified` triggers a revisit and cleared when a change is detected, so a wrong date costs only one
    # request.
    Column("modification_pending", Boolean, nullable=False, default=False),
    # The site of the seed feed that lists this URL. The URL, and the target of its redirect, may be on any site.
    Column("feed_site", Text),
    # Strategy-specific data about the link.
    Column("data", JSON(none_as_null=True)),
    # The lease. `lease_number` is a fencing token: the holder of an earlier lease cannot update the row.
    Column("worker", Text),
    Column("lease_number", Integer, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    # The redirects followed so far in this attempt, as [status, URL] pairs.
    Column("redirect_chain", JSON(none_as_null=True)),
    # State of the last successful visit, and the schedule of the next.
    Column("kind", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("visited_at", Double),
    Column("changed_at", Double),
    Column("interval", Double),
    Column("due_at", Double),
    # The first of the consecutive visits that stored nothing under this URL. NULL after a successful visit.
    Column("unavailable_since", Double),
    Index("ix_frontier_queue", "state", "host", "priority"),
    make_partial_index("ix_frontier_due", "due_at", where="due_at IS NOT NULL"),
    make_partial_index("ix_frontier_feed_site", "feed_site", "state", where="feed_site IS NOT NULL"),
)

# Per-host throttle state and queue summary, so that selecting the next URL never scans the frontier.
hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    Column("site", Text, nullable=False, index=True),
    # Upper bound on the priority of the host's waiting URLs. NULL if there are none.
    Column("max_priority", Double),
    Column("waiting_count", Integer, nullable=False, default=0),
    # Current and maximum number of concurrent leases.
    Column("active_count", Integer, nullable=False, default=0),
    Column("slots", Integer, nullable=False, default=1),
    Column("delay_seconds", Double, nullable=False, default=0.0),
    Column("ready_at", Double, nullable=False, default=0.0),
    # `retry_after` comes from the server and always applies. `suspended_until` is our own backoff, which a new crawl
    # resets.
    Column("retry_after", Double, nullable=False, default=0.0),
    Column("suspended_until", Double, nullable=False, default=0.0),
    # Number of consecutive failures, and the time of the first.
    Column("consecutive_failures", Integer, nullable=False, default=0),
    Column("failing_since", Double),
    Column("success_count", IdType, nullable=False, default=0, autoincrement=False),
    Column("error_count", IdType, nullable=False, default=0, autoincrement=False),
    Column("last_success_at", Double),
    Column("last_error", Text),
    Column("last_error_at", Double),
    make_partial_index("ix_hosts_ready", "ready_at", where="max_priority IS NOT NULL"),
    make_partial_index("ix_hosts_max_priority", "max_priority", where="max_priority IS NOT NULL"),
)

sites = Table(
    "sites",
    metadata,
    Column("site", Text, primary_key=True),
    Column("paused", Boolean, nullable=False, default=False),
    # Date, depth and pattern filters of the site's last crawl. Recrawls apply them too.
    Column("filters", JSON(none_as_null=True)),
)

seeds = Table(
    "seeds",
    metadata,
    Column("url", Text, primary_key=True),
    Column("site", Text, nullable=False, index=True),
    # False for the target of a seed's redirect, which does not grant access to private addresses.
    Column("user_supplied", Boolean, nullable=False),
    # The seed that redirects to `url`.
    Column("redirected_from", Text),
)

robots = Table(
    "robots",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("content", Text, nullable=False),
    Column("fetched_at", Double, nullable=False),
    # The rules of the origin's tdmrep.json, as `policy.site_rights` encodes them. NULL until robots.txt is fetched.
    Column("tdmrep", Text),
)

# Fetch statistics per URL pattern, for trap detection.
url_patterns = Table(
    "url_patterns",
    metadata,
    Column("site", Text, primary_key=True),
    Column("pattern", Text, primary_key=True),
    Column("fetch_count", Integer, nullable=False),
    Column("consecutive_misses", Integer, nullable=False),
    Column("article_count", Integer, nullable=False),
    Column("last_fetched_at", Double, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run", Text, nullable=False),
    Column("machine", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("command", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("heartbeat_at", Double, nullable=False),
)

# The sites of a run and their remaining page budgets, shared by all workers of the run.
quotas = Table(
    "quotas",
    metadata,
    Column("run", Text, primary_key=True),
    # The empty string if one limit applies to all sites.
    Column("site", Text, primary_key=True),
    # If set, the site is not crawled: only its URLs of at least this priority, the entries of a feed, are leased.
    Column("min_priority", Double),
    Column("remaining", IdType, nullable=False, autoincrement=False),
    Column("created_at", Double, nullable=False),
)
