"""Features of the date ranker."""

from collections import Counter
from datetime import timedelta
from operator import itemgetter

from _byline.extract.document import BYLINE, COMMENT, Document
from _byline.extract.features.geometry import PageGeometry, unpack_categories
from _byline.extract.inference.ranking import FeatureRow
from _byline.extract.metadata.dates.candidates import DateCandidate, get_page_path
from _byline.extract.metadata.dates.mentions import ROLE_NAMES, DateMention, DateRole, DateSource, parse_url_month

DATE_RANKER = "date"

_NODE_CATEGORIES = ("date", "published", "modified", "byline", "link", "hidden", "caption")
_ANCESTOR_CATEGORIES = (
    "article", "header", "masthead", "navigation", "footer", "aside", "related", "comment", "list", "byline",
)  # fmt: skip
# Sentinel for the distance to something that the page does not have.
_MISSING_DISTANCE = 9999

_REFERENCE_DAY_NAMES = ("declared_published", "modified", "url", "top_visible", "visible_published")
# Features of the candidate's visible mention with the highest block score.
_VISIBLE_FEATURE_NAMES = (
    "date_score", "main_score", "byline_score", "comment_score", "nearby_author_score", "role", "format", "has_time",
    "block_length", "start_offset", "headline_offset", "headline_distance", "main_start_offset", "main_end_offset",
    "main_ratio_before", "relative_position", "common_ancestor_levels", "is_common_ancestor_in_article",
    "links_to_headline", "common_ancestor_text_ratio",
    *(f"node_{name}" for name in _NODE_CATEGORIES), *(f"ancestor_{name}" for name in _ANCESTOR_CATEGORIES),
)  # fmt: skip
_NOT_VISIBLE: FeatureRow = dict.fromkeys(_VISIBLE_FEATURE_NAMES, -_MISSING_DISTANCE)
_SOURCE_COUNT_NAMES = {
    (source, role): f"{source.name.lower()}_{role.name.lower()}_count" for source in DateSource for role in ROLE_NAMES
}
_ROLE_COUNT_NAMES = {role: f"{role.name.lower()}_count" for role in ROLE_NAMES}
_ZERO_COUNTS: FeatureRow = dict.fromkeys((*_SOURCE_COUNT_NAMES.values(), *_ROLE_COUNT_NAMES.values()), 0)
# The ranker's input columns, in order. The model file stores the same names, and loading it checks them.
DATE_FEATURE_NAMES = (
    "candidate_count", "top_date_score", "dated_kind_probability", "is_english", "top_visible_role", *_ZERO_COUNTS,
    "mention_count_minus_max", "source_count", "declared_published_count", "chronological_index", "days_before_latest",
    "is_before_1995", "has_nonzero_offset", "utc_hour", "has_previous_day", "has_next_day",
    *(f"days_after_{name}" for name in _REFERENCE_DAY_NAMES), *(f"equals_{name}" for name in _REFERENCE_DAY_NAMES),
    "months_from_url", "months_from_image_url", "same_template_day_count", "preceding_mention_count",
    *_VISIBLE_FEATURE_NAMES,
)  # fmt: skip
_get_feature_values = itemgetter(*DATE_FEATURE_NAMES)


def compute_date_features(
    candidates: list[DateCandidate], document: Document, geometry: PageGeometry, mentions: list[DateMention]
) -> None:
    """Set `features` on each of `candidates`, in the order of DATE_FEATURE_NAMES."""
    if not candidates:
        return
    candidates_by_day = {candidate.day: candidate for candidate in candidates}
    scores = document.scores.date
    visible = [mention for mention in mentions if mention.block >= 0]
    visible.sort(key=lambda mention: (-scores[mention.block], mention.role == DateRole.MODIFIED))
    declared = [mention for mention in mentions if mention.block < 0]
    templates = document.features.templates
    day_counts_by_template = Counter(
        template for template, _ in {(templates[item.block], item.day) for item in visible}
    )
    reference_mentions = {
        "declared_published": (item for item in declared if item.role == DateRole.PUBLISHED),
        "modified": (item for item in mentions if item.role == DateRole.MODIFIED),
        "url": (item for item in declared if item.source == DateSource.URL),
        "top_visible": iter(visible),
        "visible_published": (item for item in visible if item.role == DateRole.PUBLISHED),
    }
    references = {name: next(group, None) for name, group in reference_mentions.items()}
    months = {
        "months_from_url": parse_url_month(get_page_path(document)),
        "months_from_image_url": parse_url_month(document.structured_data.get_meta("og:image") or ""),
    }
    days = sorted(candidates_by_day)
    max_mention_count = max(len(candidate.mentions) for candidate in candidates)
    for day, candidate in candidates_by_day.items():
        timestamps = [mention.timestamp for mention in candidate.mentions]
        best = next((mention for mention in visible if mention.day == day), None)
        row = _ZERO_COUNTS | _compute_visible_features(best, document, geometry)
        row |= {
            "candidate_count": len(days),
            "top_date_score": scores.item(visible[0].block) if visible else -1,
            "dated_kind_probability": geometry.dated_kind_probability,
            "is_english": document.language == "en",
            "top_visible_role": visible[0].role if visible else -1,
            "mention_count_minus_max": len(candidate.mentions) - max_mention_count,
            "source_count": len({mention.source for mention in candidate.mentions}),
            "declared_published_count": sum(item.day == day and item.role == DateRole.PUBLISHED for item in declared),
            "chronological_index": days.index(day),
            "days_before_latest": (days[-1] - day).days,
            "is_before_1995": day.year < 1995,
            "has_nonzero_offset": any(timestamp.offset_minutes for timestamp in timestamps),
            "utc_hour": next((int(item.time_of_day[:2]) for item in timestamps if item.offset_minutes == 0), -1),
            "has_previous_day": day - timedelta(1) in candidates_by_day,
            "has_next_day": day + timedelta(1) in candidates_by_day,
            "same_template_day_count": day_counts_by_template[templates[best.block]] if best else 0,
            "preceding_mention_count": sum(other.block < best.block for other in visible) if best else -1,
        }
        for mention in candidate.mentions:
            row[_SOURCE_COUNT_NAMES[mention.source, mention.role]] += 1
            row[_ROLE_COUNT_NAMES[mention.role]] += 1
        for name, reference in references.items():
            row[f"days_after_{name}"] = (day - reference.day).days if reference else -_MISSING_DISTANCE
            row[f"equals_{name}"] = reference.day == day if reference else -1
        for name, month in months.items():
            row[name] = abs((day.year - month[0]) * 12 + day.month - month[1]) if month else -1
        candidate.features = _get_feature_values(row)


def _compute_visible_features(mention: DateMention | None, document: Document, geometry: PageGeometry) -> FeatureRow:
    if mention is None or isinstance(mention.location, str):
        return _NOT_VISIBLE
    dom, scores, date_match = document.dom, document.scores, mention.match
    node, block, headline = mention.location, mention.block, geometry.headline_block
    ancestor, levels = geometry.find_common_ancestor(node, headline)
    link_counts = document.features.get_feature("links")
    return {
        "date_score": scores.date.item(block),
        "main_score": geometry.main_scores.item(block),
        "byline_score": scores.labels.item(block, BYLINE),
        "comment_score": scores.labels.item(block, COMMENT),
        "nearby_author_score": max(scores.author[max(block - 2, 0) : block + 3].tolist()),
        "role": mention.role,
        "format": date_match.format,
        "has_time": bool(date_match.timestamp.time_of_day),
        "block_length": len(dom.block_texts[block]),
        "start_offset": date_match.start,
        "headline_offset": block - headline,
        "headline_distance": abs(block - headline),
        "main_start_offset": block - geometry.first_main_block,
        "main_end_offset": block - geometry.last_main_block,
        "main_ratio_before": geometry.get_main_ratio_before(block),
        "relative_position": block / len(dom.block_texts),
        "common_ancestor_levels": levels,
        "is_common_ancestor_in_article": ancestor >= geometry.article_node,
        "links_to_headline": float(link_counts[min(block, headline) + 1 : max(block, headline)].sum()),
        "common_ancestor_text_ratio": (dom.run_ends[ancestor] - dom.run_starts[ancestor]) / len(dom.text_runs),
        **unpack_categories(geometry.get_categories(node, 2), "node", _NODE_CATEGORIES),
        **unpack_categories(geometry.get_ancestor_categories(node), "ancestor", _ANCESTOR_CATEGORIES),
    }
