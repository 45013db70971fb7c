"""Tests for decoding NER output into name spans, with fixed probabilities."""

import pytest

from _byline.extract.authors.lines import CreditLine
from _byline.extract.authors.ner import LABELS, LineTags


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("By Ann Roe and Bo Li", "O B-PER I-PER O B-PER I-PER", [(1, 2), (4, 5)]),
        ("Photo Ann Roe", "O OTHER OTHER", []),
        ("Mary-Kate Roe", "B-PER O B-PER I-PER", [(0, 3)]),
        ("Kim Min Su", "B-PER I-PER B-PER", [(0, 2)]),
        ("Ann Roe Reuters", "B-PER I-PER B-ORG", [(0, 1), (2, 2)]),
    ],
)
def test_find_name_spans_groups_words_into_names(text, labels, expected):
    probabilities = [[float(label == column) for column in LABELS] for label in labels.split()]
    tags = LineTags(probabilities, [float(label not in ("O", "OTHER")) for label in labels.split()])
    assert tags.find_name_spans(CreditLine(text)) == expected
