"""Training of the page kind models.

The first is a ridge regression on token presence and aggregate features: on a few thousand pages it scored ten points
higher than a head on the block network. A ranker then refines its estimate with the block model's output.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from _byline.extract.features.page_signals import PAGE_COLUMNS
from _byline.extract.inference.block_classifier import Vocabulary, build_kind_row, compute_block_scores, get_token_ids
from _byline.extract.inference.models import ModelSet
from _byline.extract.inference.page_kind import KIND_RANKER, KIND_RANKER_FEATURES, LISTING_MODEL, build_kind_ranker_rows
from _byline.extract.page import ARTICLE_KIND_INDEX, KINDS, is_listing
from _byline.extract.training.export.feature_names import write_feature_names
from _byline.extract.training.labels.samples import BlockSample, load_samples
from _byline.extract.training.labels.targets import UNKNOWN
from _byline.extract.training.trainers.trees import fit_trees, save_trees
from _byline.extract.training.workspace import ALL_FOLDS, FOLDS, Workspace, get_fold

_RIDGE_PENALTY = 0.4
# Rare kinds are upweighted, since least squares favors frequent classes.
_CLASS_WEIGHT_EXPONENT = -0.3
# Only every second variant is used, since the solver's time is cubic in the number of pages.
_VARIANT_STRIDE = 2
# Sample weights of the trees. An article that is taken for a listing loses its authors, which is the worse error.
_VARIANT_WEIGHT, _ARTICLE_WEIGHT = 0.7, 2
# The scale of the page signals in the ridge regression. It added one point of accuracy.
_SIGNAL_SCALE = 0.3
# With random thresholds (`extra_trees`), both models made half as many errors on unseen generators.
_SETTINGS: dict[str, dict[str, Any]] = {
    LISTING_MODEL: {"num_iterations": 250, "learning_rate": 0.08, "num_leaves": 16, "extra_trees": True},
    KIND_RANKER: {
        "num_iterations": 100,
        "learning_rate": 0.1,
        "num_leaves": 16,
        "feature_fraction": 0.5,
        "extra_trees": True,
    },
}


def train_kind_model(samples: list[BlockSample], vocabulary: Vocabulary, path: Path) -> NDArray[np.float32]:
    """Write the kind model to `path`. Return the out-of-fold scores of `samples`, an input of the block model."""
    rows = np.stack(
        [build_kind_row(item.features, get_token_ids(item.features, vocabulary), vocabulary) for item in samples]
    )
    kinds = np.array([sample.targets.kind for sample in samples])
    folds = np.array([get_fold(sample.example) for sample in samples])
    training_mask = (kinds != UNKNOWN) & [
        _is_linear_model_sample(item) and (not item.is_variant or index % _VARIANT_STRIDE == 0)
        for index, item in enumerate(samples)
    ]
    targets = np.eye(len(KINDS), dtype=np.float32)[kinds]
    targets *= (
        targets[training_mask].sum(0).clip(1) / max(targets[training_mask].sum(0).max(), 1)
    ) ** _CLASS_WEIGHT_EXPONENT

    # Aggregate features are standardized. Tokens are weighted by inverse document frequency.
    aggregate_count = rows.shape[1] - vocabulary.word_count - vocabulary.name_count
    scale = np.log(len(rows) / (rows > 0).sum(0).clip(1)) / 2.5 + 0.2
    scale[:aggregate_count] = np.sqrt(0.8 / aggregate_count) / (rows[:, :aggregate_count].std(0) + 0.1)
    scale[aggregate_count - len(PAGE_COLUMNS) : aggregate_count] = _SIGNAL_SCALE
    mean, scale = rows.mean(0), scale.astype(np.float32)
    rows = (rows - mean) * scale
    kernel = rows @ rows[training_mask].T + 1

    def solve_ridge(fit_mask: NDArray[np.bool_]) -> NDArray[np.float32]:
        gram = torch.from_numpy(kernel[np.ix_(training_mask.nonzero()[0][fit_mask], fit_mask.nonzero()[0])])
        gram.diagonal().add_(_RIDGE_PENALTY)
        # NumPy has no Cholesky solver, and its general solver computes in float64, which takes four times as long.
        fit_targets = torch.from_numpy(targets[training_mask][fit_mask])
        return torch.cholesky_solve(fit_targets, torch.linalg.cholesky(gram)).numpy()

    held_out_scores = np.zeros((len(samples), len(KINDS)), np.float32)
    for fold in set(folds):
        fit_mask = folds[training_mask] != fold
        held_out_scores[folds == fold] = kernel[folds == fold][:, fit_mask] @ solve_ridge(fit_mask)
    dual_coefficients = solve_ridge(np.ones(training_mask.sum(), np.bool_))
    weights = scale[:, None] * (rows[training_mask].T @ dual_coefficients)
    _save_linear_model(weights, dual_coefficients.sum(0) - mean @ weights, path)
    return held_out_scores


def _is_linear_model_sample(sample: BlockSample) -> bool:
    """Return False for pages that the ridge regression can separate only by memorizing their template.

    These are the pages of generated sites, and listings that were made from the whole text of an article.
    """
    return not sample.example.generator and not (sample.is_variant and not sample.targets.has_text)


def train_kind_ranker(workspace: Workspace) -> None:
    """Train and write the listing model and the kind ranker of every fold in `workspace`."""
    models = [ModelSet(workspace.create_fold_directory(fold)) for fold in FOLDS]
    samples = [sample for sample in load_samples(workspace, None) if sample.targets.kind != UNKNOWN]
    if not samples:
        return
    folds = np.array([get_fold(sample.example) for sample in samples])
    rows = np.stack(
        [
            build_kind_ranker_rows(item.features, compute_block_scores(item.features, models[get_fold(item.example)]))
            for item in samples
        ]
    )
    kinds = np.array([sample.targets.kind for sample in samples])
    is_listing_kind = np.array([is_listing(kind) for kind in KINDS])
    weights = np.array([_VARIANT_WEIGHT if sample.is_variant else 1 for sample in samples], np.float32)
    listing_weights = weights * np.where(kinds == ARTICLE_KIND_INDEX, _ARTICLE_WEIGHT, 1)
    for fold in ALL_FOLDS:
        is_training = folds != fold
        # The ranker learns only to separate the kinds on the correct side of the listing decision.
        pages, row_kinds = (is_training[:, None] & (is_listing_kind[kinds, None] == is_listing_kind)).nonzero()
        datasets = {
            LISTING_MODEL: (rows[is_training, 0], is_listing_kind[kinds[is_training]], listing_weights[is_training]),
            KIND_RANKER: (rows[pages, row_kinds], kinds[pages] == row_kinds, weights[pages]),
        }
        for name, (inputs, targets, row_weights) in datasets.items():
            path = workspace.create_fold_directory(fold) / f"{name}.onnx"
            save_trees(fit_trees(inputs, targets, seed=workspace.seed, weights=row_weights, **_SETTINGS[name]), path)
            write_feature_names(path, KIND_RANKER_FEATURES)


def _save_linear_model(weights: NDArray[np.float32], bias: NDArray[np.float32], path: Path) -> None:
    """Write an ONNX model with sparse input to `path`. A page has only about a tenth of the tokens."""
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["weights", "columns"], ["used"]),
            helper.make_node("Gemm", ["values", "used", "bias"], ["scores"]),
        ],
        path.stem,
        [
            helper.make_tensor_value_info("columns", TensorProto.INT64, ["count"]),
            helper.make_tensor_value_info("values", TensorProto.FLOAT, [1, "count"]),
        ],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, len(KINDS)])],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(bias, "bias")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
