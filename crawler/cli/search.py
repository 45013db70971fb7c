"""`byline search`: full-text search of the stored pages."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import format_cell, print_rows
from _byline.crawler.filters import build_page_filter
from _byline.crawler.terminal import print_stderr, sanitize_for_terminal

if TYPE_CHECKING:
    from _byline.crawler.store.search.search import SearchHit

_COLUMNS = ("url", "site", "title", "authors", "published", "score", "snippet")
_OPTION_PATTERN = re.compile(r"--[a-z][a-z-]*(=.*)?|-h|-n\d*|-f(table|jsonl|csv)?", re.DOTALL)


class _QueryCommand(TyperCommand):
    """Command that parses an argument with a leading dash, such as -word, as part of the query."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        escaped_args = [
            f" {arg}" if arg.startswith("-") and not _OPTION_PATTERN.fullmatch(arg) else arg for arg in args
        ]
        return super().parse_args(ctx, args if "--" in args[:-1] else escaped_args)


COMMAND_CLASS = _QueryCommand


@filters.add_page_filter_options
def run_command(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="The query.", show_default=False)],
    *,
    filter_values: filters.PageFilterValues,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, metavar="N", help="Maximum results; 0 for all.")] = 20,
    output_format: filters.FormatOption = "table",
) -> None:
    """Find pages whose title, authors or text match QUERY, ordered by relevance.

    A page must contain every word, in any of its forms. QUERY can use "an exact phrase", a prefix*, OR, NOT or -word,
    parentheses, NEAR/n, and the fields title:, author:, site: and lang:. Case, accents and other punctuation are
    ignored.

    Examples:
      byline search harbour dredge -sport
      byline search '"city council" (budget* OR tax)' --since 2027-01 --author Quill
      byline search 'title:ferry NEAR/5 strike lang:en'
      byline search 挖掘 --format jsonl
    """
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.search.search import search_pages

    page_filter = build_page_filter(**filter_values)
    with Database(create=False) as database, database.begin_read() as connection:
        hits = search_pages(connection, " ".join(map(str.strip, words)), page_filter, limit=limit or None)
    if output_format != "table":
        print_rows(({name: getattr(hit, name) for name in _COLUMNS} for hit in hits), _COLUMNS, output_format)
    elif hits:
        typer.echo("\n\n".join(map(_format_hit, hits)))
    else:
        print_stderr("No page matches.")


def _format_hit(hit: SearchHit) -> str:
    """Return the title, metadata, URL and highlighted snippet of `hit` as terminal lines."""
    snippet, offset = "", 0
    for start, end in hit.marks:
        match = typer.style(sanitize_for_terminal(hit.snippet[start:end]), fg="yellow", bold=True)
        snippet += sanitize_for_terminal(hit.snippet[offset:start]) + match
        offset = end
    snippet += sanitize_for_terminal(hit.snippet[offset:])
    metadata_line = " · ".join(
        filter(None, (format_cell(hit.authors), format_cell(hit.published)[:10], format_cell(hit.site)))
    )
    lines = (
        typer.style(format_cell(hit.title) or "(no title)", bold=True),
        metadata_line,
        typer.style(format_cell(hit.url), fg="cyan"),
    )
    return "\n  ".join(filter(None, (*lines, snippet)))
