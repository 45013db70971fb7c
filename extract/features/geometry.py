"""Page geometry: the extent of the main text, and the class-name categories of a node and its ancestors."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from _byline.extract.document import MAIN, Document
from _byline.extract.features.class_names import METADATA_CLASS_KEYWORDS
from _byline.extract.inference.page_kind import score_page_kinds
from _byline.extract.page import KINDS, is_listing

# One bit for each category of class-name keywords. A node's categories are the union of its bits.
CATEGORY_MASKS = {name: 1 << bit for bit, name in enumerate(METADATA_CLASS_KEYWORDS)}
_TAG_MASKS: dict[str, int] = defaultdict(int)
_WORD_MASKS: dict[bytes, int] = defaultdict(int)
for _name, _words in METADATA_CLASS_KEYWORDS.items():
    for _word in _words.split():
        if _word[0] == "<":
            _TAG_MASKS[_word[1:]] |= CATEGORY_MASKS[_name]
        else:
            _WORD_MASKS[_word.encode()] |= CATEGORY_MASKS[_name]
_WORDS = frozenset(_WORD_MASKS)

_CAMEL_CASE_WORD_PATTERN = re.compile(b"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NON_LETTERS_TO_SPACE = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256))
# The classes of an element that contains this ratio of the main text describe the whole page ("has-sidebar"), not its
# descendants.
MIN_WRAPPER_TEXT_RATIO = 0.6
# Few pages with a labeled date have a higher listing probability.
LISTING_THRESHOLD = 0.7
_DATED_KIND_INDICES = [KINDS.index(kind) for kind in ("article", "forum", "documentation")]
_LISTING_KIND_INDICES = [index for index, kind in enumerate(KINDS) if is_listing(kind)]


@lru_cache(maxsize=4096)
def _get_class_categories(class_name: str) -> int:
    name, mask = class_name[:160].encode(errors="replace"), 0
    words = (
        name.translate(_NON_LETTERS_TO_SPACE)
        if name.islower()
        else b" ".join(_CAMEL_CASE_WORD_PATTERN.findall(name)).lower()
    )
    for word in _WORDS.intersection(words.split()):
        mask |= _WORD_MASKS[word]
    return mask


class PageGeometry:
    """The positions of the headline and the main text, computed once per page and shared by all fields."""

    def __init__(self, document: Document) -> None:
        self.dom = dom = document.dom
        self.main_scores = document.scores.labels[:, MAIN]
        # The number of main text characters before each block.
        self._cumulative_main_chars = np.zeros(len(dom.block_texts) + 1, np.float32)
        (document.features.get_feature("chars") * self.main_scores).cumsum(out=self._cumulative_main_chars[1:])
        self.main_char_count = max(float(self._cumulative_main_chars[-1]), 1)
        blocks = (self.main_scores > 0.5).nonzero()[0]
        self.first_main_block, self.last_main_block = (
            (int(blocks[0]), int(blocks[-1])) if len(blocks) else (0, len(dom.block_texts) - 1)
        )
        self.headline_block = int(document.scores.title.argmax()) if dom.block_texts else -1
        self.kind_scores = score_page_kinds(document)
        # An article that the initial kind scores take for a listing must not lose its date.
        kinds, article_probability = document.scores.kinds.tolist(), self.kind_scores["article"]
        # The probability that the page's kind is one that has a publication date.
        self.dated_kind_probability = max(sum([kinds[kind] for kind in _DATED_KIND_INDICES]), article_probability)
        listing_probability = min(sum([kinds[kind] for kind in _LISTING_KIND_INDICES]), 1 - article_probability)
        self.is_listing = listing_probability > LISTING_THRESHOLD
        self._ancestor_categories: dict[int, int] = {-1: 0}

    def get_main_ratio_before(self, block: int) -> float:
        """Return the ratio of the main text that precedes `block`."""
        return float(self._cumulative_main_chars[block]) / self.main_char_count

    def get_nodes_in_blocks(self, start: int, stop: int) -> range:
        """Return the nodes that start in the blocks from `start` to `stop`, which may exceed the page's bounds."""
        dom = self.dom
        first, last = (
            dom.block_offsets[min(max(start, 0), len(dom.block_texts))],
            dom.block_offsets[min(stop, len(dom.block_texts))],
        )
        return range(bisect_left(dom.run_starts, first), bisect_right(dom.run_starts, last))

    def get_main_ratio(self, node: int) -> float:
        """Return the ratio of the main text that `node` contains."""
        if self.dom.run_starts[node] == self.dom.run_ends[node]:
            return 0.0
        blocks = self.dom.get_block_range(node)
        return self.get_main_ratio_before(blocks.stop) - self.get_main_ratio_before(blocks.start)

    def get_categories(self, node: int, levels: int = 1) -> int:
        """Return the category mask of `node` and its `levels - 1` nearest ancestors."""
        dom, mask = self.dom, 0
        while levels and node >= 0:
            mask |= _TAG_MASKS.get(dom.tags[node], 0) | _get_class_categories(dom.class_names[node])
            node, levels = dom.parents[node], levels - 1
        return mask

    def is_content_wrapper(self, node: int) -> bool:
        """Return True if `node` contains most of the main text."""
        start, end = self._central_text_runs
        return self.dom.run_starts[node] <= start and self.dom.run_ends[node] >= end

    def get_ancestor_categories(self, node: int) -> int:
        """Return the category mask of `node` and all of its ancestors, excluding content wrappers."""
        dom, masks, path = self.dom, self._ancestor_categories, []
        start, end = self._central_text_runs
        while node not in masks and (dom.run_starts[node] > start or dom.run_ends[node] < end):
            path.append(node)
            node = dom.parents[node]
        mask = masks.get(node, 0)
        for node in reversed(path):
            mask = masks[node] = mask | _TAG_MASKS.get(dom.tags[node], 0) | _get_class_categories(dom.class_names[node])
        return mask

    @cached_property
    def _central_text_runs(self) -> tuple[int, int]:
        """The range of text runs that contains the central MIN_WRAPPER_TEXT_RATIO of the main text."""
        margin = self.main_char_count * (1 - MIN_WRAPPER_TEXT_RATIO) / 2
        start, end = self._cumulative_main_chars.searchsorted([margin, self.main_char_count - margin]).tolist()
        last = len(self.dom.block_texts)
        return self.dom.block_offsets[min(start, last) - 1], self.dom.block_offsets[min(end, last)]

    @cached_property
    def article_node(self) -> int:
        """The smallest node that contains the headline and most of the main text."""
        dom = self.dom
        node = dom.run_parents[dom.block_offsets[self.headline_block]]
        while node > 0 and not self.is_content_wrapper(node):
            node = dom.parents[node]
        return node

    def find_common_ancestor(self, node: int, block: int) -> tuple[int, int]:
        """Return the nearest ancestor of `node` that contains `block`, and its distance in levels."""
        dom, text_run, levels = self.dom, self.dom.block_offsets[block], 0
        while node > 0 and not dom.run_starts[node] <= text_run < dom.run_ends[node]:
            node, levels = dom.parents[node], levels + 1
        return node, levels


@lru_cache(maxsize=1024)
def unpack_categories(mask: int, prefix: str, names: tuple[str, ...]) -> dict[str, bool]:
    """Return, for each category in `names`, the feature "<prefix>_<name>": whether it is set in `mask`."""
    return {f"{prefix}_{name}": mask & CATEGORY_MASKS[name] > 0 for name in names}


def get_top_blocks(scores: NDArray[np.float32], count: int, min_score: float) -> list[int]:
    """Return up to `count` indices of blocks whose score exceeds `min_score`, the highest first."""
    blocks = (scores > min_score).nonzero()[0]
    top_blocks: list[int] = blocks[(-scores[blocks]).argsort(kind="stable")[:count]].tolist()
    return top_blocks
