"""The list of alerts that the command line and the console show. It contains no secrets."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from _byline.crawler.store.alerts.definitions import load_alerts
from _byline.crawler.store.alerts.matches import MatchTotals, get_match_totals
from _byline.crawler.store.alerts.outbox import list_destination_statuses


class AlertSummary(NamedTuple):
    name: str
    query: str
    # Each is "name=value".
    filters: list[str]
    destinations: list[str]
    signed: bool
    matches: int
    last_match: datetime | None
    undelivered: int
    last_error: str | None


def list_alert_summaries(connection: Connection) -> list[AlertSummary]:
    """Return the summary of each alert, ordered by name."""
    totals_by_id = get_match_totals(connection)
    errors = {status.destination: status.last_error for status in list_destination_statuses(connection)}
    summaries = []
    for alert_id, alert in load_alerts(connection).items():
        totals = totals_by_id.get(alert_id, MatchTotals())
        filters = [
            f"{name}={','.join(value) if isinstance(value, list) else value}" for name, value in alert.filters.items()
        ]
        labels = [destination.label for destination in alert.destinations]
        last_error = next(filter(None, map(errors.get, alert.destinations)), None) if totals.undelivered else None
        summaries.append(
            AlertSummary(alert.name, alert.query, filters, labels, bool(alert.secret), *totals, last_error)
        )
    return sorted(summaries, key=lambda summary: summary.name.casefold())
