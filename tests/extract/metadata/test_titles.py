"""Title candidates and selection, with fixed scores."""

import pytest

from _byline.extract.metadata import explain_metadata
from tests.extract.metadata.pages import (
    HEADLINE,
    URL,
    build_meta,
    build_page,
    build_test_document,
    extract_html,
    extract_test_page,
)

TITLE_LAYOUTS = [
    {},
    {"heading": ""},
    {"heading": "", "title": f"Wexcombe Post: {HEADLINE}"},
    {"heading": "", "title": f"Wexcombe Post » Local » {HEADLINE}"},
    {"heading": "", "title": f"{HEADLINE} - Local - Wexcombe Post"},
    {
        "heading": "",
        "head": build_meta("og:title", f"{HEADLINE} | Wexcombe Post") + build_meta("og:site_name", "Wexcombe Post"),
    },
    {"heading": "", "title": f"Wexcombe Post > Local > {HEADLINE}"},
    {"heading": "", "title": f"{HEADLINE} (Wexcombe Post)"},
    {"heading": "", "title": f"[Wexcombe Post] {HEADLINE}"},
    {"heading": "", "title": f"{HEADLINE}_Wexcombe Post"},
    {"heading": f"<h1>{HEADLINE} | Wexcombe Post</h1>"},
    {"title": "Wexcombe Post", "heading": f"<p><b>{HEADLINE}</b></p>"},
    {"title": "Wexcombe Post"},
    {"title": "Wexcombe Post", "head": build_meta("og:title", "Wexcombe Post")},
    {"title": "Wexcombe Post", "top": "<h1>Wexcombe Post</h1>", "heading": f"<h2>{HEADLINE}</h2>"},
    {"title": f"{HEADLINE[:25]}... | Wexcombe Post"},
    {"heading": f'<h1>{HEADLINE}<a href="#top">¶</a></h1>'},
    {"title": "Wexcombe Post", "heading": f'<h1><span class="sr-only">Headline: </span>{HEADLINE}</h1>'},
    {"title": "Wexcombe Post", "heading": f"<h1>{HEADLINE} <button>Copy link</button></h1>"},
    {"title": "Wexcombe Post", "heading": f'<div class="headline">{HEADLINE}</div>'},
    {"heading": "", "title": f"{HEADLINE} -"},
    {"title": f"{HEADLINE} - The Book of Cranes", "heading": f"<h1>The Book of Cranes</h1><h2>{HEADLINE}</h2>"},
    {"heading": f"<h1>{HEADLINE.upper()}</h1>"},
]


@pytest.mark.parametrize("slots", TITLE_LAYOUTS)
def test_headline_without_site_name_is_a_candidate(slots):
    document = build_test_document(build_page(**slots), URL)
    assert HEADLINE in [row["value"] for row in explain_metadata(document)["title"]]


@pytest.mark.parametrize(("feature", "expected"), [("is_top_heading", HEADLINE), ("source_title", "Crane moved")])
def test_title_ranker_decides_when_sources_disagree(feature, expected):
    html = build_page(title="Crane moved")
    assert extract_html(html, rankers={"title": lambda row: 0.9 if row[feature] else 0.1}).title == expected


def test_consensus_title_skips_ranker():
    assert extract_html(build_page(), rankers={"title": lambda row: pytest.fail("The ranker ran")}).title == HEADLINE


@pytest.mark.parametrize(("path", "expected"), [("/", True), ("/index.html", True), ("/?p=7", False), ("/a", False)])
def test_site_name_is_a_candidate_only_on_home_page(path, expected):
    document = build_test_document(build_page(), f"https://post.example.com{path}")
    assert ("Wexcombe Post" in [row["value"] for row in explain_metadata(document)["title"]]) == expected


def test_title_keeps_dash_inside_headline():
    headline = "Crane is moved - and the harbour looks bare"
    assert extract_test_page(title=f"{headline} - Wexcombe Post", heading=f"<h1>{headline}</h1>").title == headline


def test_title_decodes_double_escaped_entities():
    assert (
        extract_test_page(title="Cranes &amp; coal | Post", heading="<h1>Cranes &amp;#x26; coal</h1>").title
        == "Cranes & coal"
    )


def test_title_separates_inline_subtitle_with_space():
    heading = "<h1>The crane<span>Two winters of work</span></h1>"
    assert (
        extract_test_page(title="The crane Two winters of work", heading=heading).title
        == "The crane Two winters of work"
    )
