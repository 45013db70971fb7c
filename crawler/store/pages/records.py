"""Conversion of stored pages to the JSON records of exports and the console API."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, Text, cast, func, select

from _byline.crawler.store.db.dialects import stream_rows
from _byline.crawler.store.pages.filters import ALL_PAGES, PageFilter
from _byline.crawler.store.tables.pages import former_urls, originals, pages
from _byline.crawler.store.tables.topic import topic_pages
from _byline.extract.page import OPTIONAL_FIELDS, Page

type PageRecord = dict[str, Any]

_PAGE_FIELDS = tuple(field.name for field in fields(Page) if field.name not in OPTIONAL_FIELDS)
DATETIME_FIELDS = ("published_utc", "first_fetched_at", "fetched_at", "changed_at", "gone_at")
TOPIC_FIELDS = ("relevance", "on_topic", "category")
_COLUMNS = (
    *pages.c[(*_PAGE_FIELDS, "file", "id", "site", *DATETIME_FIELDS)],
    pages.c.gone_at.is_not(None).label("gone"),
    *pages.c["noindex", "noarchive", "reviewed"],
    func.coalesce(pages.c.duplicate_of, pages.c.id).label("duplicate_group"),
    select(func.aggregate_strings(former_urls.c.url, "\n"))
    .where(former_urls.c.page_id == pages.c.id)
    .scalar_subquery()
    .label("moved_from"),
)
# Rows buffered in memory.
_BATCH_SIZE = 200


def get_record_fields(connection: Connection) -> list[str]:
    """Return the keys of a record, in order."""
    return _get_column_names(_select_records(connection))


def iter_records(connection: Connection, page_filter: PageFilter = ALL_PAGES) -> Iterator[PageRecord]:
    """Yield the matching pages in constant memory, ordered by id, or by `changed_at` if `changed_since` is set."""
    order = pages.c.changed_at if page_filter.changed_since else pages.c.id
    query = _select_records(connection).where(*page_filter.build_conditions(connection)).order_by(order)
    column_names = _get_column_names(query)
    for row in stream_rows(connection, query, _BATCH_SIZE):
        yield _build_record(column_names, row)


def load_page_record(connection: Connection, page_id: int) -> PageRecord | None:
    query = _select_records(connection).where(pages.c.id == page_id)
    row = connection.execute(query).first()
    return None if row is None else _build_record(_get_column_names(query), row)


def count_pages(connection: Connection, page_filter: PageFilter = ALL_PAGES) -> int:
    return (
        connection.scalar(select(func.count()).select_from(pages).where(*page_filter.build_conditions(connection))) or 0
    )


def count_pruned_pages(connection: Connection, page_filter: PageFilter) -> int:
    """Return the number of pages that match `page_filter` and have no stored original."""
    has_original = select(originals.c.page_id).where(originals.c.page_id == pages.c.id).exists()
    query = select(func.count()).select_from(pages).where(~has_original, *page_filter.build_conditions(connection))
    return connection.scalar(query) or 0


def get_max_text_lengths(connection: Connection, page_filter: PageFilter) -> tuple[int, int]:
    """Return upper bounds on the length of the text and of the comments of the matching pages."""
    lengths = (func.max(func.length(pages.c.text)), func.max(func.length(cast(pages.c.comments, Text))))
    text_length, comments_length = connection.execute(
        select(*lengths).where(*page_filter.build_conditions(connection))
    ).one()
    return text_length or 0, comments_length or 0


def get_last_changed_at(connection: Connection) -> datetime | None:
    last_changed_at: datetime | None = connection.scalar(select(func.max(pages.c.changed_at)))
    return last_changed_at


def format_iso_datetime(value: datetime) -> str:
    """Format the UTC `value` as ISO 8601 with "Z", which unlike "+00:00" needs no escaping in a shell or URL."""
    return value.isoformat().replace("+00:00", "Z")


def _select_records(connection: Connection) -> Select[Any]:
    query = select(*_COLUMNS).select_from(pages)
    if connection.scalar(select(topic_pages.c.url).limit(1)) is None:
        return query
    return query.add_columns(*topic_pages.c[TOPIC_FIELDS]).outerjoin(topic_pages, topic_pages.c.url == pages.c.url)


def _get_column_names(query: Select[Any]) -> list[str]:
    """Return the column names of `query` as `str`, because orjson rejects SQLAlchemy's subclass as a key."""
    return [str(column.name) for column in query.selected_columns]


def _build_record(column_names: list[str], row: Iterable[Any]) -> PageRecord:
    record = dict(zip(column_names, row, strict=True))
    for name in DATETIME_FIELDS:
        record[name] = record[name] and format_iso_datetime(record[name])
    record["moved_from"] = sorted((record["moved_from"] or "").splitlines())
    if record["file"] is None:
        del record["file"]
    return record
