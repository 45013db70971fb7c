import pytest

from _byline.crawler.runtime.metrics import get_reason_label


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("HTTP 404", "HTTP 404"),
        ("robots.txt: HTTP 503", "robots.txt: HTTP 503"),
        ("disallowed by robots.txt", "disallowed by robots.txt"),
        ("redirect: off site", "redirect: off site"),
        ("no new content: a.example/calendar/{number}", "no new content"),
        ("private address: no seed names intranet", "private address"),
        ("login at https://a.example/login?next=/a failed", "login at"),
        ("login to a.example failed", "login to"),
        ("https://a.example/a: more than 500,000 elements", "other"),
    ],
)
def test_reason_label_has_no_url_or_host(reason, expected):
    assert get_reason_label(reason) == expected
