"""Output of `byline extract`."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import orjson

from _byline.crawler.bulk.extraction import extract_pages
from _byline.crawler.bulk.inputs import read_inputs
from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.errors import CrawlerError
from _byline.crawler.export import Record
from _byline.crawler.export.output import Output, open_output
from _byline.crawler.export.records import write_records
from _byline.crawler.export.reservations import ReservationCounter
from _byline.crawler.export.serialization import encode_csv_lines, encode_json_lines
from _byline.crawler.terminal import print_stderr, track_progress
from _byline.extract import Options
from _byline.extract.page import OPTIONAL_FIELDS, Page

if TYPE_CHECKING:
    from _byline.crawler.bulk.selection import PageSelection
    from _byline.extract.pipeline import ExtractionResult

_ORIGIN_FIELDS = ("file", "warc_record_id", "fetched_at")


class FeatureTable(NamedTuple):
    """The CSV lines of one page. `header` is written once, before the first page."""

    header: bytes
    body: bytes


def build_record(saved_page: SavedPage, extraction_result: ExtractionResult) -> Record:
    origin: Record = {"url": None, "file": saved_page.file} if saved_page.file else {}
    record = origin | extraction_result.page.to_dict()
    if saved_page.warc_record_id:
        record["warc_record_id"] = saved_page.warc_record_id
    if saved_page.file and saved_page.fetched_at:
        record["fetched_at"] = saved_page.fetched_at.isoformat().replace("+00:00", "Z")
    return record


def build_explained_record(saved_page: SavedPage, extraction_result: ExtractionResult) -> Record:
    # Imported on demand, because it loads the extraction pipeline.
    from _byline.extract.explain import explain_fields

    return build_record(saved_page, extraction_result) | {"explanation": explain_fields(extraction_result)}


def build_feature_table(saved_page: SavedPage, extraction_result: ExtractionResult) -> FeatureTable:
    from _byline.extract.explain import build_labeled_feature_table

    names, rows = build_labeled_feature_table(extraction_result)
    columns = ["page", *names]
    records = (dict(zip(columns, (saved_page.url or saved_page.file, *row), strict=True)) for row in rows)
    header, *lines = encode_csv_lines(records, columns)
    return FeatureTable(header, b"".join(lines))


@dataclass(kw_only=True)
class ExtractionRun:
    """One run of `byline extract`. Failures are reported on standard error and set `has_failures`."""

    inputs: Sequence[str]
    options: Options
    output: Output
    url: str | None = None
    selection: PageSelection | None = None
    jobs: int | None = 1
    scheduler: str | None = None
    has_failures: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        path = self.output.path
        if path and path.is_file() and any(Path(name).exists() and path.samefile(name) for name in self.inputs):
            raise CrawlerError(f"--output {path} would overwrite an input file.")

    def write_pages(self, *, explain: bool = False, unique: bool = False) -> None:
        results = self._extract_pages(build_explained_record if explain else build_record)
        if unique:
            from _byline.crawler.bulk.deduplication import iter_unique_records

            results = iter_unique_records(results)
        source = _ExtractedRecords(self._report_failures(results), self.options.include)
        write_records(source, self.output)
        source.reservations.print_summary()

    def write_features(self) -> None:
        tables = self._report_failures(self._extract_pages(build_feature_table))
        with open_output(self.output) as file:
            for index, table in enumerate(tables):
                file.write(table.body if index else table.header + table.body)

    def _extract_pages[R](
        self, convert_result: Callable[[SavedPage, ExtractionResult], R]
    ) -> Iterator[R | InputFailure | None]:
        items = read_inputs(self.inputs, url=self.url, selection=self.selection)
        return extract_pages(
            items, convert_result, self.options, selection=self.selection, jobs=self.jobs, scheduler=self.scheduler
        )

    def _report_failures[R](self, results: Iterable[R | InputFailure | None]) -> Iterator[R]:
        """Yield the results that are neither failures nor filtered out (None)."""
        # Omit the progress bar when the results are written to the terminal.
        is_terminal = self.output.path is None and sys.stdout.isatty()
        for index, result in enumerate(results if is_terminal else track_progress(results, "Extracting")):
            if index == 0:
                # The modules and models are now loaded. Exclude their objects from later garbage collections.
                gc.freeze()
            if isinstance(result, InputFailure):
                print_stderr(f"Error: {result}")
                self.has_failures = True
            elif result is not None:
                yield result


class _ExtractedRecords:
    """A `RecordSource` for a stream of `records`. `include` lists their optional fields."""

    def __init__(self, records: Iterator[Record], include: tuple[str, ...]) -> None:
        self._records, self._include = records, include
        self.reservations = ReservationCounter()

    def get_field_names(self) -> list[str]:
        names = [item.name for item in fields(Page) if item.name not in OPTIONAL_FIELDS or item.name in self._include]
        return [*names, *_ORIGIN_FIELDS]

    def get_max_text_lengths(self) -> tuple[int, int]:
        """Measure the records, and spool them to a temporary file for `iter_records`."""
        from tempfile import TemporaryFile

        spool = TemporaryFile()  # noqa: SIM115 (`_read_spool` closes it)
        text_length = comments_length = 0
        for record in self._records:
            text_length = max(text_length, len(record["text"]))
            comments_length = max(comments_length, len(orjson.dumps(record["comments"])))
            spool.writelines(encode_json_lines([record]))
        self._records = _read_spool(spool)
        return text_length, comments_length

    def iter_records(self) -> Iterator[Record]:
        for record in self._records:
            self.reservations.add_page(record["opt_out"])
            yield record


def _read_spool(spool: BinaryIO) -> Iterator[Record]:
    with spool:
        spool.seek(0)
        yield from map(orjson.loads, spool)
