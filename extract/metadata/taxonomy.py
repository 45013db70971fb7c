"""Section and tags from visible links, for pages that do not declare them."""

from collections.abc import Iterator

from _byline.extract.features.geometry import PageGeometry
from _byline.extract.metadata.declared import MAX_TAGS, select_breadcrumb_section

# Breadcrumbs start at most this many blocks above the headline.
MAX_BREADCRUMB_DISTANCE = 8


def find_breadcrumb_section(geometry: PageGeometry, title: str | None) -> str | None:
    """Return the section from the breadcrumb links above the headline, or None."""
    dom, headline = geometry.dom, geometry.headline_block
    nodes = geometry.get_nodes_in_blocks(headline - MAX_BREADCRUMB_DISTANCE, headline)
    class_names = dom.class_names[nodes.start : nodes.stop]
    # The substring matches both "breadcrumb" and "Breadcrumb".
    if "readcrumb" not in "".join(class_names):
        return None
    for container, class_name in zip(nodes, class_names, strict=True):
        end = dom.run_ends[container]
        if "readcrumb" in class_name and dom.run_starts[container] < end <= dom.block_offsets[headline]:
            links = (node for node in range(container, nodes.stop) if dom.tags[node] == "a")
            breadcrumbs = [dom.get_text(node) for node in links if dom.run_starts[node] < end]
            return select_breadcrumb_section(breadcrumbs, title)
    return None


def iter_tag_link_texts(geometry: PageGeometry) -> Iterator[str]:
    """Yield the text of each tag link near the headline or near the end of the main text."""
    dom = geometry.dom
    headline_nodes = geometry.get_nodes_in_blocks(geometry.headline_block - 5, geometry.headline_block + 5)
    end_nodes = geometry.get_nodes_in_blocks(
        max(geometry.last_main_block - 3, geometry.headline_block + 5), geometry.last_main_block + 11
    )
    marked_ranges = [
        nodes for nodes in (headline_nodes, end_nodes) if "tag" in "".join(dom.class_names[nodes.start : nodes.stop])
    ]
    for node in [node for nodes in marked_ranges for node in nodes if "tag" in dom.class_names[node]]:
        if dom.tags[node] == "a":
            if dom.class_names[node].rpartition(" ")[2] == "tag":
                yield dom.get_text(node)
        elif dom.class_names[node].endswith(("tags", "tag-list")) and not geometry.is_content_wrapper(node):
            for parent in dom.run_parents[dom.run_starts[node] : dom.run_ends[node]][:MAX_TAGS]:
                if dom.tags[parent] == "a" and "tag" in dom.elements[parent].get("href", ""):
                    yield dom.get_text(parent)
