"""Parquet export with native timestamp, list and struct columns."""

from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from _byline.crawler.export import Record, RecordSource
from _byline.crawler.store.pages.records import DATETIME_FIELDS

# One row group is held in memory at a time. Its size is the text length plus a fixed overhead per row.
_MAX_ROW_GROUP_CHARACTERS = 10_000_000
_ROW_OVERHEAD_CHARACTERS = 1000

_STRING = pa.string()
_COLUMN_TYPES = {
    "authors": pa.list_(
        pa.struct({"name": _STRING, "kind": _STRING, "url": _STRING, "source": _STRING, "confidence": pa.float64()})
    ),
    "comments": pa.list_(pa.struct({"author": _STRING, "text": _STRING})),
    "images": pa.list_(pa.struct({"url": _STRING, "caption": _STRING})),
    **dict.fromkeys(("tags", "flags", "opt_out", "site_fields", "keywords", "moved_from"), pa.list_(_STRING)),
    **dict.fromkeys(("confidence", "relevance"), pa.float64()),
    **dict.fromkeys(("id", "duplicate_group"), pa.int64()),
    **dict.fromkeys(("gone", "noindex", "noarchive", "reviewed", "on_topic"), pa.bool_()),
    **dict.fromkeys(DATETIME_FIELDS, pa.timestamp("us", "UTC")),
}


def write_parquet(source: RecordSource, file: BinaryIO) -> None:
    schema = pa.schema({name: _COLUMN_TYPES.get(name, _STRING) for name in source.get_field_names()})
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _iter_row_groups(source):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _iter_row_groups(source: RecordSource) -> Iterator[list[Record]]:
    group: list[Record] = []
    character_count = 0
    for record in source.iter_records():
        group.append(
            record | {name: datetime.fromisoformat(record[name]) for name in DATETIME_FIELDS if record.get(name)}
        )
        character_count += len(record["text"]) + _ROW_OVERHEAD_CHARACTERS
        if character_count >= _MAX_ROW_GROUP_CHARACTERS:
            yield group
            group, character_count = [], 0
    if group:
        yield group
