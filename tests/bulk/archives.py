"""Small WARC archives for the tests."""

import io
import json

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.mockserver import make_article


def build_warc_record(
    url, body, *, date="2026-05-01T10:00:00Z", status="200 OK", headers=None, warc_headers=None, gzip=True
):
    """Return one WARC response record as bytes. Concatenated records form an archive."""
    body = body.encode() if isinstance(body, str) else body
    output = io.BytesIO()
    writer = WARCWriter(output, gzip=gzip)
    http = StatusAndHeaders(status, list({"Content-Type": "text/html", **(headers or {})}.items()), "HTTP/1.1")
    fields = {"WARC-Date": date, **(warc_headers or {})}
    writer.write_record(
        writer.create_warc_record(url, "response", io.BytesIO(body), http_headers=http, warc_headers_dict=fields)
    )
    return output.getvalue()


def get_story_url(number):
    return f"https://example.org/news/story-{number}"


def build_story_records(count, gzip=True):
    return [
        build_warc_record(get_story_url(n), make_article(f"Story number {n} of the day"), gzip=gzip)
        for n in range(count)
    ]


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
