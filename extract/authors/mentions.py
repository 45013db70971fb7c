"""Find name mentions from NER tags, from markup boundaries and from declared credits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from _byline.extract.authors.class_groups import CLASS_GROUP_BITS, get_class_group_bits
from _byline.extract.authors.declared import DeclaredCredit, get_declared_credits
from _byline.extract.authors.keywords import AGENCIES, AUTHOR_LABELS, CONJUNCTIONS, OTHER_ROLE_LABELS, is_unspaced
from _byline.extract.authors.lines import CreditLine, PageLandmarks, select_byline_lines
from _byline.extract.authors.names import (
    MAX_NAME_CHARS,
    clean_name,
    get_cached_name_key,
    parse_single_name,
    split_credit_parts,
)
from _byline.extract.authors.ner import ORG_INSIDE, ORG_START, PERSON_INSIDE, PERSON_START, LineTags, tag_lines
from _byline.extract.authors.roles import CreditRole, get_name_role
from _byline.extract.document import Document

# Separators between a name and the previous name, in ascending order of evidence that both are in one list.
NO_SEPARATOR, LONG_GAP, DIVIDER, SPACE, COMMA, CONJUNCTION = range(6)

_BYLINE_BITS = CLASS_GROUP_BITS["author"] | CLASS_GROUP_BITS["byline"]
# Above this block score, an element's whole text is proposed even if the NER model tagged no name in it.
_MIN_UNTAGGED_BLOCK_SCORE = 0.15
# Of 1,900 undeclared and unlabeled texts below this NER probability, 9 were authors.
MIN_AUTHOR_PROBABILITY = 0.03
_MAX_UNTAGGED_WORDS = 5
_MAX_AGENCY_LINE_WORDS = 4
# An agency in a dateline, or a signature after the last sentence of a Chinese or Japanese article.
_BRACKETED = re.compile(r"[(（【《]([^\W\d]{2,9})[)）】》]")
# A generational suffix that does not start a job title, or the rest of a word in katakana.
_NAME_SUFFIX = re.compile(r",? (?:Jr|Sr|III?)\b(?!\.? [A-Z][a-z]+(?:or|er|ent|st)\b)|(?<=[ァ-ヺー])[ァ-ヺー]+")
# The continuation of a host name, as in "oe24.at" and "www.example.org".
_HOSTNAME_CONTINUATION = re.compile(r"(?<=\w[.-])[a-z\d]")
# Attention cost is quadratic in the total word count of all lines. Real pages stay far below this limit.
_MAX_WORDS = 900


@dataclass(slots=True)
class NameMention:
    """One occurrence of a name in a line."""

    name: str
    key: str
    line: CreditLine
    # The character range in `line.text`, and the indexes of the first and last word.
    start: int
    end: int
    first_word: int
    last_word: int
    # The declaration that the line comes from, or None for visible text.
    credit: DeclaredCredit | None
    is_tagged: bool
    # Mean NER probabilities that the words belong to an author, an organization, and a person in another role.
    author_probability: float
    organization_probability: float
    other_role_probability: float
    # The NER probability that a name starts at the first word and ends at the last word.
    boundary_probability: float
    # The role that the adjacent labels indicate.
    role: CreditRole = ""
    # The separator between this name and the previous name in the line.
    separator: int = NO_SEPARATOR

    @property
    def node(self) -> int:
        """The DOM node that contains a visible mention."""
        return self.line.get_node_at(self.start)


def find_mentions(document: Document, landmarks: PageLandmarks) -> list[NameMention]:
    """Return all name mentions of `document`: declared ones first, then visible ones in document order."""
    credits = get_declared_credits(document)
    declared_by_text = {text: CreditLine(text) for text in dict.fromkeys(credit.text for credit in credits)}
    visible_lines = _limit_word_count(select_byline_lines(document, landmarks))
    declared_lines = _limit_word_count(list(declared_by_text.values()))
    tags = tag_lines(document.models, declared_lines + visible_lines)
    tags_by_text = {line.text: line_tags for line, line_tags in zip(declared_lines, tags, strict=False)}
    mentions: list[NameMention] = []
    for credit in credits:
        if credit.text in tags_by_text:
            parts = split_credit_parts(credit.text) + parse_single_name(credit.text)
            mentions += _find_line_mentions(declared_by_text[credit.text], tags_by_text[credit.text], parts, credit)
    declared_names = list(dict.fromkeys(mention.name for mention in mentions))
    for line, line_tags in zip(visible_lines, tags[len(declared_lines) :], strict=True):
        mentions += _find_line_mentions(
            line, line_tags, [*declared_names, *_iter_delimited_names(document, line, line_tags)], None
        )
    return mentions


def _limit_word_count(lines: list[CreditLine]) -> list[CreditLine]:
    word_count = 0
    return [line for line in lines if (word_count := word_count + len(line.word_spans)) <= _MAX_WORDS]


def _iter_delimited_names(document: Document, line: CreditLine, tags: LineTags) -> Iterator[str]:
    """Yield the texts in `line` that markup, brackets or an author label delimit as a credit, even if untagged."""
    dom = document.dom
    for bracketed in _BRACKETED.finditer(line.text):
        is_last = bracketed.end() == len(line.text) and line.text.endswith("。", 0, bracketed.start())
        if is_last or bracketed[1].lower() in AGENCIES.words:
            yield bracketed[1]
    # An agency is often credited by its abbreviation alone, in an element without a class name or a label.
    for start, end in line.word_spans if len(line.word_spans) <= _MAX_AGENCY_LINE_WORDS else ():
        if line.text[start:end].lower() in AGENCIES.words and not line.text[start:end].istitle():
            yield line.text[start:end]
    is_likely = document.scores.author.item(line.block) > _MIN_UNTAGGED_BLOCK_SCORE
    # The given name and the family name may be in separate elements.
    if is_likely and len(line.element_offsets) > 1 and line.text.count(" ", line.content_start) in (1, 2):
        yield from parse_single_name(line.text[line.content_start :])
    plausible_starts = [
        start
        for (start, _), probability in zip(line.word_spans, tags.author_probabilities, strict=True)
        if probability > MIN_AUTHOR_PROBABILITY
    ]
    for (start, end), node in zip(pairwise([*line.element_offsets, len(line.text)]), line.nodes, strict=True):
        text = line.text[start:end]
        if start < line.content_start or not 2 <= len(text) <= MAX_NAME_CHARS or not any(map(str.isalpha, text)):
            continue
        if not (is_likely and bisect_left(plausible_starts, start) < bisect_left(plausible_starts, end)):
            parent = dom.parents[node]
            bits = get_class_group_bits(dom.tags[node], dom.class_names[node])
            bits |= get_class_group_bits(dom.tags[parent], dom.class_names[parent])
            if not (
                bits & _BYLINE_BITS
                or AUTHOR_LABELS.matches_text(line.text[max(start - 12, 0) : start] + text.partition(" ")[0])
            ):
                continue
        for name in split_credit_parts(text)[:4] + parse_single_name(text):
            if name.count(" ") < _MAX_UNTAGGED_WORDS and not (len(name) > 8 and is_unspaced(name)):
                yield name


def _find_line_mentions(
    line: CreditLine, tags: LineTags, proposed_names: list[str], credit: DeclaredCredit | None
) -> list[NameMention]:
    """Return the mentions in `line` of the names in `tags` and of `proposed_names`, with roles and separators."""
    text, spans = line.text, line.word_spans
    mentions_by_key: dict[str, NameMention] = {}
    starts = [start for start, _ in spans]

    def add_mention(name: str, start: int, is_tagged: bool) -> None:
        key, end = get_cached_name_key(name), start + len(name)
        first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
        if (
            key in mentions_by_key
            or start < line.content_start
            or not (is_tagged or (starts[first] == start and spans[last][1] == end))
        ):
            return
        # Reject an untagged text that overlaps two full names or starts with a label such as "Photo".
        if not is_tagged and (
            sum([start < tagged.end and tagged.start < end for tagged in full_names]) > 1
            or (not credit and name.partition(" ")[0].lower() in OTHER_ROLE_LABELS.words)
        ):
            return
        rows = tags.probabilities[first : last + 1]
        outside, _, _, org_start, org_inside, other = map(sum, zip(*rows, strict=True))
        word_count = len(rows)
        author, organization = 1 - (outside + other) / word_count, (org_start + org_inside) / word_count
        next_row = tags.probabilities[last + 1] if last + 1 < len(spans) else None
        continuation_probability = next_row[PERSON_INSIDE] + next_row[ORG_INSIDE] if next_row else 0
        boundary_probability = min(rows[0][PERSON_START] + rows[0][ORG_START], 1 - continuation_probability)
        mentions_by_key[key] = NameMention(
            name,
            key,
            line,
            start,
            end,
            first,
            last,
            credit,
            is_tagged,
            author,
            organization,
            other / word_count,
            boundary_probability,
        )

    previous_last = -2
    for first, last in tags.find_name_spans(line):
        # The model may tag a rare label such as "Przełożył" as a given name. Short ones such as "Art" are real names.
        first_token = text[slice(*spans[first])].lower()
        is_label = last - first > 1 and len(first_token) > 5 and first_token in OTHER_ROLE_LABELS.words
        start, end = spans[first + is_label][0], spans[last][1]
        # In Arabic, "and" is a one-letter prefix of the next word.
        start += text[start] == "و" and first == previous_last + 1
        start -= 4 * text.endswith("The ", line.content_start, start)
        previous_last = last
        if _HOSTNAME_CONTINUATION.match(text, start + (text[start] == ".")) or (
            text[start].islower() and _HOSTNAME_CONTINUATION.search(text, end, end + 2)
        ):
            continue
        if suffix := _NAME_SUFFIX.match(text, end):
            end = suffix.end()
        if name := clean_name(text[start : end + text.startswith(".", end)]):
            add_mention(name, max(text.find(name[:2], start), start), True)
    full_names = [tagged for tagged in mentions_by_key.values() if " " in tagged.name or not tagged.name.istitle()]
    for name in proposed_names:
        if (start := text.find(name, line.content_start)) >= 0:
            add_mention(name, start, False)
    mentions = sorted(mentions_by_key.values(), key=lambda mention: mention.start)
    last_end, separator = 0, NO_SEPARATOR
    role: CreditRole = ""
    for mention in mentions:
        if mention.start >= last_end:
            gap = text[last_end : mention.start]
            separator = _classify_separator(gap.strip()) if last_end else NO_SEPARATOR
            if not credit:
                role = get_name_role(line, last_end, mention.start, mention.end) or (role if separator >= SPACE else "")
        mention.separator, mention.role = separator, role
        if mention.is_tagged:
            last_end = mention.end
    return mentions


def _classify_separator(gap: str) -> int:
    if gap.rpartition(" ")[2].lower() in CONJUNCTIONS:
        return CONJUNCTION
    if gap in (",", ";", "、", "，", "،", "·", "・", "ㆍ"):
        return COMMA
    return SPACE if not gap else DIVIDER if len(gap) == 1 else LONG_GAP
