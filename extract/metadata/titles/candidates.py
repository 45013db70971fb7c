"""Title candidates: the declared titles, their segments, and the highest-scoring headings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from _byline.extract.document import Document
from _byline.extract.features.geometry import PageGeometry, get_top_blocks
from _byline.extract.html.structured_data import JsonObject
from _byline.extract.html.tags import HEADINGS
from _byline.extract.metadata.declared import clean_declared_text, get_json_ld_strings, is_article
from _byline.extract.metadata.titles.segments import (
    MAX_TITLE_CHARS,
    compute_site_similarity,
    get_title_key,
    split_title,
    strip_site_name,
)
from _byline.extract.rendering import inline

# These limit the work on a page that has many headings.
MAX_H1_ELEMENTS, MAX_SCORED_BLOCKS = 5, 3
# The name of a site or a section is rarely longer than this.
MAX_SITE_WORDS, MAX_NAME_CHARS = 4, 25

TITLE_SOURCES = ("title", "meta:og:title", "meta:twitter:title", "meta:title", "json_ld:headline", "json_ld:name")
_OG_TITLE_INDEX = TITLE_SOURCES.index("meta:og:title")
_OTHER_TITLE_META_KEYS = (
    "title",
    "dc.title",
    "citation_title",
    "parsely-title",
    "sailthru.title",
    "headline",
    "articletitle",
)


@dataclass(slots=True)
class TitleCandidate:
    """One title text and all of its locations in the page."""

    text: str
    key: str
    locations: list[int | str] = field(default_factory=list)
    features: Sequence[float] = ()
    # For each of TITLE_SOURCES: 2 if the candidate is its whole value, 1 if it is a part, otherwise 0.
    source_matches: list[int] = field(default_factory=lambda: [0] * len(TITLE_SOURCES))
    # The segments and separators before and after the candidate in a declared title.
    prefix_parts: list[str] = field(default_factory=list)
    suffix_parts: list[str] = field(default_factory=list)
    # The highest-scoring element that displays the candidate, or -1. `is_partial` is True if that element has other
    # text too. `blocks` lists the blocks of all elements that display it.
    node: int = -1
    block: int = -1
    is_partial: bool = False
    is_heading: bool = False
    blocks: list[int] = field(default_factory=list)


def get_declared_titles(document: Document, json_ld_objects: list[JsonObject]) -> dict[str, list[int]]:
    """Return each title that `document` declares, with the indices of its TITLE_SOURCES."""
    structured_data, headline, name = document.structured_data, "", ""
    for item in json_ld_objects:
        if not headline and "headline" in item:
            headline = "".join(get_json_ld_strings(item["headline"])[:1])
    for item in json_ld_objects:
        if not name and "name" in item and (not headline or is_article(item)):
            name = "".join(get_json_ld_strings(item["name"])[:1])
    texts = (
        structured_data.title,
        *[structured_data.meta[tag][0] if tag in structured_data.meta else "" for tag in ("og:title", "twitter:title")],
        structured_data.get_meta(*_OTHER_TITLE_META_KEYS),
        # Like a JSON-LD headline, a feed title comes from the publishing system and has no site name.
        headline or document.hints.title,
        name,
    )
    sources_by_text: dict[str, list[int]] = {}
    for source_index, text in enumerate(texts):
        if text:
            sources_by_text.setdefault(text, []).append(source_index)
    sources_by_title: dict[str, list[int]] = {}
    for text, source_indices in sources_by_text.items():
        title = clean_declared_text(text[: 2 * MAX_TITLE_CHARS]).removesuffix(" -").removesuffix(" |")
        sources_by_title.setdefault(title, []).extend(source_indices)
    return sources_by_title


def find_consensus_title(
    geometry: PageGeometry, declared: dict[str, list[int]], site_keys: set[str]
) -> TitleCandidate | None:
    """Return the headline if it equals `og:title` or every title in `declared` starts with it, otherwise None."""
    dom, block = geometry.dom, geometry.headline_block
    text, node = dom.block_texts[block], dom.get_container(block)
    if not declared or dom.tags[node] not in HEADINGS or len(text) > MAX_TITLE_CHARS or text.isupper():
        return None
    key, parts = get_title_key(text), split_title(text)
    if not key or key in site_keys or len(parts) > 3 or "|" in text:
        return None
    if len(parts) > 1 and any(compute_site_similarity(part, site_keys) for part in parts[::2]):
        return None
    is_og_title = len(text) > MAX_NAME_CHARS and _OG_TITLE_INDEX in declared.get(text, ())
    if not is_og_title and not all(
        title == text or _starts_with_heading(title, text, key, site_keys) for title in declared
    ):
        return None
    # A page may repeat its headline for another screen size.
    duplicate_blocks = [
        index
        for index in range(max(block - 2, 0), min(block + 3, len(dom.block_texts)))
        if dom.block_texts[index] == text
    ]
    blocks = list({dom.block_texts.index(text), *duplicate_blocks})
    heading_text = inline.render_heading(dom, node) if len(dom.get_block_range(node)) == 1 else text
    return TitleCandidate(clean_declared_text(heading_text), key, [node], node=node, block=block, blocks=blocks)


def _starts_with_heading(title: str, heading: str, key: str, site_keys: set[str]) -> bool:
    """Return True if `title` is `heading`, optionally followed by a separator and a suffix."""
    segments, part_count = split_title(title), len(split_title(heading))
    prefix = "".join(segments[:part_count])
    if prefix != heading and get_title_key(prefix) != key:
        return get_title_key(title) == key
    # A long suffix may be the real title, with `heading` as the name of the site or of a section.
    return len(title) <= 2 * len(heading) or (
        len(segments) == part_count + 2 and get_title_key(segments[-1]) in site_keys
    )


def build_title_candidates(
    document: Document, geometry: PageGeometry, declared: dict[str, list[int]], site_keys: set[str], *, is_home: bool
) -> list[TitleCandidate]:
    """Return all plausible title candidates. `is_home` allows the site name as a title."""
    candidate_map = _TitleCandidateMap()
    for text, source_indices in declared.items():
        _add_declared_candidates(
            candidate_map, strip_site_name(text, site_keys) if len(split_title(text)) == 1 else text, source_indices
        )
    _add_visible_candidates(candidate_map, document, geometry, site_keys)
    candidates = [
        candidate for candidate in candidate_map.values() if not _includes_site_name(candidate, site_keys)
    ] or list(candidate_map.values())
    candidates = [candidate for candidate in candidates if not _is_masthead(candidate, candidates)]
    max_length = max((len(candidate.text) for candidate in candidates), default=0)
    candidates = [
        item for item in candidates if 2 * len(item.text) > max_length or not _is_section_name(item, geometry)
    ]
    if is_home:
        return candidates
    # The site name is a title only on the home page, or if there is no other candidate.
    return [
        item for item in candidates if item.key not in site_keys or item.text.count(" ") >= MAX_SITE_WORDS
    ] or candidates


class _TitleCandidateMap(dict[str, TitleCandidate]):
    def get_or_create(self, text: str) -> TitleCandidate | None:
        if len(text) > MAX_TITLE_CHARS or not (key := get_title_key(text)):
            return None
        return self.get(key) or self.setdefault(key, TitleCandidate(text, key))


def _includes_site_name(candidate: TitleCandidate, site_keys: set[str]) -> bool:
    """Return True if `candidate` is not a heading, and is a breadcrumb path or starts or ends with the site name."""
    if candidate.is_heading or len(parts := split_title(candidate.text)) == 1:
        return False
    if (" » " in parts or " › " in parts or " > " in parts) and "«" not in candidate.text:
        return True
    return get_title_key(parts[-1]) in site_keys or get_title_key(parts[0]) in site_keys


def _is_masthead(candidate: TitleCandidate, others: list[TitleCandidate]) -> bool:
    """Return True if `candidate` is a heading that ends a declared title whose start is a later heading."""
    if (
        not (candidate.is_heading and candidate.prefix_parts)
        or candidate.suffix_parts
        or any(candidate.source_matches[1:])
    ):
        return False
    prefix_key = get_title_key("".join(candidate.prefix_parts))
    return any(other.key == prefix_key and other.is_heading and other.block > candidate.block for other in others)


def _is_section_name(candidate: TitleCandidate, geometry: PageGeometry) -> bool:
    """Return True if `candidate` is an inner segment of a declared title and is displayed only as a link."""
    if not (candidate.prefix_parts and candidate.suffix_parts) or candidate.node < 0 or candidate.is_heading:
        return False
    return geometry.dom.tags[geometry.dom.run_parents[geometry.dom.block_offsets[candidate.block]]] == "a"


def _add_declared_candidates(candidate_map: _TitleCandidateMap, text: str, source_indices: list[int]) -> None:
    full_candidate = candidate_map.get_or_create(text)
    if full_candidate is None:
        return
    for source_index in source_indices:
        full_candidate.source_matches[source_index] = 2
        full_candidate.locations.append(TITLE_SOURCES[source_index])
    parts = split_title(text)
    part_count = len(parts)
    # Site and section names are at the ends, so an inner candidate is always a single segment.
    spans = [(0, end) for end in range(1, part_count, 2)]
    for start in range(2, part_count, 2):
        spans += [(start, part_count)] if start == part_count - 1 else [(start, start + 1), (start, part_count)]
    for start, end in spans:
        if part := candidate_map.get_or_create("".join(parts[start:end]).strip()):
            for source_index in source_indices:
                part.source_matches[source_index] = part.source_matches[source_index] or 1
                part.locations.append(TITLE_SOURCES[source_index] + (":end" if start else ":start"))
            if not (part.prefix_parts or part.suffix_parts):
                part.prefix_parts, part.suffix_parts = parts[:start], parts[end:]


def _may_be_headline(document: Document, geometry: PageGeometry, block: int) -> bool:
    """Return True if `block` is not a link, a main text paragraph, a byline or a date."""
    dom, scores = document.dom, document.scores
    is_link = dom.tags[dom.run_parents[dom.block_offsets[block]]] == "a"
    return not (is_link or _is_paragraph(geometry, block) or max(scores.author[block], scores.date[block]) > 0.5)


def _is_paragraph(geometry: PageGeometry, block: int) -> bool:
    dom = geometry.dom
    return (
        dom.block_texts[block].endswith((".", "。"))
        and geometry.main_scores[block] > 0.5
        and dom.tags[dom.get_container(block)] == "p"
    )


def _is_byline(document: Document, block: int) -> bool:
    scores, dom, get_feature = document.scores, document.dom, document.features.get_feature
    is_marked = get_feature("by_words")[block] and get_feature("class_author")[block]
    is_likely = scores.author[block] > max(0.5, scores.title[block])
    return bool(is_marked or is_likely) and dom.tags[dom.get_container(block)] not in HEADINGS


def _add_visible_candidates(
    candidate_map: _TitleCandidateMap, document: Document, geometry: PageGeometry, site_keys: set[str]
) -> None:
    dom, scores = document.dom, document.scores.title
    headings = [
        node for node in islice(dom.iter_nodes("h1"), 4 * MAX_H1_ELEMENTS) if dom.run_ends[node] > dom.run_starts[node]
    ]
    if len(headings) > 1:
        headings.sort(key=lambda node: -scores[dom.get_block_index(dom.run_starts[node])])
        del headings[MAX_H1_ELEMENTS:]
    blocks = get_top_blocks(scores, MAX_SCORED_BLOCKS, 0.03)
    # Add the heading directly above the main text, in case the block model scored the site name as the headline.
    preceding = range(
        min(geometry.first_main_block, len(dom.block_texts) - 1), max(geometry.first_main_block - 5, -1), -1
    )
    headline_text = dom.block_texts[geometry.headline_block]
    is_site = get_title_key(headline_text[:MAX_TITLE_CHARS]) in site_keys
    if not headings or is_site or headline_text == document.structured_data.title:
        blocks += islice((block for block in preceding if dom.tags[dom.get_container(block)] in HEADINGS), 1)
    if is_site and site_keys.issuperset(candidate_map):
        blocks += islice((block for block in preceding if _may_be_headline(document, geometry, block)), 1)
    # A paragraph or a byline is a candidate only if it matches a declared title.
    blocks = [block for block in blocks if not (_is_paragraph(geometry, block) or _is_byline(document, block))]
    # A linear search is faster than hashing the text of every block.
    leading_texts = dom.block_texts[: geometry.last_main_block + 1]
    blocks += [
        leading_texts.index(candidate.text) for candidate in candidate_map.values() if candidate.text in leading_texts
    ]

    def add_candidate(text: str, node: int, span: range, *, is_partial: bool = False) -> None:
        text = clean_declared_text(text)
        parts = split_title(text)
        if len(parts) > 1 and parts[-2] != ": " and get_title_key(parts[-1]) in site_keys:
            text = "".join(parts[:-2])
        if candidate := candidate_map.get_or_create(text):
            if node not in candidate.locations:
                candidate.locations.append(node)
            candidate.blocks += [block for block in span if block not in candidate.blocks]
            if candidate.node < 0 or scores[span.start] > scores[candidate.block] + 0.2:
                candidate.node, candidate.block, candidate.is_partial = node, span.start, is_partial
                candidate.is_heading = dom.tags[node] in HEADINGS
                # Keep the declared text if the heading is uppercase or has inline markup: CSS may supply its case and
                # punctuation.
                if dom.run_ends[node] - dom.run_starts[node] == 1 and not text.isupper():
                    candidate.text = text

    lines = []
    for block in dict.fromkeys(blocks):
        node = dom.get_container(block)
        ancestors = islice(dom.iter_ancestors(node), 3)
        heading_node = next((ancestor for ancestor in ancestors if dom.tags[ancestor] in HEADINGS), None)
        if heading_node is None:
            lines.append((block, node))
        elif heading_node not in headings:
            headings.append(heading_node)
    full_headings = [(node, dom.get_block_range(node), inline.render_heading(dom, node)) for node in headings]
    for node, span, text in full_headings:
        add_candidate(text, node, span)
    for block, node in lines:
        add_candidate(dom.block_texts[block], node, range(block, block + 1))
    # A heading may also contain a kicker, a subtitle or a badge.
    for node, span, text in full_headings:
        start, end = dom.run_starts[node], dom.run_ends[node]
        if 1 < end - start <= 6:
            heading_key = get_title_key(text)
            text_runs = [text_run.strip() for text_run in dom.text_runs[start:end]]
            known_parts = [text_run for text_run in text_runs if get_title_key(text_run) in candidate_map]
            parts = (max(text_runs, key=len), *known_parts, *dom.block_texts[span.start : span.stop])
            for part in dict.fromkeys(parts):
                if get_title_key(part) != heading_key:
                    add_candidate(part, node, span, is_partial=True)
