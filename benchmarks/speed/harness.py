"""Loads the benchmark pages, measures commands and publishes the results."""

import json
import os
import platform
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from _byline.extract.evaluation.dataset import LABELS_FILE, LabeledExample, load_examples

DATASET_NAMES = ("news", "trafilatura", "wcxb")
DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


def load_corpus(data_directory: Path, size: int | None = None) -> list[LabeledExample]:
    """Load the first `size` pages in a fixed random order, so that any prefix is a representative sample."""
    examples = [
        example for name in DATASET_NAMES for example in load_examples(data_directory.resolve() / "train" / name)
    ]
    random.Random(0).shuffle(examples)
    return examples[:size]


def write_labeled_directory(directory: Path, examples: list[LabeledExample], urls: list[str] | None = None) -> Path:
    """Write `examples` to `directory` as a labelled directory, with `urls` in place of their own if given."""
    (directory / "html").mkdir(parents=True)
    with (directory / LABELS_FILE).open("w") as labels:
        for index, example in enumerate(examples):
            file = f"html/{index}.html"
            (directory / file).write_bytes(example.read_html())
            url = urls[index] if urls else example.url
            print(json.dumps({"file": file, "url": url, "content_type": example.content_type}), file=labels)
    return directory


def run_command(directory: Path, program: str, *arguments: object, stdin: Path | None = None, **variables: str) -> Cost:
    """Run a command of this environment in `directory`, with its database there. Start-up and children count."""
    directory.mkdir(exist_ok=True)
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    environment = os.environ | {"BYLINE_DB": "sqlite:///byline.db", "no_proxy": "*"} | variables
    # An installed package has its bytecode. A checkout gets it on the first run, unless this forbids it.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with (
        TemporaryFile() as errors,
        (directory / "stdout").open("wb") as output,
        Path(stdin or os.devnull).open() as source,
    ):
        started_at = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, env=environment, stdin=source, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - started_at
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()[-3000:].decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, usage.ru_maxrss / 1024)


def run_scrapy_crawl(directory: Path, spider: str, *arguments: object) -> Cost:
    options = ("-s", "DOWNLOAD_DELAY=0")
    return run_command(
        directory, "scrapy", "crawl", spider, *arguments, *options, SCRAPY_SETTINGS_MODULE="byline.settings"
    )


def run_query(directory: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(directory / "byline.db")) as connection:
        return connection.execute(sql).fetchall()


def describe_machine() -> str:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = names[0].partition(": ")[2] if names else platform.machine()
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}"


def format_table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ("---",) * len(header), *rows))


def publish_section(name: str, text: str) -> None:
    """Put `text` between the markers `<!-- NAME -->` and `<!-- /NAME -->` of docs/benchmarks.md."""
    page = DOCS_DIRECTORY / "benchmarks.md"
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, rest = page.read_text().split(start)
    page.write_text(f"{before}{start}\n{text}\n{end}{rest.split(end)[1]}")
