"""The spider for whole sites.

`FrontierSpider.start` enqueues the seeds and yields the requests. `crawler.runtime` lists the steps up to a page's row.
"""

from _byline.crawler.policy.throttle import ThrottlePolicy
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.strategy import SiteStrategy
from _byline.crawler.spiders.base import FrontierSpider
from _byline.crawler.store.db.database import Database


class NewsSpider(FrontierSpider):
    """Crawls the sites of its seeds, likely articles first."""

    name = "news"

    async def create_strategy(
        self, database: Database, options: CrawlOptions, throttle: ThrottlePolicy
    ) -> SiteStrategy:
        return SiteStrategy(concurrency=self.settings.getint("CONCURRENT_REQUESTS"))
