"""Resolution of day-month order, missing years and UTC days from the other dates of a page."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from _byline.extract.metadata.dates.mentions import DateMention, DateRole
from _byline.extract.metadata.dates.scanner import DateFormat, DateMatch, DateScanner
from _byline.extract.metadata.dates.timestamp import Timestamp, infer_utc_offset

type YearMonth = tuple[int, int]
# Most comments on an article, and most crawls of it, occur within this many days of publication.
MAX_FOLLOW_UP_DAYS = 14


def disambiguate_mentions(
    mentions: list[DateMention],
    other_matches: list[DateMatch],
    scanner: DateScanner,
    url_month: YearMonth | None,
    image_month: YearMonth | None,
) -> list[DateMention]:
    """Return `mentions` with day-month order and years resolved. Drop those whose year cannot be inferred.

    `other_matches` are dates from anywhere in the page, such as its masthead and comments. `url_month` and
    `image_month` are the months in the page URL and in the `og:image` URL.
    """
    unambiguous = [item for item in mentions if _is_unambiguous(item.match)]
    known_days = [item.day for item in unambiguous]
    modified_days = [item.day for item in unambiguous if item.role == DateRole.MODIFIED]
    examples = [*(item.match for item in unambiguous), *filter(_is_unambiguous, other_matches)]
    resolved = []
    for mention in mentions:
        date_match = mention.match
        day: date | None = date_match.timestamp.day
        if date_match.swapped_day:
            upper_bounds = modified_days if mention.role != DateRole.MODIFIED else []
            signals = _collect_order_signals(date_match, known_days, upper_bounds, examples, url_month, image_month)
            day = date_match.swapped_day if _is_month_first(date_match, scanner, signals) else day
        elif date_match.format == DateFormat.NO_YEAR:
            day = _infer_year(date_match.timestamp.day, known_days, url_month)
        if day == date_match.timestamp.day:
            resolved.append(mention)
        elif day:
            resolved.append(
                replace(mention, match=date_match._replace(timestamp=date_match.timestamp._replace(day=day)))
            )
    return resolved


def convert_to_local_days(mentions: list[DateMention], dateline_mentions: list[DateMention]) -> list[DateMention]:
    """Return `mentions` with UTC times moved to the publisher's day, if the page shows that it differs.

    `dateline_mentions` are those likely to belong to the page. A converted mention keeps its `original_utc`.
    """
    utc_times = {item.timestamp.time_of_day[:5] for item in mentions if item.timestamp.offset_minutes == 0}

    def is_local(item: DateMention) -> bool:
        # Markup may repeat the UTC time without its zone.
        timestamp = item.timestamp
        is_utc = item.block < 0 and timestamp.offset_minutes is None and timestamp.time_of_day[:5] in utc_times
        return timestamp.offset_minutes != 0 and not is_utc and item.match.format != DateFormat.NO_DAY

    local_mentions = list(filter(is_local, dateline_mentions))
    converted = []
    for mention in mentions:
        timestamp = mention.timestamp
        if (
            timestamp.offset_minutes == 0
            and not any(
                item.day == timestamp.day and (item.role != DateRole.MODIFIED or mention.role == DateRole.MODIFIED)
                for item in local_mentions
            )
            and not timestamp.time_of_day.startswith("00:00:00")
        ):
            # UTC offsets range from -10 to +13 hours.
            adjacent_day = timestamp.day + timedelta(
                -1 if timestamp.time_of_day < "10" else 1 if timestamp.time_of_day >= "11" else 0
            )
            adjacent_mentions = (item for item in local_mentions if item.day == adjacent_day)
            # Another timestamp on the page may have the publisher's offset.
            offset = next(
                (item.timestamp.offset_minutes for item in dateline_mentions if item.timestamp.offset_minutes),
                None,
            )
            is_other_day = offset and timestamp.convert_to_offset(offset).day != timestamp.day
            if is_other_day or any(_may_be_same_instant(mention, local_mention) for local_mention in adjacent_mentions):
                mention = replace(
                    mention, match=mention.match._replace(timestamp=Timestamp(adjacent_day)), original_utc=timestamp
                )
        converted.append(mention)
    return converted


def _may_be_same_instant(utc_mention: DateMention, local_mention: DateMention) -> bool:
    """Return True if `utc_mention` and `local_mention` can denote the same instant."""
    timestamp, other = utc_mention.timestamp, local_mention.timestamp
    if other.offset_minutes is not None:
        return abs(timestamp.to_utc_datetime() - other.to_utc_datetime()) < timedelta(minutes=1)
    if other.time_of_day:
        return infer_utc_offset(other, timestamp) is not None
    return local_mention.role in (DateRole.UNLABELED, utc_mention.role)


def format_date_match(date_match: DateMatch, scanner: DateScanner) -> str:
    """Return `date_match` in ISO 8601, with its day-month order resolved by the locale of `scanner` alone."""
    if date_match.swapped_day and _is_month_first(date_match, scanner, []):
        return date_match.timestamp._replace(day=date_match.swapped_day).isoformat()
    return date_match.timestamp.isoformat()[: 7 if date_match.format == DateFormat.NO_DAY else None]


def _is_unambiguous(date_match: DateMatch) -> bool:
    return not date_match.swapped_day and date_match.format not in (DateFormat.NO_YEAR, DateFormat.NO_DAY)


def _collect_order_signals(
    date_match: DateMatch,
    known_days: list[date],
    modified_days: list[date],
    examples: list[DateMatch],
    url_month: YearMonth | None,
    image_month: YearMonth | None,
) -> list[Sequence[int]]:
    """Return (day-first score, month-first score) pairs for a date such as 05/03/2024, strongest signal first."""
    interpretations = date_match.timestamp.day, date_match.swapped_day or date_match.timestamp.day
    orders = [item.is_month_first for item in examples if item.separator == date_match.separator]
    return [
        # The tolerance of one day allows for time zones.
        [any(abs((day - other).days) <= 1 for other in known_days) for day in interpretations],
        [(day.year, day.month) == url_month for day in interpretations],
        [orders.count(False), orders.count(True)],
        [all(day <= modified_day for modified_day in modified_days) for day in interpretations],
        [
            any(0 <= (item.timestamp.day - day).days <= MAX_FOLLOW_UP_DAYS for item in examples)
            for day in interpretations
        ],
        [(day.year, day.month) == image_month for day in interpretations],
    ]


def _is_month_first(date_match: DateMatch, scanner: DateScanner, signals: list[Sequence[int]]) -> bool:
    """Return True if the first unequal pair in `signals` favors month-first order. Fall back to the locale."""
    if date_match.separator == "." and scanner.language != "en":
        # Only English puts the month first in dotted dates, so other languages require a matching complete date.
        signals = signals[:1]
    for day_first_score, month_first_score in signals:
        if day_first_score != month_first_score:
            return month_first_score > day_first_score
    if scanner.language == "en" and (date_match.timestamp.offset_minutes or 0) < 0:
        # The time zone is American.
        return True
    if scanner.region is None:
        return scanner.language == "en" and date_match.separator != "."
    return scanner.region in scanner.calendar.month_first_regions and date_match.separator != "."


def _infer_year(day: date, known_days: list[date], url_month: YearMonth | None) -> date | None:
    for other in known_days:
        for nearby_day in (other, other - timedelta(1), other + timedelta(1)):
            if (nearby_day.month, nearby_day.day) == (day.month, day.day):
                return nearby_day
    if url_month and url_month[1] in (day.month, 0) and (day.month, day.day) != (2, 29):
        return day.replace(year=url_month[0])
    return None
