"""Features of the image ranker."""

import re
from operator import itemgetter

from _byline.extract.document import Document
from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry, unpack_categories
from _byline.extract.metadata.images.candidates import IMAGE_EXTENSIONS, ImageCandidate, is_image_link
from _byline.extract.metadata.images.urls import get_image_key

IMAGE_RANKER = "image"
# A narrower image may be a thumbnail.
MIN_INLINE_PHOTO_WIDTH_PIXELS = 400

_BOILERPLATE_PATH_PATTERN = re.compile(
    r"logo|icon|avatar|sprite|badge|button|banner|/themes?/|/ads?/|emoji|author|profile"
)
# With one of these categories, even an inline photo is ranked.
_AMBIGUOUS_MASK = sum(
    CATEGORY_MASKS[name]
    for name in "link list video thumbnail logo person advert share related aside footer comment".split()
)
_ANCESTOR_CATEGORIES = (
    "figure", "picture", "link", "list", "media", "lead", "gallery", "video", "thumbnail", "logo", "person", "advert",
    "share", "related", "aside", "header", "footer", "navigation", "article", "hidden", "noscript",
)  # fmt: skip
# The ranker's input columns, in order. The model file stores the same names, and loading it checks them.
IMAGE_FEATURE_NAMES = (
    "candidate_index", "same_class_count", "width", "aspect_ratio", "has_srcset", "alt_length", "file_type",
    "is_boilerplate_path", "is_og_image", "links_to_page", "headline_offset", "main_start_offset", "main_end_offset",
    "main_score", "previous_main_score", "link_density", "author_score", "block_length", "container_text_run_count",
    *(f"ancestor_{name}" for name in _ANCESTOR_CATEGORIES),
)  # fmt: skip
_get_feature_values = itemgetter(*IMAGE_FEATURE_NAMES)


def compute_image_features(
    candidates: list[ImageCandidate], document: Document, geometry: PageGeometry, *, rank_all: bool = True
) -> None:
    """Set `features` on each of `candidates`, in the order of IMAGE_FEATURE_NAMES.

    If `rank_all` is False, unambiguous inline photos get no features, and are accepted without the ranker.
    """
    if not candidates:
        return
    dom, main_scores = document.dom, geometry.main_scores.tolist()
    lead_url = document.structured_data.get_meta("og:image", "twitter:image") or ""
    lead_key = get_image_key(lead_url)[-20:]
    signatures = [(dom.class_names[item.node], dom.class_names[dom.parents[item.node]]) for item in candidates]
    link_densities, author_scores = document.features.get_feature("link_density"), document.scores.author
    for index, candidate in enumerate(candidates):
        node, block, url, width = candidate.node, candidate.block, candidate.url, candidate.width
        path = url.partition("?")[0][-60:].lower()
        categories = geometry.get_ancestor_categories(node)
        is_boilerplate_path = bool(_BOILERPLATE_PATH_PATTERN.search(path))
        needs_ranking = rank_all or is_boilerplate_path or categories & _AMBIGUOUS_MASK
        if not needs_ranking and _is_inline_photo(candidate, path, geometry, main_scores):
            continue
        image, container = dom.elements[node], candidate.container
        link = next(image.iterancestors("a"), None) if categories & CATEGORY_MASKS["link"] else None
        row = {
            "candidate_index": index,
            "same_class_count": signatures.count(signatures[index]),
            "width": width,
            "aspect_ratio": width / candidate.height if candidate.height else 0,
            "has_srcset": candidate.has_srcset,
            "alt_length": len(image.get("alt", "")),
            "file_type": path.endswith(".png") + 2 * path.endswith((".svg", ".gif")),
            "is_boilerplate_path": is_boilerplate_path,
            "is_og_image": lead_key in url if lead_url else -1,
            "links_to_page": link is not None and not is_image_link(link),
            "headline_offset": block - geometry.headline_block,
            "main_start_offset": block - geometry.first_main_block,
            "main_end_offset": block - geometry.last_main_block,
            "main_score": main_scores[block],
            "previous_main_score": main_scores[max(block - 1, 0)],
            "link_density": link_densities.item(block),
            "author_score": author_scores.item(block),
            "block_length": len(dom.block_texts[block]),
            "container_text_run_count": dom.run_ends[container] - dom.run_starts[container],
            **unpack_categories(categories, "ancestor", _ANCESTOR_CATEGORIES),
        }
        candidate.features = _get_feature_values(row)


def _is_inline_photo(candidate: ImageCandidate, path: str, geometry: PageGeometry, main_scores: list[float]) -> bool:
    """Return True if `candidate` is a large photo that follows a main text block in the same column."""
    if not path.endswith(IMAGE_EXTENSIONS[:4]) or 0 < candidate.width < MIN_INLINE_PHOTO_WIDTH_PIXELS:
        return False
    block, dom = candidate.block, geometry.dom
    previous_block = block - 1 if dom.run_starts[candidate.node] < len(dom.text_runs) else block
    return (
        previous_block >= 0
        and main_scores[previous_block] > 0.8
        and geometry.find_common_ancestor(candidate.node, previous_block)[1] <= 4
    )
