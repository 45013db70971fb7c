import json

import pytest

import byline
from _byline.crawler.policy.rights import apply_opt_outs
from _byline.crawler.policy.robots import RobotsRules
from _byline.crawler.policy.site_rights import SiteRights, decode_tdmrep_response
from _byline.extract.pipeline import extract_page

URL = "https://example.org/news/story"
CC_BY = "https://creativecommons.org/licenses/by/4.0/"


def build_site_rights(*rules):
    body = json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules])
    return SiteRights(tdmrep=decode_tdmrep_response(200, body.encode("utf-8-sig")))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<link rel="License" href="/terms">', "https://example.org/terms"),
        (f'<p>Text.</p><footer><a rel="noopener LICENSE" href="{CC_BY}">CC</a></footer>', CC_BY),
        (f'<figure><figcaption><a rel="license" href="{CC_BY}">Photo</a></figcaption></figure>', None),
        (f'<script type="application/ld+json">{{"@type": "NewsArticle", "license": "{CC_BY}"}}</script>', CC_BY),
        (f'<script type="application/ld+json">{{"@type": "ImageObject", "license": "{CC_BY}"}}</script>', None),
        ('<a rel="license" href="javascript:show()">Terms</a>', None),
    ],
)
def test_license_is_that_of_main_content(html, expected):
    assert byline.extract(html, URL).license == expected


@pytest.mark.parametrize(
    ("html", "headers", "file_value", "expected"),
    [
        ("", {}, 1, ("tdm",)),
        ("", {"TDM-Reservation": "0"}, 1, ()),
        ("", {"TDM-Reservation": "yes"}, 1, ("tdm",)),
        ("", {"tdm-reservation": "1"}, 0, ("tdm",)),
        ('<meta name="tdm-reservation" content="0">', {"tdm-reservation": "1"}, 1, ()),
        ('<meta name="TDM-Reservation" content="1">', {"tdm-reservation": "0"}, 0, ("tdm",)),
        ('<meta name="robots" content="index,NoAI, noimageai">', {}, 0, ("ai-train", "ai-train-images")),
        ("", {"X-Robots-Tag": "noai"}, 0, ("ai-train",)),
        ("", {"X-Robots-Tag": "otherbot: noai"}, 0, ()),
    ],
)
def test_opt_outs_follow_precedence(html, headers, file_value, expected):
    result = extract_page(f"{html}<p>Text.</p>", URL)
    assert apply_opt_outs(result, headers, build_site_rights(("/", file_value))).opt_out == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/a/free/1", False),
        ("/a/1", True),
        ("/A/1", False),
        ("/b/x.html", True),
        ("/b/x.html?y", False),
        ("/c-$", True),
    ],
)
def test_first_matching_tdmrep_rule_applies(path, expected):
    rights = build_site_rights(("/a/", 2), ("/a/free/", 0), ("/a/", 1), ("/*.html$", 1), ("/c-%24", "1"))
    assert rights.is_tdm_reserved(f"https://example.org{path}") is expected


@pytest.mark.parametrize(
    ("status", "body", "expected"), [(200, b"<html>", ""), (200, b"[1, {}]", ""), (404, b"", ""), (503, b"", None)]
)
def test_unusable_tdmrep_has_no_rules(status, body, expected):
    assert decode_tdmrep_response(status, body) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("User-agent: *\nContent-signal: search=yes, AI-Train = no # ai-input=no\nAllow: /", {"ai-train"}),
        ("User-agent: other\nContent-Signal: ai-train=no\nUser-agent: *\nAllow: /", set()),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: byline\nContent-Signal: search=no", {"search"}),
        ("User-agent: *\nContent-Signal: /news/ ai-train=yes\nContent-Signal: ai-train=no,ai-input=no", {"ai-input"}),
        ("User-agent: *\nContent-Signal: /shop ai-train=no", set()),
    ],
)
def test_content_signals_apply_by_group_and_path(content, expected):
    assert RobotsRules(content).site_rights.get_signal_opt_outs(URL) == expected
