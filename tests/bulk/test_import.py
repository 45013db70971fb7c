import os
from datetime import UTC, datetime

import pytest
from sqlalchemy import select, text
from typer.testing import CliRunner

from _byline.crawler.cli.app import app
from _byline.crawler.store.pages.captures import load_capture
from _byline.crawler.store.tables.pages import pages
from tests.bulk.archives import build_story_records, build_warc_record, get_story_url
from tests.mockserver import make_article, run_byline, run_query, start_byline, wait_for_process, wait_until


@pytest.fixture
def run_import(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_import(content, name="input"):
        (tmp_path / name).write_bytes(content)
        return CliRunner().invoke(app, ["import", name], catch_exceptions=False)

    return run_import


def fetch_rows(database, sql):
    with database.begin_read() as connection:
        return [tuple(row) for row in connection.execute(text(sql) if isinstance(sql, str) else sql)]


def test_import_stores_normalized_url_capture_time_and_headers(database, run_import):
    headers = {"X-Robots-Tag": "noarchive", "Set-Cookie": "id=secret", "ETag": '"1"'}
    result = run_import(
        build_warc_record(f"{get_story_url(1)}?utm_source=mail", make_article("A story of the day"), headers=headers)
    )
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Pages: 1 new.\n")
    assert fetch_rows(database, "select url, site, name from bylines") == [
        (get_story_url(1), "example.org", "Ada Moss")
    ]
    [(page_id, fetched_at)] = fetch_rows(database, select(pages.c.id, pages.c.fetched_at))
    assert fetched_at == datetime(2026, 5, 1, 10, tzinfo=UTC)
    with database.begin_read() as connection:
        capture = load_capture(connection, page_id)
    assert (capture.noarchive, capture.noindex) == (True, False)
    assert set(capture.headers) == {"content-type", "x-robots-tag", "etag"}


@pytest.mark.parametrize("dates", [("01", "02"), ("02", "01"), ("01", "01")])
def test_repeated_import_keeps_latest_capture_as_current_version(sqlite_database, run_import, dates):
    names = ("Pia Lund", "Ada Moss") if dates[0] > dates[1] else ("Ada Moss", "Pia Lund")
    archive = b"".join(
        build_warc_record(get_story_url(1), make_article("A story of the day", name), date=f"2026-05-{day}T10:00:00Z")
        for name, day in zip(names, dates, strict=True)
    )
    for _ in range(2):
        run_import(archive)
        assert fetch_rows(sqlite_database, "select name from bylines") == [("Pia Lund",)]
        assert fetch_rows(sqlite_database, "select count(*) from page_versions") == [(2,)]


def test_import_stores_complete_records_of_truncated_archive(sqlite_database, run_import):
    result = run_import(b"".join(build_story_records(3))[:-200])
    assert result.exit_code == 1
    assert f"({get_story_url(2)}) is truncated or corrupt\nPages: 2 new, 1 failed." in result.stderr
    assert fetch_rows(sqlite_database, "select url from pages order by url") == [
        (get_story_url(0),),
        (get_story_url(1),),
    ]


def test_import_stores_files_with_same_canonical_url_separately(sqlite_database, tmp_path):
    files = [tmp_path / "a.html", tmp_path / "b.html"]
    for file in files:
        file.write_text(
            make_article(f"The story in {file.stem}", head='<link rel="canonical" href="https://example.org/">')
        )
        os.utime(file, (1e9, 1e9))
    CliRunner().invoke(app, ["import", *map(str, files)], catch_exceptions=False)
    stored = fetch_rows(sqlite_database, select(pages.c.url, pages.c.site, pages.c.fetched_at).order_by(pages.c.url))
    assert stored == [(file.as_uri(), "example.org", datetime.fromtimestamp(1e9, UTC)) for file in files]


def test_import_resumes_after_sigkill(sqlite_database, tmp_path):
    page_count = 250
    (tmp_path / "crawl.warc.gz").write_bytes(b"".join(build_story_records(page_count)))
    process = start_byline(tmp_path, "import", "crawl.warc.gz")
    wait_until(lambda: run_query(tmp_path, "select 1 from pages limit 1"))
    process.kill()
    wait_for_process(process)
    [(stored_count,)] = run_query(tmp_path, "select count(*) from pages")
    result = run_byline(tmp_path, "import", "crawl.warc.gz")
    assert result.stderr == f"Pages: {page_count - stored_count} new, {stored_count} already imported.\n"
    assert run_query(tmp_path, "select count(*), count(distinct url) from page_versions") == [(page_count, page_count)]
