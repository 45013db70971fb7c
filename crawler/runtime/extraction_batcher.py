"""Extracts the pages that arrive together as one batch, which is faster than extracting them one by one."""

import asyncio
from collections.abc import Callable
from typing import Any

from _byline.extract.stages import Stages, run_batch

_MAX_BATCH_SIZE = 32
# In the unit of `estimate_cost`. A batch blocks the event loop for about 0.15 s, and at worst 0.7 s.
_MAX_BATCH_COST = 50_000
# Flush the batch after this idle time. Receiving a response takes about 1 ms.
_FLUSH_TIMEOUT_SECONDS = 0.01


class ExtractionBatcher:
    """Runs staged computations in batches. `get_lease_count` bounds the number that can arrive."""

    def __init__(self, get_lease_count: Callable[[], int]) -> None:
        self._get_lease_count = get_lease_count
        self._pending: list[Stages[None]] = []
        self._pending_cost = 0
        self._flush_timer: asyncio.TimerHandle | None = None

    async def submit_stages[T](self, stages: Stages[T], cost: int) -> T:
        """Run `stages` in the next batch, and return its result or raise its exception."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        self._pending.append(_resolve_future(stages, future))
        self._pending_cost += cost
        if self._flush_timer:
            self._flush_timer.cancel()
        if len(self._pending) >= min(self._get_lease_count(), _MAX_BATCH_SIZE) or self._pending_cost >= _MAX_BATCH_COST:
            self._flush_batch()
        else:
            self._flush_timer = loop.call_later(_FLUSH_TIMEOUT_SECONDS, self._flush_batch)
        return await future

    def _flush_batch(self) -> None:
        batch, self._pending, self._pending_cost = self._pending, [], 0
        run_batch(batch)


def _resolve_future(stages: Stages[Any], future: asyncio.Future[Any]) -> Stages[None]:
    try:
        result = yield from stages
    except Exception as error:
        if not future.cancelled():
            future.set_exception(error)
    else:
        if not future.cancelled():
            future.set_result(result)
