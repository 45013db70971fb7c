"""Decides, from a page's observation and its site's profile, which of its fields change."""

from math import tanh
from typing import NamedTuple

import numpy as np

from _byline.extract.inference.models import ModelSet
from _byline.extract.site.features import FEATURE_NAMES, Rows, build_site_features
from _byline.extract.site.observation import Candidate, Observation
from _byline.extract.site.profile import SiteProfile

# The kind or the date changes only if the site model gives the other answer this probability. In cross-validation, most
# changes of kind below it were wrong.
_MIN_KIND_PROBABILITY, _MIN_DATE_PROBABILITY = 0.95, 0.6
# To add a name, and to keep a selected one. Less certain changes were wrong about as often as right.
_MIN_AUTHOR_PROBABILITIES = {False: 0.85, True: 0.3}
# Lost text is worse than a retained notice, and training has more notices than real sites do.
_MAX_REMOVED_PROBABILITY = 0.25
# A page that would lose more of its words is a duplicate or a form letter, whose repeated text is its content.
_MAX_REMOVED_RATIO = 0.8


class SiteDecision(NamedTuple):
    """The changes to a single-page result. A field that does not change is None."""

    # True if the page is a listing.
    kind: bool | None = None
    # The probability of each author, by name key.
    authors: dict[str, float] | None = None
    # The ISO day of publication.
    published: str | None = None
    # The hashes of the blocks to remove.
    text: list[int] | None = None

    @property
    def signature(self) -> str:
        """A string that is equal for two decisions with the same effect, and empty if nothing changes."""
        changes = self._replace(authors=self.authors and dict.fromkeys(sorted(self.authors), 1))._asdict()
        return " ".join([f"{field}={value}" for field, value in changes.items() if value is not None])


def decide_changes(page: Observation, profile: SiteProfile, models: ModelSet) -> SiteDecision:
    """Return the changes that `profile` justifies for `page`. Its `locked_fields` never change."""
    rows, block_indices = build_site_features(page, profile)
    rows = {field: values for field, values in rows.items() if field not in page.locked_fields}
    if "kind" in rows and abs(page.is_listing - _score_rows(models, "kind", rows["kind"])[0]) >= _MIN_KIND_PROBABILITY:
        return SiteDecision(kind=not page.is_listing)
    authors = published = text = None
    if "authors" in rows:
        authors = _decide_authors(page.authors, _score_rows(models, "authors", rows["authors"]))
    if "published" in rows:
        score, best = max(zip(_score_rows(models, "published", rows["published"]), page.dates, strict=True))
        published = best.value if score >= _MIN_DATE_PROBABILITY and not best.is_selected else None
    if "text" in rows:
        scores, (_, is_selected, words, *_) = _score_rows(models, "text", rows["text"]), page.block_values
        removed = [
            index for index, score in zip(block_indices, scores, strict=True) if score < _MAX_REMOVED_PROBABILITY
        ]
        if 0 < sum([words[index] for index in removed]) <= _MAX_REMOVED_RATIO * np.dot(is_selected, words):
            text = sorted({page.block_texts[index] for index in removed})
    return SiteDecision(None, authors, published, text)


def _decide_authors(candidates: list[Candidate], scores: list[float]) -> dict[str, float] | None:
    """Return the score of each author by name key, or None if they are the selected `candidates`."""
    items = list(zip(scores, candidates, strict=True))
    _, best = max(items)
    authors = [(score, name) for score, name in items if score >= _MIN_AUTHOR_PROBABILITIES[name.is_selected]]
    if any(not name.is_selected for _, name in authors):
        # A new name is a co-author only of the names in the same credit, and competes with the others.
        authors = [
            (score, name)
            for score, name in authors
            if (name.is_selected and best.is_selected) or not set(best.locations).isdisjoint(name.locations)
        ]
    is_same = [name for _, name in authors] == [name for name in candidates if name.is_selected]
    # Doubt alone does not remove the last author: it takes a better name.
    return None if is_same or not authors else {name.value: score for score, name in authors}


def _score_rows(models: ModelSet, field: str, rows: Rows) -> list[float]:
    inputs = {"features": np.asarray(rows, np.float32)}
    logits = models.run_model(f"site_{field}.onnx", inputs, FEATURE_NAMES[field])[0].ravel().tolist()
    return [(1 + tanh(logit / 2)) / 2 for logit in logits]
