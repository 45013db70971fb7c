import csv
import io
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import byline
from _byline.crawler.cli.app import app
from _byline.extract import pipeline
from _byline.extract.explain import get_labeled_blocks
from _byline.extract.html.parser import MAX_BYTES
from _byline.extract.stages import StagedFunction
from tests.bulk.archives import build_story_records, build_warc_record, get_story_url, parse_json_lines
from tests.mockserver import MockSite, make_article, run_byline, start_byline, wait_for_process

PAGE = make_article("Harbour wall to be rebuilt", "Zoë Brandt", footer='<p class="credit">Pia Lund</p>')


@pytest.fixture
def run_extract(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.html").write_text(PAGE)
    return lambda *arguments: CliRunner().invoke(app, ["extract", *arguments])


def test_api_and_cli_return_same_record(run_extract):
    with MockSite({"/story": PAGE}) as site:
        url = site.get_url("/story")
        expected = byline.extract(PAGE, url).to_dict()
        assert byline.fetch(url).to_dict() == expected
        assert parse_json_lines(run_extract(url).stdout) == [expected]
    assert parse_json_lines(run_extract("page.html", "--url", url).stdout) == [expected | {"file": "page.html"}]
    assert (expected["title"], expected["authors"][0]["name"]) == ("Harbour wall to be rebuilt", "Zoë Brandt")


@pytest.mark.parametrize(
    ("stdin_bytes", "count"), [(PAGE.encode(), 1), (b"".join(build_story_records(3)), 3)], ids=["page", "archive"]
)
def test_extract_reads_standard_input(stdin_bytes, count):
    result = subprocess.run(
        [sys.executable, "-m", "_byline.crawler.cli", "extract"], input=stdin_bytes, capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert [page["published"] for page in parse_json_lines(result.stdout)] == ["2026-03-04T09:00:00+00:00"] * count


def test_extract_returns_empty_record_for_empty_file(run_extract, tmp_path):
    (tmp_path / "empty.html").touch()
    result = run_extract("empty.html")
    [page] = parse_json_lines(result.stdout)
    assert (result.exit_code, page["text"], page["authors"]) == (0, "", [])


def test_extract_reports_failures_and_writes_remaining_pages(run_extract, tmp_path, monkeypatch):
    (tmp_path / "huge.html").write_bytes(b"<html>" + b" " * MAX_BYTES)
    (tmp_path / "odd.html").write_text("<html>odd")
    extract_page = pipeline.extract_page

    @StagedFunction
    def fail_on_odd_page(html, *args, **kwargs):
        return 1 / 0 if html.endswith(b"odd") else extract_page.iter_stages(html, *args, **kwargs)

    monkeypatch.setattr(pipeline, "extract_page", fail_on_odd_page)
    result = run_extract("huge.html", "missing\x1b[2J.html", "odd.html", "page.html")
    assert [page["file"] for page in parse_json_lines(result.stdout)] == ["page.html"]
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        "Error: huge.html: The page is larger than the limit of 10 MB.",
        "Error: missing\ufffd[2J.html: No such file or directory",
        "Error: odd.html: extraction failed: ZeroDivisionError('division by zero')",
    ]


def test_with_option_accepts_mixed_case_and_comma_lists(run_extract):
    [page] = parse_json_lines(run_extract("page.html", "--with", "Markdown, keywords", "--with", "summary").stdout)
    assert page["markdown"] and page["keywords"] and page["summary"]
    assert "expected one of markdown" in str(run_extract("page.html", "--with", "poem").exception)


def test_selectors_apply_only_to_configured_site(run_extract, tmp_path):
    (tmp_path / "byline.toml").write_text('[sites."example.org"]\nselectors = { authors = ".credit::text" }')
    (tmp_path / "two.warc.gz").write_bytes(
        build_warc_record(get_story_url(0), PAGE) + build_warc_record("https://example.com/story", PAGE)
    )
    configured_page, other_page = parse_json_lines(run_extract("two.warc.gz").stdout)
    assert [(author["name"], author["source"]) for author in configured_page["authors"]] == [("Pia Lund", "selector")]
    assert other_page["authors"][0]["name"] == "Zoë Brandt"


def test_features_option_writes_one_header_and_one_row_per_block(run_extract):
    header, *rows = csv.reader(io.StringIO(run_extract("page.html", "page.html", "--features").stdout))
    assert len(rows) == 2 * len(get_labeled_blocks(pipeline.extract_page(PAGE)))
    assert {len(row) for row in rows} == {len(header)}


def test_explain_option_adds_explanation_key(run_extract):
    [page] = parse_json_lines(run_extract("page.html", "--explain").stdout)
    assert "Zoë Brandt" in str(page.pop("explanation"))
    assert [page] == parse_json_lines(run_extract("page.html").stdout)


def test_output_option_rejects_input_path(run_extract, tmp_path):
    assert "would overwrite" in str(run_extract("page.html", "-o", "page.html", "-f", "jsonl").exception)
    assert run_extract("page.html", "-o", "out.jsonl").stdout == ""
    assert (tmp_path / "out.jsonl").read_text() == run_extract("page.html").stdout


def test_parallel_extraction_preserves_input_order(run_extract, tmp_path):
    (tmp_path / "crawl.warc.gz").write_bytes(b"".join(build_story_records(40)))
    result = run_byline(tmp_path, "extract", "crawl.warc.gz", "page.html", "--jobs", 2)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == run_extract("crawl.warc.gz", "page.html").stdout


@pytest.mark.parametrize(("stop_method", "expected_exit_code"), [("pipe", 1), ("interrupt", 130)])
def test_extract_exits_silently_on_closed_pipe_or_sigint(tmp_path, stop_method, expected_exit_code):
    (tmp_path / "crawl.warc.gz").write_bytes(build_story_records(1)[0] * 2000)
    process = start_byline(tmp_path, "extract", "crawl.warc.gz", "--jobs", 2)
    process.stdout.readline()
    if stop_method == "pipe":
        process.stdout.close()
    else:
        process.send_signal(signal.SIGINT)
    result = wait_for_process(process)
    assert (result.returncode, result.stderr) == (expected_exit_code, "")
