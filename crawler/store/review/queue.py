"""Selection of the next pages to review."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, Select, Text, bindparam, false, select
from sqlalchemy.sql.elements import ColumnElement

from _byline.crawler.store.reports.pagination import PageSummary, load_page_summaries
from _byline.crawler.store.tables.counts import site_counts
from _byline.crawler.store.tables.pages import corrections, pages
from _byline.extract.page import LISTING_KINDS

# A site is delayed by one round for each of its pages among this many recent reviews. Otherwise the site with the
# lowest confidence would be selected every time.
_RECENT_REVIEW_COUNT = 20


def get_review_queue(connection: Connection, limit: int, skipped_ids: Collection[int] = ()) -> list[PageSummary]:
    """Return up to `limit` unreviewed pages, round-robin over sites and by ascending confidence within a site."""
    recent_reviews = (
        select(corrections.c.page_id).order_by(corrections.c.corrected_at.desc()).limit(_RECENT_REVIEW_COUNT)
    )
    review_counts = Counter(connection.scalars(select(pages.c.site).where(pages.c.id.in_(recent_reviews))))
    min_confidence = (
        _select_unreviewed(site_counts.c.site, skipped_ids)
        .with_only_columns(pages.c.confidence)
        .limit(1)
        .scalar_subquery()
    )
    confidence_by_site = connection.execute(select(site_counts.c.site, min_confidence)).all()
    sites = sorted(
        (review_counts[site], confidence, site) for site, confidence in confidence_by_site if confidence is not None
    )[:limit]
    site_query = _select_unreviewed(bindparam("site", type_=Text), skipped_ids).limit(limit)
    queue = sorted(
        (round_index, confidence, page_id)
        for first_round, _, site in sites
        for round_index, (confidence, page_id) in enumerate(connection.execute(site_query, {"site": site}), first_round)
    )
    return load_page_summaries(connection, [page_id for *_, page_id in queue[:limit]])


def _select_unreviewed(site: ColumnElement[str], skipped_ids: Collection[int]) -> Select[float, int]:
    """Return a query for the unreviewed pages of `site` by confidence. Listings have no authors or date to review."""
    return (
        select(pages.c.confidence, pages.c.id)
        .where(
            pages.c.site == site,
            pages.c.reviewed == false(),
            pages.c.kind.not_in(LISTING_KINDS),
            pages.c.id.not_in(skipped_ids),
        )
        .order_by(pages.c.confidence)
    )
