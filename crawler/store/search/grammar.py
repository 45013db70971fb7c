"""The grammar of the query language, and the syntax errors that it reports."""

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, ParseTree, Token, UnexpectedToken
from lark.lark import PostLex

from _byline.crawler.store.search.query import QueryError
from _byline.crawler.store.search.tokenizer import tokenize_text

_MAX_NESTING_DEPTH = 16
_EXCERPT_LENGTH = 30
_QUOTES = '"“”„«»「」『』＂'
_DELIMITERS = rf"\s()（），、。；{_QUOTES}"
_END_OF_WORD = f"(?![^{_DELIMITERS}])"
_GRAMMAR = rf"""
?disjunction: conjunction (_OR conjunction)*
?conjunction: proximity (_AND? proximity)*
?proximity: unary (NEAR unary)*
?unary: (_NOT | _MINUS) unary -> negation
    | FIELD unary -> field
    | _OPEN disjunction _CLOSE
    | (WORD | PHRASE) -> phrase

_OR.2: /OR{_END_OF_WORD}/
_AND.2: /AND{_END_OF_WORD}/
_NOT.2: /NOT{_END_OF_WORD}/
NEAR.2: /NEAR(\/[^{_DELIMITERS}]*)?{_END_OF_WORD}/
FIELD.2: /(title|author|site|lang):/i
// In -20° and -3.5% the hyphen is a sign. In "Acme"-owned and (re)-elected it is part of a compound.
_MINUS.2: /(?<![)）{_QUOTES}])-(?!\d+[°%.,])(?=[\w$#@(（{_QUOTES}])/
// An emoticon, an empty pair of parentheses, or a separator of Chinese text.
PUNCTUATION.2: /[:;]-?[()](?!\S)|\(\s*\)|[，、。；]/
PHRASE.2: /[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]\*?/
// A quote after a digit means inches, unless a later quote closes it.
WORD: /[^{_DELIMITERS}]+((?<=\d)["”](?!\S))?/
QUOTE: /[{_QUOTES}]/
_OPEN: /[(（]/
_CLOSE: /[)）]/
%ignore PUNCTUATION
%ignore /\s+/
"""
_OPERAND_TOKENS = ("WORD", "PHRASE")
_OPERATOR_HINT = "To search for the word itself, write it in lower case"


class _TokenFilter(PostLex):
    """Drops the tokens that are only punctuation, and checks quotes and parentheses."""

    always_accept = ("QUOTE",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        tokens = [token for token in stream if token.type not in _OPERAND_TOKENS or tokenize_text(token).strip()]
        while tokens and tokens[-1].type in ("QUOTE", "_OPEN"):
            tokens.pop()
        # For each open parenthesis, its token and the depth before it. Negations and fields also nest.
        open_groups: list[tuple[Token, int]] = []
        base_depth = depth = 0
        for token in tokens:
            if token.type == "QUOTE":
                raise TokenError(token, "this quote is never closed")
            if token.type in ("_OPEN", "_NOT", "_MINUS", "FIELD"):
                depth += 1
                if depth > _MAX_NESTING_DEPTH:
                    raise TokenError(token, f"more than {_MAX_NESTING_DEPTH} levels are nested")
                if token.type == "_OPEN":
                    open_groups.append((token, base_depth))
                    base_depth = depth
                continue
            if token.type == "_CLOSE":
                if not open_groups:
                    raise TokenError(token, "this parenthesis was never opened")
                base_depth = open_groups.pop()[1]
            depth = base_depth
        if open_groups:
            raise TokenError(open_groups[-1][0], "this parenthesis is never closed")
        return iter(tokens)


class TokenError(Exception):
    """`token` makes a query invalid for `reason`."""

    def __init__(self, token: Token, reason: str) -> None:
        self.offset, self.reason = token.start_pos or 0, reason

    def to_query_error(self, text: str) -> QueryError:
        """Return the error for the query `text`, with its position and an excerpt that starts there."""
        excerpt = re.sub(r"\s+", " ", text[self.offset :])
        excerpt = excerpt[:_EXCERPT_LENGTH] + "…" * (len(excerpt) > _EXCERPT_LENGTH)
        return QueryError(f"Invalid query at character {self.offset + 1}, {excerpt!r}: {self.reason}.")


@cache
def _get_parser() -> Lark:
    return Lark(_GRAMMAR, start="disjunction", parser="lalr", lexer="basic", postlex=_TokenFilter())


def parse_syntax(text: str) -> ParseTree | None:
    """Return the parse tree of `text`, or None if it has only punctuation. Raise TokenError if it is malformed."""
    try:
        return _get_parser().parse(text)
    except UnexpectedToken as error:
        tokens = list(_get_parser().lex(text))
        if all(token.type in ("_OPEN", "_CLOSE", "_MINUS") for token in tokens):
            return None
        index = len(tokens) if error.token.type == "$END" else _find_token(tokens, error.token)
        if index and tokens[index - 1].type != "_OPEN":
            token, side = tokens[index - 1], "after"
        elif tokens[index].type == "_CLOSE":
            raise TokenError(tokens[index - 1], "these parentheses contain no word") from None
        else:
            token, side = tokens[index], "before"
        hint = f". {_OPERATOR_HINT}" if token.isalpha() else ""
        raise TokenError(token, f"{token} needs a word or a phrase {side} it{hint}") from None


def _find_token(tokens: list[Token], token: Token) -> int:
    return next(index for index, candidate in enumerate(tokens) if candidate.start_pos == token.start_pos)
