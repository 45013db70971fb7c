"""The `Timestamp` record, and parsing of the time of day and the time zone next to a date."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple


class Timestamp(NamedTuple):
    """A date with an optional time of day and UTC offset."""

    day: date
    # "09:30" or "09:30:15".
    time_of_day: str = ""
    # Positive east of UTC.
    offset_minutes: int | None = None

    def isoformat(self) -> str:
        """Return the timestamp in ISO 8601, with the precision of the source text."""
        if not self.time_of_day:
            return self.day.isoformat()
        if self.offset_minutes is None:
            return f"{self.day}T{self.time_of_day}"
        hours, minutes = divmod(abs(self.offset_minutes), 60)
        return f"{self.day}T{self.time_of_day}{'-' if self.offset_minutes < 0 else '+'}{hours:02}:{minutes:02}"

    def to_local_datetime(self) -> datetime:
        """Return the local time as a naive datetime."""
        return datetime.combine(self.day, time.fromisoformat(self.time_of_day or "00:00"))

    def to_utc_datetime(self) -> datetime:
        """Return the UTC time as a naive datetime. A missing offset counts as zero."""
        return self.to_local_datetime() - timedelta(minutes=self.offset_minutes or 0)

    def convert_to_offset(self, offset_minutes: int) -> Timestamp:
        """Return the same instant at `offset_minutes`."""
        converted = self.to_utc_datetime() + timedelta(minutes=offset_minutes)
        return Timestamp(converted.date(), converted.time().isoformat()[: len(self.time_of_day)], offset_minutes)


def infer_utc_offset(local: Timestamp, utc: Timestamp) -> int | None:
    """Return the offset in minutes at which `local` is the same instant as `utc`, or None if no zone has it."""
    minutes = (local.to_local_datetime().replace(second=0) - utc.to_local_datetime().replace(second=0)) // timedelta(
        minutes=1
    )
    # Nepal (+05:45) is the only country whose offset is not a multiple of 30 minutes.
    return minutes if (minutes % 30 == 0 or minutes == 345) and -11 * 60 <= minutes <= 13 * 60 else None


def convert_epoch(seconds: int) -> Timestamp:
    """Return the UTC timestamp of the Unix time `seconds`."""
    utc_datetime = datetime.fromtimestamp(seconds, UTC)
    return Timestamp(utc_datetime.date(), utc_datetime.time().isoformat(), 0)


_ZONE_OFFSET_HOURS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "EST CDT", -4: "EDT", -3: "ADT BRT",
        0: "Z UTC GMT WET", 1: "CET MEZ BST WEST WAT", 2: "CEST MESZ EET SAST CAT", 3: "EEST MSK МСК TSİ EAT",
        5: "PKT", 7: "WIB ICT", 8: "SGT HKT PHT MYT AWST WITA", 9: "JST KST WIT", 9.5: "ACST", 10: "AEST",
        10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
# Abbreviations that denote several zones, by the site's region. "" is the default.
_AMBIGUOUS_ZONES: dict[str, dict[str, float]] = {"CST": {"cn": 8, "tw": 8, "": -6}, "IST": {"ie": 1, "il": 2, "": 5.5}}
_DST_ZONES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}

_CJK_PM_MARKERS = "下午|晚上|午後|오후"
_TIME_PATTERN = (
    rf"(?i)(?:({_CJK_PM_MARKERS}|上午|凌晨|午前|오전) ?)?(?<![\d:.])(\d\d?)"
    r"(?:(?:[:：h時时点시]|\.(?=\d\d(?![\d./-])))\s?(\d\d|\d(?=[分분]))(?!\d)"
    r"[分분]?(?::(\d\d)(?:[.,]\d{1,9})?)?|(?= ?[ap]\.?m\b))"
    r"(?: ?([ap]\.? ?m\b\.?|[صم]\b|مساء|صباح|[πμ]\.?μ\b\.?))?(?: Uhr| hs?\b\.?)?"
    r"(?: ?\(?([^\W\d_]{1,4})\b)?(?: ?([+−-])(\d\d?)(?::?(\d\d))?(?![\d:]))?"
)
# Maximum length of a connector such as "at", "um" or "г. в" between a date and its time.
MAX_CONNECTOR_CHARS = 14


def attach_time(day: date, before: str, after: str, region: str | None) -> Timestamp:
    """Return `day` with the time at the start of `after`, else at the end of `before`, else without a time."""
    match = re.search(_TIME_PATTERN, after) if any(map(str.isdigit, after[: MAX_CONNECTOR_CHARS + 4])) else None
    if not match or not _is_connector(after[: match.start()]):
        match = re.search(_TIME_PATTERN, before) if ":" in before else None
        if not match or not _is_connector(before[match.end() :]):
            return Timestamp(day)
    meridiem_prefix, hour_text, minute, second, meridiem_suffix, zone, sign, zone_hours, zone_minutes = match.groups()
    hour = int(hour_text)
    if (meridiem := meridiem_prefix or meridiem_suffix) and hour <= 12:
        is_pm = meridiem in _CJK_PM_MARKERS or meridiem[0] in "pPمμ"
        hour = hour % 12 + 12 * is_pm
    if hour > 23 or int(minute or 0) > 59 or int(second or 0) > 59:
        return Timestamp(day)
    timestamp = Timestamp(day, f"{hour:02}:{int(minute or 0):02}" + (f":{int(second):02}" if second else ""))
    # Without seconds or a zone name, "10:00-11:30" is a time range, not an offset.
    if sign and (zone in ("GMT", "UTC") or (not zone and (second or sign == "+" or after[:1] == "T"))):
        offset = int(zone_hours) * 60 + int(zone_minutes or 0)
        return timestamp._replace(offset_minutes=offset if sign == "+" else -offset) if offset <= 14 * 60 else timestamp
    return timestamp._replace(offset_minutes=_get_zone_offset(zone, timestamp, region)) if zone else timestamp


def _is_connector(gap: str) -> bool:
    return (
        len(gap) <= MAX_CONNECTOR_CHARS
        and not any(map(str.isdigit, gap))
        and all(_is_connector_word(word) for word in gap.split())
    )


def _is_connector_word(word: str) -> bool:
    # A long capitalized word other than a weekday starts another phrase, such as "Listen 4:31".
    return len(word) < 5 or not word[0].isupper() or word.rstrip(",").endswith(("day", "tag"))


def _get_zone_offset(name: str, timestamp: Timestamp, region: str | None) -> int | None:
    if name in _DST_ZONES:
        # Imported lazily: the import takes 6 ms and few pages need it.
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            offset = ZoneInfo(f"America/{_DST_ZONES[name]}").utcoffset(timestamp.to_local_datetime())
        except ZoneInfoNotFoundError:
            return None
        return offset // timedelta(minutes=1) if offset else None
    hours_by_region = _AMBIGUOUS_ZONES.get(name)
    hours = hours_by_region.get(region or "", hours_by_region[""]) if hours_by_region else _ZONE_OFFSET_HOURS.get(name)
    return None if hours is None else round(hours * 60)
