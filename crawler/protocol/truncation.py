"""Detection of an HTML document that ends early, for responses whose framing does not prove them complete."""

import re

from _byline.crawler.errors import CrawlerError

_HEAD_BYTES = 8192
# Caches append a comment or a short script after the end tag.
_TAIL_BYTES = 1024
_DOCUMENT_START = re.compile(rb"(?is)(?:\s|\xef\xbb\xbf|<\?.*?>|<!--.*?-->)*+<(?:!doctype html|html|head|body)")
_DOCUMENT_END = re.compile(rb"(?i)</(?:html|body)\s*>")
# Elements whose end tag HTML requires. A complete document closes them even if it omits </body> and </html>.
_CONTAINER_NAMES = (b"article", b"div", b"main", b"script", b"section", b"style", b"table", b"title")


class TruncatedBodyError(CrawlerError):
    """A response body ends before its content does. Another attempt may succeed."""

    def __init__(self, message: str = "response truncated") -> None:
        super().__init__(message)


def has_document_end(body: bytes) -> bool:
    """Return True if `body` ends with </body> or </html>, apart from a short trailer."""
    return _DOCUMENT_END.search(body[-_TAIL_BYTES:]) is not None


def is_truncated_html(body: bytes) -> bool:
    """Return True if `body` is an HTML document that ends inside a tag, a container element or a paragraph.

    A missing </html> alone is no evidence, because HTML allows its omission.
    """
    if has_document_end(body) or not _DOCUMENT_START.match(body[:_HEAD_BYTES]):
        return False
    markup = body.lower().rstrip(b" \t\r\n\0")
    if markup.rfind(b"<") > markup.rfind(b">"):
        return True
    # An end tag that is followed by more content is either part of a script, or precedes a long trailer.
    end_offset = markup.rfind(b"</html>")
    if end_offset >= 0 and markup.count(b"<html") <= markup.count(b"</html>"):
        return False
    if not markup.endswith(b">") and (b"</head>" in markup or b"</p>" in markup):
        return True
    if b"</head>" in markup and b"<body" not in markup:
        return markup.endswith(b"</head>")
    return any(markup.count(b"<" + name) > markup.count(b"</" + name) for name in _CONTAINER_NAMES)
