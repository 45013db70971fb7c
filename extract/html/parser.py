"""Parses HTML into a complete element tree, by the HTML5 algorithm."""

import re
from itertools import islice
from typing import TYPE_CHECKING

import turbohtml
from turbohtml.etree import ElementView, from_lxml

from _byline.extract.errors import LimitError
from _byline.extract.html.decoding import decode_html
from _byline.extract.html.formulas import FORMULA_TAGS, normalize_formula

if TYPE_CHECKING:
    from lxml.etree import _Element

# A view of a turbohtml element with the ElementTree API. Its `node` attribute has the faster DOM API.
Element = ElementView

MAX_BYTES = 10 * 1024 * 1024
# The largest real pages reach about 10% of this limit.
MAX_ELEMENTS = 500_000
# libxml2's depth limit with huge_tree. Beyond it, that parser discards the rest of the input.
MAX_DEPTH = 2048

# Like a browser, turbohtml stops nesting at depth 512, where it also turns the content of a <script> into page text.
_NESTING_LIMIT = 512
# Causes of excessive depth: tags that are often left unclosed, and void tags that libxml2 treats as containers.
_UNCLOSED_TAGS = re.compile(r"</?(?:font|span|b|i|u|em|strong|center|small|wbr|source|embed|track)\b[^<>]*>", re.I)
# HTML5 reopens up to 16 unclosed formatting elements in each later paragraph, which multiplies the size of the tree.
_FORMATTING_TAGS = re.compile(r"<(/?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:\s[^<>]*)?>", re.I)
_MAX_TAGS_WITH_REOPENING = 50_000
# Counting the tags of a shorter page costs more than it can save.
_MIN_COUNTED_CHARS = 600_000
_MAX_UNCLOSED_FORMATTING_TAGS = 3
# XHTML closes these with a slash. HTML5 ignores the slash, so the element would contain the rest of the page.
_SELF_CLOSED_TAGS = re.compile(
    r"<(a|audio|canvas|iframe|noscript|script|select|style|template|textarea|title|video)"
    r"(?:/|\s[^<>]*+(?<=[\"'\s]/))>"
)
_XHTML_DECLARATION = re.compile(r"<\?xml|DTD XHTML|/1999/xhtml")


def parse_html(html: bytes | str, *, url: str | None = None, content_type: str | None = None) -> Element:
    """Decode and parse `html`, and return the root element.

    `content_type` and `url` are used to detect the encoding of bytes. Raise `LimitError` if `html` exceeds a limit.
    """
    return build_tree(read_source(html, url=url, content_type=content_type)[0])


def parse_fragment(html: str) -> Element:
    """Parse `html` as the content of a <body>, and return its first element."""
    return Element(turbohtml.parse_fragment(html))[0]


def read_source(html: bytes | str, *, url: str | None = None, content_type: str | None = None) -> tuple[str, str]:
    """Return the text of `html` and the name of its encoding. Raise `LimitError` if `html` exceeds MAX_BYTES."""
    if len(html) > MAX_BYTES:
        raise LimitError(f"The page is larger than the limit of {MAX_BYTES // 2**20} MB.")
    if isinstance(html, str):
        # Replace lone surrogates, which cannot be stored or printed.
        return html.encode("utf-8", "replace").replace(b"\0", b"").decode(), "utf-8"
    text, encoding = decode_html(html, content_type=content_type, url=url)
    # Searching the bytes is 25 times as fast as searching the text.
    return text.replace("\0", "") if 0 in html else text, encoding


def build_tree(source: str) -> Element:
    """Return the root element of `source`. Raise `LimitError` if it exceeds MAX_ELEMENTS or MAX_DEPTH."""
    document = turbohtml.parse(_limit_tree_size(source), allow_declarative_shadow_roots=False)
    if _may_have_self_closed_tag(document, source):
        expanded_source, count = _SELF_CLOSED_TAGS.subn(r"\g<0></\1>", source)
        if count:
            document = turbohtml.parse(_limit_tree_size(expanded_source), allow_declarative_shadow_roots=False)
    if _reaches_nesting_limit(document):
        del document
        return build_libxml2_tree(source)
    return _normalize_tree(Element(next(document.iter_elements())), ("tbody", "template", *FORMULA_TAGS))


def build_libxml2_tree(source: str) -> Element:
    """Return the tree that libxml2 builds from `source`, which can be deeper than an HTML5 tree."""
    return _normalize_tree(from_lxml(parse_with_lxml(source)), ("template", *FORMULA_TAGS))


def parse_with_lxml(source: str) -> _Element:
    """Return the lxml root element of `source`. Raise `LimitError` if it exceeds MAX_DEPTH."""
    root = _parse_complete_lxml_tree(source)
    if root is None:
        root = _parse_complete_lxml_tree(_UNCLOSED_TAGS.sub("", source))
    if root is None:
        raise LimitError(f"The page nests elements deeper than the limit of {MAX_DEPTH:,}.")
    return root


def _normalize_tree(root: Element, tags: tuple[str, ...]) -> Element:
    """Normalize the elements with `tags` under `root`, in place, and return `root`."""
    for element in list(root.node.iter_elements(tags)):
        tag = element.tag
        if tag == "tbody":
            # Without the implied <tbody>, XPaths and adapter indicators describe the source, as users' selectors do.
            if element.source_line is None:
                element.unwrap()
        elif tag == "template":
            # A browser renders a declarative shadow root.
            if element.attr("shadowrootmode"):
                element.replace_with(*element)
        else:
            normalize_formula(element)
    return root


def _may_have_self_closed_tag(document: turbohtml.Document, source: str) -> bool:
    """Return True if `source` is XHTML, or if a raw text element of `document` contains markup that follows it."""
    return bool(_XHTML_DECLARATION.search(source, 0, 1000)) or any(
        len(element) and (element.tag != "script" or element.attr("src")) and "<" in element.text
        for element in document.iter_elements(("iframe", "script", "textarea", "title"))
    )


def _reaches_nesting_limit(document: turbohtml.Document) -> bool:
    """Return True if an element of `document` is at depth _NESTING_LIMIT."""
    # Such an element follows `step` consecutive elements that are deeper than `step`, so a sample can rule it out.
    step = _NESTING_LIMIT // 2
    sample = islice(document.iter_elements(), step, None, step)
    is_deep = any(len(list(element.ancestors)) >= step for element in sample)
    return is_deep and bool(document.xpath("/*" * _NESTING_LIMIT))


def _limit_tree_size(source: str) -> str:
    """Return `source`, without formatting tags if they could multiply a large tree. Enforce the limits early."""
    if len(source) < _MIN_COUNTED_CHARS or (tag_count := source.count("<")) < _MAX_TAGS_WITH_REOPENING:
        return source
    end_tag_count = source.count("</")
    start_tag_count = tag_count - end_tag_count - source.count("<!")
    if start_tag_count > MAX_ELEMENTS:
        raise LimitError(f"The page exceeds the limit of {MAX_ELEMENTS:,} elements.")
    if start_tag_count - end_tag_count > _MAX_TAGS_WITH_REOPENING:
        # libxml2 stops at MAX_DEPTH, whereas turbohtml would first parse the whole page, slowly at that depth.
        parse_with_lxml(source)
    slashes = _FORMATTING_TAGS.findall(source)
    is_unbalanced = slashes.count("") - slashes.count("/") > _MAX_UNCLOSED_FORMATTING_TAGS
    return _FORMATTING_TAGS.sub("", source) if is_unbalanced else source


def _parse_complete_lxml_tree(source: str) -> _Element | None:
    """Parse `source` with lxml. Return None if the depth limit truncated the tree."""
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: _Element | None = etree.fromstring(source.encode(), parser) if source else None
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        return None
    if root is None:
        return etree.Element("html")
    # libxml2 parses content after </html> into sibling roots.
    root.extend(list(root.itersiblings()))
    return root
