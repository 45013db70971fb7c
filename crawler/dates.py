"""Parsing of absolute and relative dates in options."""

import calendar
import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from email.utils import parsedate_to_datetime

from _byline.crawler.errors import CrawlerError

_FORMAT_HINT = "Expected a format like 2027-01-04, 2027-01-04T09:30, 4 Jan 2027, yesterday or 7d."
_DAYS_AGO = {"today": 0, "yesterday": 1, "tomorrow": -1}
# "m" is omitted because it could mean minutes or months.
_UNIT_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "wk", "week"), 7 * 86400),
    **dict.fromkeys(("mo", "month"), 30 * 86400),
    **dict.fromkeys(("y", "yr", "year"), 365 * 86400),
}
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mars marzo março maart",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_IGNORED_WORDS = (
    "st nd rd th er of de at 年 月 日 号 년 월 일 mon tue tues wed thu thur thurs fri sat sun "
    "monday tuesday wednesday thursday friday saturday sunday"
).split()
_RELATIVE_TIME = re.compile(r"(?:(?:last|past) ?|-)?(\d{1,6}(?:\.\d{1,3})?|an? |(?<=st )) ?([a-z]{1,7}?)s?(?: ago)?")
_TIME_OF_DAY = re.compile(
    r"[ t,]{1,2}(\d\d?):(\d\d)(?::(\d\d)([.,]\d{1,9})?)? ?([ap]m)? ?(z|utc|gmt)? ?([+-]\d\d(?::?\d\d)?)?$"
)
_MAX_INPUT_LENGTH = 80


def parse_datetime(text: str, *, end: bool = False, now: datetime | None = None) -> datetime:
    """Return the UTC start of the period that `text` denotes, or with `end` its exclusive end.

    The default offset is UTC. Relative dates refer to `now`. Raise CrawlerError if `text` is invalid or ambiguous.
    """
    normalized = " ".join(unicodedata.normalize("NFKC", text).lower().split()).lstrip("@")
    try:
        if len(normalized) > _MAX_INPUT_LENGTH:
            raise ValueError(normalized)
        period_start, period_end = _parse_period(normalized, now or datetime.now(UTC))
        return (period_end if end else period_start).astimezone(UTC)
    except ValueError, OverflowError:
        raise CrawlerError(f"{text!r} is not a date. {_FORMAT_HINT}") from None


def parse_date_bound(text: str, *, end: bool = False) -> date:
    """Like `parse_datetime`, but return a date if `text` is a day, a month or a year, which have no time zone."""
    now = datetime.now(UTC)
    period_start, period_end = (parse_datetime(text, end=is_end, now=now) for is_end in (False, True))
    bound = period_end if end else period_start
    return bound if period_start == period_end else bound.date()


def _parse_period(normalized: str, now: datetime) -> tuple[datetime, datetime]:
    if normalized == "now":
        return now, now
    if (relative_match := _RELATIVE_TIME.fullmatch(normalized)) and relative_match[2] in _UNIT_SECONDS:
        amount = float(relative_match[1]) if relative_match[1][:1].isdigit() else 1
        instant = now - timedelta(seconds=amount * _UNIT_SECONDS[relative_match[2]])
        return instant, instant
    if re.fullmatch(r"\d{10}(?:\.\d+)?", normalized):
        instant = datetime.fromtimestamp(float(normalized), UTC)
        return instant, instant
    if time_match := _TIME_OF_DAY.search(normalized):
        day, _ = _parse_day_range(normalized[: time_match.start()], now.date())
        instant = datetime.combine(day, _parse_time(time_match))
        return instant, instant
    if ":" in normalized or re.match(r"\d{8}t", normalized):
        # The output of `date`, or the ISO 8601 basic format.
        instant = parsedate_to_datetime(normalized) if ":" in normalized else datetime.fromisoformat(normalized.upper())
        if instant.tzinfo is None and ":" in normalized:
            raise ValueError(f"Unknown time zone in {normalized!r}")
        instant = instant.replace(tzinfo=instant.tzinfo or UTC)
        return instant, instant
    first_day, day_count = _parse_day_range(normalized, now.date())
    start = datetime.combine(first_day, time(), UTC)
    return start, start + timedelta(days=day_count)


def _parse_time(time_match: re.Match[str]) -> time:
    hour, minute, second, fraction, meridiem, _, offset = time_match.groups("")
    hours = int(hour) % 12 + 12 * (meridiem == "pm") if meridiem else int(hour)
    return time.fromisoformat(f"{hours:02}:{minute}:{second or '00'}{fraction}{offset or 'Z'}")


def _parse_day_range(normalized: str, today: date) -> tuple[date, int]:
    """Return the first day of the period in `normalized`, and its length in days."""
    if normalized in _DAYS_AGO:
        return today - timedelta(days=_DAYS_AGO[normalized]), 1
    if re.fullmatch(r"\d{8}", normalized):
        return date.fromisoformat(normalized), 1
    if re.search(r"[^\w ,./-]|^-", normalized):
        raise ValueError(normalized)
    words = [word for word in re.findall(r"[^\W\d]+", normalized) if word not in _IGNORED_WORDS]
    numbers = re.findall(r"\d+", normalized)
    years = [number for number in numbers if len(number) == 4]
    month_and_day = [int(number) for number in numbers if len(number) != 4]
    if len(years) != 1 or len(words) > 1:
        raise ValueError(normalized)
    year = int(years[0])
    if words:
        month_and_day.insert(0, _parse_month(words[0]))
    elif len(month_and_day) == 2 and numbers[0] != years[0]:
        month_and_day = _resolve_month_and_day(normalized, year, *month_and_day)
    if not month_and_day:
        return date(year, 1, 1), 365 + calendar.isleap(year)
    if len(month_and_day) == 1:
        return date(year, month_and_day[0], 1), calendar.monthrange(year, month_and_day[0])[1]
    month, day = month_and_day
    return date(year, month, day), 1


def _parse_month(word: str) -> int:
    (month,) = (
        month_number
        for month_number, names in enumerate(_MONTH_NAMES, 1)
        if len(word) >= 3 and f" {word}" in f" {names}"
    )
    return month


def _resolve_month_and_day(normalized: str, year: int, first_number: int, second_number: int) -> list[int]:
    """Return [month, day]. With dots the day is first; with slashes or dashes the values must be unambiguous."""
    if "." in normalized or first_number > 12 or first_number == second_number:
        return [second_number, first_number]
    if second_number > 12:
        return [first_number, second_number]
    raise CrawlerError(
        f"The date {normalized!r} is ambiguous. "
        f"Use {date(year, second_number, first_number)} or {date(year, first_number, second_number)}."
    )
