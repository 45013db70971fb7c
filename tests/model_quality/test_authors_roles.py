"""Separation of authors from other named people by label, markup and position, with the shipped models."""

import pytest

from tests.extract.authors.pages import ANN, BY_ANN, build_article_json_ld, build_json_ld, extract_author_names

COLIN = "Colin Draycott"


@pytest.mark.parametrize(
    ("language", "credit"),
    [
        ("de", "Fachlich geprüft von Dr. med. Jost Ammerling"),
        ("de", "Übersetzung Sarah Ammerling, 12.12.22"),
        ("de", "Verantwortlich: Dr. Jost Ammerling, Chefredakteur"),
        ("fr", "Relu et validé par le Dr Anselme Trébuchet"),
        ("es", "Revisado por la Dra. Nerea Valdecasas"),
        ("it", "Traduzione a cura di Ermete Pizzigoni"),
        ("nl", "Vertaald uit het Engels door Gijsbert Kloosterboer"),
        ("sv", "Redaktör: Torbjörn Sjökvist"),
        ("pl", "Przełożył Mieszko Pawlicki"),
        ("ru", "Перевод с английского: Тимофей Раздобреев"),
        ("ar", "مراجعة: د. عدنان الطرابلسي"),
        ("en", f"Hero image by {COLIN}"),
        ("en", f"Editor : {COLIN}"),
        ("en", f"{COLIN}, translator"),
        ("en", f"Copyright: {COLIN}"),
        ("en", f'<span class="photo-credit">{COLIN}</span>'),
        ("en", f'<a class="reviewer" href="/people/cd">{COLIN}</a>'),
    ],
)
def test_other_role_credit_is_rejected(language, credit):
    assert extract_author_names(language, top=f'<p class="byline">{credit}</p>') == []


@pytest.mark.parametrize(
    ("language", "byline"),
    [
        ("de", f"Von {ANN} (Text) und {COLIN} (Fotos)"),
        ("de", f"Von {ANN}, Ressortleiterin Lokales"),
        ("it", f"di {ANN}, caporedattrice"),
        ("en", f"By {ANN}, Bristol"),
        ("en", f"By {ANN}, Sr. Director of Operations"),
        ("en", f'<span class="author">{ANN}</span> <span class="photographer">{COLIN}</span>'),
    ],
)
def test_text_after_name_is_not_coauthor(language, byline):
    assert extract_author_names(language, top=f'<p class="byline">{byline}</p>') == [ANN]


@pytest.mark.parametrize(
    "below",
    [
        f'<div id="comments"><div><span class="author">{COLIN}</span> 12.03.2024<p>About time.</p></div></div>',
        f'<section><div><a href="/a/1">Library opens late on Fridays</a><p>By {COLIN}</p></div></section>',
        f'<div><a href="/a/2">Next: Five walks for a wet Sunday by {COLIN}</a></div>',
    ],
    ids=["comment", "teaser", "link"],
)
def test_name_in_single_comment_or_teaser_is_rejected(below):
    assert extract_author_names(bottom=below) == []


def test_linked_headline_prefix_is_not_name():
    assert (
        extract_author_names(
            "zh", top='<ul><li><a href="/a/1">云溪古镇秋茶开采 茶农收入有望增两成</a><span>10-12</span></li></ul>'
        )
        == []
    )


def test_correspondent_class_is_not_comment_markup():
    assert extract_author_names(bottom=f'<p class="correspondent">By {ANN}</p>') == [ANN]


@pytest.mark.parametrize("account", ["Super User", "wp-user", "content.manager", "cms", "webteam_01"])
def test_cms_account_is_rejected(account):
    assert (
        extract_author_names(
            head=build_article_json_ld({"name": account}), top=f'<p class="byline">Posted by {account}</p>'
        )
        == []
    )


@pytest.mark.parametrize(
    "work", [{"@type": "ImageObject", "creator": {"@id": "#cd"}}, {"@type": "WebPage", "reviewedBy": {"@id": "#cd"}}]
)
def test_declared_person_in_other_role_is_rejected(work):
    assert (
        extract_author_names(head=build_json_ld({"@graph": [work, {"@type": "Person", "@id": "#cd", "name": COLIN}]}))
        == []
    )


def test_account_name_merges_with_full_name():
    assert extract_author_names(head=build_article_json_ld({"name": "annika.rowntree"}), top=BY_ANN) == [ANN]


def test_agency_is_extracted_as_coauthor():
    assert extract_author_names(top=f'<p class="byline">By {ANN} and Reuters</p>') == [ANN, "Reuters"]
    assert extract_author_names(
        head=build_article_json_ld([{"name": ANN}, {"@type": "Organization", "name": "dpa"}])
    ) == [ANN, "dpa"]


@pytest.mark.parametrize(
    "sentence",
    [
        f"A report by {COLIN}, the county surveyor, reached the same conclusion.",
        f"The study was written by {COLIN} and Sue Marsh of the university in town.",
    ],
)
def test_author_of_cited_work_is_rejected(sentence):
    assert extract_author_names(ending=f"</p><p>{sentence}") == []


def test_tag_link_next_to_byline_is_rejected():
    assert extract_author_names(top=f'<p class="meta">{ANN} <a rel="tag" href="/t/1">{COLIN}</a></p>') == [ANN]


def test_newsroom_name_is_dropped_when_person_is_credited():
    assert extract_author_names(
        "de", head=build_article_json_ld([{"name": ANN}, {"name": "Redaktion"}]), top=f"<p>von {ANN}, Redaktion</p>"
    ) == [ANN]


def test_teaser_coauthor_is_rejected():
    teaser = f'<div><a href="/a">Ferry timetable changes once again</a><p class="byline">By {COLIN} and {ANN}</p></div>'
    assert extract_author_names(top=BY_ANN, side=teaser) == [ANN]


def test_declared_author_of_other_article_is_ignored():
    own = {"@type": "NewsArticle", "headline": "Harbour wall to be rebuilt before winter", "author": {"name": ANN}}
    other = {"@type": "NewsArticle", "headline": "Ferry timetable changes", "author": {"name": COLIN}}
    assert extract_author_names(head=build_json_ld([other, own])) == [ANN]
