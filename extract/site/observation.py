"""The summary of one page's single-page result, which is all that site learning needs to know about the page."""

import re
import zlib
from itertools import islice
from typing import NamedTuple

import numpy as np
import orjson

from _byline.extract.authors.record import get_author_kind
from _byline.extract.authors.selection import AUTHOR_RANKER
from _byline.extract.document import MAIN, Document
from _byline.extract.html.dom import Dom
from _byline.extract.inference.page_kind import KIND_RANKER
from _byline.extract.metadata.dates.features import DATE_RANKER
from _byline.extract.metadata.dates.mentions import DateMention, DateRole
from _byline.extract.metadata.dates.scanner import DateFormat
from _byline.extract.page import LISTING_KINDS, is_listing
from _byline.extract.pipeline import ExtractionResult

# Features of the author ranker that the site model also receives.
_AUTHOR_COLUMNS = ("ner_author", "agency", "like_publisher", "from_title", "block_author", "block_main", "cued")
AUTHOR_TRAITS = ("is_declared", "is_visible", "is_organization", *_AUTHOR_COLUMNS)
DATE_TRAITS = ("is_declared", "is_visible", "is_published", "is_modified", "from_title", "block_date", "block_main")
BLOCK_TRAITS = ("words", "link_density", "heading_share", "item_chars")

# These bound the size of an observation. Template text is mostly at the start and the end of an article.
_MAX_CANDIDATES, _MAX_MENTIONS, _MAX_TEASERS, _MAX_BLOCKS = 8, 3, 30, 120
_MIN_CANDIDATE_PROBABILITY = 0.015
_MIN_BLOCK_PROBABILITY = 0.05
_PATH_LENGTH = 4
# An excerpt and the full text of a post share at least this prefix.
_OPENING_CHARS = 40
_ADAPTER_TARGETS = {"kind": KIND_RANKER, "authors": AUTHOR_RANKER, "published": DATE_RANKER, "text": "main"}
# On other kinds of page, such as products, repeated text is part of the content.
_PROSE_KINDS = ("article", "documentation")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_URL_PATH = re.compile(r"//[^/?]*([^?]*?)(?:/index\.(?:html?|php))?/?(?:\?(.*))?$")


class Candidate(NamedTuple):
    """An author's name key or an ISO day, with its single-page probability and its template locations."""

    value: str
    probability: float
    is_selected: bool
    locations: list[str]
    # The values of AUTHOR_TRAITS or DATE_TRAITS.
    traits: list[float]


class Observation(NamedTuple):
    """What one page shows about its site. Texts are stored as hashes, and no value depends on another page."""

    # The path and query of the URL, and a hash of the markup around the headline and the text.
    path: str
    template: int
    is_listing: bool
    listing_probability: float
    # The headline, the same with the start of the text, and the same with the longest block.
    title: int
    opening: int
    fingerprint: int
    # The headings that link to other pages, and the `opening` of the last such heading above the text, or 0.
    teasers: list[int]
    teaser_opening: int
    authors: list[Candidate]
    dates: list[Candidate]
    # Indexed by block, for the blocks that may be main text. `block_values` has the rows: probability, whether the
    # block is selected, then BLOCK_TRAITS.
    block_texts: list[int]
    block_templates: list[int]
    block_values: list[list[float]]
    # The fields that a selector or an adapter decides.
    locked_fields: list[str]


def hash_text(text: str, seed: int = 0) -> int:
    return zlib.crc32(text.encode(errors="replace"), seed)


def serialize_observation(observation: Observation) -> bytes:
    return orjson.dumps(observation, default=tuple)


def deserialize_observation(content: bytes) -> Observation:
    observation = Observation(*orjson.loads(content))
    for candidates in (observation.authors, observation.dates):
        candidates[:] = map(Candidate._make, candidates)
    return observation


def observe_page(result: ExtractionResult) -> Observation:
    """Return the observation of the single-page `result`."""
    document, selected = result.document, result.content.blocks
    dom, texts, get_feature = document.dom, document.dom.block_texts, document.features.get_feature
    title_block = next(iter(result.metadata.title_blocks), -1)
    title_text = texts[title_block] if title_block >= 0 else result.metadata.title or ""
    title = hash_text(title_text)
    first_block = next((block for block in selected if len(texts[block]) > 2 * _OPENING_CHARS), len(texts))
    opening = "".join(texts[first_block : first_block + 1])[:_OPENING_CHARS]
    teasers: list[int] = get_feature("teaser_headings").nonzero()[0].tolist()
    lead_teaser = max((block for block in teasers if block < first_block), default=None)
    landmarks = [block for block in (title_block, first_block) if 0 <= block < len(texts)]
    url = _URL_PATH.search(document.url or "")
    has_article = not is_listing(result.page.kind)
    blocks, block_values = _observe_blocks(document, selected) if result.page.kind in _PROSE_KINDS else ([], [])
    return Observation(
        path=(url[1] + (f"?{url[2]}" if url[2] else ""))[:300] if url else "",
        template=hash_text(" ".join([_get_path(dom, dom.get_container(block)) for block in landmarks])),
        is_listing=not has_article,
        listing_probability=round(sum([result.geometry.kind_scores[kind] for kind in LISTING_KINDS]), 4),
        title=title,
        opening=hash_text(opening, title),
        fingerprint=hash_text(max([texts[block] for block in blocks], key=len, default=""), title),
        teasers=[hash_text(texts[block]) for block in teasers[:_MAX_TEASERS]],
        teaser_opening=0 if lead_teaser is None else hash_text(opening, hash_text(texts[lead_teaser])),
        authors=_observe_authors(result),
        dates=_observe_dates(result, title_block) if has_article else [],
        block_texts=[hash_text(texts[block]) for block in blocks],
        block_templates=(document.features.templates[blocks] & 0xFFFFFF).tolist(),
        block_values=block_values,
        locked_fields=[
            field
            for field, target in _ADAPTER_TARGETS.items()
            if target in document.adapter or field in result.options.selectors or not result.page.kind
        ],
    )


def _observe_blocks(document: Document, selected: list[int]) -> tuple[list[int], list[list[float]]]:
    """Return the observed blocks and their `block_values`. Table cells and code may repeat, so they are omitted."""
    values = document.features.get_features(("cell_chars", "code_chars", *BLOCK_TRAITS))
    is_structure = values[0] + values[1] > 0
    values[0], values[1] = document.scores.labels[:, MAIN], 0
    values[1, selected] = 1
    blocks = ((values[0] + values[1] > _MIN_BLOCK_PROBABILITY) & ~is_structure).nonzero()[0].tolist()
    del blocks[_MAX_BLOCKS // 2 : -_MAX_BLOCKS // 2]
    return blocks, values[:, blocks].astype(np.float64).round(2).tolist()


def _observe_authors(result: ExtractionResult) -> list[Candidate]:
    selected_names = {author.name for author in result.page.authors}
    candidates: list[Candidate] = []
    selected = [item.candidate for item in result.author_candidates if item.candidate.name in selected_names]
    for candidate, row, probability in sorted(result.author_candidates, key=lambda item: -item.probability):
        is_selected = candidate.name in selected_names
        is_plausible = probability >= _MIN_CANDIDATE_PROBABILITY and len(candidates) < _MAX_CANDIDATES
        if is_selected or (is_plausible and not any(map(candidate.overlaps_name, selected))):
            locations = [mention.credit.source for mention in candidate.declared if mention.credit]
            for mention in candidate.visible[:_MAX_MENTIONS]:
                locations += _get_locations(result.document, mention.node, mention.line.block, "name", mention.role)
            is_organization = get_author_kind(candidate, row) == "organization"
            traits: list[float] = [bool(candidate.declared), bool(candidate.visible), is_organization]
            traits += [row[name] for name in _AUTHOR_COLUMNS]
            candidates.append(_build_candidate(candidate.key, probability, is_selected, locations, traits))
    return candidates


def _observe_dates(result: ExtractionResult, title_block: int) -> list[Candidate]:
    document, metadata, candidates = result.document, result.metadata, []
    for day, mentions in islice(group_date_mentions(result).items(), _MAX_CANDIDATES):
        locations = [f"date {mention.location}" for mention in mentions if isinstance(mention.location, str)]
        visible = [mention for mention in mentions if mention.block >= 0][:_MAX_MENTIONS]
        for mention in visible:
            if isinstance(mention.location, int):
                locations += _get_locations(document, mention.location, mention.block, "date", mention.role)
        block = max((mention.block for mention in visible), key=document.scores.date.item, default=-1)
        roles = {mention.role for mention in mentions}
        traits: list[float] = [any(mention.block < 0 for mention in mentions), bool(visible)]
        traits += [DateRole.PUBLISHED in roles, DateRole.MODIFIED in roles]
        scores = document.scores.date.item(block), document.scores.labels.item(block, MAIN)
        traits += [block - title_block, *scores] if visible else [0, 0, 0]
        is_selected = (metadata.published or "").startswith(day)
        candidates.append(_build_candidate(day, metadata.confidence * is_selected, is_selected, locations, traits))
    return candidates


def group_date_mentions(result: ExtractionResult) -> dict[str, list[DateMention]]:
    """Return the date mentions of `result` by ISO day, the selected day first, without days of modification."""
    selected_day = (result.metadata.published or "")[:10]
    mentions_by_day: dict[str, list[DateMention]] = {selected_day: []}
    for mention in result.metadata.date_mentions:
        if mention.match.format != DateFormat.NO_DAY:
            mentions_by_day.setdefault(mention.day.isoformat(), []).append(mention)
    return {
        day: mentions
        for day, mentions in mentions_by_day.items()
        if mentions and (day == selected_day or all(mention.role != DateRole.MODIFIED for mention in mentions))
    }


def _build_candidate(
    value: str, probability: float, is_selected: bool, locations: list[str], traits: list[float]
) -> Candidate:
    rounded_traits = [round(float(trait), 2) for trait in traits]
    return Candidate(value, round(probability, 3), is_selected, sorted(set(locations)), rounded_traits)


def _get_locations(document: Document, node: int, block: int, field: str, role: str | int) -> list[str]:
    """Return two keys for a mention: its markup, and the same with its `role` and its order among similar blocks."""
    templates = document.features.templates.tobytes()
    size = document.features.templates.itemsize
    template = templates[block * size : (block + 1) * size]
    location = f"{hash_text(field + _get_path(document.dom, node)):x}"
    is_first, is_last = templates.find(template) == block * size, templates.rfind(template) == block * size
    return [location, f"{location}.{role}{is_first:d}{is_last:d}"]


def _get_path(dom: Dom, node: int) -> str:
    """Return the tags and first class names of `node` and its ancestors. Later class names often vary by post."""
    ancestors = islice(dom.iter_ancestors(node), _PATH_LENGTH)
    names = [dom.tags[ancestor] + dom.class_names[ancestor].partition(" ")[0] for ancestor in ancestors]
    return "<".join(names).translate(_NO_DIGITS)
