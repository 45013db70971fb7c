"""Atomic replacement of output files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from _byline.crawler.errors import CrawlerError


def is_stream(path: Path) -> bool:
    """Return True if `path` is a pipe or a device, such as /dev/stdout."""
    is_device_path = path.absolute().is_relative_to("/dev/fd") or path.match("/dev/*")
    return path.exists() and not path.is_dir() and (not path.is_file() or is_device_path)


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success. On failure, `path` is unchanged."""
    if path.is_dir():
        raise CrawlerError(f"{path} is a directory. --output must be a file.")
    if is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with temporary_path.open("wb") as file:
            if path.exists():
                shutil.copymode(path, temporary_path)
            yield file
        temporary_path.replace(path)
    except OSError as error:
        raise CrawlerError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary_path.unlink(missing_ok=True)
