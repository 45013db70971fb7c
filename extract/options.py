"""Inputs of extraction other than the HTML and the URL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from _byline.extract.errors import ExtractionError
from _byline.extract.page import OPTIONAL_FIELDS

Favor = Literal["balanced", "precision", "recall"]
_FAVORS = get_args(Favor)
SELECTABLE_FIELDS = ("title", "authors", "published", "modified", "text", "section", "tags")


@dataclass(frozen=True, slots=True, kw_only=True)
class Hints:
    """Metadata from a feed or sitemap entry. The rankers treat each value as one more candidate."""

    title: str | None = None
    authors: tuple[str, ...] = ()
    published: str | None = None
    modified: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Extraction options. An unknown value raises `ExtractionError`."""

    favor: Favor = "balanced"
    # Any of OPTIONAL_FIELDS.
    include: tuple[str, ...] = ()
    # Maps a field name to a CSS or XPath selector. A selector that matches overrides the models.
    selectors: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for option_name, values, allowed_values in (
            ("favor", (self.favor,), _FAVORS),
            ("optional field", self.include, OPTIONAL_FIELDS),
            ("selector field", self.selectors, SELECTABLE_FIELDS),
        ):
            for value in values:
                if value not in allowed_values:
                    raise ExtractionError(
                        f"Unknown {option_name} {value!r}: expected one of {', '.join(allowed_values)}."
                    )
