"""The records that extraction returns, and the definitions of a listing and a home page."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args
from urllib.parse import urlsplit

Kind = Literal["article", "forum", "product", "collection", "listing", "documentation", "service"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# Indices into a row of page kind scores.
ARTICLE_KIND_INDEX, FORUM_KIND_INDEX = KINDS.index("article"), KINDS.index("forum")
# Kinds of page that list other pages. Their bylines and dates belong to the listed items.
LISTING_KINDS: tuple[Kind, ...] = ("listing", "collection")
_HOME_PAGE_PATHS = frozenset(("", "/", "/index.html", "/index.htm", "/index.php"))

TextSource = Literal["model", "json_ld", "density", "script", "selector", "correction"]

# Reasons why a response with status 200 does not contain the complete requested page.
Flag = Literal["paywall", "consent", "blocked", "error", "javascript"]

# Uses that a publisher reserves: text and data mining (TDMRep), the three Content Signals, and training on images.
OptOut = Literal["tdm", "ai-train", "ai-input", "search", "ai-train-images"]
OPT_OUTS: tuple[OptOut, ...] = get_args(OptOut)


@dataclass(frozen=True, slots=True, kw_only=True)
class Author:
    """An author credited by a page, with the `source` of the credit."""

    name: str
    kind: Literal["person", "organization"] = "person"
    url: str | None = None
    source: Literal["json_ld", "meta", "byline", "feed", "selector", "correction"]
    # Calibrated: 90% of the names with confidence 0.9 are correct.
    confidence: float


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileDetail:
    """One value that a page shows about an author."""

    field: Literal["job_title", "email", "same_as", "bio"]
    value: str
    source: Literal["json_ld", "author_box", "profile_page"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """The details about one of a page's authors or, if `is_page_subject`, the person whom the page presents."""

    name: str
    details: tuple[ProfileDetail, ...]
    is_page_subject: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Comment:
    """A reader comment."""

    author: str | None = None
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Image:
    """An image that belongs to the main content."""

    url: str
    caption: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """The fields extracted from one page. A missing field is None or empty."""

    url: str | None = None
    kind: Kind | None = None
    title: str | None = None
    authors: tuple[Author, ...] = ()
    # ISO 8601 with the publisher's UTC offset, at the precision that the page provides.
    published: str | None = None
    modified: str | None = None
    language: str | None = None
    text: str = ""
    text_source: TextSource | None = None
    comments: tuple[Comment, ...] = ()
    images: tuple[Image, ...] = ()
    site_name: str | None = None
    description: str | None = None
    section: str | None = None
    tags: tuple[str, ...] = ()
    canonical_url: str | None = None
    flags: tuple[Flag, ...] = ()
    # The URL of the licence that the page declares.
    license: str | None = None
    # The uses that the publisher reserves, sorted. `extract()` sees only those in the HTML.
    opt_out: tuple[OptOut, ...] = ()
    # Overall model confidence, from 0 to 1. The review queue is sorted by it, in ascending order.
    confidence: float = 0.0
    # Those of "kind", "authors", "published" and "text" that the site's other pages decided. Empty for a single page.
    site_fields: tuple[str, ...] = ()
    # These three fields are None unless requested with `include`.
    markdown: str | None = None
    keywords: tuple[str, ...] | None = None
    summary: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serializable values, omitting optional fields that are None."""
        record = _get_field_values(self)
        for name in _NESTED_RECORD_TYPES:
            record[name] = [_get_field_values(item) for item in record[name]]
        for name in OPTIONAL_FIELDS:
            if record[name] is None:
                del record[name]
        return {name: list(value) if isinstance(value, tuple) else value for name, value in record.items()}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """Build a page from the output of `to_dict`. Unknown keys in `record` are ignored."""
        values = {field.name: record[field.name] for field in fields(cls) if field.name in record}
        for name, record_type in _NESTED_RECORD_TYPES.items():
            values[name] = [record_type(**item) for item in values.get(name) or ()]
        arguments: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in values.items()
        }
        return cls(**arguments)


OPTIONAL_FIELDS = ("markdown", "keywords", "summary")
_NESTED_RECORD_TYPES: dict[str, type] = {"authors": Author, "comments": Comment, "images": Image}


def is_listing(kind: str | None) -> bool:
    """Return True if a page of `kind` lists other pages: an index, a section or a product collection."""
    return kind in LISTING_KINDS


def is_home_page(url: str) -> bool:
    """Return True if `url` is the root of a site or its index file, without a query or a "#/" route."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.fragment.startswith(("/", "!")) and parts.fragment.strip("!/"):
        return False
    return bool(parts.netloc) and parts.scheme != "file" and parts.path in _HOME_PAGE_PATHS and not parts.query


def _get_field_values(record: Page | Author | Comment | Image) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
