"""Fails if a score on the corpus's check/ directories is below its floor in score_floors.toml.

Usage: check_scores.py CORPUS, where CORPUS is the directory that contains the check-*.tar.xz archives.
"""

import json
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

FLOORS_FILE = Path(__file__).with_name("score_floors.toml")


def evaluate_archive(corpus_directory: Path, name: str) -> dict[str, float]:
    """Return the scores of the installed models on check/`name`, by measure."""
    with TemporaryDirectory() as directory, tarfile.open(corpus_directory / f"check-{name}.tar.xz") as archive:
        archive.extractall(directory)
        command = [Path(sys.executable).with_name("byline"), "evaluate", f"check/{name}", "--format", "jsonl"]
        output = subprocess.check_output(command, cwd=directory)
    return {row["measure"]: row["score"] for row in map(json.loads, output.splitlines())}


def main() -> None:
    failure_count = 0
    for name, floors in tomllib.loads(FLOORS_FILE.read_text()).items():
        scores = evaluate_archive(Path(sys.argv[1]), name)
        for measure, floor in floors.items():
            is_below_floor = scores[measure] < floor
            failure_count += is_below_floor
            print(f"check/{name} {measure}: {scores[measure]:.3f}, floor {floor:.3f}{' FAILED' * is_below_floor}")
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
