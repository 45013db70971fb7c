"""`byline sites`: manage the sites that `byline recrawl` fetches."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import print_rows
from _byline.crawler.errors import CrawlerError
from _byline.crawler.filters import parse_sites
from _byline.crawler.terminal import format_count, print_stderr

if TYPE_CHECKING:
    from sqlalchemy import Connection

app = typer.Typer()

SitesArgument = Annotated[list[str], typer.Argument(metavar="SITE", help="Domains, hosts or URLs.", show_default=False)]


@app.callback(invoke_without_command=True)
def run_default_subcommand(context: typer.Context, output_format: filters.FormatOption = "table") -> None:
    """List, add, pause and remove the sites that `byline recrawl` fetches.

    Examples:
      byline sites
      byline sites add example.org
      byline sites pause example.org
    """
    if context.invoked_subcommand is None:
        print_sites(output_format)


@app.command("list")
def print_sites(output_format: filters.FormatOption = "table") -> None:
    """List the sites with their seeds.

    Examples:
      byline sites list --format csv
    """
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.frontier.sites import list_sites
    from _byline.crawler.store.reports.counts import PageTotals, get_site_totals
    from _byline.crawler.store.reports.health import get_site_health

    with Database(create=False) as database, database.begin_read() as connection:
        totals = get_site_totals(connection)
        queued_counts = {site.site: site.waiting for site in get_site_health(connection)}
        rows = [
            {
                "site": site.site,
                "state": "paused" if site.paused else "active",
                "pages": totals.get(site.site, PageTotals()).pages,
                "waiting": queued_counts.get(site.site, 0),
                "seeds": site.seeds or site.redirect_targets,
            }
            for site in list_sites(connection)
        ]
    print_rows(rows, ("site", "state", "pages", "waiting", "seeds"), output_format)
    if not rows and output_format == "table":
        print_stderr("No sites yet. Add one with `byline sites add example.org`.")


@app.command("add")
def add_sites(
    sources: Annotated[
        list[str], typer.Argument(metavar="SEEDS", help="Domains, URLs or seed files.", show_default=False)
    ],
) -> None:
    """Add sites, or more seeds to a site. The next `byline recrawl` fetches them.

    Examples:
      byline sites add example.org https://example.net/feed.xml
      byline sites add seeds.txt
    """
    from _byline.crawler.discovery.seeds import read_seeds
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.frontier.sites import add_seeds
    from _byline.crawler.urls import get_site

    seeds = list(dict.fromkeys(seed for source in sources for seed in read_seeds(source)))
    with Database() as database:
        database.run_transaction(lambda connection: add_seeds(connection, seeds))
    added = f"{format_count(len(seeds), 'seed')} on {format_count(len(set(map(get_site, seeds))), 'site')}"
    print_stderr(f"Added {added}. Run `byline recrawl` to fetch them.")


@app.command("pause")
def pause_sites(names: SitesArgument) -> None:
    """Stop fetching from sites. Their queued URLs are kept.

    Examples:
      byline sites pause example.org
    """
    from _byline.crawler.store.frontier.sites import set_paused

    _update_sites(names, lambda connection, site: set_paused(connection, site, True), "Paused {site}.")


@app.command("resume")
def resume_sites(names: SitesArgument) -> None:
    """Resume fetching from paused sites.

    Examples:
      byline sites resume example.org
    """
    from _byline.crawler.store.frontier.sites import set_paused

    _update_sites(names, lambda connection, site: set_paused(connection, site, False), "Resumed {site}.")


@app.command("remove")
def remove_sites(names: SitesArgument) -> None:
    """Delete the seeds, queue and recrawl schedule of sites. Their stored pages are kept.

    Examples:
      byline sites remove example.org
    """
    from _byline.crawler.store.frontier.sites import remove_site

    _update_sites(names, remove_site, "Removed {site}. Its pages are kept; `byline prune --site {site}` deletes them.")


def _update_sites(names: list[str], update_site: Callable[[Connection, str], bool], message_template: str) -> None:
    """Apply `update_site` to each site in `names` in one transaction, then print `message_template` for each.

    If `update_site` returns False for an unknown site, roll back and raise CrawlerError.
    """
    from _byline.crawler.store.db.database import Database

    requested_sites = parse_sites(names)

    def update_all_sites(connection: Connection) -> None:
        for site in requested_sites:
            if not update_site(connection, site):
                raise CrawlerError(f"Unknown site {site}. Run `byline sites` to list the sites.")

    with Database(create=False) as database:
        database.run_transaction(update_all_sites)
    for site in requested_sites:
        print_stderr(message_template.format(site=site))
