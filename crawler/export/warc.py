"""Export of the stored response bodies as a WARC 1.1 archive."""

import gzip
from importlib.metadata import version
from io import BytesIO
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from _byline.crawler.export.source import ExportSource
from _byline.crawler.store.pages.captures import CapturePart
from _byline.crawler.store.pages.records import format_iso_datetime

# Stored bodies are decoded, so the original values of these headers are dropped or regenerated.
_REPLACED_HEADERS = ("content-encoding", "transfer-encoding", "content-length", "content-type")
# Level 3 takes a third of the time of warcio's level 9, and the archive is one eighth larger.
_COMPRESSION_LEVEL = 3


def write_warc(source: ExportSource, file: BinaryIO, *, compress: bool) -> None:
    buffer = BytesIO()
    writer = WARCWriter(buffer, gzip=False, warc_version="1.1")

    def write_record(record: ArcWarcRecord) -> None:
        """Write `record`, as a separate gzip member if compressed, so that readers can seek to it."""
        writer.write_record(record)
        file.write(gzip.compress(buffer.getbuffer(), _COMPRESSION_LEVEL, mtime=0) if compress else buffer.getbuffer())
        buffer.seek(0)
        buffer.truncate()

    info = {"software": f"byline {version('byline')}", "format": "WARC File Format 1.1"}
    write_record(writer.create_warcinfo_record(None, info))
    for record, capture in source.iter_captures():
        assert capture.fetched_at is not None
        headers = [(name, value) for name, value in capture.headers.items() if name.lower() not in _REPLACED_HEADERS]
        # A page that has moved is written with its current URL.
        for part in (CapturePart(record["url"], capture.body, capture.content_type), *capture.continuations):
            content_type = part.content_type or "text/html"
            headers += [("Content-Type", content_type), ("Content-Length", str(len(part.body)))]
            unfolded_headers = [(name, " ".join(value.split())) for name, value in headers]
            is_http = part.url.startswith("http")
            warc_record = writer.create_warc_record(
                part.url,
                "response" if is_http else "resource",
                payload=BytesIO(part.body),
                length=len(part.body),
                warc_content_type="" if is_http else content_type,
                warc_headers_dict={"WARC-Date": format_iso_datetime(capture.fetched_at)},
                http_headers=StatusAndHeaders("200 OK", unfolded_headers, "HTTP/1.1") if is_http else None,
            )
            write_record(warc_record)
            headers = []
