"""The background thread that matches and delivers alerts during a crawl or an import."""

import logging
import threading
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Self

from _byline.crawler.alerts.delivery import Dispatcher
from _byline.crawler.store.alerts import outbox, queue
from _byline.crawler.store.alerts.definitions import count_alerts
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.terminal import format_count, print_stderr

if TYPE_CHECKING:
    from _byline.crawler.alerts.matching import AlertMatcher

logger = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 1.0
# Matches that are delayed anyway are collected into larger batches, which share a transaction and a connection.
_POLLS_PER_DELAY = 2
# How long the end of a run waits for one response, by destination kind, and for all deliveries.
_RESPONSE_TIMEOUTS = {"webhook": 3.0, "notify": 10.0}
_TOTAL_TIMEOUT_SECONDS = 60.0
_INTERRUPTED_TIMEOUT_SECONDS = 0.5


class AlertService:
    """Matches queued pages and delivers the outbox of the database at `database_url`, from `start` until `finish`.

    A page is matched `delay` after it was stored, or by `finish`. A delay lets the run reclassify a page as a listing
    first. `is_backfill` means that the run fetches archives.
    """

    def __init__(self, database_url: str, *, delay: timedelta = timedelta(), is_backfill: bool = False) -> None:
        # The crawl's own handle cannot be shared between threads while it groups commits.
        self._database = Database(database_url)
        self._dispatcher = Dispatcher(self._database)
        self._delay = delay
        self._is_backfill = is_backfill
        self._matcher: AlertMatcher | None = None
        self._match_count = 0
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._poll_database, name="alerts", daemon=True)

    def start(self) -> Self:
        """Start the thread. Messages that failed in an earlier run are due immediately."""
        with self._database.begin_read() as connection:
            has_messages = outbox.has_undelivered_messages(connection)
        if has_messages:
            self._database.run_transaction(outbox.reset_backoff)
        self._thread.start()
        return self

    def finish(self, *, is_interrupted: bool = False, response_timeout: float | None = None) -> int:
        """Match and deliver what remains, print a summary, and return the number of undelivered messages.

        An interrupted run leaves that work to the next one. With `response_timeout`, each response gets that many
        seconds, and the total time is unlimited.
        """
        self._stop_event.set()
        self._thread.join()
        timeouts, total_timeout = _RESPONSE_TIMEOUTS, _TOTAL_TIMEOUT_SECONDS
        if response_timeout:
            timeouts, total_timeout = dict.fromkeys(timeouts, response_timeout), float("inf")
        with self._database:
            if is_interrupted:
                total_timeout = _INTERRUPTED_TIMEOUT_SECONDS
            else:
                while self._match_batch(timedelta()):
                    pass
            self._dispatcher.wait_for_deliveries(timeouts, total_timeout)
            self._dispatcher.stop()
            with self._database.begin_read() as connection:
                statuses = outbox.list_destination_statuses(connection)
        if self._match_count:
            print_stderr(f"Alerts matched {format_count(self._match_count, 'time')}.")
        for status in statuses:
            if status.undelivered:
                reason = f" ({status.last_error})" if status.last_error else ""
                print_stderr(
                    f"{format_count(status.undelivered, 'alert message')} not delivered to {status.destination.label}"
                    f"{reason}. The next run tries again, as does `byline alerts deliver`."
                )
        return sum(status.undelivered for status in statuses)

    def _poll_database(self) -> None:
        while not self._stop_event.is_set():
            has_backlog = False
            try:
                has_backlog = self._match_batch(self._delay)
                self._dispatcher.start_due_deliveries()
            except StoreError as error:
                # The run itself reports an outage. The queue and the outbox are intact.
                logger.debug("Alerts are waiting for the database: %s", error)
            if not has_backlog:
                self._stop_event.wait(max(_POLL_INTERVAL_SECONDS, self._delay.total_seconds() / _POLLS_PER_DELAY))

    def _match_batch(self, delay: timedelta) -> bool:
        """Match a batch of the pages that were queued at least `delay` ago. Return True if more of them remain."""
        with self._database.begin_read() as connection:
            before = get_current_time(connection) - delay
            has_pages = queue.has_queued_pages(connection, before)
            # Without a delay, the alerts are loaded in advance, so that the first match does not wait for that.
            if not has_pages and (self._delay or not count_alerts(connection)):
                return False
            if self._matcher is None:
                from _byline.crawler.alerts.matching import AlertMatcher

                self._matcher = AlertMatcher(is_backfill=self._is_backfill)
            self._matcher.refresh_alerts(connection)
        if not has_pages:
            return False
        self._match_count += self._database.run_transaction(partial(self._matcher.match_batch, before=before))
        with self._database.begin_read() as connection:
            return queue.has_queued_pages(connection, before)
