"""Label the author candidates of a page as correct or incorrect."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from _byline.extract.authors.candidates import AuthorCandidate
from _byline.extract.authors.features import FeatureRow, build_candidate_features
from _byline.extract.authors.names import get_cached_name_key, split_credit_parts
from _byline.extract.authors.selection import AUTHOR_RANKER
from _byline.extract.document import Document
from _byline.extract.metadata.extractor import MetadataExtractor


class LabeledAuthorCandidate(NamedTuple):
    """A candidate, its features by name, and whether it matches a labeled author."""

    candidate: AuthorCandidate
    row: FeatureRow
    is_correct: bool


def label_author_candidates(document: Document, authors: Sequence[str]) -> list[LabeledAuthorCandidate]:
    """Return all candidates of `document`, each marked as correct if it matches a name in `authors`."""
    extractor = MetadataExtractor(document)
    title, _ = extractor.select_title()
    candidate_rows = build_candidate_features(document, title.text if title else None, extractor.get_site_name(title))
    keys = {candidate.key for candidate, _ in candidate_rows}
    correct_keys: set[str] = set()
    for name in authors:
        if (key := get_cached_name_key(name)) in keys:
            correct_keys.add(key)
        else:
            # Some labels include a job title or a location. The target is then the first cleaned name.
            correct_keys.update(map(get_cached_name_key, split_credit_parts(name)[:1]))
    return [LabeledAuthorCandidate(candidate, row, candidate.key in correct_keys) for candidate, row in candidate_rows]


def build_author_ranker_labels(
    document: Document, labels: dict[str, Any]
) -> dict[str, tuple[list[AuthorCandidate], list[bool]]]:
    """Return the candidates and their targets, keyed by ranker name. The result is empty if `labels` has no authors."""
    if "authors" not in labels:
        return {}
    labeled = label_author_candidates(document, labels["authors"])
    return {AUTHOR_RANKER: ([item.candidate for item in labeled], [item.is_correct for item in labeled])}
