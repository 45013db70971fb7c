"""Chart geometry, which the templates render as SVG."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

# More bars would be too narrow on a phone, and fewer too wide on a desktop.
_MAX_BAR_COUNT, _MIN_BAR_COUNT = 45, 14
# The time unit is chosen to cover this share of the total, so that outlier dates do not force a coarse unit.
_MIN_COVERAGE = 0.9


class _TimeUnit(NamedTuple):
    name: str
    get_index: Callable[[date], int]
    format_label: Callable[[int], str]


def format_day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


_TIME_UNITS = (
    _TimeUnit("day", date.toordinal, lambda index: format_day(date.fromordinal(index))),
    _TimeUnit(
        "week", lambda day: (day.toordinal() - 1) // 7, lambda index: format_day(date.min + timedelta(weeks=index))
    ),
    _TimeUnit(
        "month",
        lambda day: day.year * 12 + day.month - 1,
        lambda index: f"{date(index // 12, index % 12 + 1, 1):%b %Y}",
    ),
    _TimeUnit("year", lambda day: day.year, str),
)


class Timeline(NamedTuple):
    unit: str
    # (label, count) for each bar.
    bars: list[tuple[str, int]]
    max_count: int
    # Total count before the first bar.
    earlier_count: int


def build_timeline(counts_by_day: Mapping[date, int]) -> Timeline:
    """Return bars up to the last day in `counts_by_day`.

    The unit is the finest one in which `_MAX_BAR_COUNT` bars cover `_MIN_COVERAGE` of the total.
    """
    days = sorted(counts_by_day, reverse=True)
    total = sum(counts_by_day.values())
    cumulative_counts = accumulate(counts_by_day[day] for day in days)
    start_day = next(day for day, count in zip(days, cumulative_counts, strict=True) if count >= _MIN_COVERAGE * total)
    unit = next(
        (
            candidate
            for candidate in _TIME_UNITS
            if candidate.get_index(days[0]) - candidate.get_index(start_day) < _MAX_BAR_COUNT
        ),
        _TIME_UNITS[-1],
    )
    counts: Counter[int] = Counter()
    for day, count in counts_by_day.items():
        counts[unit.get_index(day)] += count
    last_index = max(counts)
    first_index = min(
        last_index - _MIN_BAR_COUNT + 1, *(index for index in counts if index > last_index - _MAX_BAR_COUNT)
    )
    bars = [
        (unit.format_label(index), counts[index])
        for index in range(max(first_index, unit.get_index(date.min)), last_index + 1)
    ]
    visible_counts = [count for _, count in bars]
    return Timeline(unit.name, bars, max(visible_counts), total - sum(visible_counts))


def format_curve_points(points: Sequence[tuple[int, int]]) -> str:
    """Return the increasing `points`, prefixed with the origin, as an SVG point list scaled to 100 by 100."""
    width, height = (max(value, 1) for value in points[-1])
    return " ".join(f"{100 * x / width:.1f},{100 - 100 * y / height:.1f}" for x, y in [(0, 0), *points])
