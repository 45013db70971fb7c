"""Derives per-block training targets from a page's labels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _byline.extract.content.postprocessing import PLACEHOLDER
from _byline.extract.content.structures import find_structures
from _byline.extract.document import BYLINE, COMMENT, LABELS, MAIN
from _byline.extract.features import Features
from _byline.extract.html.dom import Dom
from _byline.extract.html.xpaths import build_block_xpaths
from _byline.extract.inference.block_classifier import ROLES
from _byline.extract.language.normalization import make_name_key
from _byline.extract.page import KINDS
from _byline.extract.training.labels.alignment import align_blocks

UNKNOWN = -1

_MAX_BYLINE_CHARS = 200
# The training corpus has no comment labels, so comments are identified by the class names of common blog engines.
_COMMENT_CLASS = re.compile(
    r"(?:^| )(?:(?:li-|div-|dsq-|wc-|wpd-|c-)?(?:comment|kommentar|comentario|cmt)"
    r"(?:[-_]{0,2}(?:\d+|item|body|content|text|entry|message|block|holder|inner|author|meta|header|footer|info))?"
    r"|usercomment|comment-?list|comments-list)(?: |$)",
    re.IGNORECASE,
)
_COMMENT_SECTION_CLASS = re.compile(
    r"comment|kommentar|comentario|komentarz|disqus|review|discussion|repl", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class BlockTargets:
    """Per-block targets. UNKNOWN marks values that the page's labels do not determine."""

    # The proportion of the block that is main text.
    main: NDArray[np.float32]
    # The LABELS that are acceptable if the block is not main text.
    allowed_labels: NDArray[np.bool_]
    # A column for each of ROLES.
    roles: NDArray[np.float32]
    has_text: bool
    kind: int


def build_block_targets(dom: Dom, features: Features, labels: dict[str, Any]) -> BlockTargets:
    """Return the targets of the blocks of `dom`, from the page-level `labels`."""
    explicit_labels = _get_explicit_labels(dom, labels)
    if explicit_labels is not None:
        main = np.where(explicit_labels == UNKNOWN, UNKNOWN, explicit_labels == MAIN).astype(np.float32)
    else:
        main = (
            align_blocks(dom.block_texts, labels["text"])
            if "text" in labels
            else _label_from_snippets(dom, features, labels)
        )
    if explicit_labels is None and "text" in labels and labels.get("kind") == "article":
        _correct_structure_labels(dom, features, main)
        main[[bool(PLACEHOLDER.fullmatch(text)) for text in dom.block_texts]] = 0
    keys = [
        make_name_key(text) if len(text) < 2000 else make_name_key(text[:300] + text[-300:]) for text in dom.block_texts
    ]
    roles = np.stack(
        [_label_titles(keys, labels), _label_authors(keys, labels), _label_dates(dom.block_texts, labels)], 1
    ).astype(np.float32)

    allowed_labels = np.zeros((len(main), len(LABELS)), np.bool_)
    is_short = features.get_feature("chars") < _MAX_BYLINE_CHARS
    author_targets = roles[:, ROLES.index("author")]
    comment, possible_comment = _find_comment_blocks(dom, features, main)
    if explicit_labels is not None:
        comment, possible_comment = explicit_labels == COMMENT, np.zeros_like(comment)
    elif labels.get("comments"):
        labeled = align_blocks(dom.block_texts, labels["comments"]) > 0.5
        uncertain = possible_comment & ~comment
        comment = comment & (features.get_feature("link_density") < 0.9) | labeled
        possible_comment = uncertain & ~labeled
    byline = is_short & (author_targets > 0) & ~comment
    allowed_labels[:, 0] = ~byline & ~comment
    allowed_labels[:, BYLINE] = byline | (is_short & (author_targets == UNKNOWN) & ~comment)
    allowed_labels[:, COMMENT] = comment | possible_comment
    allowed_labels[:, MAIN] = False
    main[(main == UNKNOWN) & comment] = 0
    kind = KINDS.index(labels["kind"]) if labels.get("kind") in KINDS else UNKNOWN
    return BlockTargets(main, allowed_labels, roles, "text" in labels or explicit_labels is not None, kind)


def _get_explicit_labels(dom: Dom, labels: dict[str, Any]) -> NDArray[np.int64] | None:
    """Return each block's label from `labels["blocks"]`, or None if no XPath there matches a block."""
    listed = [block for block in labels.get("blocks", ()) if isinstance(block, dict) and block.get("label") in LABELS]
    by_path = {str(block.get("xpath")): LABELS.index(block["label"]) for block in listed}
    explicit_labels = np.array(
        [by_path.get(path, UNKNOWN) for path in build_block_xpaths(dom)] if by_path else [UNKNOWN]
    )
    return explicit_labels if (explicit_labels != UNKNOWN).any() else None


def _correct_structure_labels(dom: Dom, features: Features, main: NDArray[np.float32]) -> None:
    """Correct `main` in place: short cells often fail to align, and many reference texts omit tables and lists."""
    is_main = main > 0.5
    main_blocks, tree = is_main.nonzero()[0], features.tree
    for _, blocks in find_structures(dom, is_main):
        # A structure continues the text if it follows a block of it, or its own heading, inside that block's branch.
        previous = main_blocks[main_blocks.searchsorted(blocks.start) - 1]
        continues_text = 0 < blocks.start - previous <= 2 and blocks.stop <= tree.last[tree.parents[previous]]
        link_chars, chars = (features.get_feature(name)[blocks].sum() for name in ("link_chars", "chars"))
        if is_main[blocks].mean() >= 0.5:
            main[blocks] = 1
        elif continues_text and link_chars < 0.3 * chars:
            main[blocks][~is_main[blocks]] = UNKNOWN


def _label_from_snippets(dom: Dom, features: Features, labels: dict[str, Any]) -> NDArray[np.float32]:
    """Label the blocks that contain a snippet, and same-template prose between the positive ones."""
    main = np.full(len(dom.block_texts), UNKNOWN, np.float32)
    for key, value in (("without", 0), ("with", 1)):
        for snippet in labels.get(key, ()):
            snippet = " ".join(snippet.split())
            matching_blocks = [block for block, text in enumerate(dom.block_texts) if snippet in text]
            if not value or len(matching_blocks) == 1:
                main[matching_blocks] = value
    if len(main_blocks := (main == 1).nonzero()[0]):
        between = np.zeros(len(main), np.bool_)
        between[main_blocks[0] : main_blocks[-1]] = True
        has_same_template = np.isin(features.templates, features.templates[main_blocks]) & (
            features.get_feature("prose_chars") > 0
        )
        main[between & has_same_template & (main == UNKNOWN)] = 1
    return main


def _label_titles(keys: list[str], labels: dict[str, Any]) -> list[int]:
    title = make_name_key(labels.get("title", ""))
    matches = [int(key == title) for key in keys]
    return matches if title and any(matches) else [UNKNOWN] * len(keys)


def _label_authors(keys: list[str], labels: dict[str, Any]) -> list[int]:
    if "authors" not in labels:
        return [UNKNOWN] * len(keys)
    names = [key for name in labels["authors"] if len(key := make_name_key(name)) > 1]
    # A name in the middle of a long paragraph is a mention, not a credit.
    ends = [key if len(key) < 160 else f"{key[:80]} {key[-80:]}" for key in keys]
    return [int(any(name in end for name in names)) for end in ends]


def _label_dates(texts: list[str], labels: dict[str, Any]) -> list[int]:
    if not (date := re.match(r"(\d{4})-\d\d-(\d\d)", labels.get("published", ""))):
        return [UNKNOWN] * len(texts)
    day = re.compile(rf"(?<![\d:])0?{int(date[2])}(?![\d:])")
    matches = [int(len(text) < _MAX_BYLINE_CHARS and date[1] in text and bool(day.search(text))) for text in texts]
    return matches if any(matches) else [UNKNOWN] * len(texts)


def _find_comment_blocks(
    dom: Dom, features: Features, main: NDArray[np.float32]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return two masks, from class names: the blocks that are comments, and those that may be."""
    comment, possible_comment, form = np.zeros((3, len(main)), np.bool_)
    prose = features.get_feature("words") * (1 - features.get_feature("link_density").clip(0, 1))
    spans = [
        (node, slice(blocks.start, blocks.stop))
        for node, class_name in enumerate(dom.class_names)
        if dom.run_ends[node] > dom.run_starts[node]
        and (dom.tags[node] == "form" or _COMMENT_SECTION_CLASS.search(class_name))
        for blocks in [dom.get_block_range(node)]
    ]
    for node, span in spans:
        if not (main[span] > 0.5).any() and (dom.tags[node] == "form" or "respond" in dom.class_names[node]):
            form[span] = True
    for node, span in spans:
        if (main[span] > 0.5).any() or dom.tags[node] in ("form", "body", "html"):
            continue
        possible_comment[span] = True
        is_item = (
            _COMMENT_CLASS.search(dom.class_names[node]) and next(dom.elements[node].iter("textarea"), None) is None
        )
        if is_item and prose[span].max() >= 4 and span.stop - span.start >= 2 and prose[span].sum() >= 10:
            comment[span] = True
    # If class names identified comments, the surrounding headings and forms are known negatives.
    return comment & ~form, possible_comment & ~form & (comment | (not comment.any()))
