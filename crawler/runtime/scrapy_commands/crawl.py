"""`scrapy crawl`, with the exit code of `byline crawl` for a run in which every request failed."""

import argparse

from scrapy import Spider
from scrapy.commands import crawl
from scrapy.crawler import Crawler

from _byline.crawler.runtime.stats import ALL_FAILED_EXIT_CODE


class Command(crawl.Command):
    """Scrapy's command only distinguishes 0 from 1."""

    _crawler: Crawler

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        super().run(args, opts)
        if self.exitcode and self._crawler.stats.get_value("byline/exit_code") == ALL_FAILED_EXIT_CODE:
            self.exitcode = ALL_FAILED_EXIT_CODE

    def _create_crawler(self, spidercls: type[Spider] | str) -> Crawler:
        self._crawler = super()._create_crawler(spidercls)
        return self._crawler
