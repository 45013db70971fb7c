"""Messages and progress bars on standard error."""

import re
import sys
from collections.abc import Iterable, Iterator

# C0 and C1 control characters, which start escape sequences, and bidirectional overrides and isolates.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def sanitize_for_terminal(text: str) -> str:
    """Return `text` with control characters replaced by U+FFFD. Tabs and line feeds are preserved."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text.replace("\r\n", "\n"))


def print_stderr(message: str) -> None:
    """Write `message` to standard error, sanitized because it may quote a page or a file name."""
    print(sanitize_for_terminal(message), file=sys.stderr, flush=True)


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized: "1 page", "2,000 pages"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def track_progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, and show a progress bar labeled `description` if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn() if total else progress.TextColumn("{task.completed:,.0f}"),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as progress_bar:
        task = progress_bar.add_task(sanitize_for_terminal(description), total=total)
        for item in items:
            yield item
            progress_bar.advance(task)
