"""Classifies the page kind, using the block scores."""

import numpy as np
from numpy.typing import NDArray

from _byline.extract.document import LABELS, MAIN, BlockScores, Document
from _byline.extract.features import Features
from _byline.extract.features.page_signals import PAGE_COLUMNS
from _byline.extract.inference.ranking import score_rows
from _byline.extract.page import KINDS, Kind, is_listing

KIND_RANKER, LISTING_MODEL = "kind_ranker", "listing"

_CONTENT_COUNTS = ("blocks", "links", "dates", "numbers", "images", "ends_sentence")
_CONTENT_SHARES = ("link_chars", "prose_chars", "heading_chars", "item_chars")
_PAGE_COUNTS = ("teaser_headings", "articles", "times", "self_links")
_HEADING_FEATURES = (
    "teaser_headings",
    "link_density",
    "self_links",
    "home_links",
    "title_coverage",
    "title_share",
    "words",
    "alike",
)
_COLUMNS = (*_HEADING_FEATURES, "heading_chars", "class_title", "inside_class_aside")
KIND_RANKER_FEATURES = (
    "kind_index",
    "initial_probability",
    *(f"initial_{kind}" for kind in KINDS),
    *(f"{label}_words" for label in LABELS),
    *(f"content_{name}" for name in _CONTENT_COUNTS),
    *(f"content_{name}_ratio" for name in _CONTENT_SHARES),
    *PAGE_COLUMNS,
    *(f"page_{name}" for name in _PAGE_COUNTS),
    *(f"{block}_{name}" for block in ("headline", "text_heading", "title_match") for name in _HEADING_FEATURES),
    "teasers_outside_asides",
    "teasers_before_text",
    "teasers_inside_text",
    "text_under_teasers_ratio",
    "title_match_to_text",
    "teasers_from_title_match_to_text",
    "largest_branch_ratio",
    "largest_block_ratio",
    "author_score_sum",
    "date_score_sum",
    "max_title_score",
    "max_author_score",
    "max_date_score",
)


def score_page_kinds(document: Document) -> dict[Kind, float]:
    """Return the probability of each page kind for `document`.

    One model decides whether the page is a listing. The ranker scores each kind, given that decision.
    """
    rows = build_kind_ranker_rows(document.features, document.scores)
    (listing,) = score_rows(document, LISTING_MODEL, rows[:1], [[]], KIND_RANKER_FEATURES)
    scores = score_rows(document, KIND_RANKER, rows, ([kind] for kind in KINDS), KIND_RANKER_FEATURES)
    scores = [score * (listing if is_listing(kind) else 1 - listing) for kind, score in zip(KINDS, scores, strict=True)]
    total = sum(scores)
    return {kind: score / total for kind, score in zip(KINDS, scores, strict=True)}


def build_kind_ranker_rows(features: Features, scores: BlockScores) -> NDArray[np.float32]:
    """Return one ranker row per kind, with the columns of KIND_RANKER_FEATURES."""
    main = scores.labels[:, MAIN]
    content_chars = main * features.get_feature("chars")
    total_chars = content_chars.sum() + 1
    sums = features.get_features(_CONTENT_COUNTS + _CONTENT_SHARES) @ main
    sums[len(_CONTENT_COUNTS) :] /= total_chars
    page_counts = [features.values[features.columns[name], len(main)] for name in _PAGE_COUNTS]
    # The text of an article has one parent branch; that of a forum or a listing has many.
    peaks = np.bincount(features.tree.parents, content_chars).max() / total_chars, content_chars.max() / total_chars
    roles = scores.author.sum(), scores.date.sum(), scores.title.max(), scores.author.max(), scores.date.max()
    headings = _describe_headings(features, scores, content_chars / total_chars)
    label_words = features.get_feature("words") @ scores.labels
    page = np.concatenate([scores.kinds, label_words, sums, features.page, page_counts, headings, peaks, roles])
    rows = np.empty((len(KINDS), len(KIND_RANKER_FEATURES)), np.float32)
    rows[:, 0], rows[:, 1], rows[:, 2:] = range(len(KINDS)), scores.kinds, page
    return rows


def _describe_headings(features: Features, scores: BlockScores, text_shares: NDArray[np.float32]) -> list[float]:
    """Return the features of the headings around the text. `text_shares` is each block's share of the main text.

    The heading above an article's text matches the <title>. In a listing it links to another page, even if the listing
    shows one whole post.
    """
    values = features.get_features(_COLUMNS)
    is_teaser, (heading_chars, has_title_class, in_aside) = values[0], values[len(_HEADING_FEATURES) :]
    # For each block, the nearest heading at or before it.
    headings = np.maximum.accumulate((heading_chars + has_title_class > 0) * np.arange(len(is_teaser)))
    cumulative_shares = (text_shares * (1 - is_teaser)).cumsum()
    start, end = cumulative_shares.searchsorted(cumulative_shares[-1] * np.array([0.03, 0.97])).tolist()
    title_match = int(features.get_feature("from_headline").argmin())
    blocks = [int(scores.title.argmax()), int(headings[start]), title_match]
    teaser_counts = is_teaser.cumsum()
    return [
        *values[: len(_HEADING_FEATURES), blocks].T.ravel().tolist(),
        float(is_teaser @ (1 - in_aside)),
        teaser_counts[start],
        teaser_counts[end] - teaser_counts[start],
        float(is_teaser.take(headings) @ text_shares),
        start - title_match,
        teaser_counts[start] - teaser_counts[title_match],
    ]
