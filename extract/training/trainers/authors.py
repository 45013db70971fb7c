"""Train the ranker that scores author candidates."""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _byline.extract.authors.features import AUTHOR_FEATURE_NAMES, NO_COMPETITOR, FeatureRow
from _byline.extract.authors.mentions import COMMA
from _byline.extract.authors.selection import AUTHOR_RANKER
from _byline.extract.document import Document
from _byline.extract.errors import ExtractionError
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.page import is_listing
from _byline.extract.pipeline import build_document
from _byline.extract.training.augmentation.byline_injection import generate_credit_page
from _byline.extract.training.augmentation.jitter import JITTER_COPIES, JITTER_WEIGHT, ignore_ner_roles, jitter_scores
from _byline.extract.training.augmentation.page_templates import build_page_template
from _byline.extract.training.export.feature_names import write_feature_names
from _byline.extract.training.labels.authors import LabeledAuthorCandidate, label_author_candidates
from _byline.extract.training.trainers.trees import fit_trees, save_trees
from _byline.extract.training.workspace import ALL_FOLDS, Workspace, get_fold

# A higher value of these features can only raise, or only lower, the probability.
_POSITIVE_FEATURES = """cued opens_line block_author line_author ner_author strength cued_strength lead lead_over_apart
    lead_seen lead_cued in_json_ld declarations within_author within_byline source_label agency""".split()
_NEGATIVE_FEATURES = """other_role only_other_role in_teaser in_later_teaser in_comments in_headline within_other_role
    within_quote within_topic within_comment cites_work under_link ner_other line_other account
    within_location""".split()
# Random split points (`extra_trees`) scored better than optimized ones on unseen sites.
_LIGHTGBM_PARAMETERS: dict[str, Any] = {
    "num_iterations": 280,
    "learning_rate": 0.06,
    "num_leaves": 28,
    "feature_fraction": 0.6,
    "path_smooth": 15,
    "extra_trees": True,
    "monotone_constraints": [
        (name in _POSITIVE_FEATURES) - (name in _NEGATIVE_FEATURES) for name in AUTHOR_FEATURE_NAMES
    ],
}
# Sample weights, relative to a real page with authors. Many "no author" labels are wrong. Generated credits are needed
# for underrepresented languages, but a higher weight reduces accuracy on the other languages.
_NO_AUTHOR_WEIGHT = 0.55
_UNDECLARED_WEIGHT = 0.35
_PUBLISHER_WEIGHT = 0.2
_GENERATED_WEIGHT = 0.2
_NON_ARTICLE_WEIGHT = 0.3
# Names on these page kinds belong to customers and staff.
_KINDS_WITHOUT_AUTHORS = ("product", "service")
# Generated pages per real page with authors: in its layout, and minimal ones. Chinese layouts are rare, so are reused.
_LAYOUT_COPIES, _CHINESE_LAYOUT_COPIES, _MINIMAL_PAGES = 2, 16, 4
_ROLE_BLIND_RATIO = 0.3


class _CandidateTable(NamedTuple):
    """Training data, with one row per candidate."""

    features: NDArray[np.float32]
    labels: NDArray[np.bool_]
    weights: NDArray[np.float64]
    folds: NDArray[np.int64]
    is_real: NDArray[np.bool_]


def train_authors(workspace: Workspace) -> None:
    """Train the author ranker and write it to each fold directory of `workspace`.

    All rankers share one calibration, fitted to the out-of-fold logits of the real pages.
    """
    table = _build_table(workspace)
    boosters, logits = {}, np.zeros(len(table.labels))
    for fold in ALL_FOLDS:
        # In a dataset with very few sites, one fold may contain all rows.
        training_mask = table.folds != fold if (table.folds != fold).any() else table.folds == fold
        boosters[fold] = fit_trees(
            table.features[training_mask],
            table.labels[training_mask],
            seed=workspace.seed,
            weights=table.weights[training_mask],
            **_LIGHTGBM_PARAMETERS,
        )
        if (held_out := table.folds == fold).any():
            logits[held_out] = boosters[fold].predict(table.features[held_out], raw_score=True)
    scale, shift = _fit_platt_scaling(logits[table.is_real], table.labels[table.is_real])
    for fold, booster in boosters.items():
        path = workspace.create_fold_directory(fold) / f"{AUTHOR_RANKER}.onnx"
        save_trees(booster, path, scale=scale, shift=shift)
        write_feature_names(path, AUTHOR_FEATURE_NAMES)


def _build_table(workspace: Workspace) -> _CandidateTable:
    rng = random.Random(workspace.seed)
    usable = [
        example
        for example in workspace.examples
        if "authors" in example.labels or example.labels.get("kind") in _KINDS_WITHOUT_AUTHORS
    ]
    rows = [
        (item.candidate.features, item.is_correct, weight, get_fold(example), is_real)
        for example, document in workspace.iter_documents(usable)
        for candidates, weight, is_real in _iter_page_variants(example, document, rng)
        for item in candidates
    ]
    if not rows:
        raise ExtractionError("Cannot train the author ranker: no page with an `authors` label has author candidates.")
    return _CandidateTable(*map(np.array, zip(*rows, strict=True)))


def _iter_page_variants(
    example: LabeledExample, document: Document, rng: random.Random
) -> Iterator[tuple[list[LabeledAuthorCandidate], float, bool]]:
    """Yield (labeled candidates, sample weight, is_real) for `document` and for each augmented variant of it."""
    authors = example.labels.get("authors")
    candidates = _label_real_candidates(document, authors or [])
    is_article = authors is not None and not is_listing(example.labels.get("kind"))
    weight = 1 if authors else _NO_AUTHOR_WEIGHT if is_article else _NON_ARTICLE_WEIGHT
    yield candidates, weight, is_article and not example.generator
    for _ in range(JITTER_COPIES if is_article else 0):
        jittered = jitter_scores(document, rng.getrandbits(32))
        yield _label_real_candidates(jittered, authors or []), weight * JITTER_WEIGHT, False
    if not authors:
        return
    # Most pages declare their authors. Removing the declarations gives training data for pages that do not.
    if any(item.candidate.declared for item in candidates) and any(
        item.is_correct and item.candidate.visible for item in candidates
    ):
        yield _label_real_candidates(_replace_declared_author(document, None, rng), authors), _UNDECLARED_WEIGHT, False
    # Many sites declare the publisher as the author of every page.
    site_name = document.structured_data.get_meta("og:site_name")
    is_visible = any(item.is_correct and item.row["given_name"] and item.candidate.visible for item in candidates)
    if is_visible and site_name and site_name not in authors and rng.random() < 0.5:
        variant = _replace_declared_author(document, site_name, rng)
        yield _label_real_candidates(variant, authors), _PUBLISHER_WEIGHT, False
    if not example.generator:
        yield from _iter_generated_pages(document, authors, rng)


def _iter_generated_pages(
    document: Document, authors: list[str], rng: random.Random
) -> Iterator[tuple[list[LabeledAuthorCandidate], float, bool]]:
    """Yield the same tuples as `_iter_page_variants`, for pages with generated credits in place of `authors`."""
    template = build_page_template(document, authors)
    copy_count = _CHINESE_LAYOUT_COPIES if document.language == "zh" else _LAYOUT_COPIES
    for page_template in [template] * (copy_count if template else 0) + [None] * _MINIMAL_PAGES:
        html, names = generate_credit_page(page_template, document.language, rng.getrandbits(32))
        variant = build_document(html, document.url, models=document.models)
        # The block classifier of a later training run scores an unfamiliar byline differently.
        variant = jitter_scores(variant, rng.getrandbits(32))
        variant = ignore_ner_roles(variant) if rng.random() < _ROLE_BLIND_RATIO else variant
        yield label_author_candidates(variant, names), _GENERATED_WEIGHT, False


def _replace_declared_author(document: Document, author: str | None, rng: random.Random) -> Document:
    """Return a copy of `document` whose only declared author is `author`, or that declares none if it is None."""
    meta = {
        name: values for name, values in document.structured_data.meta.items() if name.endswith(("title", "site_name"))
    }
    json_ld = []
    if author and rng.random() < 0.7:
        kind = rng.choice(("Person", "Organization"))
        json_ld.append({"@type": rng.choice(("Article", "NewsArticle")), "author": {"@type": kind, "name": author}})
    if author and (not json_ld or rng.random() < 0.5):
        meta["author"] = [author]
    return replace(document, structured_data=replace(document.structured_data, json_ld=json_ld, meta=meta))


def _label_real_candidates(document: Document, authors: list[str]) -> list[LabeledAuthorCandidate]:
    """Return the candidates of `document`, except those that a byline explicitly credits although `authors` omits them.

    This happens, for example, where only the first author is labeled.
    """
    candidates = label_author_candidates(document, authors)
    groups = set().union(*(item.candidate.groups for item in candidates if item.is_correct))

    def is_label_missing(item: LabeledAuthorCandidate) -> bool:
        is_coauthor = item.row["joint"] >= COMMA and not groups.isdisjoint(item.candidate.groups)
        return _is_unambiguous_name(item.row) and (is_coauthor if groups else _is_explicit_byline(item.row))

    return [item for item in candidates if item.is_correct or not is_label_missing(item)]


def _is_unambiguous_name(row: FeatureRow) -> bool:
    is_whole = row["longer_lead"] == row["shorter_lead"] == NO_COMPETITOR
    return bool(is_whole and row["given_name"] and row["ner_author"] > 0.9 and row["ner_organization"] < 0.2)


def _is_explicit_byline(row: FeatureRow) -> bool:
    return row["cued"] > 0 and row["block_author"] > 0.5


def _fit_platt_scaling(logits: NDArray[np.float64], labels: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the (scale, shift) of Platt scaling for `logits`, fitted by Newton's method.

    Regularization towards the identity keeps the fit stable on small datasets.
    """
    inputs, identity = np.stack([logits, np.ones_like(logits)], 1), np.array([1.0, 0.0])
    weights, regularization = identity.copy(), 10
    for _ in range(20):
        probabilities = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (probabilities - labels) + regularization * (weights - identity)
        hessian = (inputs.T * probabilities * (1 - probabilities)) @ inputs + regularization * np.eye(2)
        weights -= np.linalg.solve(hessian, gradient)
    return float(weights[0]), float(weights[1])
