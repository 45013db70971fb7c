"""Site name, description, section, tags and canonical URL."""

import json

import pytest

from tests.extract.metadata.pages import (
    BODY,
    HEADLINE,
    build_json_ld,
    build_meta,
    extract_test_page,
)


def test_fields_are_read_from_meta_tags():
    head = (
        build_meta("og:site_name", "The Post")
        + build_meta("og:description", "Steam &amp;amp; rust.")
        + build_meta("article:section", "Local")
    )
    head += (
        build_meta("article:tag", "Cranes")
        + build_meta("article:tag", "museum, cranes")
        + '<link rel="canonical" href="/crane">'
    )
    result = extract_test_page(head=head)
    assert (result.site_name, result.description, result.section) == ("The Post", "Steam & rust.", "Local")
    assert (result.tags, result.canonical_url) == (("Cranes", "museum"), "https://post.example.com/crane")


def test_fields_are_read_from_json_ld_and_links():
    breadcrumbs = [{"name": name} for name in ("Home", "Heritage", HEADLINE)]
    graph = [
        {"@type": "NewsArticle", "publisher": {"name": "Post"}},
        {"@type": "BreadcrumbList", "itemListElement": breadcrumbs},
    ]
    result = extract_test_page(
        head=build_json_ld(json.dumps({"@graph": graph})), body=BODY + '<a rel="tag" href="/t/1">Steam</a>'
    )
    assert (result.site_name, result.section, result.tags) == ("Post", "Heritage", ("Steam",))


def test_fields_fall_back_to_visible_elements():
    breadcrumb_html = '<div class="breadcrumbs"><a href="/">Home</a> › <a href="/heritage/">Heritage</a> › Crane</div>'
    tags = '<div class="tags">Tags: <a href="/tag/steam">Steam</a>, <a href="/tag/coal">Coal</a></div>'
    result = extract_test_page(title="Wexcombe Post", heading=f"{breadcrumb_html}<h1>{HEADLINE}</h1>", after=tags)
    assert (result.site_name, result.section, result.tags) == ("Wexcombe Post", "Heritage", ("Steam", "Coal"))


@pytest.mark.parametrize("value", [None, 7, [], [[{}]], {"name": {"name": 1}}, True])
def test_json_ld_with_invalid_types_is_ignored(value):
    keys = "headline name datePublished dateModified publisher keywords articleSection description mainEntity"
    items = [
        {"@type": kind, **dict.fromkeys([*keys.split(), "itemListElement"], value)}
        for kind in ("Article", "BreadcrumbList")
    ]
    result = extract_test_page(head=build_json_ld(json.dumps(items)))
    assert (result.title, result.published, result.tags, result.site_name) == (HEADLINE, None, (), "Wexcombe Post")
