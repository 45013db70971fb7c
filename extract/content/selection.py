"""Selects the main text from the block scores, with fallbacks to JSON-LD, text density and scripts."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from _byline.extract.content.embedded import extract_json_ld_body, extract_script_body
from _byline.extract.content.postprocessing import deduplicate_blocks, postprocess_selection
from _byline.extract.document import COMMENT, MAIN, Document
from _byline.extract.options import Favor
from _byline.extract.page import TextSource

# Thresholds for (articles, other kinds). F1 is maximized by a threshold of half the achievable F1, which is lower on
# product pages and listings.
_THRESHOLDS: dict[Favor, tuple[float, float]] = {
    "balanced": (0.4, 0.12),
    "precision": (0.9, 0.7),
    "recall": (0.08, 0.03),
}

# A selection with fewer words is a label or a button.
_MIN_CONTENT_WORDS = 12
_HIGH_CONFIDENCE = 0.9
# A client-rendered page shows at most a placeholder notice of this length.
_MAX_PLACEHOLDER_WORDS = 50
# If the JSON-LD body is this many times longer than the selected text, the page renders the rest by script.
_MIN_JSON_LD_LENGTH_RATIO = 4
# Line-block density (Chen, 2009) sums the text of three adjacent lines.
_DENSITY_WINDOW = 3


@dataclass(frozen=True, slots=True)
class Content:
    """The main text: either `blocks` of the document, or `embedded_text` from its JSON-LD or scripts."""

    source: TextSource | None
    blocks: list[int]
    embedded_text: str = ""


def select_content(
    document: Document, favor: Favor, article_probability: float, headline_blocks: Collection[int]
) -> Content:
    """Select the main text of `document`, excluding `headline_blocks`.

    `favor` and `article_probability` determine the probability threshold.
    """
    get_feature, main = document.features.get_feature, document.scores.labels[:, MAIN]
    words = get_feature("words")
    article_threshold, other_threshold = _THRESHOLDS[favor]
    selected = main > article_probability * article_threshold + (1 - article_probability) * other_threshold
    postprocess_selection(document, selected, article_probability, headline_blocks)
    word_count = words[selected].sum()
    char_count = int(get_feature("chars")[selected].sum())
    if embedded_text := extract_json_ld_body(document, longer_than=_MIN_JSON_LD_LENGTH_RATIO * char_count):
        return Content("json_ld", [], embedded_text)
    source: TextSource | None = "model" if word_count else None
    if word_count < _MIN_CONTENT_WORDS and favor != "precision" and not _has_confident_sentence(document, selected):
        dense = _select_densest_blocks(document, headline_blocks)
        if words[dense].sum() >= 2 * _MIN_CONTENT_WORDS:
            source, selected = "density", dense
    blocks = deduplicate_blocks(document, selected)
    if words[selected].sum() < _MAX_PLACEHOLDER_WORDS and favor != "precision":
        embedded_text = extract_script_body(document, " ".join(document.dom.block_texts[block] for block in blocks))
        if len(embedded_text) > get_feature("chars")[selected].sum():
            return Content("script", [], embedded_text)
    return Content(source, blocks)


def _has_confident_sentence(document: Document, selected: NDArray[np.bool_]) -> bool:
    """Return True if `selected` includes a high-confidence sentence, as in a very short news item."""
    sentences = document.scores.labels[selected, MAIN] * document.features.get_feature("ends_sentence")[selected]
    return bool((sentences > _HIGH_CONFIDENCE).any())


def _select_densest_blocks(document: Document, headline_blocks: Collection[int]) -> NDArray[np.bool_]:
    """Return a mask of the contiguous blocks around the maximum density of unlinked text."""
    get_feature = document.features.get_feature
    unlinked_words = (
        get_feature("words") * (get_feature("link_density") < 0.5) * (document.scores.labels[:, COMMENT] < 0.5)
    )
    unlinked_words[list(headline_blocks)] = 0
    # On a nearly empty page, the densest text is the cookie notice or the legal footer.
    unlinked_words[get_feature("legal_words") > 0] = 0
    density = np.convolve(unlinked_words, np.ones(_DENSITY_WINDOW))[_DENSITY_WINDOW // 2 :][: len(unlinked_words)]
    run_ids = (density < max(density.max() / 10, _MIN_CONTENT_WORDS)).cumsum()
    dense: NDArray[np.bool_] = (
        (run_ids == run_ids[density.argmax()]) & (density >= _MIN_CONTENT_WORDS) & (unlinked_words > 0)
    )
    return dense
