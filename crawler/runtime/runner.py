"""Runs a spider from any directory, in this process or in several worker processes."""

import multiprocessing
import os
import signal
import sys
import uuid
from collections.abc import Mapping
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Any, cast

from _byline.crawler.errors import CrawlerError
from _byline.crawler.runtime.stats import CrawlStats, ProgressDisplay
from _byline.crawler.terminal import print_stderr

if TYPE_CHECKING:
    from scrapy.settings import Settings


def run_crawl(
    spider_name: str, arguments: Mapping[str, Any], settings: Mapping[str, str], worker_count: int = 1
) -> int:
    """Run the spider `spider_name` until it ends, and return the exit code.

    `arguments` are spider arguments, and `settings` override Scrapy settings. Twisted's reactor cannot be restarted,
    so a process can call this only once.
    """
    if worker_count == 1:
        return _run_spider(spider_name, arguments, settings).exit_code
    # Report an invalid setting once, before the workers start.
    _load_settings(settings)
    context = multiprocessing.get_context("spawn")
    worker_arguments = {**arguments, "_run_id": uuid.uuid4().hex}
    processes, pipes = [], []
    for index in range(worker_count):
        worker_settings = dict(settings)
        if worker_settings.get("BYLINE_METRICS_PORT", "").isdecimal():
            worker_settings["BYLINE_METRICS_PORT"] = str(int(worker_settings["BYLINE_METRICS_PORT"]) + index)
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_run_worker, args=(spider_name, worker_arguments, worker_settings, sender))
        process.start()
        sender.close()
        processes.append(process)
        pipes.append(receiver)

    def terminate_workers(*_: object) -> None:
        for process in processes:
            process.terminate()

    signal.signal(signal.SIGTERM, terminate_workers)
    signal.signal(signal.SIGINT, terminate_workers)
    total = _collect_worker_stats(pipes)
    for process in processes:
        process.join()
    exit_codes = [process.exitcode for process in processes]
    if killed_count := sum(code not in (0, 1, -signal.SIGTERM) for code in exit_codes):
        print_stderr(f"{killed_count} of {worker_count} workers were killed. The counts may be incomplete.")
    # A worker that was terminated during startup has sent no stats.
    total.is_cancelled |= -signal.SIGTERM in exit_codes and not arguments.get("watch")
    return 1 if killed_count == worker_count or 1 in exit_codes else total.exit_code


def _load_settings(overrides: Mapping[str, str]) -> Settings:
    """Return the default settings with `overrides`. Raise CrawlerError if one is invalid or unsupported."""
    from _byline.crawler.downloader.setting_validation import find_setting_errors, load_default_settings

    settings = load_default_settings()
    settings.setdict(dict(overrides), priority="cmdline")
    if errors := dict(find_setting_errors(settings)):
        raise CrawlerError(" ".join(errors.values()))
    return settings


def _collect_worker_stats(pipes: list[Connection]) -> CrawlStats:
    """Display the combined progress of the workers until all `pipes` are closed, and return their totals."""
    display = ProgressDisplay()
    stats_by_pipe: dict[Connection, CrawlStats] = {}
    while pipes:
        for pipe in cast(list[Connection], wait(pipes)):
            try:
                stats = pipe.recv()
            except EOFError, OSError:
                pipes.remove(pipe)
            else:
                # Reinsert the key, so that the most recent report is last.
                stats_by_pipe.pop(pipe, None)
                stats_by_pipe[pipe] = stats
        display.print_progress(CrawlStats.merge_workers(stats_by_pipe.values()))
    total = CrawlStats.merge_workers(stats_by_pipe.values())
    display.print_summary(total)
    return total


def _run_worker(spider_name: str, arguments: Mapping[str, Any], settings: Mapping[str, str], pipe: Connection) -> None:
    # Until Scrapy installs its signal handlers, the parent handles SIGINT and forwards it as SIGTERM.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def send_stats(stats: CrawlStats) -> None:
        try:
            pipe.send(stats)
        except BrokenPipeError:
            # The parent was killed, so the worker must stop itself.
            if not stats.is_interrupted:
                stats.is_interrupted = True
                os.kill(os.getpid(), signal.SIGTERM)

    # The exit code reports only errors. The parent decides whether the run was cancelled.
    sys.exit(bool(_run_spider(spider_name, {**arguments, "_send_stats": send_stats}, settings).error))


def _run_spider(spider_name: str, arguments: Mapping[str, Any], overrides: Mapping[str, str]) -> CrawlStats:
    from scrapy.crawler import AsyncCrawlerProcess

    process = AsyncCrawlerProcess(_load_settings(overrides))
    crawler = process.create_crawler(spider_name)
    stats = CrawlStats()
    process.crawl(crawler, _stats=stats, **arguments)
    process.start()
    if process.bootstrap_failed or (crawler.stats.get_value("finish_reason_error") and not stats.exit_code):
        stats.error = "Scrapy failed; see the log above."
    return stats
