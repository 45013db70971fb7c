"""The export formats that can be streamed in an HTTP response: JSON Lines and CSV."""

import math
from collections.abc import Iterator

from _byline.crawler.export import Record, RecordSource
from _byline.crawler.export.serialization import encode_csv_lines, encode_json_lines

# Excel splits a row at a cell of more than 32,767 UTF-16 code units. The margin allows for surrogate pairs.
_MAX_CELL_LENGTH = 32_000
_TRUNCATION_SUFFIX = "… [too long for a spreadsheet: export as jsonl]"
# Links and emphasis make Markdown longer than its text.
_MARKDOWN_LENGTH_FACTOR = 3
_LEADING_COLUMNS = ("url", "site", "kind", "title", "authors", "published", "modified", "language", "text")


def iter_jsonl_chunks(source: RecordSource) -> Iterator[bytes]:
    return encode_json_lines(source.iter_records())


def iter_csv_chunks(source: RecordSource) -> Iterator[bytes]:
    """Return the CSV lines for `source`.

    Text that exceeds _MAX_CELL_LENGTH continues in the columns text_2, text_3 and so on; likewise comments and
    Markdown.
    """
    max_text_length, max_comments_length = source.get_max_text_lengths()
    max_lengths = {
        "text": max_text_length,
        "comments": max_comments_length,
        "markdown": _MARKDOWN_LENGTH_FACTOR * max_text_length,
    }
    names = [*_LEADING_COLUMNS, *(name for name in source.get_field_names() if name not in _LEADING_COLUMNS)]
    overflow_columns = {
        name: [f"{name}_{n}" for n in range(2, math.ceil(max_lengths.get(name, 0) / _MAX_CELL_LENGTH) + 1)]
        for name in names
    }
    columns = names + [column for name in names for column in overflow_columns[name]]
    return encode_csv_lines((_flatten_record(record, overflow_columns) for record in source.iter_records()), columns)


def _flatten_record(record: Record, overflow_columns: dict[str, list[str]]) -> Record:
    row = record | {
        "authors": "; ".join(author["name"] for author in record["authors"]),
        "comments": "\n\n".join(
            ": ".join(filter(None, (comment["author"], comment["text"]))) for comment in record["comments"]
        ),
        "images": "\n".join(image["url"] for image in record["images"]),
        "tags": "; ".join(record["tags"]),
    }
    for name, value in list(row.items()):
        if isinstance(value, str) and len(value) > _MAX_CELL_LENGTH:
            for column in (name, *overflow_columns[name]):
                row[column], value = value[:_MAX_CELL_LENGTH], value[_MAX_CELL_LENGTH:]
            if value:
                row[column] += _TRUNCATION_SUFFIX
    return row
