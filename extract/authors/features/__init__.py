"""Compute the ranker features of author candidates.

The feature names are stored in the model file and shown by `--explain`. A flag is 0 or 1 even where it does not
apply, because trees with random split points never separate the two highest values of a column.
"""

from operator import itemgetter

from _byline.extract.authors.candidates import AuthorCandidate, build_candidates
from _byline.extract.authors.features.columns import AUTHOR_FEATURE_NAMES, NO_COMPETITOR
from _byline.extract.authors.features.comparison import add_competitor_features, add_repetition_features
from _byline.extract.authors.features.name import get_name_features, get_source_features
from _byline.extract.authors.features.page import build_page_context, get_page_features
from _byline.extract.authors.features.position import get_position_features
from _byline.extract.authors.lines import find_landmarks
from _byline.extract.document import Document
from _byline.extract.inference.ranking import FeatureRow

__all__ = ["AUTHOR_FEATURE_NAMES", "NO_COMPETITOR", "FeatureRow", "build_candidate_features"]

# Pairwise comparison takes quadratic time. Only the author lists of scientific papers approach this limit.
_MAX_CANDIDATES = 100
_get_feature_values = itemgetter(*AUTHOR_FEATURE_NAMES)


def build_candidate_features(
    document: Document, title: str | None, site_name: str | None
) -> list[tuple[AuthorCandidate, FeatureRow]]:
    """Return the candidates of `document`, each with its features by name.

    Also set each candidate's `features` to the same values in the order of AUTHOR_FEATURE_NAMES.
    """
    landmarks = find_landmarks(document)
    candidates = build_candidates(document, landmarks)[:_MAX_CANDIDATES]
    if not candidates:
        return []
    page = build_page_context(document, landmarks, title, site_name)
    page_features = get_page_features(page)
    rows = [
        {
            **page_features,
            **get_name_features(page, candidate),
            **get_source_features(candidate),
            **get_position_features(page, candidate.best_mention),
        }
        for candidate in candidates
    ]
    add_competitor_features(candidates, rows)
    add_repetition_features(document.dom, candidates, rows)
    for candidate, row in zip(candidates, rows, strict=True):
        candidate.features = _get_feature_values(row)
    return list(zip(candidates, rows, strict=True))
