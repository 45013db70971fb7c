"""Streaming reader for the HTML pages in a WARC or ARC archive, with recovery from corrupt records."""

import gzip
import io
import mmap
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import redirect_stderr
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, cast

from warcio.archiveiterator import ArchiveIterator

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.bulk.warc_records import Revisit, parse_record

if TYPE_CHECKING:
    from _byline.crawler.bulk.revisits import RevisitResolver

_GZIP_MEMBER = re.compile(rb"\x1f\x8b\x08")
# The first line of a WARC record, or of an ARC record: URL, IP address, date, media type and length.
_RECORD_START = re.compile(
    rb"WARC/(?:1\.[01]|0\.1[78])\r\n|(?<![^\n])[a-z]{3,8}:\S{1,3000} \S{1,45} \d{14} \S{1,99} \d+\n"
)
_UNIQUE_HEADERS = ("warc-type", "warc-date", "warc-record-id", "warc-target-uri")
# Enough bytes for a gzip member's header, its Huffman tables and the first line of a record.
_MEMBER_HEAD_BYTES = 4096


class RecordOrigin(NamedTuple):
    """The identifiers of a record, and its position. `path` is None if the archive cannot be read at an offset."""

    record_id: str | None
    payload_digest: str | None
    path: str | None
    offset: int


type _ParsedRecord = tuple[SavedPage | Revisit | InputFailure, RecordOrigin | None]


def read_warc(
    stream: IO[bytes], file: str, *, is_compressed: bool, resolver: RevisitResolver | None = None
) -> Iterator[SavedPage | InputFailure]:
    """Yield each HTML response with status 200 in `stream`, and an InputFailure for each corrupt record.

    Revisit records add no content, so they are skipped unless there is a `resolver`.
    """
    for item, origin in _iter_records(stream, file, is_compressed=is_compressed):
        if not isinstance(item, Revisit):
            if resolver and origin and isinstance(item, SavedPage):
                resolver.add_original(item, origin)
            yield item
        elif resolver and (page := resolver.resolve_revisit(item)):
            yield page


def read_page_at(path: str, offset: int) -> SavedPage | None:
    """Return the page in the record at `offset` of the archive `path`, or None if the file has changed."""
    with Path(path).open("rb") as stream:
        stream.seek(offset)
        item, _ = next(_read_until_corruption(stream, path, None), (None, None))
    return item if isinstance(item, SavedPage) else None


def _iter_records(stream: IO[bytes], file: str, *, is_compressed: bool) -> Iterator[_ParsedRecord]:
    if not stream.seekable() or (is_compressed and _is_single_gzip_member(stream)):
        # Without seekable record offsets, reading stops at the first corrupt record.
        yield from _read_until_corruption(
            cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_compressed else stream, file, None
        )
        return
    path = file if Path(file).is_file() else None
    while (corrupt_offset := (yield from _read_until_corruption(stream, file, path))) is not None:
        start = _find_next_record(stream, corrupt_offset + 1, is_compressed=is_compressed)
        if start is None:
            return
        stream.seek(start)


def _read_until_corruption(
    stream: IO[bytes], file: str, path: str | None
) -> Generator[_ParsedRecord, None, int | None]:
    """Yield the pages of `stream` up to the first corrupt record. Return its offset, or None at the end of `stream`."""
    records = ArchiveIterator(stream, arc2warc=True)
    while True:
        offset, url = records.offset, None
        try:
            # Suppress warcio's warnings, which include raw bytes from the archive.
            with redirect_stderr(io.StringIO()):
                record = next(records, None)
                if record is None:
                    if stream.tell() <= offset:
                        return None
                    break
                url = record.rec_headers.get_header("WARC-Target-URI")
                item = parse_record(record, file)
                records.read_to_end()
        except Exception:  # warcio propagates zlib, gzip and parser errors without a common type.
            break
        if not _is_record_complete(record, records):
            break
        if item is not None:
            get_header = record.rec_headers.get_header
            yield item, RecordOrigin(get_header("WARC-Record-ID"), get_header("WARC-Payload-Digest"), path, offset)
    yield InputFailure(file, f"the record at byte {offset}{f' ({url})' if url else ''} is truncated or corrupt"), None
    return int(offset)


def _is_record_complete(record: Any, records: Any) -> bool:
    """Return True if `record`, just read from `records`, has its declared length and ends at a record boundary."""
    decompressor = records.reader.decompressor
    next_line = records.next_line or b""
    names = [name.lower() for name, _ in record.rec_headers.headers]
    return (
        # A record truncated within its headers also includes the headers of the next record.
        all(names.count(name) <= 1 for name in _UNIQUE_HEADERS)
        and record.rec_headers.get_header("Content-Length", "").isdigit()
        and record.raw_stream.limit == 0
        and records.err_count == 0
        and (b"WARC/".startswith(next_line[:5]) or _RECORD_START.match(next_line) is not None)
        and (decompressor is None or decompressor.eof)
    )


def _is_single_gzip_member(stream: IO[bytes]) -> bool:
    """Return True if `stream` is compressed as one gzip member, which warcio rejects, instead of one per record."""
    records = ArchiveIterator(stream, arc2warc=True)
    try:
        with redirect_stderr(io.StringIO()):
            next(records)
            records.read_to_end()
    except Exception:  # The main read reports the corruption.
        return False
    finally:
        stream.seek(0)
    return bool(records.next_line and _RECORD_START.match(records.next_line))


def _find_next_record(stream: IO[bytes], start: int, *, is_compressed: bool) -> int | None:
    with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while match := (_GZIP_MEMBER if is_compressed else _RECORD_START).search(data, start):
            offset, start = match.span()
            if not is_compressed or _is_record_start(data[offset : offset + _MEMBER_HEAD_BYTES]):
                return offset
    return None


def _is_record_start(member: bytes) -> bool:
    try:
        return _RECORD_START.match(zlib.decompressobj(wbits=31).decompress(member, _MEMBER_HEAD_BYTES)) is not None
    except zlib.error:
        return False
