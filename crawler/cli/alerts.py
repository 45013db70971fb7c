"""`byline alerts`: manage the saved searches that report new matching articles."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import print_rows
from _byline.crawler.cli.search import COMMAND_CLASS as QueryCommand
from _byline.crawler.terminal import format_count, print_stderr

app = typer.Typer()

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The name of the alert.", show_default=False)]

_COLUMNS = ("name", "query", "filters", "destinations", "matches", "last_match", "undelivered")
_RESPONSE_TIMEOUT_SECONDS = 30


@app.callback(invoke_without_command=True)
def run_default_subcommand(context: typer.Context, output_format: filters.FormatOption = "table") -> None:
    """Save searches that crawls, recrawls and imports match against new articles.

    Examples:
      byline alerts add acme '"Acme Corp" OR Acme NEAR/5 recall' --webhook https://example.org/hook
      byline alerts test acme
      byline alerts list
    """
    if context.invoked_subcommand is None:
        print_alerts(output_format)


@app.command("add", cls=QueryCommand)
@filters.add_page_filter_options
def add_alert(
    name: NameArgument,
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="A query, as for `byline search`.", show_default=False)
    ],
    *,
    webhook: Annotated[
        list[str] | None, typer.Option("--webhook", metavar="URL", help="Post each match as JSON. Repeatable.")
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            "--notify", metavar="URL", help="Send each match to this Apprise URL (extra: notify). Repeatable."
        ),
    ] = None,
    secret: Annotated[
        str | None,
        typer.Option("--secret", envvar="BYLINE_WEBHOOK_SECRET", metavar="SECRET", help="Sign the webhooks with it."),
    ] = None,
    filter_values: filters.PageFilterValues,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the alert of this name, and keep its matches.")
    ] = False,
) -> None:
    """Add an alert. It matches articles that are stored from now on, each story once.

    The console serves its matches as the feed /alerts/NAME.atom.

    Examples:
      byline alerts add harbour 'dredge -sport' --language en --webhook http://10.0.0.5/hook
      byline alerts add quill author:Quill --notify 'mailtos://USER:PASSWORD@example.org?to=desk@example.org'
    """
    from _byline.crawler.alerts.validation import validate_alert
    from _byline.crawler.store.alerts import definitions
    from _byline.crawler.store.alerts.definitions import Alert, Destination
    from _byline.crawler.store.db.database import Database

    destinations = (
        *(Destination("webhook", url) for url in webhook or ()),
        *(Destination("notify", url) for url in notify or ()),
    )
    query = " ".join(word.strip() for word in words)
    alert = validate_alert(
        Alert(name=name, query=query, filters=filter_values, destinations=destinations, secret=secret)
    )
    with Database() as database, database.begin_write() as connection:
        if is_replaced := replace and bool(definitions.load_alerts(connection, alert.name)):
            definitions.update_alert(connection, alert.name, alert)
        else:
            definitions.add_alert(connection, alert)
    labels = ", ".join(destination.label for destination in alert.destinations)
    delivery = f"are sent to {labels}" if labels else "appear in the console and its Atom feed"
    print_stderr(f"{'Replaced' if is_replaced else 'Added'} the alert {alert.name}. New matching articles {delivery}")


@app.command("list")
def print_alerts(output_format: filters.FormatOption = "table") -> None:
    """List the alerts with their match counts. Destination URLs are shortened, because they can contain secrets.

    Examples:
      byline alerts list --format jsonl
    """
    from _byline.crawler.alerts.summaries import list_alert_summaries
    from _byline.crawler.store.db.database import Database

    with Database(create=False) as database, database.begin_read() as connection:
        rows = [summary._asdict() for summary in list_alert_summaries(connection)]
    columns = (
        [*_COLUMNS, "last_error"] if output_format != "table" or any(row["last_error"] for row in rows) else _COLUMNS
    )
    print_rows(rows, columns, output_format)
    if not rows and output_format == "table":
        print_stderr("No alerts yet. Add one with `byline alerts add NAME QUERY`.")


@app.command("remove")
def remove_alert(name: NameArgument) -> None:
    """Delete an alert with its matches and undelivered messages.

    Examples:
      byline alerts remove harbour
    """
    from _byline.crawler.store.alerts import definitions
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.db.sanitization import sanitize_value

    with Database(create=False) as database:
        database.run_transaction(lambda connection: definitions.remove_alert(connection, sanitize_value(name)))
    print_stderr(f"Removed the alert {name}.")


@app.command("test")
def send_test_messages(name: NameArgument) -> None:
    """Send a test message to each destination of an alert. Exit with 1 if one of them fails.

    Examples:
      byline alerts test harbour
    """
    from _byline.crawler.alerts.delivery import send_to_destinations
    from _byline.crawler.alerts.messages import build_test_message
    from _byline.crawler.store.alerts.definitions import load_alert
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.db.sanitization import sanitize_value

    with Database(create=False) as database, database.begin_read() as connection:
        alert = load_alert(connection, sanitize_value(name))
    if not alert.destinations:
        print_stderr(f"The alert {alert.name} has no destination. Its matches appear in the console and its Atom feed.")
    results = send_to_destinations(alert, build_test_message(alert, datetime.now(UTC)))
    for destination, failure in results:
        print_stderr(
            f"{destination.label} " + (f"failed: {failure.reason}" if failure else "accepted the test message")
        )
    if any(failure for _, failure in results):
        raise typer.Exit(1)


@app.command("deliver")
def deliver_messages() -> None:
    """Send the undelivered messages now, without a crawl. Exit with 1 if any remain.

    Examples:
      byline alerts deliver
    """
    from _byline.crawler.alerts.service import AlertService
    from _byline.crawler.store.db.database import Database

    with Database(create=False) as database:
        service = AlertService(database.url).start()
    if undelivered_count := service.finish(response_timeout=_RESPONSE_TIMEOUT_SECONDS):
        print_stderr(f"{format_count(undelivered_count, 'message')} left in the outbox.")
        raise typer.Exit(1)
    print_stderr("The outbox is empty.")
