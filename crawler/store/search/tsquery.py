"""Translation of a query without word forms to PostgreSQL's tsquery syntax."""

from collections import defaultdict
from itertools import pairwise

from _byline.crawler.store.search.index import ALL_PAGES_TERM, FIELD_WEIGHTS, OVERFLOW_SEPARATOR
from _byline.crawler.store.search.query import And, Near, Not, Or, Phrase, Query


def format_tsquery(query: Query) -> str:
    """Return the tsquery literal for `query`. Terms contain no ASCII punctuation, so they need no escaping."""
    match query:
        case Phrase(terms=(term,), field=None):
            return term + ":*" * (query.ending == "prefix")
        case Phrase():
            return _join_positions(list(enumerate(_format_sequences((query,))[0])))
        case Near(left, right, distance):
            # A tsquery has only exact distances, so list every offset of the second phrase from the first.
            alternatives = (
                _join_positions(sorted([*enumerate(first), *enumerate(second, offset)]))
                for first in _format_sequences(left)
                for second in _format_sequences(right)
                for offset in range(-len(second) - distance, len(first) + distance + 1)
            )
            return _join_balanced(list(alternatives), "|")
        case Or(operands):
            return _join_balanced(list(map(format_tsquery, operands)), "|")
        case And(operands):
            return _join_balanced(list(map(format_tsquery, operands)) or [ALL_PAGES_TERM], "&")
        case Not(operand):
            return f"!({format_tsquery(operand)})"
    return query.term


def _format_sequences(phrases: tuple[Phrase, ...]) -> list[list[str]]:
    """Return the operand at each position of each phrase. Phrases that differ only in the last term are merged."""
    last_operands: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for phrase in phrases:
        weight = FIELD_WEIGHTS[phrase.field or "text"]
        operands = [
            f"({term}{':' * bool(weight)}{weight}|{term}{OVERFLOW_SEPARATOR}:*{weight})" for term in phrase.terms
        ]
        last_operand = f"{phrase.terms[-1]}:*{weight}" if phrase.ending == "prefix" else operands[-1]
        last_operands[tuple(operands[:-1])].append(last_operand)
    return [[*leading, _join_balanced(alternatives, "|")] for leading, alternatives in last_operands.items()]


def _join_positions(operands: list[tuple[int, str]]) -> str:
    """Return the phrase expression for `operands`, which are (position, operand) in ascending order."""
    rest = "".join(f"<{position - previous}>{operand}" for (previous, _), (position, operand) in pairwise(operands))
    return f"({operands[0][1]}{rest})"


def _join_balanced(operands: list[str], operator: str) -> str:
    """Join `operands` as a balanced tree, because PostgreSQL recurses once for each level."""
    if len(operands) == 1:
        return operands[0]
    middle = len(operands) // 2
    return f"({_join_balanced(operands[:middle], operator)}{operator}{_join_balanced(operands[middle:], operator)})"
