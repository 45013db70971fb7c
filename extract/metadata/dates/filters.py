"""Filters that exclude date mentions by position and label before ranking."""

import re
from datetime import date
from itertools import islice

from _byline.extract.comments.grouping import COMMENT_THRESHOLD
from _byline.extract.document import COMMENT, Document
from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry
from _byline.extract.html.tags import HEADINGS
from _byline.extract.metadata.dates.mentions import DateMention, DateRole, DateSource
from _byline.extract.metadata.dates.scanner import DateFormat

# Maximum distance in blocks from a headline to its dateline. Share buttons and a caption may be between them.
MAX_DATELINE_DISTANCE = 12
# Most datelines are within this distance.
TYPICAL_DATELINE_DISTANCE = 4
# This many links between a date and the headline below it indicate the site's menu.
MIN_MENU_LINKS = 4
# Longer than the name of an author or a section.
MIN_HEADLINE_CHARS = 24
# A teaser has a headline, a date, and optionally a label, an author and one or two sentences.
MAX_TEASER_TEXT_RUNS = 8
# A phrase such as "originally published" within NOTE_PREFIX_CHARS excludes all later days. Within MAX_NOTE_CHARS, it
# only attributes the date to the page.
NOTE_PREFIX_CHARS, MAX_NOTE_CHARS = 32, 200

_OTHER_CONTENT_MASK = CATEGORY_MASKS["comment"] | CATEGORY_MASKS["related"] | CATEGORY_MASKS["aside"]
_FIRST_PUBLISHED_PATTERN = "first pub|original|erstmals|erstver|ursprünglich|zuerst|initialement|впервые|首发|初出"
# The text of a blog's archive link to a month or a week.
_DATE_RANGE_PATTERN = r"[\d./-]{8,10} [-–] [\d./-]{8,10}"
_LEGAL_PHRASES = ("copyright", "rights reserved", "privacy policy", "terms ", "site last", "rechte vorbehalten")


def is_dateline(document: Document, geometry: PageGeometry, block: int) -> bool:
    """Return True if `block` is near the headline and very likely contains the page's date."""
    min_score = 0.15 if block == geometry.headline_block + 1 else 0.5
    return (
        abs(block - geometry.headline_block) <= MAX_DATELINE_DISTANCE and document.scores.date.item(block) > min_score
    )


def is_page_date(document: Document, geometry: PageGeometry, mention: DateMention) -> bool:
    """Return True if `mention` may be the date of the page, and not of a comment, teaser, caption or template."""
    node, block = mention.location, mention.block
    if isinstance(node, str):
        return True
    if mention.role == DateRole.UNRELATED or mention.is_in_sentence:
        return False
    if geometry.dom.tags[node] == "a" and re.fullmatch(_DATE_RANGE_PATTERN, geometry.dom.block_texts[block]):
        return False
    if _is_adjacent_dateline(document, geometry, block, node):
        return True
    if _is_in_caption(geometry, mention, node):
        return False
    if block > geometry.headline_block and document.scores.labels.item(block, COMMENT) > 0.5:
        return False
    if block < geometry.headline_block:
        is_far_above = block < min(geometry.headline_block - TYPICAL_DATELINE_DISTANCE, geometry.first_main_block)
        return not (
            (is_far_above and _is_in_teaser(document, geometry, mention, node))
            or _is_in_masthead(document, geometry, node, block)
            or _is_in_headline_link(geometry, mention, node)
        )
    if block == geometry.headline_block:
        return geometry.dom.tags[node] not in HEADINGS or not _is_unlabeled(geometry, mention, node)
    if block <= geometry.headline_block + TYPICAL_DATELINE_DISTANCE and block <= geometry.last_main_block:
        return True
    if block >= geometry.last_main_block - 1 and _is_in_footer(document, geometry, mention, node):
        return False
    if block <= geometry.last_main_block:
        return not _is_in_body_structure(geometry, mention, node)
    return not _is_in_comment_or_teaser(document, geometry, mention, node)


def _is_adjacent_dateline(document: Document, geometry: PageGeometry, block: int, node: int) -> bool:
    """Return True if `block` is the page's most likely date, and is next to the headline or a <time> after the text."""
    scores = document.scores.date
    if block != scores.argmax():
        return False
    if 0 < block - geometry.headline_block <= TYPICAL_DATELINE_DISTANCE:
        return scores.item(block) > 0.9 and document.scores.labels.item(block, COMMENT) < 0.5
    return (
        0 < block - geometry.last_main_block <= TYPICAL_DATELINE_DISTANCE
        and scores.item(block) > 0.3
        and geometry.dom.tags[node] == "time"
        and not geometry.get_ancestor_categories(node) & _OTHER_CONTENT_MASK
        and (document.features.templates == document.features.templates[block]).sum() == 1
    )


def _is_unlabeled(geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if neither a label nor date markup describes `mention`."""
    return mention.role == DateRole.UNLABELED and not geometry.get_categories(node, 2) & CATEGORY_MASKS["date"]


def _is_in_caption(geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    if mention.role != DateRole.UNLABELED or not geometry.get_categories(node, 3) & CATEGORY_MASKS["caption"]:
        return False
    if mention.block > geometry.first_main_block:
        # The class "credit" is also used for bylines.
        return (
            bool(geometry.get_categories(node, 4) & (CATEGORY_MASKS["figure"] | CATEGORY_MASKS["media"]))
            or not geometry.get_categories(node) & CATEGORY_MASKS["date"]
        )
    # Some templates put the dateline in the caption of an image above the headline.
    return _is_unlabeled(geometry, mention, node) and not (
        mention.block == geometry.headline_block - 1 and mention.match.start <= 0
    )


def _is_in_article(geometry: PageGeometry, node: int) -> bool:
    """Return True if `node` is inside `geometry.article_node`, and that is under 90% of the page."""
    dom, article_node = geometry.dom, geometry.article_node
    start, end = dom.run_starts[article_node], dom.run_ends[article_node]
    return start <= dom.run_starts[node] < end and end - start < 0.9 * len(dom.text_runs)


def _is_in_masthead(document: Document, geometry: PageGeometry, node: int, block: int) -> bool:
    headline, article_node, dom = geometry.headline_block, geometry.article_node, geometry.dom
    if 0 < geometry.first_main_block <= block or _is_in_article(geometry, node) or document.scores.author[block] > 0.5:
        return False
    # A side column may have the post's date and author before the headline.
    if document.scores.date[block] > 0.9 and document.scores.author[block : block + 3].max() > 0.5:
        return False
    categories = geometry.get_ancestor_categories(node)
    if categories & CATEGORY_MASKS["article"] or geometry.find_common_ancestor(node, headline)[0] > article_node:
        return False
    # A blog's "date-header" element is directly above the post title.
    is_in_header = categories & CATEGORY_MASKS["header"] and (
        block < headline - 1 or not geometry.get_categories(node, 2) & CATEGORY_MASKS["header"]
    )
    is_outside = dom.run_starts[node] < dom.run_starts[article_node]
    is_above_menu = is_outside and document.features.get_feature("links")[block + 1 : headline].sum() >= MIN_MENU_LINKS
    return bool(
        categories & (CATEGORY_MASKS["masthead"] | CATEGORY_MASKS["navigation"]) or is_in_header or is_above_menu
    )


def _is_in_headline_link(geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if `mention` is part of the linked headline of another article, as in a ticker."""
    dom, date_match = geometry.dom, mention.match
    is_link = dom.tags[node] == "a" and date_match.end > 0
    return (
        is_link
        and len(dom.text_runs[dom.run_starts[node]].strip()) - (date_match.end - date_match.start) > MIN_HEADLINE_CHARS
    )


def _is_in_footer(document: Document, geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if `mention` is in the site footer, which some templates put in the content column."""
    dom, block, categories = geometry.dom, mention.block, geometry.get_ancestor_categories(node)
    if mention.role != DateRole.PUBLISHED and _is_legal_text(dom.block_texts[block]):
        return True
    if categories & CATEGORY_MASKS["article"] or block <= geometry.last_main_block:
        return False
    # The <footer> of an <article> describes that article.
    if dom.find_ancestor(node, "article") is not None:
        return False
    if not _is_in_article(geometry, node):
        is_legal = document.features.get_feature("legal_words")[block] > 1 or _is_legal_text(dom.block_texts[block - 1])
        return bool(categories & CATEGORY_MASKS["footer"] or is_legal)
    return bool(categories & CATEGORY_MASKS["footer"]) and (
        mention.role == DateRole.MODIFIED or _is_unlabeled(geometry, mention, node)
    )


def _is_legal_text(text: str) -> bool:
    return any(map(text[:200].lower().__contains__, _LEGAL_PHRASES))


def _is_in_body_structure(geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if `mention` is unlabeled and in a table, list, subheading or quotation of the main text."""
    if geometry.get_main_ratio_before(mention.block) <= 0.1 or not _is_unlabeled(geometry, mention, node):
        return False
    dom = geometry.dom
    tags = [dom.tags[ancestor] for ancestor in islice(dom.iter_ancestors(node), 3)]
    is_subheading = tags[0] in HEADINGS and mention.block < geometry.last_main_block
    return (
        bool(geometry.get_ancestor_categories(node) & CATEGORY_MASKS["list"]) or "blockquote" in tags or is_subheading
    )


def _is_in_comment_or_teaser(document: Document, geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if `mention`, which is below the main text, belongs to a comment or to another article."""
    block, categories = mention.block, geometry.get_ancestor_categories(node)
    if block <= geometry.headline_block + TYPICAL_DATELINE_DISTANCE:
        return False
    if categories & CATEGORY_MASKS["comment"] or document.scores.labels[block, COMMENT] > COMMENT_THRESHOLD:
        return True
    is_in_sidebar = categories & (CATEGORY_MASKS["aside"] | CATEGORY_MASKS["related"])
    if is_in_sidebar and categories & (CATEGORY_MASKS["list"] | CATEGORY_MASKS["link"]):
        return True
    if (
        mention.role == DateRole.UNLABELED
        and categories & CATEGORY_MASKS["list"]
        and not _is_in_article(geometry, node)
        and not categories & CATEGORY_MASKS["byline"]
    ):
        return True
    return _is_in_teaser(document, geometry, mention, node)


def _is_in_teaser(document: Document, geometry: PageGeometry, mention: DateMention, node: int) -> bool:
    """Return True if a link to another article is in the block of `mention`, or precedes it in a small container."""
    dom, block = geometry.dom, mention.block
    start = dom.block_offsets[block]
    container, _ = geometry.find_common_ancestor(node, max(block - 1, 0))
    is_outside_content = (
        dom.run_starts[container] >= dom.block_offsets[geometry.last_main_block + 1]
        or dom.run_ends[container] <= dom.block_offsets[geometry.headline_block]
    )
    if is_outside_content and dom.run_ends[container] - dom.run_starts[container] <= MAX_TEASER_TEXT_RUNS:
        start = dom.run_starts[container]
    elif mention.role != DateRole.UNLABELED:
        return False
    for text_run in range(start, dom.block_offsets[block + 1])[:MAX_TEASER_TEXT_RUNS]:
        text, parent = dom.text_runs[text_run].strip(), dom.run_parents[text_run]
        if (
            len(text) >= MIN_HEADLINE_CHARS
            and parent != node
            and "a" in (dom.tags[parent], dom.tags[dom.parents[parent]])
        ):
            # A list of recent articles may include the current one, and a byline is also a link.
            is_name = (
                document.scores.author[dom.get_block_index(text_run)] >= 0.3 and sum(map(str.islower, text.split())) < 3
            )
            return text != dom.block_texts[geometry.headline_block] and not is_name
    return False


def find_modification_days(document: Document, geometry: PageGeometry, mentions: list[DateMention]) -> set[date]:
    """Return the days to exclude as modification dates, given that `mentions` also has a publication date."""
    full_dates = [mention for mention in mentions if mention.match.format != DateFormat.NO_DAY]
    modified_days = {mention.day for mention in full_dates if mention.role == DateRole.MODIFIED}
    modified_only_days = modified_days - {mention.day for mention in full_dates if mention.role != DateRole.MODIFIED}
    published = [
        mention
        for mention in full_dates
        if mention.role == DateRole.PUBLISHED and _is_page_publication(document, geometry, mention)
    ]
    if not published:
        # An "Updated" date, with an earlier unlabeled date in the dateline or on its own line after the text.
        unlabeled_days = [
            mention.day
            for mention in full_dates
            if mention.role == DateRole.UNLABELED and _is_standalone(document, geometry, mention)
        ]
        return {day for day in modified_only_days if day > min(unlabeled_days)} if unlabeled_days else set()
    earliest = min(published, key=lambda mention: mention.day)
    day = earliest.day
    if earliest.block >= 0 and _has_first_published_phrase(document, earliest.block, NOTE_PREFIX_CHARS):
        return {mention.day for mention in full_dates if mention.day > day}
    # A template may display the modification date in an element with the class "published".
    published_days = {mention.day for mention in published if mention.block < 0 or earliest.block >= 0}
    return modified_only_days | {other for other in modified_days - published_days if other > day}


def _is_standalone(document: Document, geometry: PageGeometry, mention: DateMention) -> bool:
    block, date_match = mention.block, mention.match
    if block < 0:
        return False
    fills_block = len(document.dom.block_texts[block]) - (date_match.end - date_match.start) < MIN_HEADLINE_CHARS
    is_near = (
        0 < block - geometry.headline_block <= TYPICAL_DATELINE_DISTANCE or 0 <= block - geometry.last_main_block <= 1
    )
    return (fills_block and is_near) or is_dateline(document, geometry, block)


def _is_page_publication(document: Document, geometry: PageGeometry, mention: DateMention) -> bool:
    """Return True if the published date `mention` refers to the page, and not to an item in a list of sources."""
    if mention.block < 0:
        return mention.source != DateSource.SCRIPT
    is_in_header = geometry.headline_block < mention.block < geometry.first_main_block
    if is_in_header or _is_standalone(document, geometry, mention):
        return True
    return _has_first_published_phrase(document, mention.block, MAX_NOTE_CHARS)


def _has_first_published_phrase(document: Document, block: int, max_chars: int) -> bool:
    texts = document.dom.block_texts
    label = texts[block - 1] if block and texts[block - 1].endswith(":") else ""
    return bool(re.search(_FIRST_PUBLISHED_PATTERN, f"{label[-max_chars:]} {texts[block][:max_chars]}".lower()))
