"""Tests for reading declared author credits."""

import pytest

from _byline.extract.authors.declared import get_declared_credits
from _byline.extract.options import Hints
from tests.extract.authors.pages import ANN, build_article_json_ld, build_json_ld, build_page
from tests.extract.fixed_scores import build_fixed_document

NESTED_DEFINITION = {"@type": "WebPage", "about": {"member": [{"@id": "#ann", "name": ANN}]}}


def get_credits(head, hints=None):
    document = build_fixed_document(build_page(head=head), hints=hints)
    return [(credit.text, credit.origin) for credit in get_declared_credits(document)]


@pytest.mark.parametrize(
    ("head", "origin"),
    [
        (build_article_json_ld(ANN), "json_ld"),
        (build_article_json_ld({"givenName": "Annika", "familyName": "Rowntree"}), "json_ld"),
        (build_article_json_ld({"@type": "Role", "author": {"name": ANN}}), "json_ld"),
        (build_json_ld([{"@type": "Article", "author": {"@id": "#ann"}}, {"@id": "#ann", "name": ANN}]), "json_ld"),
        (build_article_json_ld({"@list": [{"name": ANN}]}), "json_ld"),
        (build_article_json_ld([{"@set": [ANN]}]), "json_ld"),
        (build_article_json_ld({"@value": ANN}), "json_ld"),
        (build_json_ld({"@type": "WebPage", "mainEntity": [{"@type": "Article", "author": ANN}]}), "json_ld"),
        (build_json_ld([{"@type": "Article", "author": "#ann"}, NESTED_DEFINITION]), "json_ld"),
        (build_json_ld([{"@type": "Article", "author": {"@id": "#ann"}}, NESTED_DEFINITION]), "json_ld"),
        (
            build_json_ld(
                [{"@type": "Article", "author": {"@type": "Role", "author": [{"@id": "#ann"}]}}, NESTED_DEFINITION]
            ),
            "json_ld",
        ),
        (
            build_article_json_ld(
                {"name": [{"@language": "ru", "@value": "Анника Раунтри"}, {"@language": "en-GB", "@value": ANN}]}
            ),
            "json_ld",
        ),
        (build_json_ld({"@type": "Person", "name": ANN}), "json_ld_other"),
        (f'<meta name="author" content="{ANN}">', "meta"),
        ('<meta name="citation_author" content="Rowntree, Annika">', "meta_other"),
        (f'<span itemprop="author" itemscope><meta itemprop="name" content="{ANN}"></span>', "meta_other"),
        (f'<meta name="twitter:label1" content="Written by"><meta name="twitter:data1" content="{ANN}">', "twitter"),
    ],
)
def test_get_declared_credits_returns_name_and_origin(head, origin):
    assert get_credits(head) == [(ANN, origin)]


def test_get_declared_credits_removes_email_address_from_feed_author():
    assert get_credits("", Hints(authors=(f"ann@quaypost.example ({ANN})",))) == [(f"({ANN})", "feed")]


@pytest.mark.parametrize(
    "head",
    [
        build_json_ld({"@type": "ImageObject", "author": {"name": ANN}}),
        build_json_ld([{"@type": "Person", "name": name} for name in (ANN, "Piet Hallam")]),
        build_json_ld({"@type": "Organization", "founder": {"@type": "Person", "name": ANN}}),
        build_json_ld({"@type": "Article", "@id": "#loop", "author": {"@id": "#loop"}}),
        build_json_ld({"@type": "FAQPage", "mainEntity": [{"@type": "Question", "author": ANN}]}),
        '<meta property="article:author" content="https://quaypost.example/ann">',
        *map(build_article_json_ld, (None, 7, [[]], {"name": 7}, {"@id": ["x"]}, {"@type": 3, "url": {}}, " ")),
    ],
)
def test_get_declared_credits_ignores_other_roles_and_malformed_values(head):
    assert get_credits(head) == []
