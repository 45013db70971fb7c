"""Print rows to standard output as an aligned table, JSON lines or CSV."""

import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import typer

from _byline.crawler.cli.filters import TableFormat
from _byline.crawler.terminal import sanitize_for_terminal

OutputRow = Mapping[str, Any]

_COLUMN_SEPARATOR = "  "
# Columns are truncated to no less than the minimum to fit a terminal, and padded to no more than the maximum.
_MIN_COLUMN_WIDTH = 18
_MAX_COLUMN_WIDTH = 90


def print_rows(rows: Iterable[OutputRow], columns: Sequence[str], output_format: TableFormat) -> None:
    """Print `rows` in `output_format`. JSON lines contain every key of a row; tables and CSV only `columns`."""
    if output_format == "table":
        print_table(rows, columns)
        return
    from _byline.crawler.export.serialization import encode_csv_lines, encode_json_lines

    sys.stdout.flush()
    sys.stdout.buffer.writelines(
        encode_json_lines(rows) if output_format == "jsonl" else encode_csv_lines(rows, columns)
    )


def print_table(rows: Iterable[OutputRow], columns: Sequence[str], *, title: str | None = None) -> None:
    """Print `columns` of `rows` as an aligned table, or nothing if `rows` is empty.

    Values are truncated only on a terminal. URLs and site names are never truncated.
    """
    from rich.cells import cell_len, set_cell_size

    rows = list(rows)
    if not rows:
        return
    lines = [[name.replace("_", " ").capitalize().replace("Url", "URL") for name in columns]]
    lines += [[format_cell(row[name]) for name in columns] for row in rows]
    widths = [min(max(map(cell_len, column)), _MAX_COLUMN_WIDTH) for column in zip(*lines, strict=True)]
    is_numeric = [isinstance(rows[0][name], int | float) and not isinstance(rows[0][name], bool) for name in columns]
    can_truncate = [sys.stdout.isatty() and name not in ("url", "example", "site") for name in columns]
    excess_width = sum(widths) + len(_COLUMN_SEPARATOR) * (len(columns) - 1) - shutil.get_terminal_size().columns
    for _ in range(excess_width):
        widest_index = max(range(len(columns)), key=lambda index: widths[index] * can_truncate[index])
        widths[widest_index] -= can_truncate[widest_index] and widths[widest_index] > _MIN_COLUMN_WIDTH

    def pad_cell(text: str, index: int) -> str:
        padding = widths[index] - cell_len(text)
        if padding < 0 and can_truncate[index]:
            return set_cell_size(text, widths[index] - 1) + "…"
        return " " * padding + text if is_numeric[index] else text + " " * padding

    if title:
        typer.secho(f"\n{title}", bold=True)
    header, *body = (
        _COLUMN_SEPARATOR.join(pad_cell(text, index) for index, text in enumerate(line)).rstrip() for line in lines
    )
    typer.secho(header, bold=not title, dim=bool(title))
    typer.echo("\n".join(body))


def format_cell(value: Any) -> str:
    """Return `value` as one line of text without control characters."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    return sanitize_for_terminal(" ".join(str(value).split()))
