"""Titles, dates, images and flags with the shipped weights."""

import pytest

from _byline.extract.options import Hints
from _byline.extract.page import Image
from _byline.extract.pipeline import extract, extract_page
from tests.extract.metadata.pages import BODY, HEADLINE, URL, build_meta, build_page
from tests.extract.metadata.test_dates import (
    DATE_SOURCES,
    DAY_MONTH_ORDERS,
    PUBLISHED_AND_MODIFIED,
    UNRELATED_DATES,
    UTC_CONVERSIONS,
)
from tests.extract.metadata.test_flags import FLAGGED_PAGES, UNFLAGGED_PAGES
from tests.extract.metadata.test_images import CONTENT_IMAGES
from tests.extract.metadata.test_titles import TITLE_LAYOUTS


def extract_with_models(url=URL, **slots):
    return extract(build_page(**slots), url)


@pytest.mark.parametrize("slots", TITLE_LAYOUTS)
def test_title_excludes_site_name(slots):
    assert extract_with_models(**slots).title == HEADLINE


def test_title_decodes_double_escaped_entities():
    assert (
        extract_with_models(title="Cranes &amp; coal | Post", heading="<h1>Cranes &amp;#x26; coal</h1>").title
        == "Cranes & coal"
    )


def test_title_separates_inline_subtitle_with_space():
    heading = "<h1>The crane<span>Two winters of work</span></h1>"
    assert (
        extract_with_models(title="The crane Two winters of work", heading=heading).title
        == "The crane Two winters of work"
    )


@pytest.mark.parametrize("slots", UNRELATED_DATES.values(), ids=UNRELATED_DATES)
def test_unrelated_date_is_not_selected(slots):
    result = extract_with_models(**slots)
    assert (result.published, result.modified) == (None, None)


@pytest.mark.parametrize("slots", UNRELATED_DATES.values(), ids=UNRELATED_DATES)
def test_dateline_is_preferred_to_unrelated_date(slots):
    result = extract_with_models(dateline="<span>22 August 2019</span>", **slots)
    assert (result.published, result.modified) == ("2019-08-22", None)


@pytest.mark.parametrize("slots", PUBLISHED_AND_MODIFIED)
def test_published_and_modified_are_distinguished(slots):
    result = extract_with_models(**slots)
    assert (result.published, result.modified) == ("2023-11-14", "2024-01-23")


@pytest.mark.parametrize(("slots", "expected"), UTC_CONVERSIONS)
def test_utc_time_is_converted_to_publisher_offset(slots, expected):
    assert (
        extract_with_models(head=build_meta("article:published_time", "2024-01-01T06:40:00Z"), **slots).published
        == expected
    )


@pytest.mark.parametrize(("slots", "expected"), DAY_MONTH_ORDERS)
def test_day_month_order_prefers_page_signals_to_locale(slots, expected):
    assert extract_with_models(dateline="<span>05/03/2024</span>", **slots).published == expected


@pytest.mark.parametrize(("slots", "expected"), DATE_SOURCES)
def test_published_supports_other_sources_and_precisions(slots, expected):
    assert extract_with_models(**slots).published == expected


def test_feed_date_is_a_candidate():
    hints = Hints(published="2021-03-04T23:30:00+00:00")
    assert extract_page(build_page(), hints=hints).page.published == "2021-03-04T23:30:00+00:00"
    assert extract_page(build_page(dateline="5 March 2021"), hints=hints).page.published == "2021-03-05"
    assert extract_page(build_page(dateline="Published 2 May 2019"), hints=hints).page.published == "2019-05-02"


def test_visible_modified_date_is_published_fallback():
    result = extract_with_models(dateline="Updated 23 January 2024")
    assert (result.published, result.modified) == ("2024-01-23", "2024-01-23")


@pytest.mark.parametrize("image_html", CONTENT_IMAGES)
def test_content_image_is_returned_once_with_caption(image_html):
    figure = f"<figure>{image_html}<figcaption>The crane on its barge.</figcaption></figure>"
    assert extract_with_models(body=BODY + figure + BODY).images == (
        Image(url="https://post.example.com/p/crane.jpg", caption="The crane on its barge."),
    )


def test_images_exclude_logos_icons_avatars_and_ads():
    ad_html = '<div class="ad"><a href="https://ads.example.net/c">'
    ad_html += '<img src="https://ads.example.net/b.jpg" width="728" height="90"></a></div>'
    result = extract_with_models(
        top='<img src="/logo.png">',
        dateline='<img class="avatar" src="/staff/imke.jpg" width="96" height="96">',
        body=f'{BODY}{ad_html}<img src="/i/print.png" width="16" height="16"><img src="/p/crane.jpg">{BODY}',
        after='<aside class="related"><a href="/a/1"><img src="/p/other.jpg">Another story</a></aside>',
    )
    assert result.images == (Image(url="https://post.example.com/p/crane.jpg"),)


@pytest.mark.parametrize(("flag", "html"), [(flag, html) for flag, pages in FLAGGED_PAGES.items() for html in pages])
def test_non_content_page_is_flagged(flag, html):
    assert extract(html).flags == (flag,)


@pytest.mark.parametrize("html", UNFLAGGED_PAGES.values(), ids=UNFLAGGED_PAGES)
def test_content_page_is_not_flagged(html):
    assert extract(html).flags == ()


def test_listing_ignores_item_dates():
    items = "".join(
        f'<li class="card"><h2><a href="/a/{day}">Ferry timetable changes again for week {day}</a></h2>'
        f'<time datetime="2024-05-{day}">May {day}, 2024</time></li>'
        for day in range(28, 10, -1)
    )
    html = f'<title>Latest news</title><h1>Latest news</h1><ul class="list">{items}</ul><a href="/news/2">Next</a>'
    result = extract_page(html, "https://post.example.com/news/").page
    assert (result.kind, result.published) == ("listing", None)
