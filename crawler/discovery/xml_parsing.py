"""Parsing shared by feeds and sitemaps: decompression and streaming XML."""

import re
from collections.abc import Callable
from html.entities import html5

from lxml import etree
from w3lib.encoding import html_to_unicode

from _byline.crawler.discovery.candidate import DiscoveryError
from _byline.crawler.discovery.sniff import PROLOG
from _byline.crawler.discovery.xml_repair import repair_xml
from _byline.crawler.protocol.content_encoding import GZIP_MAGIC, decode_content

Element = etree._Element

# Twice the sitemaps.org limit, which real sitemaps exceed.
MAX_ENTRIES = 100_000

# One kilobyte of gzip can expand to millions of empty tags or unescaped ampersands. A real entry has a few dozen tags.
_MAX_TAGS = 50 * MAX_ENTRIES
_MAX_REPAIRS = 10 * MAX_ENTRIES
_MAX_BUFFERED_ELEMENTS = 100_000
_CHUNK_LENGTH = 1 << 16
# CDATA is matched so that it can be skipped.
_CDATA_OR_INVALID_ENTITY = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!amp;|lt;|gt;|#\d{1,7};|#x[0-9a-fA-F]{1,6};)(\w{1,32};)?", re.DOTALL
)
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]+")


class _MalformedXmlError(DiscoveryError):
    """The document is not well-formed."""


def decode_body(body: bytes, content_type: str | None, max_bytes: int) -> str:
    """Return the text of `body`, decompressed if it is gzip. Raise CrawlerError if it is corrupt or too large."""
    is_gzip = body.startswith(GZIP_MAGIC)
    body = decode_content(body, ["gzip"] if is_gzip else [], max_bytes)
    return html_to_unicode(None if is_gzip else content_type, body)[1].lstrip("\ufeff \t\r\n")


def parse_entries[T](text: str, url: str, names: tuple[str, ...], convert: Callable[[Element], T]) -> list[T]:
    """Return `convert(element)` for each outermost element whose local name is in `names`.

    Either all entries are returned or CrawlerError is raised. The DTD is removed, so no entity is ever expanded.
    """
    text = CONTROL_CHARACTERS.sub("", text)
    text = text[prolog.end() :] if (prolog := PROLOG.match(text)) else text
    text, repair_count = _CDATA_OR_INVALID_ENTITY.subn(_repair_entity, text, _MAX_REPAIRS)
    tag_count = text.count("<")
    if repair_count == _MAX_REPAIRS or tag_count > _MAX_TAGS:
        raise DiscoveryError("too many XML elements or entities")
    try:
        return _parse_well_formed(text, url, names, convert)
    except _MalformedXmlError:
        if tag_count > _MAX_REPAIRS:
            raise
    return _parse_well_formed(repair_xml(text, names), url, names, convert)


def _parse_well_formed[T](text: str, url: str, names: tuple[str, ...], convert: Callable[[Element], T]) -> list[T]:
    parser = etree.XMLPullParser(["end"], base_url=url, encoding="utf-8", resolve_entities=False, remove_comments=True)
    entries: list[T] = []
    buffered_count = 0
    for start in range(0, len(text) + _CHUNK_LENGTH, _CHUNK_LENGTH):
        elements = _feed_chunk(parser, text[start : start + _CHUNK_LENGTH])
        buffered_count += len(elements)
        if buffered_count > _MAX_BUFFERED_ELEMENTS:
            raise DiscoveryError("too many XML elements or entities")
        for element in elements:
            if get_local_name(element) in names and not _has_ancestor(element, names):
                entries.append(convert(element))
                check_entry_count(len(entries))
                buffered_count = 0
                element.clear()
                while (previous := element.getprevious()) is not None and (parent := element.getparent()) is not None:
                    parent.remove(previous)
    return entries


def _feed_chunk(parser: etree.XMLPullParser, chunk: str) -> list[Element]:
    """Parse `chunk`, which is empty at the end of the document, and return the elements that it completes."""
    try:
        if chunk:
            parser.feed(chunk.encode(errors="replace"))
        else:
            parser.close()
    except (etree.XMLSyntaxError, UnicodeError) as exc:
        # `close` also raises for errors that are not fatal, such as an undeclared namespace prefix.
        if chunk or not parser.feed_error_log or parser.feed_error_log.filter_from_fatals():
            raise _MalformedXmlError("not valid XML") from exc
    return [element for _, element in parser.read_events() if isinstance(element, Element)]


def _has_ancestor(element: Element, names: tuple[str, ...]) -> bool:
    while (parent := element.getparent()) is not None:
        if get_local_name(element := parent) in names:
            return True
    return False


def check_entry_count(entry_count: int) -> None:
    """Raise DiscoveryError if `entry_count` exceeds `MAX_ENTRIES`, so that no document is read partially."""
    if entry_count > MAX_ENTRIES:
        raise DiscoveryError(f"more than {MAX_ENTRIES:,} entries")


def get_local_name(element: Element) -> str:
    """Return the lowercase tag of `element` without its namespace, which is often wrong or undeclared."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def get_namespace(element: Element) -> str:
    """Return the namespace URI of `element`, or its prefix if that is undeclared, or "" if it has neither."""
    tag = str(element.tag)
    return tag[1 : tag.rindex("}")] if tag.startswith("{") else tag.rpartition(":")[0]


def get_text(element: Element) -> str:
    """Return the stripped text of `element` and its descendants."""
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def _repair_entity(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    if characters := html5.get(match[1] or ""):
        return "".join(f"&#{ord(character)};" for character in characters)
    return "&amp;" + (match[1] or "")
