"""The `DateMention` record, and the mentions outside the visible text: meta tags, JSON-LD, scripts and the URL."""

import re
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from _byline.extract.document import Document
from _byline.extract.html.structured_data import JsonObject
from _byline.extract.metadata.dates.calendar import LocaleCalendar
from _byline.extract.metadata.dates.scanner import DateMatch, DateScanner
from _byline.extract.metadata.dates.timestamp import Timestamp
from _byline.extract.metadata.declared import get_json_ld_strings, get_json_ld_type, is_article

# These limit the work on a page that has hundreds of dates.
MAX_DECLARED_DATES, MAX_META_DATES, MAX_NUMERIC_DATES = 6, 16, 20
FIRST_WEB_YEAR = 1991

_STANDARD_META_KEYS = frozenset(("article:published_time", "article:modified_time", "datepublished", "datemodified"))
_DATE_NAME_PATTERN = re.compile("date|time|publi|creat|modif|issued|posted|revised|datum")
_UNRELATED_NAME_PATTERN = re.compile(
    "expir|valid|read|zone|publisher|creator|start|end|event|crawl|cache|render|server|generat|copyright|url"
)
_MODIFIED_NAME_PATTERN = re.compile("modif|updat|revis|lastmod|edit")
_PUBLISHED_NAME_PATTERN = re.compile("pub|creat|issue|post|release|first|original")
_NON_PAGE_TYPES = ("website", "imageobject", "comment", "organization", "person", "list")
_SCRIPT_DATE_PATTERN = (
    r"ublish(?:ed|ing)?_?(?:[dD]ate|[aA]t|[tT]ime|[oO]n)?\\?[\"']?\s?[:=]\s?\\?[\"']?([\d][\d:+./TZ -]{7,32})"
)
_URL_DAY_PATTERN = re.compile(
    r"(?<![\da-zA-SU-Z])(?:((?:19|20)\d\d)([/_.-]?)(\d\d?|[a-z]{3,9})(?:\2|/)(\d\d?)|(\d\d)-(\d\d)-(20\d\d))(?!\d)"
)
_URL_MONTH_PATTERN = r"/((?:19|20)\d\d)[/-]?(\d\d)/"
_URL_YEAR_PATTERN = r"/((?:19|20)\d\d)/([a-z]{3,9}(?=/)|)"
_NUMERIC_DATE_PATTERN = r"\b\d\d?([/.-])\d\d?\1(?:\d\d){1,2}\b"
_URL_CONTINUATION_PATTERN = re.compile(r"[/_-]\w")
# The DOI of a preprint continues the day of its submission: 2021.07.10.451798.
_ID_CONTINUATION_PATTERN = re.compile(r"\.\d")


class DateSource(IntEnum):
    """The part of the page that contains a date. The values index the date ranker's features."""

    # A meta tag in _STANDARD_META_KEYS.
    META = 0
    # Any other meta tag, or a feed.
    MINOR_META = 1
    # The JSON-LD object of the page's own article.
    ARTICLE = 2
    JSON_LD = 3
    SCRIPT = 4
    URL = 5
    ATTRIBUTE = 6
    TEXT = 7


class DateRole(IntEnum):
    """The meaning that a label or the markup gives to a date. The values are inputs of the date ranker."""

    # The date of something else, such as an event or a membership. These mentions are discarded.
    UNRELATED = -1
    UNLABELED = 0
    PUBLISHED = 1
    MODIFIED = 2


# The roles that remain after filtering, with their names in `--explain` output.
ROLE_NAMES = {DateRole.UNLABELED: "unnamed", DateRole.PUBLISHED: "published", DateRole.MODIFIED: "modified"}
_ROLES_BY_JSON_LD_KEY = {
    "datePublished": DateRole.PUBLISHED,
    "dateCreated": DateRole.UNLABELED,
    "uploadDate": DateRole.UNLABELED,
    "dateModified": DateRole.MODIFIED,
}


@dataclass(slots=True)
class DateMention:
    """One occurrence of a date. `block` is -1 unless the date is in the visible text."""

    match: DateMatch
    source: DateSource
    role: DateRole
    # A node index, or the name of a declaration such as "meta:date".
    location: int | str
    block: int = -1
    is_in_sentence: bool = False
    # The original UTC timestamp, if `match` was converted to a different day in the publisher's time zone.
    original_utc: Timestamp | None = None

    @property
    def timestamp(self) -> Timestamp:
        return self.match.timestamp

    @property
    def day(self) -> date:
        return self.match.timestamp.day


def find_declared_mentions(
    document: Document, json_ld_objects: list[JsonObject], scanner: DateScanner
) -> list[DateMention]:
    """Return the dates in the meta tags, in `json_ld_objects` and in the feed hints of `document`."""
    values: list[tuple[str, DateSource, DateRole, str]] = []
    for name, contents in document.structured_data.meta.items():
        if (role := classify_attribute_name(name)) is not None:
            source = DateSource.META if name in _STANDARD_META_KEYS else DateSource.MINOR_META
            # Many values for one name are microdata on a list of other articles.
            values += [(text, source, role, f"meta:{name}") for text in contents[: 1 if len(contents) > 2 else 2]]
    del values[MAX_META_DATES:]
    page_objects = json_ld_objects or [
        item for item in document.structured_data.json_ld if not get_json_ld_type(item).endswith(_NON_PAGE_TYPES)
    ]
    for index, item in enumerate(page_objects[:MAX_DECLARED_DATES]):
        source = DateSource.ARTICLE if index == 0 and is_article(item) else DateSource.JSON_LD
        for key, role in _ROLES_BY_JSON_LD_KEY.items():
            if key in item:
                values += [(text, source, role, f"json_ld:{key}") for text in get_json_ld_strings(item[key])[:1]]
    # Like a meta tag, a feed date comes from the publishing system.
    for text, role in ((document.hints.published, DateRole.PUBLISHED), (document.hints.modified, DateRole.MODIFIED)):
        if text:
            values.append((text, DateSource.MINOR_META, role, "feed"))
    return [
        DateMention(date_match, source, role, location)
        for text, source, role, location in values
        if (date_match := scanner.parse_value(text))
    ]


def find_script_mentions(document: Document, scanner: DateScanner) -> list[DateMention]:
    """Return the first publication date in the scripts of `document`, which include unparsable JSON-LD."""
    # A top-level JSON-LD date that `find_declared_mentions` did not return belongs to something else.
    skipped_type = (
        "application/ld+json" if any("datePublished" in item for item in document.structured_data.json_ld) else ""
    )
    texts = (script.text or "" for script in document.dom.get_scripts() if script.get("type", "script") != skipped_type)
    matches = islice(
        (match for text in texts for match in re.finditer(_SCRIPT_DATE_PATTERN, text[:50_000])), MAX_DECLARED_DATES
    )
    date_matches = [date_match for match in matches if (date_match := scanner.parse_value(match[1]))]
    # Several dates that are all different belong to a list of articles.
    if len(date_matches) > 1 and len({date_match.timestamp.day for date_match in date_matches}) == len(date_matches):
        return []
    return [DateMention(date_match, DateSource.SCRIPT, DateRole.PUBLISHED, "script") for date_match in date_matches[:1]]


def find_url_mentions(url: str, scanner: DateScanner) -> list[DateMention]:
    """Return the first complete date in `url` as a list of at most one mention. Longer digit runs are IDs."""
    for match in _URL_DAY_PATTERN.finditer(url):
        year, separator, month, day = match.group(1, 2, 3, 4)
        if separator == "" and "/" not in match[0] and not _URL_CONTINUATION_PATTERN.match(url, match.end()):
            # Eight digits at the end of a URL are an ID, even if they form a valid date.
            continue
        if separator == "." and _ID_CONTINUATION_PATTERN.match(url, match.end()):
            continue
        if separator == "/" and not url.startswith("/", match.end()):
            # In /2021/03/17 and /2021/03/17-tips, the last number is an ID or part of the slug.
            continue
        if year is None:
            text = match[0]
        elif month.isalpha():
            text = f"{day} {month} {year}"
        elif len(month + day) == 4 or (separator and len(month) == 1):
            text = f"{year}/{month}/{day}"
        else:
            continue
        # A date before FIRST_WEB_YEAR is the subject of the article.
        if (date_match := scanner.parse_value(text)) and date_match.timestamp.day.year >= FIRST_WEB_YEAR:
            return [DateMention(date_match, DateSource.URL, DateRole.UNLABELED, "url")]
    return []


def find_numeric_dates(document: Document, scanner: DateScanner) -> list[DateMatch]:
    """Return the numeric dates from all text of `document`, which indicate the site's day-month order."""
    texts = (text for text in document.dom.block_texts if len(text) > 7)
    matches = islice(re.finditer(_NUMERIC_DATE_PATTERN, "\n".join(texts)[:200_000]), MAX_NUMERIC_DATES)
    return [date_match for match in matches if (date_match := scanner.parse_value(match[0]))]


def parse_url_month(url: str, calendar: LocaleCalendar | None = None) -> tuple[int, int] | None:
    """Return the year and month in `url`, or None.

    With `calendar`, the month may be a name, and is 0 if `url` has only a year.
    """
    if match := re.search(_URL_MONTH_PATTERN, url):
        return int(match[1]), int(match[2])
    if calendar and (match := re.search(_URL_YEAR_PATTERN, url)):
        return int(match[1]), calendar.parse_month(match[2]) or 0
    return None


@lru_cache(maxsize=2048)
def classify_attribute_name(name: str) -> DateRole | None:
    """Return the date role implied by the meta tag or attribute `name`, or None if it does not name a page date."""
    if not _DATE_NAME_PATTERN.search(name) or _UNRELATED_NAME_PATTERN.search(name):
        return None
    return (
        DateRole.MODIFIED
        if _MODIFIED_NAME_PATTERN.search(name)
        else DateRole.PUBLISHED
        if _PUBLISHED_NAME_PATTERN.search(name)
        else DateRole.UNLABELED
    )
