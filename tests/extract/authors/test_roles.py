"""Tests for classifying a name's role from its labels."""

import pytest

from _byline.extract.authors.lines import CreditLine
from _byline.extract.authors.roles import get_name_role
from tests.extract.authors.pages import ANN


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("By {}", "author"),
        ("Written by Dr. {}", "author"),
        ("Words and photos by {}", "author"),
        ("By our photo editor {}", "author"),
        ("{} (Text)", "author"),
        ("{} reports", "author"),
        ("Haber: {}", "author"),
        ("作者：{}", "author"),
        ("Photo: {}", "other"),
        ("Translated from the Spanish by {}", "other"),
        ("Relu et validé par le Dr {}", "other"),
        ("Editor: {}", "other"),
        ("{}, translator", "other"),
        ("{} (Fotos)", "other"),
        ("责任编辑：{}", "other"),
        ("Copyright: {}", "owner"),
        ("{}", ""),
        ("Photos 14.05.2024 {}", ""),
    ],
)
def test_get_name_role_classifies_adjacent_label(template, expected):
    start = template.index("{}")
    assert get_name_role(CreditLine(template.format(ANN)), 0, start, start + len(ANN)) == expected
