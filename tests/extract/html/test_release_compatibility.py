"""Release 0.1 parsed with libxml2. It wrote the files in release-0.1/, for pages whose HTML5 tree differs."""

import json
from pathlib import Path

import pytest

from _byline.crawler.store.review.block_labels import get_corrected_blocks
from _byline.extract.document import COMMENT
from _byline.extract.evaluation.dataset import load_examples
from _byline.extract.inference.adapters import compute_logit_offsets, get_block_indicators, load_adapters
from _byline.extract.options import Options
from _byline.extract.training.labels.targets import build_block_targets
from tests.extract.fixed_scores import extract_with_fixed_scores

DIRECTORY = Path(__file__).with_name("release-0.1")

pytestmark = pytest.mark.parametrize("example", load_examples(DIRECTORY), ids=lambda example: example.site)


def find_corrected_blocks(dom):
    """Return the blocks that were corrected to main, comment and boilerplate. The first two have the same text."""
    blocks = [block for block, text in enumerate(dom.block_texts) if text == "19"]
    return *blocks, next(block for block, text in enumerate(dom.block_texts) if text.startswith("Crews"))


def test_stored_correction_labels_same_blocks(example):
    corrections = json.loads((DIRECTORY / "corrections.json").read_text(encoding="utf-8"))
    result = extract_with_fixed_scores(example.read_html())
    blocks = get_corrected_blocks(result, corrections[example.site.replace(".example", ".html")])
    labels = [blocks[block].label for block in find_corrected_blocks(result.document.dom)]
    assert labels == ["main", "comment", "boilerplate"]


def test_labeled_directory_labels_same_blocks(example):
    document = extract_with_fixed_scores(example.read_html()).document
    targets = build_block_targets(document.dom, document.features, example.resolve_labels(document.dom))
    main, comment, boilerplate = find_corrected_blocks(document.dom)
    assert set(targets.main.tolist()) == {0, 1}
    assert targets.main[[main, comment, boilerplate]].tolist() == [1, 0, 0]
    assert targets.allowed_labels[:, COMMENT].nonzero()[0].tolist() == [comment]


def test_adapter_shifts_same_blocks(example):
    adapter = load_adapters(DIRECTORY / "adapters.json")[example.site]
    dom = extract_with_fixed_scores(example.read_html()).document.dom
    _, comment, boilerplate = find_corrected_blocks(dom)
    assert compute_logit_offsets(adapter["comment"], [get_block_indicators(dom, comment)])[0] > 3
    assert compute_logit_offsets(adapter["main"], [get_block_indicators(dom, boilerplate)])[0] < -3


def test_selector_matches_source_tree(example):
    options = Options(selectors={"title": "//table/tr/td[2] | //table/form/tr/td[2] | //div[@class]/text()[1]"})
    assert extract_with_fixed_scores(example.read_html(), options=options).page.title == "19"
