import gzip
import zlib
from compression import zstd

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.protocol.content_encoding import (
    BodyTooLargeError,
    ContentEncodingError,
    decode_content,
    parse_content_encoding,
)
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html
from tests.mockserver import make_article

HTML = make_article("Harbour opens").encode()
CODECS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=1)),
    ("zstd", zstd.compress),
]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(CODECS), min_size=1, max_size=3), st.floats(0, 0.9))
def test_decode_content_returns_whole_body_or_reports_truncation(codecs, fraction):
    body, encodings = HTML, [name for name, _ in codecs]
    for _, compress in codecs:
        body = compress(body)
    assert decode_content(body, encodings, len(HTML)) == HTML
    with pytest.raises(TruncatedBodyError):
        decode_content(body[: int(len(body) * fraction)], encodings, len(HTML))


@pytest.mark.parametrize(("name", "compress"), CODECS)
def test_decode_content_enforces_size_limit(name, compress):
    with pytest.raises(BodyTooLargeError):
        decode_content(compress(b" " * 1_000_000), [name], 10_000)


@pytest.mark.parametrize(("name", "compress"), [CODECS[0], CODECS[-1]])
def test_decode_content_joins_members_and_ignores_trailing_data(name, compress):
    assert decode_content(compress(HTML[:99]) + compress(HTML[99:]) + b"\n", [name], len(HTML)) == HTML


def test_decode_content_accepts_whole_page_without_gzip_trailer():
    assert decode_content(gzip.compress(HTML)[:-8], ["gzip"], len(HTML)) == HTML


@pytest.mark.parametrize("encodings", [["gzip"], ["zstd"], ["gzip"] * 6])
def test_decode_content_rejects_invalid_encoding(encodings):
    with pytest.raises(ContentEncodingError):
        decode_content(HTML, encodings, len(HTML))


def test_parse_content_encoding_ignores_unknown_values():
    assert parse_content_encoding("UTF-8, GZIP ,identity,br") == ["gzip", "br"]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(HTML.index(b"<article>") + 1, HTML.index(b"</article>")))
def test_page_that_ends_inside_article_is_truncated(length):
    assert is_truncated_html(HTML[:length])


@pytest.mark.parametrize(
    "body",
    [
        HTML,
        HTML.removesuffix(b"</body></html>"),
        HTML + b"<!-- cache " + b"x" * 5000 + b" -->\nserved in 3 ms",
        b"<!doctype html><title>Minified</title><p>One<p>Two",
        b"User-agent: *\nDisallow: /<",
    ],
    ids=["whole", "no end tags", "long trailer", "minified", "not HTML"],
)
def test_complete_document_is_not_truncated(body):
    assert not is_truncated_html(body)
