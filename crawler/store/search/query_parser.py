"""Parsing of a search query into its syntax tree."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from lark import ParseTree, Token

from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.search.grammar import TokenError, parse_syntax
from _byline.crawler.store.search.query import (
    MAX_NEAR_DISTANCE,
    MAX_QUERY_TERMS,
    And,
    Attribute,
    Near,
    Not,
    Or,
    Phrase,
    Query,
    QueryError,
    TextField,
    parse_language_code,
)
from _byline.crawler.store.search.tokenizer import MAX_TERM_LENGTH, UNSPACED_RUN, tokenize_text

_MAX_QUERY_LENGTH = 10_000
_DEFAULT_NEAR_DISTANCE = 10
_SITES_WITHOUT_DOMAIN = ("local", "localhost")
_TEXT_FIELDS: dict[str, TextField] = {"title:": "title", "author:": "authors"}


@lru_cache(maxsize=16)
def parse_query(text: str) -> Query | None:
    """Return the syntax tree of `text`, or None if it has no terms. Raise QueryError if it is invalid."""
    text = sanitize_value(text).strip()
    if len(text) > _MAX_QUERY_LENGTH:
        raise QueryError(
            f"The query is too long: the limits are {MAX_QUERY_TERMS} terms and {_MAX_QUERY_LENGTH:,} characters."
        )
    try:
        tree = parse_syntax(text)
        return None if tree is None else _TreeBuilder().build_node(tree, None)
    except TokenError as error:
        raise error.to_query_error(text) from None


class _TreeBuilder:
    """Converts one parse tree to a `Query`, and counts its terms."""

    def __init__(self) -> None:
        self._term_count = 0

    def build_node(self, tree: ParseTree, field: str | None) -> Query:
        """Return the query for `tree`. `field` is the enclosing field prefix, such as "title:"."""
        children: list[Any] = tree.children
        match tree.data:
            case "disjunction":
                return Or(tuple(self.build_node(child, field) for child in children))
            case "conjunction":
                return And(tuple(self.build_node(child, field) for child in children))
            case "negation":
                return Not(self.build_node(children[0], field))
            case "field":
                if field not in (None, children[0].lower()):
                    raise TokenError(children[0], f"{children[0]} cannot be used inside {field}")
                return self.build_node(children[1], children[0].lower())
            case "proximity":
                operands = [self.build_node(child, field) for child in children[::2]]
                pairs = tuple(
                    _build_near(operator, left, right)
                    for operator, (left, right) in zip(children[1::2], pairwise(operands), strict=True)
                )
                return And(pairs) if len(pairs) > 1 else pairs[0]
        token = children[0]
        leaf = _build_attribute(token, field) if field in ("site:", "lang:") else _build_phrase(token, field)
        self._term_count += len(leaf.terms) if isinstance(leaf, Phrase) else 1
        if self._term_count > MAX_QUERY_TERMS:
            raise TokenError(token, f"the query exceeds the limit of {MAX_QUERY_TERMS} terms here")
        return leaf


def _build_phrase(token: Token, field: str | None) -> Phrase:
    terms = tokenize_text(token).split()
    if max(map(len, terms)) > MAX_TERM_LENGTH:
        raise TokenError(token, f"a word exceeds the limit of {MAX_TERM_LENGTH} characters")
    ending: Literal["exact", "prefix", "forms"] = "exact"
    if token.endswith("*") or (token.type == "PHRASE" and token[-2] == "*"):
        ending = "prefix"
    if not UNSPACED_RUN.match(terms[-1]):
        # Names are not inflected: author:Williams must not match William.
        if ending == "exact" and token.type == "WORD" and field != "author:":
            ending = "forms"
    # The run may continue in a page, in which case its last character is not indexed as a single term.
    elif len(terms) > 1 and len(terms[-2]) == 2 and terms[-2][1] == terms[-1]:
        terms.pop()
    else:
        ending = "prefix"
    return Phrase(str(token), tuple(terms), ending, _TEXT_FIELDS.get(field or ""))


def _build_attribute(token: Token, field: str) -> Attribute:
    value = token[1:-1].strip() if token.type == "PHRASE" else token.rstrip(",;")
    if field == "lang:":
        try:
            return Attribute("language", parse_language_code(value))
        except CrawlerError:
            raise TokenError(token, "lang: needs a language code, such as en, de or zh") from None
    from _byline.crawler.urls import parse_user_site

    if "*" in token or " " in value or not (re.search("[.:]", value) or value.lower() in _SITES_WITHOUT_DOMAIN):
        raise TokenError(token, "site: needs a domain, such as example.org")
    return Attribute("site", parse_user_site(value) or value.lower())


def _build_near(operator: Token, left: Query, right: Query) -> Near:
    distance_match = re.fullmatch(r"NEAR(?:/(\d{1,3}))?", operator)
    if not distance_match or (distance := int(distance_match[1] or _DEFAULT_NEAR_DISTANCE)) > MAX_NEAR_DISTANCE:
        raise TokenError(operator, f"NEAR needs a distance from 0 to {MAX_NEAR_DISTANCE}, as in NEAR/5")
    sides = _list_alternatives(operator, left), _list_alternatives(operator, right)
    fields = [{phrase.field for phrase in side} for side in sides]
    common_fields = (fields[0] | fields[1]) - {None}
    if len(common_fields) > 1 or any(len(side_fields) > 1 for side_fields in fields):
        raise TokenError(operator, "both sides of NEAR must be in one field")
    field = next(iter(common_fields), None)
    left_phrases, right_phrases = (tuple(replace(phrase, field=field) for phrase in side) for side in sides)
    return Near(left_phrases, right_phrases, distance)


def _list_alternatives(operator: Token, operand: Query) -> list[Phrase]:
    if isinstance(operand, Or):
        return [phrase for alternative in operand.operands for phrase in _list_alternatives(operator, alternative)]
    if not isinstance(operand, Phrase):
        raise TokenError(operator, "each side of NEAR must be a word, a phrase, or several of them joined by OR")
    return [operand]
