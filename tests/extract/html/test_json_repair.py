import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract.html.json_repair import parse_malformed_json
from tests.extract.fixed_scores import extract_with_fixed_scores


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ('{"a": "the "old" mill", "b": {"c": "d",},}', [{"a": 'the "old" mill', "b": {"c": "d"}}]),
        ('{"a": "He said "no", then left", "b": true}', [{"a": 'He said "no", then left', "b": True}]),
        ("{'a': 'Ann O'Hara', b: ['c', 'd']}", [{"a": "Ann O'Hara", "b": ["c", "d"]}]),
        ('//<![CDATA[\n{"a": "b" // note\n "c": "https://x.example/"}\n//]]>', [{"a": "b", "c": "https://x.example/"}]),
        ('{"a": "b"}{"c": "d"};', [{"a": "b"}, {"c": "d"}]),
        ('{"a": , "b": "one\ntwo \\u00e9\\ud83d', [{"b": "one\ntwo é"}]),
    ],
    ids=["quotes", "quote and comma", "script syntax", "comments", "two values", "cut short"],
)
def test_parse_malformed_json_recovers_values(source, values):
    assert parse_malformed_json(source) == values


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(alphabet="{}[]\"':,\\/*u0a \n", max_size=40))
def test_parse_malformed_json_returns_serializable_values(source):
    values = parse_malformed_json(source)
    assert json.loads(json.dumps(values, ensure_ascii=False).encode()) == values


@pytest.mark.parametrize("depth", [1000, 100_000])
@pytest.mark.parametrize("key", ["@type", "isAccessibleForFree", "headline"])
def test_extract_page_tolerates_deeply_nested_json_ld(key, depth):
    text = "The mill pond will be emptied next month so that engineers can reach a leaking gate."
    script = f'{{"@type": "Article", "author": "Ann Roe", "{key}": {"[" * depth}{"]" * depth}}}'
    assert (
        extract_with_fixed_scores(
            f"<script type=application/ld+json>{script}</script><h1>Pond</h1><p>{text}</p>"
        ).page.text
        == text
    )
