"""The spider for a topic.

Scrapy imports this module for every crawl, so `crawler.topic` and `crawler.fetch` are imported on first use.
"""

import asyncio
import time
from typing import TYPE_CHECKING

from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.robots import RobotsRules, decode_robots_response
from _byline.crawler.policy.throttle import ThrottlePolicy
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.strategy import TopicStrategy
from _byline.crawler.spiders.base import FrontierSpider
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.queue import DISALLOWED_REASON
from _byline.crawler.urls import get_origin
from _byline.extract.page import Page

if TYPE_CHECKING:
    from _byline.crawler.topic.definition import Topic


class TopicSpider(FrontierSpider):
    """Crawls any site, best first for a topic."""

    name = "topic"
    accepts_topic = True
    custom_settings = {"CONCURRENT_REQUESTS": 32}  # noqa: RUF012

    async def create_strategy(
        self, database: Database, options: CrawlOptions, throttle: ThrottlePolicy
    ) -> TopicStrategy:
        from _byline.crawler.topic.state import load_topic, save_topic

        with database.begin_read() as connection:
            stored_topic = load_topic(connection)
        if options.topic_path:
            topic = await _build_topic(options.topic_path, stored_topic, throttle)
            database.run_transaction(lambda connection: save_topic(connection, topic))
        elif stored_topic is None:
            raise CrawlerError("A topic crawl needs a topic file: -a topic=FILE.")
        concurrency = self.settings.getint("CONCURRENT_REQUESTS")
        return TopicStrategy(database, concurrency=concurrency, is_recrawl=bool(options.recrawl))


async def _build_topic(path: str, stored_topic: Topic | None, throttle: ThrottlePolicy) -> Topic:
    """Return the topic in the file `path`. Download the example pages that `stored_topic` does not have."""
    from _byline.crawler.topic.loader import create_example, load_topic_file, prefix_errors

    topic_file = load_topic_file(path)
    examples = {example.url: example for example in (stored_topic.examples if stored_topic else ()) if example.url}
    for web_example in topic_file.web_examples:
        if (url := web_example.url) not in examples:
            with prefix_errors(f"{topic_file.path}: {web_example.key}"):
                examples[url] = create_example(await download_example(url, throttle), url, url)
    return topic_file.build_topic(examples)


async def download_example(url: str, throttle: ThrottlePolicy) -> Page:
    """Download and extract the example page `url`, subject to robots.txt and the host's delay.

    This bypasses Scrapy, whose address filter would have to allow an example's private host for the whole crawl.
    The delay follows each request, because the next one may go to the same host.
    """
    from _byline.crawler.fetch import FETCH_TIMEOUT_SECONDS, FetchError, download_url, extract_response

    def check_redirect(target_url: str) -> None:
        # The download's timeout is running, so a longer wait would be useless.
        time.sleep(min(throttle.get_delay(url), FETCH_TIMEOUT_SECONDS))
        if (rules := throttle.robots.get_rules(target_url)) is None:
            rules = _download_robots_rules(target_url, url, throttle)
            time.sleep(min(throttle.get_delay(target_url), FETCH_TIMEOUT_SECONDS))
        if not rules.can_fetch(target_url):
            raise FetchError(f"it redirects to {target_url}, which is {DISALLOWED_REASON}")

    if (rules := throttle.robots.get_rules(url)) is None:
        rules = await asyncio.to_thread(_download_robots_rules, url, url, throttle)
        await asyncio.sleep(throttle.get_delay(url))
    if not rules.can_fetch(url):
        raise FetchError(f"{url} is {DISALLOWED_REASON}. Save the page from a browser, and use its file path instead.")
    response = await asyncio.to_thread(download_url, url, on_redirect=check_redirect)
    await asyncio.sleep(throttle.get_delay(response.url))
    return extract_response(response)


def _download_robots_rules(url: str, example_url: str, throttle: ThrottlePolicy) -> RobotsRules:
    """Download, cache and return the robots.txt rules for `url`. Only the host of `example_url` may be private."""
    from _byline.crawler.fetch import FetchError, download_url

    origin = get_origin(url)
    try:
        content = decode_robots_response(200, download_url(f"{origin}/robots.txt", seed_url=example_url).body)
    except FetchError as error:
        if error.status is None or (content := decode_robots_response(error.status, b"")) is None:
            raise
    return throttle.robots.add_rules(origin, content or "")
