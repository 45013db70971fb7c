"""Storage of the topic definition and its terms, and topic crawl statistics."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.tables.topic import topic_pages, topic_terms, topics


@dataclass(frozen=True, slots=True)
class TopicSummary:
    """The topic, with the numbers of scored pages and of on-topic pages."""

    name: str
    threshold: float
    pages: int
    on_topic: int


def has_topic(connection: Connection) -> bool:
    return get_revision(connection) is not None


def get_revision(connection: Connection) -> int | None:
    """Return a counter that each mark and each topic edit increments, or None if there is no topic."""
    revision: int | None = connection.scalar(select(topics.c.revision))
    return revision


def increment_revision(connection: Connection) -> None:
    connection.execute(update(topics).values(revision=topics.c.revision + 1))


def load_definition(connection: Connection) -> dict[str, Any] | None:
    definition: dict[str, Any] | None = connection.scalar(select(topics.c.definition))
    return definition


def save_definition(connection: Connection, name: str | None, definition: Mapping[str, Any]) -> None:
    values = {"name": name, "definition": definition}
    statement = build_upsert(connection, topics).values(id=1, revision=0, **values)
    connection.execute(
        statement.on_conflict_do_update(index_elements=["id"], set_={**values, "revision": topics.c.revision + 1})
    )


def save_lexicon(connection: Connection, weights: Mapping[str, float], threshold: float) -> None:
    # This runs first, because its row lock serializes workers that replace the terms.
    connection.execute(update(topics).values(threshold=threshold))
    connection.execute(delete(topic_terms))
    if weights:
        connection.execute(insert(topic_terms), [{"term": term, "weight": weight} for term, weight in weights.items()])


def load_lexicon(connection: Connection, limit: int | None = None) -> dict[str, float]:
    """Return up to `limit` topic terms with their weights, highest first."""
    rows = connection.execute(
        select(topic_terms).order_by(topic_terms.c.weight.desc(), topic_terms.c.term).limit(limit)
    )
    return {row.term: row.weight for row in rows}


def get_topic_summary(connection: Connection) -> TopicSummary | None:
    topic = connection.execute(select(topics.c.name, topics.c.threshold)).first()
    if topic is None:
        return None
    counts = connection.execute(select(topic_pages.c.on_topic, func.count()).group_by(topic_pages.c.on_topic)).all()
    page_count, on_topic_count = (
        sum(count for _, count in counts),
        sum(count for is_on_topic, count in counts if is_on_topic),
    )
    return TopicSummary(topic.name or "topic", topic.threshold or 0.0, page_count, on_topic_count)


def get_harvest_curve(connection: Connection, max_points: int = 60) -> list[tuple[int, int]]:
    """Return up to `max_points` cumulative (fetched, on-topic) page counts over the crawl."""
    max_id = connection.scalar(select(func.max(topic_pages.c.id))) or 0
    bucket = ((topic_pages.c.id - 1) // max(1, -(-max_id // max_points))).label("stage")
    counts = (
        select(bucket, func.count(), func.count().filter(topic_pages.c.on_topic)).group_by("stage").order_by("stage")
    )
    curve = [(0, 0)]
    for _, page_count, on_topic_count in connection.execute(counts):
        curve.append((curve[-1][0] + page_count, curve[-1][1] + on_topic_count))
    return curve[1:]


def get_category_counts(connection: Connection) -> list[tuple[str, int]]:
    """Return the page count of each category, largest first."""
    category_column = topic_pages.c.category
    rows = connection.execute(
        select(category_column, func.count()).where(category_column.is_not(None)).group_by(category_column)
    )
    return sorted(((category, count) for category, count in rows), key=lambda row: (-row[1], row[0]))


def get_mark(connection: Connection, url: str) -> bool | None:
    mark: bool | None = connection.scalar(select(topic_pages.c.mark).where(topic_pages.c.url == url))
    return mark
