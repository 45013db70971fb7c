"""`byline reextract`: apply the current models to stored pages."""

from _byline.crawler.cli import filters
from _byline.crawler.cli.options import JobsOption
from _byline.crawler.filters import build_page_filter
from _byline.crawler.terminal import format_count, print_stderr


def run_command(site: filters.SiteOption = None, jobs: JobsOption = None) -> None:
    """Extract the stored pages again with the current models and selectors.

    Fetches nothing, adds no versions and preserves corrections. An interrupted run resumes where it stopped.

    Examples:
      byline reextract
      BYLINE_MODELS=my-models byline reextract --site example.org --jobs 2
    """
    from _byline.crawler.bulk.reextraction import reextract_pages
    from _byline.crawler.config import load_config
    from _byline.crawler.store.db.database import Database

    config = load_config()
    with Database(create=False) as database:
        outcomes = reextract_pages(database, build_page_filter(site=site), config, jobs=jobs)
    print_stderr(
        f"Re-extracted {format_count(outcomes['changed'] + outcomes['same'], 'page')}: {outcomes['changed']:,} changed."
    )
    if outcomes["revised"]:
        print_stderr(f"Revised {format_count(outcomes['revised'], 'page')} with site evidence.")
    for outcome, reason in (("pruned", "their original HTML was pruned"), ("failed", "extraction failed")):
        if outcomes[outcome]:
            print_stderr(f"Skipped because {reason}: {format_count(outcomes[outcome], 'page')}.")
