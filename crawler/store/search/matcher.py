"""Evaluation of many queries on one page in memory, with the same result as the index."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress, count

from _byline.crawler.store.search.index import IndexedTerms
from _byline.crawler.store.search.query import And, Attribute, Near, Not, Or, Phrase, Query, list_phrases
from _byline.crawler.store.search.word_forms import get_form_prefixes, is_word_form

# The last term of a phrase, and its `ending`.
type _Pattern = tuple[str, str]

# Bounds the memory of a long crawl to about 5 MB per language.
_MAX_CACHED_TERMS = 50_000
# Prefixes are looked up by this many characters, which few terms share.
_KEY_LENGTH = 4


class QueryMatcher[K]:
    """Finds the `queries` that a page matches. It evaluates only those of which the page has a required term."""

    def __init__(self, queries: Mapping[K, Query]) -> None:
        self._queries = queries
        self._unconditional_keys: set[K] = set()
        self._keys_by_term: defaultdict[str, set[K]] = defaultdict(set)
        self._keys_by_pattern: defaultdict[_Pattern, set[K]] = defaultdict(set)
        self._patterns: set[_Pattern] = set()
        self._pattern_indexes: dict[str, _PatternIndex] = {}
        for key, query in queries.items():
            phrases = list_phrases(query, include_negated=True)
            self._patterns.update((phrase.terms[-1], phrase.ending) for phrase in phrases if phrase.ending != "exact")
            required = _select_required_patterns(query)
            if required is None:
                self._unconditional_keys.add(key)
            for term, ending in required or ():
                (self._keys_by_term[term] if ending == "exact" else self._keys_by_pattern[term, ending]).add(key)

    def find_matches(self, indexed_terms: IndexedTerms, language: str | None) -> list[K]:
        """Return the keys of the queries that match the page with `indexed_terms` in `language`."""
        if (index := self._pattern_indexes.get(language or "")) is None:
            index = self._pattern_indexes[language or ""] = _PatternIndex(self._patterns, language)
        page = _PageEvaluator(indexed_terms, index)
        keys = self._unconditional_keys.union(
            *(self._keys_by_term[term] for term in self._keys_by_term.keys() & page.terms),
            *(self._keys_by_pattern.get(pattern, ()) for pattern in page.terms_by_pattern),
        )
        return [key for key in keys if page.evaluate_query(self._queries[key])]


def _select_required_patterns(query: Query) -> set[_Pattern] | None:
    """Return patterns of which every match of `query` contains one, or None if there are none."""
    match query:
        case Phrase(terms=terms, ending=ending):
            candidates = [{(term, "exact")} for term in terms[:-1]] + [{(terms[-1], str(ending))}]
            return max(candidates, key=_rate_patterns)
        case Attribute():
            return {(query.term, "exact")}
        case Near(left, right):
            return _select_required_patterns(And((Or(left), Or(right))))
        case And(operands):
            return max(filter(None, map(_select_required_patterns, operands)), key=_rate_patterns, default=None)
        case Or(operands):
            alternatives = list(map(_select_required_patterns, operands))
            return set().union(*filter(None, alternatives)) if all(alternatives) else None
    return None


def _rate_patterns(patterns: Iterable[_Pattern]) -> int:
    """Estimate how few pages contain one of `patterns`. Long words are rare, and an attribute is common."""
    return min((0 if term[0] == "§" else len(term) for term, _ in patterns), default=-1)


class _PatternIndex:
    """Finds the prefix and word form `patterns` that terms match in `language`. It examines each term once."""

    def __init__(self, patterns: set[_Pattern], language: str | None) -> None:
        self._language = language
        self._prefixes_by_key: defaultdict[str, list[tuple[str, _Pattern]]] = defaultdict(list)
        self._patterns_by_word: dict[str, _Pattern] = {}
        for pattern in patterns:
            term, ending = pattern
            if ending == "forms":
                self._patterns_by_word[term] = pattern
            for prefix in (term,) if ending == "prefix" else get_form_prefixes(term, language):
                self._prefixes_by_key[prefix[:_KEY_LENGTH]].append((prefix, pattern))
        self._key_lengths = set(map(len, self._prefixes_by_key))
        self._examined_terms: set[str] = set()
        self._patterns_by_term: defaultdict[str, set[_Pattern]] = defaultdict(set)

    def group_terms(self, terms: set[str]) -> dict[_Pattern, set[str]]:
        """Return the `terms` that match each pattern."""
        if len(self._examined_terms) > _MAX_CACHED_TERMS:
            self._examined_terms.clear()
            self._patterns_by_term.clear()
        self._examine_terms(terms - self._examined_terms)
        terms_by_pattern: dict[_Pattern, set[str]] = {}
        for term in self._patterns_by_term.keys() & terms:
            for pattern in self._patterns_by_term[term]:
                terms_by_pattern.setdefault(pattern, set()).add(term)
        return terms_by_pattern

    def _examine_terms(self, terms: set[str]) -> None:
        self._examined_terms |= terms
        for term in self._patterns_by_word.keys() & terms:
            self._patterns_by_term[term].add(self._patterns_by_word[term])
        prefixes_by_key = self._prefixes_by_key
        for length in self._key_lengths:
            for term in [term for term in terms if term[:length] in prefixes_by_key]:
                for prefix, (word, ending) in prefixes_by_key[term[:length]]:
                    if term.startswith(prefix) and (ending == "prefix" or is_word_form(term, word, self._language)):
                        self._patterns_by_term[term].add((word, ending))


class _PageEvaluator:
    """Evaluates queries on the page with `indexed_terms`."""

    def __init__(self, indexed_terms: IndexedTerms, pattern_index: _PatternIndex) -> None:
        self._fields = {name: getattr(indexed_terms, name).split() for name in ("title", "authors", "text")}
        self.terms = set().union(*self._fields.values())
        self.terms_by_pattern = pattern_index.group_terms(self.terms)
        self.terms.update(indexed_terms.attributes.split())

    def evaluate_query(self, query: Query) -> bool:
        match query:
            case Phrase():
                if not self._has_terms(query):
                    return False
                is_positional = query.field or len(query.terms) > 1
                return not is_positional or any(self._find_starts(query, terms) for terms in self._get_fields(query))
            case And(operands):
                return all(map(self.evaluate_query, operands))
            case Or(operands):
                return any(map(self.evaluate_query, operands))
            case Not(operand):
                return not self.evaluate_query(operand)
            case Near(left, right, distance):
                return any(
                    self._are_near(first, second, distance)
                    for first in filter(self._has_terms, left)
                    for second in filter(self._has_terms, right)
                )
        return query.term in self.terms

    def _get_fields(self, phrase: Phrase) -> Iterable[list[str]]:
        return [self._fields[phrase.field]] if phrase.field else self._fields.values()

    def _has_terms(self, phrase: Phrase) -> bool:
        if phrase.ending == "exact":
            return self.terms.issuperset(phrase.terms)
        return (phrase.terms[-1], phrase.ending) in self.terms_by_pattern and self.terms.issuperset(phrase.terms[:-1])

    def _find_starts(self, phrase: Phrase, terms: list[str]) -> list[int]:
        """Return the ascending positions in `terms` at which `phrase` starts."""
        *leading_terms, last_term = phrase.terms
        last_terms = {last_term} if phrase.ending == "exact" else self.terms_by_pattern[last_term, phrase.ending]
        starts = compress(count(-len(leading_terms)), map(last_terms.__contains__, terms))
        return [start for start in starts if start >= 0 and terms[start : start + len(leading_terms)] == leading_terms]

    def _are_near(self, first: Phrase, second: Phrase, distance: int) -> bool:
        for terms in self._get_fields(first):
            second_starts = self._find_starts(second, terms)
            for start in self._find_starts(first, terms) if second_starts else ():
                index = bisect_left(second_starts, start - distance - len(second.terms))
                if index < len(second_starts) and second_starts[index] <= start + len(first.terms) + distance:
                    return True
        return False
