"""Queries on `topic_pages`, and on the frontier rows that a topic crawl ranks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Connection, Row, bindparam, func, select, true, update

from _byline.crawler.store.db.dialects import build_upsert, get_current_time
from _byline.crawler.store.frontier.queue import BATCH_SIZE, IS_WAITING, MIN_RECRAWL_PRIORITY, split_into_batches
from _byline.crawler.store.tables.frontier import frontier
from _byline.crawler.store.tables.pages import pages
from _byline.crawler.store.tables.topic import topic_pages

# A mark takes precedence, even if it was set after the label was computed.
_UPDATE_LABELS = (
    update(topic_pages)
    .where(topic_pages.c.url == bindparam("page_url"))
    .values(on_topic=func.coalesce(topic_pages.c.mark, bindparam("predicted", type_=Boolean)))
)
_INSERT_PAGE = topic_pages.insert()
_TEXT_COLUMNS = pages.c["id", "url", "title", "text", "language"]
_SELECT_LINKS = select(*frontier.c["url", "priority", "data", "visited_at"]).where(
    frontier.c.url.in_(bindparam("urls", expanding=True))
)


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicLabel:
    """The classification of a page: the `relevance`, `on_topic` and `category` columns."""

    relevance: float
    on_topic: bool
    category: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicPageRow:
    """The label and serialized term vector of the page at `url`."""

    url: str
    label: TopicLabel
    script: str
    vector: bytes


def add_page(connection: Connection, row: TopicPageRow, link_observation: Mapping[str, Any] | None) -> None:
    """Insert `row` for a newly stored page. `link_observation` is the JSON value of the `link` column."""
    connection.execute(_INSERT_PAGE, {**_to_column_values(row, get_current_time(connection)), "link": link_observation})


def replace_pages(connection: Connection, rows: Sequence[TopicPageRow]) -> None:
    """Insert or update `rows`, keeping the `mark` and `link` of existing rows."""
    statement = build_upsert(connection, topic_pages)
    values = {name: statement.excluded[name] for name in ("relevance", "category", "vectorized_at", "script", "vector")}
    on_topic = func.coalesce(topic_pages.c.mark, statement.excluded.on_topic)
    current_time = get_current_time(connection)
    connection.execute(
        statement.on_conflict_do_update(index_elements=["url"], set_={**values, "on_topic": on_topic}),
        [_to_column_values(row, current_time) for row in rows],
    )


def _to_column_values(row: TopicPageRow, vectorized_at: datetime) -> dict[str, Any]:
    return {
        "url": row.url,
        "relevance": row.label.relevance,
        "on_topic": row.label.on_topic,
        "category": row.label.category,
        "script": row.script,
        "vector": row.vector,
        "vectorized_at": vectorized_at,
    }


def update_labels(connection: Connection, labels: Mapping[str, TopicLabel]) -> None:
    """Store `labels`, which are keyed by page URL."""
    rows = [
        {"page_url": url, "relevance": label.relevance, "predicted": label.on_topic, "category": label.category}
        for url, label in sorted(labels.items())
    ]
    if rows:
        connection.execute(_UPDATE_LABELS, rows)


def set_mark(connection: Connection, url: str, is_relevant: bool | None) -> None:
    """Set the mark of the page at `url`. None removes it, and leaves `on_topic` until the page is classified again."""
    on_topic = topic_pages.c.on_topic if is_relevant is None else is_relevant
    connection.execute(update(topic_pages).where(topic_pages.c.url == url).values(mark=is_relevant, on_topic=on_topic))


def invalidate_vectors(connection: Connection) -> None:
    """Clear `vectorized_at` in every row, so that `list_stale_pages` returns all pages."""
    connection.execute(update(topic_pages).values(vectorized_at=None))


def list_stale_pages(connection: Connection, after_id: int) -> Sequence[Row[Any]]:
    """Return the next batch of pages after `after_id` whose term vector is missing or stale, ordered by id."""
    is_stale = topic_pages.c.vectorized_at.is_(None) | (topic_pages.c.vectorized_at < pages.c.changed_at)
    query = (
        select(*_TEXT_COLUMNS)
        .outerjoin(topic_pages, topic_pages.c.url == pages.c.url)
        .where(is_stale, pages.c.id > after_id)
    )
    return connection.execute(query.order_by(pages.c.id).limit(BATCH_SIZE)).all()


def load_page_text(connection: Connection, key: int | str) -> Row[Any] | None:
    """Return (id, url, title, text, language) of the page whose id or URL is `key`, or None."""
    return connection.execute(
        select(*_TEXT_COLUMNS).where((pages.c.id if isinstance(key, int) else pages.c.url) == key)
    ).first()


def list_scored_pages(connection: Connection, after_id: int) -> Sequence[Row[Any]]:
    """Return the next batch of `topic_pages` rows after `after_id`, ordered by id."""
    columns = [column for column in topic_pages.c if column.name not in ("link", "vectorized_at")]
    return connection.execute(
        select(*columns).where(topic_pages.c.id > after_id).order_by(topic_pages.c.id).limit(BATCH_SIZE)
    ).all()


def get_max_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(topic_pages.c.id))) or 0


def sample_pages_by_label(connection: Connection, size: int) -> list[Row[Any]]:
    """Return up to `size` rows from each class: on topic, off topic, marked relevant and marked irrelevant.

    Half of each class are its latest rows. The rest are evenly spaced, because consecutive pages tend to be similar.
    """
    sampled_ids: set[int] = set()
    for column in topic_pages.c["on_topic", "mark"]:
        for label in True, False:
            ids = _list_ids(connection, column == label)
            sampled_ids.update(ids[-size // 2 :], _sample_evenly(ids[: -size // 2], size // 2))
    return _load_rows(connection, sorted(sampled_ids))


def sample_pages_evenly(connection: Connection, size: int, *, include_off_topic: bool) -> list[Row[Any]]:
    """Return up to `size` rows evenly spaced by id. Only on-topic rows are sampled unless `include_off_topic`."""
    return _load_rows(
        connection,
        _sample_evenly(_list_ids(connection, true() if include_off_topic else topic_pages.c.on_topic == true()), size),
    )


def _list_ids(connection: Connection, condition: ColumnElement[bool]) -> Sequence[int]:
    return connection.scalars(select(topic_pages.c.id).where(condition).order_by(topic_pages.c.id)).all()


def _sample_evenly(ids: Sequence[int], size: int) -> Sequence[int]:
    return ids if len(ids) <= size else [ids[index * len(ids) // size] for index in range(size)]


def _load_rows(connection: Connection, ids: Sequence[int]) -> list[Row[Any]]:
    query = select(*topic_pages.c["url", "on_topic", "mark", "script", "link", "vector"]).order_by(topic_pages.c.id)
    return [
        row for batch in split_into_batches(ids) for row in connection.execute(query.where(topic_pages.c.id.in_(batch)))
    ]


def iter_frontier_links(connection: Connection, urls: Sequence[str]) -> Iterator[Row[Any]]:
    """Yield (url, priority, data, visited_at) for each of `urls` that is in the frontier."""
    for batch in split_into_batches(urls):
        yield from connection.execute(_SELECT_LINKS, {"urls": batch})


def list_top_waiting_links(connection: Connection, limit: int) -> Sequence[Row[Any]]:
    """Return (id, url, priority, data, hints) for up to `limit` unvisited page URLs with the highest priority."""
    is_unvisited = IS_WAITING & (frontier.c.priority < MIN_RECRAWL_PRIORITY)
    # The inner query reads only the index.
    top_ids = select(frontier.c.id).where(is_unvisited).order_by(frontier.c.priority.desc()).limit(limit)
    columns = frontier.c["id", "url", "priority", "data", "hints"]
    return connection.execute(select(*columns).where(frontier.c.id.in_(top_ids), frontier.c.role == "page")).all()
