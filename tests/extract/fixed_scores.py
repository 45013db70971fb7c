"""Runs the extraction pipeline with fixed scores, so that a test of logic does not depend on the shipped weights."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from _byline.extract.authors.ner import LABELS as NER_LABELS
from _byline.extract.authors.ner import NER_FILE, OUTSIDE
from _byline.extract.comments.detection import label_comment_threads
from _byline.extract.document import BOILERPLATE, BYLINE, COMMENT, LABELS, MAIN, BlockScores
from _byline.extract.html.tags import SENTENCE_ENDS
from _byline.extract.inference.block_classifier import KIND_FILE, MODEL_FILE, ROLES
from _byline.extract.inference.models import ModelSet
from _byline.extract.options import Options
from _byline.extract.page import KINDS
from _byline.extract.pipeline import build_document, extract_fields

DEFAULT_RANKERS = {
    "kind_ranker": lambda row: row["initial_probability"],
    "listing": lambda row: 0.5,
    "authors": lambda row: 0.95 if row.get("cued") or row.get("in_json_ld") else 0.001,
}
DEFAULT_PROBABILITY = 0.9


class FixedScoreModels(ModelSet):
    """A model set that runs no ONNX model.

    `rankers` maps a ranker's name to a function from a candidate's features, by name, to its probability. Other rankers
    use DEFAULT_RANKERS or DEFAULT_PROBABILITY. The NER model tags no names, and the block classifier returns zeros.
    """

    def __init__(self, rankers=None):
        super().__init__()
        self.rankers = DEFAULT_RANKERS | (rankers or {})

    def run_model(self, name, inputs, feature_names=()):
        if name == KIND_FILE:
            return [np.zeros((1, len(KINDS)), np.float32)]
        if name == MODEL_FILE:
            return [np.zeros((len(inputs["blocks"]), len(LABELS) + len(ROLES)), np.float32)]
        if name == NER_FILE:
            return [np.eye(len(NER_LABELS), dtype=np.float32)[np.full(inputs["tokens"].shape[:2], OUTSIDE)]]
        get_probability = self.rankers.get(name.removesuffix(".onnx"), lambda row: DEFAULT_PROBABILITY)
        rows = [dict(zip(feature_names, row, strict=True)) for row in inputs["features"].tolist()]
        probabilities = np.clip([float(get_probability(row)) for row in rows], 1e-6, 1 - 1e-6)
        return [np.log(probabilities / (1 - probabilities))]


_DEFAULT_MODELS = FixedScoreModels()


def build_fixed_document(
    html, url=None, *, main=None, comment=(), byline=(), date=(), title=None, kind="article", rankers=None, hints=None
):
    """Return the `Document` of `html` with the specified block scores and page `kind`.

    `main`, `comment`, `byline`, `date` and `title` each list block texts, or map block texts to probabilities. By
    default the first <h1> is the title, and every other unlabelled block that ends a sentence is main text.
    """
    models = FixedScoreModels(rankers) if rankers else _DEFAULT_MODELS
    document = build_document(html, url, hints=hints, models=models)
    dom = document.dom

    def get_scores(texts):
        probabilities = texts if isinstance(texts, Mapping) else dict.fromkeys(texts, 1)
        return np.array([probabilities.get(text, 0) for text in dom.block_texts], np.float32)

    title_scores = get_scores(title or ())
    if title is None and (heading := next(dom.iter_nodes("h1"), None)) is not None:
        title_scores[list(dom.get_block_range(heading))] = 1
    labels = np.zeros((len(dom.block_texts), len(LABELS)), np.float32)
    labels[:, BYLINE], labels[:, COMMENT] = get_scores(byline), get_scores(comment)
    if main is None:
        is_sentence = np.array([text.endswith(SENTENCE_ENDS) for text in dom.block_texts])
        labels[:, MAIN] = is_sentence & (labels.sum(1) + title_scores + get_scores(date) == 0)
    else:
        labels[:, MAIN] = get_scores(main)
    labels[:, BOILERPLATE] = np.maximum(1 - labels.sum(1), 0)
    kinds = np.eye(len(KINDS), dtype=np.float32)[KINDS.index(kind)]
    scores = BlockScores(labels, title_scores, get_scores(byline), get_scores(date), kinds)
    return replace(document, scores=label_comment_threads(dom, document.features, scores))


def extract_with_fixed_scores(html, url=None, *, options=None, **scores):
    """Return the `ExtractionResult` of `html`. `scores` are the keyword arguments of `build_fixed_document`."""
    return extract_fields(build_fixed_document(html, url, **scores), options or Options())
