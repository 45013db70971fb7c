"""Author selection and author fields with the shipped models."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract.explain import explain_fields
from _byline.extract.options import Hints
from _byline.extract.pipeline import extract, extract_page
from tests.extract.authors.pages import (
    ANN,
    ARTICLES,
    BY_ANN,
    build_article_json_ld,
    build_json_ld,
    build_page,
    extract_author_names,
    extract_page_authors,
)


@pytest.mark.parametrize(
    "byline",
    [
        f"By {ANN}, Senior Political Correspondent",
        f"By {ANN} in Aberdeen",
        f"{ANN} | Staff Writer",
        f"Written by Dr. {ANN}, PhD",
        f"Posted on May 14, 2024 by {ANN} in Local News",
        f"By {ANN} May 14, 2024 at 9:30 am",
        f"By {ANN} for Quay Post",
        f"By {ANN} (@arowntree)",
        f"By {ANN} arowntree@quaypost.example",
        f"By our transport editor {ANN}",
        f"Words and photographs by {ANN}",
        f"By {ANN} | Photographs by Colin Draycott",
        f"By {ANN}. Translated by Colin Draycott",
        f"Written by {ANN} · Medically reviewed by Colin Draycott, MD · Fact checked by Sue Marsh",
        f"<span>By</span><span>{ANN}</span><span>Reporter</span><span>3 min read</span>",
        f'By <a href="/p/1">{ANN}</a> <a href="mailto:a@quaypost.example">Email Me</a> <a href="/f">Follow</a>',
        f"<div>Written by</div><div>{ANN}</div><div>Reviewed by</div><div>Colin Draycott</div>",
        "By Anni\xadka Rown\xadtree",
    ],
)
def test_byline_yields_name_without_surrounding_text(byline):
    assert extract_author_names(top=f'<div class="byline">{byline}</div>') == [ANN]


@pytest.mark.parametrize(
    "expected",
    [
        ["Ludo van den Broeck", "Mary-Kate O'Halloran", "J. R. Whitcombe"],
        ["Zoe Abara", "Piet Hallam", "Ines Marlow", "Kofi Brandt", "Yuki Sorensen", "Omar Tell"],
        ["Walter Pruitt Jr.", "Li Wei"],
    ],
)
def test_multiple_authors_are_split_in_order(expected):
    assert (
        extract_author_names(top=f'<p class="byline">By {", ".join(expected[:-1])} and {expected[-1]}</p>') == expected
    )


def test_visible_order_overrides_declared_order():
    head = build_article_json_ld([{"name": "Piet Hallam"}, {"name": ANN}])
    assert extract_author_names(head=head, top=f'<p class="byline">By {ANN} and Piet Hallam</p>') == [
        ANN,
        "Piet Hallam",
    ]


@pytest.mark.parametrize(
    ("head", "source"),
    [
        (build_article_json_ld(ANN), "json_ld"),
        (build_article_json_ld({"@type": "Person", "name": f"By {ANN}, Staff Writer"}), "json_ld"),
        (build_article_json_ld({"@type": "Person", "givenName": "Annika", "familyName": "Rowntree"}), "json_ld"),
        (
            build_json_ld(
                {
                    "@graph": [
                        {"@type": "Person", "@id": "#founder", "name": "Colin Draycott"},
                        {"@type": "Article", "author": {"@id": "#ann"}},
                        {"@type": "Person", "@id": "#ann", "name": ANN},
                    ]
                }
            ),
            "json_ld",
        ),
        (build_json_ld([{"@type": "Article", "author": {"@id": "#ann"}}, {"@id": "#ann", "name": ANN}]), "json_ld"),
        (build_article_json_ld({"@type": "Role", "roleName": "writer", "author": {"name": ANN}}), "json_ld"),
        (build_json_ld({"@type": "WebPage", "mainEntity": {"@type": "Article", "author": {"name": ANN}}}), "json_ld"),
        (build_json_ld(f'{{"@type": "Article", "headline": "a\nb", "author": {{"name": "{ANN}",}},}}'), "json_ld"),
        (build_json_ld(f'{{"@type": "Article", "headline": "a "b" c", "author": {{"name": "{ANN}"}}}}'), "json_ld"),
        (
            build_json_ld(f'{{"@type": "Article", "author": [{{"@type": "Person", "name": "{ANN}"}}], "articleB'),
            "json_ld",
        ),
        (f'<meta name="author" content="{ANN}">', "meta"),
        (f'<meta property="article:author" content="{ANN}">', "meta"),
        ('<meta name="citation_author" content="Rowntree, Annika">', "meta"),
        (f'<span itemprop="author" itemscope><meta itemprop="name" content="{ANN}"></span>', "meta"),
    ],
)
def test_declared_author_is_extracted_with_source(head, source):
    assert [(author.name, author.source) for author in extract_page_authors(head=head)] == [(ANN, source)]


def test_chinese_json_ld_name_starts_with_family_name():
    assert extract_author_names("zh", head=build_article_json_ld({"givenName": "晓棠", "familyName": "罗"})) == [
        "罗晓棠"
    ]


def test_visible_microdata_author_is_extracted():
    assert extract_author_names(top=f'<div itemprop="author" itemscope><span itemprop="name">{ANN}</span></div>') == [
        ANN
    ]


def test_feed_author_is_extracted():
    extracted = extract_page(build_page(), hints=Hints(authors=(f"arowntree@quaypost.example ({ANN})",))).page.authors
    assert [(author.name, author.source) for author in extracted] == [(ANN, "feed")]


def test_sidebar_byline_is_extracted():
    assert extract_author_names(
        side=f'<div class="author-card"><h4>Written by</h4><a href="/authors/ar">{ANN}</a></div>'
    ) == [ANN]


def test_spellings_merge_into_mixed_case_name():
    assert extract_author_names(head=build_article_json_ld(ANN), top=f'<p class="byline">BY {ANN.upper()}</p>') == [ANN]


TEASERS = "<h3>Most read</h3>" + "".join(
    f'<div class="card"><a href="/a/{n}">Library opens late on Fridays</a><p class="byline">By {name}</p></div>'
    for n, name in enumerate(["Colin Draycott", "Sue Marsh", "Piet Hallam"])
)
COMMENTS = """<section id="comments"><h2>1 comment</h2><ol class="comment-list"><li class="comment">
<div class="comment-author">Colin Draycott says:</div>
<p>About time, the wall has been a danger for years.</p></li></ol></section>"""
NOT_AUTHORS = {
    "teasers": {"side": TEASERS},
    "teasers below": {"bottom": f'<div class="related">{TEASERS}</div>'},
    "commenter": {"bottom": COMMENTS},
    "unmarked commenter": {"bottom": "<h3>Reader comments (1)</h3><div><b>Colin Draycott</b></div><p>About time.</p>"},
    "account with a number": {"head": '<meta name="author" content="wp_editor01">'},
    "photographer": {
        "top": '<figure><img src="a.jpg"><figcaption>The wall. Photo: Colin Draycott</figcaption></figure>'
    },
    "reviewer": {"top": '<p class="byline">Reviewed by <a href="/author/cd">Colin Draycott</a></p>'},
    "translator": {"bottom": '<p class="author">Translated by Colin Draycott</p>'},
    "quoted": {"bottom": "<blockquote><p>It will hold.</p><cite>Colin Draycott, harbour master</cite></blockquote>"},
    "account": {
        "head": '<meta name="author" content="admin">' + build_article_json_ld({"@type": "Person", "name": "webmaster"})
    },
    "picture's author": {"head": build_json_ld({"@type": "ImageObject", "author": {"name": "Colin Draycott"}})},
    "staff list": {"head": build_json_ld([{"@type": "Person", "name": name} for name in ("Sue Marsh", "Piet Hallam")])},
    "founder": {
        "head": build_json_ld({"@type": "Organization", "founder": {"@type": "Person", "name": "Colin Draycott"}})
    },
}


@pytest.mark.parametrize("kind", NOT_AUTHORS)
def test_non_author_name_is_rejected(kind):
    parts = NOT_AUTHORS[kind]
    assert extract_author_names(**parts) == []
    assert extract_author_names(**parts | {"top": BY_ANN + parts.get("top", "")}) == [ANN]


@pytest.mark.parametrize(
    "head",
    [
        '<meta name="author" content="Quay Post"><meta property="og:site_name" content="Quay Post">',
        build_article_json_ld({"@type": "Organization", "name": "Quay Post"}),
        build_article_json_ld([{"@type": "Person", "name": ANN}, {"@type": "Organization", "name": "Quay Post"}]),
        build_article_json_ld({"@type": "Person", "name": "jsmith_cms"}),
    ],
)
def test_credited_person_replaces_publisher_or_account(head):
    assert extract_author_names(head=head, top=BY_ANN) == [ANN]


@pytest.mark.parametrize(
    ("language", "byline", "name"),
    [
        ("en", "By The Associated Press", "The Associated Press"),
        ("en", "By Reuters", "Reuters"),
        ("en", "By Quay Post Staff", "Quay Post Staff"),
        ("de", "Von dpa", "dpa"),
        ("fr", "Par La rédaction", "La rédaction"),
    ],
)
def test_agencies_and_newsrooms_are_organizations(language, byline, name):
    extracted = extract_page_authors(language, top=f'<p class="byline">{byline}</p>')
    assert [(author.name, author.kind) for author in extracted] == [(name, "organization")]


def test_linked_byline_sets_url_source_and_confidence():
    (author,) = extract_page_authors(top=f'<p class="byline">By <a href="/staff/rowntree">{ANN}</a></p>')
    assert (author.kind, author.url, author.source) == ("person", "https://quaypost.example/staff/rowntree", "byline")
    assert 0.8 < author.confidence <= 1


@pytest.mark.parametrize("href", ["mailto:a@quaypost.example", "javascript:alert(1)", "#bio"])
def test_non_http_link_is_not_profile_url(href):
    assert [
        author.url for author in extract_page_authors(top=f'<p class="byline">By <a href="{href}">{ANN}</a></p>')
    ] == [None]


def test_declared_profile_url_is_resolved():
    assert [
        author.url for author in extract_page_authors(head=build_article_json_ld({"name": ANN, "url": "/ann"}))
    ] == ["https://quaypost.example/ann"]


def test_explanation_lists_selected_and_rejected_candidates():
    head = '<meta name="author" content="Quay Post">'
    selected, *rejected = json.loads(
        json.dumps(explain_fields(extract_page(build_page(head=head, top=BY_ANN)))["authors"])
    )
    assert (selected["name"], selected["chosen"]) == (ANN, True)
    assert [(item["where"], item["text"]) for item in selected["evidence"]] == [("p byline", f"By {ANN}")]
    assert ("Quay Post", False) in [(entry["name"], entry["chosen"]) for entry in rejected]


@pytest.mark.parametrize(
    "author",
    [None, 7, [], [[]], {"name": 7}, {"name": {"a": 1}}, {"@id": ["x"]}, {"@type": 3, "url": {}}, " ", "\u200b"],
)
def test_malformed_declaration_yields_no_author(author):
    assert extract_author_names(head=build_article_json_ld(author)) == []


def test_page_with_only_json_ld_yields_author():
    assert [author.name for author in extract(build_article_json_ld(ANN)).authors] == [ANN]


def test_name_across_two_elements_is_joined():
    assert extract_author_names(top='<p class="byline"><span>Annika</span> <span>Rowntree</span></p>') == [ANN]


def test_declared_editor_is_rejected():
    head = build_article_json_ld([{"name": ANN}, {"name": "Colin Draycott"}])
    assert extract_author_names(head=head, top=BY_ANN, bottom="<p>Edited by Colin Draycott</p>") == [ANN]


def test_name_ends_at_closing_bracket():
    assert extract_author_names("zh", opening="本报讯（记者 沈听澜）连日来，") == ["沈听澜"]


@pytest.mark.parametrize("before", ["<h1>Edited</h1>", "<div>Photos</div>"])
def test_headline_or_section_is_not_role_label(before):
    html = f'{before}<span class="byline">By {ANN}</span><p>{" ".join(ARTICLES["en"][1:])}</p>'
    assert [author.name for author in extract(html).authors] == [ANN]


def test_microdata_name_parts_are_joined_without_job_title():
    name = '<span itemprop="givenName">Cordelia</span> <span itemprop="familyName">Vantongeren</span>'
    assert extract_author_names(top=f'<div itemprop="author">{name}, Rural Affairs Editor</div>') == [
        "Cordelia Vantongeren"
    ]


def test_hostname_prefix_is_not_name():
    assert (
        extract_author_names("de", top='<p class="byline">Autor: <a href="/author/k">www.kofferblog.example</a></p>')
        == []
    )


def test_unlabeled_name_is_extracted_when_teasers_repeat_it():
    teaser = f'<div><a href="/a">Ferry timetable changes again</a><p class="author"><a href="/author/a">{ANN}</a></div>'
    assert extract_author_names(top=f"<ul><li><span>{ANN}</span></li></ul>", side=teaser * 2) == [ANN]


def test_family_name_with_conjunction_is_not_split():
    assert extract_author_names("es", top='<div class="info">Por Iago Olabarri y Pazos</div>') == [
        "Iago Olabarri y Pazos"
    ]


@pytest.mark.parametrize("expected", [["Kim Min Su"], ["Kim Min Su", "Lee Ji Won"]])
def test_name_of_three_short_words_is_not_split(expected):
    assert extract_author_names(top=f'<p class="byline">By {" and ".join(expected)}</p>') == expected


FRAGMENTS = [
    "By ",
    "Ann",
    " Roe",
    "و",
    "记者",
    "（",
    ")",
    " ",
    "\xad",
    "\u200b",
    ".",
    ",",
    "-",
    "1",
    "<b>",
    "</b>",
    "<br>",
    "İ",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_arbitrary_byline_yields_normalized_names(text):
    html = f'<meta name="author" content="{text}"><h1>A headline</h1><p class="byline">{text}</p><p>{text * 20}</p>'
    for author in extract(html).authors:
        assert author.name == " ".join(author.name.split()) != ""
        assert 0 < author.confidence <= 1
