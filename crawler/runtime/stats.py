"""The counters of a run, and their display as a progress line and a final summary."""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from _byline.crawler.terminal import format_count, print_stderr, sanitize_for_terminal

ALL_FAILED_EXIT_CODE = 3
MAX_DISPLAYED_REASONS = 12
# A reason may contain a host or a URL pattern, so a long watch could otherwise collect an unbounded number.
_MAX_REASONS = 300
# The interval between progress lines when stderr is not a terminal, where lines cannot be overwritten.
_LOG_INTERVAL_SECONDS = 10.0


@dataclass(slots=True)
class CrawlStats:
    """The counters and the exit status of one worker, or of a whole run."""

    # By (group, reason). The groups are stored, read, skipped, failed and unfollowed.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    waiting_count: int = 0
    lease_count: int = 0
    # The number of stored pages that site learning extracted again and changed.
    revised_count: int = 0
    # One description for each suspended host that has queued URLs.
    suspended_hosts: list[str] = field(default_factory=list)
    # The result of `CrawlStrategy.get_progress`.
    strategy_progress: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    # The run stopped before it finished, for any reason.
    is_interrupted: bool = False
    # SIGINT or SIGTERM stopped the run. This stays False for a watch, which has no other way to end.
    is_cancelled: bool = False
    # `waiting_count` includes archive URLs, which this run does not fetch.
    skips_archives: bool = False
    # Whether any request succeeded, and whether any failed. A redirect or a successful robots.txt request is neither.
    has_success: bool = False
    has_failure: bool = False

    @property
    def exit_code(self) -> int:
        if self.error or self.is_cancelled:
            return 1 if self.error else 130
        return ALL_FAILED_EXIT_CODE if self.has_failure and not (self.has_success or self.is_interrupted) else 0

    def count_request(self, *, has_succeeded: bool) -> None:
        self.has_success |= has_succeeded
        self.has_failure |= not has_succeeded

    def increment_count(self, group: str, reason: str) -> None:
        """Add one to the count of `reason` in `group`. Once there are too many reasons, new ones count as "other"."""
        is_over_limit = len(self.counts) >= _MAX_REASONS and (group, reason) not in self.counts
        self.counts[group, "other" if is_over_limit and group != "stored" else reason] += 1

    def get_counts(self, group: str) -> Counter[str]:
        """Return the counts of `group`, by reason."""
        return Counter({reason: count for (name, reason), count in self.counts.items() if name == group})

    @classmethod
    def merge_workers(cls, worker_stats: Iterable[Self]) -> Self:
        """Return the totals of `worker_stats`. Values that describe the shared frontier come from the last item."""
        total = cls()
        for stats in worker_stats:
            total.counts += stats.counts
            total.revised_count += stats.revised_count
            total.waiting_count, total.suspended_hosts = stats.waiting_count, stats.suspended_hosts
            total.strategy_progress, total.skips_archives = stats.strategy_progress, stats.skips_archives
            total.error = total.error or stats.error
            total.is_interrupted |= stats.is_interrupted
            total.is_cancelled |= stats.is_cancelled
            total.has_success |= stats.has_success
            total.has_failure |= stats.has_failure
        return total


class ProgressDisplay:
    """Prints `CrawlStats` to stderr."""

    def __init__(self) -> None:
        self._started_at = self._logged_at = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        self._logged_counts: Counter[tuple[str, str]] = Counter()

    def print_progress(self, stats: CrawlStats) -> None:
        """Overwrite the progress line on a terminal. Otherwise print it periodically, if the counts have changed."""
        now = time.monotonic()
        pages_per_second = stats.get_counts("stored").total() / max(now - self._started_at, 1)
        values = [f"{stats.get_counts(group).total():,} {group}" for group in ("stored", "skipped", "failed")]
        values += [f"{stats.waiting_count:,} waiting", f"{pages_per_second:.1f} pages/s"]
        line = ", ".join(values + [f"{label} {value}" for label, value in stats.strategy_progress.items()])
        if self._is_terminal:
            # The cursor returns to column 0, so that any other message overwrites the line.
            sys.stderr.write(f"\x1b[K{sanitize_for_terminal(line)[: shutil.get_terminal_size().columns - 1]}\r")
            sys.stderr.flush()
        elif now - self._logged_at >= _LOG_INTERVAL_SECONDS and stats.counts != self._logged_counts:
            self._logged_at, self._logged_counts = now, stats.counts.copy()
            print_stderr(line)

    def print_summary(self, stats: CrawlStats) -> str:
        """Print the final summary, and return its text."""
        if self._is_terminal:
            sys.stderr.write("\x1b[K")
        lines = _format_summary(stats, time.monotonic() - self._started_at) if stats.counts or not stats.error else []
        text = "\n".join([*lines, f"Error: {stats.error}"] if stats.error else lines)
        print_stderr(text)
        return text


def _format_summary(stats: CrawlStats, elapsed_seconds: float) -> list[str]:
    stored, url_lists = stats.get_counts("stored"), stats.get_counts("read")
    stored["unchanged"] += stored.pop("older", 0)
    stored["not replaced by an interstitial or error page"] = stored.pop("kept", 0)
    status = "Stopped" if stats.is_interrupted or stats.error else "Finished"
    lines = [f"{status} after {_format_duration(elapsed_seconds)}.", f"Stored {format_count(stored.total(), 'page')}"]
    if stored.total():
        lines[-1] += ": " + ", ".join(f"{count:,} {outcome}" for outcome, count in (+stored).most_common())
    if stats.revised_count:
        lines.append(f"Revised {format_count(stats.revised_count, 'page')} with site evidence")
    if url_lists:
        lines.append("Read " + " and ".join(format_count(count, role) for role, count in sorted(url_lists.items())))
    lines += [f"{label.capitalize()} {value}" for label, value in stats.strategy_progress.items()]
    for group in ("skipped", "failed"):
        counts = stats.get_counts(group)
        lines += [f"{group.capitalize()} {counts.total():,}", *_format_reasons(counts)]
    if unfollowed := stats.get_counts("unfollowed"):
        lines += [f"Did not follow {format_count(unfollowed.total(), 'link')}", *_format_reasons(unfollowed)]
    if stats.waiting_count:
        next_run = "the next run, or for --backfill" if stats.skips_archives else "the next run"
        lines.append(f"Left for {next_run}: {format_count(stats.waiting_count, 'URL')}")
        lines += [f"  {description}" for description in stats.suspended_hosts]
    if stats.exit_code == ALL_FAILED_EXIT_CODE:
        lines.append("Every request failed.")
    return lines


def _format_reasons(counts: Counter[str]) -> list[str]:
    lines = [f"{count:>8,}  {reason}" for reason, count in counts.most_common(MAX_DISPLAYED_REASONS)]
    other_count = sum(count for _, count in counts.most_common()[MAX_DISPLAYED_REASONS:])
    return [*lines, f"{other_count:>8,}  for other reasons, which `byline status` lists"] if other_count else lines


def _format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
