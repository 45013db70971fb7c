"""Aligns a labelled reference text with the blocks of a page."""

from collections import Counter, deque

import numpy as np
from numpy.typing import NDArray

from _byline.extract.language.normalization import split_words

# A sequence of this many words rarely matches by chance.
_RUN_WORDS = 5
# The maximum distance in the reference text between two consecutive blocks.
_MAX_GAP_CHARS = 40


def align_blocks(blocks: list[str], text: str) -> NDArray[np.float32]:
    """Return, for each of `blocks`, the proportion of its words that the reference `text` contains.

    Long, unique blocks are the anchors. Short and repeated blocks are then matched outwards from the anchors, so that
    "Recipes" aligns with the article heading and not with the menu entry.
    """
    words_by_block = [split_words(block.lower()) for block in blocks]
    reference = _ReferenceText(text)
    occurrence_counts = Counter(map(tuple, words_by_block))
    ratios = np.zeros(len(blocks), np.float32)
    spans: dict[int, tuple[int, int]] = {}

    def claim_block(block: int, offset: int) -> None:
        ratios[block], span = reference.claim_runs(words_by_block[block], offset)
        if span:
            spans[block] = span

    # Match complete blocks first, so that a teaser or a pull quote cannot claim the words of a paragraph.
    anchors = [
        index
        for index, block_words in enumerate(words_by_block)
        if len(block_words) > _RUN_WORDS and occurrence_counts[tuple(block_words)] == 1
    ]
    for block in sorted(
        anchors,
        key=lambda index: (_join_words(words_by_block[index]) not in reference.text, -len(words_by_block[index])),
    ):
        claim_block(block, 0)
    if not spans and blocks:
        claim_block(
            max(
                range(len(blocks)),
                key=lambda index: len(words_by_block[index]) * (_join_words(words_by_block[index]) in reference.text),
            ),
            0,
        )

    queue = deque((block, step, spans[block][step > 0]) for block in sorted(spans) for step in (1, -1))
    seen = set(spans)
    while queue:
        block, step, offset = queue.popleft()
        block += step
        if block in seen or not 0 <= block < len(blocks):
            continue
        seen.add(block)
        if len(words_by_block[block]) > _RUN_WORDS:
            claim_block(block, offset)
        elif words_by_block[block] and (span := reference.claim_short_block(words_by_block[block], offset)):
            ratios[block], spans[block] = 1, span
        if block in spans:
            queue.appendleft((block, step, spans[block][step > 0]))
        else:
            queue.append((block, step, offset))
    return ratios


def _join_words(block_words: list[str]) -> str:
    return f" {' '.join(block_words)} "


class _ReferenceText:
    """The reference text as space-separated words. Each word can be claimed by one block."""

    def __init__(self, text: str) -> None:
        lines = [" ".join(line_words) for line in text.lower().splitlines() if (line_words := split_words(line))]
        self.text = _join_words(lines)
        self.line_breaks = {0, *np.cumsum([len(line) + 1 for line in lines]).tolist()}
        self.claimed = bytearray(len(self.text))

    def claim_runs(self, block_words: list[str], offset: int) -> tuple[float, tuple[int, int] | None]:
        """Claim `block_words` as a whole, or else run by run. Return the matched proportion and the span."""
        if spans := self._find_unclaimed_spans(block_words, offset)[:1]:
            return 1, self._claim_spans(spans)
        runs = [
            block_words[start : start + _RUN_WORDS] for start in range(0, len(block_words) - _RUN_WORDS + 1, _RUN_WORDS)
        ]
        for run in runs:
            spans += self._find_unclaimed_spans(run, spans[-1][1] if spans else offset)[:1]
        ratio = len(spans) / max(len(runs), 1)
        # One changed word fails its whole run, so the ratio of matched runs underestimates the overlap.
        return (min(1.2 * ratio, 1), self._claim_spans(spans)) if ratio >= 0.3 else (0, None)

    def claim_short_block(self, block_words: list[str], offset: int) -> tuple[int, int] | None:
        """Claim `block_words` where they are close to `offset` or form a whole line. Return the span or None."""
        for start, end in self._find_unclaimed_spans(block_words, offset):
            if min(abs(start - offset), abs(end - offset)) <= _MAX_GAP_CHARS or {start, end} <= self.line_breaks:
                return self._claim_spans([(start, end)])
        return None

    def _find_unclaimed_spans(self, block_words: list[str], offset: int) -> list[tuple[int, int]]:
        phrase, matches = _join_words(block_words), []
        start = self.text.find(phrase)
        while start >= 0:
            end = start + len(phrase) - 1
            if self.claimed.find(1, start, end) < 0:
                matches.append((start, end))
            start = self.text.find(phrase, end)
        return sorted(matches, key=lambda span: min(abs(span[0] - offset), abs(span[1] - offset)))

    def _claim_spans(self, spans: list[tuple[int, int]]) -> tuple[int, int]:
        for start, end in spans:
            self.claimed[start:end] = b"\1" * (end - start)
        return spans[0][0], spans[-1][1]
