"""Content sniffing. Content-Type is unreliable: servers label feeds as HTML and pages as plain text."""

import re
import zlib
from typing import Literal

from w3lib.encoding import html_to_unicode

from _byline.crawler.protocol.content_encoding import GZIP_MAGIC

type ContentKind = Literal["page", "feed", "sitemap", "other"]

# Large enough to skip the licence comments and stylesheets that precede a root element.
_HEAD_BYTES = 8192
_HTML_START = re.compile(rb"\s*(?:<!doctype html[^>]*>\s*)?<html", re.IGNORECASE)
# The quantifier is possessive, so that an unclosed comment takes linear time.
PROLOG = re.compile(r"(?is)(?:\s|<\?.*?>|<!--.*?-->|<!doctype[^>\[]*(?:\[.*?\]\s*)?>)*+")
_ROOT_ELEMENT = re.compile(PROLOG.pattern + r"<(?:[\w.-]+:)?([\w.-]+)")
# The namespaces of RSS 1.0 and RSS 0.90.
_RDF_FEED_NAMESPACE = re.compile(r"purl\.org/rss|my\.netscape\.com/rdf")
_KIND_BY_ROOT: dict[str, ContentKind] = {"rss": "feed", "feed": "feed", "urlset": "sitemap", "sitemapindex": "sitemap"}
_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|meta|div|p|h1|article|main|table|a)[\s>]", re.IGNORECASE)
_URL_LINE = re.compile(r"\s*https?://[^\s<>]+[ \t]*(?:[\r\n]|$)", re.IGNORECASE)
_FILE_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"RIFF", b"ID3", b"OggS", b"\x7fELF")


def sniff_content(body: bytes, content_type: str | None = None) -> ContentKind:
    """Classify `body` as an HTML page, a feed, a sitemap or other content. `content_type` decides unclear cases."""
    head = body[:_HEAD_BYTES]
    if _HTML_START.match(head):
        return "page"
    if head.startswith(_FILE_SIGNATURES):
        return "other"
    if head.startswith(GZIP_MAGIC):
        try:
            inner_kind = _sniff_text(zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES), None)
        except zlib.error:
            return "other"
        return "other" if inner_kind == "page" else inner_kind
    kind = _sniff_text(head, content_type)
    # JSON keys are unordered, so "version" may be at the end of the body.
    if kind == "other" and head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"jsonfeed.org" in body:
        return "feed"
    return kind


def _sniff_text(head: bytes, content_type: str | None) -> ContentKind:
    text = html_to_unicode(content_type, head)[1].lstrip("\ufeff")
    media_type = (content_type or "").partition(";")[0].strip().lower()
    if match := _ROOT_ELEMENT.match(text):
        root = match[1].lower()
        if root in _KIND_BY_ROOT:
            return _KIND_BY_ROOT[root]
        if root == "rdf":
            return "feed" if _RDF_FEED_NAMESPACE.search(text) else "other"
        if root == "svg":
            return "other"
        if root == "html" or ("xml" not in media_type and _HTML_TAG.search(text)):
            return "page"
    elif text.lstrip().startswith(("{", "[")) and not ("html" in media_type and _HTML_TAG.search(text)):
        return "feed" if "jsonfeed.org" in text or media_type == "application/feed+json" else "other"
    elif _URL_LINE.match(text) and "<" not in text:
        return "sitemap"
    # Control characters without any HTML tag indicate a binary format, regardless of Content-Type.
    is_binary = re.search(r"[\x00-\x08]", text) and not _HTML_TAG.search(text)
    return "page" if media_type in ("text/html", "application/xhtml+xml") and not is_binary else "other"
