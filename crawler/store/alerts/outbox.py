"""The outbox: undelivered messages, their backoff, and the lease that gives each destination one sender."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, exists, func, or_, select, update

from _byline.crawler.store.alerts.definitions import Destination
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.frontier.workers import get_machine_id, is_process_running
from _byline.crawler.store.tables.alerts import alert_destinations as destinations
from _byline.crawler.store.tables.alerts import alert_matches, alert_outbox, alerts

# A lease is renewed for each batch, which ends much sooner.
_LEASE_TIMEOUT = timedelta(seconds=60)
_MAX_BACKOFF_SECONDS = 300
_BATCH_SIZE = 50
_NO_LEASE = {"lease_machine": None, "lease_pid": None, "leased_at": None}

_SELECT_DUE_DESTINATIONS = select(destinations).where(
    or_(destinations.c.retry_at.is_(None), destinations.c.retry_at <= bindparam("now")),
    exists().where(alert_outbox.c.destination_id == destinations.c.id, alert_outbox.c.due_at <= bindparam("now")),
)
_SELECT_DUE_DELIVERIES = (
    select(alert_outbox.c.id, alert_outbox.c.attempts, alert_matches.c.message, alerts.c.secret)
    .select_from(alert_outbox.join(alert_matches).join(alerts))
    .where(alert_outbox.c.destination_id == bindparam("destination"), alert_outbox.c.due_at <= bindparam("now"))
    .order_by(alert_outbox.c.due_at, alert_outbox.c.id)
    .limit(_BATCH_SIZE)
)
_DELETE_DELIVERIES = delete(alert_outbox).where(alert_outbox.c.id.in_(bindparam("ids")))
_UPDATE_DESTINATION = update(destinations).where(destinations.c.id == bindparam("destination"))


class Delivery(NamedTuple):
    """A row of the outbox. `secret` is the signing key of its alert."""

    id: int
    attempts: int
    message: Message
    secret: str | None


class DeliveryFailure(NamedTuple):
    """`reason` contains no part of the URL. `is_rejection` means that the receiver works, but refuses this message."""

    reason: str
    is_rejection: bool = False
    retry_after_seconds: int = 0


class DestinationStatus(NamedTuple):
    destination: Destination
    undelivered: int
    last_error: str | None
    last_success: datetime | None


def reset_backoff(connection: Connection) -> None:
    """Make every undelivered message due."""
    now = get_current_time(connection)
    connection.execute(update(alert_outbox).where(alert_outbox.c.due_at > now).values(due_at=now))
    connection.execute(update(destinations).where(destinations.c.retry_at > now).values(retry_at=None))


def has_undelivered_messages(connection: Connection) -> bool:
    return connection.scalar(select(alert_outbox.c.id).limit(1)) is not None


def list_due_destinations(connection: Connection, now: datetime) -> Sequence[Row[Any]]:
    """Return the destinations that have a due message and are not in backoff, including leased ones."""
    return connection.execute(_SELECT_DUE_DESTINATIONS, {"now": now}).all()


def is_leased(row: Row[Any], now: datetime) -> bool:
    """Return True if another live process holds the lease of the destination `row`."""
    if row.leased_at is None or row.leased_at < now - _LEASE_TIMEOUT:
        return False
    return row.lease_machine != get_machine_id() or (row.lease_pid != os.getpid() and is_process_running(row.lease_pid))


def acquire_lease(connection: Connection, destination_id: int) -> list[Delivery]:
    """Lease or renew `destination_id` and return a batch of its due messages.

    If there are none, release the lease. If another process holds it, return no messages.
    """
    now = get_current_time(connection)
    row = connection.execute(select(destinations).where(destinations.c.id == destination_id).with_for_update()).first()
    if row is None or is_leased(row, now):
        return []
    deliveries = []
    if not row.retry_at or row.retry_at <= now:
        due_rows = connection.execute(_SELECT_DUE_DELIVERIES, {"destination": destination_id, "now": now})
        deliveries = [Delivery(*due_row) for due_row in due_rows]
    lease = {"lease_machine": get_machine_id(), "lease_pid": os.getpid(), "leased_at": now} if deliveries else _NO_LEASE
    connection.execute(_UPDATE_DESTINATION, {"destination": destination_id, **lease})
    return deliveries


def record_successes(connection: Connection, destination_id: int, deliveries: Sequence[Delivery]) -> None:
    """Delete the accepted `deliveries`, and end the backoff of `destination_id`."""
    connection.execute(_DELETE_DELIVERIES, {"ids": [delivery.id for delivery in deliveries]})
    values = {"consecutive_failures": 0, "retry_at": None, "last_success_at": get_current_time(connection)}
    connection.execute(_UPDATE_DESTINATION, {"destination": destination_id, **values})


def record_failure(connection: Connection, destination_id: int, delivery: Delivery, failure: DeliveryFailure) -> None:
    """Schedule the next attempt of `delivery` and release the lease. Only a rejection leaves other messages due."""
    now = get_current_time(connection)

    def get_retry_time(failure_count: int) -> datetime:
        return now + timedelta(
            seconds=min(max(2 ** min(failure_count, 16), failure.retry_after_seconds), _MAX_BACKOFF_SECONDS)
        )

    attempts = delivery.attempts + 1
    is_delivery = alert_outbox.c.id == delivery.id
    connection.execute(
        update(alert_outbox).where(is_delivery).values(attempts=attempts, due_at=get_retry_time(attempts))
    )
    previous_count = connection.scalar(
        select(destinations.c.consecutive_failures).where(destinations.c.id == destination_id)
    )
    failure_count = (previous_count or 0) + 1
    values = {
        "consecutive_failures": failure_count,
        "last_error": failure.reason,
        "retry_at": None if failure.is_rejection else get_retry_time(failure_count),
    }
    connection.execute(_UPDATE_DESTINATION, {"destination": destination_id, **values, **_NO_LEASE})


def list_destination_statuses(connection: Connection) -> list[DestinationStatus]:
    """Return the state of each destination. `last_error` is set only while a message that failed is undelivered."""
    is_own_message: ColumnElement[bool] = alert_outbox.c.destination_id == destinations.c.id
    query = (
        select(
            destinations, func.count(alert_outbox.c.id).label("total"), func.max(alert_outbox.c.attempts).label("tries")
        )
        .outerjoin(alert_outbox, is_own_message)
        .group_by(destinations.c.id)
        .order_by(destinations.c.id)
    )
    return [
        DestinationStatus(
            Destination(row.kind, row.url), row.total, row.last_error if row.tries else None, row.last_success_at
        )
        for row in connection.execute(query)
    ]
