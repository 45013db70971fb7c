import pytest

from _byline.crawler.bulk import parallel, reextraction
from _byline.crawler.config import load_config
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import iter_records, load_page_record
from _byline.crawler.store.pages.repository import move_page
from _byline.crawler.store.review.corrections import confirm_page, correct_page, load_labeled_blocks, revert_correction
from _byline.crawler.store.search.search import search_pages
from _byline.extract.stages import StagedFunction
from tests.store.factories import (
    URL,
    extract_and_save,
    make_article_text,
    make_html,
    make_paragraphs,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)

pytestmark = pytest.mark.usefixtures("fixed_extraction")

TITLE = "Harbour reopens after the storm"


def reextract_all(database, config_directory):
    return reextraction.reextract_pages(database, PageFilter(), load_config(config_directory / "byline.toml"))


def test_correction_overrides_all_views_but_not_versions(database):
    page_id = save_fake_page(database).page_id
    run_write(database, correct_page, page_id, authors=["Ivo Brandt"])
    run_write(database, correct_page, page_id, title="Pelicans return", published="2026-03-04")
    assert query_rows(database, "SELECT name, title, published FROM bylines") == [
        ("Ivo Brandt", "Pelicans return", "2026-03-04")
    ]
    assert [
        hit.url for hit in run_read(database, search_pages, "pelicans brandt", PageFilter(author="Ivo Brandt"))
    ] == [URL]
    assert run_read(database, search_pages, "quill") == []
    (record,) = run_read(database, iter_records, PageFilter(reviewed=True))
    assert (record["authors"][0]["source"], record["published_utc"]) == ("correction", "2026-03-04T00:00:00Z")
    assert query_column(database, "SELECT title FROM page_versions") == ["About harbour"]

    run_write(database, revert_correction, page_id)
    assert query_rows(database, "SELECT name, title, published FROM bylines") == [("Mara Quill", "About harbour", None)]
    assert run_read(database, iter_records, PageFilter(reviewed=True)) == []


def test_correction_persists_through_recrawl_redirect_and_reextract(database, tmp_path):
    page_id = extract_and_save(database).page_id
    run_write(database, correct_page, page_id, authors=["Ivo Brandt"], title=None)
    assert extract_and_save(database, body=make_html(advert="Buy socks")).outcome == "unchanged"
    assert extract_and_save(database, body=make_html(lines=make_paragraphs("edited"))).outcome == "changed"
    run_write(database, move_page, URL, f"{URL}-2", "example.org")
    assert reextract_all(database, tmp_path) == {"same": 1}
    assert query_rows(database, "SELECT name, title FROM bylines") == [("Ivo Brandt", None)]
    assert make_paragraphs("edited")[0] in run_read(database, load_page_record, page_id)["text"]


def test_confirmation_overrides_reextraction_until_publisher_edit(database):
    page_id = save_fake_page(database, body=b"one").page_id
    run_write(database, confirm_page, page_id)
    save_fake_page(database, body=b"one", author_names=("Photo Desk",))
    assert query_column(database, "SELECT name FROM bylines") == ["Mara Quill"]
    save_fake_page(database, author_names=("Ivo Brandt",), text=make_article_text("rewritten"))
    assert query_column(database, "SELECT name FROM bylines") == ["Ivo Brandt"]


def test_block_label_is_relocated_after_page_change(database):
    lines = make_paragraphs(TITLE)
    page_id = extract_and_save(database).page_id
    (xpath,) = (block.xpath for block in run_read(database, load_labeled_blocks, page_id) if block.text == lines[2])
    run_write(database, correct_page, page_id, blocks={xpath: "boilerplate"})
    assert [line in run_read(database, load_page_record, page_id)["text"] for line in lines] == [
        True,
        True,
        False,
        True,
        True,
    ]

    extract_and_save(database, body=make_html(lines=[*make_paragraphs("new opening", 1), *lines]))
    assert [line in run_read(database, load_page_record, page_id)["text"] for line in lines] == [
        True,
        True,
        False,
        True,
        True,
    ]
    assert [block.label for block in run_read(database, load_labeled_blocks, page_id) if block.text == lines[2]] == [
        "boilerplate"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"published": "last week"}, "not a date"),
        ({"blocks": {"/html/nothing": "main"}}, "no block at"),
        ({"blocks": {"/html": "headline"}}, "Unknown label"),
    ],
)
def test_invalid_correction_is_rejected(sqlite_database, arguments, message):
    page_id = extract_and_save(sqlite_database).page_id
    with pytest.raises(StoreError, match=message):
        run_write(sqlite_database, correct_page, page_id, **arguments)
    assert query_rows(sqlite_database, "SELECT * FROM corrections") == []


def test_reextract_applies_selectors_without_new_version(database, tmp_path):
    extract_and_save(database, body=make_html(advert="Ivo Brandt"))
    (tmp_path / "byline.toml").write_text('[sites."example.org"]\nselectors = { authors = "aside::text" }\n')
    assert reextract_all(database, tmp_path) == {"changed": 1}
    assert query_column(database, "SELECT name FROM bylines") == ["Ivo Brandt"]
    assert len(query_rows(database, "SELECT * FROM page_versions")) == 1


def test_reextract_resumes_from_checkpoint(sqlite_database, tmp_path, monkeypatch):
    for number in range(5):
        save_fake_page(sqlite_database, f"{URL}-{number}", title="Stale", body=make_html())
    reextract_capture = reextraction.reextract_capture

    @StagedFunction
    def extract_or_interrupt(capture, *arguments):
        if capture.url.endswith("-3"):
            raise KeyboardInterrupt
        return reextract_capture.iter_stages(capture, *arguments)

    monkeypatch.setattr(reextraction, "_BATCH_SIZE", 2)
    monkeypatch.setattr(parallel, "_MAX_BATCH_ITEMS", 2)
    monkeypatch.setattr(reextraction, "reextract_capture", extract_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        reextract_all(sqlite_database, tmp_path)
    monkeypatch.undo()
    assert reextract_all(sqlite_database, tmp_path) == {"changed": 3}
    assert query_column(sqlite_database, "SELECT title FROM pages") == [TITLE] * 5
    assert reextract_all(sqlite_database, tmp_path) == {"same": 5}


def test_comment_label_changes_comments_until_reverted(database):
    comment = "I have waited all winter for the harbour to reopen"
    page_id = extract_and_save(database, body=make_html(advert=comment)).page_id
    [xpath] = [block.xpath for block in run_read(database, load_labeled_blocks, page_id) if block.text == comment]
    run_write(database, correct_page, page_id, blocks={xpath: "comment"})
    assert run_read(database, load_page_record, page_id)["comments"] == [{"author": None, "text": comment}]
    run_write(database, revert_correction, page_id)
    assert run_read(database, load_page_record, page_id)["comments"] == []
