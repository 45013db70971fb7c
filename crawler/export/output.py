"""The destination of `extract` and `export`. Its name determines the format and the compression."""

import gzip
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, cast

from _byline.crawler.errors import CrawlerError
from _byline.crawler.export import ExportFormat
from _byline.crawler.export.files import is_stream, open_atomic
from _byline.crawler.extras import require_extra

type Compression = Literal["gzip", "zstd"]

_COMPRESSION_BY_SUFFIX: dict[str, Compression] = {".gz": "gzip", ".zst": "zstd"}
_FORMAT_BY_SUFFIX: dict[str, ExportFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
    ".xml": "tei",
    ".tei": "tei",
    ".warc": "warc",
}
_DIRECTORY_FORMATS = ("labeled", "markdown")
# The default of the gzip program. Python's default, 9, is slower for almost the same size.
_GZIP_LEVEL = 6


@dataclass(frozen=True, slots=True)
class Output:
    """A file, a directory or, if `path` is None, standard output. `compression` applies to the whole stream."""

    format: ExportFormat
    path: Path | None = None
    compression: Compression | None = None
    # If True, the file is replaced only when it is complete. Otherwise an interrupted run keeps what it wrote.
    is_atomic: bool = True

    def get_directory(self) -> Path:
        """Return `path` for a format that writes a directory."""
        if self.path is None:
            raise CrawlerError(f"--format {self.format} requires --output DIRECTORY.")
        return self.path


def resolve_output(
    path: Path | None, output_format: ExportFormat | None, formats: Sequence[ExportFormat], *, is_atomic: bool = True
) -> Output:
    """Return the output for the options --output and --format. `formats` lists the valid formats, the default first."""
    path = None if str(path) == "-" else path
    name = Path(path.name.lower() if path else "")
    compression = _COMPRESSION_BY_SUFFIX.get(name.suffix)
    if output_format is None and (path is None or (is_stream(path) and not name.suffix)):
        output_format = formats[0]
    output_format = output_format or _FORMAT_BY_SUFFIX.get(Path(name.stem).suffix if compression else name.suffix)
    if output_format is None:
        suffixes = ", ".join(suffix for suffix, known_format in _FORMAT_BY_SUFFIX.items() if known_format in formats)
        raise CrawlerError(
            f"Cannot infer the format of {path}. Use one of the extensions {suffixes}, "
            f"optionally followed by .gz or .zst, or specify --format ({', '.join(formats)})."
        )
    if output_format not in formats:
        raise CrawlerError(f"The {output_format} format is not supported here: expected {', '.join(formats)}.")
    if output_format in _DIRECTORY_FORMATS and (compression or (path and path.exists() and not path.is_dir())):
        raise CrawlerError(f"--format {output_format} writes an uncompressed directory, which {path} cannot be.")
    if output_format == "warc":
        if compression == "zstd":
            raise CrawlerError(f"Cannot write {path}: a WARC archive must be named .warc or .warc.gz.")
        # The WARC writer compresses each record separately.
        compression = None
    if output_format == "parquet":
        require_extra("parquet", "Parquet output")
    if path is None and output_format in ("parquet", "warc") and sys.stdout.isatty():
        raise CrawlerError(f"The {output_format} format is binary. Specify a file with --output.")
    return Output(output_format, path, compression, is_atomic)


@contextmanager
def open_output(output: Output) -> Iterator[BinaryIO]:
    """Yield a binary stream that writes to `output`, with its compression."""
    with ExitStack() as stack:
        if output.path is None:
            file = sys.stdout.buffer
        else:
            file = stack.enter_context(open_atomic(output.path) if output.is_atomic else output.path.open("wb"))
        if output.compression == "gzip":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)))
        elif output.compression == "zstd":
            from compression import zstd

            file = cast(BinaryIO, stack.enter_context(zstd.ZstdFile(file, "wb")))
            # Without a write, an empty output has no frame and is not a valid file.
            file.write(b"")
        yield file
