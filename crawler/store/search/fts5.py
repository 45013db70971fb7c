"""Translation of a query without word forms to SQLite's FTS5 syntax."""

from _byline.crawler.store.search.index import ALL_PAGES_TERM
from _byline.crawler.store.search.query import And, Near, Not, Or, Phrase, Query


def format_fts5_query(query: Query) -> str:
    """Return the MATCH expression for `query`. Terms contain no ASCII punctuation, so they need no escaping."""
    match query:
        case Phrase():
            return _format_field(query) + _format_phrase(query)
        case Near(left, right, distance):
            groups = (
                f"{_format_field(first)}NEAR({_format_phrase(first)} {_format_phrase(second)}, {distance})"
                for first in left
                for second in right
            )
            return f"({' OR '.join(groups)})"
        case Or(operands):
            return f"({' OR '.join(map(format_fts5_query, operands))})"
        case And(operands):
            # In FTS5, NOT is a binary operator.
            included = [format_fts5_query(operand) for operand in operands if not isinstance(operand, Not)]
            excluded = [format_fts5_query(operand.operand) for operand in operands if isinstance(operand, Not)]
            expression = f"({' AND '.join(included or [ALL_PAGES_TERM])})"
            return f"({expression} NOT ({' OR '.join(excluded)}))" if excluded else expression
        case Not():
            return format_fts5_query(And((query,)))
    return query.term


def _format_field(phrase: Phrase) -> str:
    return f"{phrase.field} : " if phrase.field else ""


def _format_phrase(phrase: Phrase) -> str:
    return f'"{" ".join(phrase.terms)}"{"*" * (phrase.ending == "prefix")}'
