"""Vectorized tokenization of many texts, without creating a Python string per token."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.int64]

# Character classes, called shapes. A token has the shape of its first character.
SPACE, END, LOWER, UPPER, DIGIT, UNSPACED, STOP, COMMA, AT, DIVIDER, SYMBOL = range(11)
SHAPE_COUNT = SYMBOL + 1

# A token's key encodes its first seven characters, so "comment" and "comments" share a key.
_KEY_LENGTH = 7
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_KEY_LENGTH + 1)], np.int64)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _build_character_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return two lookup tables by UTF-16 code unit: its shape, and a case-insensitive one-byte code."""
    codes = np.arange(0x10000, dtype=np.uint32)
    characters = codes.view("U1")
    shapes = np.full(len(codes), SYMBOL, np.uint8)
    shapes[np.strings.isalpha(characters)] = LOWER
    # Combining marks and the vowel signs of Arabic and Indic scripts are parts of words.
    shapes[0x300:0x370] = shapes[0x64B:0x660] = shapes[0x900:0xE00] = LOWER
    shapes[np.strings.isupper(characters)] = UPPER
    shapes[np.strings.isdigit(characters)] = DIGIT
    shapes[0xE00:0xE80] = shapes[0x3040:0x3100] = shapes[0x3400:0xA000] = UNSPACED
    shapes[np.strings.isspace(characters)] = shapes[0xDC00:0xE000] = SPACE
    for shape, members in (
        (STOP, ".!?。！？؟।"),
        (COMMA, ",;，、；،"),
        (AT, "@"),
        (DIVIDER, ":|/·•›»>：｜丨"),
        (END, "\0"),
    ):
        shapes[[ord(member) for member in members]] = shape
    lower = codes.copy()
    lower[:0x590] = np.strings.lower(characters[:0x590]).astype("U1").view(np.uint32)
    return shapes, np.where(lower < 128, lower, 128 + lower % 127).astype(np.uint8)


_SHAPE, _BYTE = _build_character_tables()
# Only letters count in class names, so "post-12" equals "post-345".
_CLASS_NAME_SHAPE = np.where((_SHAPE == LOWER) | (_SHAPE == UPPER) | (_SHAPE == END), _SHAPE, np.uint8(SPACE))


@dataclass(frozen=True, slots=True)
class TokenKeys:
    """The tokens of several texts, as integer keys."""

    keys: Indices
    # Text i has the tokens from offsets[i] to offsets[i + 1].
    offsets: Indices

    @property
    def text_indices(self) -> Indices:
        """For each token, the index of its text."""
        return np.arange(len(self.offsets) - 1).repeat(self.offsets[1:] - self.offsets[:-1])

    def select_texts(self, text_indices: Indices, max_tokens: int | None = None) -> TokenKeys:
        """Return the tokens of the texts at `text_indices`, which may repeat, with at most `max_tokens` per text."""
        starts = self.offsets.take(text_indices)
        lengths = self.offsets[1:].take(text_indices) - starts
        offsets = np.zeros(len(text_indices) + 1, np.int64)
        if max_tokens:
            np.minimum(lengths, max_tokens, out=lengths)
        lengths.cumsum(out=offsets[1:])
        return TokenKeys(self.keys.take((starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])), offsets)


@dataclass(frozen=True, slots=True)
class Tokens(TokenKeys):
    """Tokens in text order: words, numbers, punctuation marks and single characters of unspaced scripts."""

    shapes: NDArray[np.uint8]
    lengths: Indices
    # Whether the second character is uppercase.
    is_all_caps: NDArray[np.bool_]


def factorize_texts(texts: Sequence[str]) -> tuple[list[str], Indices]:
    """Return the distinct values of `texts`, and the index of each text among them."""
    index_by_text: dict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(index_by_text.__getitem__, texts), np.int64, len(texts))
    return list(index_by_text), indices


def tokenize_texts(texts: Sequence[str], *, split_class_names: bool = False) -> Tokens:
    """Tokenize `texts`. With `split_class_names`, split camelCase and drop everything except letters."""
    joined = "\0".join([" ", *texts, " " * (_KEY_LENGTH + 1)])
    codes = np.frombuffer(joined.encode("utf-16-le", "replace"), np.uint16)
    code_indices = codes.astype(np.intp)
    shape = (_CLASS_NAME_SHAPE if split_class_names else _SHAPE).take(code_indices)
    before, after = shape[:-1], shape[1:]
    # LOWER and UPPER differ only in the lowest bit. In a class name, a change to uppercase starts a token.
    letters = shape | (shape >= LOWER).view(np.uint8) & (shape <= UPPER).view(np.uint8)
    changes = (letters[1:] != letters[:-1]) | (after >= UNSPACED) | (after == END)
    if split_class_names:
        changes |= (before == LOWER) & (after == UPPER)
    edges = changes.nonzero()[0] + 1
    edge_shapes = shape.take(edges)
    token_edges = (edge_shapes > END).nonzero()[0]
    starts, shapes = edges.take(token_edges), edge_shapes.take(token_edges)
    lengths = edges[1:].take(token_edges) - starts

    folded = _BYTE.take(code_indices)
    windows = np.ndarray((len(folded) - _KEY_LENGTH,), np.dtype("<i8"), folded, strides=(1,))
    keys = windows[starts] & _MASKS.take(lengths, mode="clip")
    unspaced = (shapes == UNSPACED).nonzero()[0]
    if len(unspaced):
        # Most Chinese words have two characters, so the key is a character bigram.
        first = starts[unspaced]
        keys[unspaced] = 1 << 60 | code_indices[first] << 16 | code_indices[first + 1] * (shape[first + 1] == UNSPACED)
    offsets = token_edges.searchsorted((edge_shapes == END).nonzero()[0])
    return Tokens(keys, offsets, shapes, lengths, shape[1:].take(starts) == UPPER)


def hash_keys(keys: Indices, bits: int) -> Indices:
    """Hash `keys` uniformly to integers of `bits` bits."""
    return (keys.view(np.uint64) * _HASH_MULTIPLIER >> np.uint64(64 - bits)).view(np.int64)


class KeyTable:
    """A vectorized hash table from token keys to positive integers. Absent keys map to 0.

    There is no probing: on a collision the earlier key wins, so list the important keys first. At this load factor
    about 2% of the keys are lost.
    """

    def __init__(self, keys: Indices, values: Indices) -> None:
        self._bits = len(keys).bit_length() + 4
        self._keys = np.concatenate([[0], keys])
        self._values = np.concatenate([[0], values]).astype(np.int16)
        self._slots = np.zeros(1 << self._bits, np.min_scalar_type(len(keys)))
        # NumPy keeps the last of several assignments to one index.
        self._slots[hash_keys(keys, self._bits)[::-1]] = np.arange(len(keys), 0, -1)

    @classmethod
    def from_groups(cls, groups: Sequence[str]) -> Self:
        """Build a table that maps each word in `groups` to the 1-based index of its group."""
        tokens = tokenize_texts(groups)
        # A word in an unspaced script yields several tokens; keep only the first.
        is_first = np.ones(len(tokens.keys), np.bool_)
        is_first[1:] = (tokens.shapes[:-1] != UNSPACED) | (tokens.keys[:-1] & 0xFFFF == 0)
        return cls(tokens.keys[is_first], tokens.text_indices[is_first] + 1)

    def __getitem__(self, keys: Indices) -> Indices:
        rows = self._slots.take(hash_keys(keys, self._bits)).astype(np.intp)
        values: Indices = (self._values.take(rows) * (self._keys.take(rows) == keys)).astype(np.int64)
        return values
