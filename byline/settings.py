"""The Scrapy settings of the `news` and `topic` spiders, for `scrapy.cfg`, Scrapyd and `SCRAPY_SETTINGS_MODULE`."""

from _byline.crawler.settings import *  # noqa: F403
