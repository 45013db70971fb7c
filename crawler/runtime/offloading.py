"""Keeps the event loop responsive while a large page, feed or sitemap is processed.

Work that only reads its arguments runs on a thread. Work that uses the state of the crawl runs in time slices.
"""

import asyncio
import sys
import time
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from _byline.crawler.process import release_free_memory
from _byline.crawler.store.frontier.leases import Lease

# The unit of cost is one tag, which takes 3 to 15 µs. A typical page costs 4,000.
_BYTES_PER_COST_UNIT = 100
# A response above the first cost enters the first queue, and one above the second the other. A page that takes half a
# second then never waits for one that takes ten, and at most one of the largest trees is in memory.
_QUEUE_COST_THRESHOLDS = (15_000, 60_000)
# Above this total size of the queued responses, no URL is leased.
_MAX_QUEUED_BYTES = 100_000_000
# The event loop releases the GIL hundreds of times for each page, and waits this long each time to get it back.
_SWITCH_INTERVAL_SECONDS = 0.0002
# A request needs dozens of loop iterations, so a slice is followed by a pause instead of a single iteration.
_SLICE_SECONDS, _PAUSE_SECONDS = 0.02, 0.005


def estimate_cost(body: bytes) -> int:
    """Return the approximate cost of processing the response `body`."""
    if body.startswith(b"\x1f\x8b"):
        # A gzipped sitemap has up to about one tag for each byte.
        return len(body)
    # `bytes.count` takes ten times as long.
    tag_count = int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")))
    # A plain-text sitemap or a JSON feed has URLs but no tags.
    return (tag_count or 5 * body.count(b"://")) + len(body) // _BYTES_PER_COST_UNIT


class TimeSlice:
    """Lets a long loop on the event loop pause: `if timer.has_expired: await timer.pause()`."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + _SLICE_SECONDS

    @property
    def has_expired(self) -> bool:
        return time.monotonic() > self._deadline

    async def pause(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        self._deadline = time.monotonic() + _SLICE_SECONDS


@dataclass(slots=True)
class _Queue:
    """Admits one lease at a time. Its thread starts with the first call."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    executor: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "byline-offload"))


class Offloader:
    """Queues the leases with expensive responses. A lease keeps its turn until `release_lease`."""

    def __init__(self) -> None:
        self._queues = [_Queue() for _ in _QUEUE_COST_THRESHOLDS]
        # Both are keyed by `id(lease)`. The first has the host and response size of waiting leases too.
        self._responses: dict[int, tuple[str, int]] = {}
        self._admitted: dict[int, _Queue] = {}

    @property
    def is_full(self) -> bool:
        return sum(size for _, size in self._responses.values()) > _MAX_QUEUED_BYTES

    @property
    def queued_hosts(self) -> set[str]:
        """The hosts that have a response in a queue. They get no further leases, which bounds their share of it."""
        return {host for host, _ in self._responses.values()}

    def is_offloaded(self, lease: Lease) -> bool:
        return id(lease) in self._admitted

    async def admit_response(self, lease: Lease, body: bytes) -> None:
        """If `body` is expensive, wait until it is the turn of `lease`."""
        index = bisect_left(_QUEUE_COST_THRESHOLDS, estimate_cost(body)) - 1
        if index < 0 or self.is_offloaded(lease):
            return
        sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
        self._responses[id(lease)] = (lease.host, len(body))
        await self._queues[index].lock.acquire()
        self._admitted[id(lease)] = self._queues[index]
        if self._queues[index] is self._queues[-1]:
            release_free_memory()

    async def run_function[T](self, lease: Lease, function: Callable[[], T]) -> T:
        """Call `function`, on a thread if `lease` was admitted. It must not use the database or change shared state."""
        if queue := self._admitted.get(id(lease)):
            return await asyncio.wrap_future(queue.executor.submit(function))
        return function()

    def release_lease(self, lease: Lease) -> None:
        self._responses.pop(id(lease), None)
        if queue := self._admitted.pop(id(lease), None):
            queue.lock.release()
