from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from _byline.crawler.urls import (
    MAX_URL_BYTES,
    get_site,
    normalize_url,
    parse_user_site,
    parse_user_url,
    resolve_request_url,
)

BASE = "https://example.org/news/story?id=7"
DETERMINISTIC = settings(derandomize=True, max_examples=400, deadline=None, database=None)
URL_FRAGMENTS = """/ // . .. ? & = # % %2e %2F %41 %zz ; : @ \\ [ ] ' " | ^ { a B 1 é 日 utm_source= sid= ;jsessionid=A1
    /(S(a1))/ http: https:// example.org 0x7f [::1] :80 xn-- -""".split()
LINKS = st.lists(st.sampled_from([*URL_FRAGMENTS, " ", "\t", "\0", "\ud800"]), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("raw_url", "expected"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org.:443/a/./b/../c#top", "https://example.org/a/c"),
        ("//cdn.example.org:8443/A", "https://cdn.example.org:8443/A"),
        ("https://user:secret@example.org/", "https://example.org/"),
        ("https://Bücher.example/ü ber?q=é", "https://xn--bcher-kva.example/%C3%BC%20ber?q=%C3%A9"),
        ("http://straße.example/", "http://xn--strae-oqa.example/"),
        ("/%7eada/%c3%a9%2f100%", "https://example.org/~ada/%C3%A9%2F100%25"),
        ("  /a\n/b\t ", "https://example.org/a/b"),
        ("\\a\\b", "https://example.org/a/b"),
        ("", BASE),
        ("?page=2", "https://example.org/news/story?page=2"),
        ("../../../up", "https://example.org/up"),
        ("/a?b=2&a=1&b=1&", "https://example.org/a?b=2&a=1&b=1"),
        ("/a?12345", "https://example.org/a?12345"),
        ("/a?UTM_Source=x&fbclid=y&id=3", "https://example.org/a?id=3"),
        ("/a;jsessionid=0A1B?x=1", "https://example.org/a?x=1"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "https://example.org/a.aspx"),
        ("http://[0:0:0:0:0:0:0:1]:81", "http://[::1]:81/"),
    ],
)
def test_normalize_url_returns_canonical_form(raw_url, expected):
    assert normalize_url(raw_url, BASE) == expected


@pytest.mark.parametrize(
    "pair",
    """PHPSESSID=12 sid=9f86d081884c7d659a2feaa0c55ad015 sid=aB3xK9mQ2pL7vN4w session_id=3fa9c2e1
    sessionid=550e8400-e29b-41d4-a716-446655440000 s=9f86d081884c7d659a2feaa0c55ad015""".split(),
)
def test_normalize_url_removes_session_token(pair):
    assert normalize_url(f"/a?{pair}", BASE) == "https://example.org/a"


@pytest.mark.parametrize(
    "pair",
    """sid=123 sid=20270104093000123 sid=27/01/04/0930211 sid=bridge-opens-2027 sid=story20270104 session=2027-spring
    session=117 s=excavators id=9f86d081884c7d659a2feaa0c55ad015 token=aB3xK9mQ2pL7vN4w""".split(),
)
def test_normalize_url_keeps_article_id(pair):
    assert normalize_url(f"/a?{pair}", BASE) == f"https://example.org/a?{pair}"


@pytest.mark.parametrize(
    "raw_url",
    ["mailto:a@example.org", "javascript:go()", "file:///a", "http://", "http://a b/", "//a:99999", "//[::x]"],
)
def test_normalize_url_returns_none_for_invalid_url(raw_url):
    assert normalize_url(raw_url, BASE) is None


def test_length_limit_applies_to_normalized_url():
    longest = "https://example.org/".ljust(MAX_URL_BYTES, "a")
    assert normalize_url(longest + "?utm_source=" + "x" * 100) == longest
    assert normalize_url(longest + "a") is None
    assert normalize_url("/" + "é" * 400, BASE) is None


@DETERMINISTIC
@given(LINKS)
def test_normalize_url_is_idempotent_and_stable_under_scrapy_escaping(raw):
    if url := normalize_url(raw, BASE):
        assert url.isascii() and "#" not in url
        assert normalize_url(url) == url
        assert normalize_url(safe_url_string(url)) == url


@DETERMINISTIC
@given(st.lists(st.sampled_from(["a", "b.c", ".", ".."]), min_size=1, max_size=6), st.sampled_from(["", "/"]))
def test_normalize_url_resolves_relative_path_like_urljoin(segments, start):
    raw_url = start + "/".join(segments)
    assert normalize_url(raw_url, BASE) == urljoin(BASE, raw_url)


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.news.example.co.uk:8443/", "example.co.uk"),
        ("https://ada.blogspot.com/", "ada.blogspot.com"),
        ("https://www.paper.test/", "paper.test"),
        ("http://127.0.0.1:8001/", "127.0.0.1:8001"),
        ("http://localhost:8001/", "localhost:8001"),
        ("http://[::1]:8001/", "[::1]:8001"),
    ],
)
def test_get_site_returns_registrable_domain_or_host(url, site):
    assert get_site(url) == site


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Example.org/News ", "https://example.org/News"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:443/a", "http://127.0.0.1:443/a"),
        *[(text, None) for text in ("", "news", "3.5", "2027", "ada@example.org", "ftp://example.org", "http:/a.org")],
    ],
)
def test_parse_user_url_infers_scheme(text, expected):
    assert parse_user_url(text) == expected


def test_parse_user_site_returns_site():
    assert parse_user_site("WWW.Example.org/news") == "example.org"


def test_resolve_request_url_keeps_token_and_drops_password():
    assert resolve_request_url("//u:p@Example.org/a?z=1&PHPSESSID=2#b", BASE) == "https://example.org/a?z=1&PHPSESSID=2"


def test_normalize_url_keeps_id_with_tracking_prefix():
    url = normalize_url("https://example.org/view?pk_id=7&pk_campaign=a&itm_no=8&itm_source=b&ns_id=9&ns_mchannel=c")
    assert url == "https://example.org/view?pk_id=7&itm_no=8&ns_id=9"
