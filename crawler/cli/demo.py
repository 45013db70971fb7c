"""`byline demo`: crawl the bundled sample sites."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from _byline.crawler.cli.output import print_table
from _byline.crawler.terminal import print_stderr

DEMO_DATABASE_PATH = Path("byline-demo.db")

_NEXT_STEPS_MESSAGE = """
The pages are in {database}. To query them:
  export BYLINE_DB={url}
  byline authors "Mara Quillfeather"
  byline search excavator
  byline serve
To crawl your own sites, list their URLs in seeds.txt, one per line:
  unset BYLINE_DB
  byline crawl seeds.txt{topic}"""


def run_command(
    topic: Annotated[bool, typer.Option("--topic", help="Run a topic crawl for the sample topic, excavators.")] = False,
) -> None:
    """Crawl four fictional sites served on localhost, and show the results.

    Needs no network access. Overwrites ./byline-demo.db on each run, and does not modify any other database.

    Examples:
      byline demo
      byline demo --topic
    """
    from _byline.crawler.demo import TOPIC_FILE, serve_demo_sites

    for suffix in ("", "-wal", "-shm"):
        Path(f"{DEMO_DATABASE_PATH}{suffix}").unlink(missing_ok=True)
    database_url = f"sqlite:///{DEMO_DATABASE_PATH.resolve()}"
    environment = os.environ | {"BYLINE_DB": database_url, "SCRAPY_SETTINGS_MODULE": "byline.settings", "no_proxy": "*"}

    # Run in a temporary directory, so that the user's byline.toml and scrapy.cfg do not apply.
    with TemporaryDirectory() as working_directory:

        def run_program(program: str, *arguments: str) -> None:
            print_stderr(f"\n$ {shlex.join([program, *arguments])}")
            module = "_byline.crawler.cli" if program == "byline" else program
            if exit_code := subprocess.call(
                [sys.executable, "-m", module, *arguments], cwd=working_directory, env=environment
            ):
                raise typer.Exit(exit_code)

        with serve_demo_sites() as seeds:
            Path(working_directory, "seeds.txt").write_text("\n".join(seeds))
            print_stderr(f"Serving {len(seeds)} sample sites on localhost.")
            spider_arguments = ["topic", "-a", f"topic={TOPIC_FILE}"] if topic else ["news"]
            run_program("scrapy", "crawl", *spider_arguments, "-a", "seeds=seeds.txt", "-s", "DOWNLOAD_DELAY=0")
        if topic:
            run_program("byline", "topic", "terms", "--limit", "8", "--output", "-")
            run_program("byline", "export", "--on-topic", "--with", "keywords,summary", "--output", "pages.jsonl")
            _print_articles(Path(working_directory, "pages.jsonl"))
            run_program("byline", "search", "液压", "--limit", "1")
        else:
            run_program("byline", "authors")
    print_stderr(
        _NEXT_STEPS_MESSAGE.format(
            database=DEMO_DATABASE_PATH,
            url=f"sqlite:///{DEMO_DATABASE_PATH}",
            topic=" --topic topic.toml" if topic else "",
        )
    )


def _print_articles(export_path: Path) -> None:
    """Print one row per duplicate group of authored pages in `export_path`, then the most relevant page's summary."""
    pages = [page for page in map(json.loads, export_path.read_bytes().splitlines()) if page["authors"]]
    copy_counts = Counter(page["duplicate_group"] for page in pages)
    articles = sorted({page["duplicate_group"]: page for page in pages}.values(), key=lambda page: -page["relevance"])
    rows = [
        article
        | {
            "relevance": f"{article['relevance']:.2f}",
            "copies": copy_counts[article["duplicate_group"]],
            "keywords": article["keywords"][:3],
        }
        for article in articles
    ]
    print_table(rows, ("relevance", "category", "copies", "title", "keywords"))
    for article in articles[:1]:
        typer.echo(f"\nSummary of “{article['title']}”:\n{article['summary']}")
