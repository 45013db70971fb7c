import pytest

from _byline.crawler.policy.robots import parse_robots_directives
from _byline.crawler.protocol.headers import get_refresh_url, join_header_values


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (b"0; url=/next", "http://a.example/next"),
        (b"1.5,URL = '/next'", "http://a.example/next"),
        (b"0;next", "http://a.example/next"),
        (b"0;url=/\xd0\xc2", "http://a.example/%D0%C2"),
        (b"300; url=/next", None),
        (b"0", None),
        (b"0; url=", None),
        (b"0; url=javascript:go()", None),
    ],
)
def test_get_refresh_url_parses_header(header, expected):
    assert get_refresh_url(header, b"", "http://a.example/") == expected


def test_joined_robots_header_keeps_user_agent_scope_of_each_line():
    directives = parse_robots_directives([join_header_values("X-Robots-Tag", ["otherbot: nofollow", "noindex"])])
    assert directives & {"noindex", "nofollow"} == {"noindex"}
