"""Step 1 of a request's path: acquire leases while the frontier has work, and keep them alive with heartbeats."""

import asyncio
import heapq
import math
import time
from collections import Counter
from collections.abc import AsyncIterator

from sqlalchemy import Connection

from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.offloading import Offloader
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.strategy import CrawlStrategy
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import DatabaseUnavailableError
from _byline.crawler.store.frontier import hosts, queue
from _byline.crawler.store.frontier.leases import Lease, LeaseManager
from _byline.crawler.store.frontier.workers import HEARTBEAT_INTERVAL_SECONDS, WorkerRegistration
from _byline.crawler.terminal import print_stderr

# Intervals of polling for URLs that other workers enqueued or that became due: in a crawl, and in an idle watch.
_POLL_INTERVAL_SECONDS = 0.2
_IDLE_POLL_INTERVAL_SECONDS = 1.0
# Hosts that become ready within this time of each other are leased in one transaction.
_COALESCE_SECONDS = 0.01
# Scrapy consumes one request per event loop iteration. Under CPU load, a larger batch would delay the heartbeat.
_MAX_LEASES_PER_TRANSACTION = 16
_SITE_RELOAD_INTERVAL_SECONDS = 30.0
_RECONNECT_INTERVAL_SECONDS = 2.0


class LeaseScheduler:
    """Acquires this worker's leases. `max_per_host` is the concurrency limit of a host across all workers."""

    def __init__(
        self,
        *,
        database: Database,
        lease_manager: LeaseManager,
        worker: WorkerRegistration,
        link_filter: LinkFilter,
        options: CrawlOptions,
        strategy: CrawlStrategy,
        offloader: Offloader,
        max_per_host: int,
    ) -> None:
        self._database = database
        self._lease_manager = lease_manager
        self._worker = worker
        self._link_filter = link_filter
        self._options = options
        self._strategy = strategy
        self._offloader = offloader
        self._max_per_host = self._worker_max_per_host = max_per_host
        self._active_leases: dict[tuple[int, int], Lease] = {}
        self._wakeup_event = asyncio.Event()
        # A heap of `time.monotonic` values at which a host becomes ready.
        self._wakeup_times: list[float] = []
        self._next_heartbeat_at = self._next_site_reload_at = 0.0
        self._is_in_outage = False
        with database.begin_read() as connection:
            # A re-crawl that is not a watch must terminate, so it ignores URLs that become due while it runs.
            self._due_before = None if options.watch else hosts.get_timestamp(connection)
        self._has_due_urls = bool(options.recrawl)

    @property
    def lease_count(self) -> int:
        """The number of leases that were acquired and not yet released."""
        return len(self._active_leases)

    async def iter_leases(self) -> AsyncIterator[Lease]:
        """Yield each lease as soon as its URL may be requested. The caller must pass each to `release_lease`."""
        while True:
            self._wakeup_event.clear()
            try:
                self._run_periodic_tasks()
                leases = self._acquire_leases()
                is_idle = not (self._active_leases or self._has_due_urls)
                if is_idle and not self._options.watch and not self._has_pending_work():
                    return
            except DatabaseUnavailableError as error:
                if not self.handle_database_outage(error):
                    raise
                await asyncio.sleep(_RECONNECT_INTERVAL_SECONDS)
                continue
            for lease in leases:
                yield lease
            if leases and (self._has_due_urls or len(leases) == _MAX_LEASES_PER_TRANSACTION):
                await self._wait_for_wakeup(0.0)
            elif is_idle and self._options.watch:
                await self._wait_for_wakeup(_IDLE_POLL_INTERVAL_SECONDS)
            else:
                await self._wait_for_wakeup(_POLL_INTERVAL_SECONDS)

    def release_lease(self, lease: Lease) -> None:
        """Stop counting `lease` as active. This does not change its frontier row."""
        self._active_leases.pop((lease.id, lease.lease_number), None)
        self._wakeup_event.set()

    def schedule_wakeup(self, delay_seconds: float) -> None:
        """Poll the frontier after `delay_seconds`. Regular polling is precise enough for long delays."""
        if 0 < delay_seconds < _SITE_RELOAD_INTERVAL_SECONDS:
            heapq.heappush(self._wakeup_times, time.monotonic() + delay_seconds + _COALESCE_SECONDS)

    def handle_database_outage(self, error: Exception) -> bool:
        """Return True if the run continues after `error`, as a watch does while its database is unavailable."""
        if not (self._options.watch and isinstance(error, DatabaseUnavailableError)):
            return False
        if not self._is_in_outage:
            print_stderr(f"{error} Retrying until it is available.")
        self._is_in_outage, self._next_heartbeat_at = True, 0.0
        return True

    def _acquire_leases(self) -> list[Lease]:
        max_count = min(self._strategy.get_max_leases() - self.lease_count, _MAX_LEASES_PER_TRANSACTION)
        if max_count <= 0 or self._offloader.is_full:
            return []
        active_by_host = Counter(lease.host for lease in self._active_leases.values())
        active_by_host.update(dict.fromkeys(self._offloader.queued_hosts, self._worker_max_per_host))
        leases = self._database.run_transaction(
            lambda connection: self._lease_manager.acquire_leases(
                connection,
                max_count,
                max_per_host=self._worker_max_per_host,
                active_by_host=active_by_host,
                min_priority_ratio=self._strategy.min_priority_ratio,
            )
        )
        self._active_leases.update(((lease.id, lease.lease_number), lease) for lease in leases)
        return leases

    def _has_pending_work(self) -> bool:
        with self._database.begin_read() as connection:
            return self._lease_manager.has_pending_work(connection)

    def _run_periodic_tasks(self) -> None:
        now = time.monotonic()
        if now >= self._next_heartbeat_at:
            self._database.run_transaction(self._send_heartbeat)
            self._next_heartbeat_at = now + HEARTBEAT_INTERVAL_SECONDS
            if self._is_in_outage:
                self._is_in_outage = False
                print_stderr("The database is available again.")
        if self._has_due_urls:
            requeued_count = self._database.run_transaction(
                lambda connection: queue.requeue_due_urls(connection, self._due_before)
            )
            self._has_due_urls = requeued_count == queue.BATCH_SIZE
        if now >= self._next_site_reload_at:
            self._link_filter.reload_sites()
            self._next_site_reload_at = now + _SITE_RELOAD_INTERVAL_SECONDS

    def _send_heartbeat(self, connection: Connection) -> None:
        worker_count = max(self._worker.send_heartbeat(connection), 1)
        # Divide the slots of a host without a delay, or the first worker would keep all of them filled.
        self._worker_max_per_host = math.ceil(self._max_per_host / worker_count)
        if self._is_in_outage:
            # Requeue the URLs whose outcomes could not be written.
            self._worker.release_leases(connection, except_ids=[lease.id for lease in self._active_leases.values()])
        queue.requeue_retries(connection)
        self._has_due_urls |= self._options.watch

    async def _wait_for_wakeup(self, timeout_seconds: float) -> None:
        """Wait until a lease is released, a host becomes ready, or `timeout_seconds` have passed."""
        now = time.monotonic()
        # A host that has just become ready may have been missed by the last poll.
        while self._wakeup_times and self._wakeup_times[0] <= now:
            timeout_seconds = 0.0
            heapq.heappop(self._wakeup_times)
        if self._wakeup_times:
            timeout_seconds = min(timeout_seconds, self._wakeup_times[0] - now)
        timer = asyncio.get_running_loop().call_later(timeout_seconds, self._wakeup_event.set)
        try:
            await self._wakeup_event.wait()
        finally:
            timer.cancel()
        while self._wakeup_times and self._wakeup_times[0] <= time.monotonic():
            heapq.heappop(self._wakeup_times)
