"""Resolution of WARC revisit records to the payloads that they refer to."""

import hashlib
import sqlite3
from base64 import b32encode
from collections.abc import Iterator
from compression import zstd
from dataclasses import replace
from datetime import datetime
from typing import Any

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.bulk.warc import RecordOrigin, read_page_at
from _byline.crawler.bulk.warc_records import Revisit
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.captures import Capture, load_capture
from _byline.crawler.store.pages.lookup import find_page
from _byline.crawler.store.pages.versions import load_current_version
from _byline.crawler.urls import normalize_url

_SCHEMA = """
    CREATE TABLE originals (record_id, digest, url, fetched_at, content_type, path, offset, body);
    CREATE INDEX by_record_id ON originals (record_id);
    CREATE INDEX by_digest ON originals (digest);
    CREATE INDEX by_url ON originals (url, fetched_at);
"""


class RevisitResolver:
    """Finds the payload of a revisit among the records of this run, or else in `database`.

    The index is a temporary SQLite file, so memory use does not grow with the archives. It holds a record's offset, or
    its compressed body if the archive is not seekable.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._index = sqlite3.connect("")
        self._index.executescript(_SCHEMA)
        self.deferred: list[Revisit] = []

    def close(self) -> None:
        self._index.close()

    def add_original(self, page: SavedPage, origin: RecordOrigin) -> None:
        """Index `page`, so that a revisit can refer to it."""
        body = None if origin.path else zstd.compress(page.read_body(), 1)
        row = (origin.record_id, origin.payload_digest, page.url, _to_seconds(page.fetched_at), page.content_type)
        self._index.execute(
            "INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, origin.path, origin.offset, body)
        )

    def resolve_revisit(self, revisit: Revisit) -> SavedPage | None:
        """Return the page that `revisit` captured, or defer it and return None: a later archive may hold its record."""
        page = self._find_in_archives(revisit) or self._find_in_database(revisit)
        if page is None:
            self.deferred.append(revisit)
        return page

    def resolve_deferred(self) -> Iterator[SavedPage | InputFailure]:
        """Yield the page or a failure for each deferred revisit. Call this after the last archive."""
        for revisit in self.deferred:
            if page := self._find_in_archives(revisit):
                yield page
            # A revisit without HTTP headers may be of an image or a script.
            elif "html" in revisit.headers.get("content-type", "") or self._is_known_page(revisit.url):
                reason = "the revisit record refers to a record that is missing; import both archives in one command"
                yield InputFailure(f"{revisit.file}: {revisit.url}", reason)

    def _find_in_archives(self, revisit: Revisit) -> SavedPage | None:
        queries: list[tuple[str, tuple[Any, ...]]] = [
            ("record_id = ?", (revisit.original_id,)),
            ("digest = ?", (revisit.payload_digest,)),
            ("url = ? AND fetched_at = ?", (revisit.original_url, _to_seconds(revisit.original_fetched_at))),
        ]
        if revisit.is_not_modified and not (revisit.original_id or revisit.original_fetched_at):
            previous_capture = "url = ? AND fetched_at <= ? ORDER BY fetched_at DESC"
            queries.append((previous_capture, (revisit.url, _to_seconds(revisit.fetched_at))))
        for condition, parameters in queries:
            query = f"SELECT content_type, path, offset, body FROM originals WHERE {condition} LIMIT 1"
            if row := self._index.execute(query, parameters).fetchone():
                content_type, path, offset, body = row
                if body is not None:
                    return _build_page(revisit, SavedPage(content=zstd.decompress(body), content_type=content_type))
                original = read_page_at(path, offset)
                return original and _build_page(revisit, original)
        return None

    def _find_in_database(self, revisit: Revisit) -> SavedPage | None:
        """Return the page for `revisit` if its payload is the stored one, which an earlier run imported."""
        with self._database.begin_read() as connection:
            page_id = find_page(connection, normalize_url(revisit.original_url) or "")
            capture = load_capture(connection, page_id) if page_id else None
            version = capture and load_current_version(connection, capture.url)
        if not (capture and version and capture.fetched_at):
            return None
        if revisit.original_fetched_at:
            is_stored_payload = version["fetched_at"] <= revisit.original_fetched_at <= capture.fetched_at
        else:
            is_stored_payload = revisit.is_not_modified and not revisit.original_id
        if not (is_stored_payload or _has_digest(capture, revisit.payload_digest)):
            return None
        original = SavedPage(content=capture.body, content_type=capture.content_type, headers=dict(capture.headers))
        return _build_page(revisit, original)

    def _is_known_page(self, url: str) -> bool:
        if self._index.execute("SELECT 1 FROM originals WHERE url = ? LIMIT 1", (url,)).fetchone():
            return True
        with self._database.begin_read() as connection:
            return find_page(connection, normalize_url(url) or "") is not None


def _build_page(revisit: Revisit, original: SavedPage) -> SavedPage:
    # The headers of a 304 update the stored ones (RFC 9111, 3.2). Those of a 200 replace them.
    headers = revisit.headers if revisit.headers and not revisit.is_not_modified else original.headers | revisit.headers
    return replace(original, file=revisit.file, url=revisit.url, fetched_at=revisit.fetched_at, headers=headers)


def _has_digest(capture: Capture, payload_digest: str | None) -> bool:
    algorithm, _, expected = (payload_digest or "").lower().partition(":")
    if algorithm not in ("md5", "sha1", "sha256", "sha512"):
        return False
    digest = hashlib.new(algorithm, capture.body).digest()
    return expected.rstrip("=") in (digest.hex(), b32encode(digest).decode().lower().rstrip("="))


def _to_seconds(value: datetime | None) -> float | None:
    return value.timestamp() if value else None
