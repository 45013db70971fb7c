"""Link priority: article likelihood and recency, estimated from a URL and its link text."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from _byline.crawler.urls import get_path

# A slug, an article ID or a headline as link text each reach this priority. A section or tag URL does not.
LIKELY_ARTICLE_PRIORITY = 0.55
# One request for a feed or sitemap provides the dates of many articles, so it is fetched before them.
URL_LIST_PRIORITY = 1.0
# The weight of recency. It orders articles, but cannot rank a listing above an article.
_RECENCY_WEIGHT = 0.15
# An article of this age, or of unknown age, gets half of the recency weight.
_RECENCY_HALF_LIFE_DAYS = 7

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(199\d|20\d\d)"
_DATE_PATTERNS = (
    re.compile(rf"/{_YEAR}/(\d\d?|{'|'.join(_MONTHS)})/(\d\d?)(?=/|$)"),
    re.compile(rf"/{_YEAR}[-/_]?(\d\d)[-/_](\d\d)(?=[/._-]|$)"),
    re.compile(rf"/{_YEAR}/?(\d\d)(\d\d)(?=/)"),
    re.compile(rf"/{_YEAR}/(\d\d)()(?=/|$)"),
)
_INDEX_PATH = re.compile(
    r"/(?:tags?|topics?|categor(?:y|ies|ia|ie)|kategorie|sections?|authors?|autor|autoren|auteur|people|profiles?|users?"
    r"|them(?:a|en|es?)|temas?|labels?|keywords?|schlagwort|rubrique|rubrik|calendar|kalender)(?:/[^/]*){0,3}$"
    r"|/(?:archives?|archiv)(?:/\d{4}(?:/\d\d?){0,2})?/?$|/(?:page|seite|pagina)[/-]?\d{1,4}(?:/|\.html?)?$"
)
_UTILITY_PATH = re.compile(
    r"/(?:log-?in|sign-?in|sign-?up|register|account|my-?account|subscribe|subscription|newsletters?|search|suche|cart"
    r"|checkout|share|print|contact(?:-us)?|kontakt|about(?:-us)?|privacy(?:-policy)?|cookie-policy|impressum"
    r"|terms(?:-of-use|-of-service|-and-conditions)?|datenschutz|advertise|wp-login|wp-admin|cdn-cgi)(?:/|\.\w+$|$)"
)
# Parameters that select a different view of the same items.
VIEW_PARAMETER = re.compile(
    r"[?&](?:sort|order|dir|filter|facet|view|layout|display|limit|per_?page|page_?size|price|colou?r|size|brand"
    r"|replytocom|share)(?:[_-]?(?:by|order|dir|field|min|max)|[_\[%][^=&]{0,40})?=",
    re.IGNORECASE,
)
_LIST_PARAMETER = re.compile(r"[?&](?:page|paged|offset|start|q|s|query|tag|cat|month|year|date|day)=")
ARTICLE_ID_PARAMETER = re.compile(r"[?&](?:p|id|sid|aid|nid|(?:article|story|news|post|item)(?:_?id)?)=[\w-]")
_ARTICLE_DIRECTORY = re.compile(r"/(?:articles?|artikel|stor(?:y|ies)|news|posts?|blog|noticias?|content|a|p)/[^/]")
_NUMERIC_ID = re.compile(r"\d{5}|\d\.s?html?$")


def compute_link_priority(url: str, text: str = "", date: datetime | None = None, *, listed: bool = False) -> float:
    """Return the priority of `url`, from 0 to 1. `listed` means that a feed or news sitemap lists it as an article."""
    likelihood = 1.0 if listed else _estimate_article_likelihood(url)
    # Five words, or twelve characters of a script without spaces, indicate a headline and not a menu item.
    if not listed and (text.count(" ") >= 4 or (len(text) >= 12 and text[6] >= "\u2e80")):
        likelihood = min(likelihood + 0.25, 0.95)
    age_days = _RECENCY_HALF_LIFE_DAYS if date is None else (time.time() - date.timestamp()) / 86400
    # Allow one day for the publisher's time zone. A later date indicates a calendar page or an error.
    recency = 0.0 if age_days < -1 else _RECENCY_HALF_LIFE_DAYS / (_RECENCY_HALF_LIFE_DAYS + max(age_days, 0))
    return (1 - _RECENCY_WEIGHT) * likelihood + _RECENCY_WEIGHT * recency


@lru_cache(8192)
def parse_url_date_range(url: str) -> tuple[datetime, datetime] | None:
    """Return the start and end of the day or month in the path of `url`, or None if it has no date."""
    if "/20" not in url and "/199" not in url:
        return None
    path = get_path(url).lower()
    for pattern in _DATE_PATTERNS:
        if match := pattern.search(path):
            year, month, day = match.groups()
            try:
                month_number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
                start = datetime(int(year), month_number, int(day or 1), tzinfo=UTC)
            except ValueError:
                continue
            end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
            return start, end - timedelta(microseconds=1)
    return None


@lru_cache(8192)
def _estimate_article_likelihood(url: str) -> float:
    path = get_path(url).lower()
    has_query = "?" in url
    if _UTILITY_PATH.match(path) or (has_query and VIEW_PARAMETER.search(url)):
        return 0.05
    if has_query and ARTICLE_ID_PARAMETER.search(url):
        return 0.7
    last_segment = path.removesuffix("index.html").rstrip("/").rpartition("/")[2]
    word_count = last_segment.count("-") + last_segment.count("_") + last_segment.count("%") // 6 + 1
    has_date = parse_url_date_range(url) is not None
    if word_count < 5 and (_INDEX_PATH.search(path) or (has_query and _LIST_PARAMETER.search(url))):
        return 0.15
    if has_date and len(last_segment) <= 10 and re.fullmatch(r"\d\d?|\d{4}-\d\d-\d\d", last_segment):
        return 0.15
    slug_score = 0.4 if word_count >= 4 else 0.25 if word_count == 3 else 0.05 if word_count == 2 else 0
    id_score = 0.3 if _NUMERIC_ID.search(path) else 0.15 if last_segment[-1:].isdigit() else 0
    return min(0.35 + slug_score + id_score + 0.3 * has_date + 0.15 * bool(_ARTICLE_DIRECTORY.search(path)), 0.9)


def is_index_url(url: str) -> bool:
    """Return True if `url` is clearly a tag, author or archive page."""
    path = get_path(url).lower().rstrip("/")
    return path.rpartition("/")[2].count("-") < 4 and _INDEX_PATH.search(path) is not None
