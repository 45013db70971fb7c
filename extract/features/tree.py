"""The collapsed DOM of Web2Text (Vogels, Ganea and Eickhoff, 2018).

Elements without text are dropped, and a chain of elements that contain the same blocks becomes one node. The leaves are
the blocks, and the *branches* are the nodes that contain two or more blocks. Branch 0 is the root.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from _byline.extract.features.tokens import Indices
from _byline.extract.html.dom import Dom


@dataclass(frozen=True, slots=True)
class CollapsedTree:
    """The collapsed DOM of a page."""

    # Per DOM node: the index of its tag in `Dom.tag_codes`, and its range of text runs.
    tag_codes: Indices
    run_starts: Indices
    run_ends: Indices
    # Per block: its first text run (followed by the total run count), and its parent branch.
    block_offsets: Indices
    parents: Indices
    # Per branch, in document order: its block range (`last` is exclusive), its parent (the root is its own parent) and
    # its outermost DOM node.
    first: Indices
    last: Indices
    branch_parents: Indices
    branch_elements: Indices
    # The nodes with text, sorted by the *part* that they are merged into. With B blocks, part b contains the wrappers
    # of block b, part B + b its inline descendants, and part 2B + k is branch k.
    members: Indices
    member_parts: Indices


def collapse_dom(dom: Dom) -> CollapsedTree:
    """Collapse `dom`, using array operations on block ranges in place of a Python loop over the nodes."""
    tag_codes = np.frombuffer(dom.tag_sequence.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    node_count, block_count = len(dom.tags), len(dom.block_texts)
    lists = dom.run_starts, dom.run_ends, dom.parents, dom.block_offsets, dom.run_parents
    starts, ends, parents, block_offsets, run_parents = (np.fromiter(values, np.int64, len(values)) for values in lists)
    block_by_run = np.zeros(len(run_parents) + 1, np.int64)
    block_by_run[block_offsets[1:]] = 1
    block_by_run = block_by_run.cumsum()
    start_block = block_by_run.take(starts)
    first = start_block + (block_offsets.take(start_block) != starts)
    last = block_by_run.take(ends)
    contained_count = last - first

    parents[0] = 0
    in_branch, has_text = contained_count > 1, ends > starts
    is_nested = (tag_codes == tag_codes.take(parents)) & (first > first.take(parents)) & in_branch
    unclosed = _find_unclosed_nodes(dom, is_nested, is_nested & (ends == ends.take(parents)), parents)
    in_branch[unclosed] = has_text[unclosed] = False
    in_branch[0] = True
    branch_nodes = in_branch.nonzero()[0]
    spans = (first * (block_count + 1) + last).take(branch_nodes)
    is_outermost = np.empty(len(branch_nodes), np.bool_)
    is_outermost[0], is_outermost[1:] = True, spans[1:] != spans[:-1]
    branch_elements = branch_nodes[is_outermost]
    branch_by_node = np.zeros(node_count, np.int64)
    branch_by_node[branch_nodes] = is_outermost.cumsum() - 1

    # Pointer jumping: each iteration doubles the step towards the nearest ancestor that belongs to a branch.
    nearest = np.where(in_branch, np.arange(node_count), parents)
    while not in_branch.take(nearest).all():
        nearest = nearest.take(nearest)

    parts = np.where(
        in_branch, 2 * block_count + branch_by_node, np.where(contained_count == 1, first, block_count + start_block)
    )
    members = has_text.nonzero()[0]
    members = members.take(parts.take(members).argsort(kind="stable"))
    return CollapsedTree(
        tag_codes=tag_codes,
        run_starts=starts,
        run_ends=ends,
        block_offsets=block_offsets,
        parents=branch_by_node.take(nearest.take(run_parents.take(block_offsets[:-1]))),
        first=first.take(branch_elements),
        last=last.take(branch_elements),
        branch_parents=branch_by_node.take(nearest.take(parents.take(branch_elements))),
        branch_elements=branch_elements,
        members=members,
        member_parts=parts.take(members),
    )


def _find_unclosed_nodes(
    dom: Dom, is_nested: NDArray[np.bool_], is_tail: NDArray[np.bool_], parents: Indices
) -> list[int]:
    """Return the nodes that are nested only because a repeated start tag, such as <div> or <font>, is never closed.

    `is_nested` marks the nodes that have their parent's tag and start after it, and `is_tail` those that also end with
    it. Three such levels with equal class names identify a chain, which includes all its nested levels.
    """
    has_tail_parent = is_tail & is_tail.take(parents)
    seeds = (has_tail_parent & has_tail_parent.take(parents)).nonzero()[0].tolist()
    chain_roots: dict[int, int] = {}
    depths: dict[int, int] = {}
    for node in is_nested.nonzero()[0].tolist() if seeds else ():
        if dom.class_names[node] == dom.class_names[parent := dom.parents[node]]:
            chain_roots[node], depths[node] = chain_roots.get(parent, parent), depths.get(parent, 0) + 1
    unclosed_roots = {chain_roots[node] for node in seeds if depths.get(node, 0) >= 3}
    return [node for node, root in chain_roots.items() if root in unclosed_roots]
