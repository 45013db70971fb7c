"""`byline export`: write stored pages to a file, a directory or standard output."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.options import IncludeOption
from _byline.crawler.errors import CrawlerError
from _byline.crawler.export import EXPORT_FORMATS, ExportFormat
from _byline.crawler.filters import build_page_filter, split_option_values
from _byline.crawler.terminal import format_count, print_stderr

_DEFAULT_LABELED_DIRECTORY = Path("labeled")


@filters.add_page_filter_options
def run_command(
    output_format: Annotated[
        ExportFormat | None,
        typer.Option("--format", "-f", case_sensitive=False, help="Default: by the name of --output, or jsonl."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A .jsonl, .csv, .parquet, .xml or .warc file, with optional .gz or .zst; or a directory.",
        ),
    ] = None,
    include: IncludeOption = None,
    *,
    filter_values: filters.PageFilterValues,
    licenses: filters.LicenseOption = None,
    exclude_opt_out: filters.ExcludeOptOutOption = None,
    query: Annotated[str | None, typer.Option("--query", metavar="QUERY", help="Only pages that match QUERY.")] = None,
    changed_since: Annotated[
        str | None,
        typer.Option(
            "--changed-since", metavar="TIME", help="Only pages stored, edited, corrected or gone since TIME."
        ),
    ] = None,
    labeled_by: Annotated[
        Literal["person", "model"] | None,
        typer.Option("--labeled-by", case_sensitive=False, help="Only reviewed (person) or unreviewed (model) pages."),
    ] = None,
) -> None:
    """Write the stored pages that match the filters to standard output or to --output.

    For incremental exports without gaps, set --changed-since to the latest changed_at that the consumer has received.

    Examples:
      byline export > pages.jsonl
      byline export --output pages.csv --kind article --since 7d --unique
      byline export --output corpus.jsonl.zst --exclude-opt-out any
      byline export --format markdown --output articles
      byline export --changed-since 2027-01-04T09:30:00.123456Z
      byline export --format labeled --labeled-by person --output corrected
    """
    from _byline.crawler.export.output import resolve_output
    from _byline.crawler.export.source import ExportSource
    from _byline.crawler.export.writing import write_export
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.pages.records import format_iso_datetime, get_last_changed_at

    page_filter = build_page_filter(
        **filter_values,
        license=licenses,
        exclude_opt_out=exclude_opt_out,
        query=query,
        changed_since=changed_since,
        reviewed=None if labeled_by is None else labeled_by == "person",
    )
    if output is None and output_format == "labeled":
        output = _DEFAULT_LABELED_DIRECTORY
    destination = resolve_output(output, output_format, EXPORT_FORMATS)
    output = destination.path
    optional_fields = split_option_values(
        [*(include or ()), "markdown"] if destination.format == "markdown" else include
    )
    show_progress = sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())
    with Database(create=False) as database, database.begin_export_read() as connection:
        if output and database.path and output.exists() and output.samefile(database.path):
            raise CrawlerError(f"{output} is the database itself. Choose another --output.")
        source = ExportSource(connection, page_filter, optional_fields, show_progress=show_progress)
        write_export(source, destination)
        cursor = get_last_changed_at(connection)
    sys.stdout.flush()
    if output:
        print_stderr(f"Wrote {format_count(source.page_count, 'page')} to {output}.")
    source.reservations.print_summary()
    if source.pruned_count:
        consequence = "have no Markdown" if source.include else "are left out"
        print_stderr(f"Pages whose original bytes were pruned {consequence}: {source.pruned_count:,}.")
    if page_filter.changed_since and cursor:
        print_stderr(f"For the next incremental export, use --changed-since {format_iso_datetime(cursor)}")
