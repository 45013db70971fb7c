"""Features of the title ranker."""

from operator import itemgetter
from urllib.parse import unquote

from _byline.extract.document import Document
from _byline.extract.features.geometry import PageGeometry, unpack_categories
from _byline.extract.html.tags import HEADINGS
from _byline.extract.inference.ranking import FeatureRow
from _byline.extract.metadata.titles.candidates import TITLE_SOURCES, TitleCandidate
from _byline.extract.metadata.titles.segments import compute_site_similarity, get_title_key, split_title
from _byline.extract.page import KINDS

TITLE_RANKER = "title"

_NODE_CATEGORIES = ("title", "logo", "link", "hidden")
# The copyright notice, which contains the site name, is within this many blocks of the end of a page.
_FOOTER_BLOCKS = 20

_KIND_NAMES = tuple(f"kind_{kind}" for kind in KINDS)
_SOURCE_NAMES = tuple(f"source_{source.replace(':', '_')}" for source in TITLE_SOURCES)
_REFERENCE_NAMES = ("heading", "document_title", "og_title", "slug")
# Features of the element that displays the candidate.
_VISIBLE_FEATURE_NAMES = (
    "heading_level", "is_partial", "title_score", "block_count", "text_run_count", "block_index", "headline_offset",
    "main_start_offset", "main_ratio_before", *(f"node_{name}" for name in _NODE_CATEGORIES),
)  # fmt: skip
_NOT_VISIBLE: FeatureRow = dict.fromkeys(_VISIBLE_FEATURE_NAMES, -1)
# The ranker's input columns, in order. The model file stores the same names, and loading it checks them.
TITLE_FEATURE_NAMES = (
    "heading_source_count", "heading_title_score", "is_heading_h1", "heading_length", *_KIND_NAMES, "is_english",
    "has_published_time", "is_slug_empty", "candidate_count", "is_og_title_in_document_title", "is_heading_in_og_title",
    *_SOURCE_NAMES, "source_count", "source_count_minus_max", "length", "length_minus_heading", "has_pipe", "has_dash",
    "has_colon", "ends_with_ellipsis", "ends_with_period", "has_year", "prefix_length", "suffix_length",
    "declared_title_ratio", "is_split_at_colon", "is_split_at_pipe", "has_same_separator", "adjacent_segment_length",
    "last_segment_length", "site_similarity", "adjacent_segment_site_similarity", "last_segment_site_similarity",
    "is_last_segment_in_copyright", "is_document_title_prefix",
    *(f"{relation}_{name}" for name in _REFERENCE_NAMES for relation in ("part_of", "contains")),
    *_VISIBLE_FEATURE_NAMES, "is_top_heading",
)  # fmt: skip
_get_feature_values = itemgetter(*TITLE_FEATURE_NAMES)


def compute_title_features(
    candidates: list[TitleCandidate], document: Document, geometry: PageGeometry, site_keys: set[str], path: str
) -> None:
    """Set `features` on each of `candidates`, in the order of TITLE_FEATURE_NAMES. `path` is the URL path."""
    dom, scores = document.dom, document.scores
    slug = get_title_key(unquote(path.rstrip("/").rpartition("/")[2][:200]).removesuffix(".html"))
    copyright_key = get_title_key(" ".join([text[:100] for text in dom.block_texts[-_FOOTER_BLOCKS:] if "©" in text]))
    visible = [candidate for candidate in candidates if candidate.node >= 0]
    heading = max(visible, key=lambda candidate: scores.title[candidate.block], default=None)
    heading_key = heading.key if heading else ""
    document_title_key = get_title_key(document.structured_data.title[:300])
    og_title_key = get_title_key((document.structured_data.get_meta("og:title") or "")[:300])
    source_counts = [len(candidate.source_matches) - candidate.source_matches.count(0) for candidate in candidates]
    max_source_count = max(source_counts, default=0)
    page_features = {
        "heading_source_count": source_counts[candidates.index(heading)] if heading else -1,
        "heading_title_score": float(scores.title[heading.block]) if heading else 0,
        "is_heading_h1": dom.tags[heading.node] == "h1" if heading else 0,
        "heading_length": len(heading.text) if heading else 0,
        **dict(zip(_KIND_NAMES, scores.kinds.tolist(), strict=True)),
        "is_english": document.language == "en",
        "has_published_time": "article:published_time" in document.structured_data.meta,
        "is_slug_empty": not slug,
        "candidate_count": len(candidates),
        "is_og_title_in_document_title": og_title_key in document_title_key if og_title_key else -1,
        "is_heading_in_og_title": heading_key in og_title_key if og_title_key else -1,
    }
    reference_keys = {
        "heading": heading_key,
        "document_title": document_title_key,
        "og_title": og_title_key,
        "slug": slug,
    }
    for candidate, source_count in zip(candidates, source_counts, strict=True):
        text, key = candidate.text, candidate.key
        prefix_parts, suffix_parts = candidate.prefix_parts, candidate.suffix_parts
        segments = split_title(text)
        separator = suffix_parts[0] if suffix_parts else prefix_parts[-1] if prefix_parts else ""
        adjacent_segment = suffix_parts[1] if suffix_parts else prefix_parts[-2] if prefix_parts else ""
        last_segment = segments[-1] if len(segments) > 1 else ""
        prefix_length, suffix_length = sum(map(len, prefix_parts)), sum(map(len, suffix_parts))
        row = {
            **page_features,
            **dict(zip(_SOURCE_NAMES, candidate.source_matches, strict=True)),
            "source_count": source_count,
            "source_count_minus_max": source_count - max_source_count,
            "length": len(text),
            "length_minus_heading": len(text) - len(heading.text) if heading else 0,
            "has_pipe": "|" in text,
            "has_dash": " - " in text or " – " in text,
            "has_colon": ": " in text,
            "ends_with_ellipsis": text.endswith(("...", "…")),
            "ends_with_period": text.endswith("."),
            "has_year": " 20" in text,
            "prefix_length": prefix_length,
            "suffix_length": suffix_length,
            "declared_title_ratio": len(text) / (len(text) + prefix_length + suffix_length),
            "is_split_at_colon": separator == ": ",
            "is_split_at_pipe": "|" in separator,
            "has_same_separator": separator == segments[-2] if last_segment else -1,
            "adjacent_segment_length": len(adjacent_segment),
            "last_segment_length": len(last_segment),
            "site_similarity": compute_site_similarity(text, site_keys),
            "adjacent_segment_site_similarity": compute_site_similarity(adjacent_segment, site_keys)
            if adjacent_segment
            else -1,
            "last_segment_site_similarity": compute_site_similarity(last_segment, site_keys) if last_segment else -1,
            "is_last_segment_in_copyright": get_title_key(last_segment) in copyright_key
            if last_segment and copyright_key
            else -1,
            "is_document_title_prefix": document_title_key.startswith(key),
            "is_top_heading": candidate is heading,
            **(_compute_visible_features(candidate, document, geometry) if candidate.node >= 0 else _NOT_VISIBLE),
        }
        for name, reference_key in reference_keys.items():
            row[f"part_of_{name}"], row[f"contains_{name}"] = _compute_overlap(key, reference_key)
        candidate.features = _get_feature_values(row)


def _compute_overlap(key: str, other: str) -> tuple[float, float]:
    """Return the ratio of `other` that `key` covers, and the reverse: 0 if not a substring, -1 if `other` is empty."""
    if not other:
        return -1, -1
    return len(key) / len(other) if key in other else 0, len(other) / len(key) if other in key else 0


def _compute_visible_features(candidate: TitleCandidate, document: Document, geometry: PageGeometry) -> FeatureRow:
    dom, node, block = document.dom, candidate.node, candidate.block
    tag = dom.tags[node]
    categories = geometry.get_categories(node) | geometry.get_categories(dom.run_parents[dom.block_offsets[block]])
    return {
        "heading_level": int(tag[1]) if tag in HEADINGS else 7,
        "is_partial": candidate.is_partial,
        "title_score": float(document.scores.title[block]),
        "block_count": len(candidate.blocks),
        "text_run_count": dom.run_ends[node] - dom.run_starts[node],
        "block_index": block,
        "headline_offset": block - geometry.headline_block,
        "main_start_offset": block - geometry.first_main_block,
        "main_ratio_before": geometry.get_main_ratio_before(block),
        **unpack_categories(categories, "node", _NODE_CATEGORIES),
    }
