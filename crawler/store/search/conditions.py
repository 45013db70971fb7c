"""The SQL condition that selects the pages that match a query."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, cast, false, func, literal, literal_column, select
from sqlalchemy.types import UserDefinedType

from _byline.crawler.store.db.dialects import is_postgres, stream_rows
from _byline.crawler.store.search.expansion import expand_word_forms
from _byline.crawler.store.search.fts5 import format_fts5_query
from _byline.crawler.store.search.index import INDEXED_COLUMNS, LONG_PAGE_TERM, IndexedTerms, page_search
from _byline.crawler.store.search.matcher import QueryMatcher
from _byline.crawler.store.search.query import And, Attribute, Near, Not, Or, Query, iter_leaves
from _byline.crawler.store.search.query_parser import parse_query
from _byline.crawler.store.search.tsquery import format_tsquery
from _byline.crawler.store.tables.pages import pages

_LONG_PAGE_BATCH_SIZE = 20


class _TsQuery(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "tsquery"


def cast_tsquery(text: str) -> ColumnElement[str]:
    return cast(literal(text), _TsQuery())


def build_query_condition(connection: Connection, query_text: str) -> ColumnElement[bool]:
    """Return the WHERE condition on `pages` for `query_text`. Raise QueryError if it is invalid."""
    query = parse_query(query_text)
    return pages.c.id.in_(select_matching_ids(connection, expand_word_forms(connection, query))) if query else false()


def select_matching_ids(connection: Connection, query: Query) -> Select[Any]:
    """Return a SELECT of the `id` of the rows of `page_search` that match `query`, which has no word forms."""
    if is_postgres(connection):
        return select(page_search.c.page_id.label("id")).where(_build_postgres_condition(connection, query))
    return select(page_search.c.rowid.label("id")).where(build_fts5_condition(query))


def build_fts5_condition(query: Query) -> ColumnElement[bool]:
    return literal_column("page_search").bool_op("MATCH")(format_fts5_query(query))


def _build_postgres_condition(connection: Connection, query: Query) -> ColumnElement[bool]:
    condition = _build_tsquery_condition(query)
    positional_leaves = tuple(
        leaf
        for leaf, _ in iter_leaves(query)
        if isinstance(leaf, Near) or (not isinstance(leaf, Attribute) and len(leaf.terms) > 1)
    )
    if not positional_leaves:
        return condition
    # The positions of a long page wrap around, so distant terms can appear adjacent. Evaluate those pages in memory.
    long_pages = (
        select(pages.c.id, *pages.c[INDEXED_COLUMNS])
        .join(page_search, page_search.c.page_id == pages.c.id)
        .where(_build_tsquery_condition(Or(positional_leaves), required_term=LONG_PAGE_TERM))
    )
    matcher = QueryMatcher({"query": query})
    included_ids: list[int] = []
    excluded_ids: list[int] = []
    for row in stream_rows(connection, long_pages, _LONG_PAGE_BATCH_SIZE).mappings():
        is_match = matcher.find_matches(IndexedTerms.from_row(row), row["language"])
        (included_ids if is_match else excluded_ids).append(row["id"])
    if excluded_ids:
        condition &= page_search.c.page_id != func.all(excluded_ids)
    return condition | (page_search.c.page_id == func.any(included_ids)) if included_ids else condition


def _build_tsquery_condition(query: Query, required_term: str | None = None) -> ColumnElement[bool]:
    """Return the condition on `page_search.terms`. The index gets a version without NEAR, which is much shorter."""
    relaxed_query = _relax_proximity(query, is_negated=False)
    index_query = format_tsquery(relaxed_query) + (f"&{required_term}" if required_term else "")
    condition: ColumnElement[bool] = page_search.c.terms.bool_op("@@")(cast_tsquery(index_query))
    if relaxed_query == query:
        return condition
    # The function form of the operator cannot use the index.
    return condition & func.ts_match_vq(page_search.c.terms, cast_tsquery(format_tsquery(query)))


def _relax_proximity(query: Query, *, is_negated: bool) -> Query:
    """Return a query without NEAR that matches a superset of `query`, or a subset if `is_negated`."""
    match query:
        case Near(left, right):
            return Not(And(())) if is_negated else And((Or(left), Or(right)))
        case And(operands) | Or(operands):
            return type(query)(tuple(_relax_proximity(operand, is_negated=is_negated) for operand in operands))
        case Not(operand):
            return Not(_relax_proximity(operand, is_negated=not is_negated))
    return query
