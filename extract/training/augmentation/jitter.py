"""Add noise to the output of the block classifier and the NER model, which the rankers receive.

Classifiers with different seeds differ by about one logit per block. A ranker trained on the output of only one
overfits to small score differences that the shipped classifier does not reproduce.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _byline.extract.authors.ner import NER_FILE, OTHER, PERSON_INSIDE, PERSON_START
from _byline.extract.document import Document
from _byline.extract.inference.models import ModelSet

# Noisy copies per page, and their sample weight. They added about 0.003 to authors, titles and dates on unseen sites.
JITTER_COPIES, JITTER_WEIGHT = 2, 0.8
# Standard deviations of the logit noise: independent per block, and shared by all blocks of a page.
_BLOCK_NOISE_STDDEV, _PAGE_NOISE_STDDEV = 0.9, 0.6


def jitter_scores(document: Document, seed: int) -> Document:
    """Return a copy of `document` with noise, determined by `seed`, on its title, author and date scores."""
    generator, scores = np.random.default_rng(seed), document.scores

    def add_noise(probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
        noise = generator.normal(generator.normal(0, _PAGE_NOISE_STDDEV), _BLOCK_NOISE_STDDEV, len(probabilities))
        odds = probabilities * np.exp(noise).astype(np.float32)
        jittered: NDArray[np.float32] = odds / (odds + (1 - probabilities))
        return jittered

    title, author, date = map(add_noise, (scores.title, scores.author, scores.date))
    return replace(document, scores=replace(scores, title=title, author=author, date=date))


def ignore_ner_roles(document: Document) -> Document:
    """Return a copy of `document` whose NER model tags photographers and editors as authors.

    The model makes that mistake on unfamiliar labels, but never on the generated ones that it was trained on.
    """
    return replace(document, models=_get_role_blind_models(document.models))


class _RoleBlindModelSet(ModelSet):
    def run_model(
        self, name: str, inputs: dict[str, NDArray[Any]], feature_names: tuple[str, ...] = ()
    ) -> list[NDArray[Any]]:
        outputs = super().run_model(name, inputs, feature_names)
        if name == NER_FILE:
            words = outputs[0][0]
            continues_name = np.roll(words[:, OTHER], 1) > 0.5
            words[:, PERSON_START] += words[:, OTHER] * ~continues_name
            words[:, PERSON_INSIDE] += words[:, OTHER] * continues_name
            words[:, OTHER] = 0
        return outputs


@cache
def _get_role_blind_models(models: ModelSet) -> ModelSet:
    return _RoleBlindModelSet(*models.directories)
