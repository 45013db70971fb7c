"""Maintenance of the full-text index."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, bindparam, column, select, table

from _byline.crawler.store.db.dialects import defer_until_commit, is_postgres
from _byline.crawler.store.search.query import MAX_NEAR_DISTANCE, MAX_QUERY_TERMS, Attribute
from _byline.crawler.store.search.tokenizer import MAX_TERM_LENGTH, tokenize_text

# The columns of `pages` that `IndexedTerms.from_row` reads.
INDEXED_COLUMNS = ("title", "authors", "text", "site", "language")
FIELD_WEIGHTS = {"title": "A", "authors": "B", "text": ""}
# Every page has this term, so that a query can consist of negations.
ALL_PAGES_TERM = "§all"
# On PostgreSQL, marks a page with more than _MAX_POSITION terms.
LONG_PAGE_TERM = "§long"
# Positions beyond _MAX_POSITIONS_PER_TERM are stored under the term, this separator and an offset.
OVERFLOW_SEPARATOR = "~"
# Limits of a tsvector: highest position, positions per term, and size (1 MB minus a margin for padding).
_MAX_POSITION = 16383
_MAX_POSITIONS_PER_TERM = 255
_MAX_VECTOR_BYTES = 900_000
# The positions of a long page restart with this overlap, so that no match is split.
_MAX_MATCH_LENGTH = MAX_QUERY_TERMS + MAX_NEAR_DISTANCE

page_search = table("page_search", column("rowid"), column("page_id"), column("terms"))
_vocabulary = table("page_search_terms", column("term"))
_SELECT_TERMS = select(_vocabulary.c.term).where(_vocabulary.c.term.between(bindparam("first"), bindparam("last")))
_INSERT_TSVECTOR = (
    "WITH page AS (INSERT INTO page_search VALUES (%s, %s::tsvector) RETURNING terms) "
    "SELECT add_search_terms(terms) FROM page"
)
_FTS5_COLUMNS = "rowid, title, authors, text, attributes"


class IndexedTerms(NamedTuple):
    """The space-separated terms of each indexed field of one page. `attributes` has its site and language."""

    title: str
    authors: str
    text: str
    attributes: str

    @classmethod
    def from_row(cls, row: Mapping[Any, Any]) -> Self:
        author_names = " ".join(author["name"] for author in row["authors"])
        site, language = Attribute("site", row["site"]), Attribute("language", row["language"] or "")
        return cls(
            tokenize_text(row["title"] or ""),
            tokenize_text(author_names),
            tokenize_text(row["text"]),
            f"{ALL_PAGES_TERM} {site.term} {language.term}",
        )


def index_page(connection: Connection, page_id: int, indexed_terms: IndexedTerms) -> None:
    if is_postgres(connection):
        connection.exec_driver_sql(_INSERT_TSVECTOR, (page_id, format_tsvector(indexed_terms)))
    else:
        # Deferred, because most statements that follow an insert make FTS5 flush a segment that it must later merge.
        statement = f"INSERT INTO page_search ({_FTS5_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
        defer_until_commit(connection, statement, (page_id, *indexed_terms))


def unindex_page(connection: Connection, page_id: int, indexed_terms: IndexedTerms) -> None:
    if is_postgres(connection):
        connection.exec_driver_sql("DELETE FROM page_search WHERE page_id = %s", (page_id,))
    else:
        # A contentless FTS5 table needs the original terms to delete a row.
        statement = f"INSERT INTO page_search (page_search, {_FTS5_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)"
        defer_until_commit(connection, statement, (page_id, *indexed_terms))


def list_terms(connection: Connection, prefix: str) -> list[str]:
    """Return the indexed terms that start with `prefix`. On PostgreSQL they can include terms of deleted pages."""
    terms = connection.scalars(_SELECT_TERMS, {"first": prefix, "last": prefix + "\U0010ffff"})
    return [term for term in terms if OVERFLOW_SEPARATOR not in term]


def format_tsvector(indexed_terms: IndexedTerms) -> str:
    """Return a tsvector literal. PostgreSQL's parser is bypassed because it would split the terms by locale."""
    positions_by_term: defaultdict[str, list[str]] = defaultdict(list)
    lexemes = indexed_terms.attributes.split()
    start = 1
    for field, weight in FIELD_WEIGHTS.items():
        terms = getattr(indexed_terms, field).split()
        while start + len(terms) - 1 > _MAX_POSITION:
            lexemes.append(LONG_PAGE_TERM)
            term_count = max(_MAX_POSITION - start + 1, 0)
            for position, term in enumerate(terms[:term_count], start):
                positions_by_term[term].append(f"{position}{weight}")
            terms, start = terms[max(term_count - _MAX_MATCH_LENGTH, 0) :], 1
        for position, term in enumerate(terms, start):
            positions_by_term[term].append(f"{position}{weight}")
        # The gap keeps NEAR within one field.
        start += len(terms) + MAX_NEAR_DISTANCE + 1
    size_bytes = 0
    for term, positions in positions_by_term.items():
        if len(term) > MAX_TERM_LENGTH:
            continue
        for offset in range(0, len(positions), _MAX_POSITIONS_PER_TERM):
            lexeme = f"{term}{OVERFLOW_SEPARATOR}{offset}" if offset else term
            chunk = positions[offset : offset + _MAX_POSITIONS_PER_TERM]
            size_bytes += len(lexeme.encode()) + 8 + 2 * len(chunk)
            if size_bytes > _MAX_VECTOR_BYTES:
                return " ".join(lexemes)
            lexemes.append(f"{lexeme}:{','.join(chunk)}")
    return " ".join(lexemes)
