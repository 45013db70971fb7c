import gc
import json
import subprocess
import sys

import pytest

from _byline.extract import ExtractionError, Page, pipeline
from _byline.extract.html.parser import build_tree
from _byline.extract.pipeline import extract
from tests.extract.fixed_scores import extract_with_fixed_scores
from tests.extract.sample_article import (
    PARAGRAPHS,
    URL,
    build_html,
)


def test_extract_returns_same_serializable_page_for_bytes_and_str():
    result = extract(build_html().encode(), URL, include=["markdown"])
    assert result == extract(build_html(), URL, include=["markdown"])
    assert Page.from_dict(json.loads(json.dumps(result.to_dict()))) == result


@pytest.mark.parametrize("html", ["", b"", "   ", "<html></html>", b"\0\0"])
def test_extract_returns_empty_page_for_empty_input(html):
    assert extract(html) == Page()


def test_extract_assigns_kind_to_page_with_only_title():
    assert extract("<title>Which telescope for a beginner?</title><div id='app'></div>").kind is not None


def test_extract_rejects_unknown_option():
    with pytest.raises(ExtractionError, match="'markup': expected one of markdown"):
        extract(build_html(), include=["markup"])


def test_extract_leaves_garbage_collector_enabled(monkeypatch):
    states = []

    def record_state(*arguments, **keywords):
        states.append(gc.isenabled())
        return build_tree(*arguments, **keywords)

    monkeypatch.setattr(pipeline, "build_tree", record_state)
    extract(build_html())
    assert states == [True]


@pytest.mark.parametrize(("kind", "author_count"), [("article", 1), ("listing", 0), ("collection", 0)])
def test_extract_fields_omits_authors_of_listing(kind, author_count):
    html = build_html().replace("article>", "div>")
    page = extract_with_fixed_scores(html, URL, byline=["By Mara Quill", PARAGRAPHS[2]], kind=kind).page
    assert (page.kind, len(page.authors)) == (kind, author_count)


def test_inference_imports_no_evaluation_or_training_module():
    script = "import sys, byline; byline.extract('<p>Text.</p>'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if "extract.evaluation" in name or "extract.training" in name] == []
