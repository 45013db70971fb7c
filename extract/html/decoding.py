"""Decodes the bytes of a page, whose charset declaration may be missing or wrong."""

import logging

from bs4.dammit import UnicodeDammit
from w3lib.encoding import html_encoding

# It warns of each page that is empty or has an invalid byte.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode_html(body: bytes, *, content_type: str | None = None, url: str | None = None) -> tuple[str, str]:
    """Return the text of `body` and the name of its encoding.

    The first encoding in which `body` is valid applies: UTF-8 or the one that a browser selects from `content_type`,
    the markup and `url`, and then the one that cChardet detects. If none is valid, the first applies.
    """
    browser_encoding = html_encoding(content_type, body, url=url)
    # A single-byte encoding accepts any bytes, so UTF-8 has to precede it. A multibyte one rejects UTF-8 text.
    is_multibyte = bool("中".encode(browser_encoding, "ignore"))
    encodings = [browser_encoding, "utf-8"] if is_multibyte or body.isascii() else ["utf-8", browser_encoding]
    result = UnicodeDammit(body, user_encodings=encodings, is_html=True)
    return result.unicode_markup or "", result.original_encoding or "utf-8"
