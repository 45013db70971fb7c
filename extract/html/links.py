"""Collects a page's links, with the context that the crawler uses to prioritize them."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from turbohtml import Element

from _byline.extract.document import MAIN, Document


class Link(NamedTuple):
    """An <a> element. `href` is unresolved, with an encoded query, and `context` is the text of the enclosing block."""

    href: str
    text: str
    rel: str
    context: str
    in_content: bool


def find_links(document: Document) -> list[Link]:
    """Return the links of `document` in document order, including those in skipped menus."""
    dom, tree = document.dom, document.features.tree
    nodes = list(dom.iter_nodes("a"))
    blocks = np.minimum(tree.block_offsets.searchsorted(tree.run_starts[nodes], "right"), len(dom.block_texts)) - 1
    in_content = document.scores.labels[blocks, MAIN] > 0.5
    links: list[Link] = []
    link_nodes = []
    for node, block, is_in_content in zip(nodes, blocks.tolist(), in_content.tolist(), strict=True):
        element = dom.elements.nodes[node]
        if href := element.attr("href"):
            start, end = dom.run_starts[node], dom.run_ends[node]
            context = dom.block_texts[block] if end > start else ""
            spans_block = start == dom.block_offsets[block] and end == dom.block_offsets[block + 1]
            # Limit the text, because an unclosed <a> extends to the end of the page.
            text = context if spans_block else " ".join(" ".join(dom.text_runs[start : min(end, start + 20)]).split())
            rel = (element.attr("rel") or "").lower() if dom.class_names[node] else ""
            links.append(Link(href, text, rel, context, is_in_content))
            link_nodes.append(node)
    for menu in reversed(dom.menus):
        index = bisect_left(link_nodes, menu.next_node)
        links[index:index] = _iter_menu_links(menu.element)
    if document.encoding != "utf-8":
        links = [link._replace(href=document.encode_query(link.href)) for link in links]
    return links


def _iter_menu_links(menu: Element) -> Iterator[Link]:
    for element in menu.iter_elements("a"):
        if href := element.attr("href"):
            text = " ".join(element.text.split())
            yield Link(href, text, (element.attr("rel") or "").lower(), text, False)
