"""Fit per-site adapters to a user's labeled pages. Requires only NumPy and no base corpus."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from _byline.extract.authors.features import AUTHOR_FEATURE_NAMES
from _byline.extract.authors.selection import AUTHOR_RANKER
from _byline.extract.document import COMMENT, MAIN, Document
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.evaluation.metrics import MatchCounts
from _byline.extract.evaluation.runner import evaluate_example
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from _byline.extract.html.structured_data import parse_structured_data
from _byline.extract.inference.adapters import (
    ADAPTERS_FILE,
    Adapter,
    AdapterWeights,
    get_block_indicators,
    get_location_indicators,
    get_page_site,
)
from _byline.extract.inference.block_classifier import ROLES
from _byline.extract.inference.models import ModelSet
from _byline.extract.inference.ranking import score_candidates
from _byline.extract.metadata.dates.features import DATE_FEATURE_NAMES, DATE_RANKER
from _byline.extract.metadata.images.features import IMAGE_FEATURE_NAMES, IMAGE_RANKER
from _byline.extract.metadata.titles.features import TITLE_FEATURE_NAMES, TITLE_RANKER
from _byline.extract.pipeline import build_document
from _byline.extract.training.labels.authors import build_author_ranker_labels
from _byline.extract.training.labels.metadata import label_metadata_candidates
from _byline.extract.training.labels.targets import UNKNOWN, build_block_targets

# Target logit margin of a misclassified sample. It is large so that similar samples on other pages also change class.
_MARGIN = 4.5
# The margin of a correctly classified sample may decrease to this logit, but not below it.
_MAX_RETAINED_MARGIN = 5.0
# Soft-margin regularization, which tolerates contradictory labels.
_SLACK = 0.3
_MAX_AUTHOR_BLOCK_PROBABILITY = 0.49
_EPOCHS = 30
_FOLD_COUNT = 3
# This many pages are enough to learn a site's template; more only increase the training time.
_MAX_PAGES_PER_SITE = 30
_FEATURE_NAMES_BY_RANKER = {
    AUTHOR_RANKER: AUTHOR_FEATURE_NAMES,
    TITLE_RANKER: TITLE_FEATURE_NAMES,
    DATE_RANKER: DATE_FEATURE_NAMES,
    IMAGE_RANKER: IMAGE_FEATURE_NAMES,
}

type CountsByMetric = dict[str, MatchCounts]


class AdapterSample(NamedTuple):
    """The indicator features, predicted probability and label of one block or candidate."""

    features: list[str]
    probability: float
    is_positive: bool


@dataclass(frozen=True, slots=True)
class AdaptationResult:
    """The fitted adapter of one site, with its evaluation results."""

    site: str
    adapter: Adapter
    # Per-page counts: with the previous models, with the new adapter, and with an adapter fitted without that page.
    # `held_out` is empty for a site with one page.
    before: list[CountsByMetric]
    fitted: list[CountsByMetric]
    held_out: list[CountsByMetric]

    @property
    def is_better(self) -> bool:
        """True if the adapter improves F1 on its training pages and does not reduce it on held-out pages."""
        has_no_regression = not self.held_out or _compute_mean_f1(self.held_out) >= _compute_mean_f1(self.before)
        return has_no_regression and _compute_mean_f1(self.fitted) > _compute_mean_f1(self.before)


def group_by_site(examples: list[LabeledExample]) -> dict[str, list[LabeledExample]]:
    """Group `examples` by the site key that inference uses to look up adapters, skipping model-labeled pages."""
    sites = defaultdict(list)
    for example in examples:
        # Training on the models' own predictions would only reinforce their errors.
        if example.labels.get("labeled_by", "").lower() != "model":
            structured_data = parse_structured_data(build_dom(parse_html(b"" if example.url else example.read_html())))
            sites[get_page_site(example.url, structured_data)].append(example)
    return sites


def adapt_site(site: str, examples: list[LabeledExample], models: ModelSet) -> AdaptationResult:
    """Fit an adapter for `site` to `examples`, cross-validate it, and return the result."""

    def evaluate_pages(pages: list[LabeledExample], adapter: Adapter) -> list[CountsByMetric]:
        return [evaluate_example(example, models.with_adapters({site: adapter})) for example in pages]

    before = evaluate_pages(examples, models.adapters.get(site, {}))
    # Sort by ascending F1: only the first _MAX_PAGES_PER_SITE pages are used, and the worst are the most informative.
    order = sorted(range(len(examples)), key=lambda index: _compute_mean_f1([before[index]]))
    examples, before = [examples[index] for index in order], [before[index] for index in order]
    adapter = _fit_adapter(site, examples, models)
    held_out: list[CountsByMetric] = []
    for fold in range(min(_FOLD_COUNT, len(examples)) if len(examples) > 1 else 0):
        training_examples = [example for index, example in enumerate(examples) if index % _FOLD_COUNT != fold]
        held_out += evaluate_pages(examples[fold::_FOLD_COUNT], _fit_adapter(site, training_examples, models))
    return AdaptationResult(site, adapter, before, evaluate_pages(examples, adapter), held_out)


def save_adapters(results: list[AdaptationResult], models: ModelSet, output_directory: Path) -> None:
    """Write the adapters of `models` to `output_directory`, updated with those in `results` that improve F1."""
    adapters = models.adapters | {result.site: result.adapter for result in results if result.is_better}
    output_directory.mkdir(parents=True, exist_ok=True)
    temporary_path = output_directory / f"{ADAPTERS_FILE}.new"
    temporary_path.write_text(json.dumps(adapters, ensure_ascii=False, indent=1, sort_keys=True), encoding="utf-8")
    temporary_path.replace(output_directory / ADAPTERS_FILE)


def _compute_mean_f1(pages: list[CountsByMetric]) -> float:
    return round(fmean([counts.f1 for counts_by_metric in pages for counts in counts_by_metric.values()] or [0]), 4)


def _fit_adapter(site: str, examples: list[LabeledExample], models: ModelSet) -> Adapter:
    """Fit and return the adapter for `site`.

    The block classifier is adapted first, because the rankers' candidates come from the blocks that it selects.
    """
    adapter: Adapter = {}
    for iter_samples in (_iter_block_samples, _iter_ranker_samples):
        samples: dict[str, list[AdapterSample]] = defaultdict(list)
        adapted_models = models.with_adapters({site: adapter})
        for example in examples[:_MAX_PAGES_PER_SITE]:
            document = build_document(
                example.read_html(), example.url, content_type=example.content_type, models=adapted_models
            )
            for target, sample in iter_samples(document, example):
                samples[target].append(sample)
        adapter = adapter | {
            target: weights for target, target_samples in samples.items() if (weights := _fit_weights(target_samples))
        }
    return adapter


def _iter_block_samples(document: Document, example: LabeledExample) -> Iterator[tuple[str, AdapterSample]]:
    dom, scores = document.dom, document.scores
    targets = build_block_targets(dom, document.features, example.resolve_labels(dom))
    is_author_block = targets.roles[:, ROLES.index("author")] == 1
    for block in range(len(dom.block_texts)):
        features = get_block_indicators(dom, block)
        if targets.main[block] != UNKNOWN:
            is_main = bool(targets.main[block] > 0.5)
            yield "main", AdapterSample(features, scores.labels[block, MAIN], is_main)
            if "comments" in example.labels and not is_main:
                is_comment = targets.allowed_labels[block, COMMENT] and targets.allowed_labels[block].sum() == 1
                yield "comment", AdapterSample(features, scores.labels[block, COMMENT], bool(is_comment))
        # The ranker chooses among high-scoring blocks, so optimize for recall: do not penalize false positives.
        if "authors" in example.labels and (is_author_block[block] or scores.author[block] < 0.5):
            # Cap the probability so that the position is always learned. A high score may come from a name that the
            # model recognizes, and the next page may have one that it does not.
            probability = min(scores.author[block], _MAX_AUTHOR_BLOCK_PROBABILITY)
            yield "author", AdapterSample(features, probability, bool(is_author_block[block]))


def _iter_ranker_samples(document: Document, example: LabeledExample) -> Iterator[tuple[str, AdapterSample]]:
    for label_candidates in (build_author_ranker_labels, label_metadata_candidates):
        for ranker, (candidates, labels) in label_candidates(document, example.labels).items():
            probabilities = score_candidates(document, ranker, candidates, _FEATURE_NAMES_BY_RANKER[ranker])
            for candidate, probability, is_correct in zip(candidates, probabilities, labels, strict=True):
                features = get_location_indicators(document.dom, candidate.locations)
                yield ranker, AdapterSample(features, probability, is_correct)


def _fit_weights(samples: list[AdapterSample]) -> AdapterWeights:
    """Return the minimum-norm weights that correct the misclassified `samples` and keep the others correct.

    This is a support vector machine with a per-sample margin, solved by dual coordinate descent (Hsieh et al., 2008).
    """
    signs = np.where([sample.is_positive for sample in samples], 1, -1)
    probabilities = np.clip([float(sample.probability) for sample in samples], 1e-7, 1 - 1e-7)
    margins = signs * np.log(probabilities / (1 - probabilities))
    if (margins > 0).all():
        return {}
    margin_deficits = np.where(margins > 0, np.minimum(margins, _MAX_RETAINED_MARGIN), _MARGIN) - margins
    weights: AdapterWeights = defaultdict(float)
    dual_variables = [0.0] * len(samples)
    for _ in range(_EPOCHS):
        for index, (sample, sign, deficit) in enumerate(
            zip(samples, signs.tolist(), margin_deficits.tolist(), strict=True)
        ):
            residual = (
                deficit
                - sign * sum(weights.get(feature, 0) for feature in sample.features)
                - _SLACK * dual_variables[index]
            )
            if step := max(residual / (len(sample.features) + _SLACK), -dual_variables[index]):
                dual_variables[index] += step
                for feature in sample.features:
                    weights[feature] += sign * step
    return {feature: round(weight, 3) for feature, weight in weights.items() if abs(weight) > 0.005}
