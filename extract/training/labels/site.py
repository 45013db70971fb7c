"""Training targets for the items of a page's site observation."""

from typing import Any, NamedTuple

from _byline.extract.authors.names import get_cached_name_key, split_credit_parts
from _byline.extract.page import is_listing
from _byline.extract.pipeline import ExtractionResult
from _byline.extract.site.observation import Observation, hash_text, observe_page
from _byline.extract.training.labels.targets import UNKNOWN, build_block_targets


class LabeledObservation(NamedTuple):
    """An observation with its targets, which are None if the page's labels do not determine them."""

    page: Observation
    is_listing: bool | None
    author_keys: set[str] | None
    day: str | None
    # Whether a block is main text, by the hash of its text. Unlabelled blocks are absent.
    is_main: dict[int, bool]


def label_observation(result: ExtractionResult, labels: dict[str, Any]) -> LabeledObservation:
    """Return the observation of `result` with the targets that `labels` determines."""
    dom, page = result.document.dom, observe_page(result)
    if is_listing(labels.get("kind")):
        return LabeledObservation(page, True, None, None, {})
    author_keys = None
    if "authors" in labels:
        # Some labels include a job title or a location after the name.
        names = [name for label in labels["authors"] for name in (label, *split_credit_parts(label)[:1])]
        author_keys = set(map(get_cached_name_key, names))
    is_main: dict[int, bool] = {}
    # The labels of other kinds include repeated text, such as the terms of a shop.
    if labels.keys() & {"text", "with", "blocks"} and labels.get("kind", "article") == "article":
        shares = build_block_targets(dom, result.document.features, labels).main.tolist()
        for text, share in sorted(zip(dom.block_texts, shares, strict=True), key=lambda item: item[1]):
            if share != UNKNOWN:
                is_main[hash_text(text)] = share > 0.5
    is_main = {text: is_main[text] for text in page.block_texts if text in is_main}
    is_article = "kind" in labels or labels.get("authors") or "published" in labels
    day = labels.get("published", "")[:10] or None
    return LabeledObservation(page, False if is_article else None, author_keys, day, is_main)
