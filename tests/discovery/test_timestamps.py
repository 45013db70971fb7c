from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.discovery.timestamps import parse_timestamp


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fri, 01 May 2026 3:00 PM EST", "2026-05-01T15:00:00-05:00"),
        ("Fri, 01 May 2026 10:00:00 +02", "2026-05-01T10:00:00+02:00"),
        ("Fri, 01 May 2026 10:00:00 +02:00", "2026-05-01T10:00:00+02:00"),
        ("Fri, 01 May 2026 10:00:00 GMT+0800", "2026-05-01T10:00:00+08:00"),
        ("Fri, 01 May 26 10:00 -0500", "2026-05-01T10:00:00-05:00"),
        ("Fri May 01 10:00:00 +0000 2026", "2026-05-01T10:00:00+00:00"),
        ("Fr, 01 Mai 2026 10:00:00 CEST", "2026-05-01T10:00:00+02:00"),
        ("2026-05-01 10:00:00 UTC", "2026-05-01T10:00:00+00:00"),
        ("2026-05-01+02:00", "2026-05-01"),
        ("2026-05", "2026-05"),
        ("2026", "2026"),
        ("05/01/2026", None),
        ("2026-13-01", None),
        ("Thu, 01 Jan 1970 00:00:00 GMT", None),
    ],
)
def test_parse_timestamp_keeps_offset_and_precision(text, expected):
    timestamp = parse_timestamp(text)
    assert (timestamp and timestamp.iso) == expected


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.datetimes(datetime(1995, 1, 1), datetime(2030, 1, 1)), st.integers(-48, 56))
def test_parse_timestamp_inverts_standard_formats(local_time, quarter_hours):
    value = local_time.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarter_hours)))
    for text in (format_datetime(value), value.isoformat(), str(value)):
        assert parse_timestamp(text) == (value, value.isoformat())
