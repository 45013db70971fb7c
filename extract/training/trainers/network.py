"""The neural network of the block classifier.

In each layer, a block receives messages from its neighbours in document order (a convolution), the preceding heading,
the blocks with the same template, and its ancestors, which first pool their descendants. A branch is a range of blocks,
so every sum over the tree is a difference of prefix sums and the exported graph needs no loop. On a typical page,
latency depends more on the number of operations than on their size, so values that the layers share are computed once.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from _byline.extract.document import LABELS
from _byline.extract.features.page_signals import PAGE_COLUMNS
from _byline.extract.inference.block_classifier import NEIGHBOR_OFFSETS, ROLES
from _byline.extract.page import KINDS

type Batch = dict[str, Tensor]

_BLOCK_DIM, _BRANCH_DIM, _TOKEN_DIM, _MESSAGE_DIM, _GATE_COUNT, _HIDDEN_DIM = 48, 32, 24, 16, 8, 64
# A third layer and wider layers are slower and do not improve scores on unseen sites.
_LAYER_COUNT = 2
# With a larger scale, the embeddings learn faster than the rest of the network and memorize pages.
_TOKEN_SCALE = 2.5
_INPUT_DROPOUT, _DROPOUT = 0.3, 0.1


class BlockNetwork(nn.Module):
    """Maps the inputs built by `extract.inference.block_classifier` to logits for each block."""

    def __init__(self, mean: Tensor, deviation: Tensor, token_count: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(token_count, _TOKEN_DIM)
        nn.init.normal_(self.tokens.weight, std=0.05)
        self.page = nn.Linear(len(PAGE_COLUMNS) + len(KINDS) + _BRANCH_DIM, _BLOCK_DIM)
        self.branch = _StandardizedLinear(mean, deviation, _TOKEN_DIM, _BRANCH_DIM)
        self.above = nn.Linear(2 * _BRANCH_DIM, _BLOCK_DIM, bias=False)
        self.block = _StandardizedLinear(mean, deviation, 3 * _TOKEN_DIM, _BLOCK_DIM)
        self.layers = nn.ModuleList(_MessagePassingLayer() for _ in range(_LAYER_COUNT))
        self.norm = nn.LayerNorm(_BLOCK_DIM)
        self.labels = nn.Linear(_BLOCK_DIM, len(LABELS) + len(ROLES))

    def forward(self, batch: Batch) -> Tensor:
        # These inputs exist only in training, where a batch contains several pages.
        block_pages, branch_pages = batch.get("block_pages"), batch.get("branch_pages")
        starts, ends = batch["bag_starts"], batch["bag_ends"]
        # Normalize, so that the norm of a bag is independent of its token count.
        bags = (
            _sum_ranges(self.tokens(batch["tokens"]).cumsum(0), starts, ends)
            / (_compute_range_lengths(starts, ends) + 2).sqrt()
        )
        branches = self.branch(batch["branches"], _select_rows(bags, batch["branch_bags"]), branch_pages).relu()
        page = self.page(torch.cat([batch["page"] * 2, _select_roots(branches, batch)], 1))
        ancestor_context = self.above(torch.cat([branches, _select_rows(branches, batch["branch_parents"])], 1))
        ancestor_context = ancestor_context + _broadcast_page_rows(page, batch, "branch_pages")
        blocks = self.block(
            batch["blocks"], _select_rows(bags, batch["block_bags"]).reshape(-1, 3 * _TOKEN_DIM), block_pages
        )
        blocks = _apply_page_dropout((blocks + _select_rows(ancestor_context, batch["parents"])).relu(), block_pages)

        first, last = batch["first"], batch["last"]
        weights = _sum_ranges(_compute_prefix_sums(batch["weights"]), first, last) + 1e-4
        sizes = _compute_range_lengths(first, last)
        template_sizes = _compute_range_lengths(batch["template_first"], batch["template_last"])
        batch = batch | {
            "gate_weights": batch["weights"].expand(-1, _GATE_COUNT),
            "branch_scales": 1 / torch.cat([weights.expand(-1, _GATE_COUNT), sizes.expand(-1, _MESSAGE_DIM)], 1),
            "template_scales": (1 / template_sizes).expand(-1, _MESSAGE_DIM),
            "turns": batch["turns"].expand(-1, _MESSAGE_DIM),
        }
        for layer in self.layers:
            blocks, branches = layer(blocks, branches, batch)
        logits: Tensor = self.labels(self.norm(blocks))
        return logits


class _StandardizedLinear(nn.Linear):
    """A linear layer over standardized features and token bags. Export folds the standardization into the weights."""

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Tensor, deviation: Tensor, bag_dim: int, output_dim: int) -> None:
        super().__init__(len(mean) + bag_dim, output_dim)
        self.register_buffer("mean", torch.cat([mean, torch.zeros(bag_dim)]))
        self.register_buffer("scale", torch.cat([1 / deviation, torch.full((bag_dim,), _TOKEN_SCALE)]))

    def forward(self, features: Tensor, bags: Tensor, pages: Tensor | None) -> Tensor:  # type: ignore[override]
        rows, weight = torch.cat([features, bags], 1), self.weight * self.scale
        if pages is None:
            return functional.linear(rows, weight, self.bias - weight @ self.mean)
        return functional.linear(_apply_page_dropout(rows - self.mean, pages, _INPUT_DROPOUT), weight, self.bias)


class _MessagePassingLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_BLOCK_DIM)
        self.gates, self.message = nn.Linear(_BLOCK_DIM, _GATE_COUNT), nn.Linear(_BLOCK_DIM, _MESSAGE_DIM)
        self.up = nn.Linear(_BRANCH_DIM + 2 * _GATE_COUNT + 2 * _MESSAGE_DIM, _BRANCH_DIM)
        self.down = nn.Linear(_BRANCH_DIM, _MESSAGE_DIM)
        self.hidden = nn.Linear(
            _BLOCK_DIM + _BRANCH_DIM + _GATE_COUNT + (2 + len(NEIGHBOR_OFFSETS)) * _MESSAGE_DIM, _HIDDEN_DIM
        )
        self.out = nn.Linear(_HIDDEN_DIM, _BLOCK_DIM)

    def forward(self, blocks: Tensor, branches: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        normalized = self.norm(blocks)
        message = self.message(normalized)

        # Each gate selects a type of text, such as article text. A branch receives the proportion of its text of that
        # type and its share of the page total; a block receives the amount that precedes it.
        prefix_sums = _compute_prefix_sums(
            torch.cat([self.gates(normalized).sigmoid() * batch["gate_weights"], message], 1)
        )
        branch_sums = _sum_ranges(prefix_sums, batch["first"], batch["last"])
        gated, preceding = branch_sums[:, :_GATE_COUNT], prefix_sums[:-1, :_GATE_COUNT]
        page_totals = _select_roots(gated, batch) + 1e-3
        if "roots" in batch:
            preceding = preceding - _broadcast_page_rows(
                _select_rows(preceding, _select_roots(batch["first"], batch)), batch, "block_pages"
            )
        ratios = gated / _broadcast_page_rows(page_totals, batch, "branch_pages")
        pooled = [branches, branch_sums * batch["branch_scales"], ratios, _select_rows(message, batch["first"])]
        branches = self.up(torch.cat(pooled, 1)).relu()

        # When the Euler tour enters a branch, the branches entered but not yet exited are its ancestors.
        path = _select_rows(
            (_select_rows(self.down(branches), batch["tour"]) * batch["turns"]).cumsum(0), batch["openings"]
        )
        template_sums = _sum_ranges(
            _select_rows(message, batch["by_template"]).cumsum(0), batch["template_first"], batch["template_last"]
        )

        inputs = [
            normalized,
            _select_rows(torch.cat([branches, path], 1), batch["parents"]),
            preceding / _broadcast_page_rows(page_totals, batch, "block_pages"),
            template_sums * batch["template_scales"],
            _select_rows(message, batch["neighbours"]).reshape(-1, len(NEIGHBOR_OFFSETS) * _MESSAGE_DIM),
        ]
        hidden = _apply_page_dropout(self.hidden(torch.cat(inputs, 1)).relu(), batch.get("block_pages"))
        return blocks + self.out(hidden), branches


def _apply_page_dropout(rows: Tensor, pages: Tensor | None, probability: float = _DROPOUT) -> Tensor:
    """Apply dropout to `rows` with one mask per page. Pooling would average out per-row masks."""
    if pages is None:
        return rows
    return rows * _select_rows(functional.dropout(torch.ones(int(pages[-1]) + 1, rows.shape[1]), probability), pages)


def _select_rows(rows: Tensor, index: Tensor) -> Tensor:
    return rows.index_select(0, index)


def _select_roots(by_branch: Tensor, batch: Batch) -> Tensor:
    """Return the root row of each page. The exported graph takes one page, whose root is branch 0."""
    return _select_rows(by_branch, batch["roots"]) if "roots" in batch else by_branch[:1]


def _broadcast_page_rows(by_page: Tensor, batch: Batch, index_name: str) -> Tensor:
    """Repeat each row of `by_page` for the items of its page. A single page relies on broadcasting."""
    return _select_rows(by_page, batch[index_name]) if index_name in batch else by_page


def _compute_prefix_sums(rows: Tensor) -> Tensor:
    """Return prefix sums with a leading zero row, so that rows a to b sum to result[b] - result[a]."""
    return functional.pad(rows, (0, 0, 1, 0)).cumsum(0)


def _sum_ranges(prefix_sums: Tensor, first: Tensor, last: Tensor) -> Tensor:
    return _select_rows(prefix_sums, last) - _select_rows(prefix_sums, first)


def _compute_range_lengths(first: Tensor, last: Tensor) -> Tensor:
    return (last - first).float().unsqueeze(1)
