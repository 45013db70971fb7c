"""Conversion of one WARC or ARC record to a page or a revisit."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from warcio.bufferedreaders import ChunkedDataReader

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.discovery.timestamps import parse_timestamp
from _byline.crawler.errors import CrawlerError
from _byline.crawler.protocol.content_encoding import decode_content, parse_content_encoding
from _byline.crawler.protocol.headers import join_header_values
from _byline.crawler.protocol.truncation import TruncatedBodyError, has_document_end, is_truncated_html
from _byline.extract.html.parser import MAX_BYTES

# Payloads with any other Content-Type are skipped. Missing and generic types are resolved by content sniffing.
_HTML_CANDIDATE_TYPES = ("html", "text/plain", "octet-stream")
# These describe the message as it was transferred, not the decoded body.
_FRAMING_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
_CHUNK_HEADER = re.compile(rb"[0-9A-Fa-f]{1,8}(?:;[^\r\n]*)?\r\n")
_LAST_CHUNK = re.compile(rb"\r\n0+(?:;[^\r\n]*)?(?:\r\n|\Z)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Revisit:
    """A capture whose payload is that of an earlier record (WARC 1.1, 6.7)."""

    file: str
    url: str
    fetched_at: datetime | None
    headers: dict[str, str]
    # What the record states about the earlier one. Writers differ in the fields that they set.
    payload_digest: str | None
    original_id: str | None
    original_url: str
    original_fetched_at: datetime | None
    # True if the server answered 304, so that the payload is that of the URL's previous capture.
    is_not_modified: bool


def parse_record(record: Any, file: str) -> SavedPage | Revisit | InputFailure | None:
    """Return the HTML page with status 200 in the warcio `record`, or None if it holds anything else."""
    url = record.rec_headers.get_header("WARC-Target-URI")
    status = record.http_headers.get_statuscode() if record.http_headers else None
    is_revisit = record.rec_type == "revisit" and status in (None, "200", "304")
    if record.rec_type == "resource" and "html" in (record.content_type or ""):
        headers, content_type = {}, record.content_type
    elif is_revisit or (record.rec_type == "response" and status == "200"):
        headers = _get_http_headers(record)
        content_type = record.http_headers.get_header("Content-Type") if record.http_headers else None
    else:
        return None
    if content_type and not any(part in content_type.lower() for part in _HTML_CANDIDATE_TYPES):
        return None
    framing = {name: headers.pop(name, "") for name in _FRAMING_HEADERS}
    if is_revisit:
        return _build_revisit(record, file, url, headers) if url else None
    try:
        body = _read_page_body(record, framing, content_type)
    except CrawlerError as error:
        return InputFailure(f"{file}: {url}", str(error))
    if body is None:
        return None
    fetched_at = _parse_date(record, "WARC-Date")
    return SavedPage(
        content=body,
        file=file,
        url=url,
        content_type=content_type,
        fetched_at=fetched_at,
        headers=headers,
        warc_record_id=record.rec_headers.get_header("WARC-Record-ID") if record.format == "warc" else None,
    )


def _get_http_headers(record: Any) -> dict[str, str]:
    values_by_name: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in record.http_headers.headers if record.http_headers else ():
        values_by_name[name.lower()].append(value)
    return {name: join_header_values(name, values) for name, values in values_by_name.items()}


def _read_page_body(record: Any, framing: dict[str, str], content_type: str | None) -> bytes | None:
    """Return the decoded payload, or None unless it is HTML. Raise CrawlerError if it is incomplete or corrupt."""
    # The margin is for chunk headers.
    body = record.raw_stream.read(2 * MAX_BYTES)
    # True or False if the HTTP framing shows whether the payload is complete.
    is_complete = None
    # Some archivers decode the payload but keep the Transfer-Encoding and Content-Encoding headers.
    if "chunked" in framing["transfer-encoding"].lower() and _CHUNK_HEADER.match(body):
        is_complete = _LAST_CHUNK.search(body[-1024:]) is not None
        body = ChunkedDataReader(io.BytesIO(body)).read()
    elif (length := framing["content-length"]).isdecimal() and len(length) < 20:
        is_complete = len(body) >= int(length)
    if encodings := parse_content_encoding(framing["content-encoding"]):
        is_complete = None
        if body and sniff_content(body) != "page":
            body, is_complete = decode_content(body, encodings, MAX_BYTES), True
    if sniff_content(body, content_type) != "page":
        return None
    if reason := record.rec_headers.get_header("WARC-Truncated"):
        raise TruncatedBodyError(f"the record was truncated when it was captured ({reason})")
    if record.rec_headers.get_header("WARC-Segment-Number"):
        raise CrawlerError("segmented records (WARC-Segment-Number) are not supported")
    # Extraction rejects an oversized body. Archivers that rewrite a page may keep its original Content-Length.
    if len(body) > MAX_BYTES or is_complete:
        return bytes(body)
    if is_truncated_html(body) if is_complete is None else not has_document_end(body):
        raise TruncatedBodyError
    return bytes(body)


def _build_revisit(record: Any, file: str, url: str, headers: dict[str, str]) -> Revisit:
    get_header = record.rec_headers.get_header
    return Revisit(
        file=file,
        url=url,
        fetched_at=_parse_date(record, "WARC-Date"),
        headers=headers,
        payload_digest=get_header("WARC-Payload-Digest"),
        original_id=get_header("WARC-Refers-To"),
        original_url=get_header("WARC-Refers-To-Target-URI", url).strip("<>"),
        original_fetched_at=_parse_date(record, "WARC-Refers-To-Date"),
        is_not_modified="server-not-modified" in get_header("WARC-Profile", ""),
    )


def _parse_date(record: Any, name: str) -> datetime | None:
    timestamp = parse_timestamp(record.rec_headers.get_header(name))
    return timestamp.utc if timestamp else None
