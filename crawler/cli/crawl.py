"""`byline crawl`: start or resume a crawl."""

from pathlib import Path
from typing import Annotated

import typer

from _byline.crawler.cli.options import SettingsOption, WorkersOption, parse_settings


def run_command(
    seeds: Annotated[str, typer.Argument(metavar="SEEDS", help="A file of site, feed or sitemap URLs, or one URL.")],
    topic: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run a best-first crawl across sites for this topic file.")
    ] = None,
    limit: Annotated[
        int,
        typer.Option(
            "--limit", "-n", min=1, metavar="N", help="Maximum pages per site in this run; with --topic, in total."
        ),
    ] = 1000,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Skip URLs known to be older.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Skip URLs known to be newer.")] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Fetch only pages whose URL matches. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Skip URLs that match. Repeatable.")
    ] = None,
    depth: Annotated[int | None, typer.Option(min=0, metavar="N", help="Maximum link depth from a seed.")] = None,
    workers: WorkersOption = 1,
    settings: SettingsOption = None,
) -> None:
    """Crawl sites into the database, or resume the previous crawl.

    PATTERN is a substring of the URL, in which * is a wildcard, or a regular expression.

    Examples:
      byline crawl seeds.txt
      byline crawl https://example.org/news --since 2026-01-01 --exclude /sport/
      byline crawl seeds.txt --topic topic.toml --limit 500
    """
    from _byline.crawler.discovery.seeds import read_seeds
    from _byline.crawler.runtime.runner import run_crawl

    # Read the seeds once for all workers, because they may come from a pipe.
    arguments = {"seeds": read_seeds(seeds), "limit": limit, "since": since, "until": until, "depth": depth}
    arguments |= {"include": include, "exclude": exclude} | ({"topic": str(topic)} if topic else {})
    raise typer.Exit(run_crawl("topic" if topic else "news", arguments, parse_settings(settings), workers))
