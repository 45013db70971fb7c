"""Expands the feature matrix into a table with one row per block."""

from collections import defaultdict

import numpy as np

from _byline.extract.features.matrix import Features
from _byline.extract.features.page_signals import PAGE_COLUMNS
from _byline.extract.html.dom import Dom

_LEVELS = ("", "parent_", "grandparent_", "root_", "previous_", "next_")


def build_feature_table(dom: Dom, features: Features) -> tuple[list[str], list[list[float | str]]]:
    """Return the column names and the rows. A missing previous or next block is filled with zeros."""
    tree, block_count = features.tree, len(dom.block_texts)
    block_indices, parents = np.arange(block_count), block_count + tree.parents
    grandparents = block_count + tree.branch_parents[tree.parents]
    values = np.vstack([features.values.T, np.zeros(len(features.columns))])
    levels = [
        block_indices,
        parents,
        grandparents,
        np.full(block_count, block_count),
        block_indices - 1,
        np.append(block_indices[1:], -1),
    ]
    numeric_rows = np.hstack([*(values[level] for level in levels), np.tile(features.page, (block_count, 1))]).round(4)

    nodes = defaultdict(list)
    for node, part in zip(tree.members.tolist(), tree.member_parts.tolist(), strict=True):
        nodes[part % block_count if part < 2 * block_count else part - block_count].append(node)
    tokens = {
        item: [
            " ".join(dom.tags[node] for node in part_nodes),
            " ".join(" ".join(dom.class_names[node] for node in part_nodes).split()),
        ]
        for item, part_nodes in nodes.items()
    }
    names = [
        *(level + column for level in _LEVELS for column in features.columns),
        *PAGE_COLUMNS,
        *(level + column for level in _LEVELS[:4] for column in ("tags", "class_tokens")),
    ]
    rows = [
        [*row, *(text for level in levels[:4] for text in tokens.get(int(level[block]), ["", ""]))]
        for block, row in enumerate(numeric_rows.tolist())
    ]
    return names, rows
