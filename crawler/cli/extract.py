"""`byline extract`: extract pages without a database."""

from pathlib import Path
from typing import Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.options import (
    FavorOption,
    IncludeOption,
    InputsArgument,
    JobsOption,
    PageUrlOption,
    SchedulerOption,
)
from _byline.crawler.errors import CrawlerError
from _byline.crawler.export import RECORD_FORMATS, RecordFormat
from _byline.crawler.filters import split_option_values
from _byline.extract import Options


def run_command(
    inputs: InputsArgument = None,
    url: PageUrlOption = None,
    include: IncludeOption = None,
    favor: FavorOption = "balanced",
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the evidence for each selected author and date.")
    ] = False,
    features: Annotated[
        bool, typer.Option("--features", help="Write the feature matrix as CSV instead, one row per block.")
    ] = False,
    output_format: Annotated[
        RecordFormat | None,
        typer.Option("--format", "-f", case_sensitive=False, help="Default: by the name of --output, or jsonl."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A .jsonl, .csv, .parquet or .xml file, with optional .gz or .zst; or a directory.",
        ),
    ] = None,
    site: filters.SiteOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    language: filters.LanguageOption = None,
    kind: filters.KindOption = None,
    licenses: filters.LicenseOption = None,
    exclude_opt_out: filters.ExcludeOptOutOption = None,
    unique: filters.UniqueOption = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Extract pages in input order, by default as JSON, one line per page.

    If a page fails, the error goes to standard error, the other pages are still written, and the exit code is 1.

    Examples:
      byline extract https://example.org/story
      byline extract story.html --with markdown,keywords,summary
      byline extract crawl.warc.gz saved/ --jobs 4 > pages.jsonl
      byline extract crawl.warc.gz --language de --kind article --unique -o corpus.parquet
      byline extract urls.txt -o pages.jsonl.gz
      curl -s https://example.org/story | byline extract --url https://example.org/story
    """
    from _byline.crawler.bulk.writing import ExtractionRun
    from _byline.crawler.export.output import resolve_output

    if explain and features:
        raise CrawlerError("--explain and --features are mutually exclusive.")
    if features and unique:
        raise CrawlerError("--features and --unique are mutually exclusive.")
    formats: tuple[RecordFormat, ...] = ("csv",) if features else ("jsonl",) if explain else RECORD_FORMATS
    destination = resolve_output(output, output_format, formats, is_atomic=False)
    optional_fields = split_option_values(
        [*(include or ()), "markdown"] if destination.format == "markdown" else include
    )
    selection = filters.build_page_selection(
        site=site,
        since=since,
        until=until,
        language=language,
        kind=kind,
        license=licenses,
        exclude_opt_out=exclude_opt_out,
    )
    run = ExtractionRun(
        inputs=inputs or (),
        options=Options(favor=favor, include=optional_fields),
        output=destination,
        url=url,
        selection=selection,
        jobs=jobs,
        scheduler=scheduler,
    )
    if features:
        run.write_features()
    else:
        run.write_pages(explain=explain, unique=unique)
    if run.has_failures:
        raise typer.Exit(1)
