"""Run the BERT token classifier that tags people and organizations in lines.

All lines of a page form one input sequence. The input `tokens` has one row per word: its WORD_FEATURES, then its
subword IDs, offset by FIRST_SUBWORD_ID and padded with 0. The input `places` holds word positions, with lines
LINE_POSITION_STRIDE apart so that a word attends only to its own line. The output is each word's distribution over
LABELS.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from tokenizers import Tokenizer

from _byline.extract.authors import keywords
from _byline.extract.authors.lines import CreditLine
from _byline.extract.errors import ModelError
from _byline.extract.features.keywords import GIVEN_NAMES_FILE
from _byline.extract.inference.models import ModelSet, open_session

NER_FILE, TOKENIZER_FILE = "ner.onnx", "tokenizer.json"

# Indexes into LABELS. OTHER is a name in another role, such as a photographer.
OUTSIDE, PERSON_START, PERSON_INSIDE, ORG_START, ORG_INSIDE, OTHER = range(6)
LABELS = ("O", "B-PER", "I-PER", "B-ORG", "I-ORG", "OTHER")
LINE_POSITION_STRIDE = 1024

# The columns before a word's subword IDs. Each has its own token ID range, except that the three affixes share one.
WORD_FEATURES = GAP, KEYWORD, SHAPE, *AFFIXES = range(6)
_JOINED, _SPACED, _NEW_ELEMENT, _VISIBLE_LINE_START, _DECLARED_LINE_START, _LINE_END = range(1, 7)
_KEYWORD_SETS = (
    keywords.SOURCE_LABELS,
    keywords.COMPANY_WORDS,
    keywords.NEWSROOM_WORDS,
    keywords.AGENCIES,
    keywords.JOB_TITLES,
    keywords.TRAILING_AUTHOR_LABELS,
    keywords.OTHER_ROLE_LABELS,
    keywords.AUTHOR_LABELS,
)
_TOKEN_ID_BY_KEYWORD = {word: 10 + index for index, group in enumerate(_KEYWORD_SETS) for word in group.words}
# Word shape IDs. ID + 1 is the same shape for a known given name.
_LOWER, _TITLE, _UPPER, _INITIAL, _MIXED, _NUMBER, _ALPHANUMERIC, _UNSPACED, _CASELESS, _PUNCTUATION = range(20, 40, 2)
# Affixes are hashed because a subword vocabulary takes three times as long to load as a whole-word vocabulary.
_FIRST_AFFIX_ID, _AFFIX_BUCKETS = 40, 16_384
FIRST_SUBWORD_ID = _FIRST_AFFIX_ID + _AFFIX_BUCKETS
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9, "\xad")
# The minimum author probability of a capitalized word that would complete a name.
_MIN_CONTINUATION_PROBABILITY = 0.1
# Without adjacent spaces, these characters never separate two names.
_JOINERS = ("-", "'", "’")
# Unicode classifies the Arabic tatweel and the Korean araea as letters, but pages use them as a dash and a middle dot.
_LETTER_SEPARATORS = ("ـ", "ــ", "ㆍ")
# In Chinese and katakana, a middle dot joins the parts of a foreign name. In Korean and kanji, it separates names.
_DOTTED_FOREIGN_NAME = r"[^가-힣]·[^가-힣]|[ァ-ー]・[ァ-ー]"


class LineEncoder:
    """Encodes lines as token IDs for the NER model."""

    def __init__(self, tokenizer: Tokenizer, given_names: frozenset[str], width: int) -> None:
        self._tokenizer = tokenizer.compile()
        self._given_names = given_names
        self._padding = (0,) * (width - len(WORD_FEATURES))
        self._encode_word_cached = lru_cache(maxsize=50_000)(self._encode_word)
        self._start_row, self._end_row = (
            (
                *[0] * (len(WORD_FEATURES) - 1),
                FIRST_SUBWORD_ID + (self._tokenizer.token_to_id(marker) or 0),
                *self._padding[1:],
            )
            for marker in ("[CLS]", "[SEP]")
        )

    def encode_line(self, line: CreditLine) -> list[int]:
        """Return the flattened token rows of `line`, between a start marker row and an end marker row."""
        tokens = [_DECLARED_LINE_START if line.block < 0 else _VISIBLE_LINE_START, *self._start_row]
        text, element_offsets, encode_word, previous_end = line.text, line.element_offsets, self._encode_word_cached, 0
        for start, end in line.word_spans:
            tokens.append(_NEW_ELEMENT if start in element_offsets else _SPACED if start > previous_end else _JOINED)
            tokens += encode_word(text[start:end])
            previous_end = end
        tokens.append(_LINE_END)
        tokens += self._end_row
        return tokens

    def is_common_word(self, word: str) -> bool:
        """Return True if the lowercase `word` is in the model's vocabulary and is not a given name."""
        return word not in self._given_names and self._tokenizer.token_to_id(word) is not None

    def _encode_word(self, word: str) -> tuple[int, ...]:
        normalized = word if word.isalpha() else word.translate(_DIGITS_TO_ZERO)
        lower = normalized.lower()
        subword_ids = [
            FIRST_SUBWORD_ID + token_id for token_id in self._tokenizer.encode(normalized, add_special_tokens=False).ids
        ]
        return (
            _TOKEN_ID_BY_KEYWORD.get(lower, 0),
            _get_word_shape(word) + (lower in self._given_names),
            _FIRST_AFFIX_ID + crc32(lower[:3].encode(errors="ignore"), 1) % _AFFIX_BUCKETS,
            _FIRST_AFFIX_ID + crc32(lower[-2:].encode(errors="ignore"), 2) % _AFFIX_BUCKETS,
            _FIRST_AFFIX_ID + crc32(lower[-4:].encode(errors="ignore"), 3) % _AFFIX_BUCKETS,
            *(*(subword_ids or [FIRST_SUBWORD_ID]), *self._padding)[: len(self._padding)],
        )


def _get_word_shape(word: str) -> int:
    if not word.isalpha() and any(map(str.isdigit, word)):
        return _NUMBER if word[0].isdigit() and not word[-1].isalpha() else _ALPHANUMERIC
    if word in _LETTER_SEPARATORS:
        return _PUNCTUATION
    if word.islower():
        return _LOWER
    if word.isupper():
        return _UPPER if len(word) > 1 else _INITIAL
    if word.lower() != word:
        return _TITLE if word.istitle() else _MIXED
    return _UNSPACED if keywords.is_unspaced(word) else _CASELESS if word[0].isalpha() else _PUNCTUATION


class LineTags(NamedTuple):
    """NER output for each word of a line: the distribution over LABELS, and the probability of an author name."""

    probabilities: list[list[float]]
    author_probabilities: list[float]

    def find_name_spans(self, line: CreditLine) -> list[tuple[int, int]]:
        """Return the (first, last) word indexes of each person or organization in `line`."""
        spans: list[tuple[int, int]] = []
        for word_index, probability in enumerate(self.author_probabilities):
            if probability < _MIN_CONTINUATION_PROBABILITY:
                continue
            if spans and self._continues_name(line, word_index, *spans[-1]):
                spans[-1] = (spans[-1][0], word_index)
            elif probability > 0.5:
                is_free = word_index > (spans[-1][1] + 1 if spans else 0)
                spans.append((word_index - (is_free and self._follows_first_word(line, word_index)), word_index))
        return spans

    def _follows_first_word(self, line: CreditLine, word_index: int) -> bool:
        """Return True if the word at `word_index` is tagged as the continuation of an uncertain capitalized word."""
        row, (start, end) = self.probabilities[word_index], line.word_spans[word_index - 1]
        return (
            row[PERSON_INSIDE] > 0.5
            and self.author_probabilities[word_index - 1] > _MIN_CONTINUATION_PROBABILITY
            and line.text[start:end].istitle()
            and end + 1 not in line.element_offsets
        )

    def _continues_name(self, line: CreditLine, word_index: int, first: int, last: int) -> bool:
        """Return True if the word at `word_index` continues the name that spans words `first` to `last`."""
        start = line.word_spans[word_index][0]
        gap = line.text[line.word_spans[last][1] : start]
        if gap in _JOINERS or (gap in ("·", "・") and re.match(_DOTTED_FOREIGN_NAME, line.text[start - 2 : start + 1])):
            return True
        # In Arabic, "and" is a one-letter prefix of the next word.
        if last != word_index - 1 or (
            line.text[start] == "و" and first < last and word_index + 1 < len(line.word_spans)
        ):
            return False
        is_space_separated = gap == " " and start not in line.element_offsets
        if self.author_probabilities[word_index] <= 0.5:
            # A line of two words may have an element for the given name and one for the family name.
            return (
                (is_space_separated or (gap == " " and len(line.word_spans) == 2))
                and line.text[start].isupper()
                and (first == last or word_index + 1 == len(line.word_spans))
            )
        row = self.probabilities[word_index]
        if row[PERSON_INSIDE] + row[ORG_INSIDE] > self.author_probabilities[word_index] / 2:
            return True
        # After only a space, a word more often continues a one-word name or a two-word person name than starts one.
        is_person = line.text[start].isupper() and row[PERSON_START] > row[ORG_START]
        return is_space_separated and (first == last or (is_person and last - first == 1))


def tag_lines(models: ModelSet, lines: Sequence[CreditLine]) -> list[LineTags]:
    """Run the NER model in `models` on `lines`, and return the tags of each line."""
    if not lines:
        return []
    encoder = load_encoder(models)
    tokens: list[int] = []
    positions: list[int] = []
    for line_index, line in enumerate(lines):
        tokens += encoder.encode_line(line)
        positions += range(
            line_index * LINE_POSITION_STRIDE, line_index * LINE_POSITION_STRIDE + len(line.word_spans) + 2
        )
    inputs = {
        "tokens": np.array(tokens, np.int32).reshape(1, len(positions), -1),
        "places": np.array([positions], np.float32),
    }
    output = models.run_model(NER_FILE, inputs)[0][0]
    probabilities = output.tolist()
    author_probabilities = [1 - row[OUTSIDE] - row[OTHER] for row in probabilities]
    tags, start = [], 1
    for line in lines:
        end = start + len(line.word_spans)
        tags.append(LineTags(probabilities[start:end], author_probabilities[start:end]))
        start = end + 2
    return tags


def read_given_names(path: Path) -> frozenset[str]:
    """Return the lowercase given names in the file at `path`."""
    return frozenset(path.read_text(encoding="utf-8").split())


@lru_cache(maxsize=16)
def load_encoder(models: ModelSet) -> LineEncoder:
    """Return the encoder of the NER model in `models`. Raise `ModelError` if the model's files do not match."""
    if models.find_file(NER_FILE).parent != models.find_file(TOKENIZER_FILE).parent:
        raise ModelError(
            f"{NER_FILE} and {TOKENIZER_FILE} must be in the same directory, but {models.directories[0]} has only one."
        )
    token_input = models.load_file(NER_FILE, open_session).get_inputs()[0]
    if token_input.name != "tokens":
        raise ModelError(
            f"The model {models.find_file(NER_FILE)} is incompatible with this release: its first input is "
            f"{token_input.name!r}, expected 'tokens'. Rebuild it with `byline train`."
        )
    tokenizer = models.load_file(TOKENIZER_FILE, Tokenizer.from_file)
    return LineEncoder(tokenizer, models.load_file(GIVEN_NAMES_FILE, read_given_names), token_input.shape[-1])
