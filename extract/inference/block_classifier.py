"""Runs the linear page kind model, then the block classifier."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _byline.extract.document import COMMENT, LABELS, MAIN, BlockScores
from _byline.extract.features import Features
from _byline.extract.features.page_signals import PAGE_COLUMNS
from _byline.extract.features.tokens import Indices, KeyTable, TokenKeys
from _byline.extract.html.dom import Dom
from _byline.extract.inference.adapters import Adapter, compute_logit_offsets, get_block_indicators
from _byline.extract.inference.models import ModelSet
from _byline.extract.page import KINDS

MODEL_FILE = "blocks.onnx"
KIND_FILE = "kind.onnx"
VOCABULARY_FILE = "blocks.vocabulary.json"
# The output columns that follow those of LABELS.
ROLES = ("title", "author", "date")
_ADAPTED_COLUMNS = {"main": MAIN, "comment": COMMENT, "author": len(LABELS) + ROLES.index("author")}
# The start of a block determines its label. A higher limit was slower and no more accurate.
MAX_WORDS_PER_BLOCK = 40
# Offsets of the neighbours that a block receives as context. The first is replaced by the preceding heading.
NEIGHBOR_OFFSETS = np.array([0, -3, -1, 1, 3])
# A block with this proportion of heading or bold text is a heading for the blocks that follow.
_MIN_HEADING_RATIO = 0.7
# The model needs about 4 KB per block, and ONNX Runtime keeps that memory, so larger pages are processed in windows.
_WINDOW_BLOCKS = 5000

# Inputs that the model sums by range start with a padding item, so that items a to b sum to totals[b] - totals[a].
_PADDING = np.zeros(1, np.int64)

VOCABULARY_PARTS = ("words", "names")
# The kind model outputs least-squares scores. At this scale their softmax is approximately calibrated.
_KIND_LOGIT_SCALE = 5

type ModelInputs = dict[str, NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The words and class names that have an embedding. Ids start at 1; 0 means unknown."""

    words: KeyTable
    names: KeyTable
    word_count: int
    name_count: int


def load_vocabulary(path: Path) -> Vocabulary:
    """Load the token keys that training wrote to `path`."""
    keys = json.loads(path.read_text(encoding="utf-8"))
    words, names = (
        KeyTable(np.array(keys[part], np.int64), np.arange(len(keys[part])) + 1) for part in VOCABULARY_PARTS
    )
    return Vocabulary(words, names, len(keys["words"]) + 1, len(keys["names"]) + 1)


def classify_blocks(dom: Dom, features: Features, models: ModelSet, adapter: Adapter) -> BlockScores:
    """Score the blocks of `dom`, adding the logit offsets of the site's `adapter`."""
    adapted_outputs = _ADAPTED_COLUMNS.keys() & adapter.keys()
    indicators = [get_block_indicators(dom, block) for block in range(len(dom.block_texts))] if adapted_outputs else []
    return compute_block_scores(
        features,
        models,
        {_ADAPTED_COLUMNS[name]: compute_logit_offsets(adapter[name], indicators) for name in adapted_outputs},
    )


def compute_block_scores(
    features: Features, models: ModelSet, logit_offsets: dict[int, list[float]] | None = None
) -> BlockScores:
    """Return the label and role probabilities of each block.

    `logit_offsets` maps an output column to per-block values that are added to its logits.
    """
    vocabulary = models.load_file(VOCABULARY_FILE, load_vocabulary)
    ids = get_token_ids(features, vocabulary)
    row = build_kind_row(features, ids, vocabulary)
    nonzero_columns = (row != 0).nonzero()[0]
    kind_inputs: dict[str, NDArray[Any]] = {"columns": nonzero_columns, "values": row.take(nonzero_columns)[None]}
    kinds = models.run_model(KIND_FILE, kind_inputs, get_kind_feature_names(features))[0]
    feature_names = get_block_feature_names(features)
    windows = _iter_windows(features, build_token_inputs(features, ids, vocabulary))
    logits = np.concatenate(
        [
            models.run_model(MODEL_FILE, build_structure_inputs(window, kinds[0]) | tokens, feature_names)[0]
            for window, tokens in windows
        ]
    )
    # Transpose, because NumPy reductions over short rows are slow.
    outputs = np.ascontiguousarray(logits.T)
    for column, offset in (logit_offsets or {}).items():
        outputs[column] += offset
    title, author, date = 1 / (1 + np.exp(np.minimum(-outputs[len(LABELS) :], 30)))
    return BlockScores(
        _compute_softmax(outputs[: len(LABELS)]).T, title, author, date, _compute_softmax(_KIND_LOGIT_SCALE * kinds[0])
    )


def get_block_feature_names(features: Features) -> tuple[str, ...]:
    """Return the column names of the block classifier's `blocks` and `branches` inputs, then of its `page` input."""
    return (*features.columns, *PAGE_COLUMNS, *KINDS)


def get_kind_feature_names(features: Features) -> tuple[str, ...]:
    """Return the names of the features that `build_kind_row` repeats for its four descriptors, then the signals."""
    return (*features.columns, *PAGE_COLUMNS)


def _iter_windows(features: Features, tokens: ModelInputs) -> Iterator[tuple[Features, ModelInputs]]:
    """Yield windows of at most _WINDOW_BLOCKS blocks with their ancestor branches. Feature values stay page-wide."""
    tree, block_count = features.tree, len(features.templates)
    if block_count <= _WINDOW_BLOCKS:
        yield features, tokens
        return
    for indices in np.array_split(np.arange(block_count), block_count // _WINDOW_BLOCKS + 1):
        start, end = indices[0], indices[-1] + 1
        branches = ((tree.first < end) & (tree.last > start)).nonzero()[0]
        window_tree = replace(
            tree,
            parents=branches.searchsorted(tree.parents[indices]),
            branch_parents=branches.searchsorted(tree.branch_parents[branches]),
            first=tree.first[branches].clip(start, end) - start,
            last=tree.last[branches].clip(start, end) - start,
        )
        values = features.values[:, np.concatenate([indices, block_count + branches])]
        block_bags = tokens["block_bags"].reshape(block_count, -1)[indices].ravel()
        window = replace(features, tree=window_tree, values=values, templates=features.templates[indices])
        yield window, _select_bags(tokens, block_bags, tokens["branch_bags"][branches])


def _select_bags(tokens: ModelInputs, block_bags: Indices, branch_bags: Indices) -> ModelInputs:
    """Return `tokens` with only the given bags. The model embeds every token that it receives."""
    bag_offsets = np.append(tokens["bag_starts"], tokens["bag_ends"][-1])
    selected = TokenKeys(tokens["tokens"][1:], bag_offsets).select_texts(np.concatenate([block_bags, branch_bags]))
    bags = np.arange(len(block_bags) + len(branch_bags))
    return {
        "tokens": np.concatenate([_PADDING, selected.keys]),
        "bag_starts": selected.offsets[:-1],
        "bag_ends": selected.offsets[1:],
        "block_bags": bags[: len(block_bags)],
        "branch_bags": bags[len(block_bags) :],
    }


def get_token_ids(features: Features, vocabulary: Vocabulary) -> tuple[Indices, Indices]:
    """Return the vocabulary ids of the words and of the class names; 0 means unknown."""
    return vocabulary.words[features.words.keys], vocabulary.names[features.names.keys]


def build_kind_row(features: Features, ids: tuple[Indices, Indices], vocabulary: Vocabulary) -> NDArray[np.float32]:
    """Return the input row of the linear page kind model.

    It contains the features of the mean block, the root, the largest branch and the headline, then the page's
    signals, and indicators for its words and class names.
    """
    block_count = len(features.templates)
    words, names = np.zeros(vocabulary.word_count, np.float32), np.zeros(vocabulary.name_count, np.float32)
    words[ids[0]] = names[ids[1]] = 1
    words *= 1.4 / np.sqrt(words.sum() + 1)
    names *= 0.7 / np.sqrt(names.sum() + 1)
    # Give the few tokens from the URL and the structured data a higher weight than body tokens.
    words[ids[0][features.words.offsets[-2] :]] = 0.2
    unlinked_chars = np.maximum(features.get_feature("chars") - features.get_feature("link_chars"), 0)
    mean_block = features.values[:, :block_count] @ (unlinked_chars / (unlinked_chars.sum() + 1))
    largest_branch = block_count + np.bincount(features.tree.parents, unlinked_chars).argmax()
    headline = features.get_feature("from_headline").argmin()
    descriptors = [mean_block, *(features.values[:, column] for column in (block_count, largest_branch, headline))]
    return np.concatenate([np.log1p(np.concatenate(descriptors)), features.page, words, names])


def _compute_softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    exponentials = np.exp(logits - logits.max(0))
    probabilities: NDArray[np.float32] = exponentials / exponentials.sum(0)
    return probabilities


def build_structure_inputs(features: Features, kinds: NDArray[np.float32]) -> ModelInputs:
    """Return the feature rows, and the index arrays with which the model aggregates over the tree."""
    tree = features.tree
    block_count = len(tree.parents)
    # NumPy vectorizes log, but not log1p, on AVX2.
    rows = np.log(features.values + 1).T
    # An Euler tour enters and exits each branch once.
    tour = np.concatenate([2 * tree.last, 2 * tree.first + 1]).argsort(kind="stable")
    is_entry_step = tour >= len(tree.first)
    by_template = features.templates.argsort(kind="stable")
    templates = features.templates.take(by_template)
    chars = np.maximum(features.get_feature("chars"), 1)
    is_heading = features.get_feature("heading_share") + features.get_feature("bold_share") > _MIN_HEADING_RATIO
    neighbors = np.arange(block_count)[:, None] + NEIGHBOR_OFFSETS
    neighbors[:, 0] = np.maximum.accumulate(neighbors[:, 0] * is_heading)
    np.minimum(np.abs(neighbors), block_count - 1, out=neighbors)
    return {
        "blocks": rows[:block_count],
        "branches": rows[block_count:],
        "page": np.concatenate([features.page, kinds])[None],
        "weights": (chars / chars.sum())[:, None],
        "parents": tree.parents,
        "neighbours": neighbors.ravel(),
        "branch_parents": tree.branch_parents,
        "first": tree.first,
        "last": tree.last,
        "tour": tour % len(tree.first),
        "turns": (is_entry_step - np.float32(0.5))[:, None],
        "openings": is_entry_step.nonzero()[0],
        "by_template": np.concatenate([_PADDING, by_template]),
        "template_first": templates.searchsorted(features.templates),
        "template_last": templates.searchsorted(features.templates, "right"),
    }


def build_token_inputs(features: Features, ids: tuple[Indices, Indices], vocabulary: Vocabulary) -> ModelInputs:
    """Return the known tokens in bags: three per block (words, outer and inner class names) and one per branch."""
    block_count = len(features.templates)
    words = TokenKeys(ids[0], features.words.offsets).select_texts(np.arange(block_count), MAX_WORDS_PER_BLOCK)
    all_ids = np.concatenate([words.keys, ids[1]])
    known_positions = (all_ids > 0).nonzero()[0]
    bag_offsets = known_positions.searchsorted(
        np.concatenate([words.offsets[:-1], features.names.offsets + len(words.keys)])
    )
    tokens = np.concatenate([_PADDING, all_ids.take(known_positions)])
    tokens[bag_offsets[block_count] + 1 :] += vocabulary.word_count
    bags = np.arange(len(bag_offsets) - 1)
    return {
        "tokens": tokens,
        "bag_starts": bag_offsets[:-1],
        "bag_ends": bag_offsets[1:],
        "block_bags": bags[: 3 * block_count].reshape(3, -1).T.ravel(),
        "branch_bags": bags[3 * block_count :],
    }
