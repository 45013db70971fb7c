"""Cross-validation folds of a training run, and the model directory of each fold.

The models of fold k are trained without the sites of fold k. Cross-validation scores each page with them, and the
rankers are trained on their out-of-fold output, which has the same error distribution as on unseen pages.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from _byline.extract.document import Document
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.inference.models import ModelSet
from _byline.extract.pipeline import build_document

# A fold index, or None for the final models, which are trained on all pages.
type Fold = int | None
FOLDS = range(5)
ALL_FOLDS: tuple[Fold, ...] = (*FOLDS, None)
# Listings are more varied: a site has home, tag, author and archive pages, with one item or many.
_MAX_GENERATED_PAGES_BY_KIND = {"article": 7, "listing": 11}


def get_fold(example: LabeledExample) -> int:
    """Return the fold index of `example`. It depends only on its group, not on the dataset directory."""
    return zlib.crc32(example.group.encode()) % len(FOLDS)


def sample_generated_sites(examples: Iterable[LabeledExample]) -> list[LabeledExample]:
    """Return `examples` with a fixed sample of the pages of each generated site, which all share one template."""
    examples, page_counts = list(examples), Counter[tuple[str, str]]()
    excluded_ids = set()
    for example in sorted(examples, key=lambda example: zlib.crc32(example.file.encode())):
        key = example.site, example.labels.get("kind", "")
        page_counts[key] += 1
        if example.generator and page_counts[key] > _MAX_GENERATED_PAGES_BY_KIND.get(key[1], 0):
            excluded_ids.add(id(example))
    return [example for example in examples if id(example) not in excluded_ids]


@dataclass(frozen=True)
class Workspace:
    """The examples, output root directory and random seed of a training run."""

    examples: list[LabeledExample]
    root: Path
    seed: int = 0
    # `examples` before `sample_generated_sites`. The site models need whole sites.
    unsampled_examples: Sequence[LabeledExample] = ()

    def create_fold_directory(self, fold: Fold) -> Path:
        """Create the directory for the model files of `fold` if it is missing, and return its path."""
        directory = self.root / ("final" if fold is None else f"fold{fold}")
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def get_training_examples(self, fold: Fold) -> list[LabeledExample]:
        """Return the examples that are not in `fold`."""
        return [example for example in self.examples if get_fold(example) != fold]

    def iter_documents(
        self, examples: Iterable[LabeledExample] | None = None
    ) -> Iterator[tuple[LabeledExample, Document]]:
        """Yield each of `examples` (default: all) with a document built by the models of its held-out fold.

        Documents use a lot of memory, so callers should not retain them.
        """
        models = [ModelSet(self.create_fold_directory(fold)) for fold in FOLDS]
        for example in self.examples if examples is None else examples:
            document = build_document(
                example.read_html(), example.url, content_type=example.content_type, models=models[get_fold(example)]
            )
            yield example, document
