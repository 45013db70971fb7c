"""Detection of image captions."""

from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HEADINGS
from _byline.extract.metadata.declared import normalize_text

# A container with more text runs or elements than this holds more than an image and its caption.
MAX_CONTAINER_TEXT_RUNS, MAX_CONTAINER_NODES = 12, 40
# Maximum length of a caption that has no caption markup.
MAX_UNMARKED_CAPTION_CHARS = 200


def find_text_container(dom: Dom, node: int) -> int:
    """Return `node`, or its nearest ancestor, that contains text."""
    while node > 0 and dom.run_ends[node] == dom.run_starts[node]:
        node = dom.parents[node]
    return node


def find_caption(geometry: PageGeometry, node: int, nearest_container: int) -> str | None:
    """Return the caption in the container of the image at `node` or directly after the image, or None.

    `nearest_container` is the result of `find_text_container` for `node`.
    """
    dom, container = geometry.dom, nearest_container
    for _ in range(2):
        start, end = dom.run_starts[container], dom.run_ends[container]
        if end - start > MAX_CONTAINER_TEXT_RUNS or start == end or geometry.is_content_wrapper(container):
            break
        is_figure = dom.tags[container] == "figure"
        for descendant in range(node + 1, min(dom.run_parents[end - 1] + 1, node + MAX_CONTAINER_NODES)):
            if dom.run_ends[descendant] > dom.run_starts[descendant]:
                if geometry.get_categories(descendant) & CATEGORY_MASKS["caption"]:
                    return normalize_text(dom.get_text(descendant))
            elif not is_figure and _is_next_image(dom, descendant):
                return None
        if is_figure or geometry.get_categories(container) & CATEGORY_MASKS["caption"]:
            return normalize_text(dom.get_text(container))
        container = max(dom.parents[container], 0)
    return _find_caption_after_image(geometry, node, nearest_container)


def _is_next_image(dom: Dom, node: int) -> bool:
    """Return True if `node` is another image, which has its own caption, and not a <noscript> duplicate."""
    return dom.tags[node] == "img" and dom.tags[node - 1] != "noscript"


def _find_caption_after_image(geometry: PageGeometry, node: int, container: int) -> str | None:
    """Return the first text after the image at `node` if it is formatted as a caption, otherwise None.

    It must have a caption class, be centered like the image, or be the only block in `container`. In the last case it
    must also be emphasized, or `container` must have a media class.
    """
    dom, text_run = geometry.dom, geometry.dom.run_starts[node]
    if text_run >= len(dom.text_runs):
        return None
    parent = dom.run_parents[text_run]
    is_caption = geometry.get_categories(parent, 2) & CATEGORY_MASKS["caption"]
    is_centered = "center" in dom.class_names[parent].split() and "center" in dom.class_names[dom.parents[node]].split()
    if not node < parent < node + MAX_CONTAINER_NODES or not (
        is_caption or is_centered or dom.run_starts[container] == text_run
    ):
        return None
    if any(_is_next_image(dom, between_node) for between_node in range(node + 1, parent)):
        return None
    text = dom.block_texts[dom.get_block_index(text_run)]
    is_short_text = (
        len(text) <= MAX_UNMARKED_CAPTION_CHARS and dom.tags[parent] not in HEADINGS and any(map(str.isalpha, text))
    )
    if is_caption or (is_centered and is_short_text):
        return normalize_text(text)
    is_only_block = len(text) <= MAX_UNMARKED_CAPTION_CHARS and len(dom.get_block_range(container)) == 1
    is_emphasized = dom.tags[parent] in ("em", "i", "small") and dom.text_runs[text_run].strip() == text
    return (
        normalize_text(text)
        if is_only_block and (is_emphasized or geometry.get_categories(container) & CATEGORY_MASKS["media"])
        else None
    )
