"""The robots.txt check for requests that have no lease and may go to any host, such as a browser's."""

from scrapy.crawler import Crawler

from _byline.crawler.downloader.subrequests import download_subrequest
from _byline.crawler.policy.robots import RobotsCache, decode_robots_response
from _byline.crawler.urls import get_origin


class RobotsExtension:
    """A Scrapy extension that gives downloader components access to the run's robots.txt cache."""

    # Set before the first request.
    cache: RobotsCache | None = None


async def is_allowed_by_robots(crawler: Crawler, url: str) -> bool:
    """Return True if robots.txt allows `url`. Download it if it is not cached; an unreachable one allows nothing."""
    extension = crawler.get_extension(RobotsExtension)
    if extension is None or extension.cache is None:
        return False
    rules = extension.cache.get_rules(url)
    if rules is None:
        origin = get_origin(url)
        try:
            response = await download_subrequest(crawler, f"{origin}/robots.txt")
        except Exception:  # The downloader's errors have no common base class.
            return False
        if (content := decode_robots_response(response.status, response.body)) is None:
            return False
        rules = extension.cache.add_rules(origin, content)
    return rules.can_fetch(url)
