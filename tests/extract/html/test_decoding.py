import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.urls import normalize_url
from _byline.extract.html.decoding import decode_html
from tests.extract.fixed_scores import extract_with_fixed_scores

RUSSIAN = "Паром снова ходит через реку, и жители города этому рады."
CHINESE = "港口在风暴过后重新开放，渔船今天早上已经出海。"


@pytest.mark.parametrize(
    ("text", "encoding", "header_charset", "meta_charset"),
    [
        ("Jürgen", "utf-8", "iso-8859-1", None),
        ("Jürgen", "utf-8", None, "iso-8859-1"),
        (RUSSIAN, "utf-8", "windows-1251", "windows-1251"),
        (RUSSIAN, "cp1251", "utf-8", None),
        (RUSSIAN, "cp1251", None, "utf-8"),
        (RUSSIAN, "cp1251", None, None),
        (RUSSIAN, "koi8-r", "koi8-r", "windows-1251"),
        (CHINESE, "gbk", "utf-8", "utf-8"),
        (CHINESE, "gbk", None, "gb2312"),
        (CHINESE, "utf-8", None, "gb2312"),
        ("Jürgen Müller", "cp1252", "utf-8", None),
        ("£5 ½", "cp1252", "iso-8859-1", None),
        ("€5", "iso8859-15", "iso-8859-15", None),
        ("港が再開", "iso2022_jp", None, "iso-2022-jp"),
        (CHINESE, "utf-16", "iso-8859-1", None),
        (RUSSIAN, "utf-16-le", "utf-16le", None),
        (RUSSIAN, "utf-8-sig", "windows-1251", None),
    ],
)
def test_decode_html_selects_actual_encoding(text, encoding, header_charset, meta_charset):
    html = (f'<meta charset="{meta_charset}">' if meta_charset else "") + f"<p>{text}</p>"
    content_type = header_charset and f"text/html; charset={header_charset}"
    assert decode_html(html.encode(encoding), content_type=content_type)[0] == html


def test_decode_html_keeps_utf8_with_truncated_character():
    body = f"<p>{RUSSIAN}</p><p>".encode() + "Паром".encode()[:-1] + b"</p>"
    assert decode_html(body) == (f"<p>{RUSSIAN}</p><p>Паро\ufffd</p>", "utf-8")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.binary(max_size=60), st.sampled_from([None, "utf-8", "latin1", "gbk", "iso-2022-kr", "x-user-defined", "?"]))
def test_decode_html_returns_encodable_text_for_any_bytes(body, charset):
    text, encoding = decode_html(body, content_type=f"text/html; charset={charset}")
    assert text.encode().decode() == text
    assert "新".encode(encoding, "xmlcharrefreplace")


@pytest.mark.parametrize(
    ("encoding", "expected_query"),
    [("gbk", "%D0%C2%CE%C5"), ("utf-8", "%E6%96%B0%E9%97%BB"), ("cp1252", "%26%2326032%3B%26%2338395%3B")],
)
def test_link_query_uses_page_encoding(encoding, expected_query):
    href = "/新?k=新闻#闻"
    html = f'<meta charset="{encoding}"><link rel="next" href="{href}"><a href="{href}">Next</a>'
    result = extract_with_fixed_scores(html.encode(encoding, "xmlcharrefreplace"), "https://example.org/")
    hrefs = [result.get_links()[0].href, result.head_links[0].href, result.document.resolve_url(href)]
    assert {normalize_url(href, result.base_url) for href in hrefs} == {
        f"https://example.org/%E6%96%B0?k={expected_query}"
    }
