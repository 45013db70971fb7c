"""The base class of the crawl's item pipelines."""

from typing import Self

from scrapy.crawler import Crawler

from _byline.crawler.runtime.context import CrawlContext, context_created


class ContextPipeline:
    """An item pipeline that receives the run's `CrawlContext` before the first item."""

    context: CrawlContext

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        crawler.signals.connect(self._set_context, context_created)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _set_context(self, context: CrawlContext) -> None:
        self.context = context
