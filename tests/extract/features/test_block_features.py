import pytest

from _byline.extract.features.page_signals import PAGE_COLUMNS
from tests.extract.fixed_scores import build_fixed_document
from tests.extract.sample_article import PARAGRAPHS, build_html


@pytest.mark.parametrize(
    ("href", "is_teaser"),
    [
        ("/2024/ferry/", True),
        ("https://example.org/2024/new-caf%C3%A9/", True),
        ("https://example.org/2024/caf%C3%A9/", False),
        ("../café/index.html", False),
        ("/2024/café/", False),
        ("/2023/café/", True),
        ("#top", False),
        ("/tag/local/", False),
    ],
)
def test_teaser_heading_links_to_another_page(href, is_teaser):
    document = build_fixed_document(f"<h2><a href='{href}'>A headline</a></h2>", "https://example.org/2024/caf%C3%A9/")
    assert document.features.get_feature("teaser_headings").tolist() == [is_teaser]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/index.html", {"url_is_index"}),
        ("/tag/local/", {"url_has_taxonomy"}),
        ("/?cat=3", {"url_has_taxonomy"}),
        ("/local/page/2/", {"url_has_page_number"}),
        ("/2024/03/", {"url_ends_with_period"}),
        ("/2024/03/the-room-stays-open", {"url_has_date_and_slug", "url_has_long_slug"}),
        ("/category/local/ferry", set()),
    ],
)
def test_page_signals_describe_url(path, expected):
    values = build_fixed_document("<p>Text", f"https://example.org{path}").features.page
    assert {name for name, value in zip(PAGE_COLUMNS, values, strict=True) if value and name[:4] == "url_"} == expected


@pytest.mark.parametrize("start_tag", ["<div>", "<font size=2>"])
def test_paragraphs_after_unclosed_tags_share_one_branch(start_tag):
    document = build_fixed_document(build_html("".join(f"{start_tag}<p>{text}</p>" for text in PARAGRAPHS * 4)))
    blocks = [block for block, text in enumerate(document.dom.block_texts) if text in PARAGRAPHS]
    assert len(set(document.features.tree.parents[blocks])) == 1
