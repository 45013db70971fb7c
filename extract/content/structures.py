"""Finds the tables, lists and quotations within the extent of the main text, so that each is kept or dropped whole."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from _byline.extract.html.dom import Dom

# The maximum number of blocks per cell or child element. With more, the element is part of the page's layout.
_MAX_BLOCKS_PER_ITEM = {"table": 3, "ul": 4, "ol": 4, "dl": 4, "blockquote": 50}
# A table is a layout table if one cell has more characters than this and than all other cells together.
_MAX_DOMINANT_CELL_CHARS = 200


def find_structures(dom: Dom, selected: NDArray[np.bool_]) -> Iterator[tuple[str, slice]]:
    """Yield the tag and the blocks of each structure that is not completely `selected`.

    The search covers the selected blocks and the one after them, which can be the heading of a last structure.
    """
    blocks: list[int] = selected.nonzero()[0].tolist()
    if not blocks:
        return
    start_run, end_run = dom.block_offsets[blocks[0]], dom.block_offsets[min(blocks[-1] + 2, len(selected))]
    for tag in _MAX_BLOCKS_PER_ITEM:
        for node in dom.iter_nodes(tag):
            if dom.run_starts[node] > end_run:
                break
            if dom.run_ends[node] > max(start_run, dom.run_starts[node]):
                block_range = dom.get_block_range(node)
                span = slice(block_range.start, block_range.stop)
                if not selected[span].all() and not _is_layout(dom, node):
                    yield tag, span


def _is_layout(dom: Dom, node: int) -> bool:
    """Return True if the table or list `node` arranges parts of the page, and is not a part of the text."""
    tag, item_count = dom.tags[node], len(dom.elements[node])
    if tag == "table":
        cell_sizes = [0]
        for descendant in range(node + 1, bisect_left(dom.run_starts, dom.run_ends[node])):
            if dom.tags[descendant] == "table":
                return True
            if dom.tags[descendant] in ("td", "th"):
                cell_sizes.append(sum(map(len, dom.text_runs[dom.run_starts[descendant] : dom.run_ends[descendant]])))
        if max(cell_sizes) > max(sum(cell_sizes) / 2, _MAX_DOMINANT_CELL_CHARS):
            return True
        item_count = len(cell_sizes) - 1
    return len(dom.get_block_range(node)) > _MAX_BLOCKS_PER_ITEM[tag] * max(item_count, 1)
