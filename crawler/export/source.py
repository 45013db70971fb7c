"""The records of one export, read from a single database snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection

from _byline.crawler.config import Config, load_config
from _byline.crawler.export.reservations import ReservationCounter
from _byline.crawler.store.pages.captures import Capture, load_capture
from _byline.crawler.store.pages.filters import ALL_PAGES, PageFilter
from _byline.crawler.store.pages.records import (
    PageRecord,
    count_pages,
    get_max_text_lengths,
    get_record_fields,
    iter_records,
)
from _byline.crawler.terminal import print_stderr, track_progress
from _byline.extract.errors import ExtractionError, ModelError
from _byline.extract.options import Options
from _byline.extract.page import OPTIONAL_FIELDS


@dataclass(slots=True)
class ExportSource:
    """Reads the pages in `selection`. `include` lists optional fields: markdown, keywords and summary.

    `page_count` and `pruned_count` are updated during iteration.
    """

    connection: Connection
    selection: PageFilter = ALL_PAGES
    include: tuple[str, ...] = ()
    show_progress: bool = False
    page_count: int = field(default=0, init=False)
    # The number of pages whose capture was required but has been pruned.
    pruned_count: int = field(default=0, init=False)
    reservations: ReservationCounter = field(default_factory=ReservationCounter, init=False)
    _config: Config | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        Options(include=self.include)

    def get_field_names(self) -> list[str]:
        return get_record_fields(self.connection) + [name for name in OPTIONAL_FIELDS if name in self.include]

    def get_max_text_lengths(self) -> tuple[int, int]:
        return get_max_text_lengths(self.connection, self.selection)

    def iter_records(self) -> Iterator[PageRecord]:
        for record in self._iter_selected_records():
            self._count_page(record)
            yield record

    def _count_page(self, record: PageRecord) -> None:
        self.page_count += 1
        self.reservations.add_page(record["opt_out"])

    def _iter_selected_records(self) -> Iterator[PageRecord]:
        page_records = iter_records(self.connection, self.selection)
        if self.show_progress:
            page_records = track_progress(page_records, "Exporting", count_pages(self.connection, self.selection))
        return self._add_optional_fields(page_records) if self.include else page_records

    def iter_captures(self) -> Iterator[tuple[PageRecord, Capture]]:
        """Yield (record, capture) for each page whose capture has not been pruned."""
        for record in self._iter_selected_records():
            if capture := load_capture(self.connection, record["id"]):
                self._count_page(record)
                yield record, capture
            else:
                self.pruned_count += 1

    def get_extraction_options(self, record: PageRecord, include: tuple[str, ...] = ()) -> Options:
        """Return extraction options with `include` and the configured selectors for the site of `record`."""
        self._config = self._config or load_config()
        return Options(include=include, selectors=self._config.get_site_config(record["url"]).selectors)

    def load_corrected_labels(self, record: PageRecord) -> list[dict[str, str]]:
        from _byline.crawler.store.review.corrections import load_block_labels

        return load_block_labels(self.connection, record["id"]) if record["reviewed"] or record["site_fields"] else []

    def _add_optional_fields(self, page_records: Iterator[PageRecord]) -> Iterator[PageRecord]:
        from _byline.crawler.store.topics.definition import load_lexicon
        from _byline.extract.summarization.keywords import extract_keywords
        from _byline.extract.summarization.summary import summarize_text

        topic_terms = load_lexicon(self.connection) if "summary" in self.include else None
        for record in page_records:
            arguments = record["text"], record["title"], record["language"]
            if "markdown" in self.include:
                record["markdown"] = self._render_markdown(record)
            if "keywords" in self.include:
                record["keywords"] = list(extract_keywords(*arguments))
            if "summary" in self.include:
                record["summary"] = summarize_text(*arguments, topic_terms)
            yield record

    def _render_markdown(self, record: PageRecord) -> str | None:
        from _byline.crawler.store.review.block_labels import build_relabeled_page
        from _byline.crawler.store.review.capture_extraction import append_continuations, extract_first_part

        capture = load_capture(self.connection, record["id"])
        if capture is None:
            self.pruned_count += 1
            return None
        options = self.get_extraction_options(record, ("markdown",))
        try:
            first_page = build_relabeled_page(extract_first_part(capture, options), self.load_corrected_labels(record))
            return append_continuations(first_page, capture, options).markdown
        except ModelError:
            raise
        except ExtractionError as error:
            print_stderr(f"Cannot render Markdown for {record['url']}: {error}")
            return None
