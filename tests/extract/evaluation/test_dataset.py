import json

import pytest

from _byline.extract import Author, ExtractionError, Page
from _byline.extract.evaluation.dataset import load_examples
from _byline.extract.evaluation.metrics import aggregate_metrics, count_page_matches
from _byline.extract.training.labels.alignment import align_blocks

ROWS = [{"file": "html/a.html", "authors": ["Zoë Park"]}, {"file": "html/b.html", "url": "https://example.org/b"}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES).encode(),
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        "\r".join(LINES).encode("utf-16"),
        "\n".join(LINES).replace('"file"', '"title": null, "File"').encode(),
    ],
    ids=["clean", "bom crlf", "utf-16", "case and null"],
)
def test_load_examples_accepts_encoding_and_newline_variants(tmp_path, content):
    (tmp_path / "labels.jsonl").write_bytes(content)
    assert [example.labels for example in load_examples(tmp_path)] == ROWS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "line 2"),
        ('{"url": "x"}', '"file" is missing'),
        ('{"file": "a", "authors": "Ann"}', "must be a list"),
        ('{"file": "a", "published": "01/04/2027"}', "is ambiguous"),
        ('{"file": "a", "published": "soon"}', "must be a date"),
        ('{"file": "a", "kind": "story"}', "must be one of"),
    ],
)
def test_load_examples_reports_invalid_line(tmp_path, line, message):
    (tmp_path / "labels.jsonl").write_text(f"{LINES[1]}\n{line}")
    with pytest.raises(ExtractionError, match=message):
        load_examples(tmp_path)


@pytest.mark.parametrize("date", ["4 Jan 2027", "January 4, 2027", "04.01.2027", "2027/1/4", " 2027-01-04"])
def test_load_examples_normalizes_date_and_kind(tmp_path, date):
    (tmp_path / "labels.jsonl").write_text(json.dumps({"file": "a", "published": date, "kind": " Article"}))
    assert load_examples(tmp_path)[0].labels == {"file": "a", "published": "2027-01-04", "kind": "article"}


def test_aggregate_metrics_combines_page_counts():
    author = Author(name="Dr. ZOE  Park", source="byline", confidence=1)
    first = count_page_matches(
        {"authors": ["Zoë Park", "Li Wei"], "text": "a b c d"}, Page(authors=(author,), text="A b")
    )
    second = count_page_matches(
        {"authors": [], "published": "2024-03-05"}, Page(authors=(author,), published="2024-03-05T09")
    )
    assert aggregate_metrics([first, second]) == pytest.approx(
        {"author": 0.5, "author_named": 2 / 3, "date": 1, "word": 2 / 3, "shingle": 0}
    )


def test_align_blocks_prefers_article_heading_to_menu_entry():
    paragraph = "Stir the oats into the milk and leave them overnight."
    blocks = ["Recipes", "Contact", "About us", "Recipes", paragraph, "Share"]
    assert align_blocks(blocks, f"Recipes\n\n{paragraph}").tolist() == [0, 0, 0, 1, 1, 0]
