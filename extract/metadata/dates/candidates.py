"""Publication date candidates: the date mentions of a page, grouped by day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from _byline.extract.document import Document
from _byline.extract.features.geometry import PageGeometry
from _byline.extract.html.structured_data import JsonObject
from _byline.extract.language.detection import detect_region
from _byline.extract.metadata.dates import visible
from _byline.extract.metadata.dates.calendar import get_calendar
from _byline.extract.metadata.dates.disambiguation import convert_to_local_days, disambiguate_mentions
from _byline.extract.metadata.dates.filters import (
    TYPICAL_DATELINE_DISTANCE,
    find_modification_days,
    is_dateline,
    is_page_date,
)
from _byline.extract.metadata.dates.mentions import (
    DateMention,
    DateRole,
    DateSource,
    find_declared_mentions,
    find_numeric_dates,
    find_script_mentions,
    find_url_mentions,
    parse_url_month,
)
from _byline.extract.metadata.dates.scanner import DateFormat, DateScanner
from _byline.extract.metadata.declared import get_canonical_url
from _byline.extract.page import ARTICLE_KIND_INDEX

# Few pages with a labeled date have a lower `dated_kind_probability`.
MIN_DATED_KIND_PROBABILITY = 0.12

_NON_DATE_PARAMETER_PATTERN = re.compile(r"[?&](?!date=|day=|d=)[^&?]*")


@dataclass(slots=True)
class DateCandidate:
    """One day and all of its mentions."""

    day: date
    mentions: list[DateMention]
    features: Sequence[float] = ()

    @property
    def locations(self) -> list[int | str]:
        return list(dict.fromkeys(mention.location for mention in self.mentions))


def create_scanner(document: Document) -> DateScanner:
    """Return a date scanner for the language and region of `document`."""
    language = document.language
    return DateScanner(
        get_calendar(language, document.models), language, detect_region(document.structured_data, document.url)
    )


def find_date_mentions(
    document: Document, geometry: PageGeometry, json_ld_objects: list[JsonObject], *, include_redundant: bool
) -> list[DateMention]:
    """Return the date mentions of `document`, with day-month order and missing years resolved.

    If `include_redundant` is False, skip a dateline that only repeats the declared date.
    """
    scanner, path = create_scanner(document), get_page_path(document)
    url_mentions = find_url_mentions(path, scanner)
    declared = _remove_late_feed_date(find_declared_mentions(document, json_ld_objects, scanner), url_mentions)
    if geometry.is_listing and not any(
        item.source in (DateSource.META, DateSource.ARTICLE) and item.role == DateRole.PUBLISHED for item in declared
    ):
        # Unless it is marked up as an article, a listing declares the creation date of its template.
        declared = [mention for mention in declared if mention.role == DateRole.MODIFIED]
    has_published = any(mention.role == DateRole.PUBLISHED for mention in declared)
    is_undated = not has_published and (
        geometry.is_listing or geometry.dated_kind_probability < MIN_DATED_KIND_PROBABILITY
    )
    if is_undated:
        # The dates on a listing or a product page belong to its items and reviews.
        blocks = visible.select_unique_dateline(document, geometry)
    elif has_published:
        blocks = visible.select_dateline_blocks(document, geometry)
        if not include_redundant and visible.is_redundant_dateline(document, blocks, declared):
            blocks = []
    else:
        blocks = visible.select_candidate_blocks(document, geometry)
    is_exhaustive = not has_published and not is_undated
    visible_mentions = visible.find_visible_mentions(document, geometry, blocks, scanner, is_exhaustive=is_exhaustive)
    mentions = [mention for mention in visible_mentions if is_page_date(document, geometry, mention)]
    has_dateline = any(
        item.role != DateRole.MODIFIED and is_dateline(document, geometry, item.block) for item in mentions
    )
    if is_exhaustive and not has_dateline and document.scores.kinds[ARTICLE_KIND_INDEX] > 0.5:
        declared += find_script_mentions(document, scanner)
    mentions = declared + url_mentions + mentions
    if any(item.match.swapped_day or item.match.format == DateFormat.NO_YEAR for item in mentions):
        other_matches = [mention.match for mention in visible_mentions]
        if any(item.match.swapped_day and item.match.separator != "." for item in mentions):
            other_matches += find_numeric_dates(document, scanner)
        months = (
            parse_url_month(path, scanner.calendar),
            parse_url_month(document.structured_data.get_meta("og:image") or ""),
        )
        mentions = disambiguate_mentions(mentions, other_matches, scanner, *months)
    return convert_to_local_days(
        mentions, [item for item in mentions if item.block < 0 or is_dateline(document, geometry, item.block)]
    )


def _remove_late_feed_date(declared: list[DateMention], url_mentions: list[DateMention]) -> list[DateMention]:
    """Return `declared` without a feed's publication date that is over a day after the page's own.

    Some feeds date each entry by its last change or by the last build of the site.
    """
    own_days = [mention.day for mention in url_mentions] + [
        mention.day
        for mention in declared
        if mention.role == DateRole.PUBLISHED and mention.source in (DateSource.META, DateSource.ARTICLE)
    ]
    return [
        mention
        for mention in declared
        if not (own_days and mention.location == "feed" and mention.role == DateRole.PUBLISHED)
        or (mention.day - max(own_days)).days <= 1
    ]


def group_mentions_by_day(
    document: Document, geometry: PageGeometry, mentions: list[DateMention]
) -> list[DateCandidate]:
    """Return one candidate for each day in `mentions` that may be the publication date."""
    mentions_by_day: dict[date, list[DateMention]] = {}
    for mention in mentions:
        if mention.match.format != DateFormat.NO_DAY:
            mentions_by_day.setdefault(mention.day, []).append(mention)
    modification_days = find_modification_days(document, geometry, mentions) if len(mentions_by_day) > 1 else ()
    # A visible "Updated" date is a fallback for the publication date; a declared modification time is not.
    return [
        DateCandidate(day, day_mentions)
        for day, day_mentions in mentions_by_day.items()
        if day not in modification_days
        and any(item.role != DateRole.MODIFIED or item.block >= 0 for item in day_mentions)
    ]


def find_consensus_date(
    document: Document, geometry: PageGeometry, candidates: list[DateCandidate]
) -> DateCandidate | None:
    """Return the candidate that needs no ranking, or None.

    That is the only day that both the markup and the visible text label as published, or the sole candidate if it is
    declared as published or is in a high-scoring dateline.
    """
    if len(candidates) > 1:
        published_candidates = [
            candidate for candidate in candidates if any(item.role == DateRole.PUBLISHED for item in candidate.mentions)
        ]
        source_kinds = {
            mention.block < 0
            for candidate in published_candidates
            for mention in candidate.mentions
            if mention.role == DateRole.PUBLISHED
        }
        return published_candidates[0] if len(published_candidates) == 1 and len(source_kinds) == 2 else None
    if len(candidates) == 1:
        for mention in candidates[0].mentions:
            if mention.block < 0:
                if mention.role == DateRole.PUBLISHED and mention.source != DateSource.SCRIPT:
                    return candidates[0]
            elif (
                0 < mention.block - geometry.headline_block <= TYPICAL_DATELINE_DISTANCE
                and document.scores.date[mention.block] > 0.9
            ):
                return candidates[0]
    return None


def get_page_path(document: Document) -> str:
    """Return the URL path of `document` with only its date parameters. Without a URL, use the canonical URL."""
    url = document.url or get_canonical_url(document) or ""
    path = url[:500].partition("//")[2].partition("/")[2]
    return "/" + (_NON_DATE_PARAMETER_PATTERN.sub("", path) if "?" in path else path)
