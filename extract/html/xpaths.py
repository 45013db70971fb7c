"""Builds the XPath of each block. Labels and corrections identify blocks by it."""

import re
from collections import Counter

from _byline.extract.errors import LimitError
from _byline.extract.html.dom import Dom, build_dom
from _byline.extract.html.parser import build_libxml2_tree

_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_-]*")


def build_block_xpaths(dom: Dom) -> list[str]:
    """Return one XPath per block: that of its container, or of its first text node if the container is shared."""
    steps = []
    sibling_counts: Counter[tuple[int, str]] = Counter()
    menus = list(reversed(dom.menus))
    for node, (tag, parent) in enumerate(zip(dom.tags, dom.parents, strict=True)):
        while menus and menus[-1].next_node <= node:
            menu = menus.pop()
            sibling_counts[menu.parent, str(menu.element.tag)] += 1
        sibling_counts[parent, tag] += 1
        node_test = tag if _PLAIN_NAME.fullmatch(tag) else f'*[name()="{tag.replace(chr(34), "")}"]'
        steps.append(f"/{node_test}[{sibling_counts[parent, tag]}]")

    def build_path(node: int) -> str:
        return "".join([steps[ancestor] for ancestor in dom.iter_ancestors(node)][::-1])

    paths = []
    text_node_counts: Counter[int] = Counter()
    for block in range(len(dom.block_texts)):
        start, end = dom.block_offsets[block], dom.block_offsets[block + 1]
        node, run_parent = dom.get_container(block), dom.run_parents[start]
        is_only_block = (dom.run_starts[node], dom.run_ends[node]) == (start, end)
        paths.append(
            build_path(node)
            if is_only_block
            else f"{build_path(run_parent)}/text()[normalize-space()][{text_node_counts[run_parent] + 1}]"
        )
        text_node_counts.update(dom.run_parents[start:end])
    return paths


def map_libxml2_xpaths(dom: Dom, source: str) -> dict[str, str]:
    """Map the XPath of each block in libxml2's tree of `source` to the XPath of the same block in `dom`.

    The two trees differ for malformed markup. Corrections and labelled directories from before the HTML5 parser contain
    XPaths of libxml2's tree.
    """
    try:
        libxml2_xpaths = _index_xpaths_by_text(build_dom(build_libxml2_tree(source)))
    except LimitError:
        return {}
    xpaths = _index_xpaths_by_text(dom)
    return {xpath: xpaths[key] for key, xpath in libxml2_xpaths.items() if key in xpaths}


def _index_xpaths_by_text(dom: Dom) -> dict[tuple[str, int], str]:
    """Return the block XPaths, keyed by the block's text and its occurrence number among the blocks with that text."""
    occurrences: Counter[str] = Counter()
    xpaths = {}
    for text, xpath in zip(dom.block_texts, build_block_xpaths(dom), strict=True):
        occurrences[text] += 1
        xpaths[text, occurrences[text]] = xpath
    return xpaths
