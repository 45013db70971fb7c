"""A multilingual date scanner.

The text is split into numbers and the gaps between them, and each number is tried as the start of a date. This takes
linear time and needs no regular expression of month names.
"""

import re
from datetime import date
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from _byline.extract.metadata.dates.calendar import SOLAR_MONTH_OFFSET, LocaleCalendar, convert_solar_hijri
from _byline.extract.metadata.dates.timestamp import Timestamp, attach_time, convert_epoch

# Replaces a missing year. It is a leap year, so that February 29 is valid.
PLACEHOLDER_YEAR = 4
MIN_YEAR, MAX_YEAR = 1800, 2099
# The number of characters on each side of a date that are searched for a time or a weekday.
CONTEXT_CHARS = 44

_NUMBER_PATTERN = re.compile(r"(\d+)")
_ISO_PATTERN = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d{1,9})? ?(Z|[+-]\d\d:?\d\d)?)?", re.A)
_COMPACT_ISO_PATTERN = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d):?(\d\d):?(\d\d)?(Z|[+-]\d\d:?\d\d)?)?")
_EPOCH_PATTERN = re.compile(r"([12]\d{9})(?:\d{3}|\.\d{1,9})?", re.A)
_HAN_DATE_PATTERN = "[〇零○Ｏ一二三四五六七八九十]{1,4}年[一二三四五六七八九十]{1,2}月[一二三四五六七八九十]{1,3}日"
_HAN_DIGITS = str.maketrans("〇零○Ｏ一二三四五六七八九", "0000123456789")
# Replaces fullwidth punctuation, and the directional marks inside Arabic dates.
_ASCII_PUNCTUATION = str.maketrans("／．－\u200e\u200f", "/.-  ")
_YEAR_MONTH_PATTERN = re.compile(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])")
# The format of Java and the `date` command: Tue Mar 05 10:40:00 EST 2024.
_YEAR_AFTER_TIME_PATTERN = r"([a-z] {1,2}\d\d?) (\d\d:\d\d(?::\d\d)?(?: \S{1,6})?) (\d{4})$"
_JAPANESE_ERA_OFFSETS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_MINGUO_YEAR_OFFSET, _BUDDHIST_YEAR_OFFSET = 1911, -543
# In a numeric Thai date, a two-digit year from 40 (1997) is in the Buddhist era.
_BUDDHIST_CENTURY, _MIN_SHORT_BUDDHIST_YEAR = 2500, 40
_YEAR_SUFFIXES, _MONTH_SUFFIXES, _DAY_SUFFIXES = ("年", "년"), ("月", "월"), ("日", "일", "号", "號")
_ROMAN_MONTHS = "I II III IV V VI VII VIII IX X XI XII".split()
_ROMAN_MONTH_LANGUAGES = ("pl", "ru", "uk", "be", "bg", "cs", "sk", "hu", "ro", "sr", "hr", "lt", "lv", "et")
_ORDINAL_SUFFIXES = ("", "de", "del", "st", "nd", "rd", "th")


class DateFormat(IntEnum):
    """The format of a date. The last three are ambiguous or incomplete. The values are inputs of the date ranker."""

    YEAR_FIRST = 0
    NAMED_MONTH = 1
    NUMERIC = 2
    SHORT_YEAR = 3
    NO_YEAR = 4
    NO_DAY = 5


class DateMatch(NamedTuple):
    """A date found in a text, with its format and its character offsets."""

    timestamp: Timestamp
    format: DateFormat
    start: int = 0
    end: int = 0
    # For a numeric date with the year last: its separator, and whether the month is first. If the order is ambiguous,
    # `timestamp` is the day-first interpretation and `swapped_day` is the month-first one.
    separator: str = ""
    is_month_first: bool = False
    swapped_day: date | None = None


class DateScanner:
    """Parses dates by the conventions of one language and region."""

    def __init__(self, calendar: LocaleCalendar, language: str | None, region: str | None) -> None:
        self.calendar = calendar
        self.language = language
        self.region = region or ("cn" if language == "zh" else None)

    def parse_value(self, text: str) -> DateMatch | None:
        """Return the date in a field value such as a meta tag's, or None. `text` may be ISO 8601 or a Unix time."""
        text = text.strip()[:100]
        if match := _ISO_PATTERN.fullmatch(text):
            return _parse_iso_parts(match[1], match[2], match[3])
        if match := _COMPACT_ISO_PATTERN.fullmatch(text):
            time_of_day = ":".join(filter(None, match.group(4, 5, 6)))
            return _parse_iso_parts("-".join(match.group(1, 2, 3)), time_of_day, match[7]) or _parse_epoch(text)
        if match := _YEAR_MONTH_PATTERN.fullmatch(text):
            return DateMatch(Timestamp(date(int(match[1]), int(match[2]), 1)), DateFormat.NO_DAY)
        return _parse_epoch(text) or next(
            (date_match for date_match in self.find_dates(text) if date_match.format != DateFormat.NO_YEAR), None
        )

    def find_dates(self, text: str) -> list[DateMatch]:
        """Return all dates in `text`, in order."""
        if not text.isascii():
            text = text.translate(_ASCII_PUNCTUATION)
        if "年" in text:
            text = re.sub(_HAN_DATE_PATTERN, _convert_han_numerals, text.replace("元年", "1年"))
        if ":" in text and text[-4:].isdigit():
            text = re.sub(_YEAR_AFTER_TIME_PATTERN, r"\1 \3 \2", text)
        parts = _NUMBER_PATTERN.split(text)
        last_index = len(parts) - 1
        end_offsets = list(accumulate(map(len, parts)))
        parts += [""] * 4
        date_matches: list[DateMatch] = []
        index = 1
        while index < last_index:
            try:
                date_match = self._match_date(*parts[index - 1 : index + 6]) if len(parts[index]) <= 4 else None
            except ValueError:
                date_match = None
            if date_match is None:
                index += 2
                continue
            # In a result of `_match_date`, `start` is minus the length of a leading month name, and `end` is the count
            # of numbers consumed. Convert both to character offsets.
            start, end = end_offsets[index - 1] + date_match.start, end_offsets[index + 2 * date_match.end - 2]
            before = text[max(start - CONTEXT_CHARS, date_matches[-1].end if date_matches else 0) : max(start, 0)]
            date_matches.append(self._apply_context(date_match, before, text[end : end + CONTEXT_CHARS], start, end))
            index += 2 * date_match.end
        return date_matches

    def _apply_context(self, date_match: DateMatch, before: str, after: str, start: int, end: int) -> DateMatch:
        day, is_month_first, swapped_day = date_match.timestamp.day, date_match.is_month_first, date_match.swapped_day
        if swapped_day and (weekday := self.calendar.find_weekday(before, after)) is not None:
            if day.weekday() != weekday == swapped_day.weekday():
                day, is_month_first, swapped_day = swapped_day, True, None
            elif day.weekday() == weekday != swapped_day.weekday():
                swapped_day = None
        timestamp = (
            date_match.timestamp
            if date_match.format == DateFormat.NO_DAY
            else attach_time(day, before, after, self.region)
        )
        return DateMatch(timestamp, date_match.format, start, end, date_match.separator, is_month_first, swapped_day)

    def _match_date(
        self, prefix: str, first: str, gap: str, second: str, next_gap: str, third: str, suffix: str
    ) -> DateMatch | None:
        """Return the date that starts at the number `first`, or None. Raise ValueError if the day does not exist."""
        separator, next_separator = gap.strip(), next_gap.strip()
        if third and len(second) <= 2 and len(third) <= 4:
            if separator in _YEAR_SUFFIXES and next_separator in _MONTH_SUFFIXES:
                return _build_match(
                    self._resolve_era_year(prefix, first), int(second), int(third), DateFormat.YEAR_FIRST, 3
                )
            if len(first) == len(third) == 4 and gap == next_gap == "-" and suffix == ":":
                # The time follows without a space.
                third = third[:2]
            if separator == next_separator and separator in ("-", "/", ".", "–", "|", "·"):
                is_version = (
                    separator == "." and len(third) < 4 > len(first) and prefix.lower().endswith((".", "v", "version "))
                )
                is_doi = separator == "." and prefix == "/" and suffix == "."
                return None if is_version or is_doi else self._match_numeric(first, second, third, separator, suffix)
            if gap == "/" and next_gap in (" ", "-") and len(first) <= 2 and len(third) == 4:
                return self._match_numeric(first, second, third, gap, suffix)
            if len(first) == 4 and gap == " " and next_gap == "/":
                return _build_match(int(first), int(second), int(third), DateFormat.YEAR_FIRST, 3)
            if "tháng" in gap.lower() and len(third) == 4:
                return _build_match(int(third), int(second), int(first), DateFormat.NAMED_MONTH, 3)
        if len(first) > 2:
            return self._match_year_first(prefix, first, gap, second, next_gap) if len(first) == 4 else None

        if len(second) == 4 and (month := self._parse_roman_month(gap)):
            return _build_match(int(second), month, int(first), DateFormat.NAMED_MONTH, 2)
        if second and 2 < len(gap) < 36 and (month := self.calendar.parse_month(gap)):
            if len(second) == 4:
                return _build_match(int(second), month, int(first), DateFormat.NAMED_MONTH, 2)
            is_thai = self.language == "th" and not gap.isascii()
            is_spaced = is_thai or gap[-1] in " -'’"
            if len(second) == 2 and next_gap[:1] not in (":", ".", "h") and "," not in gap and is_spaced:
                year = _BUDDHIST_CENTURY + int(second) if is_thai else _expand_short_year(second)
                return _build_match(year, month, int(first), DateFormat.SHORT_YEAR, 2)
        if prefix and (month := self.calendar.parse_trailing_month(prefix[-16:])):
            start = -len(prefix[-16:].rstrip(" .").rpartition(" ")[2]) - 1
            if len(second) == 4 and gap.strip(" ,./-").lower() in _ORDINAL_SUFFIXES:
                return _build_match(int(second), month, int(first), DateFormat.NAMED_MONTH, 2, start)
            if len(second) == 2 and gap in (" '", ", '", " ’", ", ’"):
                return _build_match(_expand_short_year(second), month, int(first), DateFormat.SHORT_YEAR, 2, start)
            return _build_match(PLACEHOLDER_YEAR, month, int(first), DateFormat.NO_YEAR, 1, start)
        if separator in _MONTH_SUFFIXES and next_separator.startswith(_DAY_SUFFIXES):
            return _build_match(PLACEHOLDER_YEAR, int(first), int(second), DateFormat.NO_YEAR, 2)
        if len(gap) > 2 and prefix[-1:] != ":" and (month := self.calendar.parse_leading_month(gap[:24])):
            return _build_match(PLACEHOLDER_YEAR, month, int(first), DateFormat.NO_YEAR, 1)
        if (
            gap in ("-", "/")
            and len(second) == 2
            and next_gap == " "
            and suffix[:1] == ":"
            and self.language in ("zh", "ja")
        ):
            return _build_match(PLACEHOLDER_YEAR, int(first), int(second), DateFormat.NO_YEAR, 2)
        return None

    def _match_year_first(self, prefix: str, year: str, gap: str, day: str, suffix: str) -> DateMatch | None:
        """Match a date in Hungarian or Baltic order, or a year and month without a day."""
        if 0 < len(day) <= 2:
            if 2 < len(gap) < 24 and (month := self.calendar.parse_month(gap) or self._parse_roman_month(gap)):
                return _build_match(int(year), month, int(day), DateFormat.NAMED_MONTH, 2)
            if "gada" in gap and (month := self.calendar.parse_leading_month(suffix[:24])):
                return _build_match(int(year), month, int(day), DateFormat.NAMED_MONTH, 2)
            if gap.strip() in _YEAR_SUFFIXES and suffix.lstrip().startswith(_MONTH_SUFFIXES):
                return _build_match(int(year), int(day), 1, DateFormat.NO_DAY, 2)
        if (
            prefix
            and (month := self.calendar.parse_trailing_month(prefix[-20:].removesuffix(" de ")))
            and month < SOLAR_MONTH_OFFSET
        ):
            return _build_match(int(year), month, 1, DateFormat.NO_DAY, 1)
        return None

    def _parse_roman_month(self, gap: str) -> int | None:
        """Return the month if `gap` is a Roman numeral, as in 4.III.2021. A spaced V or X is usually volts or times."""
        numeral = gap.strip(" ./-")
        if numeral not in _ROMAN_MONTHS or not 2 < len(gap) < 10 or gap[0] == numeral[0] or gap[-1] == numeral[-1]:
            return None
        is_ambiguous = gap in (" I ", " V ", " X ") and self.language not in _ROMAN_MONTH_LANGUAGES
        return None if is_ambiguous else _ROMAN_MONTHS.index(numeral) + 1

    def _match_numeric(
        self, first_text: str, second_text: str, third_text: str, separator: str, suffix: str
    ) -> DateMatch | None:
        if (
            self.language != "fa"
            and len(longest := max(first_text, third_text, key=len)) == 4
            and int(longest) < MIN_YEAR
        ):
            # Months of the lunar Hijri calendar start with a moon sighting, so no formula converts its dates.
            return None
        if len(third_text) <= 2 and (len(first_text) == 4 or (len(first_text) == 3 and self.language == "zh")):
            return _build_match(
                self._resolve_era_year("", first_text), int(second_text), int(third_text), DateFormat.YEAR_FIRST, 3
            )
        if len(first_text) > 2 or len(third_text) in (1, 3) or (len(third_text) == 2 and suffix == separator):
            return None
        if len(third_text) == 2 and len(first_text) == 2 and self.language in ("zh", "ja", "ko", "hu", "sv", "lt"):
            return _build_match(
                _expand_short_year(first_text), int(second_text), int(third_text), DateFormat.SHORT_YEAR, 3
            )
        year, date_format = (
            (int(third_text), DateFormat.NUMERIC)
            if len(third_text) == 4
            else (_expand_short_year(third_text), DateFormat.SHORT_YEAR)
        )
        if self.language == "th" and _MIN_SHORT_BUDDHIST_YEAR <= int(third_text) < 100:
            year = _BUDDHIST_CENTURY + int(third_text)
        first_value, second_value = int(first_text), int(second_text)
        is_month_first = second_value > 12
        date_match = _build_match(
            year, *((first_value, second_value) if is_month_first else (second_value, first_value)), date_format, 3
        )
        is_ambiguous = (
            first_value != second_value
            and max(first_value, second_value) <= 12
            and date_match.timestamp.day.year == year
        )
        swapped_day = date(year, first_value, second_value) if is_ambiguous else None
        return date_match._replace(
            separator=separator if first_value != second_value else "",
            is_month_first=is_month_first,
            swapped_day=swapped_day,
        )

    def _resolve_era_year(self, prefix: str, year: str) -> int:
        if len(year) == 4:
            return int(year)
        if era_offset := _JAPANESE_ERA_OFFSETS.get(prefix.rstrip()[-2:]):
            return era_offset + int(year)
        is_minguo = len(year) == 3 or prefix.rstrip().endswith(("民國", "民国"))
        return _MINGUO_YEAR_OFFSET + int(year) if is_minguo else _expand_short_year(year)


def _build_match(
    year: int, month: int, day: int, date_format: DateFormat, number_count: int, start: int = 0
) -> DateMatch:
    if month > SOLAR_MONTH_OFFSET or 1350 <= year <= 1420:
        if not 1300 <= year <= 1470:
            raise ValueError(f"Solar Hijri year must be from 1300 to 1470, got {year}")
        return DateMatch(
            Timestamp(convert_solar_hijri(year, month % SOLAR_MONTH_OFFSET, day)), date_format, start, number_count
        )
    if 2500 <= year <= 2640:
        year += _BUDDHIST_YEAR_OFFSET
    if date_format != DateFormat.NO_YEAR and not MIN_YEAR <= year <= MAX_YEAR:
        raise ValueError(f"year must be from {MIN_YEAR} to {MAX_YEAR}, got {year}")
    return DateMatch(Timestamp(date(year, month, day)), date_format, start, number_count)


def _expand_short_year(digits: str) -> int:
    # Few web pages are dated before 1980.
    return int(digits) + (1900 if int(digits) >= 80 else 2000)


def _parse_iso_parts(day: str, time_of_day: str | None, zone: str | None) -> DateMatch | None:
    try:
        if day.startswith("20"):
            parsed_day = date.fromisoformat(day)
        else:
            parsed_day = _build_match(int(day[:4]), int(day[5:7]), int(day[8:]), DateFormat.YEAR_FIRST, 3).timestamp.day
    except ValueError:
        return None
    # Default values that software writes for a missing date.
    if day in ("1970-01-01", "1969-12-31", "1900-01-01", "1899-12-30"):
        return None
    if time_of_day and time_of_day[:2] < "24" and time_of_day[3] < "6" and time_of_day[6:7] < "6":
        offset = None
        if zone:
            offset = 0 if zone == "Z" else int(zone[:3]) * 60 + int(zone[0] + zone[-2:])
        return DateMatch(
            Timestamp(parsed_day, time_of_day, offset if abs(offset or 0) <= 14 * 60 else None), DateFormat.YEAR_FIRST
        )
    return DateMatch(Timestamp(parsed_day), DateFormat.YEAR_FIRST)


def _parse_epoch(text: str) -> DateMatch | None:
    match = _EPOCH_PATTERN.fullmatch(text)
    return DateMatch(convert_epoch(int(match[1])), DateFormat.YEAR_FIRST) if match else None


def _convert_han_numerals(match: re.Match[str]) -> str:
    """Return `match` with ASCII digits: 二〇二四年十二月三日 becomes 2024年12月3日."""
    text = re.sub("(?:^|(?<=[年月]))十", "一十", match[0])
    return re.sub("十(?=[年月日])", "〇", text).replace("十", "").translate(_HAN_DIGITS)
