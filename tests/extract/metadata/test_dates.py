"""Date filters, disambiguation and selection, with fixed scores."""

import json

import pytest

from _byline.extract.metadata import explain_metadata
from _byline.extract.metadata.dates.mentions import MAX_META_DATES
from _byline.extract.metadata.extractor import DATE_THRESHOLD
from _byline.extract.options import Hints
from _byline.extract.page import KINDS
from tests.extract.metadata.pages import (
    BODY,
    HEADLINE,
    build_json_ld,
    build_meta,
    build_page,
    build_test_document,
    extract_html,
    extract_test_page,
)

TEASERS = "".join(
    f'<li><a href="/a/{day}">Ferry timetable changes again for week {day}</a> '
    f'<time datetime="2024-05-{day}">May {day}, 2024</time></li>'
    for day in (14, 15, 16)
)
COMMENTS = """<section id="comments"><h2>1 comment</h2><div class="comment"><b>Orla</b>
<time datetime="2024-06-20T10:00:00+01:00">20 June 2024</time>
<p>I remember watching it work as a child.</p></div></section>"""
UNRELATED_DATES = {
    "masthead": {"top": '<div class="date">Tuesday, 19 November 2024</div>'},
    "masthead time": {"top": '<time datetime="2024-11-19">19 November 2024</time>'},
    "footer": {"footer": "<p>Site last updated 15 May 2024</p>"},
    "teasers": {"after": f"<aside><h2>More stories</h2><ul>{TEASERS}</ul></aside>"},
    "comment": {"after": COMMENTS},
    "event": {
        "body": "<p>The crane, which last worked on 14 March 1998, will be shown to the public at a fair.</p>" + BODY
    },
    "coming event": {
        "body": BODY + "<p>The lawn opens to visitors on 21 June 2025, and entry will be free for all.</p>"
    },
    "event at a sentence's end": {
        "body": "<p>The crane lifted its last load of coal from a ship in the old harbour on 14 March 1998.</p>" + BODY
    },
    "public meeting": {"body": BODY + "<p>The first public meeting was held on 14 March 2015, in the town hall.</p>"},
    "comment under a brief": {
        "body": BODY[: BODY.index("</p>")],
        "after": COMMENTS.replace("1 comment", "3 comments").replace("time", "span"),
    },
    "caption": {"body": "<figure><img src=/a.jpg><figcaption>The crane, 2 May 1998</figcaption></figure>" + BODY},
    "headline": {"heading": "<h1>What happened on 2 May 1998</h1>", "title": "What happened on 2 May 1998"},
    "table": {"body": BODY + "<table><tr><td>Built</td><td>2 May 1998</td></tr></table>" + BODY},
    "quotation": {"body": BODY + "<blockquote><p>Wow</p>Bob, <a href=/s>May 2, 2020</a></blockquote>" + BODY},
    "plain teaser": {"after": "<div><a href=/a>Ferry timetable changes again</a> <span>1 January 2024</span></div>"},
    "footer in the column": {"after": '<div class="footer">Wexcombe Post, 19 November 2024</div>'},
    "small print in the text": {"body": BODY + "<p><small>Copyright © 19.11.2024 Wexcombe Ltd</small></p>"},
    "terms": {"body": BODY + "<footer>Privacy policy last updated 19 November 2024</footer>"},
    "a footer's last change": {"after": "<footer>Stand der Datenschutzerklärung: 25.05.2018</footer>"},
    "unmarked comments": {
        "after": "<div><h3>Comments</h3><div><b>Odo Finch</b> <i>6 May 2024</i><p>About time, it floods.</p></div>"
        "<div><b>Ola</b> <i>7 May 2024</i><p>I hope that the fish survive.</p></div></div>"
    },
    "archive": {"body": "<p><a href=/2004>12/01/2004 - 01/01/2005</a></p>" + BODY},
    "time of printing": {"after": "<div>Printed from post.example.com on 19 November 2024</div>"},
    "source": {"body": BODY + "<p>Source: Harbour register, retrieved 19 November 2024</p>"},
    "event details": {"body": BODY + "<p>When: Saturday 16 November 2024, 7pm</p>"},
    "membership": {"after": "<div><b>Imke Tarrow</b><p>Member since 19 November 2014</p></div>"},
    "next story": {
        "after": "<div><h3><a href=/a>Ferry timetable changes again</a></h3><p>Published 19 November 2024</p></div>"
    },
    "ticker": {
        "heading": f"<div><a href=/a>19 November 2024: Storm warning for the whole coast</a></div><h1>{HEADLINE}</h1>"
    },
    "site's json-ld": {"head": build_json_ld('{"@type": "WebSite", "datePublished": "2010-01-01"}')},
    "list in a script": {"head": '<script>x=[{"publishedAt":"2024-11-19"},{"publishedAt":"2024-11-18"}]</script>'},
    "short id": {"url": "https://post.example.com/2021/03/17"},
    "number in the title": {"url": "https://post.example.com/2021/03/12-things-to-see"},
    "day in the title": {"url": "https://post.example.com/battle-of-1944-06-06-remembered"},
    "eight-digit id": {"url": "https://post.example.com/article/20110315"},
    "id": {"url": "https://post.example.com/2022/06/17408"},
    "long id": {"url": "https://post.example.com/story/20190412773"},
    "id like a date": {"url": "https://post.example.com/story?id=20110315"},
}
PUBLISHED_AND_MODIFIED = [
    {"dateline": "Updated 23 January 2024 · Published 14 November 2023"},
    {"dateline": "14 November 2023 (updated 23 January 2024)"},
    {"dateline": '<b>14 November 2023</b> Updated <time datetime="2024-01-23">23 January 2024</time>'},
    {"dateline": "<dl><dt>Last updated</dt><dd>23 Jan 2024</dd><dt>Published</dt><dd>14 Nov 2023</dd></dl>"},
    {"dateline": "Updated 23 January 2024", "head": build_meta("article:published_time", "2023-11-14")},
    {"dateline": "14 November 2023", "head": build_meta("article:modified_time", "2024-01-23")},
    {
        "dateline": "Updated 23 January 2024",
        "body": BODY + "<p>This story was first published on 14 November 2023.</p>",
    },
    {"dateline": "<p>Revised 23 January 2024</p><p>14 November 2023</p>"},
    {"dateline": "Last changed 23 January 2024", "body": BODY + "<p>14 November 2023</p>"},
    {"dateline": "Republished 23 January 2024 · Originally published 14 November 2023"},
    {"dateline": "<p>Stand 23.01.2024</p><p>Erschienen 14.11.2023</p>"},
    {
        "dateline": '<time class="published">23 January 2024</time>',
        "head": build_meta("article:published_time", "2023-11-14") + build_meta("article:modified_time", "2024-01-23"),
    },
    {"dateline": "Mis à jour le 23/01/2024, publié le 14/11/2023"},
    {"dateline": "Обновлено 23.01.2024 Опубликовано 14.11.2023"},
    {"dateline": "수정 2024.01.23 입력 2023.11.14"},
    {"dateline": "2024年1月23日 更新 2023年11月14日 公開"},
]
UTC_CONVERSIONS = [
    ({}, "2024-01-01T06:40:00+00:00"),
    ({"dateline": "December 31, 2023"}, "2023-12-31"),
    ({"dateline": "December 31, 2023, 10:40 p.m."}, "2023-12-31T22:40:00-08:00"),
    ({"dateline": "December 31, 2023, 10:40 p.m. PST"}, "2023-12-31T22:40-08:00"),
    ({"dateline": "1 January 2024, 07:40"}, "2024-01-01T07:40:00+01:00"),
    ({"dateline": '<time datetime="2024-01-01T06:40:00Z">December 31, 2023</time>'}, "2023-12-31"),
    ({"dateline": '<time datetime="2023-12-31T22:40:00-08:00">today</time>'}, "2023-12-31T22:40:00-08:00"),
    ({"url": "https://post.example.com/2023/12/31/crane"}, "2023-12-31"),
    ({"dateline": "Updated January 1, 2024 / Published December 31, 2023, 10:40 p.m. PST"}, "2023-12-31T22:40-08:00"),
]
DAY_MONTH_ORDERS = [
    ({"lang": "en-US"}, "2024-05-03"),
    ({"lang": "en-GB"}, "2024-03-05"),
    ({"lang": "en-US", "url": "https://post.example.co.uk/crane"}, "2024-03-05"),
    ({"lang": "en-US", "url": "https://post.example.com/2024/03/crane"}, "2024-03-05"),
    ({"lang": "en-GB", "url": "https://post.example.com/2024/05/crane"}, "2024-05-03"),
    ({"lang": "en-US", "head": build_meta("article:modified_time", "2024-03-05")}, "2024-03-05"),
    ({"lang": "en-US", "head": build_meta("article:modified_time", "2024-04-09")}, "2024-03-05"),
    ({"lang": "en-US", "head": build_meta("og:image", "https://post.example.com/2024/03/a.jpg")}, "2024-03-05"),
    ({"lang": "en-US", "top": "<div>Friday 8 March 2024</div>"}, "2024-03-05"),
    ({"lang": "en-GB", "url": "https://post.example.com/2024/may/crane"}, "2024-05-03"),
    ({"lang": "en-US", "top": "<div>19/11/2024</div>"}, "2024-03-05"),
    ({"lang": "en-GB", "footer": "<p>Terms revised 11/19/2023</p>"}, "2024-05-03"),
    ({"lang": "en-US", "body": BODY + "<p>Bids close on 28/03/2024 at the town hall.</p>" + BODY}, "2024-03-05"),
]
DATE_SOURCES = [
    ({"url": "https://post.example.com/2021/03/04/crane"}, "2021-03-04"),
    ({"url": "https://post.example.com/2021/mar/04/crane"}, "2021-03-04"),
    ({"url": "https://post.example.com/2021/03/crane", "dateline": "March 4"}, "2021-03-04"),
    ({"dateline": "Published March 2021"}, "2021-03"),
    ({"dateline": "<div>4</div><div>Mar</div><div>2021</div>"}, "2021-03-04"),
    ({"dateline": '<time datetime="2021-03-04T09:30+01:00">3 days ago</time>'}, "2021-03-04T09:30+01:00"),
    ({"dateline": "<div><span>Mar </span><span>04</span><span>2021</span></div>"}, "2021-03-04"),
    ({"url": "https://post.example.com/2021/crane", "dateline": "4 March"}, "2021-03-04"),
    ({"dateline": "Event date: 9 June 2022 | 4 March 2021"}, "2021-03-04"),
    ({"dateline": "Received 2 January 2021; Accepted 9 February 2021; Published 4 March 2021"}, "2021-03-04"),
    (
        {"dateline": "<p>Received: 2 January 2021</p><p>Accepted: 9 February 2021</p>Available online: 4 March 2021"},
        "2021-03-04",
    ),
    ({"url": "https://post.example.com/10.1101/2021.03.04.451798v1"}, None),
    ({"head": build_meta("citation_public_url", "https://post.example.com/2021.03.04")}, None),
    ({"dateline": "3 days ago"}, None),
    (
        {"head": build_json_ld('{"@type": "NewsArticle", "headline": "A "b"", "datePublished": "2021-03-04"}')},
        "2021-03-04",
    ),
    ({"head": build_json_ld('{"@type": "NewsArticle", "datePublished": "0001-01-01T00:00:00"}')}, None),
    ({"head": build_meta("DC.date.issued", "4 March 2021")}, "2021-03-04"),
]


@pytest.mark.parametrize("slots", UNRELATED_DATES.values(), ids=UNRELATED_DATES)
def test_unrelated_date_is_not_selected(slots):
    result = extract_test_page(**slots)
    assert (result.published, result.modified) == (None, None)


@pytest.mark.parametrize("slots", UNRELATED_DATES.values(), ids=UNRELATED_DATES)
def test_dateline_is_preferred_to_unrelated_date(slots):
    result = extract_test_page(dateline="<span>22 August 2019</span>", **slots)
    assert (result.published, result.modified) == ("2019-08-22", None)


@pytest.mark.parametrize("slots", PUBLISHED_AND_MODIFIED)
def test_published_and_modified_are_distinguished(slots):
    result = extract_test_page(**slots)
    assert (result.published, result.modified) == ("2023-11-14", "2024-01-23")


@pytest.mark.parametrize(("slots", "expected"), UTC_CONVERSIONS)
def test_utc_time_is_converted_to_publisher_offset(slots, expected):
    assert (
        extract_test_page(head=build_meta("article:published_time", "2024-01-01T06:40:00Z"), **slots).published
        == expected
    )


@pytest.mark.parametrize(("slots", "expected"), DAY_MONTH_ORDERS)
def test_day_month_order_prefers_page_signals_to_locale(slots, expected):
    assert extract_test_page(dateline="<span>05/03/2024</span>", **slots).published == expected


@pytest.mark.parametrize(("slots", "expected"), DATE_SOURCES)
def test_published_supports_other_sources_and_precisions(slots, expected):
    assert extract_test_page(**slots).published == expected


def test_feed_date_is_a_candidate():
    hints = Hints(published="2021-03-04T23:30:00+00:00")
    assert extract_html(build_page(), hints=hints).published == "2021-03-04T23:30:00+00:00"
    assert extract_html(build_page(dateline="5 March 2021"), hints=hints).published == "2021-03-05"
    explanation = explain_metadata(build_test_document(build_page(dateline="Published 2 May 2019"), hints=hints))
    assert {row["value"] for row in explanation["published"]} == {"2019-05-02", "2021-03-04"}


def test_feed_date_after_url_date_is_not_a_candidate():
    hints = Hints(published="2027-01-08T12:53:51+00:00")
    document = build_test_document(build_page(), "https://example.org/2025/03/30/story/", hints=hints)
    assert [row["value"] for row in explain_metadata(document)["published"]] == ["2025-03-30"]


def test_meta_date_count_is_limited():
    head = "".join(build_meta(f"date-{year}", f"{year}-01-01") for year in range(1980, 2020))
    assert len(explain_metadata(build_test_document(build_page(head=head)))["published"]) == MAX_META_DATES


def test_published_uses_offset_of_modified_time():
    head = build_meta("article:published_time", "2021-03-03T22:30:00Z")
    head += build_meta("article:modified_time", "2021-03-06T09:00:00+09:00")
    assert extract_test_page(head=head).published == "2021-03-04T07:30:00+09:00"


def test_visible_modified_date_is_published_fallback():
    result = extract_test_page(dateline="Updated 23 January 2024")
    assert (result.published, result.modified) == ("2024-01-23", "2024-01-23")


def test_declared_modified_date_is_not_published_fallback():
    result = extract_test_page(head=build_meta("article:modified_time", "2024-01-23"))
    assert (result.published, result.modified) == (None, "2024-01-23")


def test_json_ld_of_other_article_is_ignored():
    articles = [("Ferry timetable changes", "2024-01-01"), (HEADLINE, "2021-03-04")]
    items = [{"@type": "NewsArticle", "headline": headline, "datePublished": day} for headline, day in articles]
    assert extract_test_page(head=build_json_ld(json.dumps(items))).published == "2021-03-04"


def test_date_in_credit_element_is_not_treated_as_caption():
    credit = '<div class="date-and-credit"><p class="date">December 3, 2025. <i>Updated: December 7, 2025</i></p></div>'
    result = extract_test_page(body=BODY + credit)
    assert (result.published, result.modified) == ("2025-12-03", "2025-12-07")


@pytest.mark.parametrize(("margin", "expected"), [(0.01, "2021-03-04"), (-0.01, None)])
def test_date_without_consensus_must_reach_threshold(margin, expected):
    url = "https://post.example.com/2021/03/04/crane"
    assert extract_html(build_page(), url, rankers={"date": lambda row: DATE_THRESHOLD + margin}).published == expected


@pytest.mark.parametrize(("kind", "expected"), [("article", "2021-03-04"), ("listing", None), ("collection", None)])
def test_nonstandard_meta_date_is_ignored_on_listing(kind, expected):
    html = build_page(head=build_meta("DC.date.issued", "4 March 2021"))
    assert extract_html(html, kind=kind).published == expected


def test_date_in_footer_of_article_element_is_published():
    footer = '<footer><p>Published: <time datetime="2021-03-04">Thu 04 March 2021</time></p></footer>'
    html = f"<article><h1>Cranes</h1>{BODY * 3}{footer}</article>"
    assert extract_html(html).published == "2021-03-04"


def test_only_time_element_after_text_is_published_despite_comment_score():
    html = f'<h1>Cranes</h1>{BODY * 2}<p>Posted</p><div><time datetime="2021-03-04">March 4, 2021</time></div>'
    assert extract_html(html, date={"March 4, 2021": 0.6}, comment={"March 4, 2021": 0.45}).published == "2021-03-04"


def test_date_is_kept_if_kind_ranker_overrides_initial_listing():
    rankers = {"kind_ranker": lambda row: 0.9 if row["kind_index"] == KINDS.index("article") else 0.01}
    html = build_page(body=f"{BODY}<p>Published 4 March 2021</p>")
    assert extract_html(html, kind="listing", rankers=rankers).published == "2021-03-04"


def test_missing_date_or_author_lowers_confidence():
    html = build_page(dateline="<span>Published 4 March 2021</span>")
    complete, undated = extract_html(html), extract_html(build_page())
    anonymous = extract_html(html.replace("By Imke Tarrow", ""))
    assert undated.confidence <= 0.5 < anonymous.confidence <= 0.7 < complete.confidence


def test_date_next_to_byline_in_column_before_headline_is_published():
    html = build_page(top="<div><p>4 March 2021</p><p>Orla Quill</p></div>")
    assert extract_html(html, date=["4 March 2021"], byline=["Orla Quill"]).published == "2021-03-04"
