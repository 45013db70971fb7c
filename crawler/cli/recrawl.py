"""`byline recrawl`: fetch the URLs that are due."""

from typing import Annotated

import typer

from _byline.crawler.cli.options import SettingsOption, WorkersOption, parse_settings
from _byline.crawler.errors import CrawlerError


def run_command(
    recrawl_all: Annotated[bool, typer.Option("--all", help="Recrawl every page, even if it is not due.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Run until interrupted, recrawling URLs as they become due.")
    ] = False,
    backfill: Annotated[bool, typer.Option("--backfill", help="Also download the sites' archives.")] = False,
    workers: WorkersOption = 1,
    settings: SettingsOption = None,
) -> None:
    """Recrawl the pages, feeds and sitemaps that are due, and fetch their new links.

    Examples:
      byline recrawl
      byline recrawl --watch -s BYLINE_CONTACT=desk@example.org
    """
    from _byline.crawler.runtime.runner import run_crawl
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.topics.definition import has_topic

    with Database(create=False) as database, database.begin_read() as connection:
        spider = "topic" if has_topic(connection) else "news"
    if backfill and spider == "topic":
        raise CrawlerError(
            "--backfill is not supported for a topic, whose queue is unbounded. "
            "To fetch more pages, run `byline crawl SEEDS --topic FILE --limit N`."
        )
    arguments = {"recrawl": "all" if recrawl_all else "due", "watch": watch, "backfill": backfill}
    raise typer.Exit(run_crawl(spider, arguments, parse_settings(settings), workers))
