"""MinHash sketches for similarity estimation and locality-sensitive lookup."""

import hashlib
import zlib

import numpy as np

# 128 hashes estimate the similarity to within 0.045. Sketches are stored, so the hash functions must never change.
_HASH_COUNT = 128
_MULTIPLIERS = (np.frombuffer(hashlib.shake_128(b"byline").digest(4 * _HASH_COUNT), "<u4") | 1)[:, None]
# Eight bands of two hashes find 99.9% of pairs at a similarity of 0.75, and 97% at 0.6.
_BAND_COUNT = 8
# Shorter texts are similar by chance. For longer texts, the first 5,000 words are sufficient.
_MIN_WORDS = 20
_MAX_WORDS = 5000


def compute_sketch(terms: str) -> bytes | None:
    """Return the MinHash sketch of the three-word shingles of `terms`, or None if the text is too short."""
    words = terms.encode().split(maxsplit=_MAX_WORDS)[:_MAX_WORDS]
    if len(words) < _MIN_WORDS:
        return None
    word_hashes = np.fromiter(map(zlib.crc32, words), np.uint32, len(words))
    shingles = word_hashes[:-2] * np.uint32(0x9E3779B1) + word_hashes[1:-1] * np.uint32(0x85EBCA6B) + word_hashes[2:]
    shingles ^= shingles >> 15
    min_hashes = (shingles * _MULTIPLIERS).min(axis=1)
    encoded_length = len(words).to_bytes(2, "little")
    # Bands need all 32 bits to avoid collisions among millions of pages. The low 16 bits suffice for comparison.
    return bytes(
        min_hashes[: 2 * _BAND_COUNT].astype("<u4").tobytes() + min_hashes.astype("<u2").tobytes() + encoded_length
    )


def get_band_hashes(sketch: bytes) -> list[int]:
    """Return the band hashes of `sketch`. Similar texts share at least one with high probability."""
    return [
        int.from_bytes(sketch[offset : offset + 8], "little", signed=True) for offset in range(0, 8 * _BAND_COUNT, 8)
    ]


def estimate_similarity(first_sketch: bytes | None, second_sketch: bytes | None) -> float:
    """Return the estimated Jaccard similarity of two sketches, or 0 if either is None."""
    if not first_sketch or not second_sketch:
        return 0.0
    first_hashes, second_hashes = (
        np.frombuffer(sketch, "<u2", _HASH_COUNT, offset=8 * _BAND_COUNT) for sketch in (first_sketch, second_sketch)
    )
    return int(np.count_nonzero(first_hashes == second_hashes)) / _HASH_COUNT


def estimate_containment(first_sketch: bytes, second_sketch: bytes) -> float:
    """Return the estimated fraction of the shorter text that the longer text contains."""
    min_length, max_length = sorted(int.from_bytes(sketch[-2:], "little") for sketch in (first_sketch, second_sketch))
    jaccard = estimate_similarity(first_sketch, second_sketch)
    return jaccard * (min_length + max_length) / (1 + jaccard) / min_length
