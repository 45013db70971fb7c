"""Views of an `ExtractionResult` for --explain, --features and block label review."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from _byline.extract.authors import explain_authors
from _byline.extract.content.selection import Content
from _byline.extract.document import LABELS, MAIN, Label
from _byline.extract.features.geometry import PageGeometry
from _byline.extract.features.table import build_feature_table
from _byline.extract.html.xpaths import build_block_xpaths
from _byline.extract.metadata import explain_metadata
from _byline.extract.page import Page
from _byline.extract.pipeline import ExtractionResult, build_page


class LabeledBlock(NamedTuple):
    """A block with its label and the probability of that label."""

    xpath: str
    text: str
    label: Label
    confidence: float


def get_labeled_blocks(result: ExtractionResult) -> list[LabeledBlock]:
    """Return the non-empty blocks of `result`. Exactly the blocks in the page's text have the label "main"."""
    dom, probabilities = result.document.dom, result.document.scores.labels
    priorities = probabilities.copy()
    priorities[:, MAIN] = -1
    priorities[_find_main_blocks(result), MAIN] = 2
    blocks = zip(build_block_xpaths(dom), dom.block_texts, priorities.argmax(1), probabilities, strict=True)
    return [
        LabeledBlock(xpath, text, LABELS[label], round(float(row[label]), 3))
        for xpath, text, label, row in blocks
        if text
    ]


def apply_block_labels(result: ExtractionResult, labels: Mapping[str, str]) -> Page:
    """Rebuild the page of `result` with `labels`, which maps block XPaths to labels, overriding the classifier."""
    probabilities, main_blocks = result.document.scores.labels.copy(), set(_find_main_blocks(result))
    for block, xpath in enumerate(build_block_xpaths(result.document.dom)):
        if xpath in labels:
            probabilities[block] = [label == labels[xpath] for label in LABELS]
            if labels[xpath] == "main":
                main_blocks.add(block)
            else:
                main_blocks.discard(block)
    document = replace(result.document, scores=replace(result.document.scores, labels=probabilities))
    return build_page(
        document,
        PageGeometry(document),
        result.options,
        kind=result.page.kind,
        metadata=result.metadata,
        content=_correct_content(result, main_blocks),
        authors=list(result.page.authors),
    )


def _find_main_blocks(result: ExtractionResult) -> list[int]:
    """Return the blocks that are in the page's text. For embedded text, those that equal one of its paragraphs."""
    if not result.content.embedded_text:
        return result.content.blocks
    paragraphs = set(result.content.embedded_text.split("\n\n"))
    return [block for block, text in enumerate(result.document.dom.block_texts) if text in paragraphs]


def _correct_content(result: ExtractionResult, main_blocks: set[int]) -> Content:
    """Return the content of `result` with `main_blocks` as its blocks.

    Embedded text is kept. Added blocks precede it if they are before its first visible paragraph, and else follow it.
    """
    content, texts = result.content, result.document.dom.block_texts
    old_blocks = set(_find_main_blocks(result))
    if main_blocks == old_blocks:
        return content
    if not content.embedded_text:
        return Content("correction", sorted(main_blocks))
    removed_texts = {texts[block] for block in old_blocks - main_blocks}
    added_blocks = [block for block in sorted(main_blocks - old_blocks) if texts[block] not in content.embedded_text]
    first_block = min(old_blocks, default=0)
    paragraphs = [
        *(texts[block] for block in added_blocks if block < first_block),
        *(paragraph for paragraph in content.embedded_text.split("\n\n") if paragraph not in removed_texts),
        *(texts[block] for block in added_blocks if block >= first_block),
    ]
    return Content("correction", [], "\n\n".join(paragraphs))


def build_labeled_feature_table(result: ExtractionResult) -> tuple[list[str], list[list[float | str]]]:
    """Return the column names and one row per block: its XPath, label and text, then its features."""
    names, rows = build_feature_table(result.document.dom, result.document.features)
    # A page without text has one row for its empty block, but no labelled block.
    labeled_rows: list[list[float | str]] = [
        [block.xpath, block.label, block.text, *row]
        for block, row in zip(get_labeled_blocks(result), rows, strict=False)
    ]
    return ["xpath", "label", "text", *names], labeled_rows


def explain_fields(result: ExtractionResult) -> dict[str, Any]:
    """Return the candidates for the authors, the title and the publication date, with their evidence and scores."""
    page, metadata = result.page, result.metadata
    author_rows = explain_authors(result.document, title=metadata.title, site_name=metadata.site_name)
    explanation: dict[str, Any] = {"authors": author_rows, **explain_metadata(result.document)}
    # A selector overrides the rankers, and a listing has no authors, so "chosen" is derived from the final page.
    author_names = [author.name for author in page.authors if author.source != "selector"]
    for row in author_rows:
        row["chosen"] = row["name"] in author_names
    for field in ("title", "published"):
        if getattr(page, field) != getattr(metadata, field):
            explanation[field] = [row | {"chosen": False} for row in explanation[field]]
    if result.options.selectors:
        explanation["selectors"] = dict(result.options.selectors)
    return explanation
