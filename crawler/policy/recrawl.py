"""Recrawl intervals, as pure functions of the visit history and the time. benchmarks/month.py measures them."""

from typing import NamedTuple

from _byline.crawler.config import SiteConfig

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0


class RecrawlIntervals(NamedTuple):
    """The bounds and the initial value of a recrawl interval, in seconds."""

    minimum: float
    initial: float
    maximum: float


# A hub is visited for its links, and counts as changed when it links to a new URL. Any other kind is an article.
HUB_INTERVALS = {
    "home_page": RecrawlIntervals(5 * MINUTE, 10 * MINUTE, HOUR),
    "feed": RecrawlIntervals(5 * MINUTE, 10 * MINUTE, HOUR),
    "sitemap": RecrawlIntervals(10 * MINUTE, 30 * MINUTE, 30 * DAY),
    "section": RecrawlIntervals(10 * MINUTE, 50 * MINUTE, 2 * DAY),
    "listing": RecrawlIntervals(HOUR, DAY, 90 * DAY),
}
ARTICLE_INTERVALS = RecrawlIntervals(HOUR, DAY, 180 * DAY)
# With these factors a hub's interval converges to where about one visit in four finds a new URL.
_CHANGED_FACTOR, _UNCHANGED_FACTOR = 0.5, 1.25
# Edits become rarer as an article ages, so its interval is this fraction of the time since its last change.
_UNCHANGED_AGE_RATIO = 0.5
# A link that has never worked is checked again for this long, in case its site had a fault at the first visit.
DEAD_LINK_SECONDS = 3 * DAY


class VisitHistory(NamedTuple):
    """The recrawl state of a URL. All fields are None before its first visit."""

    visited_at: float | None = None
    changed_at: float | None = None
    interval: float | None = None


def schedule_after_visit(
    kind: str, history: VisitHistory, now: float, *, changed: bool, modified_at: float | None = None, site: SiteConfig
) -> VisitHistory:
    """Return the new history of a URL after a successful visit at `now`.

    `modified_at` is the modification or publication time that the page declares.
    """
    if kind in HUB_INTERVALS:
        intervals = HUB_INTERVALS[kind]
        is_first = history.visited_at is None or history.interval is None
        interval = (
            intervals.initial
            if is_first
            else (history.interval or 0.0) * (_CHANGED_FACTOR if changed else _UNCHANGED_FACTOR)
        )
        return VisitHistory(now, now if changed else history.changed_at, _clamp_interval(interval, intervals, site))
    if history.visited_at is None or history.changed_at is None:
        changed_at = (
            now - ARTICLE_INTERVALS.initial / _UNCHANGED_AGE_RATIO if modified_at is None else min(modified_at, now)
        )
    elif changed:
        # The change happened at an unknown time since the last visit. Changes occur in bursts, so assume a recent one.
        changed_at = now - min((now - history.visited_at) / 2, (now - history.changed_at) / 4)
    else:
        changed_at = history.changed_at
    return VisitHistory(
        now, changed_at, _clamp_interval((now - changed_at) * _UNCHANGED_AGE_RATIO, ARTICLE_INTERVALS, site)
    )


def compute_failure_interval(
    kind: str | None, unavailable_seconds: float, *, initial_interval: float, site: SiteConfig
) -> float:
    """Return the interval after a visit that stored nothing. A hub keeps its bounds, to detect the site's recovery.

    The interval is twice the time since the first such visit, so a recovery is noticed within a multiple of the
    outage, however old the page is.
    """
    intervals = HUB_INTERVALS.get(kind or "", ARTICLE_INTERVALS)
    return _clamp_interval(max(2 * unavailable_seconds, initial_interval), intervals, site)


def _clamp_interval(interval: float, intervals: RecrawlIntervals, site: SiteConfig) -> float:
    """Clamp `interval` to `intervals`, then to the bounds configured for `site`, which take precedence."""
    interval = min(max(interval, intervals.minimum), intervals.maximum)
    if site.recrawl_min is not None:
        interval = max(interval, site.recrawl_min)
    return interval if site.recrawl_max is None else min(interval, site.recrawl_max)
