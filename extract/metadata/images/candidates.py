"""Image candidates: the <img> elements near the main text that are not icons, logos or ads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from _byline.extract.document import Document
from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry
from _byline.extract.html.dom import Dom
from _byline.extract.html.parser import Element
from _byline.extract.html.tags import HIDDEN
from _byline.extract.metadata.declared import make_absolute_url
from _byline.extract.metadata.images.captions import find_text_container
from _byline.extract.metadata.images.urls import find_largest_source, get_source_url

MAX_CANDIDATES = 300
# On a listing, later images belong to the list items.
MAX_LISTING_CANDIDATES = 6
# Maximum distance in blocks from a content image to the main text.
MAX_MAIN_TEXT_DISTANCE = 4
# An image with smaller declared dimensions is an icon or a tracking pixel.
MIN_SIDE_PIXELS = 50
# The search range extends this many blocks above the headline and below the main text.
MAX_BLOCKS_ABOVE, MAX_BLOCKS_BELOW = 3, 2
# A title, a caption and a credit.
MAX_CONTAINER_BLOCKS = 3

_NON_CONTENT_CLASS_PATTERN = (
    r"logo|avatar|emoji|author-(?:im|ph|pic|box|bio)|(?:^| )(?:ad|ads|advert\w*|ad-slot|werbung|newsletter)(?: |$)"
)
# Standard banner sizes of the Interactive Advertising Bureau.
_AD_SIZES = {(728, 90), (970, 90), (970, 250), (468, 60), (320, 50), (300, 250), (336, 280), (300, 600), (160, 600)}
_NUMBER_PATTERN = r"[0-9]{1,5}(?:\.[0-9]{1,3})?"
IMAGE_EXTENSIONS = (".jpg", ".jpeg", ".webp", ".avif", ".png", ".gif")
# _NON_CONTENT_CLASS_PATTERN is checked only on elements with one of these categories.
_NON_CONTENT_MASK = CATEGORY_MASKS["logo"] | CATEGORY_MASKS["person"] | CATEGORY_MASKS["advert"]


@dataclass(slots=True)
class ImageCandidate:
    """One <img> element. Its srcset can be long, so it is parsed only after the image is selected."""

    url: str
    node: int
    block: int
    # The nearest ancestor that contains text.
    container: int
    # The width and height attributes, or 0.
    width: float
    height: float
    has_srcset: bool
    features: Sequence[float] = ()

    @property
    def locations(self) -> list[int | str]:
        return [self.node]


def get_largest_url(document: Document, candidate: ImageCandidate) -> str | None:
    """Return the absolute URL of the largest size of `candidate`."""
    url, _ = _find_largest_source(document.dom, candidate.node) if candidate.has_srcset else ("", 0)
    return make_absolute_url(document, url or candidate.url)


def find_image_candidates(document: Document, geometry: PageGeometry) -> list[ImageCandidate]:
    """Return the images near the headline and the main text, in document order and without features."""
    dom = document.dom
    top_block = (
        min(geometry.headline_block, geometry.first_main_block)
        if geometry.headline_block > geometry.first_main_block - 60
        else geometry.first_main_block
    )
    nodes = geometry.get_nodes_in_blocks(top_block - MAX_BLOCKS_ABOVE, geometry.last_main_block + 1 + MAX_BLOCKS_BELOW)
    tags = dom.tags[nodes.start : nodes.stop]
    tag = "amp-img" if "amp-img" in tags else "img"
    main_scores = geometry.main_scores.tolist()
    candidates_by_url: dict[str, ImageCandidate] = {}
    tag_index = -1
    for _ in range(min(tags.count(tag), MAX_LISTING_CANDIDATES if geometry.is_listing else MAX_CANDIDATES)):
        tag_index = tags.index(tag, tag_index + 1)
        block = dom.get_block_index(dom.run_starts[nodes[tag_index]])
        is_near = (
            block <= geometry.first_main_block
            or max(main_scores[max(block - MAX_MAIN_TEXT_DISTANCE, 0) : block + MAX_MAIN_TEXT_DISTANCE]) > 0.3
        )
        if is_near and (candidate := _build_candidate(geometry, nodes[tag_index], block)):
            # The same URL may be repeated in <noscript>.
            candidates_by_url.setdefault(candidate.url, candidate)
    return list(candidates_by_url.values())


def _build_candidate(geometry: PageGeometry, node: int, block: int) -> ImageCandidate | None:
    """Return a candidate for the image at `node`, or None for an icon, logo, author portrait, teaser or ad."""
    dom = geometry.dom
    image, parent = dom.elements[node], dom.parents[node]
    # A teaser has its image and its text in one link.
    if dom.tags[container := find_text_container(dom, node)] == "a" and not is_image_link(dom.elements[container]):
        return None
    # The container of the first image in the next column holds that whole column, not a caption.
    if (
        block > geometry.last_main_block
        and (container_blocks := dom.get_block_range(container)).start > geometry.last_main_block
        and len(container_blocks) > MAX_CONTAINER_BLOCKS
    ):
        return None
    if geometry.get_categories(node, 2) & _NON_CONTENT_MASK:
        classes = dom.class_names[node][:100] + (
            "" if geometry.is_content_wrapper(parent) else f" {dom.class_names[parent][:100]}"
        )
        if re.search(_NON_CONTENT_CLASS_PATTERN, classes):
            return None
    attribute_names = image.keys()
    width = _parse_dimension(image.get("width", "")) if "width" in attribute_names else 0
    height = _parse_dimension(image.get("height", "")) if "height" in attribute_names else 0
    if dom.tags[parent] == "a" and (
        (width, height) in _AD_SIZES or geometry.get_categories(parent, 2) & CATEGORY_MASKS["advert"]
    ):
        return None
    url, is_lazy = get_source_url(image, attribute_names)
    has_srcset = dom.tags[parent] in ("picture", "source") or "srcset" in "".join(attribute_names)
    if is_lazy and width == height == 1:
        width = height = 0
    if 0 < max(width, height) < MIN_SIDE_PIXELS and not (
        has_srcset and _find_largest_source(dom, node)[1] >= MIN_SIDE_PIXELS
    ):
        return None
    if HIDDEN in dom.class_names[node] and not (is_lazy or has_srcset):
        return None
    url = url or _find_largest_source(dom, node)[0]
    if not url or "gravatar." in url or "/ads/" in url or "/qrcode." in url:
        return None
    return ImageCandidate(url, node, block, container, width, height, has_srcset)


def is_image_link(link: Element) -> bool:
    """Return True if `link` has no target, a fragment target, or an image target."""
    href = link.get("href", "").partition("?")[0]
    return not href or href[0] == "#" or href[-5:].lower().endswith(IMAGE_EXTENSIONS)


def _find_largest_source(dom: Dom, node: int) -> tuple[str, float]:
    return find_largest_source(dom.elements[node], is_in_picture="picture" in dom.tags[max(node - 12, 0) : node])


def _parse_dimension(text: str) -> float:
    if len(text) < 6 and text.isdecimal():
        return int(text)
    match = not text.endswith("%") and re.match(_NUMBER_PATTERN, text)
    return float(match[0]) if match else 0
