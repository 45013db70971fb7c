"""Renders one block as plain text."""

import re

from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HIDDEN

HIDDEN_CLASS = re.compile(rf"\b(?:{HIDDEN}|sr-only|screen-reader-text|visually-?hidden)\b")
CONTROL_CLASS = re.compile(r"\b(?:line-?numbers?-rows|copy-?(?:button|btn|code))\b")
_BACKTICKS = re.compile(r"`+")


def render_plain(dom: Dom, block: int) -> str:
    """Return the visible text of `block`."""
    return " ".join("".join(dom.text_runs[run] for run, _ in get_visible_runs(dom, block)).split())


def render_heading(dom: Dom, node: int) -> str:
    """Return the visible text of the heading `node`, without buttons."""
    if dom.run_ends[node] - dom.run_starts[node] == 1:
        return dom.get_text(node)
    lines = []
    for block in dom.get_block_range(node):
        runs = [dom.text_runs[run] for run, nodes in get_visible_runs(dom, block) if not _is_control(dom, nodes)]
        # Insert a space before a subtitle that only CSS separates from the preceding text.
        lines.append("".join(" " * (run[0].isupper() and run.count(" ") > 1) + run for run in runs))
    return " ".join(" ".join(lines).split()) or dom.get_text(node)


def make_code_fence(text: str, min_length: int) -> str:
    """Return a fence of at least `min_length` backticks that is longer than any backtick run in `text`."""
    return "`" * max([min_length, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _is_control(dom: Dom, nodes: list[int]) -> bool:
    return any(dom.tags[node] == "button" or CONTROL_CLASS.search(dom.class_names[node]) for node in nodes)


def get_visible_runs(dom: Dom, block: int) -> list[tuple[int, list[int]]]:
    """Return the visible text runs of `block`, each with its inline ancestors, innermost first."""
    start, end = dom.block_offsets[block], dom.block_offsets[block + 1]
    container = dom.get_container(block)
    if end - start == 1 and dom.run_parents[start] == container:
        return [(start, [])]
    runs = []
    for run in range(start, end):
        nodes: list[int] = []
        node = dom.run_parents[run]
        # Real formatting is a few levels deep. Deeper nesting comes from unclosed tags.
        while node > container and len(nodes) < 12:
            nodes.append(node)
            node = dom.parents[node]
        runs.append((run, nodes))
    # Keep a fully hidden block: the classifier selected it despite the `hidden` feature.
    return [item for item in runs if not any(HIDDEN_CLASS.search(dom.class_names[node]) for node in item[1])] or runs
