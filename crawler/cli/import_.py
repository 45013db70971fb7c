"""`byline import`: load saved pages and archives into the database."""

from collections import Counter
from contextlib import closing

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.options import InputsArgument, JobsOption, PageUrlOption, SchedulerOption
from _byline.crawler.terminal import format_count, print_stderr, track_progress

_OUTCOME_LABELS = {
    "new": "new",
    "changed": "changed",
    "unchanged": "unchanged",
    "present": "already imported",
    "older": "older than the stored version",
    "kept": "interstitials or error pages that did not replace the stored version",
    "failed": "failed",
}


def run_command(
    inputs: InputsArgument = None,
    url: PageUrlOption = None,
    site: filters.SiteOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    language: filters.LanguageOption = None,
    kind: filters.KindOption = None,
    licenses: filters.LicenseOption = None,
    exclude_opt_out: filters.ExcludeOptOutOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Load archives or saved pages into the database, as if crawled at their capture time.

    To resume an interrupted import, run it again: pages that are already stored are skipped.

    Examples:
      byline import crawl.warc.gz
      byline import saved/ --language de --since 2026
      byline import story.html --url https://example.org/story
    """
    from _byline.crawler.alerts.service import AlertService
    from _byline.crawler.bulk.importing import PageImporter
    from _byline.crawler.bulk.inputs import read_inputs
    from _byline.crawler.bulk.items import InputFailure
    from _byline.crawler.bulk.revisits import RevisitResolver
    from _byline.crawler.store.db.database import Database

    selection = filters.build_page_selection(
        site=site,
        since=since,
        until=until,
        language=language,
        kind=kind,
        license=licenses,
        exclude_opt_out=exclude_opt_out,
    )
    counts: Counter[str] = Counter()
    with Database() as database, closing(RevisitResolver(database)) as resolver:
        pages = read_inputs(inputs or (), url=url, resolver=resolver, selection=selection)
        importer = PageImporter(database, selection)
        for outcome in track_progress(importer.import_pages(pages, jobs=jobs, scheduler=scheduler), "Importing"):
            if isinstance(outcome, InputFailure):
                print_stderr(f"Error: {outcome}")
            counts["failed" if isinstance(outcome, InputFailure) else outcome] += 1
    counts["present"] = importer.skipped_count
    print_stderr(
        "Pages: "
        + (
            ", ".join(f"{counts[name]:,} {label}" for name, label in _OUTCOME_LABELS.items() if counts[name])
            or "none matched"
        )
        + "."
    )
    # Matching comes last, when the site's other pages have shown which pages are listings.
    AlertService(database.url).start().finish()
    if revised_count := importer.site_learner.revised_count:
        print_stderr(f"Revised {format_count(revised_count, 'page')} with site evidence.")
    if counts["failed"]:
        raise typer.Exit(1)
