"""Tests for truncated payloads, revisit records and ARC files."""

import gzip
import io
import zlib
from compression import zstd
from contextlib import closing
from datetime import UTC, datetime

import brotli
import pytest
from sqlalchemy import text
from warcio.archiveiterator import ArchiveIterator
from warcio.warcwriter import WARCWriter

from _byline.crawler.bulk.importing import PageImporter
from _byline.crawler.bulk.inputs import read_inputs
from _byline.crawler.bulk.items import InputFailure
from _byline.crawler.bulk.revisits import RevisitResolver
from tests.bulk.archives import build_warc_record, get_story_url
from tests.mockserver import make_article, make_paragraphs

URL = get_story_url(1)
FIRST, SECOND = (make_article("Harbour opens", text=make_paragraphs(seed)).encode() for seed in "AB")
DATES = [f"2026-05-0{day}T10:00:00Z" for day in (1, 2, 3)]


def read_archive(tmp_path, content):
    (tmp_path / "archive").write_bytes(content)
    return list(read_inputs([str(tmp_path / "archive")]))


def import_archives(database, directory, *contents):
    """Import each of `contents` as one file, and return the failures."""
    paths = [directory / f"{index}.warc.gz" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    with closing(RevisitResolver(database)) as resolver:
        outcomes = PageImporter(database).import_pages(read_inputs(list(map(str, paths)), resolver=resolver))
        return [outcome.reason for outcome in outcomes if isinstance(outcome, InputFailure)]


def load_rows(database, query):
    with database.begin_read() as connection:
        return connection.execute(text(query)).all()


def load_stored_body(database):
    [(body,)] = load_rows(database, "select body from originals")
    return zstd.decompress(body)


def build_revisit_record(original, date):
    headers = next(ArchiveIterator(io.BytesIO(original))).rec_headers
    output = io.BytesIO()
    writer = WARCWriter(output)
    digest, original_date = headers["WARC-Payload-Digest"], headers["WARC-Date"]
    writer.write_record(writer.create_revisit_record(URL, digest, URL, original_date, None, {"WARC-Date": date}))
    return output.getvalue()


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (gzip.compress(FIRST), {"Content-Encoding": "gzip"}),
        (zlib.compress(FIRST), {"Content-Encoding": "deflate"}),
        (brotli.compress(FIRST), {"Content-Encoding": "br"}),
        (zstd.compress(FIRST), {"Content-Encoding": "zstd"}),
        (FIRST, {"Content-Length": str(len(FIRST))}),
        (b"%x\r\n%b\r\n0\r\n\r\n" % (len(FIRST), FIRST), {"Transfer-Encoding": "chunked"}),
        (FIRST, {}),
    ],
    ids=["gzip", "deflate", "br", "zstd", "sized", "chunked", "unframed"],
)
def test_truncated_payload_is_failure(tmp_path, body, headers):
    payloads = (body[: len(body) * 6 // 10], body)
    failure, page = read_archive(tmp_path, b"".join(build_warc_record(URL, item, headers=headers) for item in payloads))
    assert (failure.reason, page.content) == ("response truncated", FIRST)


def test_truncated_payload_with_matching_length_does_not_replace_page(tmp_path, sqlite_database):
    truncated = build_warc_record(URL, FIRST[:2000], date=DATES[1], headers={"Content-Length": "2000"})
    assert import_archives(sqlite_database, tmp_path, build_warc_record(URL, FIRST), truncated) == [
        "response truncated"
    ]
    assert load_stored_body(sqlite_database) == FIRST


@pytest.mark.parametrize("layout", ["one file", "three files", "revisit first", "one gzip member"])
def test_revisit_restores_earlier_content(tmp_path, sqlite_database, layout):
    first = build_warc_record(URL, FIRST, date=DATES[0])
    records = [first, build_warc_record(URL, SECOND, date=DATES[1]), build_revisit_record(first, DATES[2])]
    files = {
        "one file": [b"".join(records)],
        "three files": records,
        "revisit first": records[::-1],
        "one gzip member": [gzip.compress(gzip.decompress(b"".join(records)))],
    }[layout]
    assert import_archives(sqlite_database, tmp_path, *files) == []
    assert load_stored_body(sqlite_database) == FIRST
    assert load_rows(sqlite_database, "select count(*) from page_versions") == [(3,)]


def test_revisit_in_later_import_uses_stored_capture_or_fails(tmp_path, sqlite_database):
    first, second = build_warc_record(URL, FIRST, date=DATES[0]), build_warc_record(URL, SECOND, date=DATES[1])
    import_archives(sqlite_database, tmp_path, first, second)
    [reason] = import_archives(sqlite_database, tmp_path, build_revisit_record(first, DATES[2]))
    assert "refers to a record that is missing" in reason
    assert import_archives(sqlite_database, tmp_path, build_revisit_record(second, DATES[2])) == []
    assert load_rows(sqlite_database, "select date(fetched_at) from pages") == [("2026-05-03",)]


@pytest.mark.parametrize("date", ["2016", "2016-01", "2016-01-01T00:00Z"])
def test_capture_time_may_have_any_precision(tmp_path, date):
    [page] = read_archive(tmp_path, build_warc_record(URL, FIRST, date=date))
    assert page.fetched_at == datetime(2016, 1, 1, tzinfo=UTC)


def test_second_robots_header_applies(tmp_path, sqlite_database):
    headers = {"X-Robots-Tag": "otherbot: noarchive", "x-robots-tag": "noindex"}
    import_archives(sqlite_database, tmp_path, build_warc_record(URL, FIRST, headers=headers))
    assert load_rows(sqlite_database, "select noindex, noarchive from pages") == [(True, False)]


@pytest.mark.parametrize("layout", ["plain", "gzip members", "one gzip member"])
def test_arc_file_yields_each_page(tmp_path, layout):
    def build_arc_record(url, content_type, payload):
        return f"{url} 192.0.2.1 20080430204825 {content_type} {len(payload)}\n".encode() + payload + b"\n"

    version_block = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    records = [build_arc_record("filedesc://a.arc", "text/plain", version_block)] + [
        build_arc_record(
            get_story_url(number), "text/html", b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + body
        )
        for number, body in enumerate([FIRST, SECOND])
    ]
    content = b"".join(map(gzip.compress, records) if layout == "gzip members" else records)
    pages = read_archive(tmp_path, gzip.compress(content) if layout == "one gzip member" else content)
    assert [(page.url, page.content) for page in pages] == [(get_story_url(0), FIRST), (get_story_url(1), SECOND)]
    assert pages[0].fetched_at == datetime(2008, 4, 30, 20, 48, 25, tzinfo=UTC)
