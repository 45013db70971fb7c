"""Features of the position and markup of a candidate's best visible mention."""

import re
from bisect import bisect_right

from _byline.extract.authors.class_groups import CLASS_GROUP_BITS, get_class_group_bits
from _byline.extract.authors.features.columns import POSITION_FEATURES
from _byline.extract.authors.features.page import PageContext
from _byline.extract.authors.keywords import AGENCIES, OTHER_WORK_WORDS, SOURCE_LABELS, is_unspaced
from _byline.extract.authors.mentions import NameMention
from _byline.extract.comments.detection import is_comments_heading
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HEADINGS
from _byline.extract.inference.ranking import FeatureRow

PROFILE_LINK = re.compile(r"auth?or|auteur|people|profil|staff|/by/|contribut|writer|user|member|team|journalist|redak")
# The number of ancestor elements whose tags and class names are inspected.
_MAX_ANCESTORS = 5
_MIN_HEADLINE_CHARS = 18
# A teaser is a headline with at most a section, a summary, a date and a byline.
_MAX_TEASER_BLOCKS = 5
_MAX_DISTANCE = 999
_OPENING_BRACKETS, _CLOSING_BRACKETS = tuple("(（【〔[《"), tuple(")）】〕]》")
# A signature follows the last sentence after a bracket or a dash.
_SIGNATURE_START = re.compile(r"[.。!?”] ?[-–—(（【《]{1,2} ?$")

_ANCESTOR_FEATURES = [(f"within_{name}", bit) for name, bit in CLASS_GROUP_BITS.items()]
_NOT_VISIBLE: FeatureRow = dict.fromkeys(POSITION_FEATURES, 0.0) | {
    "from_title": -_MAX_DISTANCE,
    "from_text_start": -_MAX_DISTANCE,
}


def get_position_features(page: PageContext, mention: NameMention | None) -> FeatureRow:
    """Return the POSITION_FEATURES of `mention`, or constant defaults if it is None."""
    if mention is None:
        return _NOT_VISIBLE
    dom, scores, line = page.document.dom, page.document.scores, mention.line
    block, before, after = line.block, line.text[: mention.start], line.text[mention.end :]
    title_run = dom.block_offsets[page.landmarks.title_block]
    bits = distance = 0
    href, node = None, mention.node
    # Stop at an ancestor that also contains the headline: its class names do not describe the name.
    while (
        distance < _MAX_ANCESTORS and node and not (distance and dom.run_starts[node] <= title_run < dom.run_ends[node])
    ):
        bits |= get_class_group_bits(dom.tags[node], dom.class_names[node]) & (
            ~0 if distance < 2 else ~CLASS_GROUP_BITS["other_role"]
        )
        if dom.tags[node] == "a":
            href = dom.elements[node].get("href", "")[:200].lower()
        node, distance = dom.parents[node], distance + 1
    _, main, byline, comment = scores.labels[block].tolist()
    ends_element = (
        mention.end == len(line.text) or mention.end in line.element_offsets or mention.end + 1 in line.element_offsets
    )
    is_profile = bool(href and PROFILE_LINK.search(href))
    link_block = _find_linked_headline(page, block)
    is_in_teaser = link_block is not None and _is_teaser(dom, link_block, block)
    is_labeled = mention.role == "author"
    row: FeatureRow = {
        "block_author": scores.author.item(block),
        "block_byline": byline,
        "block_main": main,
        "block_comment": comment,
        "block_title": scores.title.item(block),
        "block_date": scores.date.item(block),
        # Signed distances in blocks.
        "from_title": block - page.landmarks.title_block,
        "from_text_start": block - page.landmarks.first_text_block,
        "from_text_end": block - page.landmarks.last_text_block,
        "block_chars": len(dom.block_texts[block]),
        # Word counts before and after the name.
        "offset": mention.first_word,
        "rest": len(line.word_spans) - mention.last_word - 1,
        "whole_element": ends_element + (mention.start in line.element_offsets) / 2,
        "is_link": href is not None,
        "profile_link": is_profile,
        # The name has an author label such as "By".
        "cued": is_labeled,
        "opens_line": is_labeled
        and mention.first_word <= 3
        and dom.block_texts[block].startswith(line.text[line.content_start : mention.end]),
        "other_role": mention.role in ("other", "owner"),
        # The number of lowercase words in the line.
        "in_prose": sum(map(str.islower, line.text.split(" "))),
        # The separator from the previous name; see `mentions.NO_SEPARATOR`.
        "joint": mention.separator,
        "under_link": link_block is not None,
        "in_teaser": is_in_teaser,
        # Above the text, a linked section name and the byline also look like a teaser.
        "in_later_teaser": is_in_teaser and block > page.landmarks.last_text_block,
        "in_headline": href is not None and not is_profile and _is_in_headline(mention),
        "in_comments": comment > 0.5
        or (block > page.landmarks.first_text_block + 1 and _starts_comment(dom, mention, bits)),
        "in_brackets": any(map(before.__contains__, _OPENING_BRACKETS)),
        "bracketed": before.endswith(_OPENING_BRACKETS) and after.startswith(_CLOSING_BRACKETS),
        "after_sentence": bool(_SIGNATURE_START.search(before[-6:])),
        "source_label": SOURCE_LABELS.matches_text(before[-12:]),
        # As in "Oslo, 4 May — Agency, Ann Roe." and "Ann Roe/Agency".
        "after_agency": AGENCIES.matches_text(before),
        "before_agency": AGENCIES.matches_text(after[:30]),
        # As in "A report by Ann Roe".
        "cites_work": OTHER_WORK_WORDS.matches_text(before),
        "in_subheading": dom.tags[dom.get_container(block)] in HEADINGS,
        "date_nearby": max(scores.date[max(block - 2, 0) : block + 3].tolist()),
        "depth": distance,
        "line_author": mention.author_probability,
        "line_wholeness": mention.boundary_probability,
        "line_other": mention.other_role_probability,
    }
    for name, bit in _ANCESTOR_FEATURES:
        row[name] = bits & bit > 0
    return row


def _starts_comment(dom: Dom, mention: NameMention, bits: int) -> bool:
    """Return True if `bits` has the comment class group or `mention` directly follows a comments heading.

    This detects comments that are too short for the block classifier.
    """
    previous_text = dom.block_texts[mention.line.block - 1]
    follows_heading = mention.role != "author" and is_comments_heading(previous_text)
    return bool(bits & CLASS_GROUP_BITS["comment"] or follows_heading)


def _find_linked_headline(page: PageContext, block: int) -> int | None:
    """Return the index of a headline-length link within two blocks before `block`, as in a teaser, or None."""
    texts, link_chars = page.document.dom.block_texts, page.document.features.get_feature("link_chars")
    for previous_block in range(
        block - 1, max(block - 3, page.landmarks.title_block if block > page.landmarks.title_block else -1), -1
    ):
        char_count = link_chars.item(previous_block)
        if char_count > 0.8 * len(texts[previous_block]) and _has_headline_length(texts[previous_block], char_count):
            return previous_block
    return None


def _is_in_headline(mention: NameMention) -> bool:
    """Return True if the other text in the element of `mention` is as long as a headline."""
    offsets = [*mention.line.element_offsets, len(mention.line.text)]
    element = bisect_right(offsets, mention.start)
    return _has_headline_length(mention.name, offsets[element] - offsets[element - 1] - len(mention.name))


def _has_headline_length(text: str, char_count: float) -> bool:
    return char_count * (3 if is_unspaced(text) else 1) > _MIN_HEADLINE_CHARS


def _is_teaser(dom: Dom, link_block: int, block: int) -> bool:
    """Return True if `link_block` and `block` share a small ancestor, and the link is not the end of a list."""
    node = dom.run_parents[dom.block_offsets[link_block]]
    while dom.run_ends[node] <= dom.block_offsets[block]:
        if dom.tags[node] in ("ul", "ol", "nav"):
            return False
        node = dom.parents[node]
    return len(dom.get_block_range(node)) <= _MAX_TEASER_BLOCKS
