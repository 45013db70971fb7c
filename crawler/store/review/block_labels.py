"""User-assigned block labels, and their relocation in later captures."""

from collections.abc import Mapping
from typing import Any

from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.review.capture_extraction import append_continuations, extract_first_part
from _byline.extract.explain import LabeledBlock, apply_block_labels, get_labeled_blocks
from _byline.extract.html.xpaths import map_libxml2_xpaths
from _byline.extract.page import Page
from _byline.extract.pipeline import ExtractionResult

BLOCK_LABELS = ("main", "byline", "comment", "boilerplate")

# The xpath, text and label of each block.
type StoredLabels = list[dict[str, str]]


def get_corrected_blocks(extraction_result: ExtractionResult, stored_labels: StoredLabels) -> list[LabeledBlock]:
    """Return the blocks with their predicted labels, overridden by `stored_labels`."""
    blocks = get_labeled_blocks(extraction_result)
    labels = _locate_labels(extraction_result, stored_labels)
    return [
        block._replace(label=labels[block.xpath], confidence=1.0) if block.xpath in labels else block
        for block in blocks
    ]


def build_relabeled_page(extraction_result: ExtractionResult, stored_labels: StoredLabels) -> Page:
    """Return the page that results from applying `stored_labels` to `extraction_result`."""
    return (
        apply_block_labels(extraction_result, _locate_labels(extraction_result, stored_labels))
        if stored_labels
        else extraction_result.page
    )


def find_site_labels(capture: Capture, stored_text: str) -> StoredLabels:
    """Return a "boilerplate" label for each block of `capture` that site learning removed from `stored_text`."""
    result = extract_first_part(capture)
    single_page_text, stored_text = (" ".join(text.split()) for text in (result.page.text, stored_text))
    return [
        {"xpath": block.xpath, "text": block.text, "label": "boilerplate"}
        for block in get_labeled_blocks(result)
        if block.label == "main" and block.text in single_page_text and block.text not in stored_text
    ]


def merge_block_labels(
    capture: Capture, stored_labels: StoredLabels, new_labels: Mapping[str, str]
) -> tuple[StoredLabels, Page]:
    """Locate `stored_labels` in `capture` and add `new_labels`, a mapping from XPath to label.

    Return the merged labels and the page that they produce. Raise StoreError for an unknown label or XPath.
    """
    extraction_result = extract_first_part(capture)
    blocks = get_labeled_blocks(extraction_result)
    text_by_xpath = {block.xpath: block.text for block in blocks}
    for xpath, label in new_labels.items():
        if label not in BLOCK_LABELS:
            raise StoreError(f"Unknown label {label!r}: expected one of {', '.join(BLOCK_LABELS)}.")
        if xpath not in text_by_xpath:
            raise StoreError(f"The page has no block at {xpath}. It may have been refetched; reload the page.")
    labels = _locate_labels(extraction_result, stored_labels) | dict(new_labels)
    located_labels = [{"xpath": xpath, "text": text_by_xpath[xpath], "label": label} for xpath, label in labels.items()]
    # Keep the labels of blocks that are missing from this capture, because a later capture may contain them.
    present_texts = set(text_by_xpath.values())
    unmatched_labels = [
        block for block in stored_labels if block["text"] not in present_texts and block["xpath"] not in labels
    ]
    page = append_continuations(apply_block_labels(extraction_result, labels), capture)
    return located_labels + unmatched_labels, page


def _locate_labels(extraction_result: ExtractionResult, stored_labels: StoredLabels) -> dict[str, Any]:
    """Return `stored_labels` by XPath in `extraction_result`, where labelled blocks may have moved or been reworded."""
    if not stored_labels:
        return {}
    blocks, document = get_labeled_blocks(extraction_result), extraction_result.document
    text_by_xpath = {block.xpath: block.text for block in blocks}
    xpath_by_text = {block.text: block.xpath for block in reversed(blocks)}
    has_moved_blocks = any(text_by_xpath.get(block["xpath"]) != block["text"] for block in stored_labels)
    translated_xpaths = map_libxml2_xpaths(document.dom, document.source) if has_moved_blocks else {}
    labels = {}
    for block in stored_labels:
        xpath, text = block["xpath"], block["text"]
        if text_by_xpath.get(xpath) != text:
            xpath = translated_xpaths.get(xpath, xpath)
        if text_by_xpath.get(xpath) != text and text in xpath_by_text:
            labels[xpath_by_text[text]] = block["label"]
        elif xpath in text_by_xpath and _is_rewording(text, text_by_xpath[xpath]):
            labels[xpath] = block["label"]
    return labels


def _is_rewording(old_text: str, new_text: str) -> bool:
    """Return True if the texts share half of their words, so that a replaced paragraph does not inherit a label."""
    old_words, new_words = set(old_text.split()), set(new_text.split())
    return 2 * len(old_words & new_words) >= max(len(old_words), len(new_words))
