"""The matches of alerts."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple, TypedDict

from sqlalchemy import Connection, Date, func, insert, select, union

from _byline.crawler.store.db.dialects import is_postgres
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.tables.alerts import alert_matches, alert_outbox, alert_routes, alerts
from _byline.crawler.store.tables.pages import pages


class Message(TypedDict):
    """The JSON body of a webhook. `id` is the same in every attempt and for every destination."""

    id: str
    type: str
    alert: str
    query: str
    matched_at: str
    title: str | None
    authors: list[str]
    published: str | None
    url: str
    site: str
    language: str | None
    passage: str
    # The start and end offset of each match in `passage`.
    marks: list[tuple[int, int]]


class Match(NamedTuple):
    alert_id: int
    page_id: int
    story_id: int
    matched_at: datetime
    message: Message


class MatchTotals(NamedTuple):
    matches: int = 0
    last_match: datetime | None = None
    # Messages in the outbox.
    undelivered: int = 0


def load_start_points(connection: Connection) -> dict[int, tuple[int, datetime]]:
    """Return the `last_page_id` and `created_at` of each alert by id."""
    rows = connection.execute(select(*alerts.c["id", "last_page_id", "created_at"]))
    return {row.id: (row.last_page_id, row.created_at) for row in rows}


def list_matched_stories(connection: Connection, story_ids: Collection[int]) -> set[Any]:
    """Return (alert id, story id) for the matches of the duplicate groups `story_ids`.

    Groups can merge or get another id, so a match counts for its recorded group and for its page's current group.
    """
    is_member = pages.c.duplicate_of.in_(story_ids) | pages.c.id.in_(story_ids)
    query = union(
        select(*alert_matches.c["alert_id", "story_id"]).where(alert_matches.c.story_id.in_(story_ids)),
        select(alert_matches.c.alert_id, func.coalesce(pages.c.duplicate_of, pages.c.id))
        .join_from(pages, alert_matches, alert_matches.c.page_id == pages.c.id)
        .where(is_member),
    )
    return set(map(tuple, connection.execute(query)))


def filter_page_ids(connection: Connection, page_ids: Collection[int], page_filter: PageFilter) -> set[int]:
    """Return the `page_ids` that satisfy `page_filter`."""
    conditions = page_filter.build_conditions(connection)
    return set(connection.scalars(select(pages.c.id).where(pages.c.id.in_(page_ids), *conditions)))


def insert_matches(connection: Connection, matches: Sequence[Match]) -> None:
    """Store `matches`, and an outbox row for each destination of their alerts."""
    statement = insert(alert_matches).returning(alert_matches.c.id)
    match_ids = connection.scalars(statement, [match._asdict() for match in matches]).all()
    messages = (
        select(alert_matches.c.id, alert_routes.c.destination_id, alert_matches.c.matched_at)
        .join_from(alert_matches, alert_routes, alert_routes.c.alert_id == alert_matches.c.alert_id)
        .where(alert_matches.c.id >= min(match_ids))
        .order_by(alert_matches.c.id)
    )
    connection.execute(insert(alert_outbox).from_select(["match_id", "destination_id", "due_at"], messages))


def get_match_totals(connection: Connection) -> dict[int, MatchTotals]:
    """Return the totals of each alert that has matches, by id."""
    alert_id = alert_matches.c.alert_id
    undelivered_query = select(alert_id, func.count()).select_from(alert_outbox.join(alert_matches)).group_by(alert_id)
    undelivered_counts = {row[0]: row[1] for row in connection.execute(undelivered_query)}
    rows = connection.execute(select(alert_id, func.count(), func.max(alert_matches.c.matched_at)).group_by(alert_id))
    return {key: MatchTotals(count, last_match, undelivered_counts.get(key, 0)) for key, count, last_match in rows}


def list_recent_matches(
    connection: Connection, alert_id: int, *, limit: int, offset: int = 0
) -> list[tuple[int | None, Message]]:
    """Return the page id, or None if the page was pruned, and the message of each match, newest first."""
    query = (
        select(pages.c.id, alert_matches.c.message)
        .outerjoin_from(alert_matches, pages, pages.c.id == alert_matches.c.page_id)
        .where(alert_matches.c.alert_id == alert_id)
        .order_by(alert_matches.c.matched_at.desc(), alert_matches.c.id.desc())
    )
    return [(page_id, message) for page_id, message in connection.execute(query.limit(limit).offset(offset))]


def count_matches_by_day(connection: Connection, alert_id: int) -> dict[date, int]:
    """Return the number of matches of `alert_id` on each UTC day."""
    matched_at = alert_matches.c.matched_at
    day = func.date(func.timezone("UTC", matched_at) if is_postgres(connection) else matched_at, type_=Date).label(
        "day"
    )
    query = select(day, func.count()).where(alert_matches.c.alert_id == alert_id).group_by("day")
    return {row[0]: row[1] for row in connection.execute(query)}
