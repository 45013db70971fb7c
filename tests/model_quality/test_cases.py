"""Regression pages, each for one class of bug reported against other extractors. They are excluded from training."""

from pathlib import Path

import pytest

from _byline.extract.evaluation.dataset import load_examples
from _byline.extract.pipeline import extract

CASES = load_examples(Path(__file__).parents[1] / "cases")
parametrize_cases = pytest.mark.parametrize("case", CASES, ids=lambda case: case.path.stem)


def extract_case(case):
    return extract(case.read_html(), case.url, content_type=case.content_type, include=["markdown"])


@parametrize_cases
def test_fields_match_case_labels(case):
    page, labels = extract_case(case), case.labels
    assert page.kind == "article"
    assert page.title == labels["title"]
    assert [author.name for author in page.authors] == labels["authors"]
    assert page.published[:10] == labels["published"]


@parametrize_cases
def test_text_matches_case_labels(case):
    page, labels = extract_case(case), case.labels
    text = " ".join(page.text.split())
    assert [snippet for snippet in labels["with"] if snippet not in text] == []
    assert [snippet for snippet in labels["without"] if snippet in text] == []
    assert [snippet for snippet in labels.get("markdown_with", ()) if snippet not in page.markdown] == []
    assert "\n".join(comment.text for comment in page.comments) == labels.get("comments", "")
    assert page.title not in page.text.splitlines()
