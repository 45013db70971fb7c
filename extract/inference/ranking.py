"""Scores the candidate values of a field with a trained ranker."""

from collections.abc import Iterable, Sequence
from math import exp
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from _byline.extract.document import Document
from _byline.extract.inference.adapters import compute_logit_offsets, get_location_indicators

# The features of one candidate by name. Rows are built by name, so that a value cannot land in another's column.
type FeatureRow = dict[str, float]

_MAX_LOGIT = 50.0


class RankerCandidate(Protocol):
    """A candidate value of a field."""

    @property
    def features(self) -> Sequence[float]:
        """The ranker's input row."""

    @property
    def locations(self) -> Sequence[int | str]:
        """Where the value occurs: DOM nodes, or metadata names such as "meta:author"."""


def score_candidates(
    document: Document, ranker: str, candidates: Sequence[RankerCandidate], feature_names: tuple[str, ...]
) -> list[float]:
    """Return the probability that each of `candidates` is correct, according to the model `<ranker>.onnx`.

    `feature_names` names the columns of `candidate.features`, and must equal the names stored in the model file.
    """
    if not candidates:
        return []
    rows = np.array([candidate.features for candidate in candidates], np.float32)
    return score_rows(document, ranker, rows, (candidate.locations for candidate in candidates), feature_names)


def score_rows(
    document: Document,
    ranker: str,
    rows: NDArray[np.float32],
    locations: Iterable[Sequence[int | str]],
    feature_names: tuple[str, ...],
) -> list[float]:
    """Return a probability for each of the feature `rows`, adjusted by the site's adapter for its `locations`."""
    outputs = document.models.run_model(f"{ranker}.onnx", {"features": rows}, feature_names)
    logits: list[float] = outputs[0].ravel().tolist()
    if weights := document.adapter.get(ranker):
        indicators = (get_location_indicators(document.dom, row_locations) for row_locations in locations)
        logits = [
            logit + offset for logit, offset in zip(logits, compute_logit_offsets(weights, indicators), strict=True)
        ]
    return [1 / (1 + exp(min(-logit, _MAX_LOGIT))) for logit in logits]
