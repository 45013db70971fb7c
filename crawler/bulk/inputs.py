"""Conversion of command-line inputs (URLs, files, archives, directories, standard input) to a stream of pages."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, cast

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.bulk.url_lists import read_url_list
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.errors import CrawlerError
from _byline.crawler.protocol.content_encoding import GZIP_MAGIC
from _byline.extract import ExtractionError
from _byline.extract.html.parser import MAX_BYTES

if TYPE_CHECKING:
    from _byline.crawler.bulk.revisits import RevisitResolver
    from _byline.crawler.bulk.selection import PageSelection

_URL_PREFIX = re.compile(r"https?://|www\.", re.IGNORECASE)
# A browser's "Save page as" and the SingleFile extension write the page URL in a comment at the top of the file.
_SAVED_FROM = re.compile(rb"(?:<!-- saved from url=\(\d{4}\)|Page saved with SingleFile\s{1,9}url: )(https?://\S+)")
# The first bytes of a WARC file and of an ARC file.
_ARCHIVE_MAGIC = (b"WARC/", b"filedesc://")
_ARCHIVE_SUFFIXES = (".warc", ".arc")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
# The number of bytes that `BufferedReader.peek` can return.
_HEAD_BYTES = 4096


def read_inputs(
    inputs: Sequence[str],
    *,
    url: str | None = None,
    resolver: RevisitResolver | None = None,
    selection: PageSelection | None = None,
) -> Iterator[SavedPage | InputFailure]:
    """Return an iterator over the pages in `inputs`, in order, with their selectors from byline.toml.

    Read standard input if `inputs` is empty. `url` is the URL of a single page that does not specify its own.
    The revisit records of archives are skipped unless there is a `resolver`. So are the pages whose URL or capture
    time `selection` rejects.
    """
    if not inputs and sys.stdin.isatty():
        raise CrawlerError("No input. Specify a URL, file, archive or directory, or pipe a page to standard input.")
    if url is not None and (len(inputs) > 1 or any(map(os.path.isdir, inputs))):
        raise CrawlerError("--url applies to a single page and requires one file or standard input.")
    return _iter_inputs(inputs or ["-"], url and _validate_url(url), resolver, selection)


def _validate_url(url: str) -> str:
    """Return `url` unchanged if it has an HTTP scheme, as `extract()` does; otherwise return it normalized."""
    from _byline.crawler.urls import parse_user_url

    key = parse_user_url(url)
    if key is None:
        raise CrawlerError(f"--url {url!r} is not an http or https URL.")
    return url if url.startswith(("http://", "https://")) else key


def _iter_inputs(
    inputs: Sequence[str], url: str | None, resolver: RevisitResolver | None, selection: PageSelection | None
) -> Iterator[SavedPage | InputFailure]:
    get_selectors = None
    for item in _iter_items(inputs, resolver, selection):
        if isinstance(item, SavedPage) and (page_url := item.url or url):
            get_selectors = get_selectors or _load_selectors()
            item = replace(item, url=page_url, selectors=get_selectors(page_url))
        if selection is None or selection.may_accept_item(item):
            yield item


def _iter_items(
    inputs: Sequence[str], resolver: RevisitResolver | None, selection: PageSelection | None
) -> Iterator[SavedPage | InputFailure]:
    downloader = None
    for name in inputs:
        if (lines := read_url_list(name)) is not None:
            from _byline.crawler.bulk.downloads import PoliteDownloader

            downloader = downloader or PoliteDownloader()
            yield from downloader.download_pages(lines, name, selection.accepts_url if selection else lambda url: True)
            continue
        has_items, deferred_count = False, len(resolver.deferred) if resolver else 0
        for item in _catch_read_errors(_read_input(name, resolver), name):
            has_items = True
            yield item
        if not has_items and not (resolver and len(resolver.deferred) > deferred_count):
            yield InputFailure(name, "contains no HTML pages")
    if resolver:
        yield from resolver.resolve_deferred()


def _load_selectors() -> Callable[[str], dict[str, str]]:
    # Imported lazily: a file without a URL needs no selectors, and these modules add 6 ms to startup.
    from _byline.crawler.config import load_config
    from _byline.crawler.urls import normalize_url

    config = load_config()
    return lambda url: config.get_site_config(key).selectors if config.sites and (key := normalize_url(url)) else {}


def _catch_read_errors(items: Iterator[SavedPage | InputFailure], name: str) -> Iterator[SavedPage | InputFailure]:
    """Yield from `items`, converting a read error to an InputFailure for the input `name`."""
    try:
        yield from items
    except (CrawlerError, ExtractionError, EOFError, zlib.error) as error:
        # Some error messages already include the input name.
        yield InputFailure(None if name in str(error) else name, str(error))
    except OSError as error:
        yield InputFailure(name, error.strerror or str(error))


def _read_input(name: str, resolver: RevisitResolver | None) -> Iterator[SavedPage | InputFailure]:
    path = Path(name)
    if name == "-":
        yield from _read_stream(cast(BufferedReader, sys.stdin.buffer), None, resolver)
    elif _URL_PREFIX.match(name) and not os.path.lexists(name):
        from _byline.crawler.fetch import download_url

        response = download_url(name)
        if sniff_content(response.body, response.content_type) != "page":
            raise CrawlerError("is not an HTML page")
        yield SavedPage(
            content=response.body,
            url=response.url,
            content_type=response.content_type,
            fetched_at=datetime.now(UTC),
            headers=response.headers,
        )
    elif path.is_dir():
        yield from _read_directory(path, resolver)
    else:
        yield from _read_file(path, resolver, is_explicit=True)


def _read_directory(directory: Path, resolver: RevisitResolver | None) -> Iterator[SavedPage | InputFailure]:
    if (directory / "labels.jsonl").exists():
        from _byline.extract.evaluation.dataset import load_examples

        for example in load_examples(directory):
            yield SavedPage(
                content=example.path,
                file=_format_path(example.path),
                url=example.url,
                content_type=example.content_type,
            )
        return
    for path in sorted(directory.iterdir()):
        # Directory symlinks can form cycles. Browsers save a page's frames and advertisements in NAME_files.
        if path.name.startswith(".") or _is_page_resource_directory(path):
            continue
        if path.is_file():
            yield from _catch_read_errors(_read_file(path, resolver, is_explicit=False), _format_path(path))
        elif path.is_dir() and not path.is_symlink():
            yield from _catch_read_errors(_read_directory(path, resolver), _format_path(path))


def _is_page_resource_directory(path: Path) -> bool:
    stem = path.name.removesuffix("_files")
    return stem != path.name and any(path.with_name(stem + suffix).exists() for suffix in _HTML_SUFFIXES)


def _read_file(
    path: Path, resolver: RevisitResolver | None, *, is_explicit: bool
) -> Iterator[SavedPage | InputFailure]:
    with path.open("rb") as stream:
        yield from _read_stream(stream, path, resolver, is_explicit=is_explicit)


def _read_stream(
    stream: BufferedReader, path: Path | None, resolver: RevisitResolver | None, *, is_explicit: bool = True
) -> Iterator[SavedPage | InputFailure]:
    """Yield the pages in `stream`, detecting the format from its content.

    Unsupported content is reported if `is_explicit` or if `path` has an HTML or WARC suffix, and otherwise skipped.
    """
    file = _format_path(path) if path else None
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    is_compressed = head.startswith(GZIP_MAGIC)
    prefix = zlib.decompressobj(wbits=31).decompress(head, max(map(len, _ARCHIVE_MAGIC))) if is_compressed else head
    if prefix.startswith(_ARCHIVE_MAGIC):
        from _byline.crawler.bulk.warc import read_warc

        yield from read_warc(stream, file or "-", is_compressed=is_compressed, resolver=resolver)
        return
    content: bytes | Path
    if is_compressed:
        content = gzip.GzipFile(fileobj=stream).read(MAX_BYTES + 1)
        head = content[:_HEAD_BYTES]
    else:
        content = path if path and stream.seekable() else stream.read(MAX_BYTES + 1)
    name = path.name.lower().removesuffix(".gz") if path else ""
    expects_html = is_explicit or name.endswith(_HTML_SUFFIXES)
    if name.endswith(_ARCHIVE_SUFFIXES) or sniff_content(head, "text/html" if expects_html else None) != "page":
        if expects_html or name.endswith(_ARCHIVE_SUFFIXES):
            yield InputFailure(file or "standard input", "is neither an HTML page nor a WARC archive")
        return
    saved_from = _SAVED_FROM.search(head)
    yield SavedPage(content=content, file=file, url=saved_from[1].decode(errors="replace") if saved_from else None)


def _format_path(path: Path) -> str:
    """Return `path` as a string that is valid in JSON and SQL, replacing invalid UTF-8 bytes."""
    return os.fsencode(path).decode(errors="replace")
