"""The inputs of the site models: a page's single-page scores, and what the site's other pages show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from _byline.extract.site.observation import AUTHOR_TRAITS, BLOCK_TRAITS, DATE_TRAITS, Candidate, Observation
from _byline.extract.site.profile import (
    Evidence,
    SiteProfile,
    get_article_key,
    get_article_totals,
    get_page_totals,
    get_url_pattern,
)

type Rows = NDArray[np.float32] | list[list[float]]

_KIND_FEATURES = (
    "probability", "site_pages", "site_listing", "pattern_pages", "pattern_listing", "template_pages",
    "template_listing", "layout_pages", "layout_listing", "title_pages", "title_listing", "pattern_in_feed",
    "feed_pages", "pattern_in_sitemap", "site_in_sitemap", "inbound_teasers", "child_pages", "teasers",
    "known_teasers", "shows_other_page",
)  # fmt: skip
_CANDIDATE_FEATURES = (
    "probability", "is_selected", "site_articles", "value_share", "value_selected", "location_support",
    "location_pages", "location_share", "location_probability", "location_selected", "location_values",
    "location_constancy", "least_selected", "least_constancy", "varying_share", "probability_lead", "support_lead",
    "varying_lead", "varying_probability_lead", "selected_constancy", "selected_count", "shares_selected_location",
)  # fmt: skip
_BLOCK_FEATURES = (
    "probability", *BLOCK_TRAITS, "text_pages", "text_share", "previous_share", "next_share", "unique_words_before",
    "unique_words_after", "repeated_ratio", "template_share", "template_probability", "template_blocks",
    "template_ratio", "template_repeated_ratio", "text_template_share",
)  # fmt: skip
# By field. The model of a field is in the file "site_<field>.onnx".
FEATURE_NAMES = {
    "kind": _KIND_FEATURES,
    "authors": (*_CANDIDATE_FEATURES, *AUTHOR_TRAITS),
    "published": (*_CANDIDATE_FEATURES, *DATE_TRAITS),
    "text": _BLOCK_FEATURES,
}
# With fewer other articles, the site model made authors worse in cross-validation.
_MIN_AUTHOR_ARTICLES = 4
# A paragraph that only one other article has is usually a quotation or shared background.
_MIN_TEXT_ARTICLES = 2
_NO_COMPETITOR = (0, 0, 0, 0, -1)


class SiteFeatures(NamedTuple):
    """The model inputs by field. The rows of "text" describe the selected, repeated blocks at `block_indices`."""

    rows: dict[str, Rows]
    block_indices: list[int]


def build_site_features(page: Observation, profile: SiteProfile) -> SiteFeatures:
    """Return the inputs for `page`. If `profile` includes the page, its own contribution is not evidence."""
    is_included = f"path {page.path}" in profile.page_totals
    pages = Evidence(profile.page_totals, get_page_totals(page) if is_included else {})
    rows: dict[str, Rows] = {"kind": [_build_kind_row(page, pages)]}
    is_included = get_article_key(page) in profile.article_totals
    articles = Evidence(profile.article_totals, get_article_totals(page) if is_included else {})
    block_indices: list[int] = []
    if articles.get_count("site") and not page.is_listing:
        if articles.get_count("site") >= _MIN_AUTHOR_ARTICLES:
            rows["authors"] = _build_candidate_rows(page.authors, articles)
        # A sole date that is already selected has no alternative.
        if any(not candidate.is_selected for candidate in page.dates):
            rows["published"] = _build_candidate_rows(page.dates, articles)
        text_counts = [profile.text_counts.get(text, is_included) - is_included for text in page.block_texts]
        block_indices = [
            index
            for index, count in enumerate(text_counts)
            if count >= _MIN_TEXT_ARTICLES and page.block_values[1][index]
        ]
        if block_indices:
            rows["text"] = _build_block_rows(page, text_counts, articles)[block_indices]
    return SiteFeatures({field: values for field, values in rows.items() if len(values)}, block_indices)


def _build_kind_row(page: Observation, pages: Evidence) -> list[float]:
    pattern = get_url_pattern(page.path)
    site, patterns = pages.get_means("site", 1), pages.get_means(f"pattern {pattern}", 1)
    return [
        page.listing_probability,
        *site,
        *patterns,
        *pages.get_means(f"template {page.template}", 1),
        *pages.get_means(f"layout {page.template} {pattern}", 1),
        *pages.get_means(f"title {page.title}", 1),
        pages.get_count(f"feed {pattern}") / (patterns[0] + 1),
        pages.get_count("feed"),
        pages.get_count(f"sitemap {pattern}") / (patterns[0] + 1),
        pages.get_count("sitemap") / (site[0] + 1),
        pages.get_count(f"teaser {page.title}"),
        pages.get_count(f"parent {page.path}"),
        len(page.teasers),
        sum([pages.get_count(f"title {teaser}") > 0 for teaser in page.teasers]),
        pages.get_count(f"opening {page.teaser_opening}") > 0,
    ]


def _build_candidate_rows(candidates: Sequence[Candidate], articles: Evidence) -> list[list[float]]:
    """Return a row for each of `candidates`, which describes its best-supported location and its competitors."""
    article_count, rows, summaries = articles.get_count("site"), [], []
    for value, probability, is_selected, locations, _ in candidates:
        known = []
        for location in locations:
            count, mean_probability, selected_share, value_count = articles.get_means(location, 3)
            if count:
                # The share of the location's pages that have this same value there, as a masthead does.
                constancy = articles.get_count(f"{location}={value}") / count
                support = (selected_share + mean_probability) / 2 * count / (count + 1)
                share = count / article_count
                known.append((support, count, share, mean_probability, selected_share, value_count, constancy))
        best = max(known, default=(0, 0, 0, -1, -1, -1, -1))
        least_selected = min([item[4] for item in known], default=-1)
        least_constancy = min([item[6] for item in known], default=-1)
        # High for a location that most articles have once, with different values.
        varying_share = max([item[2] * (1 - item[6]) / item[5] for item in known], default=0)
        value_count, value_selected = articles.get_means(f"={value}", 1)
        row = [probability, is_selected, article_count, value_count / article_count, value_selected, *best]
        rows.append([*row, least_selected, least_constancy, varying_share])
        summaries.append(
            (probability, best[0], varying_share, varying_share * best[3], least_constancy if is_selected else -1)
        )
    selected = [candidate for candidate in candidates if candidate.is_selected]
    for index, (row, candidate) in enumerate(zip(rows, candidates, strict=True)):
        *others, selected_constancy = map(
            max, _NO_COMPETITOR, _NO_COMPETITOR, *summaries[:index], *summaries[index + 1 :], strict=True
        )
        row += [own - other for own, other in zip(summaries[index], others, strict=False)]
        locations = [location for other in selected if other is not candidate for location in other.locations]
        row += [
            selected_constancy,
            len(selected),
            not set(locations).isdisjoint(candidate.locations),
            *candidate.traits,
        ]
    return rows


def _build_block_rows(page: Observation, text_counts: list[int], articles: Evidence) -> NDArray[np.float32]:
    values, counts = np.array(page.block_values), np.array(text_counts)
    article_count, words = articles.get_count("site"), values[1] * values[2]
    shares = np.array([0, *text_counts, 0]) / article_count
    unique_words = words * (counts == 0)
    words_before, total_words = unique_words.cumsum() - unique_words, words.sum() + 1
    templates = {template: index for index, template in enumerate(dict.fromkeys(page.block_templates))}
    indices = np.array([templates[template] for template in page.block_templates])
    means = np.array([articles.get_means(f"block {template}", 2) for template in templates], float).T[:, indices]
    template_shares = np.minimum(counts / np.maximum(means[0], 1), 1)
    means[0] /= article_count
    template_words = np.bincount(indices, words)[indices]
    columns = [
        *(values[0], *values[2:], counts, shares[1:-1], shares[:-2], shares[2:]),
        *(words_before, unique_words.sum() - words_before - unique_words),
        np.full(len(counts), 1 - unique_words.sum() / total_words),
        *(
            *means,
            template_words / total_words,
            np.bincount(indices, words - unique_words)[indices] / (template_words + 1),
        ),
        template_shares,
    ]
    return np.array(columns, np.float32).T
