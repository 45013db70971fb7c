"""`byline evaluate`: score the models on labelled directories."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.cli.filters import FormatOption
from _byline.crawler.cli.training import SeedOption, TrainingJobsOption, read_examples, train_folds
from _byline.crawler.errors import CrawlerError
from _byline.crawler.terminal import track_progress

if TYPE_CHECKING:
    from _byline.extract.evaluation.dataset import LabeledExample
    from _byline.extract.inference.models import ModelSet


def run_command(
    directories: Annotated[
        list[Path], typer.Argument(metavar="DIRECTORY", help="Labelled directories.", show_default=False)
    ],
    cross_validate: Annotated[
        bool,
        typer.Option("--cross-validate", help="Train five folds, and score each site with its held-out models."),
    ] = False,
    folds_directory: Annotated[
        Path | None,
        typer.Option("--folds", metavar="PATH", help="Directory for the fold models. A completed run is reused."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="Also write each page's result, as JSON lines."),
    ] = None,
    output_format: FormatOption = "table",
    seed: SeedOption = 0,
    jobs: TrainingJobsOption = 2,
) -> None:
    """Score extraction against labelled directories.

    Without --cross-validate, the current models are scored, so scores on their training pages are not meaningful.

    Examples:
      byline evaluate data/check/world
      byline evaluate --cross-validate data/train/*
    """
    from _byline.crawler.cli.output import print_rows
    from _byline.crawler.export.serialization import encode_json_lines
    from _byline.extract.evaluation.metrics import aggregate_metrics, count_page_matches
    from _byline.extract.evaluation.runner import extract_example
    from _byline.extract.inference.models import get_default_models

    if folds_directory and not cross_validate:
        raise CrawlerError("--folds requires --cross-validate.")
    examples = read_examples(directories)
    match_counts = defaultdict(list)
    with ExitStack() as stack:
        results_file = stack.enter_context(output.open("wb")) if output else None
        get_held_out_models = None
        if cross_validate:
            get_held_out_models = _build_held_out_model_getter(
                examples, folds_directory or Path(stack.enter_context(TemporaryDirectory())), seed, jobs
            )
        for example in track_progress(examples, "Scoring", len(examples)):
            page = extract_example(
                example, get_held_out_models(example) if get_held_out_models else get_default_models()
            )
            match_counts[example.directory].append(count_page_matches(example.labels, page))
            if results_file:
                results_file.writelines(encode_json_lines([{"file": example.file} | page.to_dict()]))
    rows = [
        {
            "folder": str(directory),
            "measure": measure,
            "pages": sum(measure in page_counts for page_counts in pages),
            "score": round(score, 3),
        }
        for directory, pages in match_counts.items()
        for measure, score in aggregate_metrics(pages).items()
    ]
    print_rows(rows, ["folder", "measure", "pages", "score"], output_format)


def _build_held_out_model_getter(
    examples: list[LabeledExample], root_directory: Path, seed: int, jobs: int
) -> Callable[[LabeledExample], ModelSet]:
    """Return a function that maps an example to the models trained without its site.

    Train the folds in `root_directory` first, unless it contains a completed run.
    """
    from _byline.extract.inference.models import ModelSet
    from _byline.extract.training.workspace import FOLDS, Workspace, get_fold

    completion_marker = root_directory / "finished"
    if not completion_marker.exists():
        train_folds(examples, root_directory, seed, jobs)
        completion_marker.touch()
    models = [ModelSet(Workspace(examples, root_directory).create_fold_directory(fold)) for fold in FOLDS]
    return lambda example: models[get_fold(example)]
