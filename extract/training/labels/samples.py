"""Computes the features and targets of each labelled page once, for all folds."""

import pickle
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Any

from faker import Faker

from _byline.extract.errors import LimitError
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.features import Features, build_features
from _byline.extract.html.dom import Dom, build_dom
from _byline.extract.html.parser import Element, parse_html
from _byline.extract.html.structured_data import parse_structured_data
from _byline.extract.inference.models import ModelSet
from _byline.extract.metadata import detect_language
from _byline.extract.training.augmentation.sections import SourceArticle
from _byline.extract.training.augmentation.variants import generate_variants, remove_listing_signals
from _byline.extract.training.labels.targets import BlockTargets, build_block_targets
from _byline.extract.training.workspace import Fold, Workspace, get_fold

_CACHE_FILE = "samples.pickle"
# Shorter paragraphs are headings and captions, which are unsuitable as synthetic comments and teasers.
_MIN_DONOR_PARAGRAPH_CHARS = 60
_LISTING_VARIANT_RATE = 0.5


@dataclass(frozen=True, slots=True)
class BlockSample:
    """The features and targets of a labelled page or of an augmented variant."""

    example: LabeledExample
    features: Features
    targets: BlockTargets
    is_variant: bool


def prepare_samples(workspace: Workspace) -> None:
    """Compute the samples of all examples and cache them in `workspace`."""
    models = ModelSet(workspace.create_fold_directory(None))
    random = Random(workspace.seed)
    faker = Faker(["en_US", "de_DE", "ru_RU", "pl_PL"])
    faker.seed_instance(workspace.seed)
    donors = _collect_donors(workspace.examples)
    samples = []

    def add_sample(example: LabeledExample, root: Element, labels: dict[str, Any], url: str | None) -> Dom:
        structured_data = parse_structured_data(dom := build_dom(root))
        features = build_features(dom, structured_data, url, detect_language(dom, structured_data, url), models)
        is_variant = labels is not example.labels
        targets = build_block_targets(dom, features, labels if is_variant else example.resolve_labels(dom))
        samples.append(BlockSample(example, features, targets, is_variant))
        return dom

    for example in workspace.examples:
        try:
            root = parse_html(example.read_html(), url=example.url, content_type=example.content_type)
            dom = add_sample(example, root, example.labels, example.url)
        except LimitError:
            continue
        targets, group_donors = samples[-1].targets, donors[_get_donor_group(example)]
        main_blocks = (targets.main > 0.5).nonzero()[0].tolist()
        if example.labels.get("kind") == "article" and targets.has_text and main_blocks and group_donors:
            for variant in generate_variants(example, dom, main_blocks, group_donors, random, faker):
                add_sample(example, variant.root, variant.labels, variant.url)
        elif example.generator and random.random() < _LISTING_VARIANT_RATE:
            variant = remove_listing_signals(root, example.labels, random)
            add_sample(example, variant.root, variant.labels, variant.url)
    with (workspace.root / _CACHE_FILE).open("wb") as cache:
        pickle.dump(samples, cache)


def load_samples(workspace: Workspace, fold: Fold) -> list[BlockSample]:
    """Return the cached samples that are not held out in `fold`."""
    with (workspace.root / _CACHE_FILE).open("rb") as cache:
        return [sample for sample in pickle.load(cache) if get_fold(sample.example) != fold]


def _collect_donors(examples: list[LabeledExample]) -> dict[tuple[int, bool], list[SourceArticle]]:
    donors = defaultdict(list)
    for example in examples:
        paragraphs = [
            line for line in example.labels.get("text", "").splitlines() if len(line) > _MIN_DONOR_PARAGRAPH_CHARS
        ]
        if paragraphs and not example.generator and example.labels.get("kind") in ("article", "forum"):
            title = example.labels.get("title") or paragraphs[-1][:_MIN_DONOR_PARAGRAPH_CHARS]
            donors[_get_donor_group(example)].append(SourceArticle(title, paragraphs))
    return donors


def _get_donor_group(example: LabeledExample) -> tuple[int, bool]:
    """Return the fold and script group of `example`. Donor text stays in its group, so held-out text cannot leak."""
    return get_fold(example), example.labels.get("lang") in ("zh", "ja")
