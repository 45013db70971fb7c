"""User-defined CSS and XPath selectors."""

import pytest

from _byline.extract.errors import ExtractionError
from _byline.extract.metadata import validate_selectors
from _byline.extract.options import Options
from tests.extract.metadata.pages import build_meta, build_page, extract_html


def test_selectors_override_model_output():
    extra = """<div class="x"><b>Other title</b> tail <i>By Ana Ruiz and Bo Li</i>
    <time datetime="2020-02-03">then</time><u>4 May 2020</u><ul><li>one</li><li>two</li></ul></div>"""
    selectors = {
        "title": ".x b",
        "authors": ".x i::text",
        "published": "//div[@class='x']/time",
        "modified": "string(//u)",
        "tags": ".x li",
        "text": ".x ul, .x li",
        "section": ".absent",
    }
    result = extract_html(
        build_page(after=extra, head=build_meta("article:section", "Local")), options=Options(selectors=selectors)
    )
    assert (result.title, result.published, result.modified) == ("Other title", "2020-02-03", "2020-05-04")
    assert [(author.name, author.source) for author in result.authors] == [
        ("Ana Ruiz", "selector"),
        ("Bo Li", "selector"),
    ]
    assert (result.tags, result.text, result.text_source, result.section) == (
        ("one", "two"),
        "one\n\ntwo",
        "selector",
        "Local",
    )


@pytest.mark.parametrize("selector", ["div[", "//div[", "a::bogus", "", "//a[nope()]"])
def test_invalid_selector_error_names_field(selector):
    with pytest.raises(ExtractionError, match="selector for title"):
        extract_html(build_page(), options=Options(selectors={"title": selector}))


def test_validate_selectors_rejects_invalid_css():
    with pytest.raises(ExtractionError, match=r"selector for text, 'p\[', is not valid CSS"):
        validate_selectors({"title": "h1::text", "text": "p["})
