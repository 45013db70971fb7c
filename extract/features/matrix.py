"""The feature matrix: each block at four levels (itself, parent, grandparent, root), and its neighbours.

The three upper levels are branches of the collapsed DOM. The model receives each branch once, plus each block's parent
index. `extract.features.table` expands this into one row per block.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from _byline.extract.features.class_names import BLOCK_CLASS_GROUPS
from _byline.extract.features.counts import (
    compute_class_flags,
    compute_markup_counts,
    compute_range_coverage,
    compute_text_counts,
    count_prose_chars,
    find_teaser_headings,
    get_metadata_texts,
)
from _byline.extract.features.keywords import GIVEN_NAMES_FILE, load_text_keyword_table
from _byline.extract.features.page_signals import compute_page_signals
from _byline.extract.features.tokens import Indices, TokenKeys, Tokens, factorize_texts, hash_keys, tokenize_texts
from _byline.extract.features.tree import CollapsedTree, collapse_dom
from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData
from _byline.extract.inference.adapters import get_page_site, get_page_url
from _byline.extract.inference.models import ModelSet

type Matrix = NDArray[np.float32]

_RATIOS = {
    "link_density": ("link_chars", "chars"),
    "line_density": ("words", "lines"),
    "tag_density": ("elements", "words"),
    "mean_word_length": ("word_chars", "words"),
    "mean_block_length": ("words", "blocks"),
    "distinct_share": ("distinct_words", "words"),
    "stop_word_share": ("stop_words", "words"),
    "capitalized_share": ("capitalized_words", "words"),
    "punctuation_share": ("punctuation", "words"),
    "number_share": ("numbers", "words"),
    "unspaced_share": ("unspaced_chars", "words"),
    "title_share": ("title_words", "words"),
    "description_share": ("description_words", "words"),
    "subject_share": ("subject_words", "words"),
    "prose_share": ("prose_chars", "chars"),
    "bold_share": ("bold_chars", "chars"),
    "italic_share": ("italic_chars", "chars"),
    "heading_share": ("heading_chars", "chars"),
    "repeated_share": ("repeated", "blocks"),
    "sentence_share": ("ends_sentence", "blocks"),
}
_POSITION_FEATURES = (
    "position", "end_position", "prose_before", "prose_after", "share_of_chars", "share_of_prose", "depth", "siblings",
    "from_headline", "after_headline", "holds_headline", "title_coverage", "alike", "later_headlines",
)  # fmt: skip
# Flags that a block inherits from its ancestors.
_INHERITED_FLAGS = (
    "class_comment",
    "class_navigation",
    "class_footer",
    "class_aside",
    "class_embed",
    "class_offer",
    "class_dialog",
    "hidden",
)
_INSIDE_FEATURES = tuple(f"inside_{name}" for name in _INHERITED_FLAGS)
_INSIDE_ROWS = [BLOCK_CLASS_GROUPS.index(name) for name in _INHERITED_FLAGS]
_HEADLINE_FEATURES = ("heading_share", "link_density", "self_links", "home_links")
_TITLE_CLASS_ROW = BLOCK_CLASS_GROUPS.index("class_title")

_MAX_TEMPORARY_CELLS = 500_000
# Longer class attributes consist of utility classes.
_MAX_CLASS_NAME_CHARS = 120
# Tags share the class name vocabulary, so they get the prefix "x" and their digits become letters.
_DIGITS_AS_LETTERS = str.maketrans("123456", "abcdef", "-")


@dataclass(frozen=True, slots=True)
class Features:
    """The input of the block classifier for one page."""

    tree: CollapsedTree
    # `values` has one column per block, then one per branch. `columns` maps a feature name to its row in `values`.
    columns: dict[str, int]
    values: Matrix
    # The values of PAGE_COLUMNS.
    page: Matrix
    # The tokens of the blocks, and the tag and class name tokens of each part of the tree.
    words: Tokens
    names: TokenKeys
    # Per block: a hash of the tags and class names of the block, its parent and its grandparent.
    templates: Indices

    def get_feature(self, name: str) -> Matrix:
        """Return the feature `name` for every block."""
        return self.values[self.columns[name], : len(self.templates)]

    def get_features(self, names: Iterable[str]) -> Matrix:
        """Return the features `names` for every block, one row per feature."""
        return self.values.take([self.columns[name] for name in names], 0)[:, : len(self.templates)]


def build_features(
    dom: Dom, structured_data: StructuredData, url: str | None, language: str | None, models: ModelSet
) -> Features:
    """Compute the features of every block and branch of `dom`."""
    tree = collapse_dom(dom)
    block_count, branch_count = len(dom.block_texts), len(tree.first)
    words = tokenize_texts([*dom.block_texts, *get_metadata_texts(structured_data, url)])
    tags = list(dom.tag_codes), tree.tag_codes
    class_names = factorize_texts([dom.class_names[node] for node in tree.members.tolist()])
    names = _tokenize_class_names(tags, class_names, tree)

    keyword_table = models.load_file(GIVEN_NAMES_FILE, load_text_keyword_table)
    counts = compute_text_counts(dom, structured_data, words, keyword_table)
    page_url = get_page_url(url, structured_data)
    counts |= compute_markup_counts(dom, tree, tags, get_page_site(url, structured_data), page_url)
    counts["prose_chars"] = count_prose_chars(counts)
    flags = compute_class_flags(names, 2 * block_count + branch_count)
    block_flags = flags[:, :block_count] | flags[:, block_count : 2 * block_count]
    counts["teaser_headings"] = find_teaser_headings(counts, block_flags[_TITLE_CLASS_ROW])
    columns, (numerators, denominators) = _index_features(tuple(counts))
    values = np.empty((len(columns), block_count + branch_count), np.float32)
    count_rows, additive_count = len(counts), len(counts) + len(BLOCK_CLASS_GROUPS)
    np.stack(list(counts.values()), out=values[:count_rows, :block_count], casting="unsafe")
    del counts
    values[count_rows:additive_count, :block_count] = block_flags
    for rows in _split_rows(additive_count, block_count):
        prefix_sums = np.zeros((rows.stop - rows.start, block_count + 1), np.int32)
        values[rows, :block_count].astype(np.int32).cumsum(1, np.int32, prefix_sums[:, 1:])
        values[rows, block_count:] = prefix_sums.take(tree.last, 1) - prefix_sums.take(tree.first, 1)
    branch_flags = values[count_rows:additive_count, block_count:]
    branch_flags[:] = (branch_flags > 0) | flags[:, 2 * block_count :]
    ratios = values[additive_count : additive_count + len(_RATIOS)]
    for rows in _split_rows(len(_RATIOS), block_count):
        ratios[rows] = values[numerators[rows]] / np.maximum(values[denominators[rows]], 1)

    hash_sums = np.concatenate([[0], hash_keys(names.keys, 40).cumsum()])[names.offsets]
    hashes = hash_sums[1:] - hash_sums[:-1]
    branch_hashes = 3 * hashes[2 * block_count :] + 7 * hashes[2 * block_count :].take(tree.branch_parents)
    templates = hashes[:block_count] + branch_hashes.take(tree.parents)
    page_signals = compute_page_signals(dom, structured_data, page_url, language)
    features = Features(tree, columns, values, page_signals, words, names, templates)
    position_rows = _compute_position_features(features, np.concatenate([templates, branch_hashes]))
    position_values = values[additive_count + len(_RATIOS) : -len(_INSIDE_FEATURES)]
    np.concatenate(position_rows, out=position_values.ravel(), casting="unsafe")
    values[-len(_INSIDE_FEATURES) :] = _propagate_flags(tree, flags[_INSIDE_ROWS, 2 * block_count :])
    return features


def _split_rows(row_count: int, block_count: int) -> list[slice]:
    """Return slices of `row_count` rows that bound the size of temporary arrays. A usual page needs only one."""
    step = max(_MAX_TEMPORARY_CELLS // (block_count + 1), 1)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def _tokenize_class_names(
    tags: tuple[list[str], Indices], class_names: tuple[list[str], Indices], tree: CollapsedTree
) -> TokenKeys:
    """Return the tag and class name tokens of each part of `tree`.

    `tags` (for all nodes) and `class_names` (for `tree.members`) are factorized, so each distinct string is tokenized
    once.
    """
    tokens = tokenize_texts(
        [*map(_encode_tag, tags[0]), *[class_name[:_MAX_CLASS_NAME_CHARS] for class_name in class_names[0]]],
        split_class_names=True,
    )
    texts = np.empty((len(tree.members), 2), np.int64)
    texts[:, 0], texts[:, 1] = tags[1].take(tree.members), class_names[1] + len(tags[0])
    names = tokens.select_texts(texts.ravel())
    parts = np.arange(2 * len(tree.parents) + len(tree.first) + 1)
    return TokenKeys(names.keys, names.offsets[::2].take(tree.member_parts.searchsorted(parts)))


@lru_cache(maxsize=512)
def _encode_tag(tag: str) -> str:
    return f"x{tag.translate(_DIGITS_AS_LETTERS)}"


def _compute_position_features(features: Features, templates: Indices) -> list[NDArray[np.generic]]:
    """Return the rows of _POSITION_FEATURES, with one value per block and branch."""
    tree, get_row = features.tree, features.columns.__getitem__
    block_count, branch_count = len(tree.parents), len(tree.first)
    index = np.arange(block_count)
    first, last = np.concatenate([index, tree.first]), np.concatenate([index + 1, tree.last])
    parents = np.concatenate([tree.parents, tree.branch_parents])
    prose = np.zeros(block_count + 1)
    page_prose_chars = max(features.values[get_row("prose_chars"), block_count], 1)
    prose[1:] = features.get_feature("prose_chars").cumsum() / page_prose_chars
    prose_before, prose_through = prose.take(first), prose.take(last)
    depth_steps = np.bincount(tree.first, minlength=block_count + 1) - np.bincount(tree.last, minlength=block_count + 1)
    depth = depth_steps.cumsum().take(first)
    depth[block_count:] = np.arange(branch_count) - np.sort(tree.last).searchsorted(tree.first, "right")

    title_length = max(features.words.offsets[block_count + 1] - features.words.offsets[block_count], 1)
    coverage = np.minimum(features.values[get_row("title_words")] / title_length, 1)
    title_similarity = coverage[:block_count] * features.get_feature("title_share")
    # The site's name is in the <title> too, but it links to the home page.
    headings, link_density, self_links, home_links = features.get_features(_HEADLINE_FEATURES)
    heading_weight = (2 + headings - link_density * (self_links == 0)) / (1 + 3 * (home_links > 0))
    headline = (title_similarity * heading_weight).argmax()
    order = templates.argsort()
    ordered, template_counts = templates.take(order), np.empty(len(templates))
    template_counts[order] = ordered.searchsorted(ordered, "right") - ordered.searchsorted(ordered)
    # An article that infinite scrolling appends has a headline with the same template, in another branch.
    is_later_headline = (features.templates == features.templates[headline]) & (tree.parents > tree.parents[headline])
    return [
        first / block_count,
        last / block_count,
        prose_before,
        np.maximum(1 - prose_through, 0),
        features.values[get_row("chars")] / max(features.values[get_row("chars"), block_count], 1),
        prose_through - prose_before,
        depth,
        np.bincount(parents).take(parents) - 1,
        np.abs(first - headline),
        first > headline,
        (first <= headline) & (last > headline),
        coverage,
        template_counts,
        is_later_headline.cumsum().take(first),
    ]


def _propagate_flags(tree: CollapsedTree, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return, for each row of the branch `flags`, whether each block and branch is inside a flagged branch."""
    size = len(tree.parents) + 1
    # A branch with 80% of the blocks is not a sidebar or a dialog, whatever state classes it has.
    rows, branches_with_flag = (flags & (tree.last - tree.first < 0.8 * (size - 1))).nonzero()
    inside = compute_range_coverage(
        tree.first.take(branches_with_flag), tree.last.take(branches_with_flag), rows, size, len(flags)
    )
    return np.concatenate([inside[:, :-1], inside.take(tree.first, 1) & inside.take(tree.last - 1, 1)], 1)


@cache
def _index_features(count_names: tuple[str, ...]) -> tuple[dict[str, int], Indices]:
    """Return the row index of each feature, and the row indices of the ratios' numerators and denominators."""
    names = (*count_names, *BLOCK_CLASS_GROUPS, *_RATIOS, *_POSITION_FEATURES, *_INSIDE_FEATURES)
    rows = {name: row for row, name in enumerate(names)}
    return rows, np.array([[rows[name] for name in pair] for pair in _RATIOS.values()]).T
