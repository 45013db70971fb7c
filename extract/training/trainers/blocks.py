"""Trains the block classifier."""

import json
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from _byline.extract.document import LABELS, MAIN
from _byline.extract.features.class_names import BLOCK_CLASS_GROUPS
from _byline.extract.inference import block_classifier
from _byline.extract.inference.block_classifier import (
    ModelInputs,
    build_structure_inputs,
    build_token_inputs,
    get_token_ids,
    load_vocabulary,
)
from _byline.extract.training.export.feature_names import write_feature_names
from _byline.extract.training.export.graphs import optimize_graph
from _byline.extract.training.labels.samples import BlockSample, load_samples
from _byline.extract.training.labels.targets import UNKNOWN
from _byline.extract.training.trainers.batches import collate_pages, drop_tokens
from _byline.extract.training.trainers.muon import Muon
from _byline.extract.training.trainers.network import Batch, BlockNetwork
from _byline.extract.training.trainers.page_kind import train_kind_model
from _byline.extract.training.workspace import Fold, Workspace

# More epochs overfit annotation conventions and do not improve scores on unseen sites.
EPOCHS = 5
# The loss is per-block cross-entropy, plus page-level word F1 and role losses with these weights.
_F1_WEIGHT, _ROLE_WEIGHT = 4.0, 0.06
# Sampling weights of augmented variants and of non-article pages, relative to an article.
_VARIANT_SAMPLING_WEIGHT, _NON_ARTICLE_SAMPLING_WEIGHT = 0.35, 1.2
_GENERATED_SAMPLING_WEIGHT = 0.7
_MIN_STEPS = 150
_BATCH_SIZE = 8
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.1
# Tokens used by fewer sites would let the model memorize those sites.
_MIN_SITES = 8
_MAX_TOKENS = {"words": 8000, "names": 3000}
# Pages with more blocks are sampled less often, so that a few very large pages do not dominate training time.
_TYPICAL_BLOCK_COUNT = 400


def train_blocks(workspace: Workspace, fold: Fold) -> None:
    """Write the vocabulary, kind model and block classifier of `fold`, from the output of `prepare_samples`."""
    torch.set_num_threads(1)
    torch.manual_seed(workspace.seed)
    torch.set_flush_denormal(True)
    samples, output_directory = load_samples(workspace, fold), workspace.create_fold_directory(fold)
    _write_vocabulary(
        [sample for sample in samples if not sample.is_variant], output_directory / block_classifier.VOCABULARY_FILE
    )
    vocabulary = load_vocabulary(output_directory / block_classifier.VOCABULARY_FILE)
    kinds = train_kind_model(samples, vocabulary, output_directory / block_classifier.KIND_FILE)
    inputs = [
        build_structure_inputs(sample.features, scores)
        | build_token_inputs(sample.features, get_token_ids(sample.features, vocabulary), vocabulary)
        for sample, scores in zip(samples, kinds, strict=True)
    ]
    pages = [
        page | _build_batch_indices(page) | _build_target_arrays(sample)
        for page, sample in zip(inputs, samples, strict=True)
    ]

    rows = torch.from_numpy(np.concatenate([page[level][::3] for page in pages for level in ("blocks", "branches")]))
    network = BlockNetwork(rows.mean(0), rows.std(0) + 0.2, vocabulary.word_count + vocabulary.name_count)
    _fit_network(network, pages, samples, np.random.default_rng(workspace.seed))
    _export_network(network, inputs[0], output_directory / block_classifier.MODEL_FILE)
    features = samples[0].features
    write_feature_names(
        output_directory / block_classifier.MODEL_FILE, block_classifier.get_block_feature_names(features)
    )
    write_feature_names(
        output_directory / block_classifier.KIND_FILE, block_classifier.get_kind_feature_names(features)
    )


def _write_vocabulary(samples: list[BlockSample], path: Path) -> None:
    keys = {}
    for part in block_classifier.VOCABULARY_PARTS:
        by_site: dict[str, set[int]] = defaultdict(set)
        for sample in samples:
            by_site[sample.example.group].update(np.unique(getattr(sample.features, part).keys).tolist())
        site_counts = Counter(key for site_keys in by_site.values() for key in sorted(site_keys))
        min_sites = min(_MIN_SITES, len(by_site))
        keys[part] = [key for key, count in site_counts.most_common(_MAX_TOKENS[part]) if count >= min_sites]
    path.write_text(json.dumps(keys, separators=(",", ":")), encoding="utf-8")


def _build_batch_indices(page: ModelInputs) -> ModelInputs:
    """Return the inputs needed only for batching: the root index, and the page index of each block and branch."""
    lengths = {"roots": 1, "block_pages": len(page["blocks"]), "branch_pages": len(page["branches"])}
    return {name: np.zeros(length, np.int64) for name, length in lengths.items()}


def _build_target_arrays(sample: BlockSample) -> ModelInputs:
    targets, words = sample.targets, sample.features.get_feature("words")
    is_labeled = targets.main != UNKNOWN
    main = targets.main.clip(0)
    # Sublinear in length: the metric counts words, but a short false positive such as "Share" is conspicuous.
    size = (words + 2) ** 0.7
    importance = size / ((size * main).sum() + 30) if targets.has_text else np.full(len(main), 0.06)
    return {
        "main": main,
        "allowed_labels": targets.allowed_labels,
        "importance": (is_labeled * importance.clip(0, 0.5)).astype(np.float32),
        "roles": targets.roles,
        "scored_words": words * (is_labeled & targets.has_text),
    }


def _fit_network(
    network: BlockNetwork, pages: list[ModelInputs], samples: list[BlockSample], random: np.random.Generator
) -> None:
    # Each dataset directory represents a page type, so small ones are oversampled. Generated sites count as one.
    datasets = [None if sample.example.generator else sample.example.directory for sample in samples]
    dataset_sizes = Counter(datasets)
    sampling_weights = np.array([dataset_sizes[dataset] ** -0.35 for dataset in datasets])
    sampling_weights *= np.where([sample.targets.has_text for sample in samples], 1, 0.6)
    sampling_weights *= np.where([dataset is None for dataset in datasets], _GENERATED_SAMPLING_WEIGHT, 1)
    sampling_weights *= np.where([(sample.targets.main == UNKNOWN).all() for sample in samples], 0.3, 1)
    sampling_weights *= np.where([sample.is_variant for sample in samples], _VARIANT_SAMPLING_WEIGHT, 1)
    sampling_weights *= np.where(
        [sample.targets.kind > 0 and not sample.is_variant for sample in samples], _NON_ARTICLE_SAMPLING_WEIGHT, 1
    )
    sampling_weights *= np.array([min(_TYPICAL_BLOCK_COUNT / len(page["main"]), 1) ** 0.7 for page in pages])
    step_count = max(EPOCHS * len(pages) // _BATCH_SIZE, _MIN_STEPS)
    cumulative_weights = (sampling_weights / sampling_weights.sum()).cumsum()
    order = random.permutation(cumulative_weights.searchsorted(np.linspace(0, 1, step_count * _BATCH_SIZE + 2)[1:-1]))
    class_columns = [
        index
        for index, name in enumerate(samples[0].features.columns)
        if name.removeprefix("inside_") in BLOCK_CLASS_GROUPS
    ]

    # Muon on the hidden layers' weights scores higher on unseen sites than AdamW alone.
    hidden_weights = {layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)} - {
        network.labels.weight
    }
    matrices = [weight for weight in network.parameters() if weight in hidden_weights]
    other_parameters = [weight for weight in network.parameters() if weight not in hidden_weights]
    optimizers = (
        Muon(matrices, _LEARNING_RATE, _WEIGHT_DECAY),
        torch.optim.AdamW(other_parameters, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True),
    )
    # Linear warmup for 10% of the steps, then linear decay to zero.
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(10 * (step + 1) / step_count, (1 - step / step_count) / 0.9)
        )
        for optimizer in optimizers
    ]
    for page_indices in order.reshape(step_count, _BATCH_SIZE):
        batch = collate_pages([drop_tokens(pages[page], class_columns, random) for page in page_indices])
        network.zero_grad()
        _compute_loss(network(batch), batch).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()


def _compute_loss(logits: Tensor, batch: Batch) -> Tensor:
    page_count, main = len(batch["page"]), batch["main"]
    labels = logits[:, : len(LABELS)].log_softmax(1)
    allowed = labels.masked_fill(~batch["allowed_labels"], -1e4).logsumexp(1)

    def sum_by_page(values: Tensor) -> Tensor:
        return torch.zeros(page_count).index_add(0, batch["block_pages"], values)

    main_probability, words = labels[:, MAIN].exp(), batch["scored_words"]
    f1 = (2 * sum_by_page(main_probability * main * words) + 1) / (sum_by_page((main_probability + main) * words) + 1)
    # Many labelled texts are truncated or incorrect, so pages with a low F1 get a lower weight.
    page_weight = 0.15 + f1.detach() ** 2
    text_loss = -(
        page_weight * sum_by_page(batch["importance"] * (main * labels[:, MAIN] + (1 - main) * allowed))
    ).sum()

    roles = batch["roles"]
    role_losses = functional.binary_cross_entropy_with_logits(
        logits[:, len(LABELS) :], roles.clamp(0), reduction="none"
    )
    total: Tensor = text_loss + _F1_WEIGHT * (1 - f1).sum() + _ROLE_WEIGHT * (role_losses * (roles != UNKNOWN)).sum()
    return total / (2 * page_count)


def _export_network(network: BlockNetwork, example: ModelInputs, path: Path) -> None:
    batch = {name: torch.from_numpy(array) for name, array in example.items()}
    axes = {name: {0: f"{name}_count"} for name in example if name != "page"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (batch, {}),
            path,
            input_names=list(batch),
            output_names=["logits"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    optimize_graph(path)
