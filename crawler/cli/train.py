"""`byline train`: train or adapt models on labelled directories."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.cli.training import SeedOption, TrainingJobsOption, read_examples, train_folds
from _byline.crawler.errors import CrawlerError
from _byline.crawler.extras import require_extra
from _byline.crawler.terminal import print_stderr, track_progress

if TYPE_CHECKING:
    from _byline.extract.evaluation.dataset import LabeledExample
    from _byline.extract.evaluation.metrics import MatchCounts

DEFAULT_OUTPUT_DIRECTORY = "byline-models"
# A field with at least this F1 counts as correct, which tolerates one or two wrong words per hundred.
_MIN_CORRECT_F1 = 0.97


def run_command(
    directories: Annotated[
        list[Path] | None, typer.Argument(metavar="DIRECTORY", help="Labelled directories.", show_default=False)
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help=f"Default: BYLINE_MODELS, or ./{DEFAULT_OUTPUT_DIRECTORY}."
        ),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Rebuild every model from a large corpus (extra: train).")
    ] = False,
    ner: Annotated[
        str | None,
        typer.Option("--ner", metavar="NAME", help="Export this Hugging Face token classifier (extra: train)."),
    ] = None,
    seed: SeedOption = 0,
    jobs: TrainingJobsOption = 2,
) -> None:
    """Adapt the models to corrected pages, or rebuild all models.

    Adaptation takes seconds, affects only the sites of those pages, and is kept only if it improves the score. To use
    the result, set BYLINE_MODELS to the output directory.

    Examples:
      byline train corrected
      byline train --from-scratch --output models data/train/*
      byline train --ner dslim/bert-base-NER --output big-models
    """
    if not directories and (from_scratch or not ner):
        raise CrawlerError(
            "DIRECTORY is required. Create one with `byline export --format labeled --output DIRECTORY`."
        )
    output = (output or Path(os.environ.get("BYLINE_MODELS") or DEFAULT_OUTPUT_DIRECTORY)).expanduser()
    examples = read_examples(directories or [])
    output.mkdir(parents=True, exist_ok=True)
    if from_scratch:
        _rebuild_models(examples, output, seed, jobs)
    if ner:
        require_extra("train", "Exporting a token classifier")
        from _byline.extract.training.export.hub import export_token_classifier

        export_token_classifier(ner, output)
    if ner or from_scratch or _adapt_models(examples, output):
        print_stderr(
            f"The models are in {output}. To apply them to stored pages: BYLINE_MODELS={output} byline reextract"
        )


def _rebuild_models(examples: list[LabeledExample], output_directory: Path, seed: int, jobs: int) -> None:
    with TemporaryDirectory() as temporary_directory:
        shutil.copytree(
            train_folds(examples, Path(temporary_directory), seed, jobs).create_fold_directory(None),
            output_directory,
            dirs_exist_ok=True,
        )


def _adapt_models(examples: list[LabeledExample], output_directory: Path) -> bool:
    """Fit per-site adapters to `examples` and print their scores.

    Save those that improve the score to `output_directory`, and return True if there are any.
    """
    from _byline.extract.evaluation.metrics import aggregate_metrics
    from _byline.extract.inference.models import ModelSet
    from _byline.extract.training.trainers.adapters import adapt_site, group_by_site, save_adapters

    sites = group_by_site(examples)
    if examples_without_url := sites.pop("", None):
        print_stderr(
            f"{len(examples_without_url)} pages were skipped, such as {examples_without_url[0].path}: "
            '"url" is required to determine the site.'
        )
    if not sites:
        raise CrawlerError("No page has training labels. Correct or confirm pages in `byline serve` first.")
    # Adaptation starts from the models in BYLINE_MODELS, so the output directory must contain them too.
    if (base_models_directory := os.environ.get("BYLINE_MODELS")) and not any(output_directory.iterdir()):
        shutil.copytree(Path(base_models_directory).expanduser(), output_directory, dirs_exist_ok=True)
    models = ModelSet(output_directory)
    outcomes = [
        adapt_site(site, pages, models) for site, pages in track_progress(sites.items(), "Adapting", len(sites))
    ]

    from _byline.crawler.cli.output import print_rows

    rows = [
        {
            "site": outcome.site,
            "pages": len(outcome.before),
            "wrong before": sum(map(_has_errors, outcome.before)),
            "wrong after": sum(map(_has_errors, outcome.fitted if outcome.is_better else outcome.before)),
            "models": "adapted" if outcome.is_better else "unchanged: no improvement",
        }
        for outcome in outcomes
    ]
    print_rows(rows, list(rows[0]), "table")
    scores_before = aggregate_metrics(page for outcome in outcomes for page in outcome.before)
    # Use the original result if no page could be held out or the adapter is discarded.
    scores_after = aggregate_metrics(
        page
        for outcome in outcomes
        for page in (outcome.held_out if outcome.is_better and outcome.held_out else outcome.before)
    )
    print("\nHeld-out scores (a site needs at least two pages to show an improvement):")
    scores = [
        {"measure": name, "before": f"{scores_before[name]:.3f}", "after": f"{scores_after[name]:.3f}"}
        for name in scores_before
    ]
    print_rows(scores, ["measure", "before", "after"], "table")
    if not any(outcome.is_better for outcome in outcomes):
        print_stderr("No model improved, so none was replaced.")
        return False
    save_adapters(outcomes, models, output_directory)
    return True


def _has_errors(match_counts: dict[str, MatchCounts]) -> bool:
    return any(counts.f1 < _MIN_CORRECT_F1 for counts in match_counts.values())
