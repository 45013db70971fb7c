"""Explanation and labeling of the title and date candidates."""

import json

from _byline.extract.metadata import explain_metadata
from _byline.extract.training.labels.metadata import label_metadata_candidates
from tests.extract.metadata.pages import (
    HEADLINE,
    build_meta,
    build_page,
    build_test_document,
)


def test_explain_metadata_lists_selected_candidate_and_locations():
    html = build_page(dateline="Published 4 March 2021", head=build_meta("article:published_time", "2021-03-04"))
    explanation = json.loads(json.dumps(explain_metadata(build_test_document(html))))
    title, day = explanation["title"][0], explanation["published"][0]
    assert (title["chosen"], title["value"], title["places"]) == (True, HEADLINE, ["title:start", "h1"])
    assert (day["chosen"], day["value"]) == (True, "2021-03-04")
    assert [mention["place"] for mention in day["mentions"]] == ["meta:article:published_time", "div info"]


def test_label_metadata_candidates_marks_correct_candidates():
    labeled = label_metadata_candidates(
        build_test_document(build_page(dateline="4 March 2021")), {"title": HEADLINE, "published": "2021-03-04"}
    )
    titles, targets = labeled["title"]
    assert [title.text for title, target in zip(titles, targets, strict=True) if target] == [HEADLINE]
    assert labeled["date"][1] == [True]
