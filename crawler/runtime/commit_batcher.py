"""Group commit: stores several pages in one SQLite transaction when they arrive in quick succession."""

import asyncio
from collections.abc import Callable
from typing import Any

from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import StoreError

# A batch of 16 costs 60% of 16 separate commits and holds the write lock for 30 ms.
_MAX_BATCH_SIZE = 16
# Flush the batch after this idle time. At 0.02 s, no batches formed under CPU load.
_FLUSH_TIMEOUT_SECONDS = 0.06


class CommitBatcher:
    """Runs writes in batches, which share one commit and its index page writes, and keep their code in CPU cache.

    `get_lease_count` returns the number of active leases, which is the maximum number of writes that can arrive
    before the next commit.
    """

    def __init__(self, database: Database, stats: CrawlStats, get_lease_count: Callable[[], int]) -> None:
        self._database = database
        self._stats = stats
        self._get_lease_count = get_lease_count
        self._pending: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._flush_timer: asyncio.TimerHandle | None = None

    @property
    def pending_count(self) -> int:
        return len(self._pending)

    async def submit_write[T](self, write: Callable[[], T]) -> T:
        """Call `write` in the next batch, and return its result after the commit.

        An exception from `write` is raised here. It does not affect the other writes, unless it is a StoreError.
        """
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        self._pending.append((write, future))
        if self._flush_timer:
            self._flush_timer.cancel()
        if len(self._pending) >= min(self._get_lease_count(), _MAX_BATCH_SIZE):
            self._flush_batch()
        else:
            self._flush_timer = loop.call_later(_FLUSH_TIMEOUT_SECONDS, self._flush_batch)
        return await future

    def _flush_batch(self) -> None:
        batch = [(write, future) for write, future in self._pending if not future.cancelled()]
        self._pending = []
        initial_counts = self._stats.counts.copy()
        try:
            if self._stats.error:
                # Fail fast: otherwise each batch would wait for the lock timeout in turn.
                raise StoreError(self._stats.error)
            with self._database.group_commits():
                results = [self._run_write(write) for write, _ in batch]
        except Exception as error:
            self._stats.counts, results = initial_counts, [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            (future.set_exception if isinstance(result, Exception) else future.set_result)(result)

    def _run_write[T](self, write: Callable[[], T]) -> T | Exception:
        try:
            return write()
        except Exception as error:
            # When the disk is full, SQLite may have rolled back the earlier writes of the batch too.
            if isinstance(error, StoreError) and self._database.path:
                raise
            return error
