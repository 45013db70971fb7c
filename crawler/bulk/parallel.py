"""An order-preserving, batched map that runs in this process, on a process pool or on a Dask cluster."""

import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from _byline.crawler.errors import CrawlerError
from _byline.crawler.extras import require_extra
from _byline.crawler.process import configure_process
from _byline.extract.stages import Stages, run_batch

if TYPE_CHECKING:
    from concurrent.futures import Future

# Schedules a function call on a worker and returns its future.
type SubmitFunction = Callable[..., Future[Any]]

# Larger batches are no faster per page. The tree of a page takes about ten times the page's size.
_MAX_BATCH_ITEMS, _MAX_BATCH_BYTES = 16, 4 * 2**20
# A batch ends after this time, so that the results of slow input, such as downloads, are not delayed.
_MAX_BATCH_WAIT_SECONDS = 0.25
# A worker takes as long to start as the extraction of six batches, and needs about 150 MB.
_MIN_BATCHES_FOR_POOL = 16
_MAX_DEFAULT_JOBS = 8
# Keeps the workers busy while earlier results are awaited, and bounds memory use.
_MAX_PENDING_BATCHES_PER_WORKER = 4
_CLUSTER_TIMEOUT_SECONDS = 10


class _Batch[T](NamedTuple):
    items: list[T]
    # False if the input ended or was slow.
    is_full: bool


def map_in_order[T, R](
    function: Callable[[T], Stages[R]],
    items: Iterable[T],
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    get_size: Callable[[T], int] = lambda item: 0,
) -> Iterator[R]:
    """Yield the result of `function` for each item, computed on `jobs` processes or on the Dask cluster at `scheduler`.

    If `jobs` is None, use the available cores once enough input is waiting. `function` must be picklable. `get_size`
    returns an item's size in bytes, which limits the batches.
    """
    batches = _iter_batches(items, get_size)
    if scheduler is None and jobs is None:
        jobs = min(os.process_cpu_count() or 1, _MAX_DEFAULT_JOBS)
        if jobs > 1:
            backlog = yield from _map_until_backlog(function, batches)
            if not backlog:
                return
            batches = chain(backlog, batches)
    if scheduler is None and jobs == 1:
        for batch in batches:
            yield from _map_batch(function, batch.items)
        return
    pending: deque[Future[list[R]]] = deque()
    with _connect_to_cluster(scheduler) if scheduler else _open_process_pool(jobs or 1) as (submit, worker_count):
        for batch in batches:
            pending.append(submit(_map_batch, function, batch.items))
            while pending and (len(pending) > worker_count * _MAX_PENDING_BATCHES_PER_WORKER or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _map_until_backlog[T, R](
    function: Callable[[T], Stages[R]], batches: Iterator[_Batch[T]]
) -> Generator[R, None, list[_Batch[T]]]:
    """Yield results from this process until enough batches wait for a pool. Return them, or [] if the input ends."""
    backlog: list[_Batch[T]] = []
    while True:
        batch = next(batches, None)
        backlog += [batch] if batch else []
        if batch and batch.is_full and len(backlog) == _MIN_BATCHES_FOR_POOL:
            return backlog
        while backlog and not (batch and batch.is_full):
            yield from _map_batch(function, backlog.pop(0).items)
        if batch is None:
            return []


def _iter_batches[T](items: Iterable[T], get_size: Callable[[T], int]) -> Iterator[_Batch[T]]:
    batch: list[T] = []
    size, started_at = 0, monotonic()
    for item in items:
        batch.append(item)
        size += get_size(item)
        is_slow = monotonic() - started_at > _MAX_BATCH_WAIT_SECONDS
        if is_slow or len(batch) == _MAX_BATCH_ITEMS or size >= _MAX_BATCH_BYTES:
            yield _Batch(batch, is_full=not is_slow)
            batch, size, started_at = [], 0, monotonic()
    if batch:
        yield _Batch(batch, is_full=False)


def _map_batch[T, R](function: Callable[[T], Stages[R]], items: list[T]) -> list[R]:
    return run_batch(map(function, items))


@contextmanager
def _open_process_pool(jobs: int) -> Iterator[tuple[SubmitFunction, int]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Use spawn, because ONNX Runtime's thread pool is not fork-safe.
    executor = ProcessPoolExecutor(jobs, mp_context=get_context("spawn"), initializer=_initialize_worker)
    try:
        # The workers inherit SIG_IGN, so Ctrl-C interrupts only the parent, which then shuts them down.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(jobs):
            executor.submit(int)
        signal.signal(signal.SIGINT, handler)
        yield executor.submit, jobs
    except BrokenProcessPool as error:
        raise CrawlerError(
            f"A worker process terminated unexpectedly (possibly out of memory). Reduce --jobs (currently {jobs})."
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _initialize_worker() -> None:
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        """Exit when the parent process terminates. Otherwise pool workers block forever after it is killed."""
        if parent := parent_process():
            parent.join()
            signal.raise_signal(signal.SIGTERM)

    configure_process()
    Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[tuple[SubmitFunction, int]]:
    require_extra("cluster", "--scheduler")
    import logging
    from concurrent.futures import CancelledError

    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    # The client logs a traceback for each lost connection. Unrecoverable errors are raised below.
    for name in ("distributed.client", "distributed.batched"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client: Any = Client(address, timeout=_CLUSTER_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise CrawlerError(f"Cannot connect to the Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CLUSTER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise CrawlerError(f"The Dask scheduler at {address} has no workers.") from error
        try:
            # Dask reassigns the batches of a lost worker. Its own Executor can hang if a result was lost.
            yield partial(client.submit, pure=False), sum(client.nthreads().values())
        except (KilledWorker, CancelledError, ClosedClientError, CommClosedError) as error:
            raise CrawlerError(f"The Dask cluster at {address} failed to process a batch of pages: {error}") from error
