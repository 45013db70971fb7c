"""Determine from adjacent labels whether a name is an author or has another role."""

import re
from typing import Literal

from _byline.extract.authors.keywords import (
    AUTHOR_LABELS,
    EDITOR_LABELS,
    JOB_TITLES,
    OTHER_ROLE_LABELS,
    OWNER_LABELS,
    REPORTER_LABELS,
    TRAILING_AUTHOR_LABELS,
    WRITING_LABELS,
    is_unspaced,
    split_lowercase_words,
)
from _byline.extract.authors.lines import CreditLine
from _byline.extract.authors.names import strip_trailing_honorific

# "owner" is a copyright holder or a contact person, who may also be an author. "" means that there is no label.
type CreditRole = Literal["author", "other", "owner", ""]

_MAX_LABEL_CHARS, _MAX_UNSPACED_LABEL_CHARS = 60, 8
# A label must be adjacent to its name, with no date or divider in between.
_LABEL_END = re.compile(r"(?:[^\W\d]|[©\u0900-\u0dff])[ .,:：=/]{0,3}$")
_LAST_CLAUSE = re.compile(r"[^\W\d](?:[\w'’ ](?<!\d))*:? ?$")
# As in "Ann Roe (photos)" and "Ann Roe, translator".
_TRAILING_LABEL = re.compile(r"(?:,| [-–]| ?\() ?(\w{3,14})(?:\)|\.?$)")
_TRAILING_PHOTO_LABEL = re.compile(r" ?[/／]?(?:[摄攝](?!影[：: ]?\w)|撮影(?![：＝])|编制|供图|사진기자)")


def get_name_role(line: CreditLine, previous_end: int, start: int, end: int) -> CreditRole:
    """Return the role of the name at `start` to `end` in `line`. The previous name ends at `previous_end`."""
    # The label is the text of the last element. Unless that is capitalized, it may start in a short preceding element.
    offsets = [previous_end, *[offset for offset in line.element_offsets if previous_end < offset < start - 2]]
    may_start_earlier = len(offsets) > 1 and not line.text[offsets[-1]].isupper()
    is_short = may_start_earlier and len(split_lowercase_words(line.text[offsets[-2] : offsets[-1]])) <= 2
    before = line.text[max(offsets[-1 - is_short], start - _MAX_LABEL_CHARS) : start]
    return _classify_label(strip_trailing_honorific(before.removesuffix("the ")), line.text[end:])


def _classify_label(before: str, after: str) -> CreditRole:
    """Return the role that the texts `before` and `after` a name indicate."""
    if _TRAILING_PHOTO_LABEL.match(after):
        return "other"
    trailing = _TRAILING_LABEL.match(after)
    trailing_word = trailing[1].lower() if trailing else ""
    if (
        trailing
        and trailing[0].endswith(")")
        and (trailing_word in WRITING_LABELS or trailing_word in OTHER_ROLE_LABELS.words)
    ):
        return "author" if trailing_word in WRITING_LABELS else "other"
    if (
        before.endswith(("＝", "="))
        and after.startswith(("】", "）"))
        and not OTHER_ROLE_LABELS.matches_text(before[-6:])
    ):
        return "author"
    words = split_lowercase_words(before)
    if words and is_unspaced(words[-1]):
        # 作者：见习编辑 is an author whose job title is editor, so an author label takes precedence.
        label = before[-_MAX_UNSPACED_LABEL_CHARS:]
        if AUTHOR_LABELS.matches_text(label):
            return "author"
        if OTHER_ROLE_LABELS.matches_text(label):
            return "other"
    elif role := _classify_other_role_label(before, words):
        return role
    elif not AUTHOR_LABELS.words.isdisjoint(words[-1:]) or (
        JOB_TITLES.matches_text(" ".join(words[-2:])) and AUTHOR_LABELS.matches_text(before)
    ):
        return "author"
    if (
        after and TRAILING_AUTHOR_LABELS.matches_text(after[: 2 * _MAX_UNSPACED_LABEL_CHARS])
    ) or not TRAILING_AUTHOR_LABELS.words.isdisjoint(words[-1:]):
        return "author"
    return "other" if trailing_word in OTHER_ROLE_LABELS.words and trailing_word not in OWNER_LABELS else ""


def _classify_other_role_label(before: str, words: tuple[str, ...]) -> CreditRole:
    """Return the role that `before`, split into `words`, indicates if it has an other-role label, otherwise ""."""
    if len(words) == 1 and words[0] in EDITOR_LABELS | REPORTER_LABELS and ":" in before:
        return "other" if words[0] in EDITOR_LABELS else "author"
    if OTHER_ROLE_LABELS.words.isdisjoint(words) or not _LABEL_END.search(before):
        return ""
    label = words[-2:]
    # "Translated from the Spanish by" is one label, but "Video Long Reads By" is a section and a label.
    if (clause := _LAST_CLAUSE.search(before)) and (before.rstrip().endswith(":") or clause[0].split()[-1].islower()):
        label += split_lowercase_words(clause[0])[:1] if words[-1] in AUTHOR_LABELS.words or ":" in clause[0] else ()
    if not (roles := OTHER_ROLE_LABELS.words.intersection(label)):
        return ""
    # "Words and photos by" credits an author, and so does "By our photo editor".
    if not WRITING_LABELS.isdisjoint(words[-4:-1]) or (
        words[0] in AUTHOR_LABELS.words and words[-1] in JOB_TITLES.words
    ):
        return "author"
    return "owner" if roles <= OWNER_LABELS else "other"
