"""Tests for name cleaning, splitting and classification."""

import pytest

from _byline.extract.authors.names import clean_name, is_organization, reorder_inverted_name, split_credit


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Posted by: Ann Roe", "Ann Roe"),
        ("Post author By Ann Roe", "Ann Roe"),
        ("Von Prof. Dr. Ute Alt", "Ute Alt"),
        (" — Ann\xa0Roe. ", "Ann Roe"),
        ("Ann Roe PhD", "Ann Roe"),
        ("Alex D.", "Alex D."),
        ("Byron Storey", "Byron Storey"),
        ("Story Musgrave", "Story Musgrave"),
        ("Di Wang", "Di Wang"),
        ("本报记者 罗晓棠", "罗晓棠"),
        ("한서율 기자", "한서율"),
        ("Ann Roe Published", "Ann Roe"),
        ("Ute Alt für", "Ute Alt"),
        ("Ann Roe) Enditem", "Ann Roe"),
        ("Reuters y", "Reuters"),
        ("كتبت ـ ليلى الحوراني", "ليلى الحوراني"),
        ("โดย ดร.สมชาย ใจดี", "สมชาย ใจดี"),
        ("Skip Navigation", None),
        ("Sponsored by Quay Bank", None),
        ("des Autors", None),
        ("VTS (Behavior", None),
        ("admin", None),
        ("Site Administrator", None),
        ("佚名", None),
        ("https://example.org/ann", None),
        ("{{ author.name }}", None),
        ("14 May 2024", None),
    ],
)
def test_clean_name_strips_labels_and_rejects_non_names(text, name):
    assert clean_name(text) == name


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("By Ann Roe, Staff Writer, and Bo Li", ["Ann Roe", "Bo Li"]),
        ("Ann Roe, MD; Bo Li | 14.05.2024", ["Ann Roe", "Bo Li"]),
        ("作者：罗晓棠、蒋一帆", ["罗晓棠", "蒋一帆"]),
        ("", []),
    ],
)
def test_split_credit_returns_names_without_job_titles(text, names):
    assert split_credit(text) == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Roe, Ann B.", "Ann B. Roe"), ("Ann Roe, Bo Li", "Ann Roe, Bo Li"), ("Reuters, London", "Reuters, London")],
)
def test_reorder_inverted_name_changes_only_inverted_names(text, expected):
    assert reorder_inverted_name(text) == expected


def test_is_organization_matches_keywords_and_domains():
    names = [
        "dpa",
        "Quay Post Staff",
        "Redaktion",
        "quaypost.com",
        "新华社",
        "İHA",
        "أ ف ب",
        "Ani Sarkisian",
        "Ann Roe",
    ]
    assert [name for name in names if not is_organization(name)] == ["Ani Sarkisian", "Ann Roe"]
