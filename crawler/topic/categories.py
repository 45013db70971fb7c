"""Few-shot categorization of pages, on TF-IDF vectors reduced by SVD."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from _byline.crawler.topic.definition import CategoryMethod
from _byline.crawler.topic.vectors import DenseMatrix, SparseVector, TermMatrix

# These three limits bound training at about one second and 40 MB.
MAX_TRAINING_PAGES = 2000
_MAX_TERMS = 4000
_SVD_DIMENSIONS = 120
_MAX_NEIGHBORS = 5
_SELF_TRAINING_ITERATIONS = 10
# Inverse temperature of the softmax that assigns a page to the centroids.
_SOFTMAX_SCALE = 30.0
# Weight of the examples in a centroid relative to its assigned pages. It limits drift from the user's category.
_EXAMPLE_WEIGHT = 0.15


class CategoryClassifier:
    """Fits an SVD basis on `examples` and unlabeled `pages`, and the categories on `examples` and their `labels`.

    With `method` "knn", the nearest examples vote. With "centroids", each centroid starts at the mean of its examples
    and is moved towards its nearest pages by self-training.
    """

    def __init__(
        self,
        examples: Sequence[SparseVector],
        labels: Sequence[str],
        pages: Sequence[SparseVector],
        method: CategoryMethod,
    ) -> None:
        self._categories = sorted(set(labels))
        self._method = method
        term_matrix = TermMatrix([*examples, *pages])
        document_frequencies = term_matrix.count_document_frequencies()
        in_examples = TermMatrix(examples).count_document_frequencies().get_weights(term_matrix.ids) > 0
        terms = (
            (document_frequencies + document_frequencies.apply_mask(in_examples))
            .apply_mask((document_frequencies.weights > 1) | in_examples)
            .select_top_terms(_MAX_TERMS)
        )
        self._term_ids = terms.ids
        # The vectors include the IDF in general text. This adds the IDF within the topic.
        self._idf = np.sqrt(np.log((term_matrix.row_count + 1) / document_frequencies.get_weights(terms.ids))).astype(
            np.float32
        )
        matrix = _normalize_rows(term_matrix.to_dense(self._term_ids) * self._idf)
        self._basis = _compute_svd_basis(matrix)
        embeddings = _normalize_rows(matrix @ self._basis)
        self._example_embeddings = embeddings[: len(examples)]
        self._one_hot_labels = np.array(
            [[label == name for name in self._categories] for label in labels], dtype=np.float32
        )
        self._centroids = self._fit_centroids(embeddings[len(examples) :])

    def predict_categories(self, pages: Sequence[SparseVector]) -> list[str | None]:
        """Return the category of each of `pages`, or None for a page that has no term in the vocabulary."""
        embeddings = _normalize_rows((TermMatrix(pages).to_dense(self._term_ids) * self._idf) @ self._basis)
        scores = self._compute_knn_votes(embeddings) if self._method == "knn" else embeddings @ self._centroids.T
        return [
            self._categories[best_index] if nonzero_count else None
            for best_index, nonzero_count in zip(
                scores.argmax(axis=1), np.count_nonzero(embeddings, axis=1).tolist(), strict=True
            )
        ]

    def _compute_knn_votes(self, embeddings: DenseMatrix) -> DenseMatrix:
        similarity = embeddings @ self._example_embeddings.T
        # With more neighbors than examples in the smallest category, that category would always be outvoted.
        neighbor_count = min(_MAX_NEIGHBORS, int(self._one_hot_labels.sum(axis=0).min()))
        is_neighbor = similarity >= np.sort(similarity, axis=1)[:, [-neighbor_count]]
        votes: DenseMatrix = (similarity * is_neighbor) @ self._one_hot_labels
        return votes

    def _fit_centroids(self, embeddings: DenseMatrix) -> DenseMatrix:
        centroids = example_centroids = _normalize_rows(self._one_hot_labels.T @ self._example_embeddings)
        for _ in range(_SELF_TRAINING_ITERATIONS if len(embeddings) else 0):
            votes = np.exp(_SOFTMAX_SCALE * (embeddings @ centroids.T - 1))
            votes /= votes.sum(axis=1, keepdims=True)
            examples_weight = self._one_hot_labels.sum(axis=0) + _EXAMPLE_WEIGHT * votes.sum(axis=0)
            centroids = _normalize_rows(votes.T @ embeddings + example_centroids * examples_weight[:, None])
        return centroids


def _normalize_rows(matrix: NDArray[np.floating]) -> DenseMatrix:
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9), dtype=np.float32)


def _compute_svd_basis(matrix: DenseMatrix) -> DenseMatrix:
    """Return the leading right singular vectors of `matrix` as columns.

    Uses randomized subspace iteration (Halko et al., 2011).
    """
    sketch_size = min(_SVD_DIMENSIONS + 10, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], sketch_size), dtype=np.float32)
    for _ in range(4):
        basis = matrix.T @ np.linalg.qr(matrix @ basis).Q
    singular_vectors: DenseMatrix = np.linalg.svd(basis, full_matrices=False).U[:, :_SVD_DIMENSIONS]
    return singular_vectors
