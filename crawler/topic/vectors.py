"""Sparse term vectors. A term id is a 32-bit hash, so no vocabulary has to be stored or shared."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type TermIdArray = NDArray[np.uint32]
type DenseMatrix = NDArray[np.float32]

_STORAGE_DTYPE = np.dtype([("id", "<u4"), ("weight", "<f2")])


def hash_term(term: str) -> int:
    return crc32(term.encode())


@dataclass(frozen=True, slots=True)
class SparseVector:
    """Weights by term id. `ids` is sorted and has no duplicates."""

    ids: TermIdArray
    weights: FloatArray

    @classmethod
    def from_dict(cls, weights: Mapping[int, float]) -> Self:
        return cls.from_arrays(np.array(list(weights), dtype=np.uint32), np.array(list(weights.values()), dtype=float))

    @classmethod
    def from_arrays(cls, ids: TermIdArray, weights: FloatArray) -> Self:
        """Build a vector from unsorted `ids`, summing the `weights` of duplicates."""
        unique_ids, indexes = np.unique(ids, return_inverse=True)
        return cls(unique_ids, np.bincount(indexes, weights, len(unique_ids)).astype(float))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        pairs = np.frombuffer(data, _STORAGE_DTYPE)
        return cls(pairs["id"], pairs["weight"].astype(float))

    def to_bytes(self) -> bytes:
        pairs = np.empty(len(self.ids), _STORAGE_DTYPE)
        pairs["id"], pairs["weight"] = self.ids, self.weights
        return pairs.tobytes()

    def to_dict(self) -> dict[int, float]:
        return dict(zip(self.ids.tolist(), self.weights.tolist(), strict=True))

    def __add__(self, other: SparseVector) -> SparseVector:
        return SparseVector.from_arrays(
            np.concatenate([self.ids, other.ids]), np.concatenate([self.weights, other.weights])
        )

    def __mul__(self, factor: float) -> SparseVector:
        return SparseVector(self.ids, self.weights * factor)

    def to_unit_length(self) -> SparseVector:
        return self * (1 / (float(np.linalg.norm(self.weights)) or 1))

    def apply_mask(self, mask: NDArray[np.bool_]) -> SparseVector:
        return SparseVector(self.ids[mask], self.weights[mask])

    def select_top_terms(self, max_count: int) -> SparseVector:
        """Return a vector of the `max_count` terms with the largest absolute weights."""
        if len(self.ids) <= max_count:
            return self
        indexes = np.sort(np.argpartition(-np.abs(self.weights), max_count)[:max_count])
        return SparseVector(self.ids[indexes], self.weights[indexes])

    def get_weights(self, ids: TermIdArray) -> FloatArray:
        """Return the weight of each of `ids`, or 0 for an absent term."""
        if not len(self.ids):
            return np.zeros(len(ids))
        indexes = np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1)
        return np.where(self.ids[indexes] == ids, self.weights[indexes], 0.0)

    def dot(self, other: SparseVector) -> float:
        return float(self.get_weights(other.ids) @ other.weights)


class TermMatrix:
    """A sparse document-term matrix with one row per vector and one column per entry of `ids`."""

    def __init__(self, vectors: Iterable[SparseVector]) -> None:
        row_vectors: Sequence[SparseVector] = list(vectors)
        self.row_count = len(row_vectors)
        self._rows = np.repeat(np.arange(self.row_count), [len(vector.ids) for vector in row_vectors])
        self._weights = np.concatenate([np.zeros(0), *(vector.weights for vector in row_vectors)])
        ids = np.concatenate([np.zeros(0, np.uint32), *(vector.ids for vector in row_vectors)])
        self.ids, self._columns = np.unique(ids, return_inverse=True)

    def dot(self, vector: SparseVector) -> FloatArray:
        return np.bincount(
            self._rows, vector.get_weights(self.ids)[self._columns] * self._weights, self.row_count
        ).astype(float)

    def sum_rows(self) -> SparseVector:
        return SparseVector(self.ids, np.bincount(self._columns, self._weights, len(self.ids)).astype(float))

    def count_document_frequencies(self, row_weights: FloatArray | None = None) -> SparseVector:
        """Return the number of rows that contain each term, or the sum of `row_weights` over those rows."""
        weights = None if row_weights is None else row_weights[self._rows]
        return SparseVector(self.ids, np.bincount(self._columns, weights, len(self.ids)).astype(float))

    def to_dense(self, ids: TermIdArray) -> DenseMatrix:
        """Return the columns for `ids`, which must be sorted, as a dense matrix."""
        indexes = SparseVector(ids, np.arange(1.0, len(ids) + 1)).get_weights(self.ids).astype(int)[self._columns]
        matrix = np.zeros((self.row_count, len(ids) + 1), dtype=np.float32)
        matrix[self._rows, indexes] = self._weights
        return matrix[:, 1:]
