"""Month and weekday names by language, and conversion from the Solar Hijri calendar."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path

import orjson

from _byline.extract.inference.models import ModelSet

CALENDAR_FILE = "calendar.json"
ANY_LANGUAGE = "*"
# Added to a month number to mark it as a month of the Solar Hijri calendar.
SOLAR_MONTH_OFFSET = 100

_SOLAR_MONTHS = "فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند"
# Words between a day, month and year: ordinal suffixes, prepositions, and words for "year" and "month".
_FILLER_WORDS = frozenset("st nd rd th er o e a d de del di do of the m го ог من عام سنة ماه ב พศ".split())
# The Thai abbreviations of the Buddhist and the Christian era, folded. Their letters also occur in months.
_THAI_ERAS = (" พ ศ", " ค ศ")
_SEPARATOR_PATTERN = re.compile(r"[\s.,،/\\|()'’«»°·\-–\u200b\u200e\u200f]+")
_LETTER_VARIANTS = str.maketrans("ıیکςـ", "iيكσ ")


def fold_date_text(text: str) -> str:
    """Return `text` in lowercase, without diacritics and punctuation."""
    folded = text.lower()
    if not folded.isascii():
        letters = unicodedata.normalize("NFKD", folded).translate(_LETTER_VARIANTS)
        folded = "".join([letter for letter in letters if not unicodedata.combining(letter)])
    return _SEPARATOR_PATTERN.sub(" ", folded).strip()


class LocaleCalendar:
    """The month and weekday names of one language. English names are always included."""

    def __init__(self, months: dict[str, int], weekdays: dict[str, int], month_first_regions: set[str]) -> None:
        self._months = months
        self._weekdays = weekdays
        # The countries in which this language uses the order 12/31/2024.
        self.month_first_regions = month_first_regions
        # Cached, because nearly all dates have the same few strings between their numbers.
        self.parse_month = lru_cache(maxsize=1024)(self._parse_month)
        self.parse_trailing_month = lru_cache(maxsize=1024)(self._parse_trailing_month)
        self.parse_leading_month = lru_cache(maxsize=1024)(self._parse_leading_month)

    def _parse_month(self, text: str) -> int | None:
        """Return the month number if `text` is only a month name. Arabic sites may give two names of one month."""
        folded = fold_date_text(text)
        folded = folded[: -len(_THAI_ERAS[0])] if folded.endswith(_THAI_ERAS) else folded
        words = [word for word in folded.split() if word not in _FILLER_WORDS]
        month = self._match_leading_month(words)
        if len(words) == 1 or (month and not text.isascii() and self._match_trailing_month(words) == month):
            return month
        return None

    def _parse_trailing_month(self, text: str) -> int | None:
        return self._match_trailing_month(fold_date_text(text).removesuffix(" the").split())

    def _parse_leading_month(self, text: str) -> int | None:
        return self._match_leading_month(
            [word for word in fold_date_text(text).split()[:4] if word not in _FILLER_WORDS]
        )

    def _match_leading_month(self, words: list[str]) -> int | None:
        # Hebrew prefixes the month name with the preposition "in".
        return self._months.get(" ".join(words[:2])) or self._months.get("".join(words[:1]).removeprefix("ב"))

    def _match_trailing_month(self, words: list[str]) -> int | None:
        return self._months.get(" ".join(words[-2:])) or self._months.get("".join(words[-1:]))

    def find_weekday(self, before: str, after: str) -> int | None:
        """Return the weekday (Monday is 0) named at the end of `before` or the start of `after`, or None."""
        leading = [word for word in fold_date_text(before).split() if word not in ("den", "der", "the", "le", "dnia")]
        trailing = fold_date_text(after).split()[:2]
        names = [
            " ".join(leading[-2:]),
            *leading[-1:],
            # An abbreviation may be an ordinary word, so it counts only if nothing follows it.
            *[word for word in trailing[:1] if len(word) > 3 or not word.isascii() or len(trailing) == 1],
        ]
        return next((self._weekdays[name] for name in names if name in self._weekdays), None)


def get_calendar(language: str | None, models: ModelSet) -> LocaleCalendar:
    """Return the calendar for the ISO 639-1 code `language`, or the English one if it is None."""
    return models.load_file(CALENDAR_FILE, _CalendarTable).get_calendar(language or "en")


class _CalendarTable:
    def __init__(self, path: Path) -> None:
        self._table = orjson.loads(path.read_bytes())
        self._calendars: dict[str, LocaleCalendar] = {}

    def get_calendar(self, language: str) -> LocaleCalendar:
        if language not in self._calendars:
            months, weekdays = self._table["months"], self._table["weekdays"]
            solar_months = {
                fold_date_text(name): SOLAR_MONTH_OFFSET + number
                for number, name in enumerate(_SOLAR_MONTHS.split(), 1)
            }
            self._calendars[language] = LocaleCalendar(
                months[ANY_LANGUAGE] | solar_months | months["en"] | months.get(language, {}),
                weekdays["en"] | weekdays.get(language, {}),
                {locale[-2:] for locale in self._table["month_first"] if locale.startswith(f"{language}-")},
            )
        return self._calendars[language]


def convert_solar_hijri(year: int, month: int, day: int) -> date:
    """Return the Gregorian date of a Solar Hijri date. The 33-year cycle used is exact from 1799 to 2256."""
    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)):
        raise ValueError(f"Invalid Solar Hijri date: year={year}, month={month}, day={day}")
    days_before_year = 365 * (year - 1) + (8 * year + 21) // 33
    days_before_month = 30 * (month - 1) + min(month - 1, 6)
    return date(622, 3, 21) + timedelta(days_before_year + days_before_month + day - 1)
