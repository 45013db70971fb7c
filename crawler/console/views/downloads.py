"""`/export`: download the pages that match a search."""

import shutil
from collections.abc import Generator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from _byline.crawler.console.parameters import CleanText, ContextDependency, FilterParameters
from _byline.crawler.console.rendering import render_template
from _byline.crawler.export.output import Output
from _byline.crawler.export.source import ExportSource
from _byline.crawler.export.text import iter_csv_chunks, iter_jsonl_chunks
from _byline.crawler.export.writing import write_export
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import count_pages, count_pruned_pages

router = APIRouter()

DownloadFormat = Literal["jsonl", "csv", "parquet", "labeled", "warc"]

_FILE_NAME_AND_MEDIA_TYPE: dict[DownloadFormat, tuple[str, str]] = {
    "jsonl": ("pages.jsonl", "application/x-ndjson"),
    "csv": ("pages.csv", "text/csv"),
    "parquet": ("pages.parquet", "application/vnd.apache.parquet"),
    "warc": ("pages.warc.gz", "application/gzip"),
    "labeled": ("labeled.zip", "application/zip"),
}
# Each chunk costs a thread switch.
_CHUNK_BYTES = 256 * 1024


class ExportParameters(FilterParameters):
    q: CleanText = ""
    format: DownloadFormat = "jsonl"
    skip_pruned: bool = False


@router.get("/export")
def download_export(
    request: Request, context: ContextDependency, form: Annotated[ExportParameters, Query()]
) -> Response:
    """Stream the export. If it would omit pruned pages, ask a browser first, and tell other clients in a header."""
    page_filter, pruned_count = form.to_page_filter(form.q), 0
    if form.format in ("warc", "labeled"):
        with context.database.begin_read() as connection:
            pruned_count = count_pruned_pages(connection, page_filter)
            if pruned_count and not form.skip_pruned and "text/html" in request.headers.get("Accept", ""):
                page_count = count_pages(connection, page_filter)
                return render_template(request, "export_pruned.html", pruned_count=pruned_count, page_count=page_count)
    response = _ExportResponse(
        _iter_export_chunks(context.database, page_filter, form.format), *_FILE_NAME_AND_MEDIA_TYPE[form.format]
    )
    response.headers["Byline-Omitted-Pages"] = str(pruned_count)
    return response


class _ExportResponse(StreamingResponse):
    def __init__(self, chunks: Generator[bytes], file_name: str, media_type: str) -> None:
        # Generate the first chunk before the headers are sent, while an error can still produce an error response.
        first_chunk = next(chunks, b"")

        def iter_all_chunks() -> Iterator[bytes]:
            yield first_chunk
            yield from chunks

        super().__init__(
            iter_all_chunks(), 200, {"Content-Disposition": f'attachment; filename="{file_name}"'}, media_type
        )
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A cancelled download would otherwise keep its transaction open.
            self._chunks.close()


def _iter_export_chunks(database: Database, page_filter: PageFilter, export_format: DownloadFormat) -> Generator[bytes]:
    """Yield the export of the pages that match `page_filter`.

    Formats other than JSON lines and CSV are written to a temporary file first.
    """
    if export_format in ("jsonl", "csv"):
        with database.begin_read() as connection:
            buffer = bytearray()
            iter_lines = iter_csv_chunks if export_format == "csv" else iter_jsonl_chunks
            for line in iter_lines(ExportSource(connection, page_filter)):
                buffer += line
                if len(buffer) >= _CHUNK_BYTES:
                    yield bytes(buffer)
                    buffer.clear()
        yield bytes(buffer)
        return
    with TemporaryDirectory(prefix="byline-export-") as directory:
        path = Path(directory, export_format)
        with database.begin_read() as connection:
            write_export(ExportSource(connection, page_filter), Output(export_format, path))
        if export_format == "labeled":
            path = Path(shutil.make_archive(str(path), "zip", directory, path.name))
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
