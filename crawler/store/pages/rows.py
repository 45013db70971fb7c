"""All writes to `pages`, with the dependent updates of credits, search index, duplicate groups and totals."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, RowMapping, bindparam, delete, insert, select, update

from _byline.crawler.store.alerts.queue import MATCHED_COLUMNS, NEW_ARTICLE_PERIOD, enqueue_page
from _byline.crawler.store.authors.attribution import replace_credits
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.authors.profile_updates import store_profile_page, update_credited_profiles
from _byline.crawler.store.db.dialects import lock_url
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.duplicates import groups
from _byline.crawler.store.duplicates.minhash import compute_sketch
from _byline.crawler.store.duplicates.origins import update_origins
from _byline.crawler.store.pages.changes import get_stable_lines
from _byline.crawler.store.reports.counts import update_counts
from _byline.crawler.store.search.index import INDEXED_COLUMNS, IndexedTerms, index_page, unindex_page
from _byline.crawler.store.tables.pages import pages
from _byline.extract.page import OPTIONAL_FIELDS, Page, Profile, is_listing

_PAGE_FIELDS = tuple(field.name for field in fields(Page) if field.name not in ("url", *OPTIONAL_FIELDS))
_SKETCH_COLUMNS = frozenset({"text", "flags", "kind"})
_CREDIT_COLUMNS = frozenset({"authors", "dated", "published", "site", "copy_of"})
_ORIGIN_COLUMNS = frozenset({"url", "canonical_url", "published", "duplicate_of"})
# A change in these columns updates `changed_at`. So does a change in text, authors or comments that is not noise.
_CHANGE_TRACKED_COLUMNS = frozenset(
    {"url", "kind", "title", "published", "language", "flags", "gone_at", "reviewed", "noindex", "license", "opt_out"}
)

_SELECT_BY_URL = select(pages).where(pages.c.url == bindparam("url"))
_INSERT_PAGE = insert(pages)
_UPDATE_PAGE = update(pages).where(pages.c.id == bindparam("page_id"))


def lock_page(connection: Connection, url: str) -> tuple[RowMapping | None, datetime]:
    """Lock `url` for writing. Return its row, or None if it is not stored, and the timestamp for the change."""
    now = lock_url(connection, url)
    return connection.execute(_SELECT_BY_URL, {"url": url}).mappings().first(), now


def lock_page_by_id(connection: Connection, page_id: int) -> tuple[RowMapping, datetime]:
    url = connection.scalar(select(pages.c.url).where(pages.c.id == page_id))
    if url is not None:
        row, now = lock_page(connection, url)
        if row is not None:
            return row, now
    raise StoreError(f"Page {page_id} is not in the database.")


def insert_row(
    connection: Connection, page: Page, now: datetime, *, profiles: Sequence[Profile] = (), **state: Any
) -> int:
    """Insert `page` and return its id. `state` holds the columns that do not come from extraction."""
    row: dict[str, Any] = _to_columns(page) | state | {"changed_at": now}
    row["dated"] = row["published_utc"] or row["first_fetched_at"]
    indexed_terms = IndexedTerms.from_row(row)
    row["sketch"] = _compute_page_sketch(row, indexed_terms)
    bands = groups.compute_page_bands(row)
    groups.lock_bands(connection, bands)
    row |= groups.find_duplicate(connection, row, bands)._asdict()
    page_id: int = connection.execute(_INSERT_PAGE, row).inserted_primary_key[0]  # type: ignore[index]
    row["id"] = page_id
    groups.insert_bands(connection, page_id, bands)
    index_page(connection, page_id, indexed_terms)
    replace_credits(connection, None, row, profiles)
    _store_page_subject(connection, row, profiles)
    if row["duplicate_of"]:
        update_origins(connection, row["duplicate_of"])
    update_counts(connection, None, row)
    enqueue_page(connection, row, now)
    return page_id


def update_row(
    connection: Connection,
    old_row: RowMapping,
    page: Page | None,
    now: datetime,
    *,
    is_text_equivalent: bool = False,
    profiles: Sequence[Profile] = (),
    **state: Any,
) -> None:
    """Update the locked `old_row` from `page`, if given, and `state`.

    `is_text_equivalent` means that the text differs only by noise, which does not update `changed_at`.
    """
    row = {str(name): value for name, value in old_row.items()} | state
    if page is not None:
        row |= _to_columns(page)
        # Only a new response can lift a reservation, because the HTML alone lacks those of the headers and the origin.
        row["opt_out"] = state.get("opt_out", sorted({*old_row["opt_out"], *page.opt_out}))
    row["dated"] = row["published_utc"] or row["first_fetched_at"]
    changed_columns = _get_changed_columns(old_row, row)
    if changed_columns & _SKETCH_COLUMNS.union(INDEXED_COLUMNS):
        indexed_terms = IndexedTerms.from_row(row)
        if indexed_terms != (old_terms := IndexedTerms.from_row(old_row)):
            unindex_page(connection, row["id"], old_terms)
            index_page(connection, row["id"], indexed_terms)
        if changed_columns & _SKETCH_COLUMNS:
            row["sketch"] = _compute_page_sketch(row, indexed_terms)
            _update_duplicate_group(connection, old_row, row)
    changed_columns = _get_changed_columns(old_row, row)
    if (
        changed_columns & _CHANGE_TRACKED_COLUMNS
        or ("text" in changed_columns and not is_text_equivalent)
        or _get_authors_and_comments(old_row) != _get_authors_and_comments(row)
    ):
        row["changed_at"] = now
        changed_columns.add("changed_at")
    if changed_columns:
        connection.execute(_UPDATE_PAGE, {"page_id": row["id"]} | {name: row[name] for name in changed_columns})
    if changed_columns & _CREDIT_COLUMNS:
        replace_credits(connection, old_row, row, profiles)
    elif profiles:
        update_credited_profiles(connection, row, profiles)
    _store_page_subject(connection, row, profiles)
    if changed_columns & _ORIGIN_COLUMNS:
        update_origins(connection, row["duplicate_of"] or row["id"])
    update_counts(connection, old_row, row)
    if changed_columns & MATCHED_COLUMNS and now - row["first_fetched_at"] < NEW_ARTICLE_PERIOD:
        enqueue_page(connection, row, now)


def delete_row(connection: Connection, old_row: RowMapping) -> None:
    """Delete the locked `old_row` and all rows that refer to it."""
    replace_credits(connection, old_row, None)
    unindex_page(connection, old_row["id"], IndexedTerms.from_row(old_row))
    successor_id = groups.remove_from_group(connection, old_row)
    update_counts(connection, old_row, None)
    connection.execute(delete(pages).where(pages.c.id == old_row["id"]))
    if successor_id is not None:
        update_origins(connection, successor_id)


def parse_utc_datetime(iso_date: str | None) -> datetime | None:
    """Return the UTC start of `iso_date`, which may be partial, or None if invalid. The default offset is UTC."""
    if not iso_date:
        return None
    try:
        parsed = datetime.fromisoformat(iso_date + "0001-01-01"[len(iso_date) :])
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None


def _store_page_subject(connection: Connection, row: Mapping[str, Any], profiles: Sequence[Profile]) -> None:
    for profile in profiles:
        if profile.is_page_subject:
            store_profile_page(connection, row, profile)


def _to_columns(page: Page) -> dict[str, Any]:
    record = page.to_dict()
    authors_by_key: dict[str, object] = {}
    for author in record["authors"]:
        authors_by_key.setdefault(get_author_key(author["name"]), author)
    record["authors"] = [author for key, author in authors_by_key.items() if key]
    return {name: record[name] for name in _PAGE_FIELDS} | {"published_utc": parse_utc_datetime(page.published)}


def _get_changed_columns(old_row: RowMapping, row: Mapping[str, Any]) -> set[str]:
    return {name for name, value in row.items() if value != old_row[name]}


def _compute_page_sketch(row: Mapping[str, Any], indexed_terms: IndexedTerms) -> bytes | None:
    """Return the MinHash sketch, or None for flagged pages and listings, which are similar without being duplicates."""
    return None if row["flags"] or is_listing(row["kind"]) else compute_sketch(indexed_terms.text)


def _update_duplicate_group(connection: Connection, old_row: RowMapping, row: dict[str, Any]) -> None:
    bands = groups.compute_page_bands(row)
    if not groups.is_near_duplicate(old_row["sketch"], row["sketch"]):
        groups.remove_from_group(connection, old_row)
        # `copy_of` is not changed, because author totals may already count this page with its original.
        row["duplicate_of"] = groups.find_duplicate(connection, row, bands).duplicate_of
    groups.insert_bands(connection, row["id"], bands)


def _get_authors_and_comments(row: Mapping[Any, Any]) -> list[object]:
    """Return the authors and comments of `row` for comparison, without confidences and relative times."""
    credits = [(author["name"], author["kind"]) for author in row["authors"]]
    return [credits, *(get_stable_lines(comment["text"]) for comment in row["comments"])]
