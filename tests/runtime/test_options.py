"""Tests for the validation of spider arguments."""

import pytest

from _byline.crawler.errors import CrawlerError
from _byline.crawler.runtime.options import parse_crawl_options


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": ""}, "No seeds"),
        ({"limit": "ten"}, "limit must be an integer"),
        ({"limit": "0"}, "1 or more"),
        ({"depht": "2"}, "Unknown argument 'depht'"),
        ({"topic": "t.toml"}, "Unknown argument 'topic'"),
        ({"since": "2026-05-02", "until": "2026-05-01"}, "later than"),
        ({"include": "^(a"}, "not a valid regular expression"),
    ],
)
def test_parse_crawl_options_names_invalid_argument(arguments, message):
    with pytest.raises(CrawlerError, match=message):
        parse_crawl_options({"seeds": "https://a.example", **arguments}, accepts_topic=False)


def test_parse_crawl_options_accepts_scrapy_and_scrapyd_arguments():
    options = parse_crawl_options(
        {"seeds": "https://a.example", "exclude": "/a/ /b/", "depth": "0", "_job": "1"}, accepts_topic=False
    )
    assert (options.limit, options.filters) == (1000, {"exclude": ["/a/", "/b/"], "max_depth": 0})
