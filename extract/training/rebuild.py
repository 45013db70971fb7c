"""Train all models from scratch. Requires the `train` extra."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from multiprocessing import get_context

from _byline.extract.training.export.given_names import write_given_names
from _byline.extract.training.labels.samples import prepare_samples
from _byline.extract.training.trainers.authors import train_authors
from _byline.extract.training.trainers.blocks import train_blocks
from _byline.extract.training.trainers.metadata import train_metadata
from _byline.extract.training.trainers.ner import train_ner
from _byline.extract.training.trainers.page_kind import train_kind_ranker
from _byline.extract.training.trainers.site import train_site_models
from _byline.extract.training.workspace import ALL_FOLDS, Fold, Workspace

# The display name, the training function, and its arguments after the workspace.
type TrainingStage = tuple[str, Callable[..., None], Sequence[Fold]]

# A stage depends only on the output of earlier rounds, so the stages of one round run in parallel.
_ROUNDS: list[list[TrainingStage]] = [
    [("features", prepare_samples, ())],
    [("block model", train_blocks, (fold,)) for fold in ALL_FOLDS],
    [("name tagger", train_ner, ()), ("kind ranker", train_kind_ranker, ())],
    [("title, date and image rankers", train_metadata, ())],
    [("author ranker", train_authors, ())],
    [("site models", train_site_models, ())],
]
STAGE_COUNT = sum(map(len, _ROUNDS))


def rebuild_models(workspace: Workspace, jobs: int) -> Iterator[str]:
    """Train the fold models and the final models in `jobs` processes. Yield each stage's name when it completes."""
    for fold in ALL_FOLDS:
        write_given_names(workspace.create_fold_directory(fold))
    # One thread per process makes results independent of the core count, and is faster for models this small.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as pool:
        for stages in _ROUNDS:
            running: dict[Future[None], str] = {
                pool.submit(function, workspace, *arguments): name for name, function, arguments in stages
            }
            for future in as_completed(running):
                future.result()
                yield running[future]
