"""Output of extracted and stored pages, for the command line and the console. Every format is written as a stream."""

from collections.abc import Iterator
from typing import Any, Literal, Protocol, get_args

# The formats that need only a page's record. The others need its capture too.
RecordFormat = Literal["jsonl", "csv", "parquet", "tei", "markdown"]
ExportFormat = Literal[RecordFormat, "labeled", "warc"]
RECORD_FORMATS: tuple[RecordFormat, ...] = get_args(RecordFormat)
EXPORT_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)

# The result of `Page.to_dict`, with further fields.
type Record = dict[str, Any]


class RecordSource(Protocol):
    """The records of one output. They can be iterated once."""

    def get_field_names(self) -> list[str]: ...

    def get_max_text_lengths(self) -> tuple[int, int]:
        """Return upper bounds on the length of a record's text and of its comments."""

    def iter_records(self) -> Iterator[Record]: ...
