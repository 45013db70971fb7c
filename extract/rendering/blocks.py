"""Renders blocks as plain text or Markdown, preserving headings, lists, quotations, tables and code."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby, islice
from operator import itemgetter
from textwrap import indent

from _byline.extract.document import Document
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HEADINGS, SOFT_HYPHEN
from _byline.extract.page import Image
from _byline.extract.rendering.code import Listings, find_listings, render_listing
from _byline.extract.rendering.footnotes import find_footnotes, remove_note_marker
from _byline.extract.rendering.inline import render_plain
from _byline.extract.rendering.markdown import LineRenderer, format_image

# A list item or a table row above these limits is page layout, not text structure.
_MAX_ITEM_BLOCKS = 5
_MAX_CELL_BLOCKS = 6
_MAX_ROW_CHARS = 2000
_MAX_NESTING = 8
_MAX_SPAN = 50

_LIST_TAGS = ("ul", "ol")
_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")
_CONTEXT_TAGS = frozenset(("li", "blockquote", "td", "th"))

# The list item, blockquote and table cell nodes that enclose a block, outermost first.
type Context = tuple[int, ...]
# A rendered block, code listing or image: its first text run, its text, its enclosing block-level node, and whether
# only a line break separates it from a preceding item of that node.
type _Item = tuple[int, str, int, bool]


def render_text(document: Document, blocks: list[int]) -> str:
    """Render `blocks` of `document` as plain text."""
    dom, has_hidden_text = document.dom, (document.features.get_feature("hidden") > 0).tolist()

    def render_line(block: int) -> str:
        return render_plain(dom, block) if has_hidden_text[block] else dom.block_texts[block]

    items = _iter_items(dom, blocks, find_listings(dom), render_line, markdown=False)
    return _Layout(dom, len(blocks), markdown=False).join_items(items)


def render_markdown(document: Document, blocks: list[int], images: Mapping[int, Image]) -> str:
    """Render `blocks` of `document` as Markdown, with its footnotes and its `images`, which are keyed by node."""
    dom, footnotes = document.dom, find_footnotes(document, blocks)
    note_blocks = {block for note in footnotes.blocks_by_label.values() for block in note}
    body_blocks = [block for block in blocks if block not in note_blocks]
    listings = find_listings(dom)
    selected_blocks = set(body_blocks) - listings.keys()
    # An image is inserted before a text run of a block, or else is an item of its own. Items are ordered by text run.
    insertions: dict[int, str] = defaultdict(str)
    items: list[_Item] = []
    for node, image in images.items():
        text, run = format_image(image, dom.elements.nodes[node].attr("alt")), dom.run_starts[node]
        block = dom.get_block_index(run)
        if block in selected_blocks and dom.block_offsets[block] < run < dom.block_offsets[block + 1]:
            insertions[run] += text + " " * dom.text_runs[run - 1][-1].isspace()
        else:
            items.append((run, text, dom.find_block_ancestor(node), False))
    render_line = LineRenderer(document, footnotes.replacements, insertions).render_line
    items += _iter_items(dom, body_blocks, listings, render_line, markdown=True)
    parts = [_Layout(dom, len(blocks), markdown=True).join_items(sorted(items, key=itemgetter(0)))]
    for label, note in footnotes.blocks_by_label.items():
        lines = [line for _, line, _, _ in _iter_items(dom, note, listings, render_line, markdown=True)]
        text = remove_note_marker("\n\n".join(filter(None, lines)), label)
        parts.append(f"[^{label}]: {indent(text, '    ').lstrip()}".replace(SOFT_HYPHEN, ""))
    return "\n\n".join(parts)


def _iter_items(
    dom: Dom, blocks: Iterable[int], listings: Listings, render_line: Callable[[int], str], *, markdown: bool
) -> Iterator[_Item]:
    previous_listing = None
    for block in blocks:
        run = dom.block_offsets[block]
        if block not in listings:
            node, text = dom.get_container(block), render_line(block)
            if markdown and dom.tags[node] in HEADINGS:
                text = f"{'#' * int(dom.tags[node][1])} {text}"
            yield run, text, node, True
        elif (listing := listings[block]) is not None and listing != previous_listing:
            previous_listing = listing
            yield run, render_listing(dom, listing, markdown=markdown), listing, False


class _Layout:
    """Joins items, adding the bullets, quotation marks and table syntax of their ancestors."""

    def __init__(self, dom: Dom, block_count: int, *, markdown: bool) -> None:
        self.dom, self.block_count, self.markdown = dom, block_count, markdown
        self.contexts: dict[int, Context] = {-1: ()}
        self.bullets: dict[int, str] = {}
        # Keyed by the node of the <ol>.
        self.next_item_numbers: dict[int, int] = {}
        self.table_by_row: dict[int, int] = {}

    def join_items(self, items: Iterable[_Item]) -> str:
        parts: list[str] = []
        cells: list[tuple[str, int]] = []
        previous_context: Context = ()
        previous_node, table = -1, None
        for _, text, node, is_line in items:
            context = self._get_context(node)
            item_table = self._get_table(context) if context else None
            if cells and item_table != table:
                parts += ["\n\n", self._render_table(cells)]
                cells, previous_node, previous_context = [], -1, ()
            if (table := item_table) is not None:
                cells.append((text, context[-1]))
                continue
            parts += (
                self._get_separator(previous_context, context, is_line and node == previous_node),
                self._add_prefix(text, context) if context else text,
            )
            previous_node, previous_context = node if is_line else -1, context
        if cells:
            parts += ["\n\n", self._render_table(cells)]
        return "".join(parts[1:]).replace(SOFT_HYPHEN, "")

    def _get_context(self, node: int) -> Context:
        dom = self.dom
        if dom.tags[node] not in _CONTEXT_TAGS:
            node = dom.parents[node]
            if node in self.contexts:
                return self.contexts[node]
        path = []
        while node not in self.contexts:
            path.append(node)
            node = dom.parents[node]
        context = self.contexts[node]
        for node in reversed(path):
            tag = dom.tags[node]
            if tag in _CONTEXT_TAGS and len(context) < _MAX_NESTING and self._get_table(context) is None:
                is_structural = tag == "blockquote" or (
                    self._is_list_item(node) if tag == "li" else self._is_data_cell(node)
                )
                context += (node,) * is_structural
            elif tag in _LIST_TAGS and dom.tags[dom.parents[node]] in _LIST_TAGS and len(context) < _MAX_NESTING:
                # Rich text editors emit a nested list as the sibling of its parent item.
                context += tuple(islice(self._iter_preceding_items(node), 1))
            # The context of a data cell is quick to compute, and a large table has very many.
            if tag not in ("td", "th") or context[-1:] != (node,):
                self.contexts[node] = context
        return context

    def _iter_preceding_items(self, node: int) -> Iterator[int]:
        dom, start = self.dom, self.dom.run_starts[node]
        ancestors = dom.iter_ancestors(dom.run_parents[start - 1]) if start else ()
        return (
            ancestor
            for ancestor in ancestors
            if dom.parents[ancestor] == dom.parents[node] and dom.tags[ancestor] == "li"
        )

    def _is_list_item(self, node: int) -> bool:
        if self.dom.run_ends[node] - self.dom.run_starts[node] <= _MAX_ITEM_BLOCKS:
            return True
        blocks = self.dom.get_block_range(node)
        first_container = self.dom.get_container(blocks[0])
        return len(blocks) <= _MAX_ITEM_BLOCKS or node in (first_container, self.dom.parents[first_container])

    def _is_data_cell(self, node: int) -> bool:
        dom, row = self.dom, self.dom.parents[node]
        if row not in self.table_by_row:
            blocks, cell_count = dom.get_block_range(row), len(dom.elements[row])
            is_data = (
                dom.tags[row] == "tr"
                and len(blocks) <= cell_count * _MAX_CELL_BLOCKS
                and len(dom.get_block_range(node)) <= max(self.block_count / 2, 2)
                and (cell_count > 1 or (len(blocks) == 1 and dom.elements[node].get("colspan") is not None))
                and sum(len(dom.block_texts[block]) for block in blocks) < max(_MAX_ROW_CHARS, 100 * cell_count)
                and next(dom.elements[row].iter("table", "pre", "h1", "h2"), None) is None
            )
            self.table_by_row[row] = (
                next((ancestor for ancestor in dom.iter_ancestors(row) if dom.tags[ancestor] == "table"), row)
                if is_data
                else -1
            )
        return self.table_by_row[row] >= 0

    def _get_table(self, context: Context) -> int | None:
        if context and self.dom.tags[context[-1]] in ("td", "th"):
            return self.table_by_row[self.dom.parents[context[-1]]]
        return None

    def _get_separator(self, previous_context: Context, context: Context, is_same_node: bool) -> str:
        tags = self.dom.tags
        if is_same_node:
            return "  \n" if self.markdown else "\n"
        if not previous_context or not context:
            return "\n\n"
        is_new_item = tags[context[-1]] == "li" and context[-1] not in self.bullets
        if (
            is_new_item
            and tags[previous_context[-1]] == "li"
            and self.dom.parents[previous_context[0]] == self.dom.parents[context[0]]
        ):
            return "\n"
        return (
            "\n>\n"
            if self.markdown and previous_context[0] == context[0] and tags[context[0]] == "blockquote"
            else "\n\n"
        )

    def _add_prefix(self, text: str, context: Context) -> str:
        first_prefix = continuation_prefix = ""
        for context_node in context:
            if self.dom.tags[context_node] == "blockquote":
                first_prefix = first_prefix + "> " * self.markdown
                continuation_prefix = continuation_prefix + "> " * self.markdown
            else:
                is_first_block = context_node not in self.bullets
                bullet = self._assign_bullet(context_node) if is_first_block else self.bullets[context_node]
                first_prefix = first_prefix + (bullet if is_first_block else " " * len(bullet))
                continuation_prefix = continuation_prefix + " " * len(bullet)
        return first_prefix + text.replace("\n", f"\n{continuation_prefix}")

    def _assign_bullet(self, item: int) -> str:
        parent = self.dom.parents[item]
        self.bullets[item] = "- "
        if self.dom.tags[parent] == "ol":
            list_element = self.dom.elements[parent]
            step, first = (1, 1) if list_element.get("reversed") is None else (-1, len(list_element))
            next_number = self.next_item_numbers.get(parent, _parse_integer(list_element.get("start"), first))
            number = _parse_integer(self.dom.elements[item].get("value"), next_number)
            self.bullets[item], self.next_item_numbers[parent] = f"{number}. ", max(number + step, 0)
        return self.bullets[item]

    def _render_table(self, items: list[tuple[str, int]]) -> str:
        dom = self.dom
        rows: list[list[str]] = []
        # Maps a column to the last row that a rowspan covers in it.
        last_spanned_row: dict[int, int] = {}
        for row, row_items in groupby(items, key=lambda item: dom.parents[item[1]]):
            texts = {
                dom.elements[cell]: " ".join(text for text, _ in cell_items)
                for cell, cell_items in groupby(row_items, key=lambda item: item[1])
            }
            cells: list[str] = []
            for cell in dom.elements[row].iterchildren("td", "th"):
                while last_spanned_row and last_spanned_row.get(len(cells), -1) >= len(rows):
                    cells.append("")
                column = len(cells)
                cells.append(texts.get(cell, ""))
                if cell.attrib:
                    cells += [""] * (min(_parse_integer(cell.get("colspan")), _MAX_SPAN) - 1)
                    if (row_span := min(_parse_integer(cell.get("rowspan")), _MAX_SPAN)) > 1:
                        last_spanned_row |= dict.fromkeys(range(column, len(cells)), len(rows) + row_span - 1)
            rows.append(cells)
        width = max(map(len, rows))
        for index, cells in enumerate(rows):
            # Padding every row to the width of one very wide row would take quadratic space.
            if not index or width - len(cells) <= _MAX_SPAN:
                cells += [""] * (width - len(cells))
        if not self.markdown:
            return "\n".join(map("\t".join, rows))
        # A pipe in a formula or a code span would end its cell.
        lines = [f"| {' | '.join(_UNESCAPED_PIPE.sub(r'\\|', text) for text in cells)} |" for cells in rows]
        return "\n".join([lines[0], "| --- " * width + "|", *lines[1:]])


def _parse_integer(attribute: str | None, default: int = 1) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 9 else default
