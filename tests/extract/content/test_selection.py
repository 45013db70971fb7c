import json

import pytest

from tests.extract.fixed_scores import extract_with_fixed_scores
from tests.extract.sample_article import (
    BODY,
    PARAGRAPHS,
    URL,
    build_client_rendered_html,
    build_html,
    extract_with_main_scores,
)


@pytest.mark.parametrize(("favor", "paragraph_count"), [("precision", 1), ("balanced", 2), ("recall", 3)])
def test_favor_sets_selection_threshold(favor, paragraph_count):
    extraction = extract_with_main_scores(
        build_html(), dict(zip(PARAGRAPHS, (0.95, 0.6, 0.13), strict=True)), favor=favor
    )
    assert extraction.page.text == "\n\n".join(PARAGRAPHS[:paragraph_count])


def test_selection_falls_back_to_json_ld_body():
    declared = json.dumps({"@type": "NewsArticle", "articleBody": "<p>Declared &amp; first.</p><p>Second.</p>"})
    result = extract_with_main_scores(
        build_html(head=f'<script type="application/ld+json">{declared}</script>'), {}
    ).page
    assert (result.text, result.text_source) == ("Declared & first.\n\nSecond.", "json_ld")


def test_density_fallback_excludes_cookie_notice():
    notice = f"<div class='cookie-consent'><p>{'We use cookies to measure visits and to sell adverts. ' * 12}</p></div>"
    result = extract_with_main_scores(build_html(after=notice), {}).page
    assert (result.text, result.text_source) == ("\n\n".join(PARAGRAPHS), "density")


def test_selection_falls_back_to_script_body():
    terms = "<p>These terms bind every user.</p><p>Liability is limited.</p>" * 20
    result = extract_with_fixed_scores(
        build_client_rendered_html(terms, BODY.replace("</p><p>", "</p>[[advert]]<p>")), URL
    ).page
    assert (result.text, result.text_source, result.flags) == ("\n\n".join(PARAGRAPHS), "script", ())
    assert result.kind == "article"
    assert (
        extract_with_fixed_scores(build_client_rendered_html(terms), URL).page.text,
        extract_with_fixed_scores(build_client_rendered_html(terms), URL).page.flags,
    ) == ("", ("javascript",))


@pytest.mark.parametrize(
    ("body", "text"),
    [("It holds where x<y for all.\nEnd.", "It holds where x<y for all.\n\nEnd."), ("<div>" * 2100 + "x</div>", "")],
    ids=["less than", "too deep"],
)
def test_json_ld_fallback_handles_invalid_markup(body, text):
    head = f'<script type="application/ld+json">{json.dumps({"articleBody": body})}</script>'
    assert extract_with_main_scores(build_html("", head=head), {}).page.text == text


def test_confident_short_text_prevents_density_fallback():
    flash = "The room stays open. More follows."
    assert (
        extract_with_main_scores(build_html(f"<p>{flash}</p>", f"<aside>{BODY}</aside>"), {flash: 1}).page.text == flash
    )
