"""Delivery of the outbox, with one thread for each destination that has due messages."""

import logging
import os
import threading
import time
from contextlib import closing, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from _byline.crawler.store.alerts import outbox
from _byline.crawler.store.alerts.definitions import Alert, Destination
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.alerts.outbox import Delivery, DeliveryFailure
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.db.errors import StoreError

if TYPE_CHECKING:
    from _byline.crawler.alerts.notifications import NotificationSender
    from _byline.crawler.alerts.webhooks import WebhookSender

_MAX_THREADS = 32
_WAIT_INTERVAL_SECONDS = 0.05
# Results are recorded at least this often. A killed process repeats the messages of its last batch.
_MAX_BATCH_SECONDS = 0.2
# The HTTP library logs the path of each request, which can be a secret. Records made while sending are dropped.
_is_sending = ContextVar("is_sending", default=False)
for _name in ("urllib3.connectionpool", "urllib3.connection", "urllib3.util.retry", "urllib3.poolmanager"):
    logging.getLogger(_name).addFilter(lambda _: not _is_sending.get())


def _create_sender(destination: Destination) -> WebhookSender | NotificationSender:
    if destination.kind == "webhook":
        from _byline.crawler.alerts.webhooks import WebhookSender

        return WebhookSender(destination.url)
    from _byline.crawler.alerts.notifications import NotificationSender

    return NotificationSender(destination.url)


def _send_message(
    sender: WebhookSender | NotificationSender, message: Message, secret: str | None
) -> DeliveryFailure | None:
    """Send `message` and return None, or the failure. Nothing is logged or raised that could contain the URL."""
    with _is_sending.set(True):
        try:
            return sender.send_message(message, secret)
        except Exception as error:
            return DeliveryFailure(f"sending failed ({type(error).__name__})")


def send_to_destinations(alert: Alert, message: Message) -> list[tuple[Destination, DeliveryFailure | None]]:
    """Send `message` once to each destination of `alert`, without the outbox, and return the results."""
    results = []
    for destination in alert.destinations:
        with closing(_create_sender(destination)) as sender:
            results.append((destination, _send_message(sender, message, alert.secret)))
    return results


@dataclass(slots=True)
class _Batch:
    """The messages that a destination has accepted, and the one that is being sent or has failed."""

    accepted: list[Delivery] = field(default_factory=list)
    current: Delivery | None = None


class Dispatcher:
    """Sends the due messages of `database`. Its threads are daemons, so an unresponsive receiver cannot block exit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads: dict[int, threading.Thread] = {}
        # The batch that is being sent, by destination id. Whoever removes an entry records its results.
        self._batches: dict[int, _Batch] = {}
        self._is_stopped = False

    def start_due_deliveries(self, response_timeouts: dict[str, float] | None = None) -> bool:
        """Start a thread for each due destination without a sender. Return True if any destination has due messages.

        A destination does not count if its attempt has lasted longer than the `response_timeouts` of its kind.
        """
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        with self._database.begin_read() as connection:
            now = get_current_time(connection)
            rows = outbox.list_due_destinations(connection, now)
        is_pending = False
        for row in sorted(rows, key=lambda row: row.consecutive_failures):
            if row.id in self._threads or outbox.is_leased(row, now):
                timeout = timedelta(seconds=(response_timeouts or {}).get(row.kind, 0))
                # Until a new thread has taken the lease, `leased_at` may be that of a dead process.
                has_dead_lease = row.lease_pid != os.getpid() and not outbox.is_leased(row, now)
                is_pending |= row.leased_at is None or has_dead_lease or now - row.leased_at < timeout
            elif len(self._threads) < _MAX_THREADS:
                destination = Destination(row.kind, row.url)
                thread = threading.Thread(target=self._deliver_messages, args=(row.id, destination), daemon=True)
                self._threads[row.id] = thread
                thread.start()
                is_pending = True
        return is_pending

    def wait_for_deliveries(self, response_timeouts: dict[str, float], total_timeout: float) -> None:
        """Deliver until every destination is done, failed or unresponsive, for at most `total_timeout` seconds."""
        deadline = time.monotonic() + total_timeout
        while self.start_due_deliveries(response_timeouts) and time.monotonic() < deadline:
            time.sleep(_WAIT_INTERVAL_SECONDS)

    def stop(self) -> None:
        """Start no more attempts, and record those in progress as failed."""
        self._is_stopped = True
        for destination_id in list(self._batches):
            self._record_batch(destination_id, DeliveryFailure("no response before the run ended"))

    def _deliver_messages(self, destination_id: int, destination: Destination) -> None:
        acquire_lease = partial(outbox.acquire_lease, destination_id=destination_id)
        # After a database error the messages remain in the outbox, and this process can take its own lease again.
        with suppress(StoreError), closing(_create_sender(destination)) as sender:
            while not self._is_stopped and (deliveries := self._database.run_transaction(acquire_lease)):
                batch = self._batches[destination_id] = _Batch()
                deadline, failure = time.monotonic() + _MAX_BATCH_SECONDS, None
                for delivery in deliveries:
                    batch.current = delivery
                    if failure := _send_message(sender, delivery.message, delivery.secret):
                        break
                    batch.accepted.append(delivery)
                    batch.current = None
                    if self._is_stopped or time.monotonic() > deadline:
                        break
                self._record_batch(destination_id, failure)

    def _record_batch(self, destination_id: int, failure: DeliveryFailure | None) -> None:
        """Record the accepted messages of the batch of `destination_id`, and `failure` for its current one."""
        if (batch := self._batches.pop(destination_id, None)) is None:
            return

        def record_results(connection: Connection) -> None:
            if batch.accepted:
                outbox.record_successes(connection, destination_id, batch.accepted)
            if failure and (delivery := batch.current):
                outbox.record_failure(connection, destination_id, delivery, failure)

        self._database.run_transaction(record_results)
