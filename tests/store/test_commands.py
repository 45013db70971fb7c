import csv
import io
import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner
from warcio.archiveiterator import ArchiveIterator

from _byline.crawler.cli.app import app
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.authors.merges import merge_authors
from _byline.crawler.store.pages.captures import Capture, CapturePart
from _byline.crawler.store.pages.lookup import find_author
from _byline.crawler.store.pages.repository import mark_page_gone, save_page, touch_page
from _byline.crawler.store.review.corrections import correct_page
from _byline.extract.evaluation.dataset import load_examples
from _byline.extract.page import Comment, Page
from _byline.extract.pipeline import extract
from tests.store.factories import (
    URL,
    extract_and_save,
    make_article_text,
    make_datetime,
    make_html,
    make_paragraphs,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments, stdin_text=None):
    result = CliRunner().invoke(app, arguments, input=stdin_text, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def run_jsonl_command(*arguments):
    return [json.loads(line) for line in run_command(*arguments, "--format", "jsonl").stdout.splitlines()]


def run_csv_command(*arguments):
    data = run_command(*arguments, "--format", "csv").stdout_bytes
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_export_record_matches_extract_output(database):
    extract_and_save(database)
    (record,) = run_jsonl_command("export")
    expected = extract(make_html(), URL).to_dict()
    assert {name: record[name] for name in expected} == expected
    assert "relevance" not in record


def test_export_computes_optional_fields(sqlite_database):
    extract_and_save(sqlite_database)
    (record,) = run_jsonl_command("export", "--with", "markdown,keywords,summary")
    expected = extract(make_html(), URL, include=("markdown", "keywords", "summary")).to_dict()
    assert {name: record[name] for name in expected} == expected


def test_csv_export_escapes_formulas_and_splits_long_text(database):
    long_text = "\n".join(make_paragraphs(1, 250))
    save_fake_page(
        database,
        title='=HYPERLINK("x")',
        author_names=("@张明", "Ivo"),
        description=" +1",
        text=long_text,
        section="a;=1",
    )
    save_fake_page(database, f"{URL}-2", title="\x1b[2J", comments=(Comment(text="-2\nmore"),))
    first, second = run_csv_command("export")
    assert (first["title"], first["authors"], first["description"]) == ('\'=HYPERLINK("x")', "'@张明; Ivo", "' +1")
    assert first["text"] + first["text_2"] + first["text_3"] == long_text
    assert max(map(len, first.values())) <= 32767
    assert (second["title"], second["comments"]) == ("\ufffd[2J", "'-2\nmore")
    assert run_csv_command("authors", "张")[0]["title"] == first["title"]


def test_parquet_export_uses_native_types(database, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    save_fake_page(database, published="2026-03-01T13:00+01:00", tags=("boats",))
    save_fake_page(database, f"{URL}-2", author_names=())
    run_command("export", "--output", "pages.parquet")
    first, second = parquet.read_table(tmp_path / "pages.parquet").to_pylist()
    assert (first["published_utc"], first["tags"], first["gone"]) == (make_datetime(1), ["boats"], False)
    assert (first["authors"][0]["confidence"], second["authors"], second["published_utc"]) == (0.9, [], None)


def test_warc_export_contains_original_bytes_and_capture_times(database, tmp_path):
    headers = {"ETag": '"1"', "Content-Encoding": "gzip", "X-Place": "Zürich 北京"}
    part = CapturePart(f"{URL}?page=2", b"<p>two", "text/html; charset=gbk")
    save_fake_page(
        database,
        body=b"<p>\xe9",
        capture={"fetched_at": make_datetime(1), "headers": headers, "continuations": (part,)},
    )
    run_command("export", "-o", "pages.warc.gz")
    with (tmp_path / "pages.warc.gz").open("rb") as file:
        responses = [
            (item.rec_headers["WARC-Target-URI"], item.rec_headers["WARC-Date"], item.content_stream().read())
            for item in ArchiveIterator(file, check_digests="raise")
            if item.rec_type == "response"
        ]
    assert responses == [(URL, "2026-03-01T12:00:00Z", b"<p>\xe9"), (part.url, "2026-03-01T12:00:00Z", part.body)]


@pytest.mark.usefixtures("fixed_extraction")
def test_labeled_export_loads_as_dataset(database, tmp_path):
    extract_and_save(database, f"{URL}-2", make_html("Ferry fares rise again"))
    run_write(
        database,
        correct_page,
        extract_and_save(database).page_id,
        authors=["Ivo Brandt"],
        published="2026-03-01T23:00-05:00",
    )
    save_fake_page(database, "https://example.net/a", author_names=("I. Brandt",))
    run_write(database, merge_authors, *(run_read(database, find_author, name) for name in ("Ivo Brandt", "I. Brandt")))
    run_command("export", "--format", "labeled", "--output", "out")
    assert [item.labels["labeled_by"] for item in load_examples(tmp_path / "out")] == ["model", "person", "model"]
    run_command("export", "--format", "labeled", "--output", "out", "--labeled-by", "person")
    (example,) = load_examples(tmp_path / "out")
    assert (example.read_html(), example.labels["authors"]) == (make_html(), ["Ivo Brandt"])
    assert example.labels["published"] == "2026-03-01"
    assert {"main", "boilerplate"} <= {block["label"] for block in example.labels["blocks"]}


def test_export_refuses_to_overwrite_database_or_user_labels(sqlite_database, tmp_path):
    save_fake_page(sqlite_database)
    (tmp_path / "labels.jsonl").write_text('{"file": "mine.html"}\n')
    with pytest.raises(CrawlerError, match="database itself"):
        run_command("export", "-f", "jsonl", "-o", "byline.db")
    with pytest.raises(CrawlerError, match="not written by an export"):
        run_command("export", "-f", "labeled", "-o", ".")


def test_changed_since_exports_each_change_once(database):
    for name in "abcde":
        save_fake_page(database, f"{URL}/{name}")
    cursor = max(record["changed_at"] for record in run_jsonl_command("export"))
    save_fake_page(database, f"{URL}/a")
    run_write(database, touch_page, f"{URL}/b")
    save_fake_page(database, f"{URL}/c", title="Edited")
    run_write(database, mark_page_gone, f"{URL}/d")
    run_write(database, correct_page, 5, title="Corrected")
    save_fake_page(database, f"{URL}/f", capture={"fetched_at": make_datetime(1)})
    result = run_command("export", "--changed-since", cursor)
    assert [json.loads(line)["url"][-1] for line in result.stdout.splitlines()] == ["c", "d", "e", "f"]
    assert run_jsonl_command("export", "--changed-since", result.stderr.split()[-1]) == []


def test_changed_since_includes_change_from_slow_transaction(postgresql_database):
    def run_slow_transaction():
        with postgresql_database.begin_write() as connection:
            save_page(connection, Page(text="slow"), Capture(url="https://slow.example/a", site="slow", body=b""))
            write_started.set()
            exported.wait(0.5)

    write_started, exported = threading.Event(), threading.Event()
    worker = threading.Thread(target=run_slow_transaction)
    worker.start()
    write_started.wait()
    save_fake_page(postgresql_database)
    first = run_jsonl_command("export")
    exported.set()
    worker.join()
    assert len(first + run_jsonl_command("export", "--changed-since", max(item["changed_at"] for item in first))) == 2


def test_export_to_closed_pipe_prints_no_error(database):
    for number in range(3):
        save_fake_page(database, f"{URL}-{number}", text=make_article_text(number) * 100)
    command = [sys.executable, "-m", "_byline.crawler.cli", "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_authors_command_applies_filters(database):
    save_fake_page(database, published="2026-03-01")
    save_fake_page(
        database, "https://www.example.net/b", author_names=("Mara Quill", "Ivo Quillon"), published="2026-03-04T18:00Z"
    )
    assert run_command("authors").stdout.splitlines()[1].split() == (
        "Mara Quill person 2 2026-03-01 2026-03-04 example.net, example.org 1".split()
    )
    assert [item["articles"] for item in run_jsonl_command("authors", "--site", "https://WWW.Example.net/")] == [1, 1]
    assert [item["articles"] for item in run_jsonl_command("authors", "--until", "4 March 2026")] == [2, 1]
    assert [item["name"] for item in run_jsonl_command("authors", "quill")] == ["Mara Quill", "Ivo Quillon"]
    assert [item["url"] for item in run_jsonl_command("authors", "mara", "quill", "--until", "1.3.2026")] == [URL]
    with pytest.raises(CrawlerError, match="No author"):
        run_command("authors", "Nobody")


def test_search_accepts_query_with_leading_dash(sqlite_database):
    save_fake_page(sqlite_database, text="It fell to -20° at the ferry.")
    expected_counts = {"-20°": 1, "-ferry": 0, "-tram": 1, "---": 0, "-": 0}
    assert {query: len(run_jsonl_command("search", query, "-n", "5")) for query in expected_counts} == expected_counts


def test_history_prints_diff_between_versions(database):
    save_fake_page(database)
    save_fake_page(database, author_names=("Ivo Brandt",), text=make_article_text() + "\n\nA correction.")
    output = run_command("history", "example.org/news/harbour?utm_source=mail#top").stdout.splitlines()
    assert {"-Authors: Mara Quill", "+Authors: Ivo Brandt", "+A correction."} <= set(output)
    assert [item["authors"] for item in run_jsonl_command("history", URL)] == [["Mara Quill"], ["Ivo Brandt"]]


@pytest.mark.parametrize("arguments", [["authors"], ["authors", "Mara"], ["search", "pelican"], ["history", URL]])
def test_output_strips_terminal_control_sequences(sqlite_database, arguments):
    control_sequences = "\x1b]0;owned\x07\x9b2J\u202e"
    save_fake_page(
        sqlite_database, author_names=(f"Mara {control_sequences}",), title=control_sequences, text="pelican"
    )
    save_fake_page(
        sqlite_database,
        author_names=(f"Mara {control_sequences}",),
        title=control_sequences,
        text=f"pelican {control_sequences}",
    )
    output = run_command(*arguments).stdout
    assert "owned" in output and not set(output) & set("\x1b\x07\x9b\u202e")
    assert not set(run_command(*arguments, "-f", "jsonl").stdout) & set("\x1b\x07\x9b")


def test_status_counts_pages_and_suggests_rendering(database):
    save_fake_page(database)
    save_fake_page(database, f"{URL}-2", author_names=(), text="", flags=("javascript",))
    run_command("sites", "add", "example.org")
    output = run_command("status").stdout
    assert "1 site, 2 pages, 2 articles, 1 author, 1 URL waiting" in output
    assert '[sites."example.org"]\n  render = true' in output
    assert [(item["site"], item["with_authors"], item["waiting"]) for item in run_jsonl_command("status")] == [
        ("example.org", 1, 1)
    ]
    assert run_csv_command("status")[0]["javascript"] == "1"


def test_sites_command_adds_pauses_and_removes_sites(database):
    save_fake_page(database)
    run_command("sites", "add", "Example.org", "https://example.net/feed.xml")
    run_command("sites", "pause", "www.example.org")
    assert [(item["state"], item["pages"]) for item in run_jsonl_command("sites")] == [("active", 0), ("paused", 1)]
    with pytest.raises(CrawlerError, match=r"Unknown site example\.com"):
        run_command("sites", "remove", "example.net", "example.com")
    run_command("sites", "resume", "example.org")
    run_command("sites", "remove", "example.org")
    assert [item["seeds"] for item in run_jsonl_command("sites", "list")] == [["https://example.net/feed.xml"]]
    assert query_column(database, "SELECT url FROM pages") == [URL]


def test_prune_confirms_and_deletes_only_old_unreviewed_captures(database):
    save_fake_page(database, capture={"fetched_at": make_datetime(1)})
    run_write(
        database,
        correct_page,
        save_fake_page(database, f"{URL}-2", capture={"fetched_at": make_datetime(1)}).page_id,
        title="Kept",
    )
    save_fake_page(database, f"{URL}-3", capture={"fetched_at": datetime.now(UTC)})
    for stdin_text in ("n\n", ""):
        with pytest.raises(CrawlerError, match="Nothing was deleted"):
            run_command("prune", "--older-than", "30d", stdin_text=stdin_text)
    assert "of 1 page fetched before" in run_command("prune", "--older-than", "30d", stdin_text="y\n").stderr
    assert query_column(database, "SELECT url FROM originals ORDER BY url") == [f"{URL}-2", f"{URL}-3"]
    assert len(query_rows(database, "SELECT * FROM bylines")) == 3
    assert "pruned are left out: 1" in run_command("export", "-o", "all.warc").stderr
    assert "pruned: 1 page" in run_command("reextract").stderr


def test_prune_rejects_subdomain_or_path_of_larger_site(database):
    save_fake_page(database)
    save_fake_page(database, "https://blog.example.org/b")
    for part in ("blog.example.org", URL):
        with pytest.raises(CrawlerError, match=r"only a part of the site example\.org"):
            run_command("prune", "--site", part, "--yes")
    assert len(query_column(database, "SELECT url FROM pages")) == 2
    run_command("prune", "--site", "https://www.example.org/", "--yes")
    assert not query_column(database, "SELECT url FROM pages")


def test_prune_deletes_site_and_reclaims_space(database):
    save_fake_page(database, body=os.urandom(2_000_000))
    save_fake_page(database, "https://example.net/b", author_names=("Ivo Brandt",))
    run_command("prune", "--site", "example.org", "--yes")
    assert query_column(database, "SELECT name FROM authors") == ["Ivo Brandt"]
    assert [item["site"] for item in run_jsonl_command("search", "the")] == ["example.net"]
    assert database.path is None or database.path.stat().st_size < 1_000_000
