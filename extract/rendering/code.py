"""Finds code listings and renders them with their whitespace, without line numbers and buttons."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from turbohtml import Element, Node, Text

from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import BLOCK, DISPLAY_BY_TAG, HIDDEN, INLINE, SKIPPED, get_style_tokens
from _byline.extract.rendering.inline import CONTROL_CLASS, HIDDEN_CLASS, make_code_fence

_LANGUAGE_CLASS = re.compile(r"\b(?:language-|lang-|highlight-(?:source-)?|highlight |brush: ?)([a-z][\w+#]{0,20})")
_LINE_NUMBER_CLASS = re.compile(r"gutter|line[-_]?n(?:o|um|r)|\b(?:ln|lnt|num|numbers)\b", re.I)
_CODE_CELL_CLASS = re.compile(r"(?:^|[ -])code(?:$| |-line|-inner)")
_PREFORMATTED_STYLE = re.compile(r"white-space:\s*pre\b(-wrap)?(?!-)")
_LISTING_TAGS = ("pre", "xmp")
# A block-level element at most this far above a listing may name its language.
_MAX_LANGUAGE_LEVELS = 6

# Maps each block of a code listing to the listing's node, and each block of a line number column to None.
type Listings = dict[int, int | None]


def find_listings(dom: Dom) -> Listings:
    """Return the code listings of `dom`."""
    nodes = [node for tag in _LISTING_TAGS for node in dom.iter_nodes(tag)]
    nodes += filter(lambda node: _is_styled_as_listing(dom, node), dom.preformatted_nodes)
    nodes += filter(lambda node: _is_listing_table(dom, node), dom.iter_nodes("table"))
    listings: Listings = {}
    end_run = 0
    for node in sorted(nodes):
        # An enclosing listing comes first.
        if end_run <= dom.run_starts[node] < dom.run_ends[node]:
            end_run = dom.run_ends[node]
            listings |= dict.fromkeys(dom.get_block_range(node), node)
    # A gutter is directly before its listing, outside it or in a <pre> of its own.
    for block in list(listings):
        if block and listings.get(block - 1) != listings[block] and _is_gutter(dom, block - 1):
            listings[block - 1] = None
    return listings


def render_listing(dom: Dom, node: int, *, markdown: bool) -> str:
    """Return the code of the listing at `node`, in a fence if `markdown` is true."""
    element = dom.elements.nodes[node]
    # Keep a fully hidden listing: the classifier selected it despite the `hidden` feature.
    text = _collect_code(element).replace("\xa0", " ").strip("\n").rstrip() or dom.get_text(node)
    if not markdown:
        return text
    fence = make_code_fence(text, 3)
    return f"{fence}{_find_language(dom, node)}\n{text}\n{fence}"


def _is_styled_as_listing(dom: Dom, node: int) -> bool:
    """Return True if the inline style of `node` makes it a code block. Editors apply pre-wrap to ordinary prose."""
    style = _PREFORMATTED_STYLE.search(dom.elements.nodes[node].attr("style") or "")
    if not style or dom.run_starts[node] == dom.run_ends[node]:
        return False
    blocks = dom.get_block_range(node)
    runs = dom.block_offsets[blocks.start], dom.block_offsets[blocks.stop]
    is_whole_blocks = runs == (dom.run_starts[node], dom.run_ends[node])
    return is_whole_blocks and (dom.tags[node] == "code" or (dom.tags[node] == "div" and not style[1]))


def _is_listing_table(dom: Dom, table: int) -> bool:
    """Return True if the first row of `table` is a line number cell and a code cell."""
    cells = [node for node in range(table, min(table + 4, len(dom.tags))) if dom.tags[node] == "td"]
    if not cells or not _LINE_NUMBER_CLASS.search(dom.class_names[cells[0]]):
        return False
    siblings = [node for node in islice(dom.elements.nodes[cells[0]].next_siblings, 4) if isinstance(node, Element)]
    return len(siblings) == 1 and bool(_CODE_CELL_CLASS.search(siblings[0].attr("class") or ""))


def _is_gutter(dom: Dom, block: int) -> bool:
    """Return True if `block` consists of line numbers, by its class names or as a table cell of consecutive numbers."""
    numbers = dom.block_texts[block].split()
    if not all(number.isdecimal() and len(number) < 9 for number in numbers):
        return False
    ancestors = list(islice(dom.iter_ancestors(dom.run_parents[dom.block_offsets[block]]), 5))
    if any(_LINE_NUMBER_CLASS.search(dom.class_names[node]) for node in ancestors):
        return True
    is_cell = any(dom.tags[node] == "td" and len(dom.get_block_range(node)) == 1 for node in ancestors)
    return is_cell and len(numbers) > 1 and all(int(left) + 1 == int(right) for left, right in pairwise(numbers))


def _collect_code(listing: Element) -> str:
    parts = ["\n"]
    # The remaining children of each open element, and its index in `parts` if it is block-level.
    stack: list[tuple[Iterator[Node], int | None]] = [(iter(listing), None)]
    while stack:
        children, start_index = stack[-1]
        for child in children:
            if isinstance(child, Text):
                # Whitespace between the rows and cells of a table is not rendered.
                is_rendered = child.data.strip() or getattr(child.parent, "tag", "") not in ("table", "tbody", "tr")
                parts += [child.data] if is_rendered and child.data else []
            elif isinstance(child, Element) and not _is_decoration(child):
                if child.tag == "br":
                    parts.append("\n")
                    continue
                stack.append((iter(child), len(parts) if DISPLAY_BY_TAG.get(child.tag, INLINE) >= BLOCK else None))
                break
        else:
            stack.pop()
            # A block-level element ends its line. An empty one is a blank line.
            if start_index is not None and (len(parts) == start_index or not parts[-1].endswith("\n")):
                parts.append("\n")
    return "".join(parts)


def _is_decoration(element: Element) -> bool:
    """Return True if `element` is a line number, a button or invisible."""
    if element.tag == "button" or DISPLAY_BY_TAG.get(element.tag) == SKIPPED or "hidden" in element.attrs:
        return True
    class_name, style = element.attr("class") or "", element.attr("style") or ""
    if CONTROL_CLASS.search(class_name) or HIDDEN_CLASS.search(class_name) or HIDDEN in get_style_tokens(style):
        return True
    # Highlighters also use "num" for number literals, but not on a table cell.
    match = _LINE_NUMBER_CLASS.search(class_name)
    has_hint = (match and (match[0] != "num" or element.tag == "td")) or "user-select" in style
    return bool(has_hint or element.attr("aria-hidden") == "true") and not element.text.strip("0123456789 \t\n\xa0|:.")


def _find_language(dom: Dom, node: int) -> str:
    first_run_parent = dom.run_parents[dom.run_starts[node]]
    inner_nodes = [inner for inner in range(node + 1, min(node + 3, first_run_parent + 1)) if dom.tags[inner] == "code"]
    for nearby_node in (*inner_nodes, *islice(dom.iter_ancestors(node), _MAX_LANGUAGE_LEVELS)):
        if len(dom.get_block_range(nearby_node)) > len(dom.get_block_range(node)) + 2:
            # Besides a gutter and a title this ancestor has other content, so its "lang-en" is not about the code.
            break
        element = dom.elements.nodes[nearby_node]
        declared = element.attr("data-language") or element.attr("data-lang")
        if match := _LANGUAGE_CLASS.search(f"lang-{declared}" if declared else dom.class_names[nearby_node]):
            return match[1]
    return ""
