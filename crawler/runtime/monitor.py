"""The periodic progress reports of a run, and its final bookkeeping."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from _byline.crawler.errors import CrawlerError
from _byline.crawler.runtime.context import CrawlContext
from _byline.crawler.runtime.stats import MAX_DISPLAYED_REASONS, CrawlStats
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.frontier.hosts import count_waiting_urls, describe_suspended_hosts
from _byline.extract.errors import ModelError

_REPORT_INTERVAL_SECONDS = 0.5
# After a shutdown request, downloads have this long to finish. The URLs of the others return to the queue.
_SHUTDOWN_TIMEOUT_SECONDS = 2.0
# Counting the queue reads one row per host, and a topic crawl finds very many. It may use this fraction of the time.
_MAX_COUNTING_TIME_RATIO = 0.005
# A watch has no end, so it applies what it has learnt about its sites at this interval.
_SETTLING_INTERVAL_SECONDS = 20.0


async def monitor_run(context: CrawlContext, report_stats: Callable[[CrawlStats], None]) -> None:
    """Update `context.stats` and pass it to `report_stats` periodically, until the task is cancelled.

    This also enforces the shutdown timeout, because Scrapy has no signal for the start of a shutdown.
    """
    stats = context.stats
    closing_seconds = next_count_at = 0.0
    next_settling_at = time.monotonic() + _SETTLING_INTERVAL_SECONDS
    while True:
        await asyncio.sleep(_REPORT_INTERVAL_SECONDS)
        if context.engine.is_closing:
            closing_seconds += _REPORT_INTERVAL_SECONDS
        if closing_seconds >= _SHUTDOWN_TIMEOUT_SECONDS:
            context.engine.close_spider("shutdown")
        stats.lease_count, stats.strategy_progress = context.scheduler.lease_count, context.strategy.get_progress()
        if time.monotonic() >= next_count_at:
            initial_cpu_seconds = time.process_time()
            # The lease scheduler gets the same error and handles it.
            with suppress(StoreError), context.database.begin_read() as connection:
                stats.waiting_count = count_waiting_urls(connection, context.lease_manager.is_run_host)
            next_count_at = time.monotonic() + (time.process_time() - initial_cpu_seconds) / _MAX_COUNTING_TIME_RATIO
        if context.options.watch and time.monotonic() >= next_settling_at:
            await run_learning_steps(context, context.site_learner.iter_settling_steps())
            next_settling_at = time.monotonic() + _SETTLING_INTERVAL_SECONDS
        report_stats(stats)


async def run_learning_steps(context: CrawlContext, steps: Iterator[None]) -> None:
    """Run the site learning `steps` between the other tasks of the event loop. They end early if the run does."""
    try:
        for _ in steps:
            await asyncio.sleep(0)
            if context.engine.is_closing:
                return
    except (StoreError, ModelError) as error:
        if not context.scheduler.handle_database_outage(error):
            context.engine.abort_run(error)


def finish_run(context: CrawlContext) -> None:
    """Requeue the worker's remaining leases, finish the strategy, and set the final values of `context.stats`."""
    stats, is_run_host = context.stats, context.lease_manager.is_run_host
    try:
        context.database.run_transaction(context.worker.unregister_worker)
        # The next run completes the site learning of a cancelled one.
        if not stats.is_cancelled:
            context.site_learner.settle_sites()
        stats.revised_count = context.site_learner.revised_count
        context.strategy.finish_run(is_interrupted=stats.is_interrupted)
        stats.strategy_progress = context.strategy.get_progress()
        with context.database.begin_read() as connection:
            stats.waiting_count = count_waiting_urls(connection, is_run_host)
            stats.suspended_hosts = describe_suspended_hosts(connection, is_run_host, MAX_DISPLAYED_REASONS)
    except (CrawlerError, ModelError) as error:
        if not context.scheduler.handle_database_outage(error):
            stats.error = str(error)
