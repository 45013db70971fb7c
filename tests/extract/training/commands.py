"""Run `byline train` and `byline evaluate` in a subprocess."""

import json
import os
import subprocess
import sys

WITHOUT_TRAINING_LIBRARIES = (
    "import sys; sys.modules.update(torch=None, lightgbm=None, onnx=None, faker=None, babel=None);"
    "from _byline.crawler.cli import main; main()"
)


def run_byline(*arguments, program=("-c", WITHOUT_TRAINING_LIBRARIES), **environment):
    command = [sys.executable, *program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def parse_scores(result):
    assert result.returncode == 0, result.stderr
    return {row["measure"]: row["score"] for row in map(json.loads, result.stdout.splitlines())}
