"""Times every other command at a usual size and at ten times it. A run at the default size writes docs/."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _byline.extract.evaluation.dataset import LabeledExample
from benchmarks.speed import sites
from benchmarks.speed.harness import (
    Cost,
    describe_machine,
    format_table,
    load_corpus,
    publish_section,
    run_command,
    run_scrapy_crawl,
    write_labeled_directory,
)

USUAL_PAGES = 200
_TOPIC = 'name = "government"\n[keywords]\ngovernment = 3\nelection = 2\nminister = 1\n'
_NON_LOOPBACK_PATTERN = r"^https?://(?!127\.0\.0\.[1-8]:\d+/)"
_DATABASE_COMMANDS = (
    "recrawl --all -s DOWNLOAD_DELAY=0",
    "reextract",
    "authors",
    "status",
    "search government",
    "export --format jsonl --output pages.jsonl",
    "export --format csv --output pages.csv",
    "export --format parquet --output pages.parquet",
    "export --format warc --output pages.warc.gz",
    "export --format labeled --output labeled",
    "--help",
)


def measure_commands(examples: list[LabeledExample], work_directory: Path) -> tuple[dict[str, Cost], float]:
    """Return the cost of each command on `examples`, and the database size in bytes per page."""
    costs = {}
    directory = write_labeled_directory(work_directory / "pages", examples)
    for options in ("", " --with markdown", " --with keywords,summary"):
        costs[f"byline extract{options}"] = run_command(
            work_directory, "byline", "extract", directory, *options.split()
        )
    news_directory, topic_file = work_directory / "news", work_directory / "topic.toml"
    topic_file.write_text(_TOPIC)
    with sites.serve_sites(examples) as seeds:
        costs["scrapy crawl news"] = run_scrapy_crawl(news_directory, "news", "-a", f"seeds={seeds}")
        sites.check_stored_count(news_directory, len(examples))
        stored_bytes = sum(path.stat().st_size for path in news_directory.glob("byline.db*")) / len(examples)
        # A topic crawl follows links to other sites, and these real pages link to public hosts.
        arguments = (
            f"seeds={seeds}",
            f"topic={topic_file}",
            f"limit={len(examples)}",
            f"exclude={_NON_LOOPBACK_PATTERN}",
        )
        costs["scrapy crawl topic"] = run_scrapy_crawl(
            work_directory / "topic", "topic", *(f"-a{item}" for item in arguments)
        )
        for command in _DATABASE_COMMANDS:
            name = command.partition(" --output")[0].partition(" -s ")[0]
            costs[f"byline {name}"] = run_command(news_directory, "byline", *command.split())
    costs["byline import"] = run_command(
        work_directory / "import", "byline", "import", news_directory / "pages.warc.gz"
    )
    return costs, stored_bytes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.commands", description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked corpus, which holds train/")
    parser.add_argument("--size", type=int, default=USUAL_PAGES, metavar="N", help="pages at the usual size")
    arguments = parser.parse_args()
    sizes, results = (arguments.size, 10 * arguments.size), []
    for size in sizes:
        examples = load_corpus(arguments.data, size)
        if len(examples) < size:
            sys.exit(f"The corpus has only {len(examples):,} pages.")
        print(f"Measuring at {size:,} pages", file=sys.stderr)
        with TemporaryDirectory() as work_directory:
            results.append(measure_commands(examples, Path(work_directory)))
    (usual, _), (large, stored_bytes) = results
    rows = [
        (
            f"`{name}`",
            *(f"{cost.cpu_seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (usual[name], large[name])),
            f"{max(0, 1000 * (large[name].cpu_seconds - usual[name].cpu_seconds) / (sizes[1] - sizes[0])):.2f} ms",
        )
        for name in usual
    ]
    page_bytes = sum(example.path.stat().st_size for example in examples) / len(examples)
    report = (
        f"{format_table(('Command', *(f'{size:,} pages' for size in sizes), 'Each further page'), rows)}\n\n"
        f"CPU time and peak memory, measured on {describe_machine()}. "
        f"The pages average {page_bytes / 1000:.0f} kB of HTML. "
        f"After the news crawl, SQLite holds {stored_bytes / 1000:.0f} kB a page."
    )
    print(report)
    if arguments.size == USUAL_PAGES:
        publish_section("commands", report)


if __name__ == "__main__":
    main()
