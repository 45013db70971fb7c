"""Traverses an element tree once and records its elements, text runs and blocks."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import turbohtml

from _byline.extract.errors import LimitError
from _byline.extract.html.navigation import (
    MENU_TAGS,
    Menu,
    has_many_links,
    has_menu_name,
    is_definite_menu,
    is_likely_menu,
)
from _byline.extract.html.parser import MAX_ELEMENTS, Element
from _byline.extract.html.tags import (
    BLOCK,
    CLASS_NAME_ATTRIBUTES,
    CODE,
    DISPLAY_BY_TAG,
    HIDDEN,
    INLINE,
    METADATA_TAGS,
    SEPARATE,
    SKIPPED,
    get_style_tokens,
)

# The largest real pages reach about 10% of this limit.
MAX_BLOCKS = 200_000

_MAX_TRAILING_WHITESPACE = 200
# Extending a text run copies it, so the limit prevents quadratic time.
_MAX_EXTENDED_RUN_CHARS = 20_000
_NAV_TAGS = ("nav", "footer")
# A menu test reads the whole subtree. Limiting failed tests prevents quadratic time on nested elements.
_MAX_FAILED_MENU_TESTS = 40
# If less text remains, an element skipped as a menu may be the wrapper of a very short article.
_MIN_TEXT_CHARS = 400
_DIGITS = re.compile(r"\d+")
# The complete text of heading permalinks and footnote backlinks.
_ANCHOR_SYMBOLS = ("¶", "#", "↩", "↩\ufe0e", "↩\ufe0f")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


class ElementList:
    """A list of elements. Each `Element` view is created on access, because few are ever read."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: list[turbohtml.Element]) -> None:
        self.nodes = nodes

    def __getitem__(self, index: int) -> Element:
        return Element(self.nodes[index])

    def __iter__(self) -> Iterator[Element]:
        return map(Element, self.nodes)


@dataclass(frozen=True, slots=True)
class Dom:
    """A page as parallel lists, which are much faster to build and read than one object per node.

    A *node* is the index of an element in document order; node 0 is the root. A *text run* is the non-blank text
    between two tags. A *block* is the sequence of text runs between two line breaks or block-level tags. Every node and
    every block covers a contiguous range of text runs. A page without text has one empty block, so callers need no
    special case.
    """

    # Indexed by node.
    elements: ElementList
    tags: list[str]
    # The joined values of CLASS_NAME_ATTRIBUTES (class, id, itemprop, ...), plus tokens for visibility and font style.
    class_names: list[str]
    parents: list[int]
    run_starts: list[int]
    run_ends: list[int]
    # Indexed by text run: its text and its parent node.
    text_runs: list[str]
    run_parents: list[int]
    # Block b is text_runs[block_offsets[b]:block_offsets[b + 1]]. Whitespace in `block_texts` is normalized.
    block_offsets: list[int]
    block_texts: list[str]
    # Elements that the traversal skipped, in document order: menus, and elements of METADATA_TAGS.
    menus: list[Menu]
    declarations: ElementList
    # The nodes whose inline style may preserve whitespace.
    preformatted_nodes: list[int]
    # `tag_codes` assigns one character to each distinct tag. `tag_sequence` has that character for each node, because
    # str.find is much faster than a list search.
    tag_codes: dict[str, str]
    tag_sequence: str

    def get_block_index(self, run_index: int) -> int:
        """Return the index of the block that contains the text run `run_index`.

        For a node, pass `run_starts[node]`; a node without text maps to the block of the next text run.
        """
        return min(bisect_right(self.block_offsets, run_index), len(self.block_texts)) - 1

    def get_text(self, node: int) -> str:
        """Return the text of `node` and its descendants, with normalized whitespace."""
        start, end, offsets = self.run_starts[node], self.run_ends[node], self.block_offsets
        boundaries = [start, *offsets[bisect_right(offsets, start) : bisect_right(offsets, end - 1)], end]
        return " ".join(" ".join(["".join(self.text_runs[left:right]) for left, right in pairwise(boundaries)]).split())

    def get_block_range(self, node: int) -> range:
        """Return the range of the blocks that contain the text of `node`."""
        return range(self.get_block_index(self.run_starts[node]), self.get_block_index(self.run_ends[node] - 1) + 1)

    def iter_ancestors(self, node: int) -> Iterator[int]:
        """Yield `node`, then its ancestors up to the root."""
        while node >= 0:
            yield node
            node = self.parents[node]

    def find_ancestor(self, node: int, tag: str) -> int | None:
        """Return the nearest node with `tag` among `node` and its ancestors, or None."""
        return next((ancestor for ancestor in self.iter_ancestors(node) if self.tags[ancestor] == tag), None)

    def get_container(self, block: int) -> int:
        """Return the nearest block-level node that contains `block`."""
        return self.find_block_ancestor(self.run_parents[self.block_offsets[block]])

    def find_block_ancestor(self, node: int) -> int:
        """Return the nearest block-level node among `node` and its ancestors."""
        while DISPLAY_BY_TAG.get(self.tags[node], INLINE) < BLOCK:
            node = self.parents[node]
        return node

    def iter_nodes(self, tag: str) -> Iterator[int]:
        """Yield the nodes with `tag`, in document order."""
        node, tag_code = -1, self.tag_codes.get(tag)
        while tag_code and (node := self.tag_sequence.find(tag_code, node + 1)) >= 0:
            yield node

    def get_scripts(self) -> list[Element]:
        """Return all <script> elements."""
        return [Element(element) for element in self.declarations.nodes if element.tag == "script"]

    def get_signature(self, node: int) -> str:
        """Return the tag and class names of `node` without digits, which is stable across pages of one template."""
        return " ".join([self.tags[node], *_DIGITS.sub("", self.class_names[node]).split()])


def build_dom(root: Element) -> Dom:
    """Build the `Dom` of `root`, skipping menus. Raise `LimitError` above MAX_ELEMENTS or MAX_BLOCKS."""
    dom = _traverse_tree(root.node, is_likely_menu)
    if sum(map(len, dom.block_texts)) < _MIN_TEXT_CHARS and not all(
        is_definite_menu(menu.element) for menu in dom.menus
    ):
        return _traverse_tree(root.node, is_definite_menu)
    return dom


def _traverse_tree(root: turbohtml.Element, is_menu: Callable[[turbohtml.Element], bool]) -> Dom:
    """Traverse `root`, skipping the subtrees for which `is_menu` is true.

    This is the hottest loop of extraction, so helper calls are inlined.
    """
    elements: list[turbohtml.Element] = []
    tags: list[str] = []
    class_names: list[str] = []
    parents: list[int] = []
    run_starts: list[int] = []
    run_ends: list[int] = []
    text_runs: list[str] = []
    run_parents: list[int] = []
    block_offsets = [0]
    menus: list[Menu] = []
    declarations: list[turbohtml.Element] = []
    preformatted_nodes: list[int] = []
    get_display, text_type, element_type = DISPLAY_BY_TAG.get, turbohtml.Text, turbohtml.Element
    node, run_count, code_depth, failed_menu_tests = -1, 0, 0, 0
    # The open node with too few links to contain a menu, or -1.
    menu_free_node = -1
    in_block = after_end_tag = False
    # The node whose start tag is the last token, and the value of `run_count` if a text run is; otherwise -1.
    started_node = extendable_run = -1
    # The remaining children and the display of the open node, and the same for each of its ancestors.
    children: Iterator[Any] = iter((root,))
    display = BLOCK
    stack: list[tuple[Iterator[Any], int]] = []

    while True:
        for child in children:
            if type(child) is text_type:
                text = child.data
                if text.isspace() or not text:
                    # Append whitespace to the previous run. Each append copies it, so the total is limited.
                    if in_block:
                        if not code_depth:
                            if text_runs[-1][-1] != " ":
                                text_runs[-1] += " "
                        elif not text_runs[-1][-_MAX_TRAILING_WHITESPACE:].isspace():
                            text_runs[-1] += text
                    after_end_tag = False
                    continue
                if in_block:
                    if started_node == node and not code_depth:
                        if "sup" in (tags[node], tags[parents[node]]) and text_runs[-1][-1].isdigit():
                            # Keep an exponent or a footnote number from merging with the preceding number.
                            text = text.translate(_SUPERSCRIPTS)
                        elif text in _ANCHOR_SYMBOLS and _is_fragment_link(elements[node]):
                            continue
                        elif after_end_tag and display == SEPARATE:
                            other = run_parents[-1]
                            is_same_style = tags[node] == tags[other] and class_names[node] == class_names[other]
                            text_runs[-1] += " " * _needs_space_between(text_runs[-1], text, is_same_style)
                    elif extendable_run == run_count and len(text_runs[-1]) < _MAX_EXTENDED_RUN_CHARS:
                        # Only a comment separates the two text nodes.
                        text_runs[-1] += text
                        continue
                text_runs.append(text)
                run_parents.append(node)
                extendable_run = run_count = run_count + 1
                in_block, after_end_tag, started_node = True, False, -1
            elif type(child) is element_type:
                tag = child.tag
                child_display = get_display(tag, INLINE)
                extendable_run = -1
                if child_display == SKIPPED:
                    if tag in METADATA_TAGS:
                        declarations.append(child)
                    after_end_tag, started_node = True, -1
                    continue
                class_name = ""
                for name in child.attrs:
                    if name in CLASS_NAME_ATTRIBUTES:
                        class_name = f"{class_name} {child.attr(name)}" if class_name else child.attr(name) or ""
                    elif name == "style":
                        class_name += get_style_tokens(style := child.attr(name) or "")
                        if "pre" in style and tag in ("code", "div"):
                            preformatted_nodes.append(len(tags))
                    elif name == "hidden":
                        class_name = f"{class_name} {HIDDEN}"
                if child_display >= BLOCK:
                    if in_block and not code_depth:
                        block_offsets.append(run_count)
                        in_block = False
                    if child_display == CODE:
                        code_depth += 1
                    # An inline prefilter avoids a call. The substrings omit the first letter to match camelCase too.
                    elif (
                        tag in MENU_TAGS
                        and ("enu" in class_name or "av" in class_name or "ooter" in class_name or tag in _NAV_TAGS)
                        and menu_free_node < 0
                        and failed_menu_tests < _MAX_FAILED_MENU_TESTS
                        and has_menu_name(tag, class_name)
                    ):
                        if not has_many_links(child):
                            menu_free_node = len(tags)
                        elif not is_menu(child):
                            failed_menu_tests += 1
                        else:
                            menus.append(Menu(child, node, len(tags)))
                            if len(tags) in preformatted_nodes[-1:]:
                                preformatted_nodes.pop()
                            declarations += child.iter_elements(("link", "meta", "script"))
                            after_end_tag, started_node = True, -1
                            continue
                parents.append(node)
                started_node = node = len(tags)
                if node == MAX_ELEMENTS:
                    raise LimitError(f"The page exceeds the limit of {MAX_ELEMENTS:,} elements.")
                elements.append(child)
                tags.append(tag)
                class_names.append(class_name)
                run_starts.append(run_count)
                run_ends.append(run_count)
                stack.append((children, display))
                children, display = iter(child), child_display
                break
        else:
            # The end tag of `node`.
            if not stack:
                break
            run_ends[node] = run_count
            if display >= BLOCK:
                if display == CODE:
                    code_depth -= 1
                if in_block:
                    if not code_depth:
                        block_offsets.append(run_count)
                        in_block = False
                    elif (tags[node] == "br" or text_runs[-1][-1] != "\n") and not (
                        text_runs[-1][-_MAX_TRAILING_WHITESPACE:].isspace()
                    ):
                        text_runs[-1] += "\n"
                if node == menu_free_node:
                    menu_free_node = -1
            after_end_tag = True
            started_node = extendable_run = -1
            node = parents[node]
            children, display = stack.pop()

    if len(block_offsets) > MAX_BLOCKS:
        raise LimitError(f"The page exceeds the limit of {MAX_BLOCKS:,} text blocks.")
    if not text_runs:
        text_runs, run_parents, block_offsets, run_ends[0] = [""], [0], [0, 1], 1
    texts = [
        (text_runs[start] if end - start == 1 else "".join(text_runs[start:end])).strip()
        for start, end in pairwise(block_offsets)
    ]
    # U+0020 is the only printable whitespace, so this test lets most texts skip split() and join().
    texts = [text if text.isprintable() and "  " not in text else " ".join(text.split()) for text in texts]
    tag_codes: dict[str, str] = defaultdict(map(chr, range(MAX_ELEMENTS)).__next__)
    tag_sequence = "".join(map(tag_codes.__getitem__, tags))
    lists = (
        ElementList(elements),
        tags,
        class_names,
        parents,
        run_starts,
        run_ends,
        text_runs,
        run_parents,
        block_offsets,
        texts,
        menus,
        ElementList(declarations),
        preformatted_nodes,
    )
    return Dom(*lists, dict(tag_codes), tag_sequence)


def _is_fragment_link(element: turbohtml.Element) -> bool:
    """Return True if `element` links to a position in the same page and contains only text."""
    return (element.attr("href") or "").startswith("#") and len(element) == 1


def _needs_space_between(before: str, after: str, is_same_style: bool) -> bool:
    """Return True if the texts `before` and `after` of two adjacent inline elements are separate words.

    An example is <span>By</span><span>Ann</span>. `is_same_style` is true if the elements have the same tag and class
    names.
    """
    last, first = before[-1], after[0]
    if len(before) == 1 and last.islower():
        # A separately styled first letter, as in "iPhone".
        return False
    if first.isupper():
        return last.islower() or last.isdigit() or last in ".,:!?"
    # Rich text editors and counters split one number across identical elements. A user name followed by a time uses
    # different elements.
    return first.isdigit() and (last.islower() or (last.isdigit() and not is_same_style and not before[:3].isdigit()))
