"""`byline prune`: delete stored data to free disk space."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.errors import CrawlerError
from _byline.crawler.filters import parse_sites, split_option_values
from _byline.crawler.terminal import format_count, print_stderr, track_progress

if TYPE_CHECKING:
    from sqlalchemy import Connection


def run_command(
    older_than: Annotated[
        str | None,
        typer.Option(
            "--older-than", metavar="AGE", help="Delete original HTML fetched before an age or date: 90d, 2026-06."
        ),
    ] = None,
    site: filters.SiteOption = None,
    author: Annotated[
        str | None,
        typer.Option("--author", metavar="NAME", help="Erase the profile of the author with this name or id."),
    ] = None,
    yes: filters.YesOption = False,
) -> None:
    """Delete old original HTML, a site's pages or an author's profile, after asking for confirmation.

    With --older-than, only original HTML is deleted. Text, authors and versions are kept, as is the HTML of reviewed
    pages. With --site alone, the site and all its pages are deleted. With --author, the job title, email address,
    links and biography are erased, and later crawls do not store them again. The author's articles are kept.

    Examples:
      byline prune --older-than 90d
      byline prune --older-than 30d --site example.org --yes
      byline prune --site example.org
      byline prune --author "Mara Quill"
    """
    from _byline.crawler.dates import parse_datetime
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.frontier.sites import remove_site
    from _byline.crawler.store.pages import pruning

    if author is not None:
        if older_than is not None or site:
            raise CrawlerError("--author cannot be combined with --older-than or --site.")
        _erase_author_profile(author.strip(), is_confirmed=yes)
        return
    sites = parse_sites(site)
    if older_than is not None:
        cutoff = parse_datetime(f"{older_than}d" if re.fullmatch(r"\d{1,3}", older_than) else older_than)
        condition = pruning.select_pages_with_old_captures(cutoff, sites)
    elif sites:
        condition = pruning.select_site_pages(sites)
    else:
        raise CrawlerError("At least one of --older-than, --site and --author is required.")
    with Database(create=False) as database:
        with database.begin_read() as connection:
            _reject_partial_sites(connection, site)
            estimate = pruning.estimate_prune(connection, condition)
        if not estimate.page_count:
            print_stderr("Nothing to delete: no stored page matches.")
            return
        page_count_text, size_text = format_count(estimate.page_count, "page"), f"{estimate.size_bytes / 1e6:,.1f} MB"
        if older_than is not None:
            print_stderr(
                f"This deletes the original HTML ({size_text}) of {page_count_text} "
                f"fetched before {cutoff:%Y-%m-%d %H:%M} UTC. "
                "Their text, authors and versions are kept, but they cannot be extracted again."
            )
        else:
            corrections_text = (
                f", the corrections of {estimate.corrected_count:,} of them," if estimate.corrected_count else ""
            )
            print_stderr(
                f"This deletes {page_count_text} of {', '.join(sites)} with their versions, "
                f"bylines{corrections_text} and original HTML ({size_text}), and removes the sites from the crawl."
            )
        if not yes and not _confirm_deletion():
            raise CrawlerError("Nothing was deleted. Add --yes to skip the confirmation prompt.")
        if older_than is None:
            database.run_transaction(lambda connection: [remove_site(connection, site_name) for site_name in sites])
        deletions = pruning.prune_pages(database, condition, delete_pages=older_than is None)
        deleted_count = sum(1 for _ in track_progress(deletions, "Deleting", estimate.page_count))
    action = "Deleted" if older_than is None else "Deleted the original HTML of"
    print_stderr(f"{action} {format_count(deleted_count, 'page')}.")


def _erase_author_profile(reference: str, *, is_confirmed: bool) -> None:
    from _byline.crawler.store.authors.listing import require_author_id
    from _byline.crawler.store.authors.merges import erase_profile
    from _byline.crawler.store.authors.profiles import load_author_profile
    from _byline.crawler.store.db.database import Database

    with Database(create=False) as database:
        with database.begin_read() as connection:
            profile = load_author_profile(connection, require_author_id(connection, reference))
        assert profile is not None
        print_stderr(
            f"This permanently erases the profile of {profile.name} (author {profile.id}, "
            f"{format_count(len(profile.details['facts']), 'stored detail')}), and later crawls do not store it again. "
            f"The bylines, text and original HTML of {format_count(profile.articles, 'article')} are kept."
        )
        if not is_confirmed and not _confirm_deletion():
            raise CrawlerError("Nothing was deleted. Add --yes to skip the confirmation prompt.")
        database.run_transaction(lambda connection: erase_profile(connection, profile.id))
    print_stderr(f"Erased the profile of {profile.name}.")


def _reject_partial_sites(connection: Connection, site_arguments: list[str] | None) -> None:
    """Raise CrawlerError if one of `site_arguments` covers only part of its site's stored pages.

    Pruning applies to whole sites, so blog.example.org or an article URL would delete all of example.org.
    """
    from _byline.crawler.store.pages.pruning import has_pages_outside_prefix
    from _byline.crawler.urls import get_site, parse_user_url

    for url in filter(None, map(parse_user_url, split_option_values(site_arguments))):
        site, url_prefix = get_site(url), url.partition("://")[2]
        if url_prefix.removeprefix("www.") != f"{site}/" and has_pages_outside_prefix(connection, site, url_prefix):
            raise CrawlerError(
                f"{url_prefix.rstrip('/')} is only a part of the site {site}, so nothing was deleted. "
                f"To prune the whole site, use --site {site}."
            )


def _confirm_deletion() -> bool:
    """Prompt for confirmation and return the response. Ctrl-C and end of input return False."""
    try:
        return typer.confirm("Continue?", err=True)
    except typer.Abort:
        print_stderr("")
        return False
