"""Creation, editing and listing of alerts."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from sqlalchemy import Connection, delete, func, insert, select, update

from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.db.dialects import build_upsert, get_current_time, is_postgres
from _byline.crawler.store.tables.alerts import alert_destinations, alert_outbox, alert_routes, alerts
from _byline.crawler.store.tables.alerts import alert_matches as matches
from _byline.crawler.store.tables.pages import pages

type DestinationKind = Literal["webhook", "notify"]

# A PostgreSQL advisory lock key; see `db.dialects`.
_ALERTS_LOCK = 0x62796C10


@dataclass(frozen=True, slots=True)
class Destination:
    """A webhook URL or an Apprise URL. Any part of `url` can be a secret, so display only `label`."""

    kind: DestinationKind
    url: str = field(repr=False)

    @property
    def label(self) -> str:
        """The scheme, and the host of a webhook. In an Apprise URL the host is often a token."""
        if self.kind == "notify":
            return f"{self.url.partition('://')[0]}://…"
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…"


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    """A saved query. `filters` are arguments of `build_page_filter`, and `secret` signs its webhooks."""

    name: str
    query: str
    filters: dict[str, Any] = field(default_factory=dict)
    destinations: tuple[Destination, ...] = ()
    secret: str | None = field(default=None, repr=False)


def lock_alerts(connection: Connection) -> None:
    """Serialize the transactions that edit or match alerts. SQLite has a single writer and needs no lock."""
    if is_postgres(connection):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ALERTS_LOCK})")


def add_alert(connection: Connection, alert: Alert) -> None:
    """Store `alert`, which matches only pages that are stored later. Raise CrawlerError if its name is taken."""
    lock_alerts(connection)
    _check_name_is_unused(connection, alert.name)
    statement = insert(alerts).values(
        **_to_columns(alert),
        created_at=get_current_time(connection),
        last_page_id=select(func.coalesce(func.max(pages.c.id), 0)).scalar_subquery(),
        revision=1,
    )
    _insert_routes(connection, connection.execute(statement.returning(alerts.c.id)).scalar_one(), alert)


def update_alert(connection: Connection, name: str, alert: Alert) -> None:
    """Replace the alert `name` with `alert`, and keep its matches.

    The undelivered messages of a removed destination go to the added ones, so correcting a URL loses nothing.
    """
    lock_alerts(connection)
    alert_id = _get_alert_id(connection, name)
    if alert.name != name:
        _check_name_is_unused(connection, alert.name)
    values = _to_columns(alert) | {"revision": alerts.c.revision + 1}
    connection.execute(update(alerts).where(alerts.c.id == alert_id).values(values))
    delete_routes = delete(alert_routes).where(alert_routes.c.alert_id == alert_id)
    old_ids = set(connection.scalars(delete_routes.returning(alert_routes.c.destination_id)))
    new_ids = _insert_routes(connection, alert_id, alert)
    delete_messages = delete(alert_outbox).where(
        alert_outbox.c.destination_id.in_(old_ids - new_ids),
        alert_outbox.c.match_id.in_(select(matches.c.id).where(matches.c.alert_id == alert_id)),
    )
    now = get_current_time(connection)
    if redirected_rows := [
        {"match_id": match_id, "destination_id": destination_id, "due_at": now}
        for match_id in sorted(set(connection.scalars(delete_messages.returning(alert_outbox.c.match_id))))
        for destination_id in new_ids - old_ids
    ]:
        connection.execute(insert(alert_outbox), redirected_rows)
    _delete_unused_destinations(connection)


def remove_alert(connection: Connection, name: str) -> None:
    """Delete the alert `name` with its matches and undelivered messages."""
    lock_alerts(connection)
    connection.execute(delete(alerts).where(alerts.c.id == _get_alert_id(connection, name)))
    _delete_unused_destinations(connection)


def load_alerts(connection: Connection, name: str | None = None) -> dict[int, Alert]:
    """Return all alerts, or only the one called `name`, by id."""
    conditions = [] if name is None else [alerts.c.name == name]
    destinations: defaultdict[int, list[Destination]] = defaultdict(list)
    routes = select(alerts.c.id, *alert_destinations.c["kind", "url"]).select_from(
        alerts.join(alert_routes).join(alert_destinations)
    )
    for alert_id, kind, url in connection.execute(routes.where(*conditions).order_by(alert_destinations.c.id)):
        destinations[alert_id].append(Destination(kind, url))
    return {
        row.id: Alert(
            name=row.name,
            query=row.query,
            filters=row.filters,
            destinations=tuple(destinations[row.id]),
            secret=row.secret,
        )
        for row in connection.execute(select(alerts).where(*conditions))
    }


def load_alert(connection: Connection, name: str) -> Alert:
    """Return the alert `name`. Raise CrawlerError if it does not exist."""
    return load_alerts(connection, name)[_get_alert_id(connection, name)]


def count_alerts(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(alerts)).scalar_one()


def get_alerts_version(connection: Connection) -> tuple[Any, ...]:
    """Return a value that changes whenever an alert is added, edited or removed."""
    return tuple(connection.execute(select(func.count(), func.max(alerts.c.id), func.sum(alerts.c.revision))).one())


def _to_columns(alert: Alert) -> dict[str, Any]:
    return {"name": alert.name, "query": alert.query, "filters": alert.filters, "secret": alert.secret}


def _get_alert_id(connection: Connection, name: str) -> int:
    alert_id: int | None = connection.scalar(select(alerts.c.id).where(alerts.c.name == name))
    if alert_id is None:
        raise CrawlerError(f"No alert is named {name!r}. Run `byline alerts list` to list the alerts.")
    return alert_id


def _check_name_is_unused(connection: Connection, name: str) -> None:
    if connection.scalar(select(alerts.c.id).where(alerts.c.name == name)):
        raise CrawlerError(f"An alert named {name!r} already exists. Choose another name, or edit that alert.")


def _insert_routes(connection: Connection, alert_id: int, alert: Alert) -> set[int]:
    """Link `alert_id` to the destinations of `alert`, and return their ids."""
    destination_ids = set()
    for destination in dict.fromkeys(alert.destinations):
        upsert = build_upsert(connection, alert_destinations).values(kind=destination.kind, url=destination.url)
        upsert = upsert.on_conflict_do_update(index_elements=["kind", "url"], set_={"retry_at": None})
        destination_id = connection.execute(upsert.returning(alert_destinations.c.id)).scalar_one()
        connection.execute(insert(alert_routes).values(alert_id=alert_id, destination_id=destination_id))
        destination_ids.add(destination_id)
    return destination_ids


def _delete_unused_destinations(connection: Connection) -> None:
    is_unused = alert_destinations.c.id.not_in(select(alert_routes.c.destination_id))
    connection.execute(delete(alert_destinations).where(is_unused))
