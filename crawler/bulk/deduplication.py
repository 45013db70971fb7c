"""Removal of near-duplicates from a stream of records, with the criteria of the database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from _byline.crawler.bulk.items import InputFailure
from _byline.crawler.export import Record
from _byline.crawler.store.duplicates.groups import compute_page_bands, match_candidates
from _byline.crawler.store.duplicates.minhash import compute_sketch
from _byline.crawler.store.search.tokenizer import tokenize_text
from _byline.crawler.urls import get_site, normalize_url
from _byline.extract.page import is_listing

_SCHEMA = """
CREATE TABLE pages (id INTEGER PRIMARY KEY, url, site, title, published, canonical_url, sketch, duplicate_of, copy_of);
CREATE TABLE bands (band INTEGER PRIMARY KEY, page_id INTEGER);
"""
_INSERT_PAGE = "INSERT INTO pages VALUES (NULL, :url, :site, :title, :published, :canonical_url, :sketch, NULL, NULL)"


def iter_unique_records(results: Iterable[Record | InputFailure | None]) -> Iterator[Record | InputFailure | None]:
    """Yield `results`, with None in place of each record that duplicates an earlier one."""
    # A database without a name is a temporary file, so memory use does not grow with the input.
    with closing(sqlite3.connect("")) as index:
        index.row_factory = sqlite3.Row
        index.executescript(_SCHEMA)
        for result in results:
            yield None if isinstance(result, dict) and _add_record(index, result) else result


def _add_record(index: sqlite3.Connection, record: Record) -> bool:
    """Add `record` to `index`. Return True if it duplicates an indexed record."""
    url = normalize_url(record["url"] or "")
    is_comparable = not (record["flags"] or is_listing(record["kind"]))
    row = record | {
        "url": url or f"file:///{record.get('file')}",
        "site": get_site(site_url) if (site_url := url or normalize_url(record["canonical_url"] or "")) else "local",
        "sketch": compute_sketch(tokenize_text(record["text"])) if is_comparable else None,
    }
    bands = compute_page_bands(row)
    query = f"SELECT * FROM pages WHERE id IN (SELECT page_id FROM bands WHERE band IN ({','.join('?' * len(bands))}))"
    match = match_candidates(row, map(dict, index.execute(query, bands).fetchall()))
    page_id = index.execute(_INSERT_PAGE, row).lastrowid
    index.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(band, page_id) for band in bands])
    return match.duplicate_of is not None
