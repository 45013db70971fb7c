"""Serialization of rows as JSON Lines, and as CSV that is protected against formula injection."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import orjson

type OutputRow = Mapping[str, Any]

# Spreadsheets evaluate a cell that starts with one of these (ASCII or full-width), even after whitespace.
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")
# JSON allows these unescaped, but terminals interpret C1 controls and some line readers split at U+2028 and U+2029. Two
# patterns with fixed first bytes are many times faster than one alternation.
_UNESCAPED_CONTROLS = (re.compile(b"\xc2[\x80-\x9f]"), re.compile(b"\xe2\x80[\xa8\xa9]"))
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def encode_json_lines(rows: Iterable[OutputRow]) -> Iterator[bytes]:
    for row in rows:
        line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)
        for pattern in _UNESCAPED_CONTROLS:
            line = pattern.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), line)
        yield line


def encode_csv_lines(rows: Iterable[OutputRow], columns: Sequence[str]) -> Iterator[bytes]:
    buffer = io.StringIO()
    # In locales with a semicolon delimiter, Excel splits unquoted cells at semicolons, which could expose a formula.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    # Without the byte order mark, Excel reads the file in the system's code page.
    yield f"{','.join(columns)}\r\n".encode("utf-8-sig")
    for row in rows:
        writer.writerow([_format_cell(row.get(column)) for column in columns])
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def _format_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, list | tuple):
        value = "; ".join(value)
    if isinstance(value, str):
        value = _CONTROLS.sub("\ufffd", value)
        if value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_PREFIXES):
            return f"'{value}"
    return value
