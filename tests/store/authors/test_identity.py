import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.store.authors.identity.links import get_link_key, get_profile_key
from _byline.crawler.store.authors.identity.name_frequency import is_common_name
from _byline.crawler.store.authors.identity.name_matching import NameMatch, match_names
from _byline.crawler.store.authors.identity.name_parser import parse_name
from _byline.crawler.store.authors.identity.name_scope import find_agency, is_site_specific


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Siobhán O’Brien", "SIOBHAN O'BRIEN", "SAME"),
        ("García Márquez, Gabriel José", "Gabriel Jose Garcia Marquez", "SAME"),
        ("Dr. Ann Roe", "Ann Roe, PhD", "SAME"),
        ("Xiao-ming Wang", "Xiaoming Wang", "SAME"),
        ("أحمد عبد الله", "احمد عبدالله", "SAME"),
        ("Jürgen Müller", "Juergen Mueller", "VARIANT"),
        ("Roe Ann", "Ann Roe", "VARIANT"),
        ("Юлия Щербакова", "Julia Shcherbakova", "VARIANT"),
        ("Γιώργος Παπαδόπουλος", "Giorgos Papadopoulos", "VARIANT"),
        ("王小明", "Xiaoming Wang", "VARIANT"),
        ("محمد علي", "Mohammed Ali", "VARIANT"),
        ("Ann B. Roe", "Ann Roe", "MIDDLE_NAME"),
        ("J. Smith", "John Smith", "INITIALS"),
        ("Smith J.", "John Smith", "INITIALS"),
        ("JR Smith", "John R. Smith", "INITIALS"),
        ("L. Richeson", "Lauren Paige Richeson", "INITIALS"),
        ("Jane Smith", "John Smith", "NONE"),
        ("Maria Rossi", "Mario Rossi", "NONE"),
        ("Ann B. Roe", "Ann C. Roe", "NONE"),
        ("Tom Roe Jr.", "Tom Roe Sr.", "NONE"),
        ("J. Thomas", "Thomas Jones", "NONE"),
        ("José García", "José Martínez García", "NONE"),
        ("王伟", "王薇", "NONE"),
        ("राम शर्मा", "रीमा शर्मा", "NONE"),
        ("Nguyễn Hùng", "Nguyễn Hưng", "NONE"),
        ("Ann", "Ann Roe", "NONE"),
    ],
)
def test_match_names(first, second, expected):
    names = parse_name(first), parse_name(second)
    assert match_names(*names) == match_names(*reversed(names)) == NameMatch[expected]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=12), st.text("aj. ,-Jé王ж", max_size=12))
def test_name_functions_accept_any_text(first, second):
    names = parse_name(first), parse_name(second)
    assert match_names(*names) == match_names(*reversed(names))
    assert is_site_specific(first) or len(names[0].tokens) > 1


def test_common_names_are_recognized_in_many_languages():
    common = (
        "John Smith,Maria García,Thomas Müller,Wei Wang,王伟,김민준,محمد علي,Rahul Sharma,Иван Иванов,Mehmet Yılmaz"
    )
    rare = "Mara Quill,Ann Rowntree,Priya Kowalski,Bartholomew Wang,Siobhan O'Brien"
    assert [name for name in f"{common},{rare}".split(",") if is_common_name(parse_name(name))] == common.split(",")


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("AP", "person", "Associated Press"),
        ("The Associated Press", "organization", "Associated Press"),
        ("Reuters Staff", "organization", "Reuters"),
        ("Agence France Presse", "person", "Agence France-Presse"),
        ("Efe", "organization", "EFE"),
        ("Efe", "person", None),
        ("A. P.", "person", None),
        ("Staff", "organization", None),
    ],
)
def test_find_agency(name, kind, expected):
    assert find_agency(name, kind) == expected


def test_profile_key_ignores_url_variants_and_rejects_other_pages():
    variants = ("http://www.a.example/author/Ann/", "https://a.example/author/ann/page/2?utm_source=x#top")
    assert {get_profile_key(url, "a.example") for url in variants} == {"a.example/author/ann"}
    assert get_profile_key("https://a.example/?author=7", "a.example") == "a.example?author=7"
    assert get_profile_key("https://a.example/team#ann", "a.example") == "a.example/team#ann"
    others = ("https://a.example/", "https://a.example/about", "https://a.example/2026/03/story", "https://x.com/ann")
    assert {get_profile_key(url, "a.example") for url in (*others, "http://[", "mailto:a@a.example", None)} == {""}
    assert get_link_key("https://twitter.com/@Ann?lang=en") == get_link_key("http://x.com/ann/")
