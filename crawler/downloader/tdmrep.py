"""The download of an origin's tdmrep.json, under the lease that fetched its robots.txt."""

import asyncio

from scrapy.crawler import Crawler

from _byline.crawler.downloader.subrequests import download_subrequest
from _byline.crawler.policy.robots import RobotsRules
from _byline.crawler.policy.site_rights import TDMREP_PATH, decode_tdmrep_response
from _byline.crawler.urls import get_origin

# The lease is held, and a shutdown waits, during the delay.
_MAX_CRAWL_DELAY_SECONDS = 60.0


async def download_tdmrep(crawler: Crawler, origin: str, rules: RobotsRules) -> str | None:
    """Return the result of `decode_tdmrep_response` for `origin`, or None if the file could not be requested."""

    def can_fetch(url: str) -> bool:
        # Many sites redirect a missing file to a page.
        return get_origin(url) == origin and url.endswith(".json") and rules.can_fetch(url)

    if not can_fetch(origin + TDMREP_PATH) or rules.crawl_delay > _MAX_CRAWL_DELAY_SECONDS:
        return None
    # The throttle middleware applies the host's delay, but does not have these rules yet.
    await asyncio.sleep(rules.crawl_delay)
    try:
        response = await download_subrequest(crawler, origin + TDMREP_PATH, can_fetch)
    except Exception:  # The downloader's errors have no common base class.
        return None
    return decode_tdmrep_response(response.status, response.body)
