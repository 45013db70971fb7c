"""Per-block count features. A branch sums the counts of its blocks, and takes the logical OR of their flags."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _byline.extract.features import tokens as shape
from _byline.extract.features.class_names import BLOCK_CLASS_GROUPS, get_block_class_table
from _byline.extract.features.keywords import TEXT_KEYWORD_GROUPS
from _byline.extract.features.page_signals import find_home_links, find_self_links
from _byline.extract.features.tokens import Indices, KeyTable, TokenKeys, Tokens, factorize_texts, hash_keys
from _byline.extract.features.tree import CollapsedTree
from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData, get_schema_types

type Columns = dict[str, NDArray[Any]]

# The first table counts the characters inside its tags; the second counts start tags.
_CHAR_COUNT_TAGS = {
    "link_chars": "a",
    "bold_chars": "b strong",
    "italic_chars": "i em cite",
    "heading_chars": "h1 h2 h3 h4 h5 h6",
    "paragraph_chars": "p",
    "item_chars": "li dt dd",
    "cell_chars": "td th",
    "code_chars": "pre code",
    "quote_chars": "blockquote",
    "control_chars": "button label",
}
_ELEMENT_COUNT_TAGS = {
    "images": "img",
    "inputs": "input form",
    "line_breaks": "br",
    "articles": "article",
    "times": "time",
}
_TAG_GROUPS = {
    tag: group
    for group, tags in enumerate([*_CHAR_COUNT_TAGS.values(), *_ELEMENT_COUNT_TAGS.values()], 1)
    for tag in tags.split()
}

# Every alternative starts with a slash, so the regex engine can scan for that literal.
_LINK_KINDS = ("author_links", "social_links", "email_links", "anchor_links", "topic_links")
_LINK_PATTERN = re.compile(
    r"/(?:(auth?ors?|autor(?:en|es|e|in)?|auteurs?|people|profiles?|staff|by|contributors?|writers?|users?|members?)/"
    r"|/(?:www\.)?(twitter|x|facebook|instagram|linkedin|pinterest|youtube|t|vk|weibo)\.(?:com|me)"
    r"|\n(mailto:)|\n(#|javascript:)|(tags?|category|topics?|thema|themen)/)"
)
# Line density is words per line with the text wrapped at this width (Kohlschütter et al., 2010).
_LINE_WIDTH = 80
_MIN_PROSE_CHARS = 100
_MAX_ABSOLUTE_LINK_RATIO = 0.7
# A block index and a hash of this size fit in 32 bits, which sort twice as fast as 64 bits.
_HASH_BITS = 14
_PAGE_KIND_META_TAGS = ("article:published_time", "author", "product:price:amount", "og:price:amount")


def get_metadata_texts(structured_data: StructuredData, url: str | None) -> list[str]:
    """Return the texts that are tokenized after the blocks: the title, the description and page kind indicators."""
    title = structured_data.get_meta("og:title") or structured_data.title
    types = {name[:30] for item in structured_data.json_ld for name in get_schema_types(item).split()}
    host, *path_segments = (url or "").partition("//")[2].partition("?")[0].rstrip("/").split("/")
    kind_tokens = [
        *(f"q{name}" for name in sorted(types)[:10]),
        *(
            f"z{value[:30]}"
            for value in (structured_data.get_meta("og:type"), structured_data.get_meta("generator"))
            if value
        ),
        *(f"j{part[:30]}" for part in [host, *(path_segments[:-1][:3] or path_segments)] if part),
        "x" * min(len(path_segments), 5),
        *(name for name in _PAGE_KIND_META_TAGS if name in structured_data.meta),
    ]
    # On product pages, the JSON-LD description contains most of the main text.
    products = (item.get("description") for item in structured_data.json_ld if "Product" in get_schema_types(item))
    product = next((text for text in products if isinstance(text, str)), "")
    description = structured_data.get_meta("description", "og:description") or ""
    return [title[:300], f"{description[:500]} {product[:1500]}", " ".join(kind_tokens)]


def compute_text_counts(dom: Dom, structured_data: StructuredData, tokens: Tokens, keyword_table: KeyTable) -> Columns:
    """Return the text features of each block, by name. `keyword_table` maps tokens to TEXT_KEYWORD_GROUPS."""
    block_count = len(dom.block_texts)
    token_count, title_end, description_end = tokens.offsets[block_count : block_count + 3]
    block, shapes = tokens.text_indices[:token_count], tokens.shapes[:token_count]

    def sum_by_block(selected: NDArray[Any]) -> NDArray[np.generic]:
        return np.bincount(block, selected, block_count)

    by_shape = count_by_group(block, shapes, block_count, shape.SHAPE_COUNT)
    groups = keyword_table[tokens.keys[:token_count]]
    groups[(groups == len(TEXT_KEYWORD_GROUPS)) & (shapes != shape.UPPER)] = 0
    keyword_counts = count_by_group(block, groups, block_count, len(TEXT_KEYWORD_GROUPS) + 1)[1:]
    by_keyword_group = dict(zip(TEXT_KEYWORD_GROUPS, keyword_counts, strict=True))

    is_word = shapes <= shape.UNSPACED
    hashes = hash_keys(tokens.keys, _HASH_BITS)
    body_hashes = hashes[:token_count]
    pairs = np.sort((block << _HASH_BITS | body_hashes).astype(np.uint32)[is_word])
    is_new = np.ones(len(pairs), np.bool_)
    is_new[1:] = pairs[1:] != pairs[:-1]
    in_metadata = np.zeros((2, 1 << _HASH_BITS), np.bool_)
    in_metadata[0, hashes[token_count:title_end]] = in_metadata[1, hashes[title_end:description_end]] = True
    # Recurring words indicate the page's subject; teasers for other articles contain few of them.
    is_term = is_word & (groups == 0)
    is_recurring = np.bincount(body_hashes, minlength=1 << _HASH_BITS).take(body_hashes) > 2

    chars = np.fromiter(map(len, dom.block_texts), np.int64, block_count)
    text_ids = factorize_texts(dom.block_texts)[1]
    last_shapes = tokens.shapes.take(tokens.offsets[1 : block_count + 1] - 1) if token_count else np.zeros(block_count)
    bodies = (item.get("articleBody") for item in structured_data.json_ld)
    body = next((text for text in bodies if isinstance(text, str)), "")[:20_000]
    return {
        "blocks": np.ones(block_count),
        "chars": chars,
        "lines": chars // _LINE_WIDTH + 1,
        "words": by_shape[shape.LOWER : shape.UNSPACED + 1].sum(0),
        "distinct_words": np.bincount(pairs[is_new] >> _HASH_BITS, minlength=block_count),
        "word_chars": sum_by_block(tokens.lengths[:token_count] * is_word),
        "capitalized_words": by_shape[shape.UPPER],
        "title_case_words": sum_by_block((shapes == shape.UPPER) & ~tokens.is_all_caps[:token_count]),
        "numbers": by_shape[shape.DIGIT],
        "unspaced_chars": by_shape[shape.UNSPACED],
        "punctuation": by_shape[shape.STOP :].sum(0),
        "full_stops": by_shape[shape.STOP],
        "commas": by_shape[shape.COMMA],
        "dividers": by_shape[shape.DIVIDER],
        "at_signs": by_shape[shape.AT],
        "ends_sentence": last_shapes == shape.STOP,
        **by_keyword_group,
        "title_words": sum_by_block(in_metadata[0].take(body_hashes) & is_word),
        "description_words": sum_by_block(in_metadata[1].take(body_hashes) & is_word),
        "subject_words": sum_by_block(is_term & is_recurring),
        "repeated": np.bincount(text_ids).take(text_ids) > 1,
        "in_article_body": (
            np.array([len(text) > 30 and text[:30] in body for text in dom.block_texts])
            if body
            else np.zeros(block_count)
        ),
    }


def compute_markup_counts(
    dom: Dom, tree: CollapsedTree, tags: tuple[list[str], Indices], host: str, page_url: str
) -> Columns:
    """Return the features, by name, of the tags and links in and directly before each block."""
    block_count, run_count = len(dom.block_texts), len(dom.text_runs)
    groups = np.array([_TAG_GROUPS.get(tag, 0) for tag in tags[0]]).take(tags[1])
    group_count = len(_CHAR_COUNT_TAGS) + len(_ELEMENT_COUNT_TAGS) + 1
    block = np.minimum(tree.block_offsets.searchsorted(tree.run_starts, "right"), block_count) - 1
    element_counts = count_by_group(block, groups, block_count, group_count)

    coverage = compute_range_coverage(tree.run_starts, tree.run_ends, groups, run_count + 1, group_count)
    is_covered = coverage[1 : len(_CHAR_COUNT_TAGS) + 1, :-1]
    lengths = np.fromiter(map(len, map(str.strip, dom.text_runs)), np.int64, run_count)
    char_counts = np.add.reduceat(is_covered * lengths, tree.block_offsets[:-1], axis=1)

    anchors = (groups == _TAG_GROUPS["a"]).nonzero()[0]
    full_hrefs = [dom.elements.nodes[node].attr("href") or "" for node in anchors.tolist()]
    hrefs = [href[:100] for href in full_hrefs]
    href_ends = np.fromiter(map(len, hrefs), np.int64, len(hrefs)).cumsum() + 2 * np.arange(1, len(hrefs) + 1)
    matches = [(match.end() - 1, match.lastindex) for match in _LINK_PATTERN.finditer("/\n".join(["", *hrefs, ""]))]
    positions, kinds = np.array(matches, np.int64).reshape(-1, 2).T
    link_blocks = (
        block.take(anchors.take((href_ends + 1).searchsorted(positions, "right"), mode="clip"))
        if matches
        else positions
    )
    link_counts = count_by_group(link_blocks, kinds, block_count, len(_LINK_KINDS) + 1)[1:]
    # Lists of external links are usually content, and lists of internal links are usually related articles. If `host`
    # is unknown, absolute URLs count as external only if enough other links are relative.
    is_external = [href[:4] == "http" and not (host and host in href) for href in hrefs]
    is_known = bool(host) or sum(is_external) < _MAX_ABSOLUTE_LINK_RATIO * len(is_external)
    return {
        "outside_links": np.bincount(block.take(anchors), is_external, block_count) * is_known,
        "self_links": np.bincount(block.take(anchors), find_self_links(full_hrefs, page_url), block_count),
        "home_links": np.bincount(block.take(anchors), find_home_links(hrefs, host), block_count),
        "elements": element_counts.sum(0),
        "links": element_counts[_TAG_GROUPS["a"]],
        **dict(zip(_ELEMENT_COUNT_TAGS, element_counts[len(_CHAR_COUNT_TAGS) + 1 :], strict=True)),
        **dict(zip(_CHAR_COUNT_TAGS, char_counts, strict=True)),
        **dict(zip(_LINK_KINDS, link_counts, strict=True)),
    }


def count_prose_chars(columns: Columns) -> NDArray[Any]:
    """Return the length of each block that is long and less than half link text, and 0 for other blocks."""
    chars, unspaced, link_chars = columns["chars"], columns["unspaced_chars"], columns["link_chars"]
    return np.where((chars + 2 * unspaced >= _MIN_PROSE_CHARS) & (2 * link_chars < chars), chars, 0)


def find_teaser_headings(columns: Columns, has_title_class: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return whether each block is a heading that links to another page of the site, as a listing's items do."""
    is_heading = (columns["heading_chars"] > 0) | has_title_class
    non_teaser_links = sum(columns[f"{kind}_links"] for kind in ("self", "home", "anchor", "outside", "topic"))
    is_teaser: NDArray[np.bool_] = (
        is_heading & (3 * columns["link_chars"] > 2 * columns["chars"]) & (non_teaser_links == 0)
    )
    return is_teaser


def compute_class_flags(names: TokenKeys, part_count: int) -> NDArray[np.bool_]:
    """Return whether each part of the collapsed DOM (column) has a class name in each keyword group (row)."""
    groups = get_block_class_table()[names.keys]
    flags = np.zeros((len(BLOCK_CLASS_GROUPS) + 1, part_count), np.bool_)
    flags[groups, names.text_indices] = True
    return flags[1:]


def compute_range_coverage(
    starts: Indices, ends: Indices, groups: Indices, size: int, group_count: int
) -> NDArray[np.bool_]:
    """Return whether each position (column) is covered by a range from `starts` to `ends` of each group (row)."""
    rows, cell_count = groups * size, size * group_count
    steps = np.bincount(rows + starts, minlength=cell_count) - np.bincount(rows + ends, minlength=cell_count)
    return steps.cumsum().reshape(group_count, size) > 0


def count_by_group(positions: Indices, groups: NDArray[np.integer], size: int, group_count: int) -> Indices:
    """Return the number of occurrences of each group (row) at each position (column)."""
    cells = np.multiply(groups, size, dtype=np.int64) + positions
    return np.bincount(cells, minlength=size * group_count).reshape(group_count, size)
