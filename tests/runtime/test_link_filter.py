"""Tests for the link filter."""

from datetime import UTC, datetime

import pytest

from _byline.crawler.runtime.link_filter import parse_unix_time


@pytest.mark.parametrize("date", ["2026", "2026-01", "2026-01-01", "2026-01-01T00:00", "2026-01-01T02:00:00+02:00"])
def test_parse_unix_time_accepts_any_precision(date):
    assert parse_unix_time(date) == datetime(2026, 1, 1, tzinfo=UTC).timestamp()
