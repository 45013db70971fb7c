"""User corrections and confirmations, stored separately from extraction output and applied to `pages`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import Enum
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, RowMapping, delete, insert, select

from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.pages import versions
from _byline.crawler.store.pages.captures import Capture, load_capture
from _byline.crawler.store.pages.lookup import find_author
from _byline.crawler.store.pages.rows import lock_page_by_id, parse_utc_datetime, update_row
from _byline.crawler.store.tables.authors import authors as authors_table
from _byline.crawler.store.tables.pages import corrections, pages
from _byline.extract.page import Author, Page, is_listing

if TYPE_CHECKING:
    from _byline.extract.explain import LabeledBlock

_CONFIRMABLE_FIELDS = ("title", "authors", "published")


class _Unchanged(Enum):
    UNCHANGED = 0


_UNCHANGED = _Unchanged.UNCHANGED


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """A user's changes to one page.

    `fields` always overrides extraction. `confirmed` overrides it until the publisher edits the page. Both hold JSON
    values of `Page` fields.
    """

    corrected_at: datetime
    fields: dict[str, Any] = field(default_factory=dict)
    confirmed: dict[str, Any] = field(default_factory=dict)
    # The xpath, text and label of each labeled block.
    blocks: list[dict[str, str]] = field(default_factory=list)


def load_correction(connection: Connection, page_id: int) -> Correction | None:
    query = select(*corrections.c["corrected_at", "fields", "confirmed", "blocks"])
    row = connection.execute(query.where(corrections.c.page_id == page_id)).first()
    return None if row is None else Correction(**row._asdict())


def correct_page(
    connection: Connection,
    page_id: int,
    *,
    title: str | _Unchanged | None = _UNCHANGED,
    authors: Sequence[str | Author] | _Unchanged = _UNCHANGED,
    published: str | _Unchanged | None = _UNCHANGED,
    blocks: Mapping[str, str] | None = None,
) -> None:
    """Merge the given fields into the correction of `page_id`.

    `published` is an ISO 8601 date, and `blocks` maps XPaths to labels. Raise StoreError if either is invalid.
    """
    row, now = lock_page_by_id(connection, page_id)
    correction = load_correction(connection, page_id) or Correction(corrected_at=now)
    fields = dict(correction.fields)
    if title is not _UNCHANGED:
        fields["title"] = " ".join((title or "").split()) or None
    if published is not _UNCHANGED:
        if published and parse_utc_datetime(published) is None:
            raise StoreError(
                f"{published!r} is not a date. Expected ISO 8601, such as 2027-01-04 or 2027-01-04T09:30+01:00."
            )
        fields["published"] = published or None
    if authors is not _UNCHANGED:
        fields["authors"] = [
            asdict(_build_corrected_author(connection, row, sanitize_value(author))) for author in authors
        ]
    correction = replace(correction, corrected_at=now, fields=sanitize_value(fields))
    if blocks:
        correction = replace(correction, blocks=load_block_labels(connection, page_id))
        correction = _update_block_labels(correction, _require_capture(connection, page_id), blocks)
    _store_and_apply_correction(connection, row, correction, now)


def confirm_page(connection: Connection, page_id: int) -> None:
    """Record that a user confirmed the current title, authors and publication date of `page_id`."""
    row, now = lock_page_by_id(connection, page_id)
    correction = load_correction(connection, page_id) or Correction(corrected_at=now)
    displayed_fields = apply_correction(_load_uncorrected_page(connection, row), correction).to_dict()
    confirmed = {name: displayed_fields[name] for name in _CONFIRMABLE_FIELDS}
    _store_and_apply_correction(connection, row, replace(correction, corrected_at=now, confirmed=confirmed), now)


def revert_correction(connection: Connection, page_id: int) -> None:
    """Delete the correction of `page_id` and restore the extracted values."""
    row, now = lock_page_by_id(connection, page_id)
    correction, page = load_correction(connection, page_id), _load_uncorrected_page(connection, row)
    # Versions have no comments, so the row's corrected comments are replaced by extracting the capture again.
    if correction and "comments" in correction.fields and (capture := load_capture(connection, page_id)):
        from _byline.crawler.store.review.capture_extraction import extract_capture

        page = replace(page, comments=extract_capture(capture).comments)
    _store_correction(connection, page_id, None)
    update_row(connection, row, page, now, reviewed=False)


def load_labeled_blocks(connection: Connection, page_id: int) -> list[LabeledBlock]:
    """Return the blocks of `page_id` with their predicted labels, overridden by the user's labels."""
    from _byline.crawler.store.review.block_labels import get_corrected_blocks
    from _byline.crawler.store.review.capture_extraction import extract_first_part

    labels = load_block_labels(connection, page_id)
    return get_corrected_blocks(extract_first_part(_require_capture(connection, page_id)), labels)


def load_block_labels(connection: Connection, page_id: int) -> list[dict[str, str]]:
    """Return the labels that produce the stored text of `page_id`: the user's, or else those of site learning."""
    from _byline.crawler.store.review.block_labels import find_site_labels

    if (correction := load_correction(connection, page_id)) and correction.blocks:
        return correction.blocks
    row = connection.execute(select(pages.c.site_fields, pages.c.text).where(pages.c.id == page_id)).first()
    capture = load_capture(connection, page_id) if row and "text" in row.site_fields else None
    return find_site_labels(capture, row.text) if row and capture else []


def apply_correction(page: Page, correction: Correction | None) -> Page:
    if correction is None:
        return page
    values = correction.confirmed | correction.fields
    if "kind" in page.site_fields and is_listing(page.kind) and values.get("authors"):
        # A page whose authors a user has reviewed is an article, whatever its site's other pages suggest.
        values |= {"kind": "article"}
    site_fields = [name for name in page.site_fields if name not in values]
    return Page.from_dict(page.to_dict() | values | {"site_fields": site_fields})


def refresh_correction(connection: Connection, page_id: int, *, is_edited: bool) -> Correction | None:
    """Update the correction of `page_id` for its current capture and return it, or None if there is none.

    If `is_edited`, the confirmed values are discarded.
    """
    correction = load_correction(connection, page_id)
    if correction is None:
        return None
    if is_edited:
        correction = replace(correction, confirmed={})
    if correction.blocks and (capture := load_capture(connection, page_id)):
        correction = _update_block_labels(correction, capture, {})
    _store_correction(connection, page_id, correction)
    return correction


def recompute_page_row(connection: Connection, page_id: int) -> None:
    """Recompute the row of `page_id` from its current version and its correction."""
    row, now = lock_page_by_id(connection, page_id)
    correction = load_correction(connection, page_id) if row["reviewed"] else None
    update_row(connection, row, apply_correction(_load_uncorrected_page(connection, row), correction), now)


def _store_and_apply_correction(connection: Connection, row: RowMapping, correction: Correction, now: datetime) -> None:
    _store_correction(connection, row["id"], correction)
    page = apply_correction(_load_uncorrected_page(connection, row), correction)
    update_row(connection, row, page, now, reviewed=True)


def _store_correction(connection: Connection, page_id: int, correction: Correction | None) -> None:
    connection.execute(delete(corrections).where(corrections.c.page_id == page_id))
    if correction is not None:
        connection.execute(insert(corrections), {"page_id": page_id} | asdict(correction))


def _load_uncorrected_page(connection: Connection, row: RowMapping) -> Page:
    return versions.build_uncorrected_page(row, versions.load_current_version(connection, row["url"]))


def _build_corrected_author(connection: Connection, row: RowMapping, author: str | Author) -> Author:
    """Return `author` as a corrected credit. A plain name keeps its stored kind and profile URL."""
    if isinstance(author, Author):
        return replace(author, name=" ".join(author.name.split()), source="correction", confidence=1.0)
    key = get_author_key(author)
    is_named = authors_table.c.id == find_author(connection, author)
    kind: Any = connection.scalar(select(authors_table.c.kind).where(is_named)) or "person"
    url = next((credit["url"] for credit in row["authors"] if get_author_key(credit["name"]) == key), None)
    return Author(name=" ".join(author.split()), kind=kind, url=url, source="correction", confidence=1.0)


def _require_capture(connection: Connection, page_id: int) -> Capture:
    capture = load_capture(connection, page_id)
    if capture is None:
        raise StoreError(f"The capture of page {page_id} was pruned. Fetch the page again to label its blocks.")
    return capture


def _update_block_labels(correction: Correction, capture: Capture, new_labels: Mapping[str, str]) -> Correction:
    from _byline.crawler.store.review.block_labels import merge_block_labels

    blocks, page = merge_block_labels(capture, correction.blocks, new_labels)
    fields = correction.fields | {
        "text": page.text,
        "text_source": "correction",
        "comments": list(map(asdict, page.comments)),
    }
    return replace(correction, fields=sanitize_value(fields), blocks=sanitize_value(blocks))
