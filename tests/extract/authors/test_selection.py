"""Tests for author selection and author records, with fixed scores."""

import pytest

from _byline.extract.authors import explain_authors, extract_authors
from tests.extract.authors.pages import ANN, BY_ANN, build_article_json_ld, build_json_ld, build_page
from tests.extract.fixed_scores import build_fixed_document

URL = "https://quaypost.example/news/harbour-wall"


def build_document(get_probability=lambda row: 0.9, **parts):
    """Return a page in which `get_probability` maps a candidate's features to its ranker probability."""
    return build_fixed_document(build_page(**parts), URL, byline=[f"By {ANN}"], rankers={"authors": get_probability})


def get_authors(document):
    return extract_authors(document, title=None, site_name="Quay Post")


def get_names(document):
    return [author.name for author in get_authors(document)]


@pytest.mark.parametrize(("probability", "expected"), [(0.29, []), (0.31, [ANN])])
def test_author_requires_threshold(probability, expected):
    head = build_json_ld({"@type": "Article", "author": ANN})
    assert get_names(build_document(lambda row: probability, head=head)) == expected


@pytest.mark.parametrize(("probability", "expected"), [(0.59, [ANN]), (0.61, ["Piet Hallam", ANN])])
def test_unlisted_second_author_requires_separate_credit_threshold(probability, expected):
    head = '<meta name="author" content="Piet Hallam">'
    assert get_names(build_document(lambda row: 0.9 if row["cued"] else probability, head=head, top=BY_ANN)) == expected


def test_visible_order_overrides_declared_order():
    head = build_article_json_ld([{"name": "Piet Hallam"}, {"name": ANN}])
    document = build_document(head=head, top=f'<p class="byline">By {ANN} and Piet Hallam</p>')
    assert get_names(document) == [ANN, "Piet Hallam"]


@pytest.mark.parametrize("declared", [ANN.upper(), "annika.rowntree", "arowntree"])
def test_declared_spelling_merges_with_visible_name(declared):
    assert get_names(build_document(head=build_article_json_ld(declared), top=BY_ANN)) == [ANN]


@pytest.mark.parametrize("declared", [{"@type": "Organization", "name": "Quay Post"}, "Redaktion"])
def test_publisher_is_dropped_when_person_is_credited(declared):
    assert get_names(build_document(head=build_article_json_ld(declared), top=BY_ANN)) == [ANN]


def test_publisher_is_kept_when_nobody_else_is_credited():
    assert get_names(build_document(head=build_article_json_ld({"@type": "Organization", "name": "Quay Post"}))) == [
        "Quay Post"
    ]


def test_declared_transliteration_merges_with_visible_name():
    (author,) = get_authors(build_document(head=build_article_json_ld("Анника Роунтри"), top=BY_ANN))
    assert (author.name, author.source) == (ANN, "json_ld")


def test_name_declared_in_two_scripts_is_one_author():
    assert get_names(build_document(head=build_article_json_ld(["Ivan Petrov", "Иван Петров"]))) == ["Ivan Petrov"]


@pytest.mark.parametrize(
    ("href", "expected"),
    [("/staff/ann", "https://quaypost.example/staff/ann"), ("mailto:a@quaypost.example", None), ("#bio", None)],
)
def test_author_record_has_profile_url_only_for_http_link(href, expected):
    (author,) = get_authors(build_document(top=f'<p class="byline">By <a href="{href}">{ANN}</a></p>'))
    assert (author.kind, author.url, author.source, author.confidence) == ("person", expected, "byline", 0.9)


def test_explain_authors_sorts_candidates_by_probability():
    head = '<meta name="author" content="Quay Post">'
    document = build_document(lambda row: 0.9 if row["cued"] else 0.2, head=head, top=BY_ANN)
    explanation = explain_authors(document, title=None, site_name=None)
    assert [(entry["name"], entry["chosen"]) for entry in explanation] == [(ANN, True), ("Quay Post", False)]
