"""Token dropout and batch collation for the block classifier."""

import numpy as np
import torch

from _byline.extract.inference.block_classifier import ModelInputs
from _byline.extract.training.trainers.network import Batch

_BAG_RANGE_INPUTS = ("bag_starts", "bag_ends")
# Maps each input that contains indices to the input that it indexes.
_INDEX_TARGETS = {
    **dict.fromkeys(("first", "last", "neighbours", "by_template"), "blocks"),
    **dict.fromkeys(("template_first", "template_last"), "by_template"),
    **dict.fromkeys(("block_bags", "branch_bags"), "bag_starts"),
    **dict.fromkeys(("parents", "branch_parents", "tour", "roots"), "branches"),
    **dict.fromkeys(("block_pages", "branch_pages"), "page"),
    **dict.fromkeys(_BAG_RANGE_INPUTS, "tokens"),
    "openings": "tour",
}
_TOKEN_DROPOUT = 0.25
# Proportions of pages that lose most words or most class names, which simulates unknown languages and obfuscated class
# names.
_WORD_ABLATION_RATE, _CLASS_ABLATION_RATE = 0.25, 0.1
_ABLATION_DROPOUT = 0.8


def drop_tokens(page: ModelInputs, class_columns: list[int], random: np.random.Generator) -> ModelInputs:
    """Return `page` with a random subset of token ids removed, as if they were out of vocabulary."""
    padding, tokens = np.split(page["tokens"], [1])
    is_ablated = random.random(2) < (_WORD_ABLATION_RATE, _CLASS_ABLATION_RATE)
    is_name = np.arange(len(tokens)) >= page["bag_starts"][len(page["blocks"])]
    drop_probability = np.where(is_ablated, _ABLATION_DROPOUT, _TOKEN_DROPOUT).take(is_name)
    retained = (random.random(tokens.max(initial=0) + 1)[tokens] >= drop_probability).nonzero()[0]
    page = (
        page
        | {"tokens": np.concatenate([padding, tokens[retained]])}
        | {name: retained.searchsorted(page[name]) for name in _BAG_RANGE_INPUTS}
    )
    if is_ablated[1]:
        for level in ("blocks", "branches"):
            page[level] = page[level].copy()
            page[level][:, class_columns] = 0
    return page


def collate_pages(pages: list[ModelInputs]) -> Batch:
    """Concatenate `pages` into one batch, offsetting their index arrays."""
    batch = {}
    for name in pages[0]:
        arrays = [page[name] for page in pages]
        if name in _INDEX_TARGETS:
            offsets = np.cumsum([0, *(len(page[_INDEX_TARGETS[name]]) for page in pages[:-1])])
            joined = np.concatenate([array + offset for array, offset in zip(arrays, offsets, strict=True)])
        else:
            joined = np.concatenate(arrays)
        batch[name] = torch.from_numpy(np.ascontiguousarray(joined))
    return batch
