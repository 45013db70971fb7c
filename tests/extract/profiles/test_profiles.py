import json

import pytest

from _byline.extract.page import Author
from _byline.extract.profiles import extract_profiles
from tests.extract.fixed_scores import build_fixed_document

BIO = "Ann Roe has covered ports and ferries since 2011."
ARTICLE = "<article><h1>Harbour reopens</h1><p>Ann Roe saw the first ferry leave the harbour at dawn.</p></article>"


def extract_details(body, json_ld=None, names=("Ann Roe",), url="https://quaypost.example/story"):
    script = f'<script type="application/ld+json">{json.dumps(json_ld)}</script>' if json_ld else ""
    document = build_fixed_document(f"<html><head>{script}</head><body>{body}</body></html>", url)
    authors = [Author(name=name, source="byline", confidence=0.9) for name in names]
    return {
        profile.name: [(detail.field, detail.value, detail.source) for detail in profile.details]
        for profile in extract_profiles(document, authors)
    }


def test_json_ld_details_exclude_other_people_and_publisher_accounts():
    person = {
        "@type": "Person",
        "@id": "#ann",
        "name": "Ann Roe",
        "jobTitle": ["Port reporter"],
        "contactPoint": {"email": "mailto:Ann@quaypost.example"},
        "sameAs": ["https://x.com/aroe", "https://x.com/quaypost", "https://facebook.com/qp", "javascript:x", 7],
        "description": f"<p>{BIO}</p>",
    }
    graph = [
        {"@type": "NewsArticle", "author": {"@id": "#ann"}, "publisher": {"sameAs": "https://facebook.com/qp"}},
        {"@type": "Person", "name": "Bo Li", "jobTitle": "Editor"},
        person,
    ]
    assert extract_details(ARTICLE, {"@graph": graph}) == {
        "Ann Roe": [
            ("job_title", "Port reporter", "json_ld"),
            ("email", "ann@quaypost.example", "json_ld"),
            ("same_as", "https://x.com/aroe", "json_ld"),
            ("bio", BIO, "json_ld"),
        ]
    }


def test_each_author_gets_the_details_of_their_own_box():
    boxes = f"""<div class="authors">
      <div class="author-box"><h3>Ann Roe</h3><p>Staff Writer</p><p>{BIO}</p>
        <a href="https://twitter.com/intent/user?screen_name=aroe">Follow</a>
        <a href="https://twitter.com/intent/tweet?text=x">Share</a><a href="mailto:tips@quaypost.example">Tips</a></div>
      <div class="author-box"><h3>Bo Li</h3><a href="mailto:bo@quaypost.example">Write</a></div></div>"""
    assert extract_details(ARTICLE + boxes, names=("Ann Roe", "Bo Li")) == {
        "Ann Roe": [
            ("same_as", "https://twitter.com/aroe", "author_box"),
            ("job_title", "Staff Writer", "author_box"),
            ("bio", BIO, "author_box"),
        ],
        "Bo Li": [("email", "bo@quaypost.example", "author_box")],
    }


@pytest.mark.parametrize(
    "markup",
    [
        '<p class="byline">By Ann Roe, 4 March 2026, 09:30. Updated 5 March 2026, 10:00.</p>',
        '<div class="byline"><p class="author">Ann Roe</p><p>Edited by <a href="https://x.com/bo">Bo</a></p></div>',
        '<p>Ann Roe</p><footer><a href="https://x.com/someone">Follow us</a></footer>',
    ],
)
def test_nothing_is_guessed_from_other_markup(markup):
    assert extract_details(ARTICLE + markup) == {}


def test_profile_page_has_a_subject_without_its_article_list():
    body = f"""<h1>Author: Ann Roe</h1><p>{BIO}</p>
      <h2><a href="/story">Harbour reopens</a></h2><p>The first ferry left the harbour at dawn today.</p>"""
    assert extract_details(body, names=(), url="https://quaypost.example/author/ann-roe/") == {
        "Ann Roe": [("bio", BIO, "profile_page")]
    }
    assert extract_details(body, names=(), url="https://quaypost.example/tag/ann-roe/") == {}
