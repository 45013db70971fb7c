"""Tests for Retry-After parsing, backoff and host suspension."""

from types import SimpleNamespace

import pytest

from _byline.crawler.config import Config
from _byline.crawler.policy.recrawl import (
    DAY,
)
from _byline.crawler.policy.robots import RobotsCache
from _byline.crawler.policy.throttle import FetchFailure, ThrottlePolicy
from _byline.crawler.protocol.headers import parse_retry_after

NOW = 1_800_000_000.0


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("120", 120), (" 1.5", 1.5), ("Wed, 21 Oct 2015 07:28:30 GMT", 30), ("Wed, 21 Oct 2015 07:00:00 GMT", 0)]
    + [(invalid, 0) for invalid in (None, "", "-1", "soon", "nan", "²")]
    + [("9" * 400, 7 * DAY)],
)
def test_retry_after_is_parsed_to_bounded_seconds(value, seconds):
    assert parse_retry_after(value, "Wed, 21 Oct 2015 07:28:00 GMT") == seconds


def test_failing_host_is_throttled_then_suspended():
    cache = RobotsCache(None, obey=False, refresh=False)
    policy = ThrottlePolicy(config=Config(), robots=cache, default_delay=1, max_slots=8, retry_wait=3)
    lease = SimpleNamespace(
        request_url="http://a.example/", consecutive_failures=0, attempts=0, failing_since=None, acquired_at=NOW
    )
    updates = []
    while not updates or not updates[-1].suspension_seconds:
        update = policy.compute_failure_update(lease, FetchFailure("HTTP 500", is_transient=True, is_overload=True))
        updates.append(update)
        lease.consecutive_failures, lease.failing_since = update.consecutive_failures, update.failing_since
        lease.acquired_at += update.delay_seconds
    assert [update.delay_seconds for update in updates[:3]] == [2, 4, 4]
    assert 60 <= lease.acquired_at - NOW <= 70
    assert (
        policy.compute_success_update(lease).delay_seconds,
        policy.compute_failure_update(lease, FetchFailure("HTTP 404")).delay_seconds,
    ) == (1, 1)


@pytest.mark.parametrize(("seed", "error"), [(False, None), (True, "HTTP 404")])
def test_404_is_host_error_only_for_seed(seed, error):
    cache = RobotsCache(None, obey=False, refresh=False)
    policy = ThrottlePolicy(config=Config(), robots=cache, default_delay=1, max_slots=8, retry_wait=3)
    lease = SimpleNamespace(request_url="http://a.example/", seed=seed)
    assert policy.compute_failure_update(lease, FetchFailure("HTTP 404", is_gone=True)).error == error
