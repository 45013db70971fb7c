"""Storage of fetched responses, from which a page can be extracted again."""

from collections.abc import Mapping
from compression import zstd
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.learning.observations import save_observation
from _byline.crawler.store.tables.pages import originals, pages
from _byline.extract.options import Hints
from _byline.extract.page import Profile
from _byline.extract.site import SiteEvidence

# Level 1 compresses news pages to 20%. Level 3 is 10% smaller and takes 50% longer.
_COMPRESSION_LEVEL = 1
_SECRET_HEADERS = ("cookie", "authorization", "authenticat")

_INSERT_PART = insert(originals)
_DELETE_PARTS = delete(originals).where(originals.c.page_id == bindparam("id"))
_SELECT_CONTENT_TYPE = select(originals.c.content_type).where(
    originals.c.page_id == bindparam("id"), originals.c.part == 0
)
_SELECT_PARTS = (
    select(originals, pages.c.site, pages.c.noindex, pages.c.noarchive, pages.c.file)
    .join(pages)
    .where(originals.c.page_id == bindparam("id"))
    .order_by(originals.c.part)
)


class CapturePart(NamedTuple):
    """One response of a paginated article."""

    url: str
    body: bytes
    content_type: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Capture:
    """One fetch of a page, with its continuation pages. If `fetched_at` is None, the current time is used."""

    url: str
    site: str
    body: bytes
    content_type: str | None = None
    fetched_at: datetime | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    hints: Hints | None = None
    continuations: tuple[CapturePart, ...] = ()
    noindex: bool = False
    noarchive: bool = False
    file: str | None = None
    # The serialized profile of `site` to extract with, and the result's evidence to store. `load_capture` sets neither.
    site_profile: bytes | None = None
    site_evidence: SiteEvidence | None = None
    # What the page shows about its authors. It is stored with the authors, and not with the capture.
    profiles: tuple[Profile, ...] = ()

    @property
    def parts(self) -> tuple[CapturePart, ...]:
        return (CapturePart(self.url, self.body, self.content_type), *self.continuations)


def deserialize_hints(values: Mapping[str, Any] | None) -> Hints | None:
    """Return the `Hints` for the value of a JSON column, or None if it is empty."""
    return Hints(**{**values, "authors": tuple(values["authors"])}) if values else None


def store_capture(connection: Connection, page_id: int, capture: Capture, fetched_at: datetime) -> None:
    """Insert the compressed parts of `capture`, omitting cookie and authentication headers."""
    headers = {
        name: value
        for name, value in capture.headers.items()
        if not any(secret in name.lower() for secret in _SECRET_HEADERS)
    }
    hints = capture.hints and asdict(capture.hints)
    for part_index, part in enumerate(capture.parts):
        details = {
            "url": part.url,
            "content_type": part.content_type,
            "headers": {} if part_index else headers,
            "hints": None if part_index else hints,
        }
        row = {
            "page_id": page_id,
            "part": part_index,
            "fetched_at": fetched_at,
            "body": zstd.compress(part.body, _COMPRESSION_LEVEL),
        }
        connection.execute(_INSERT_PART, row | sanitize_value(details))
    if capture.site_evidence:
        save_observation(connection, page_id, capture.site, capture.site_evidence)


def delete_capture(connection: Connection, page_id: int) -> None:
    connection.execute(_DELETE_PARTS, {"id": page_id})


def load_content_type(connection: Connection, page_id: int) -> str | None:
    """Return the Content-Type of the capture of page `page_id`, or None if it had none or was pruned."""
    content_type: str | None = connection.scalar(_SELECT_CONTENT_TYPE, {"id": page_id})
    return content_type


def load_capture(connection: Connection, page_id: int) -> Capture | None:
    """Return the capture that page `page_id` was extracted from, or None if it was pruned."""
    rows = connection.execute(_SELECT_PARTS, {"id": page_id}).all()
    if not rows:
        return None
    first_part, *continuation_rows = rows
    return Capture(
        url=first_part.url,
        site=first_part.site,
        body=zstd.decompress(first_part.body),
        content_type=first_part.content_type,
        fetched_at=first_part.fetched_at,
        headers=first_part.headers,
        hints=deserialize_hints(first_part.hints),
        continuations=tuple(
            CapturePart(row.url, zstd.decompress(row.body), row.content_type) for row in continuation_rows
        ),
        noindex=first_part.noindex,
        noarchive=first_part.noarchive,
        file=first_part.file,
    )
