"""Dates in the visible text: selection of the blocks to scan, and mentions from their text and attributes."""

import re
from collections.abc import Iterator
from itertools import islice

from _byline.extract.comments.detection import is_comments_heading
from _byline.extract.document import Document
from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry, get_top_blocks
from _byline.extract.html.dom import Dom
from _byline.extract.metadata.dates.filters import TYPICAL_DATELINE_DISTANCE
from _byline.extract.metadata.dates.mentions import (
    DateMention,
    DateRole,
    DateSource,
    classify_attribute_name,
)
from _byline.extract.metadata.dates.roles import classify_label
from _byline.extract.metadata.dates.scanner import DateFormat, DateMatch, DateScanner

# These limit the work on a page that has hundreds of dates.
MAX_SCORED_BLOCKS, MAX_DATELINE_BLOCKS, MAX_TIME_ELEMENTS = 6, 2, 4
# In a long block, only this many characters at each end are scanned, since a dateline is at an end.
EDGE_CHARS = 80
# Maximum distance in blocks from the end of the main text to a publication note.
MAX_NOTE_DISTANCE = 15

_HATOM_CLASS_PATTERN = "(?:entry-date|post-date|date) updated|updated td-"
_DATE_LIKE_PATTERN = re.compile(r"\d\d\d\d|\d[-/.]\d\d?[-/. ]\d|[年月월]|^.{0,40}$")
_SENTENCE_CONTINUATION_PATTERN = r",? ?[^\W\d]{1,20}[ ,][^\W\d]|[日，][^电電讯訊 )）]"
_TRAILING_LABEL_PATTERN = r"[日\d:時分 ]{0,9}(?:更新|公開|配信|掲載|发布|發布)(?![时時日于於:：])"
_DIGIT_PATTERN = re.compile(r"\d")
_YEAR_PATTERN = re.compile(r"\d\d(?:\d\d|[-/.]\d)")
_NUMBER_PATTERN = re.compile(r"\d+")


def select_dateline_blocks(document: Document, geometry: PageGeometry) -> list[int]:
    """Return the blocks to scan to confirm a declared date, the most likely first."""
    texts, start = document.dom.block_texts, geometry.headline_block + 1
    blocks = get_top_blocks(document.scores.date, MAX_DATELINE_BLOCKS, 0.3)
    nearby_blocks = enumerate(texts[start : start + TYPICAL_DATELINE_DISTANCE], start)
    return blocks + [
        block
        for block, text in nearby_blocks
        if block not in blocks and len(text) < 2 * EDGE_CHARS and _YEAR_PATTERN.search(text)
    ]


def select_unique_dateline(document: Document, geometry: PageGeometry) -> list[int]:
    """Return the date block near the headline as a list, or [] if similar blocks have dates too, as on a listing."""
    blocks = get_top_blocks(document.scores.date, 2, 0.7)
    if (
        len(blocks) != 1
        or document.scores.date[blocks[0]] < 0.85
        or abs(blocks[0] - geometry.headline_block) > TYPICAL_DATELINE_DISTANCE
    ):
        return []
    texts, templates = document.dom.block_texts, document.features.templates
    same_template_texts = (
        text for text, template in zip(texts, templates, strict=True) if template == templates[blocks[0]]
    )
    date_count = sum(len(text) < EDGE_CHARS and bool(_YEAR_PATTERN.search(text)) for text in same_template_texts)
    return blocks if date_count == 1 else []


def select_candidate_blocks(document: Document, geometry: PageGeometry) -> list[int]:
    """Return the blocks to scan on a page that declares no date, the most likely first."""
    texts, headline, last = document.dom.block_texts, geometry.headline_block, geometry.last_main_block
    blocks = get_top_blocks(document.scores.date, MAX_SCORED_BLOCKS, 0.05)
    nearby_blocks = {
        *range(headline - 3, headline + 8),
        *range(geometry.first_main_block - 3, geometry.first_main_block + 3),
        *range(last - 1, last + 5),
    }
    blocks_with_numbers = set(document.features.get_feature("numbers").nonzero()[0].tolist()).difference(blocks)
    blocks += sorted(nearby_blocks & blocks_with_numbers)
    note_blocks = sorted(blocks_with_numbers.intersection(range(last + 5, last + MAX_NOTE_DISTANCE)) - nearby_blocks)
    return blocks + [
        block
        for block in note_blocks
        if len(texts[block]) < 40
        and _YEAR_PATTERN.search(texts[block])
        and classify_label(texts[block]) == DateRole.PUBLISHED
    ]


def is_redundant_dateline(document: Document, blocks: list[int], declared: list[DateMention]) -> bool:
    """Return True if `blocks` can add nothing to the publication date in `declared`, so need not be scanned."""
    timestamps = [mention.timestamp for mention in declared if mention.role == DateRole.PUBLISHED]
    day = timestamps[0].day
    if any(timestamp.day != day for timestamp in timestamps):
        return False
    has_offset = any(timestamp.offset_minutes for timestamp in timestamps)
    has_modified = any(mention.role == DateRole.MODIFIED for mention in declared)
    published_sources = {mention.source for mention in declared if mention.role == DateRole.PUBLISHED}
    if has_offset and has_modified and {DateSource.META, DateSource.ARTICLE} <= published_sources:
        # Meta tags and JSON-LD agree, and supply both the offset and the modification time.
        return True
    for block in blocks:
        text = document.dom.block_texts[block][: 2 * EDGE_CHARS]
        numbers = [int(number[:5]) for number in _NUMBER_PATTERN.findall(text)]
        if day.day not in numbers or [number for number in numbers if number > 60] != [day.year]:
            return False
        # A time of day in the text or in an attribute may determine the publisher's offset.
        if not has_offset and (len(numbers) > 3 or ":" in text or _has_time_element(document.dom, block)):
            return False
        if not has_modified and classify_label(text) == DateRole.MODIFIED:
            return False
    return True


def _has_time_element(dom: Dom, block: int) -> bool:
    run_parents = dom.run_parents[dom.block_offsets[block] : dom.block_offsets[block + 1]]
    return not {"time", "abbr"}.isdisjoint(dom.tags[max(run_parents[0] - 1, 0) : max(run_parents) + 1])


def find_visible_mentions(
    document: Document, geometry: PageGeometry, blocks: list[int], scanner: DateScanner, *, is_exhaustive: bool
) -> list[DateMention]:
    """Return the dates in the text of `blocks` and in the attributes of the first two.

    If `is_exhaustive`, also read the <time> and <abbr> elements nearest to the headline.
    """
    if not blocks and not is_exhaustive:
        return []
    dom = document.dom
    mentions: list[DateMention] = []
    for block in sorted(blocks):
        mentions += _iter_text_mentions(document, geometry, block, scanner)
    nodes: set[int] = set()
    if is_exhaustive:
        # Microformats store a date in the title attribute of an <abbr>.
        time_nodes = [*dom.iter_nodes("time"), *islice(dom.iter_nodes("abbr"), MAX_TIME_ELEMENTS)]
        headline = dom.block_offsets[geometry.headline_block]
        nodes.update(sorted(time_nodes, key=lambda node: abs(dom.run_starts[node] - headline))[:MAX_TIME_ELEMENTS])
    for block in blocks[:2]:
        if document.scores.date[block] > 0.05:
            run_parents = dom.run_parents[dom.block_offsets[block] : dom.block_offsets[block + 1]][:12]
            nodes.update(run_parents, [max(dom.parents[run_parent], 0) for run_parent in run_parents])
    for node in sorted(nodes):
        if date_match := _find_attribute_date(document, node, scanner):
            block = dom.get_block_index(dom.run_starts[node])
            text_mention = next(
                (
                    mention
                    for mention in mentions
                    if mention.block == block and _is_node_or_parent(document, node, mention.location)
                ),
                None,
            )
            before = dom.text_runs[dom.run_starts[node] - 1][-30:] if dom.run_starts[node] else ""
            role = text_mention.role if text_mention else classify_label(f"{before} {dom.get_text(node)[:30]}")
            mentions.append(
                DateMention(date_match, DateSource.ATTRIBUTE, role or _classify_node(geometry, node), node, block)
            )
    return mentions


def _is_node_or_parent(document: Document, node: int, location: int | str) -> bool:
    return isinstance(location, int) and node in (location, document.dom.parents[location])


def _find_attribute_date(document: Document, node: int, scanner: DateScanner) -> DateMatch | None:
    for name, value in document.dom.elements[node].items():
        may_be_date = name in ("datetime", "content", "title") or (
            name[:5] == "data-" and classify_attribute_name(name) is not None
        )
        if (
            may_be_date
            and len(value) < 50
            and (date_match := scanner.parse_value(value))
            and date_match.format != DateFormat.NO_DAY
        ):
            return date_match
    return None


def _iter_text_mentions(
    document: Document, geometry: PageGeometry, block: int, scanner: DateScanner
) -> Iterator[DateMention]:
    dom = document.dom
    text = dom.block_texts[block]
    if len(text) > 2 * EDGE_CHARS:
        text = f"{text[:EDGE_CHARS].rpartition(' ')[0] or text[:EDGE_CHARS]} … {text[-EDGE_CHARS:]}"
    # Most numbers near a headline are counters.
    if len(text) > 11 and not _DATE_LIKE_PATTERN.search(text):
        return
    date_matches = scanner.find_dates(text)
    if (
        len(text) < 12
        and not is_comments_heading(text)
        and all(date_match.format in (DateFormat.NO_YEAR, DateFormat.NO_DAY) for date_match in date_matches)
    ):
        # A date badge has day, month and year in separate elements.
        start, end = dom.block_offsets[max(block - 1, 0)], dom.block_offsets[min(block + 3, len(dom.block_texts))]
        text_runs = dom.text_runs[start:end][:12]
        lines = [line if len(line) < 12 else ";" for line in map(str.strip, text_runs)]
        date_matches = [
            date_match for date_match in scanner.find_dates(" ".join(lines)) if date_match.format < DateFormat.NO_YEAR
        ][:1] or date_matches
    if not date_matches:
        return
    is_prose = len(text) > EDGE_CHARS * 0.75 and text.rstrip('"”’»」').endswith((".", "。", "!", "?", "।"))
    # Japanese and Chinese sites may write 2024年1月23日 更新.
    has_trailing_label = not text.isascii() and re.match(_TRAILING_LABEL_PATTERN, text[date_matches[-1].end :])
    previous_end = 0
    for date_match in date_matches[:4]:
        node = _find_containing_node(document, block, text[max(date_match.start, 0) : date_match.end])
        label = text[max(previous_end, date_match.start - 60) : max(date_match.start, 0)]
        if len(label) < 3 and not previous_end and block > 0 and len(previous_text := dom.block_texts[block - 1]) < 30:
            label = "" if _DIGIT_PATTERN.search(previous_text) else previous_text
        after = text[date_match.end : date_match.end + 24]
        if has_trailing_label:
            label = label_match[0] if (label_match := re.match(_TRAILING_LABEL_PATTERN, after)) else ""
        role = classify_label(label)
        # A dateline at the start of a paragraph is separated from its sentence, and a publication note is short.
        ends_sentence = after[:1] == "." and date_match.start > EDGE_CHARS / 2
        continues_sentence = is_prose and (ends_sentence or bool(re.match(_SENTENCE_CONTINUATION_PATTERN, after)))
        is_in_sentence = continues_sentence and not (role and len(text) < 2 * EDGE_CHARS)
        yield DateMention(
            date_match, DateSource.TEXT, role or _classify_node(geometry, node), node, block, is_in_sentence
        )
        previous_end = date_match.end


def _find_containing_node(document: Document, block: int, text: str) -> int:
    """Return the node in `block` that contains the start of `text`."""
    dom, first = document.dom, document.dom.block_offsets[block]
    text_runs = range(first, min(dom.block_offsets[block + 1], first + 30))
    matching_runs = (text_run for part in (text, text[:4]) for text_run in text_runs if part in dom.text_runs[text_run])
    return dom.run_parents[next(matching_runs, first)]


def _classify_node(geometry: PageGeometry, node: int) -> DateRole:
    for levels in (1, 2):
        categories = geometry.get_categories(node, levels)
        if categories & CATEGORY_MASKS["published"]:
            return DateRole.PUBLISHED
        if categories & CATEGORY_MASKS["modified"]:
            # The hAtom microformat requires the class "updated", so many themes put it on their only date.
            is_hatom = re.search(_HATOM_CLASS_PATTERN, geometry.dom.class_names[node])
            return DateRole.UNLABELED if is_hatom else DateRole.MODIFIED
    return DateRole.UNLABELED
