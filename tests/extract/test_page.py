import pytest

from _byline.extract.page import KINDS, is_home_page, is_listing


def test_is_listing_accepts_listing_and_collection():
    assert {kind for kind in (*KINDS, None) if is_listing(kind)} == {"listing", "collection"}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://example.org", True),
        ("https://example.org/#top", True),
        ("http://example.org:8080/index.php", True),
        ("https://example.org/#!/", True),
        ("https://example.org/#/news/story", False),
        ("https://example.org/?p=12", False),
        ("https://example.org/news/", False),
        ("https://example.org/news/index.html", False),
        ("file:///index.html", False),
        ("https://[invalid/", False),
        ("", False),
    ],
)
def test_is_home_page_accepts_only_site_root(url, expected):
    assert is_home_page(url) == expected
