"""Parse the author names and dates that users type into the review form."""

import re
from datetime import UTC, datetime
from typing import Literal

from _byline.crawler.dates import parse_datetime
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.pages.rows import parse_utc_datetime

type AuthorKind = Literal["person", "organization"]

_ISO_DATE = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?)?)?", re.ASCII)
# Archives republish articles from the first newspapers onwards.
_MIN_YEAR = 1600
_CJK = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
# Chinese, Japanese and Korean names are never inverted, so a comma between two of them is always a separator.
_NAME_SEPARATOR = re.compile(rf"[;；、؛]|(?<={_CJK}) ?[,，] ?(?={_CJK})")
# These also occur within one name: "Martin King, Jr.", "Food and Drug Administration".
_AMBIGUOUS_NAME_SEPARATOR = re.compile(r",? (?:and|&) | ?[,，،] ?")


def split_author_names(field_value: str, kind: AuthorKind) -> list[str]:
    """Return the author names in `field_value`, because users often enter several names in one field."""
    names = []
    for part in _NAME_SEPARATOR.split(" ".join(field_value.split())):
        people = _AMBIGUOUS_NAME_SEPARATOR.split(part.strip())
        is_list = kind == "person" and all(" " in name or re.match(_CJK, name) for name in people)
        names += people if is_list and not _is_inverted_name(part) else [part]
    return [name.strip() for name in names if name.strip()]


def parse_publication_date(text: str) -> str | None:
    """Return the date `text` in ISO 8601 at its input precision, or None if `text` is empty."""
    if not text:
        return None
    iso_text = text.upper().replace(" ", "T", 1)
    if not (_ISO_DATE.fullmatch(iso_text) and parse_utc_datetime(iso_text)):
        start, end = parse_datetime(text), parse_datetime(text, end=True)
        day_count = (end - start).days
        if not day_count:
            # A parsed time is converted to UTC, which may change the publisher's calendar day.
            raise CrawlerError(
                f"Invalid date {text!r}: enter a day, or an ISO 8601 time such as 2027-01-04T09:30+01:00."
            )
        iso_text = start.date().isoformat()[: 10 if day_count == 1 else 7 if day_count <= 31 else 4]
    # Journals date their issues up to a year ahead.
    max_year = datetime.now(UTC).year + 1
    if not _MIN_YEAR <= int(iso_text[:4]) <= max_year:
        raise CrawlerError(f"Invalid date {text!r}: the year must be from {_MIN_YEAR} to {max_year}.")
    return iso_text


def _is_inverted_name(text: str) -> bool:
    """Return True if `text` has the form "Surnames, Given names", as "García Márquez, Gabriel José" does."""
    if text.count(",") != 1:
        return False
    from _byline.extract.authors.ner import read_given_names
    from _byline.extract.features.keywords import GIVEN_NAMES_FILE
    from _byline.extract.inference.models import get_default_models

    given_names = get_default_models().load_file(GIVEN_NAMES_FILE, read_given_names)
    surnames, other_names = (part.lower().replace(".", " ").split() or [""] for part in text.split(","))
    # A lowercase first word is a particle, such as "van", which is also a given name in other languages.
    starts_with_surname = surnames[0] not in given_names or (text.lstrip()[:1].islower() and not text.islower())
    return starts_with_surname and all(word in given_names or len(word) == 1 for word in other_names)
