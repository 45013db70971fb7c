"""Tables of site learning. Their content is derived from the captures, and `byline reextract` rebuilds it."""

from typing import Literal

from sqlalchemy import Column, Index, LargeBinary, Table, Text

from _byline.crawler.store.tables.base import UtcDateTime, make_partial_index, metadata
from _byline.crawler.store.tables.pages import make_page_id_column

ObservationState = Literal[
    "pending",  # The page's result has not been checked against a profile that includes the page.
    "stale",  # The site's profile changes the stored result, so the page must be extracted again.
    "settled",
]

# The most recently extracted pages of each site.
site_observations = Table(
    "site_observations",
    metadata,
    make_page_id_column(),
    Column("site", Text, nullable=False),
    Column("observed_at", UtcDateTime, nullable=False),
    Column("state", Text, nullable=False),
    # The fields of `SiteEvidence`.
    Column("decision", Text, nullable=False),
    Column("observation", LargeBinary, nullable=False),
    Index(None, "site"),
    make_partial_index("ix_site_observations_unsettled", "site", "state", where="state <> 'settled'"),
)

site_profiles = Table(
    "site_profiles",
    metadata,
    Column("site", Text, primary_key=True),
    Column("profile", LargeBinary, nullable=False),
)
