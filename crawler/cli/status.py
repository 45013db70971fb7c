"""`byline status`: report stored, queued and failed URLs."""

import sys
from collections import defaultdict
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import OutputRow, format_cell, print_rows, print_table
from _byline.crawler.filters import parse_sites
from _byline.crawler.terminal import format_count, sanitize_for_terminal

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Row limits without --all. The limit for sites applies only on a terminal.
_MAX_PROBLEM_ROWS = 20
_MAX_SITE_ROWS = 40
_MAX_RECRAWL_ROWS = 5
_MIN_TIMESTAMP = datetime.min.replace(tzinfo=UTC)
_CSV_COLUMNS = (
    "site pages articles with_authors gone paywalled walled javascript reviewed waiting in_flight failed skipped "
    "cut_off paused fetched errors last_success last_error last_error_at held_until"
).split()
_REQUIRED_COLUMNS = ("site", "pages", "articles", "with_authors", "waiting", "failed")
_OPTIONAL_COLUMNS = ("skipped", "cut_off", "gone", "paywalled", "walled", "paused", "held_until", "last_success")
# Output keys that differ from the field names of PageTotals and SiteHealth.
_OUTPUT_KEYS = {"interstitial": "walled", "suspended_until": "held_until"}
_PROBLEM_COLUMNS = ("site", "state", "count", "reason", "example")


def run_command(
    site: filters.SiteOption = None,
    show_all: Annotated[bool, typer.Option("--all", help="List all sites and reasons, without row limits.")] = False,
    output_format: filters.FormatOption = "table",
) -> None:
    """Show each site's page and queue counts, failed URLs and crawler traps with reasons, and the next recrawls.

    Times are UTC. --format jsonl and csv write one row per site.

    Examples:
      byline status
      byline status --site example.org --all
      byline status --format jsonl
    """
    from _byline.crawler.store.db.database import Database

    requested_sites = parse_sites(site)
    with Database(create=False) as database, database.begin_read() as connection:
        rows = _build_site_rows(connection, requested_sites)
        if output_format != "table":
            print_rows(rows, _CSV_COLUMNS, output_format)
            return
        typer.secho(format_cell(database.name), bold=True)
        _print_overview(connection, rows, is_unfiltered=not requested_sites)
        _print_sites(rows, _MAX_SITE_ROWS if sys.stdout.isatty() and not show_all else None)
        _print_problems(rows, None if show_all else _MAX_PROBLEM_ROWS)
        _print_alert_deliveries(connection)
        _print_next_recrawls(connection, requested_sites)
        _print_rendering_hints(rows)


def _build_site_rows(connection: Connection, requested_sites: tuple[str, ...]) -> list[OutputRow]:
    """Return one row of totals, health and problems for each of `requested_sites`, or for all sites if empty."""
    from _byline.crawler.store.reports import health
    from _byline.crawler.store.reports.counts import PageTotals, get_site_totals

    totals = get_site_totals(connection)
    health_by_site = {site_status.site: site_status for site_status in health.get_site_health(connection)}
    problems: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for site in requested_sites or (None,):
        for problem in health.list_problems(connection, site) + health.list_trap_problems(connection, site):
            problems[problem.site].append(asdict(problem))

    def count_urls(site: str, *states: str) -> int:
        return sum(problem["count"] for problem in problems[site] if problem["state"] in states)

    return [
        {"site": site}
        | _to_output_keys(totals.get(site, PageTotals())._asdict())
        | _to_output_keys(asdict(health_by_site.get(site) or health.SiteHealth(site=site)))
        | {
            "failed": count_urls(site, "failed", "retry"),
            "skipped": count_urls(site, "skipped", "filtered"),
            "cut_off": count_urls(site, "trap"),
            "problems": problems[site],
        }
        for site in sorted(totals.keys() | health_by_site.keys() | {site for site in problems if problems[site]})
        if site in requested_sites or not requested_sites
    ]


def _to_output_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {_OUTPUT_KEYS.get(name, name): value for name, value in fields.items()}


def _print_overview(connection: Connection, rows: list[OutputRow], *, is_unfiltered: bool) -> None:
    from _byline.crawler.store.authors.listing import count_authors
    from _byline.crawler.store.reports.health import list_running_workers
    from _byline.crawler.store.topics.definition import get_category_counts, get_topic_summary

    pages, articles, waiting = (sum(row[name] for row in rows) for name in ("pages", "articles", "waiting"))
    count_texts = [format_count(len(rows), "site"), format_count(pages, "page"), format_count(articles, "article")]
    if is_unfiltered:
        count_texts.append(format_count(count_authors(connection), "author"))
    typer.echo(f"{', '.join(count_texts)}, {format_count(waiting, 'URL')} waiting")
    if is_unfiltered and (topic := get_topic_summary(connection)):
        name = f"Topic {format_cell(topic.name)}" if topic.name else "Topic"
        typer.echo(f"{name}: {topic.on_topic:,} of {format_count(topic.pages, 'page')} on topic")
        if categories := get_category_counts(connection):
            typer.echo(
                "Categories: " + ", ".join(f"{format_cell(category)} {count:,}" for category, count in categories)
            )
    for worker in list_running_workers(connection):
        typer.echo(format_cell(f"Running: {worker.command} on {worker.machine}, process {worker.pid}"))


def _print_sites(rows: list[OutputRow], limit: int | None) -> None:
    visible_rows = sorted(rows, key=lambda row: -row["pages"])[:limit]
    print_table(
        visible_rows,
        [*_REQUIRED_COLUMNS, *(name for name in _OPTIONAL_COLUMNS if any(row[name] for row in visible_rows))],
        title="Sites",
    )
    _print_omitted_count(len(rows) - len(visible_rows))


def _print_omitted_count(count: int) -> None:
    if count:
        typer.echo(f"and {count:,} more: add --all")


def _print_problems(rows: list[OutputRow], limit: int | None) -> None:
    problems = sorted((problem for row in rows for problem in row["problems"]), key=lambda problem: -problem["count"])
    for title, states in (
        ("Failed", ("failed", "retry", "gone")),
        ("Crawler traps", ("trap",)),
        ("Skipped", ("skipped", "filtered")),
    ):
        matching_problems = [problem for problem in problems if problem["state"] in states]
        print_table(
            matching_problems[:limit],
            [column for column in _PROBLEM_COLUMNS if column != "state" or len(states) > 1],
            title=title,
        )
        _print_omitted_count(len(matching_problems) - len(matching_problems[:limit]))
    failing_sites = [
        row for row in rows if row["last_error"] and row["last_error_at"] > (row["last_success"] or _MIN_TIMESTAMP)
    ]
    print_table(failing_sites, ("site", "last_error_at", "last_error"), title="Sites whose last request failed")


def _print_alert_deliveries(connection: Connection) -> None:
    from _byline.crawler.store.alerts.outbox import list_destination_statuses

    statuses = [status for status in list_destination_statuses(connection) if status.undelivered]
    print_table(
        (status._asdict() | {"destination": status.destination.label} for status in statuses),
        ("destination", "undelivered", "last_success", "last_error"),
        title="Alert messages that are not delivered (`byline alerts deliver` tries again)",
    )


def _print_next_recrawls(connection: Connection, requested_sites: tuple[str, ...]) -> None:
    from _byline.crawler.store.reports.health import list_next_visits

    if not requested_sites:
        recrawls = map(asdict, list_next_visits(connection, _MAX_RECRAWL_ROWS))
        print_table(recrawls, ("due", "kind", "url"), title="Next recrawls (UTC)")


def _print_rendering_hints(rows: list[OutputRow]) -> None:
    """Suggest `render = true` for each site in `rows` that has JavaScript-only pages and is not rendered."""
    javascript_sites = [row for row in rows if row["javascript"]]
    if not javascript_sites:
        return
    from _byline.crawler.config import load_config

    config = load_config()
    for row in javascript_sites:
        if not config.get_site_config(f"http://{row['site']}/").render:
            hint = (
                f"\n{row['site']} has {format_count(row['javascript'], 'page')} built by JavaScript, "
                "stored without text. To render such pages in a browser, add this to byline.toml:\n"
                f'  [sites."{row["site"]}"]\n  render = true'
            )
            typer.echo(sanitize_for_terminal(hint))
