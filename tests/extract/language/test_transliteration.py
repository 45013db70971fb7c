"""Tests for the comparison of names across scripts."""

import pytest

from _byline.extract.language.transliteration import is_transliteration


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Иван Петров", "Ivan Petrov"),
        ("Юлия Щербакова", "Yulia Shcherbakova"),
        ("Ελευθερία Νικολάου", "Eleftheria Nikolaou"),
        ("محمد عبد الرحمن", "Mohamed Abdel Rahman"),
        ("ليلى الحوراني", "Laila Al-Hourani"),
        ("नंदिनी त्रिवेदी", "Nandini Trivedi"),
        ("マイケル・ブラウン", "Maikel Braun"),
        ("王伟", "Wei Wang"),
        ("김민수", "Kim Min-su"),
    ],
)
def test_same_name_in_two_scripts_matches(name, other):
    assert is_transliteration(name, other)
    assert is_transliteration(other, name)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Иван Петров", "Anna Petrova"),
        ("Мария Иванова", "Mark Evans"),
        ("李娜", "Li Wei"),
        ("سامر العتيبي", "Laila Al-Hourani"),
        ("Ann Roe", "Anne Rowe"),
        ("", "王伟"),
    ],
)
def test_different_names_or_same_script_do_not_match(name, other):
    assert not is_transliteration(name, other)
