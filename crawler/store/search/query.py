"""The syntax tree of a search query."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from _byline.crawler.errors import CrawlerError

MAX_QUERY_TERMS = 256
MAX_NEAR_DISTANCE = 100

type TextField = Literal["title", "authors"]
type AttributeName = Literal["site", "language"]
type Query = Phrase | Near | Attribute | And | Or | Not


class QueryError(CrawlerError):
    """A query is malformed or exceeds a limit."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """Adjacent `terms`, tokenized from `text`, in `field` or in any field.

    `ending` is how the last term matches: exactly, as a prefix, or in any of its word forms.
    """

    text: str
    terms: tuple[str, ...]
    ending: Literal["exact", "prefix", "forms"] = "exact"
    field: TextField | None = None


@dataclass(frozen=True, slots=True)
class Near:
    """A phrase of `left` and one of `right`, in either order, with at most `distance` terms between them.

    All phrases have the same `field`.
    """

    left: tuple[Phrase, ...]
    right: tuple[Phrase, ...]
    distance: int


@dataclass(frozen=True, slots=True)
class Attribute:
    """The column `name` of the page equals `value`."""

    name: AttributeName
    value: str

    @property
    def term(self) -> str:
        """The index term. The tokenizer yields no "§", and hexadecimal digits need no escaping in either index."""
        return f"§{self.name}{self.value.encode().hex()}"


@dataclass(frozen=True, slots=True)
class And:
    """All `operands` match. Without operands, every page matches."""

    operands: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Not:
    operand: Query


def parse_language_code(text: str) -> str:
    """Return the primary subtag of the language tag `text`. Raise CrawlerError if it is invalid."""
    code = text.lower().replace("_", "-").partition("-")[0]
    if not (code.isascii() and code.isalpha() and 2 <= len(code) <= 3):
        raise CrawlerError(f"{code!r} is not a language code. Expected a code such as en, de or zh.")
    return code


def iter_leaves(query: Query, *, is_negated: bool = False) -> Iterator[tuple[Phrase | Near | Attribute, bool]]:
    """Yield each leaf of `query`, and whether it is under an odd number of negations."""
    match query:
        case And(operands) | Or(operands):
            for operand in operands:
                yield from iter_leaves(operand, is_negated=is_negated)
        case Not(operand):
            yield from iter_leaves(operand, is_negated=not is_negated)
        case _:
            yield query, is_negated


def list_phrases(query: Query, *, include_negated: bool = False) -> list[Phrase]:
    """Return the distinct phrases of `query`, including the operands of NEAR."""
    phrases: list[Phrase] = []
    for leaf, is_negated in iter_leaves(query):
        if not isinstance(leaf, Attribute) and (include_negated or not is_negated):
            phrases += [leaf] if isinstance(leaf, Phrase) else [*leaf.left, *leaf.right]
    return list(dict.fromkeys(phrases))
