"""Image candidates, URLs and captions, with fixed scores."""

import pytest

from _byline.extract.metadata.images.selection import IMAGE_THRESHOLD
from _byline.extract.page import Image
from tests.extract.metadata.pages import (
    BODY,
    build_page,
    extract_html,
    extract_test_page,
)

CONTENT_IMAGES = [
    '<img src="/p/crane.jpg" width="800" height="500">',
    '<img src="/p/s.jpg" srcset="/p/s.jpg 400w,/p/crane.jpg 1200w, /p/w_8,h_6/m.jpg 800w">',
    '<img src="data:image/gif;base64,R0lG" data-src="/p/crane.jpg">',
    '<img src="/lazy-placeholder.png"><noscript><img src="/p/crane.jpg"></noscript>',
    '<img data-src="/p/crane.jpg"><noscript><img src="/p/crane.jpg"></noscript>',
    '<img src="/i/wait.svg" data-lazyload="/p/crane.jpg">',
    '<img data-hi-res-src="/p/crane.jpg" width="1" height="1">',
    '<picture><source srcset="/p/s.jpg 400w"><source srcset="/p/crane.jpg 1200w"><img src="/p/s.jpg"></picture>',
    '<picture><source srcset="/p/s.jpg 1x, /p/crane.jpg 2x"><img alt="The crane"></picture>',
]


@pytest.mark.parametrize("image_html", CONTENT_IMAGES)
def test_content_image_is_returned_once_with_caption(image_html):
    figure = f"<figure>{image_html}<figcaption>The crane on its barge.</figcaption></figure>"
    assert extract_test_page(body=BODY + figure + BODY).images == (
        Image(url="https://post.example.com/p/crane.jpg", caption="The crane on its barge."),
    )


@pytest.mark.parametrize(
    "template",
    [
        '<div class="wp-caption">{}<p class="wp-caption-text">{}</p></div>',
        '<div class="foto">{}<span class="bildunterschrift">{}</span></div>',
        '<div class="image">{}<p>{}</p></div>',
        '<p align="center">{}</p><p align="center">{}</p>',
        '<p>{}</p><p class="caption">{}</p>',
        "<p>{}<br><em>{}</em></p>",
    ],
)
def test_caption_is_found_outside_figure(template):
    result = extract_test_page(
        body=BODY + template.format('<img src="/p/crane.jpg">', "The crane on its barge.") + BODY
    )
    assert [image.caption for image in result.images] == ["The crane on its barge."]


@pytest.mark.parametrize(
    "boilerplate_html",
    [
        '<div class="advert"><img src="/b/sofa.jpg" width="300" height="250"></div>',
        '<img src="/ads/sofa.jpg">',
        '<img src="/i/qrcode.jpg">',
        '<img src="https://stats.example.net/count?id=1" style="display:none">',
        '<div class="author-box"><img src="/staff/imke.jpg"><p>Imke writes about the harbour.</p></div>',
        '<div class="newsletter"><img src="/i/mail.jpg"><p>Sign up to our newsletter</p></div>',
        '<a href="/a/1"><img src="/p/other.jpg">Ferry timetable changes again</a>',
    ],
)
def test_images_exclude_inline_boilerplate(boilerplate_html):
    assert extract_test_page(body=BODY + boilerplate_html + BODY).images == ()


def test_images_exclude_icons_avatars_and_ads():
    ad_html = '<div class="ad"><a href="https://ads.example.net/c">'
    ad_html += '<img src="https://ads.example.net/b.jpg" width="728" height="90"></a></div>'
    result = extract_test_page(
        dateline='<img class="avatar" src="/staff/imke.jpg" width="96" height="96">',
        body=f'{BODY}{ad_html}<img src="/i/print.png" width="16" height="16"><img src="/p/crane.jpg">{BODY}',
        after='<aside class="related"><a href="/a/1"><img src="/p/other.jpg">Another story</a></aside>',
    )
    assert result.images == (Image(url="https://post.example.com/p/crane.jpg"),)


def test_images_exclude_first_image_of_next_column():
    links = "".join(
        f'<li><a href="/a/{index}">Ferry timetable changes again for week {index}</a></li>' for index in range(3)
    )
    assert (
        extract_test_page(after=f'<div><img src="/p/a.jpg" width="600"><h4>Most read</h4><ol>{links}</ol></div>').images
        == ()
    )


def test_images_keep_qrcode_photo_and_reject_asterisk_caption():
    image_html = '<p align="center"><img src="/p/qrcode-on-a-meter.jpg" width="800"></p><p align="center">* * *</p>'
    assert extract_test_page(body=BODY + image_html + BODY).images == (
        Image(url="https://post.example.com/p/qrcode-on-a-meter.jpg"),
    )


def test_images_are_found_when_distant_logo_is_amp_img():
    top = '<amp-img src="/logo.png"></amp-img>' + "".join(
        f'<p><a href="/s/{index}">Section {index}</a></p>' for index in range(9)
    )
    result = extract_test_page(top=top, body=BODY + '<img src="/p/crane.jpg">' + BODY)
    assert result.images == (Image(url="https://post.example.com/p/crane.jpg"),)


@pytest.mark.parametrize(("margin", "expected_count"), [(0.01, 1), (-0.01, 0)])
def test_ambiguous_image_must_reach_threshold(margin, expected_count):
    html = build_page(body=BODY + '<img src="/p/crane.jpg" width="200">' + BODY)
    assert len(extract_html(html, rankers={"image": lambda row: IMAGE_THRESHOLD + margin}).images) == expected_count
