"""Tests for recrawl intervals."""

import pytest

from _byline.crawler.config import SiteConfig
from _byline.crawler.policy.recrawl import (
    DAY,
    HOUR,
    MINUTE,
    VisitHistory,
    compute_failure_interval,
    schedule_after_visit,
)

DEFAULT_SITE_CONFIG = SiteConfig()
NOW = 1_800_000_000.0


def simulate_intervals(kind, changes, *, modified_at=None, site=DEFAULT_SITE_CONFIG):
    history, now, intervals = VisitHistory(), NOW, []
    for changed in changes:
        history = schedule_after_visit(kind, history, now, changed=changed, modified_at=modified_at, site=site)
        now += history.interval
        intervals.append(history.interval)
    return intervals


def test_recrawl_interval_depends_on_kind_and_age():
    assert all(
        2 * MINUTE <= interval <= HOUR for interval in simulate_intervals("home_page", [True] * 9 + [False] * 40)
    )
    recent_intervals = simulate_intervals("article", [False] * 40, modified_at=NOW - 600)
    assert MINUTE * 30 <= recent_intervals[0] <= 3 * HOUR
    assert recent_intervals == sorted(recent_intervals)
    assert recent_intervals[-1] == simulate_intervals("article", [False], modified_at=NOW - 900 * DAY)[0] == 180 * DAY


def test_changing_page_gets_shorter_interval():
    for kind in ("article", "section"):
        assert simulate_intervals(kind, [True] * 6)[-1] < simulate_intervals(kind, [False] * 6)[-1] / 10


def test_site_config_overrides_interval_bounds():
    assert set(simulate_intervals("home_page", [True] * 3, site=SiteConfig(recrawl_min=DAY))) == {DAY}
    assert set(simulate_intervals("article", [False] * 3, site=SiteConfig(recrawl_max=5))) == {5}


@pytest.mark.parametrize(
    ("kind", "unavailable_seconds", "expected"),
    [("article", 0, HOUR), ("article", 10 * DAY, 20 * DAY), ("home_page", 10 * DAY, HOUR)],
)
def test_failure_interval_grows_with_outage_except_for_hubs(kind, unavailable_seconds, expected):
    assert (
        compute_failure_interval(kind, unavailable_seconds, initial_interval=HOUR, site=DEFAULT_SITE_CONFIG) == expected
    )
