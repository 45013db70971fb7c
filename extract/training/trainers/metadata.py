"""Training of the title, date and image rankers."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from _byline.extract.document import Document
from _byline.extract.inference.ranking import RankerCandidate
from _byline.extract.metadata.dates.calendar import CALENDAR_FILE
from _byline.extract.metadata.dates.features import DATE_FEATURE_NAMES, DATE_RANKER
from _byline.extract.metadata.dates.mentions import DateMention, DateRole, DateSource
from _byline.extract.metadata.extractor import MetadataExtractor
from _byline.extract.metadata.images.features import IMAGE_FEATURE_NAMES, IMAGE_RANKER
from _byline.extract.metadata.titles.features import TITLE_FEATURE_NAMES, TITLE_RANKER
from _byline.extract.metadata.titles.segments import split_title
from _byline.extract.page import LISTING_KINDS
from _byline.extract.training.augmentation.jitter import JITTER_COPIES, JITTER_WEIGHT, jitter_scores
from _byline.extract.training.export.calendar_table import write_calendar
from _byline.extract.training.export.feature_names import write_feature_names
from _byline.extract.training.labels.metadata import label_metadata_candidates
from _byline.extract.training.trainers.trees import fit_trees, save_trees
from _byline.extract.training.workspace import ALL_FOLDS, Fold, Workspace, get_fold

# More or larger trees scored the same in cross-validation and slow down every page. Random thresholds (`extra_trees`)
# generalized to unseen sites better than optimal ones, except for dates.
RANKER_SETTINGS: dict[str, dict[str, Any]] = {
    TITLE_RANKER: {
        "num_iterations": 120,
        "learning_rate": 0.1,
        "num_leaves": 16,
        "max_bin": 15,
        "extra_trees": True,
        "feature_fraction": 0.3,
    },
    DATE_RANKER: {"num_iterations": 120, "learning_rate": 0.08, "num_leaves": 16},
    IMAGE_RANKER: {
        "num_iterations": 50,
        "learning_rate": 0.16,
        "num_leaves": 12,
        "min_data_in_leaf": 8,
        "extra_trees": True,
    },
}
FEATURE_NAMES = {TITLE_RANKER: TITLE_FEATURE_NAMES, DATE_RANKER: DATE_FEATURE_NAMES, IMAGE_RANKER: IMAGE_FEATURE_NAMES}
# Sample weight of a variant with some dates removed. A real page has weight 1.
DATE_VARIANT_WEIGHT = 0.3
# Sample weight of a variant with a replaced <title>. At 0.1, the score on real pages decreased.
TITLE_VARIANT_WEIGHT = 0.03
# Sample weight of a page with a consensus title, for which inference usually skips the ranker.
CONSENSUS_WEIGHT = 0.3
# The visible dates on these kinds of page belong to their items and reviews.
UNDATED_KINDS = (*LISTING_KINDS, "product")
PADDING_ROW_COUNT = 20


class MetadataCandidateGroup(NamedTuple):
    """The feature rows and targets of one page for one ranker."""

    fold: int
    rows: list[Sequence[float]]
    labels: list[bool]
    weight: float


def train_metadata(workspace: Workspace) -> None:
    """Write the calendar table and the three rankers for every fold. Skip a ranker that has no labels."""
    write_calendar([workspace.create_fold_directory(fold) / CALENDAR_FILE for fold in ALL_FOLDS])
    groups = defaultdict(list)
    labeled = [example for example in workspace.examples if example.labels.keys() & {"title", "published", "images"}]
    rng = random.Random(workspace.seed)
    for example, document in workspace.iter_documents(labeled):
        for ranker, group in iter_candidate_groups(document, example.labels, get_fold(example), rng):
            groups[ranker].append(group)
    for ranker, ranker_groups in groups.items():
        for fold in ALL_FOLDS:
            fit_ranker(workspace, ranker, ranker_groups, fold)


def iter_candidate_groups(
    document: Document, labels: dict[str, Any], fold: int, rng: random.Random
) -> Iterator[tuple[str, MetadataCandidateGroup]]:
    """Yield (ranker name, group) for `document` and for its augmented variants."""

    def build_group(
        candidates: Sequence[RankerCandidate], targets: list[bool], weight: float
    ) -> MetadataCandidateGroup:
        return MetadataCandidateGroup(fold, [candidate.features for candidate in candidates], targets, weight)

    extractor = MetadataExtractor(document)
    has_consensus = bool(extractor.find_consensus_title())
    for page in (document, *(jitter_scores(document, rng.getrandbits(32)) for _ in range(JITTER_COPIES))):
        for ranker, (candidates, targets) in label_metadata_candidates(page, labels).items():
            # If no title or date candidate matches the label, the label is usually wrong, so the page is skipped.
            if any(targets) or ranker == IMAGE_RANKER or labels.get("published") == "":
                weight = CONSENSUS_WEIGHT if has_consensus and ranker == TITLE_RANKER else 1
                yield ranker, build_group(candidates, targets, weight if page is document else weight * JITTER_WEIGHT)
    if labels.get("kind") in UNDATED_KINDS and "published" not in labels:
        days = extractor.build_date_candidates(
            [mention for mention in extractor.find_date_mentions() if mention.block >= 0]
        )
        yield DATE_RANKER, build_group(days, [False] * len(days), DATE_VARIANT_WEIGHT)
    if "title" in labels:
        for variant in _iter_title_variants(document):
            titles, targets = label_metadata_candidates(variant, {"title": labels["title"]})[TITLE_RANKER]
            if any(targets) and not all(targets):
                yield TITLE_RANKER, build_group(titles, targets, TITLE_VARIANT_WEIGHT)
    if day := labels.get("published", "")[:10]:
        for mentions in _iter_date_variants(extractor, day):
            days = extractor.build_date_candidates(mentions)
            yield (
                DATE_RANKER,
                build_group(days, [candidate.day.isoformat() == day for candidate in days], DATE_VARIANT_WEIGHT),
            )


def fit_ranker(workspace: Workspace, ranker: str, groups: list[MetadataCandidateGroup], fold: Fold) -> None:
    """Train `ranker` on the `groups` outside `fold`, and write it to the directory of that fold."""
    groups = [group for group in groups if group.fold != fold]
    targets = np.array([target for group in groups for target in group.labels])
    if targets.any() and not targets.all():
        rows = np.array([row for group in groups for row in group.rows], np.float32)
        weights = np.array([group.weight for group in groups for _ in group.rows])
        # `extra_trees` never draws a column's highest threshold, so zero-weight rows add one above the real values.
        rows = np.vstack([rows, np.tile(rows.max(0) + 1, (PADDING_ROW_COUNT, 1))])
        targets, weights = np.pad(targets, (0, PADDING_ROW_COUNT)), np.pad(weights, (0, PADDING_ROW_COUNT))
        booster = fit_trees(rows, targets, seed=workspace.seed, weights=weights, **RANKER_SETTINGS[ranker])
        path = workspace.create_fold_directory(fold) / f"{ranker}.onnx"
        save_trees(booster, path)
        write_feature_names(path, FEATURE_NAMES[ranker])


def _iter_title_variants(document: Document) -> Iterator[Document]:
    """Yield variants of `document` whose only declared title is site-wide, as on small and old sites."""
    structured_data, dom = document.structured_data, document.dom
    if (headline := document.scores.title.argmax()) and len(parts := split_title(structured_data.title)) > 1:
        # Any short block above the headline serves as a section name.
        menu_texts = [text for text in dom.block_texts[:headline] if 3 < len(text) < 20]
        site_wide_parts = (
            [parts[-1], *menu_texts[len(structured_data.title) % len(menu_texts) :][:1]] if menu_texts else parts[-1:]
        )
        yield replace(
            document,
            structured_data=replace(structured_data, title=" | ".join(reversed(site_wide_parts)), meta={}, json_ld=[]),
        )
        if len(structured_data.title) % 2:
            yield replace(
                document,
                structured_data=replace(structured_data, title=parts[-1], meta={"og:title": parts[-1:]}, json_ld=[]),
            )


def _iter_date_variants(extractor: MetadataExtractor, day: str) -> Iterator[list[DateMention]]:
    """Yield mention lists for three cases that are rare in the corpus. `day` is the labeled date.

    The cases are: no declared dates; declared dates with more competing visible dates; no publication date at all.
    """
    document = extractor.document
    declared = [
        mention for mention in extractor.find_date_mentions() if mention.block < 0 and mention.source != DateSource.URL
    ]
    undeclared = replace(document, structured_data=replace(document.structured_data, meta={}, json_ld=[]))
    visible = [
        mention
        for mention in MetadataExtractor(undeclared, extractor.geometry).find_date_mentions()
        if mention.block >= 0 or mention.source == DateSource.URL
    ]
    correct_mentions = [mention for mention in visible if mention.day.isoformat() == day]
    if correct_mentions and declared:
        yield visible
    if any(mention.day.isoformat() == day for mention in declared):
        yield declared + [mention for mention in visible if mention not in correct_mentions]
    if correct_mentions:
        dateline_blocks = {mention.block + step for mention in correct_mentions for step in range(-2, 3)}
        yield [
            mention
            for mention in visible
            if mention.block >= 0 and mention.block not in dateline_blocks and mention.role != DateRole.MODIFIED
        ]
