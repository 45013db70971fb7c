"""Detection and reading of an input that lists URLs, one per line."""

import codecs
import re
import sys
from io import BufferedReader
from pathlib import Path
from typing import cast

# The first line that is neither blank nor a comment is a URL.
_URL_LIST_START = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*+(?:https?://|www\.)[^\s<>]+[ \t]*(?:[\r\n]|\Z)", re.IGNORECASE)
_HEAD_BYTES = 4096


def read_url_list(name: str) -> list[str] | None:
    """Return the lines of the file `name` ("-" is standard input), or None if it is not a readable list of URLs."""
    if name == "-":
        return _read_lines(cast(BufferedReader, sys.stdin.buffer))
    try:
        if not Path(name).is_file():
            return None
        with Path(name).open("rb") as stream:
            return _read_lines(stream)
    except OSError:
        # The reader of pages reports the error.
        return None


def _read_lines(stream: BufferedReader) -> list[str] | None:
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    encoding = "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = head.decode(encoding, errors="replace")
    if not _URL_LIST_START.match(text) or re.search("<[A-Za-z!]", text):
        return None
    return stream.read().decode(encoding, errors="replace").splitlines()
