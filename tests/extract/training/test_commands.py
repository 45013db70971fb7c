"""Tests for `byline train` and `byline evaluate` that do not depend on the shipped weights."""

import os

import pytest

from _byline.extract.inference.models import SHIPPED_MODELS_DIRECTORY
from tests.extract.training.commands import parse_scores, run_byline
from tests.extract.training.datasets import MISLEADING_TEMPLATE, TYPICAL_TEMPLATE, write_dataset


def test_train_ignores_model_labeled_pages(tmp_path):
    write_dataset(tmp_path / "own", MISLEADING_TEMPLATE, [1], 2, labeled_by="model")
    result = run_byline("train", tmp_path / "own", "--output", tmp_path / "mine")
    assert result.returncode == 1
    assert "No page has training labels" in result.stderr


def test_evaluate_reports_missing_file(tmp_path):
    write_dataset(tmp_path, TYPICAL_TEMPLATE, [1], 1)
    (tmp_path / "html/1-0.html").unlink()
    result = run_byline("evaluate", tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "html/1-0.html, which does not exist" in result.stderr


@pytest.mark.timeout(600)
def test_cross_validation_rebuilds_all_models_and_scores_unseen_sites(tmp_path):
    if os.environ.get("CI") != "true":
        pytest.importorskip("torch", reason="the train extra is not installed")
    write_dataset(tmp_path / "corpus", TYPICAL_TEMPLATE, range(30), 2)
    options = ["--cross-validate", "--folds", tmp_path / "folds", "--format", "jsonl"]
    held_out = parse_scores(
        run_byline("evaluate", tmp_path / "corpus", *options, program=("-m", "_byline.crawler.cli"))
    )
    assert min(held_out[measure] for measure in ("word", "author", "title", "date")) > 0.9
    shipped = {path.name for path in SHIPPED_MODELS_DIRECTORY.iterdir() if path.suffix != ".md"}
    assert {path.name for path in (tmp_path / "folds/final").iterdir()} == shipped
