"""Parsing of dates, times and time zones in many languages."""

from datetime import date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract.inference.models import get_default_models
from _byline.extract.metadata.dates.calendar import convert_solar_hijri, get_calendar
from _byline.extract.metadata.dates.disambiguation import format_date_match
from _byline.extract.metadata.dates.scanner import DateScanner

property_settings = settings(derandomize=True, max_examples=200, deadline=None)
days = st.dates(date(1991, 1, 1), date(2060, 12, 31))


def parse_date(text, language="en", region=None):
    scanner = DateScanner(get_calendar(language, get_default_models()), language, region)
    date_match = scanner.parse_value(text)
    return date_match and format_date_match(date_match, scanner)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "October 17, 2023"), ("en", "Oct. 17th 2023"), ("en", "the 17th of October, 2023"),
        ("en", "17-OCT-2023"), ("en", "17 Oct '23"), ("en", "17Oct2023"), ("en", "20231017"),
        ("en", "2023 Oct 17"), ("de", "Dienstag, den 17. Oktober 2023"), ("de", "17.10.23"),
        ("de", "17. 10. 2023"), ("fr", "le 17 oct. 2023"), ("es", "17 de octubre del 2023"),
        ("es", "octubre 17, 2023"), ("es", "Octubre 17 de 2023"), ("pt", "17 de out. de 2023"),
        ("pt", "17/out/2023"), ("it", "17 ottobre 2023"), ("ca", "17 d’octubre de 2023"), ("nl", "17 okt 2023"),
        ("sv", "17 oktober 2023"), ("da", "17. okt. 2023"), ("no", "17. oktober 2023"),
        ("fi", "17. lokakuuta 2023"), ("is", "17. október 2023"), ("pl", "17 października 2023 r."),
        ("pl", "17 pazdziernika 2023"), ("pl", "17 paź 2023"), ("cs", "17. října 2023"),
        ("hr", "17. listopada 2023."), ("hu", "2023. október 17."), ("lt", "2023 m. spalio 17 d."),
        ("lv", "2023. gada 17. oktobris"), ("ro", "17 octombrie 2023"), ("ru", "17 октября 2023 г."),
        ("ru", "17 окт. 2023"), ("uk", "17 жовтня 2023 року"), ("el", "17 ΟΚΤΩΒΡΙΟΥ 2023"),
        ("tr", "17 EKİM 2023 Salı"), ("ar", "١٧ أكتوبر ٢٠٢٣"), ("ar", "17 اكتوبر، 2023"),
        ("ar", "17 تشرين الأول/أكتوبر 2023"), ("ar", "١٧\u200f/١٠\u200f/٢٠٢٣"),
        ("ar", "2 ربيع الآخر 1445 هـ - 17 أكتوبر 2023 م"), ("fa", "۲۵ مهر ۱۴۰۲"), ("fa", "۱۴۰۲/۰۷/۲۵"),
        ("fa", "۱۷ اکتبر ۲۰۲۳"), ("he", "17 באוקטובר 2023"), ("hi", "१७ अक्टूबर २०२३"), ("bn", "১৭ অক্টোবর ২০২৩"),
        ("th", "17 ตุลาคม พ.ศ. 2566"), ("id", "17 Oktober 2023"), ("vi", "ngày 17 tháng 10 năm 2023"),
        ("zh", "2023年10月17日"), ("zh", "二〇二三年十月十七日"), ("zh", "民國112年10月17日"),
        ("zh", "2023 10/17"), ("ja", "令和5年10月17日"), ("ja", "２０２３年１０月１７日"),
        ("ja", "２０２３／１０／１７"), ("ko", "2023년 10월 17일"), ("ko", "2023. 10. 17."),
        ("en", "17. Oktober 2023"), ("th", "17 ต.ค. 2566"), ("th", "17 ต.ค.66"), ("th", "17 ตค 2566"),
        ("th", "17 ต.ค. ค.ศ. 2023"), ("th", "17/10/66"), ("th", "17/10/23"),
    ],
)  # fmt: skip
def test_scanner_parses_date_in_many_languages(language, text):
    assert parse_date(text, language) == "2023-10-17"


def test_scanner_distinguishes_abbreviated_thai_months():
    months = "ม.ค. ก.พ. มี.ค. เม.ย. พ.ค. มิ.ย. ก.ค. ส.ค. ก.ย. ต.ค. พ.ย. ธ.ค.".split()
    expected = [f"2024-{number:02}-12" for number in range(1, 13)]
    assert [parse_date(f"12 {month} 2567", "th") for month in months] == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "09.08.11 7:44 AM CDT", "2011-09-08T07:44-05:00"),
        ("en", "doi:10.1101/2021.07.10.451798", None),
        ("en", "March 5, 2024 at 3:04 p.m. EST", "2024-03-05T15:04-05:00"),
        ("en", "12:10 AM ET, Fri July 5, 2024", "2024-07-05T00:10-04:00"),
        ("en", "5 March 2024, 9am", "2024-03-05T09:00"),
        ("en", "Tue 5 Mar 2024 14.05 GMT", "2024-03-05T14:05+00:00"),
        ("en", "5 March 2024 14:05 GMT+5:30", "2024-03-05T14:05+05:30"),
        ("en", "5 March 2024 10:00-11:30", "2024-03-05T10:00"),
        ("en", "5 March 2024 · 3 min read", "2024-03-05"),
        ("en", "5 March 2024 | Listen 4:31", "2024-03-05"),
        ("en", "Tue Mar 05 10:40:00 EST 2024", "2024-03-05T10:40:00-05:00"),
        ("en", "Tue Mar 05 2024 10:40:00 GMT+0100 (CET)", "2024-03-05T10:40:00+01:00"),
        ("en", "2024-03-05T10:40:00.123-0330", "2024-03-05T10:40:00-03:30"),
        ("en", "2024-03-05 10:40:00 UTC", "2024-03-05T10:40:00+00:00"),
        ("en", "1709635200000", "2024-03-05T10:40:00+00:00"),
        ("en", "March 2024", "2024-03"),
        ("en", "2024-03", "2024-03"),
        ("de", "05.03.2024, 14.05 Uhr", "2024-03-05T14:05"),
        ("fr", "1er mars 2024 à 9h05", "2024-03-01T09:05"),
        ("es", "5 de marzo de 2024, 12:00 a. m.", "2024-03-05T00:00"),
        ("ru", "14:05, 5 марта 2024", "2024-03-05T14:05"),
        ("zh", "2024年3月5日 下午3:04", "2024-03-05T15:04"),
        ("zh", "2024-03-05 15:04 CST", "2024-03-05T15:04+08:00"),
        ("ja", "2024年3月5日(火) 9時5分", "2024-03-05T09:05"),
        ("ko", "2024.03.05. 오후 12:04", "2024-03-05T12:04"),
        ("de", "26 | 01 | 2022", "2022-01-26"),
        ("de", "Jan 04 09:34 2021", "2021-01-04T09:34"),
        ("pl", "5 listopada 2024", "2024-11-05"),
    ],
)
def test_scanner_preserves_time_zone_and_precision(language, text, expected):
    assert parse_date(text, language) == expected


@pytest.mark.parametrize(
    "text",
    [
        "31.02.2024",
        "0001-01-01T00:00:00",
        "1970-01-01T00:00:00Z",
        "10.1.12.14",
        "v1.2.10",
        "555-12-3456",
        "17 mayors 2023",
        "",
    ],
)
def test_scanner_rejects_non_dates(text):
    assert parse_date(text) is None


def test_scanner_rejects_lunar_hijri_date():
    assert parse_date("1420/03/05", "ar") is None


@pytest.mark.parametrize(
    ("language", "region", "text", "expected"),
    [
        ("en", "us", "05/03/2024", "2024-05-03"),
        ("en", "gb", "05/03/2024", "2024-03-05"),
        ("en", "us", "Tuesday 05/03/2024", "2024-03-05"),
        ("en", "gb", "Friday, 05/03/2024", "2024-05-03"),
        ("fr", None, "05/03/2024", "2024-03-05"),
        ("fr", None, "vendredi 05/03/2024", "2024-05-03"),
    ],
)
def test_day_month_order_prefers_weekday_to_locale(language, region, text, expected):
    assert parse_date(text, language, region) == expected


@property_settings
@given(days, st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%B %d, %Y", "%a %d %b %Y", "%Y年%m月%d日"]))
def test_formatted_date_round_trips(day, pattern):
    assert parse_date(f"Posted {day.strftime(pattern)} by Ann") == day.isoformat()


@property_settings
@given(days, st.times(), st.integers(-44, 52))
def test_iso_and_rfc_2822_times_keep_offset(day, time, quarters):
    timestamp = datetime.combine(day, time.replace(microsecond=0), timezone(timedelta(minutes=15 * quarters)))
    assert parse_date(timestamp.isoformat()) == parse_date(format_datetime(timestamp)) == timestamp.isoformat()


@property_settings
@given(
    st.lists(st.sampled_from([*"0129٣²-/.:+ T年月日十Z", "2024", "12", "May", "مهر", " pm", "GMT", "1402"])).map(
        "".join
    )
)
def test_arbitrary_text_returns_valid_date_or_none(text):
    if parsed := parse_date(text, "fa"):
        assert 1800 <= datetime.fromisoformat(parsed if len(parsed) > 7 else f"{parsed}-01").year <= 2099


@pytest.mark.parametrize(
    ("solar", "expected"),
    [((1403, 1, 1), date(2024, 3, 20)), ((1403, 12, 30), date(2025, 3, 20)), ((1357, 11, 22), date(1979, 2, 11))],
)
def test_convert_solar_hijri_returns_gregorian_date(solar, expected):
    assert convert_solar_hijri(*solar) == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("de", "4.III.2021", "2021-03-04"),
        ("pl", "4 X 2021", "2021-10-04"),
        ("cs", "4. XII. 2021", "2021-12-04"),
        ("hu", "2021. III. 4.", "2021-03-04"),
        ("en", "4 X 2000", None),
        ("en", "Mar. 4, '21", "2021-03-04"),
        ("sv", "4/3 2021", "2021-03-04"),
        ("ru", "«4» марта 2021 года", "2021-03-04"),
        ("th", "4 มี.ค. 64", "2021-03-04"),
        ("ja", "令和三年三月四日", "2021-03-04"),
        ("zh", "2021-03-0409:30", "2021-03-04"),
    ],
)
def test_scanner_parses_regional_formats(lang, text, expected):
    parsed = parse_date(text, lang)
    assert (parsed and parsed[:10]) == expected
