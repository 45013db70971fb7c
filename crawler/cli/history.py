"""`byline history`: show the versions of one page."""

from itertools import pairwise, starmap
from typing import Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import format_cell, print_rows
from _byline.crawler.errors import CrawlerError
from _byline.crawler.terminal import format_count, sanitize_for_terminal

_COLUMNS = ("url", "number", "fetched_at", "title", "authors", "published", "modified", "diff")
_DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}


def run_command(
    url: Annotated[str, typer.Argument(metavar="URL", help="The page's current or previous URL.")],
    output_format: filters.FormatOption = "table",
) -> None:
    """Show each version of a page, oldest first, with diffs of its title, authors and text.

    Examples:
      byline history https://example.org/news/harbour-reopens
      byline history example.org/news/harbour-reopens --format jsonl
    """
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.pages.lookup import find_page
    from _byline.crawler.store.pages.records import load_page_record
    from _byline.crawler.store.pages.versions import diff_versions, load_history
    from _byline.crawler.urls import get_route, parse_user_url

    normalized_url = parse_user_url(url) or url
    url_variants = (
        normalized_url + get_route(url),
        normalized_url,
        url,
        normalized_url.replace("https://", "http://", 1),
        normalized_url.replace("://", "://www.", 1),
        f"{normalized_url}/",
    )
    with Database(create=False) as database, database.begin_read() as connection:
        page_id = next(filter(None, (find_page(connection, variant) for variant in url_variants)), None)
        page = load_page_record(connection, page_id) if page_id else None
        if page is None:
            raise CrawlerError(
                f"No page is stored at {normalized_url}. Use `byline search` to find a page by its text."
            )
        versions = load_history(connection, page["url"])
    diffs = [[], *starmap(diff_versions, pairwise(versions))]
    if output_format != "table":
        rows = (
            {"url": page["url"], **version._asdict(), "diff": "\n".join(diff)}
            for version, diff in zip(versions, diffs, strict=True)
        )
        print_rows(rows, _COLUMNS, output_format)
        return
    typer.secho(format_cell(page["url"]), bold=True)
    typer.echo(f"{format_count(len(versions), 'version')}, last fetched {_format_timestamp(page['fetched_at'])}")
    for previous_url in page["moved_from"]:
        typer.echo(f"Moved from {format_cell(previous_url)}")
    if page["gone"]:
        typer.echo(f"Gone since {_format_timestamp(page['gone_at'])}")
    if page["reviewed"]:
        typer.echo("This page was reviewed. The versions show the extracted values, without corrections.")
    for version, diff in zip(versions, diffs, strict=True):
        typer.secho(f"\nVersion {version.number}, seen {format_cell(version.fetched_at)} UTC", bold=True)
        typer.echo(" · ".join(filter(None, (format_cell(version.title) or "(no title)", format_cell(version.authors)))))
        for line in diff:
            typer.secho(sanitize_for_terminal(line), fg=_DIFF_COLORS.get(line[0]))


def _format_timestamp(iso_timestamp: str) -> str:
    return f"{iso_timestamp[:10]} {iso_timestamp[11:16]} UTC"
