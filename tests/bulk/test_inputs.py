import gzip
import json
import os
from datetime import UTC, datetime

import brotli
import pytest

from _byline.crawler.bulk.inputs import read_inputs
from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.errors import CrawlerError
from _byline.extract.html.parser import MAX_BYTES
from tests.bulk.archives import build_story_records, build_warc_record, get_story_url
from tests.mockserver import make_article

PAGE = make_article("A story").encode()


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, name="input"):
        (tmp_path / name).write_bytes(content)
        return list(read_inputs([name]))

    return read_content


def get_urls(items):
    return [item.url if isinstance(item, SavedPage) else "problem" for item in items]


@pytest.mark.parametrize("compression", ["plain", "members", "whole"])
def test_read_inputs_detects_warc_by_content(read_content, compression):
    archive = b"".join(build_story_records(3, gzip=compression == "members"))
    pages = read_content(gzip.compress(archive) if compression == "whole" else archive)
    assert get_urls(pages) == [get_story_url(n) for n in range(3)]
    assert pages[0].fetched_at == datetime(2026, 5, 1, 10, tzinfo=UTC)
    assert pages[2].read_body() == make_article("Story number 2 of the day").encode()


def test_warc_reader_yields_only_html_with_status_200(read_content):
    archive = (
        build_warc_record("https://example.org/gone", PAGE, status="404 Not Found")
        + build_warc_record("https://example.org/a.png", b"\x89PNG....", headers={"Content-Type": "image/png"})
        + build_warc_record("https://example.org/feed", "<rss><channel></channel></rss>")
        + build_warc_record("https://example.org/mislabelled", PAGE, headers={"Content-Type": "text/plain"})
    )
    assert get_urls(read_content(archive)) == ["https://example.org/mislabelled"]


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Content-Encoding": "gzip"}, gzip.compress(PAGE)),
        ({"Content-Encoding": "br"}, brotli.compress(PAGE)),
        ({"Content-Encoding": "gzip"}, PAGE),
        ({"Transfer-Encoding": "chunked"}, b"%x\r\n%s\r\n0\r\n\r\n" % (len(PAGE), PAGE)),
    ],
    ids=["gzip", "br", "decoded already", "chunked"],
)
def test_warc_reader_decodes_payload(read_content, headers, body):
    [page] = read_content(build_warc_record(get_story_url(0), body, headers=headers))
    assert (page.read_body(), page.headers) == (PAGE, {"content-type": "text/html"})


def test_warc_reader_limits_decompressed_size(read_content):
    bomb = gzip.compress(b"<html>" + b" " * (3 * MAX_BYTES), 1)
    [failure] = read_content(build_warc_record(get_story_url(0), bomb, headers={"Content-Encoding": "gzip"}))
    assert failure.reason == f"larger than {MAX_BYTES:,} bytes"


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("is_last", [False, True])
def test_warc_reader_reports_truncated_record_and_continues(read_content, is_compressed, is_last):
    first, second, third = build_story_records(3, gzip=is_compressed)
    expected = [get_story_url(0), "problem"] + ([] if is_last else [get_story_url(2)])
    # Truncation in the first line or the trailing blank lines of an uncompressed record loses no data.
    for truncated_length in range(1 if is_compressed or is_last else 25, len(second) - 4, 7):
        assert get_urls(read_content(first + second[:truncated_length] + (b"" if is_last else third))) == expected, (
            truncated_length
        )


def test_warc_reader_recovers_from_corrupt_first_record(read_content):
    first, second = build_story_records(2)
    assert get_urls(read_content(first[:300] + second)) == ["problem", get_story_url(1)]


def test_warc_reader_rejects_record_with_truncated_header(read_content):
    [failure] = read_content(build_warc_record(get_story_url(0), PAGE, warc_headers={"WARC-Truncated": "length"}))
    assert str(failure) == f"input: {get_story_url(0)}: the record was truncated when it was captured (length)"


def test_warc_reader_rejects_segmented_record(read_content):
    [failure] = read_content(build_warc_record(get_story_url(0), PAGE, warc_headers={"WARC-Segment-Number": "1"}))
    assert "segmented records" in failure.reason


def test_read_inputs_yields_directory_contents_in_sorted_order(tmp_path):
    files = {
        "b.HTML": b"Only text",
        "a/index.php?id=3": PAGE,
        "a/style.css": b"p { color: red }",
        "c.html.gz": gzip.compress(PAGE),
        "d.warc.gz": build_story_records(1)[0],
        "e.html": PAGE,
        "e_files/advert.html": PAGE,
        "._e.html": b"\x00\x05\x16\x07",
        "photo.jpg": b"\xff\xd8\xff\xe0",
    }
    for name, content in files.items():
        (tmp_path / "saved" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "saved" / name).write_bytes(content)
    (tmp_path / "saved/a/loop").symlink_to(tmp_path / "saved")
    file_names = [page.file.removeprefix("saved/") for page in read_inputs(["saved"])]
    assert file_names == ["a/index.php?id=3", "b.HTML", "c.html.gz", "d.warc.gz", "e.html"]


def test_read_inputs_uses_url_and_content_type_from_labels_file(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html/a.html").write_bytes(PAGE)
    label = {"file": "html/a.html", "url": get_story_url(1), "content_type": "text/html; charset=gbk"}
    (tmp_path / "labels.jsonl").write_text(json.dumps(label))
    [page] = read_inputs(["."])
    assert (page.file, page.url, page.content_type, page.read_body()) == (*label.values(), PAGE)


def test_read_inputs_parses_saved_from_url_comment(read_content):
    [page] = read_content(b"<!DOCTYPE html>\n<!-- saved from url=(0032)https://example.org/news/story-1 -->\n" + PAGE)
    assert page.url == get_story_url(1)


def test_read_inputs_replaces_invalid_utf8_in_file_name(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.html")).write_bytes(PAGE)
    assert [page.file for page in read_inputs(["."])] == ["caf\ufffd.html"]


def test_read_inputs_reports_each_unreadable_input(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7")
    assert list(read_inputs(["missing.html", "empty", "paper.pdf"])) == [
        InputFailure("missing.html", "No such file or directory"),
        InputFailure("empty", "contains no HTML pages"),
        InputFailure("paper.pdf", "is neither an HTML page nor a WARC archive"),
    ]


def test_read_inputs_rejects_url_with_multiple_inputs():
    with pytest.raises(CrawlerError, match="applies to a single page"):
        read_inputs(["a.html", "b.html"], url=get_story_url(0))
