import pytest

from _byline.extract.content.pagination import merge_pages
from _byline.extract.page import Page


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["One.\n\nTags: town\n\nAda writes.", "Two.\n\nTags: town\n\nAda writes."], "One.\n\nTwo."),
        (["One.\n\nTwo.", "One.\n\nTwo."], "One.\n\nTwo."),
        (["One.\n\nTwo.", "Two."], "One.\n\nTwo."),
        (["```\na\n```", "```\nb\n```"], "```\na\n```\n\n```\nb\n```"),
    ],
    ids=["template lines", "identical pages", "contained page", "code fences"],
)
def test_merge_pages_drops_only_template_lines_that_end_every_page(texts, expected):
    assert merge_pages([Page(text=text) for text in texts]).text == expected
