from datetime import UTC, datetime

import pytest

from _byline.crawler.dates import parse_datetime
from _byline.crawler.errors import CrawlerError

NOW = datetime(2027, 1, 14, 10, tzinfo=UTC)
JANUARY_FOURTH_FORMATS = (
    "2027-01-04|2027-1-4|2027/01/04|2027.01.04|20270104|4.1.2027|04.01.2027|4 Jan 2027|4th of January, 2027|"
    "Jan. 4, 2027|Monday, 4 JANUARY 2027|04-Jan-2027|4. Januar 2027|4 de enero de 2027|"
    "2027年1月4日| ２０２７-０１-０４ "
).split("|")


@pytest.mark.parametrize("text", JANUARY_FOURTH_FORMATS)
def test_parse_datetime_accepts_day_formats(text):
    assert parse_datetime(text) == datetime(2027, 1, 4, tzinfo=UTC)
    assert parse_datetime(text, end=True) == datetime(2027, 1, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected_start", "expected_end"),
    [
        ("2024", "2024-01-01", "2025-01-01"),
        ("2026-12", "2026-12-01", "2027-01-01"),
        ("Feb 2024", "2024-02-01", "2024-03-01"),
        ("13/01/2027", "2027-01-13", "2027-01-14"),
        ("1/13/2027", "2027-01-13", "2027-01-14"),
        ("Yesterday", "2027-01-13", "2027-01-14"),
        ("7d", "2027-01-07T10:00", None),
        ("2 weeks ago", "2026-12-31T10:00", None),
        ("last week", "2027-01-07T10:00", None),
        ("an hour ago", "2027-01-14T09:00", None),
        ("30s", "2027-01-14T09:59:30", None),
        ("2027-01-04 9:30 pm", "2027-01-04T21:30", None),
        ("2027-01-04T09:30:00.123456Z", "2027-01-04T09:30:00.123456", None),
        ("2027-01-04T09:30:00,123456789+00:00", "2027-01-04T09:30:00.123456", None),
        ("2027-01-04T09:30-05:00", "2027-01-04T14:30", None),
        ("Mon, 04 Jan 2027 09:30:00 +0100", "2027-01-04T08:30", None),
        ("Mon Jan  4 09:30:00 UTC 2027", "2027-01-04T09:30", None),
        ("20270104T093000Z", "2027-01-04T09:30", None),
        ("1799055000", "2027-01-04T09:30", None),
    ],
)
def test_parse_datetime_returns_period_bounds(text, expected_start, expected_end):
    assert parse_datetime(text, now=NOW) == datetime.fromisoformat(expected_start).replace(tzinfo=UTC)
    assert parse_datetime(text, now=NOW, end=True) == datetime.fromisoformat(expected_end or expected_start).replace(
        tzinfo=UTC
    )


def test_parse_datetime_rejects_ambiguous_date():
    with pytest.raises(CrawlerError, match="2027-02-01 or 2027-01-02"):
        parse_datetime("01/02/2027")


@pytest.mark.parametrize("text", ["", "soon", "2027-02-30", "2027-13", "4 Ju 2027", "5m", "1/2/27", "999999y", "9:30"])
def test_parse_datetime_rejects_invalid_input(text):
    with pytest.raises(CrawlerError, match="is not a date"):
        parse_datetime(text)
