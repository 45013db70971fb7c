"""Options and functions shared by `byline train` and `byline evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.errors import CrawlerError
from _byline.crawler.extras import require_extra
from _byline.crawler.terminal import track_progress

if TYPE_CHECKING:
    from _byline.extract.evaluation.dataset import LabeledExample
    from _byline.extract.training.workspace import Workspace

SeedOption = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="Random seed. The same seed produces the same models.")
]
TrainingJobsOption = Annotated[
    int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Number of training processes.")
]


def read_examples(directories: list[Path]) -> list[LabeledExample]:
    """Return the labelled examples in `directories`. Check that their files exist before training starts."""
    from _byline.extract.evaluation.dataset import LABELS_FILE, load_examples

    examples = []
    for directory in directories:
        directory_examples = load_examples(directory.parent if directory.name == LABELS_FILE else directory)
        if not directory_examples:
            raise CrawlerError(f"{directory} has no labelled pages.")
        if missing := next((example for example in directory_examples if not example.path.is_file()), None):
            raise CrawlerError(f"{missing.directory / LABELS_FILE} refers to {missing.file}, which does not exist.")
        examples += directory_examples
    return examples


def train_folds(examples: list[LabeledExample], root_directory: Path, seed: int, jobs: int) -> Workspace:
    """Train every model for each fold and for all `examples` in `root_directory`, and return the workspace."""
    require_extra("train", "Training from scratch")
    from _byline.extract.training.rebuild import STAGE_COUNT, rebuild_models
    from _byline.extract.training.workspace import FOLDS, Workspace, get_fold, sample_generated_sites

    if len({get_fold(example) for example in examples if example.labels.keys() & {"text", "with", "blocks"}}) < 2:
        raise CrawlerError(
            f"Training from scratch splits sites into {len(FOLDS)} folds; at least 2 must have labelled pages."
        )
    workspace = Workspace(sample_generated_sites(examples), root_directory, seed, unsampled_examples=examples)
    for _ in track_progress(rebuild_models(workspace, jobs), "Training", STAGE_COUNT):
        pass
    return workspace
