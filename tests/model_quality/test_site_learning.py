"""Site learning through the commands that store pages."""

import json

import pytest
from typer.testing import CliRunner

from _byline.crawler.cli.app import app
from _byline.crawler.store.learning import learner
from _byline.crawler.store.review.corrections import correct_page, load_labeled_blocks
from _byline.extract.pipeline import extract
from tests.bulk.archives import build_warc_record, get_story_url
from tests.crawl_helpers import run_crawl
from tests.mockserver import MockSite, make_article, make_listing, make_paragraphs, run_query
from tests.store.factories import query_column, query_rows, run_write

NOTICE = "The council and the residents of the harbour pay for our work, and we thank every one of them for it today."
NEW_NOTICE = "The ferry company and the farmers of the valley have paid for our work since the winter, as they agreed."
AUTHORS = ("Ada Moss", "Ben Roe", "Clara Dunmore")


def make_post(number, notice=NOTICE, author=None):
    text = [*make_paragraphs(number), notice]
    return make_article(f"Story number {number} of the day", author or AUTHORS[number % 3], text=text)


def make_posts(numbers, **options):
    return {get_story_url(number): make_post(number, **options) for number in numbers}


@pytest.fixture
def run_cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_cli(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return run_cli


@pytest.fixture
def import_pages(tmp_path, run_cli):
    def import_pages(pages, date="2026-05-01T10:00:00Z"):
        records = (build_warc_record(url, html, date=date) for url, html in pages.items())
        (tmp_path / "pages.warc.gz").write_bytes(b"".join(records))
        return run_cli("import", "pages.warc.gz").stderr

    return import_pages


def count_notices(database, notice=NOTICE):
    return sum(notice in text for text in query_column(database, "select text from pages"))


def test_import_removes_repeated_text_without_a_new_version(database, import_pages, run_cli):
    assert import_pages(make_posts(range(10))) == "Pages: 10 new.\nRevised 10 pages with site evidence.\n"
    records = [json.loads(line) for line in run_cli("export", "--format", "jsonl").stdout.splitlines()]
    assert [record["text"] for record in records] == ["\n\n".join(make_paragraphs(number)) for number in range(10)]
    assert all(record["site_fields"] == ["text"] for record in records)
    assert query_column(database, "select count(*) from page_versions") == [10]
    # A page alone is not affected by the database.
    page = extract(make_post(0), get_story_url(0))
    assert page.text.endswith(NOTICE) and page.site_fields == ()


def test_known_site_needs_no_second_extraction(sqlite_database, import_pages, run_cli):
    import_pages(make_posts(range(10)))
    assert import_pages(make_posts(range(12)), "2026-05-02T10:00:00Z") == "Pages: 2 new, 10 unchanged.\n"
    assert run_cli("reextract").stderr == "Re-extracted 12 pages: 0 changed.\n"
    assert count_notices(sqlite_database) == 0


def test_pages_imported_one_at_a_time_are_revised(sqlite_database, import_pages):
    for number in range(8):
        import_pages(make_posts([number]))
    assert count_notices(sqlite_database) == 0


def test_reextract_learns_a_site_that_has_no_observations(sqlite_database, import_pages, run_cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("_byline.crawler.store.pages.captures.save_observation", lambda *arguments: None)
        import_pages(make_posts(range(8)))
    assert count_notices(sqlite_database) == 8
    run_cli("reextract")
    assert count_notices(sqlite_database) == 0


def test_next_command_completes_interrupted_revision(sqlite_database, import_pages, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(learner.SiteLearner, "_iter_revision_steps", lambda self, site: iter(()))
        import_pages(make_posts(range(8)))
    assert count_notices(sqlite_database) == 8
    import_pages({"https://other.example/story": make_article("Another story of the day")})
    assert count_notices(sqlite_database) == 0


def test_window_is_bounded_and_follows_a_redesign(database, import_pages, monkeypatch):
    monkeypatch.setattr(learner, "WINDOW_PAGE_COUNT", 10)
    monkeypatch.setattr(learner, "_MIN_STABLE_COUNT", 5)
    import_pages(make_posts(range(14)))
    redesigned = make_posts(range(14, 30), notice=NEW_NOTICE)
    import_pages({url: html.replace("<article>", '<article class="story">') for url, html in redesigned.items()})
    assert (count_notices(database), count_notices(database, NEW_NOTICE)) == (0, 0)
    assert query_column(database, "select count(*) from site_observations")[0] <= 20


def test_selector_and_correction_are_not_overruled(sqlite_database, import_pages, tmp_path):
    import_pages(make_posts([0]))
    run_write(
        sqlite_database,
        correct_page,
        1,
        authors=["Pia Lund"],
        blocks={"/html[1]/body[1]/article[1]/h1[1]": "boilerplate"},
    )
    import_pages(make_posts(range(1, 9)))
    assert query_rows(sqlite_database, f"select id from pages where text like '%{NOTICE}'") == [(1,)]
    assert query_column(sqlite_database, f"select name from bylines where url = '{get_story_url(0)}'") == ["Pia Lund"]
    (tmp_path / "byline.toml").write_text('[sites."example.org"]\nselectors = { text = "article" }\n')
    import_pages(make_posts(range(1, 9)), "2026-05-02T10:00:00Z")
    assert count_notices(sqlite_database) == 9


def test_markdown_and_block_labels_follow_the_revised_text(sqlite_database, import_pages, run_cli):
    import_pages(make_posts(range(8)))
    exported = run_cli("export", "--format", "jsonl", "--with", "markdown").stdout
    assert exported.count('"markdown"') == 8 and NOTICE not in exported
    blocks = run_write(sqlite_database, load_labeled_blocks, 1)
    assert [block.label for block in blocks if block.text == NOTICE] == ["boilerplate"]
    run_write(sqlite_database, correct_page, 1, blocks={"/html[1]/body[1]/article[1]/p[2]": "boilerplate"})
    assert query_column(sqlite_database, "select text from pages where id = 1") == ["\n\n".join(make_paragraphs(0)[1:])]


def test_one_person_blog_keeps_its_author(sqlite_database, import_pages):
    import_pages(make_posts(range(12), author="Ada Moss"))
    assert query_column(sqlite_database, "select name from bylines") == ["Ada Moss"] * 12


def test_copies_of_one_article_keep_their_text(sqlite_database, import_pages):
    text = make_paragraphs("shared")
    import_pages({get_story_url(number): make_article(f"Headline {number}", text=text) for number in range(8)})
    assert set(query_column(sqlite_database, "select text from pages")) == {"\n\n".join(text)}


def test_pruned_page_keeps_its_result(sqlite_database, import_pages):
    import_pages(make_posts([0]))
    with sqlite_database.begin_write() as connection:
        connection.exec_driver_sql("delete from originals")
    import_pages(make_posts(range(1, 9)))
    assert count_notices(sqlite_database) == 1
    assert query_column(sqlite_database, "select distinct state from site_observations") == ["settled"]


def test_crawl_with_two_workers_revises_pages_without_a_second_fetch(tmp_path):
    routes = {f"/news/story-number-{number}": make_post(number) for number in range(12)}
    with MockSite({"/": make_listing(*routes), **routes}) as site:
        run_crawl(tmp_path, site.get_url(), options=("--workers", "2"))
    assert sorted(path for path in site.get_paths() if path in routes) == sorted(routes)
    rows = run_query(tmp_path, "select text, site_fields from pages where url like '%/news/%'")
    assert len(rows) == 12 and all(NOTICE not in text and fields == '["text"]' for text, fields in rows)
