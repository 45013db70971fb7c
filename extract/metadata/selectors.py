"""User-defined CSS and XPath selectors, which override the models' output."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from turbohtml import etree

from _byline.extract.authors.names import is_organization, split_credit
from _byline.extract.document import Document
from _byline.extract.errors import ExtractionError
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_with_lxml
from _byline.extract.metadata.dates.candidates import create_scanner
from _byline.extract.metadata.dates.disambiguation import format_date_match
from _byline.extract.metadata.declared import clean_declared_text, split_tags
from _byline.extract.page import Author, Page

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


def apply_selectors(document: Document, page: Page, selectors: Mapping[str, str]) -> Page:
    """Return `page` with each field replaced whose selector in `selectors` matches. Other fields are unchanged."""
    changes: dict[str, Any] = {}
    # Selectors run on lxml's tree, so that they match what they match in Scrapy.
    root = parse_with_lxml(document.source)
    for field, selector in selectors.items():
        matches = _evaluate_selector(root, field, selector)
        if value := _parse_field_value(document, field, matches):
            changes[field] = value
    if "text" in changes:
        changes["text_source"] = "selector"
    return replace(page, **changes)


def validate_selectors(selectors: Mapping[str, str]) -> None:
    """Raise ExtractionError for the first of `selectors` that is not valid CSS or XPath."""
    for field, selector in selectors.items():
        _evaluate_selector(parse_with_lxml(""), field, selector)


def _evaluate_selector(root: Element, field: str, selector: str) -> list[Element | str]:
    from cssselect import SelectorError
    from parsel import Selector

    root_selector, query = Selector(root=root, type="html"), selector.strip()
    is_xpath = query.startswith(("/", "./", "(", "string(", "normalize-space(", "concat(", "substring", "descendant"))
    try:
        matches = [match.root for match in (root_selector.xpath(query) if is_xpath else root_selector.css(query))]
    except (SelectorError, ValueError, RecursionError) as error:
        syntax = "XPath" if is_xpath else "CSS"
        raise ExtractionError(f"The selector for {field}, {selector!r}, is not valid {syntax}: {error}") from error
    return [match if hasattr(match, "tag") else str(match) for match in matches]


def _parse_field_value(document: Document, field: str, matches: list[Element | str]) -> object:
    if field in ("published", "modified"):
        scanner = create_scanner(document)
        texts = (
            text for match in matches for text in (_get_attribute(match, "datetime"), " ".join(_get_text_lines(match)))
        )
        date_match = next(filter(None, map(scanner.parse_value, texts)), None)
        return date_match and format_date_match(date_match, scanner)
    if field == "text":
        # Skip nested matches, whose text would be duplicated.
        matched_elements = {match for match in matches if not isinstance(match, str)}
        outermost = [
            node for node in matches if isinstance(node, str) or matched_elements.isdisjoint(node.iterancestors())
        ]
        return "\n\n".join(line for match in outermost for line in _get_text_lines(match))
    texts = (text for match in matches if (text := " ".join(_get_text_lines(match))))
    if field == "authors":
        return tuple(
            Author(
                name=name, kind="organization" if is_organization(name) else "person", source="selector", confidence=1
            )
            for name in dict.fromkeys(name for text in texts for name in split_credit(text))
        )
    return split_tags(texts) if field == "tags" else next(texts, None)


def _get_attribute(match: Element | str, name: str) -> str:
    return "" if isinstance(match, str) else match.get(name, "")


def _get_text_lines(match: Element | str) -> list[str]:
    """Return the text of `match`, one line per block."""
    if isinstance(match, str):
        return [text] if (text := clean_declared_text(match)) else []
    if match.tag in ("meta", "title"):
        return _get_text_lines(match.get("content") or match.text or "")
    # The DOM builder needs a block element as its root.
    block = etree.Element("div")
    block.append(etree.from_lxml(match))
    return build_dom(block).block_texts
