"""Corrections made in the console improve the shipped models on the corrected site."""

import json
import zipfile

import pytest

from tests.console.browser import expect, launch_browser, open_console_tab
from tests.mockserver import (
    make_article,
    make_paragraphs,
    run_byline,
    run_query,
)
from tests.store.factories import extract_and_save


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


def build_column_page(title, author):
    """Return a page whose meta tags and byline credit the editor, with `author` in an unlabelled footer element."""
    footer = f'<div class="w"><span class="n">{author}</span></div></article><article>'
    return make_article(
        title,
        "Edith Stone",
        text=[*make_paragraphs(title), f"Tickets for the {title} lecture are sold out."],
        footer=footer,
    )


def test_corrections_adapt_models_to_site(browser, sqlite_database, tmp_path):
    authors = ["Mara Quill", "Tobias Wren", "Anouk Pell", "Ravi Thorn"]
    for index, author in enumerate(authors):
        extract_and_save(
            sqlite_database, f"https://example.org/{index}", build_column_page(f"Column {index}", author).encode()
        )
    assert run_query(tmp_path, "SELECT name FROM bylines WHERE url LIKE '%/3'") != [("Ravi Thorn",)]
    with open_console_tab(browser, tmp_path) as tab:
        for index in (1, 2):
            tab.goto(f"/review/{index}")
            tickets = tab.get_by_role("button", name="Tickets for")
            expect(tickets).to_have_attribute("data-label", "main")
            tickets.click()
            expect(tickets).to_have_attribute("data-label", "byline")
            tab.keyboard.press("4")
            for field in tab.get_by_label("Author", exact=True).all():
                field.fill("")
            tab.keyboard.press("Escape")
            tab.keyboard.press("a")
            tab.keyboard.type(authors[index - 1])
            tab.keyboard.press("Escape")
            tab.keyboard.press("c")
            expect(tab.get_by_role("status")).to_contain_text("Saved")
        with tab.expect_download() as download:
            tab.get_by_role("link", name="labelled dataset").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(tmp_path)
    labels = [json.loads(line) for line in (tmp_path / "labeled/labels.jsonl").read_text().splitlines()]
    assert [(label["labeled_by"], label["authors"]) for label in labels] == [("person", [name]) for name in authors[:2]]
    assert not any("Tickets" in label["text"] for label in labels)

    training_result = run_byline(tmp_path, "train", "labeled", "--output", "mine")
    assert training_result.returncode == 0 and "before" in training_result.stdout.lower(), training_result.stderr
    assert run_byline(tmp_path, "reextract", env={"BYLINE_MODELS": "mine"}).returncode == 0
    assert run_query(tmp_path, "SELECT name FROM bylines ORDER BY url") == [(author,) for author in authors]
