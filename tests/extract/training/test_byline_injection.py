"""Tests for page templates and generated credits, with fixed block scores."""

import random
from html import escape

import pytest

pytest.importorskip("faker", reason="needs the train extra")

from _byline.extract.training.augmentation.byline_injection import generate_credit_page
from _byline.extract.training.augmentation.bylines import BylineGenerator, load_languages
from _byline.extract.training.augmentation.page_templates import build_page_template
from tests.extract.authors.pages import ANN, ARTICLES, BY_ANN, build_page
from tests.extract.fixed_scores import build_fixed_document


@pytest.fixture
def template():
    html = build_page(head=f'<meta name="author" content="{ANN}">', top=BY_ANN)
    return build_page_template(build_fixed_document(html, byline=[f"By {ANN}"]), [ANN])


def test_template_keeps_text_and_fills_slots_in_order(template):
    slots = {"byline": "By Bo Li", "opening": "Oslo: ", "below": "<p>Share</p>"}
    texts = build_fixed_document(template.render(slots, "en", "Quay Post")).dom.block_texts
    title, first, second, third = ARTICLES["en"]
    start = texts.index(title)
    assert texts[start : start + 7] == [title, "By Bo Li", "2024-05-14", f"Oslo: {first}", second, third, "Share"]


def test_replace_text_keeps_markup_and_numbers(template):
    replaced = template.replace_text(BylineGenerator(load_languages()["ar"], random.Random(0)))
    assert replaced.parts[::2] == template.parts[::2]
    assert "2024-05-14" in replaced.parts
    assert "council" not in "".join(replaced.parts)


def test_generated_page_credits_only_generated_authors(template):
    pages = [generate_credit_page(template, "en", seed) for seed in range(40)]
    assert not any("Rowntree" in html for html, _ in pages)
    assert sum(bool(names) and escape(names[0]) in html for html, names in pages) > 20
    assert any(not names for _, names in pages)


def test_page_without_headline_has_no_template():
    assert build_page_template(build_fixed_document(build_page(), title=[]), [ANN]) is None
