"""Select the short text spans of a page that may contain a byline."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from _byline.extract.authors.keywords import (
    AGENCIES,
    AUTHOR_LABELS,
    COMBINING_MARKS,
    JOB_TITLES,
    OTHER_ROLE_LABELS,
    SOURCE_LABELS,
    TRAILING_AUTHOR_LABELS,
    UNSPACED_CHARS,
    UNSPACED_LANGUAGES,
    KeywordSet,
    has_unspaced,
    is_unspaced,
)
from _byline.extract.document import MAIN, Document
from _byline.extract.html.dom import Dom
from _byline.extract.page import ARTICLE_KIND_INDEX

# Select the top blocks by author score that exceed both _MIN_SCORE and _MIN_SCORE_RATIO times the highest score.
_MAX_BLOCKS = 5
_MIN_SCORE, _MIN_SCORE_RATIO = 0.015, 0.05
# Co-authors often have one block each, all with high scores, so more blocks are selected above _CONFIDENT_SCORE.
_MAX_CONFIDENT_BLOCKS = 24
_CONFIDENT_SCORE = 0.5
# Below these scores, the text must also look like a credit. Of 700 such paragraphs, 4 started with an author.
_SHORT_BLOCK_THRESHOLD, _LONG_BLOCK_THRESHOLD = 0.1, 0.3
# If a byline scores higher, the corpus has almost no further authors in low-scoring blocks without a keyword.
_CLEAR_BYLINE_SCORE = 0.6
# On pages below this article probability, 1 of 400 names in blocks below _MIN_NON_ARTICLE_SCORE was an author.
_MIN_ARTICLE_PROBABILITY, _MIN_NON_ARTICLE_SCORE = 0.3, 0.15
# Block counts below the headline and around the end of the text, in which a keyword is sufficient at any score.
_BLOCKS_BELOW_TITLE, _NEARBY_BLOCKS = 7, 4
_MAX_SIDEBAR_BLOCKS = 16
# Longer blocks are read only at their head and tail. A character in an unspaced script counts as _UNSPACED_WIDTH.
_MAX_WHOLE_BLOCK_CHARS, _HEAD_CHARS, _TAIL_CHARS = 150, 90, 60
_UNSPACED_WIDTH = 3
_MAX_LABEL_CHARS = 28
# A line with one of these prefixes has its own label, so the previous block is not prepended.
_LABEL_PREFIXES = tuple(f"{word.title()} " for word in AUTHOR_LABELS.words if word.isascii())
_SIGNATURE = re.compile(r"[)）】》\]/]\W{0,2}$|[.!?] [-–—]{1,2} ?\w[^.!?]{3,30}$")
_BYLINE_KEYWORDS = KeywordSet(
    " ".join(AUTHOR_LABELS.words | TRAILING_AUTHOR_LABELS.words)
    + " reportage reportagem reportaje corrispondente inviato inviata"
)
_DATELINE = re.compile(r".{0,27}?[(（【〔\[]|\w[\w ]{1,15} [-–—] \w[\w ]{4,30}(?: [-–—] |:)")
# A byline without a label in an unspaced script. This pattern and the next two are compiled on first use.
_UNLABELED_NAMES = r"[^ 、／·]{2,4}(?:[ 、／·][^ 、／·]{1,4}){0,3}"
# Chinese, Japanese and Korean bylines are often inside a paragraph, which the block classifier labels as main text.
_INLINE_KEYWORD = r"[记記]者|通[讯訊][员員]|实习生|作者|文[/／＝｜丨]|報導|发表于|기자|특파원"
_BRACKETED_KEYWORD = r"[(（【〔].{0,6}[记記]者"
_MAX_INLINE_KEYWORD_BLOCKS = 6
# An element with such a class name continues the name in the previous element.
_FAMILY_NAME = re.compile("(?:amily|ast|ur)[-_]?[nN]ame")


class _BlockSpan(NamedTuple):
    """A character range of a block, and the label from the previous block, if any."""

    block: int
    start: int
    end: int
    label: str = ""


@dataclass(slots=True)
class CreditLine:
    """A short text that may credit an author, split into words."""

    text: str
    # The offsets in `text` at which the containing element changes, and the DOM node for each offset.
    element_offsets: list[int] = field(default_factory=lambda: [0])
    nodes: list[int] = field(default_factory=list)
    # The index of the source block, or -1 for a declared credit.
    block: int = -1
    # The offset of the block's own text. A label from the previous block, such as "Reviewed by", precedes it.
    content_start: int = 0
    word_spans: list[tuple[int, int]] = field(init=False)

    def __post_init__(self) -> None:
        ends = [*self.element_offsets[1:], len(self.text)]
        text = self.text
        find_words = _compile_word_pattern(UNSPACED_CHARS if has_unspaced(text) else "").finditer
        self.word_spans = [
            word.span()
            for start, end in zip(self.element_offsets, ends, strict=True)
            for word in find_words(text, start, end)
        ]

    def get_node_at(self, offset: int) -> int:
        """Return the DOM node that contains the character at `offset`."""
        return self.nodes[bisect_right(self.element_offsets, offset) - 1]


@cache
def _compile_word_pattern(single_char_words: str) -> re.Pattern[str]:
    """Compile a pattern for a number, date, word or symbol. Each of `single_char_words` matches as one word."""
    return re.compile(
        rf"\d[\d:./-]{{0,20}}(?<=\d)(?![A-Za-z\d])|(?:[^\W{single_char_words}]+|[{COMBINING_MARKS}\xad])++|\S"
    )


class PageLandmarks(NamedTuple):
    """Block indexes of the headline, the start and end of the main text, and the most likely byline."""

    title_block: int
    first_text_block: int
    last_text_block: int
    byline_block: int

    @property
    def blocks_below_title(self) -> range:
        """The block range that contains most bylines."""
        return range(self.title_block + 1, self.title_block + 1 + _NEARBY_BLOCKS)


def find_landmarks(document: Document) -> PageLandmarks:
    """Return the landmarks of `document`, based on its block scores."""
    scores = document.scores
    title, main_blocks = int(scores.title.argmax()), (scores.labels[:, MAIN] > 0.5).nonzero()[0]
    first, last = (main_blocks.item(0), main_blocks.item(-1)) if len(main_blocks) else (title, title)
    return PageLandmarks(title, first, last, int(scores.author.argmax()))


def select_byline_lines(document: Document, landmarks: PageLandmarks) -> list[CreditLine]:
    """Return the lines of `document` to search for names, in document order."""
    texts, scores, best_block = document.dom.block_texts, document.scores.author, landmarks.byline_block
    get_score = scores.item
    is_unspaced_page = document.language in UNSPACED_LANGUAGES
    is_article = is_unspaced_page or document.scores.kinds.item(ARTICLE_KIND_INDEX) > _MIN_ARTICLE_PROBABILITY
    min_score = max(_MIN_SCORE, _MIN_SCORE_RATIO * get_score(best_block)) if is_article else _MIN_NON_ARTICLE_SCORE
    likely_blocks = (scores > min_score).nonzero()[0].tolist()
    likely_blocks.sort(key=get_score, reverse=True)
    selected_blocks = likely_blocks[:_MAX_BLOCKS] + [
        index for index in likely_blocks[_MAX_BLOCKS:_MAX_CONFIDENT_BLOCKS] if get_score(index) > _CONFIDENT_SCORE
    ]
    has_clear_byline = get_score(best_block) > _CLEAR_BYLINE_SCORE and not (
        is_unspaced_page or OTHER_ROLE_LABELS.matches_text(texts[best_block])
    )
    nearby_blocks: set[int] = set()
    if is_article:
        boundary_blocks = {landmarks.first_text_block, landmarks.last_text_block, landmarks.last_text_block + 1}
        nearby_blocks = boundary_blocks if has_clear_byline else _find_typical_byline_blocks(document, landmarks)
    spans_by_text: dict[str, _BlockSpan] = {}
    # Responsive layouts and teasers often duplicate a byline. Prefer the copy below the headline.
    below_title_by_text = {
        texts[block]: block for block in reversed(landmarks.blocks_below_title) if block < len(texts)
    }
    score_by_block = {
        below_title_by_text.get(texts[block], block): get_score(block) for block in reversed(selected_blocks)
    }
    for block in [*reversed(score_by_block), *sorted(nearby_blocks.difference(score_by_block))]:
        if 0 <= block < len(texts):
            score = score_by_block.get(block, 0)
            previous_text = texts[block - 1] if block not in (0, landmarks.title_block + 1) else ""
            for span in _select_block_spans(texts[block], block, previous_text, score, has_clear_byline):
                spans_by_text.setdefault(span.label + texts[block][span.start : span.end], span)
    return [_build_line(document.dom, *span) for span in sorted(spans_by_text.values())]


def _find_typical_byline_blocks(document: Document, landmarks: PageLandmarks) -> set[int]:
    """Return the blocks at typical byline positions, to be inspected even if their author score is low."""
    texts, (title, first, last, _) = document.dom.block_texts, landmarks
    nearby_blocks = {
        *range(title - 1, title + _BLOCKS_BELOW_TITLE),
        first - 1,
        first,
        first + 1,
        *range(last - 1, last + _NEARBY_BLOCKS),
    }
    if document.language in UNSPACED_LANGUAGES:
        search_range = range(
            max(min(title, first) - _NEARBY_BLOCKS, 0), min(max(title, last) + 2 * _NEARBY_BLOCKS, len(texts))
        )
        keyword_blocks = [block for block in search_range if re.search(_INLINE_KEYWORD, texts[block])]
        nearby_blocks.update(keyword_blocks[: _MAX_INLINE_KEYWORD_BLOCKS - 2], keyword_blocks[-2:])
    # A sidebar can be far from the main text, so select its blocks by score and keyword.
    top_blocks = document.scores.author.argsort()[: -_MAX_SIDEBAR_BLOCKS - 1 : -1].tolist()
    return nearby_blocks.union(
        [block for block in top_blocks if len(texts[block]) < _TAIL_CHARS and _has_byline_keyword(texts[block])]
    )


def _select_block_spans(
    text: str, block: int, previous_text: str, score: float, has_clear_byline: bool
) -> list[_BlockSpan]:
    """Return the spans of the block's `text` to search. `score` is 0 for a block selected only by position."""
    char_width = _UNSPACED_WIDTH if has_unspaced(text[:_MAX_LABEL_CHARS]) else 1
    is_likely = score > (
        0 if char_width > 1 else _LONG_BLOCK_THRESHOLD if len(text) > _TAIL_CHARS else _SHORT_BLOCK_THRESHOLD
    )
    is_list = score > 0 and len(text) < 4 * _MAX_WHOLE_BLOCK_CHARS and text.count(",") * 30 > len(text)
    if len(text) * char_width <= _MAX_WHOLE_BLOCK_CHARS or is_list:
        label = (
            previous_text
            if len(previous_text) <= _MAX_LABEL_CHARS
            and _is_label(previous_text)
            and not text.startswith(_LABEL_PREFIXES)
            else ""
        )
        if is_likely or label or _has_byline_keyword(text) or (not has_clear_byline and _may_be_credit(text, score)):
            return [_BlockSpan(block, 0, len(text), label)]
        return []
    head_end = (_HEAD_CHARS + 10 * char_width) // char_width
    tail_start = len(text) - (_TAIL_CHARS + 5 * char_width) // char_width
    spans = []
    prefix = (
        text[:head_end] if char_width > 1 else " ".join(text[:_TAIL_CHARS].split(" ")[: 1 if has_clear_byline else 3])
    )
    if (
        (is_likely and not has_clear_byline)
        or _has_byline_keyword(prefix)
        or (not has_clear_byline and _starts_with_dateline(text))
    ):
        spans.append(
            _BlockSpan(block, 0, max(text.rfind(" ", 0, head_end), head_end - _MAX_LABEL_CHARS // char_width**2))
        )
    if char_width > 1 and (credit := re.search(_BRACKETED_KEYWORD, text[head_end:tail_start])):
        spans.append(_BlockSpan(block, head_end + credit.start(), 2 * head_end + credit.start()))
    if (not has_clear_byline and _SIGNATURE.search(text, tail_start)) or (
        (score or char_width > 1) and _has_byline_keyword(text[tail_start:])
    ):
        start = tail_start if char_width > 1 else text.find(" ", tail_start - 1, tail_start + 20) + 1 or tail_start
        # An agency signature lists reporters, writers and editors in one pair of parentheses.
        if text.endswith(")") and (bracket := text.rfind("(", -2 * _MAX_WHOLE_BLOCK_CHARS // char_width)) >= 0:
            start = min(start, bracket)
        spans.append(_BlockSpan(block, start, len(text)))
    return spans


def _may_be_credit(text: str, score: float) -> bool:
    """Return True if `text`, a short block with no keyword and a low `score`, may still be a credit."""
    if (score and len(text) < _HEAD_CHARS) or _SIGNATURE.search(text) or _starts_with_dateline(text):
        return True
    if is_unspaced(text):
        return bool(re.fullmatch(_UNLABELED_NAMES, text))
    if len(text) > _TAIL_CHARS:
        return False
    if SOURCE_LABELS.matches_text(text):
        return True
    # In scripts with letter case, most words of a name are capitalized.
    words = text.split(" ")
    return (
        2 * sum(map(str.islower, words)) < len(words) > 1
        or AGENCIES.matches_text(text)
        or JOB_TITLES.matches_text(text)
    )


def _starts_with_dateline(text: str) -> bool:
    is_uppercase_location = text[:4].isupper() and "," in text[:_MAX_LABEL_CHARS]
    return len(text) > _MAX_LABEL_CHARS and (is_uppercase_location or bool(_DATELINE.match(text)))


def _has_byline_keyword(text: str) -> bool:
    return _BYLINE_KEYWORDS.matches_text(text)


def _is_label(text: str) -> bool:
    """Return True if `text` ends with a role label that applies to the name in the next block."""
    last_word = "" if "|" in text else text.rpartition(" ")[2]
    return (AUTHOR_LABELS.matches_text(last_word) or OTHER_ROLE_LABELS.matches_text(last_word)) and (
        len(last_word) < 6 or not has_unspaced(last_word)
    )


def _build_line(dom: Dom, block: int, start: int, end: int, label: str) -> CreditLine:
    """Return the line for characters `start` to `end` of `block`, prefixed with `label`, with element offsets."""
    text, first_run = dom.block_texts[block], dom.block_offsets[block]
    content_start = len(label) + 1 if label else 0
    element_offsets, nodes = [content_start], [dom.run_parents[first_run]]
    position = 0
    for run_index in range(first_run, dom.block_offsets[block + 1]):
        position += text.startswith(" ", position)
        if position >= end:
            break
        if position <= start:
            nodes[0] = dom.run_parents[run_index]
        elif not _FAMILY_NAME.search(dom.class_names[dom.run_parents[run_index]]):
            element_offsets.append(position - start + content_start)
            nodes.append(dom.run_parents[run_index])
        position += len(" ".join(dom.text_runs[run_index].split()))
    if label:
        return CreditLine(
            f"{label} {text[start:end]}",
            [0, *element_offsets],
            [dom.run_parents[first_run - 1], *nodes],
            block,
            content_start,
        )
    return CreditLine(text[start:end], element_offsets, nodes, block)
