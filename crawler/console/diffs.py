"""Word-level diffs between two versions of a page."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from _byline.crawler.store.pages.versions import PageVersion, diff_versions

# A token is a word, or a single character in scripts without word spacing.
_TOKEN = re.compile(r"[^\W\u3040-\u9fff]+|.", re.DOTALL)
# Matching takes quadratic time, so longer paragraphs are shown as replaced entirely.
_MAX_TOKEN_COUNT = 1000
# Below this similarity ratio, a paragraph is shown as replaced instead of edited.
_MIN_SIMILARITY = 0.5

ChangeKind = Literal["same", "removed", "added"]


class DiffSegment(NamedTuple):
    change: ChangeKind
    text: str


def build_paragraph_diffs(old: PageVersion, new: PageVersion) -> list[list[DiffSegment]]:
    """Return the segments of each paragraph that differs between `old` and `new`, with context paragraphs.

    An empty list represents omitted unchanged paragraphs.
    """
    paragraphs: list[list[DiffSegment]] = []
    for is_changed, group in groupby(diff_versions(old, new)[1:], key=lambda line: line[0] in "+-"):
        lines = list(group)
        if not is_changed:
            paragraphs += [[] if line[0] == "@" else [DiffSegment("same", line[1:])] for line in lines]
            continue
        removed, added = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
        for before, after in zip(removed, added, strict=False):
            paragraphs += _diff_words(before, after)
        paragraphs += [[DiffSegment("removed", line)] for line in removed[len(added) :]]
        paragraphs += [[DiffSegment("added", line)] for line in added[len(removed) :]]
    return paragraphs


def _diff_words(before: str, after: str) -> list[list[DiffSegment]]:
    old_tokens, new_tokens = _TOKEN.findall(before), _TOKEN.findall(after)
    if max(len(old_tokens), len(new_tokens)) <= _MAX_TOKEN_COUNT:
        matcher = SequenceMatcher(str.isspace, old_tokens, new_tokens, autojunk=False)
        if matcher.ratio() >= _MIN_SIMILARITY:
            segments = []
            for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
                segments.append(
                    DiffSegment("same" if operation == "equal" else "removed", "".join(old_tokens[old_start:old_end]))
                )
                if operation != "equal":
                    segments.append(DiffSegment("added", "".join(new_tokens[new_start:new_end])))
            return [[segment for segment in segments if segment.text]]
    return [[DiffSegment("removed", before)], [DiffSegment("added", after)]]
