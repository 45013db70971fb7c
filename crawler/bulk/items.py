"""The item types that the file and archive readers yield."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from _byline.extract.html.parser import MAX_BYTES

if TYPE_CHECKING:
    from _byline.crawler.policy.site_rights import SiteRights


@dataclass(frozen=True, slots=True, kw_only=True)
class SavedPage:
    """The content of a page and the metadata of its origin."""

    # A path until loaded, so that a local worker process can read the file itself.
    content: bytes | Path
    file: str | None = None
    url: str | None = None
    content_type: str | None = None
    fetched_at: datetime | None = None
    headers: dict[str, str] = field(default_factory=dict)
    selectors: dict[str, str] = field(default_factory=dict)
    # The serialized profile of the page's site. Only an import sets it.
    site_profile: bytes | None = None
    warc_record_id: str | None = None
    site_rights: SiteRights | None = None

    @property
    def display_name(self) -> str:
        """The file and URL that identify the page in messages."""
        return ": ".join(part for part in (self.file, self.url) if part) or "standard input"

    def get_capture_time(self) -> datetime | None:
        """Return `fetched_at`, or else the modification time of `file`, or None."""
        if self.fetched_at is None and self.file and Path(self.file).is_file():
            return datetime.fromtimestamp(Path(self.file).stat().st_mtime, UTC)
        return self.fetched_at

    def read_body(self) -> bytes:
        """Return the content. A file is read up to MAX_BYTES + 1 bytes, so that extraction rejects it if oversized."""
        if isinstance(self.content, bytes):
            return self.content
        with self.content.open("rb") as stream:
            # `read(size)` allocates `size` bytes in advance, so limit it to the file size.
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_BYTES) + 1)


class InputFailure(NamedTuple):
    """An input, WARC record or page that could not be processed. The run continues with the next item."""

    location: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.location}: {self.reason}" if self.location else self.reason
