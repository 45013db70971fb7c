"""Replacement of each word of a query by the forms of it that the index contains."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from sqlalchemy import Connection

from _byline.crawler.store.db.dialects import list_distinct_values
from _byline.crawler.store.search.index import list_terms
from _byline.crawler.store.search.query import And, Attribute, Near, Not, Or, Phrase, Query, QueryError, iter_leaves
from _byline.crawler.store.search.word_forms import get_form_prefixes, is_word_form
from _byline.crawler.store.tables.pages import pages

# FTS5 needs one NEAR group for each pair of alternatives.
_MAX_NEAR_PAIRS = 5000


def expand_word_forms(connection: Connection, query: Query) -> Query:
    """Return a query that matches the same stored pages as `query`, and has no phrase whose ending is "forms"."""
    # A page without a language is indexed under "".
    languages = ["", *list_distinct_values(connection, pages.c.language)]
    list_cached_terms = cache(lambda prefix: list_terms(connection, prefix))

    @cache
    def list_forms(word: str, language: str) -> list[str]:
        candidates = {term for prefix in get_form_prefixes(word, language) for term in list_cached_terms(prefix)}
        return sorted({word, *(term for term in candidates if is_word_form(term, word, language))})

    def expand_phrases(phrases: tuple[Phrase, ...], language: str | None) -> tuple[Phrase, ...]:
        """Return the alternatives of `phrases` in `language`. For None, return only the forms that were typed."""
        return tuple(
            replace(phrase, terms=(*phrase.terms[:-1], form), ending="exact") if phrase.ending == "forms" else phrase
            for phrase in phrases
            for form in (
                list_forms(phrase.terms[-1], language)
                if phrase.ending == "forms" and language is not None
                else phrase.terms[-1:]
            )
        )

    def combine_languages(build_query: Callable[[str | None], Query]) -> Query:
        typed_query = build_query(None)
        languages_by_query: defaultdict[Query, list[Query]] = defaultdict(list)
        for language in languages:
            if (language_query := build_query(language)) != typed_query:
                languages_by_query[language_query].append(Attribute("language", language))
        return Or((typed_query, *(And((item, Or(tuple(codes)))) for item, codes in languages_by_query.items())))

    def expand_node(node: Query) -> Query:
        match node:
            case Phrase(ending="forms"):
                return combine_languages(lambda language: Or(expand_phrases((node,), language)))
            case Near(left, right, distance):
                return combine_languages(
                    lambda language: Near(expand_phrases(left, language), expand_phrases(right, language), distance)
                )
            case And(operands) | Or(operands):
                return type(node)(tuple(map(expand_node, operands)))
            case Not(operand):
                return Not(expand_node(operand))
        return node

    expanded = expand_node(query)
    pair_count = sum(len(leaf.left) * len(leaf.right) for leaf, _ in iter_leaves(expanded) if isinstance(leaf, Near))
    if pair_count > _MAX_NEAR_PAIRS:
        raise QueryError(
            f"NEAR joins {pair_count:,} pairs of word forms in this query, and the limit is {_MAX_NEAR_PAIRS:,}. "
            "Use fewer alternatives, or put the words in quotes."
        )
    return expanded
