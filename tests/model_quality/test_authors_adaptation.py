"""Site adaptation of the shipped models with `byline train`."""

import json

from _byline.extract.evaluation.dataset import load_examples
from _byline.extract.evaluation.runner import extract_example
from _byline.extract.inference.models import ModelSet
from tests.extract.training.commands import parse_scores, run_byline
from tests.extract.training.datasets import MISLEADING_TEMPLATE, TYPICAL_TEMPLATE, write_dataset


def test_train_corrects_adapted_site_only(tmp_path):
    write_dataset(tmp_path / "corrected", MISLEADING_TEMPLATE, [1], 2)
    write_dataset(tmp_path / "later", MISLEADING_TEMPLATE, [1], 6, seed=1)
    write_dataset(tmp_path / "elsewhere", MISLEADING_TEMPLATE, [2], 3, seed=2)
    assert parse_scores(run_byline("evaluate", tmp_path / "later", "--format", "jsonl"))["author"] < 0.7

    result = run_byline("train", tmp_path / "corrected", "--output", tmp_path / "mine")
    assert result.returncode == 0, result.stderr
    assert "adapted" in result.stdout and "before" in result.stdout.lower()

    after = parse_scores(
        run_byline("evaluate", tmp_path / "later", "--format", "jsonl", BYLINE_MODELS=str(tmp_path / "mine"))
    )
    assert (after["author"], after["word"]) == (1, 1)
    for example in load_examples(tmp_path / "elsewhere"):
        assert extract_example(example, ModelSet(tmp_path / "mine")) == extract_example(example, ModelSet())


def test_train_keeps_adapters_of_other_sites(tmp_path):
    for site in (1, 2):
        write_dataset(tmp_path / str(site), MISLEADING_TEMPLATE, [site], 2)
        assert run_byline("train", tmp_path / str(site), "--output", tmp_path / "mine").returncode == 0
    assert sorted(ModelSet(tmp_path / "mine").adapters) == ["site1.example", "site2.example"]


def test_train_writes_nothing_without_improvement(tmp_path):
    write_dataset(tmp_path / "wrong", TYPICAL_TEMPLATE, [1], 2, authors=["Nobody Inthepage"])
    lines = (tmp_path / "wrong/labels.jsonl").read_text().splitlines()
    author_labels = [{key: row[key] for key in ("file", "url", "authors")} for row in map(json.loads, lines)]
    (tmp_path / "wrong/labels.jsonl").write_text("\n".join(map(json.dumps, author_labels)))
    result = run_byline("train", tmp_path / "wrong", "--output", tmp_path / "mine")
    assert (result.returncode, list((tmp_path / "mine").iterdir())) == (0, [])
    assert "none was replaced" in result.stderr
