"""Training of the site models, on the out-of-fold results of the single-page models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np

from _byline.extract.options import Options
from _byline.extract.pipeline import extract_fields
from _byline.extract.site.features import FEATURE_NAMES, build_site_features
from _byline.extract.site.profile import MIN_PAGE_COUNT, SiteProfile, UrlList, build_profile
from _byline.extract.training.augmentation.site_simulation import add_site_errors, simulate_site
from _byline.extract.training.export.feature_names import write_feature_names
from _byline.extract.training.labels.site import LabeledObservation, label_observation
from _byline.extract.training.trainers.trees import fit_trees, save_trees
from _byline.extract.training.workspace import ALL_FOLDS, Workspace, get_fold

_SETTINGS: dict[str, Any] = {"num_iterations": 90, "learning_rate": 0.1, "num_leaves": 16, "min_data_in_leaf": 40}
# The direction in which a feature may move the score. This keeps the models valid for other single-page models.
_INCREASING = {
    "probability", "is_selected", "pattern_listing", "template_listing", "layout_listing", "shows_other_page",
    "known_teasers", "child_pages", "location_support", "location_probability", "location_selected", "least_selected",
    "probability_lead", "support_lead", "varying_share", "varying_lead", "varying_probability_lead",
    "template_probability",
}  # fmt: skip
_DECREASING = {"pattern_in_feed", "inbound_teasers", "text_pages", "text_share", "text_template_share"}
_SAMPLES_PER_SITE, _SIMULATIONS_PER_PAGE = 10, 2
# The pages of one site are similar, so each sample of a site yields rows for only this many.
_MAX_PAGES_PER_SAMPLE = 20


class LabeledSite(NamedTuple):
    """The pages of one site. A generated site has too simple a template to be the basis of a simulation."""

    pages: list[LabeledObservation]
    fold: int
    is_generated: bool


def train_site_models(workspace: Workspace) -> None:
    """Train the model of each field, and write it to each fold directory of `workspace`."""
    fit_site_models(workspace, observe_sites(workspace))


def observe_sites(workspace: Workspace) -> list[LabeledSite]:
    """Extract every example of `workspace` with the models of its held-out fold, and group the results by site."""
    sites: dict[str, LabeledSite] = {}
    for example, document in workspace.iter_documents(workspace.unsampled_examples or None):
        site = sites.setdefault(example.site, LabeledSite([], get_fold(example), bool(example.generator)))
        labels = example.resolve_labels(document.dom)
        site.pages.append(label_observation(extract_fields(document, Options()), labels))
    return list(sites.values())


def fit_site_models(workspace: Workspace, sites: Iterable[LabeledSite]) -> None:
    """Train and write the models. A field without labelled rows keeps its shipped model."""
    rng, tables = Random(workspace.seed), defaultdict(list)
    for site in sites:
        for item, profile in _iter_samples(site, rng):
            for field, row, target in _iter_rows(item, profile):
                tables[field].append((row, target, site.fold))
    for field, table in tables.items():
        rows, targets, folds = map(np.array, zip(*table, strict=True))
        constraints = [(name in _INCREASING) - (name in _DECREASING) for name in FEATURE_NAMES[field]]
        settings: dict[str, Any] = _SETTINGS | {"monotone_constraints": constraints, "feature_fraction": 0.7}
        for fold in ALL_FOLDS:
            if (mask := folds != fold).any():
                path = workspace.create_fold_directory(fold) / f"site_{field}.onnx"
                save_trees(fit_trees(rows[mask], targets[mask], seed=workspace.seed, **settings), path)
                write_feature_names(path, FEATURE_NAMES[field])


def _iter_samples(site: LabeledSite, rng: Random) -> Iterator[tuple[LabeledObservation, SiteProfile]]:
    """Yield pages of `site`, each with the profile of a subset of the site or of a simulated site."""
    for index in range(_SAMPLES_PER_SITE if len(site.pages) >= MIN_PAGE_COUNT else 0):
        pages = site.pages
        if index % 2:
            pages = rng.sample(pages, rng.randint(MIN_PAGE_COUNT, len(pages)))
        if index > 1 or (index and site.is_generated):
            pages = add_site_errors(pages, rng)
        profile = build_profile(zip([item.page for item in pages], _simulate_url_lists(pages, rng), strict=True))
        for item in rng.sample(pages, min(len(pages), _MAX_PAGES_PER_SAMPLE)):
            yield item, profile
    for page in [] if site.is_generated else site.pages * _SIMULATIONS_PER_PAGE:
        item, siblings = simulate_site(page, rng)
        yield item, build_profile((observation, None) for observation in (item.page, *siblings))


def _simulate_url_lists(pages: list[LabeledObservation], rng: Random) -> list[UrlList | None]:
    """Return the list that names each of `pages`. A feed has some articles, and a sitemap may also have listings."""
    feed_rate, sitemap_rates = rng.choice((0, 0, 0.3, 1)), rng.choice(((0, 0), (0, 0), (1, 0), (1, 0.6), (1, 1)))
    return [
        "feed"
        if item.is_listing is False and rng.random() < feed_rate
        else "sitemap"
        if rng.random() < sitemap_rates[bool(item.is_listing)]
        else None
        for item in pages
    ]


def _iter_rows(item: LabeledObservation, profile: SiteProfile) -> Iterator[tuple[str, Any, bool]]:
    """Yield the field, the features and the target of each labelled row of `item`."""
    page, (rows, block_indices) = item.page, build_site_features(item.page, profile)
    targets: dict[str, list[bool | None]] = {
        "kind": [item.is_listing],
        "authors": [None if item.author_keys is None else name.value in item.author_keys for name in page.authors],
        "published": [day.value == item.day if item.day else None for day in page.dates],
        "text": [item.is_main.get(page.block_texts[index]) for index in block_indices],
    }
    for field, field_rows in rows.items():
        for row, target in zip(field_rows, targets[field], strict=True):
            if target is not None:
                yield field, row, target
