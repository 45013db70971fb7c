"""Ranked full-text search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Float,
    Integer,
    Row,
    Select,
    cast,
    func,
    literal,
    literal_column,
    select,
    union_all,
)

from _byline.crawler.store.db.dialects import is_postgres
from _byline.crawler.store.pages.filters import ALL_PAGES, PageFilter
from _byline.crawler.store.search.conditions import build_fts5_condition, cast_tsquery, select_matching_ids
from _byline.crawler.store.search.expansion import expand_word_forms
from _byline.crawler.store.search.index import page_search
from _byline.crawler.store.search.query import Or, Phrase, iter_leaves, list_phrases
from _byline.crawler.store.search.query_parser import parse_query
from _byline.crawler.store.search.snippets import build_snippet
from _byline.crawler.store.search.tsquery import format_tsquery
from _byline.crawler.store.tables.pages import pages

# Bounds the response time of interactive callers: ranking this many matches takes a few milliseconds.
RANK_WINDOW = 2000
# BM25 weights of title, authors, text and attributes. They approximate PostgreSQL's defaults of 1, 0.4 and 0.1.
_BM25 = -func.bm25(literal_column("page_search"), 10.0, 4.0, 1.0, 0.0)
# Makes ts_rank divide by the logarithm of the document length, its closest equivalent to BM25.
_LOG_LENGTH_NORMALIZATION = 1
_BATCH_SIZE = 200
# Listing this many page ids takes 1 to 2 ms.
_MAX_SELECTIVE_PAGES = 10_000
# The unary plus stops SQLite from querying the full-text index once for each row id.
_UNINDEXED_ROWID = literal_column("+page_search.rowid", Integer)


class SearchHit(NamedTuple):
    """A search result. `marks` holds the offsets of the matches in `snippet`. Scores are relative to one search."""

    id: int
    url: str
    site: str
    title: str | None
    authors: tuple[str, ...]
    published: str | None
    score: float
    snippet: str
    marks: tuple[tuple[int, int], ...]


def search_pages(
    connection: Connection,
    query: str,
    page_filter: PageFilter = ALL_PAGES,
    *,
    limit: int | None = 20,
    offset: int = 0,
    window: int | None = None,
) -> list[SearchHit]:
    """Return the pages that match `query`, best first. `window` ranks only the newest matches."""
    return load_hits(
        connection, query, rank_pages(connection, query, page_filter, limit=limit, offset=offset, window=window)
    )


def rank_pages(
    connection: Connection,
    query: str,
    page_filter: PageFilter = ALL_PAGES,
    *,
    limit: int | None = None,
    offset: int = 0,
    window: int | None = None,
) -> Sequence[Row[Any, Any]]:
    """Return the id and score of each result of `search_pages`."""
    parsed_query = parse_query(query)
    if parsed_query is None:
        return []
    expanded_query = expand_word_forms(connection, parsed_query)
    matches = _apply_filter(connection, select_matching_ids(connection, expanded_query), page_filter)
    if window is not None:
        matches = matches.order_by(matches.selected_columns.id.desc()).limit(window)
    typed_phrases = list_phrases(parsed_query)
    typed_terms = {phrase.terms for phrase in typed_phrases}
    other_forms = [phrase for phrase in list_phrases(expanded_query) if phrase.terms not in typed_terms]
    if is_postgres(connection):
        score_query = _select_postgres_scores(matches, typed_phrases, other_forms)
    elif all(isinstance(leaf, Phrase) for leaf, _ in iter_leaves(expanded_query)):
        # The expression has only typed phrases, so one pass can both match and score.
        score_query = select(*matches.add_columns((1 + _BM25).label("score")).subquery().c)
    else:
        score_query = _select_sqlite_scores(matches, typed_phrases, other_forms)
    score, page_id = score_query.selected_columns.score, score_query.selected_columns.id
    return connection.execute(score_query.order_by(score.desc(), page_id.desc()).limit(limit).offset(offset)).all()


def load_hits(connection: Connection, query: str, ranking: Sequence[Row[Any, Any]]) -> list[SearchHit]:
    """Return the hits, with snippets, for `ranking`, a slice of the result of `rank_pages`."""
    parsed_query = parse_query(query)
    if parsed_query is None:
        return []
    hits = []
    details_query = select(*pages.c["id", "url", "site", "title", "authors", "published", "language", "text"])
    for start in range(0, len(ranking), _BATCH_SIZE):
        scores = {row.id: row.score for row in ranking[start : start + _BATCH_SIZE]}
        for row in connection.execute(details_query.where(pages.c.id.in_(scores))):
            author_names = tuple(author["name"] for author in row.authors)
            passage = build_snippet(row.text, parsed_query, row.language)
            hits.append(
                SearchHit(row.id, row.url, row.site, row.title, author_names, row.published, scores[row.id], *passage)
            )
    return sorted(hits, key=lambda hit: (hit.score, hit.id), reverse=True)


def _apply_filter(connection: Connection, matches: Select[Any], page_filter: PageFilter) -> Select[Any]:
    conditions = page_filter.build_conditions(connection)
    if not conditions:
        return matches
    if is_postgres(connection):
        return matches.join_from(page_search, pages, pages.c.id == page_search.c.page_id).where(*conditions)
    if _is_selective(connection, page_filter):
        return matches.where(_UNINDEXED_ROWID.in_(select(pages.c.id).where(*conditions)))
    return matches.join_from(page_search, pages, pages.c.id == _UNINDEXED_ROWID).where(*conditions)


def _is_selective(connection: Connection, page_filter: PageFilter) -> bool:
    """Return True if few pages match the indexed filters, so that listing them beats a lookup per match."""
    indexed_filter = PageFilter(
        sites=page_filter.sites, author=page_filter.author, since=page_filter.since, until=page_filter.until
    )
    if indexed_filter == ALL_PAGES:
        return False
    return (
        connection.scalar(
            select(pages.c.id).where(*indexed_filter.build_conditions(connection)).offset(_MAX_SELECTIVE_PAGES).limit(1)
        )
        is None
    )


def _select_sqlite_scores(
    matches: Select[Any], typed_phrases: list[Phrase], other_forms: list[Phrase]
) -> Select[Any, Any]:
    """Score `matches` by BM25. A typed phrase adds over 1, and other forms under 1: a rare form has a high IDF."""
    matched = matches.cte("matched")
    is_matched = (
        page_search.c.rowid >= select(func.min(matched.c.id)).scalar_subquery(),
        _UNINDEXED_ROWID.in_(select(matched.c.id)),
    )
    scores = union_all(
        select(matched.c.id, literal(0.0).label("score")),
        *(
            select(page_search.c.rowid, score).where(build_fts5_condition(Or(tuple(phrases))), *is_matched)
            for phrases, score in ((typed_phrases, 1 + _BM25), (other_forms, 1 - 1 / (1 + _BM25)))
            if phrases
        ),
    ).subquery()
    return select(scores.c.id, func.sum(scores.c.score, type_=Float).label("score")).group_by(scores.c.id)


def _select_postgres_scores(
    matches: Select[Any], typed_phrases: list[Phrase], other_forms: list[Phrase]
) -> Select[Any, Any]:
    """Score `matches` by ts_rank. As on SQLite, a page with a typed term precedes one that has only other forms."""
    matched = matches.add_columns(page_search.c.terms).subquery()

    def build_disjunction(phrases: list[Phrase]) -> ColumnElement[str]:
        # ts_rank measures frequency only for a disjunction. For other operators it measures proximity.
        terms = [Phrase("", (term,)) for phrase in phrases for term in phrase.terms[:-1]]
        terms += [Phrase("", phrase.terms[-1:], phrase.ending) for phrase in phrases]
        return cast_tsquery(format_tsquery(Or(tuple(terms))))

    score: ColumnElement[float] = cast(0, Float)
    for phrases in filter(None, (typed_phrases, other_forms)):
        score += func.ts_rank(matched.c.terms, build_disjunction(phrases), _LOG_LENGTH_NORMALIZATION)
    if other_forms:
        score += cast(matched.c.terms.bool_op("@@")(build_disjunction(typed_phrases)), Integer)
    return select(matched.c.id, score.label("score"))
