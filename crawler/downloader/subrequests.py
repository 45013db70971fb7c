"""Requests that have no frontier lease: robots.txt, pagination, login and browser resources.

They pass through the same downloader middlewares as leased requests, so the address filter, the throttle and the
size limit apply to every redirect.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from _byline.crawler.downloader.headers import get_retry_after
from _byline.crawler.policy.redirects import REDIRECT_STATUSES, RedirectChain
from _byline.crawler.store.frontier.leases import MAX_RETRY_AFTER_WAIT_SECONDS
from _byline.crawler.urls import get_host, get_site, resolve_location_header

# Takes a redirect response and its target URL. Returns the next request, or None to stop at that response.
type RedirectRequestBuilder = Callable[[Response, str], Awaitable[Request | None]]


def make_request(url: str, **options: Any) -> Request:
    """Return a request for `url` that uses its host's download slot and its site's cookie jar."""
    request = Request(url, dont_filter=True, **options)
    # Scrapy's default slot is the hostname, which would make all ports of one address share a queue.
    request.meta.update(download_slot=get_host(url), cookiejar=get_site(url))
    return request


def get_redirect_url(response: Response) -> str | None:
    """Return the URL to request after `response`, or None unless it redirects to an http(s) URL."""
    location = response.headers.get("Location") if response.status in REDIRECT_STATUSES else None
    return resolve_location_header(location, response.url) if location else None


async def send_subrequest(crawler: Crawler, request: Request) -> Response:
    """Download `request` and return its response, without following a redirect."""
    request.meta["download_slot"] = get_host(request.url)
    return await crawler.engine.download_async(request)


async def follow_redirects(
    crawler: Crawler, response: Response, build_request: RedirectRequestBuilder | None = None
) -> Response:
    """Follow redirects from `response` and return the last response.

    `build_request` creates the request for each redirect; the default is a plain GET. The returned response is itself
    a redirect if `build_request` returned None or the chain exceeded `MAX_REDIRECTS`.
    """
    chain = RedirectChain([response.url])
    while (target_url := get_redirect_url(response)) and chain.try_append(target_url):
        request = await build_request(response, target_url) if build_request else make_request(target_url)
        if request is None:
            break
        if wait_seconds := get_retry_after(response):
            if wait_seconds > MAX_RETRY_AFTER_WAIT_SECONDS:
                # This is handled as a 503, which pauses the host and retries the lease.
                return response.replace(status=503)
            await asyncio.sleep(wait_seconds)
        response = await send_subrequest(crawler, request)
    return response


async def download_subrequest(
    crawler: Crawler, url: str, should_follow: Callable[[str], bool] | None = None
) -> Response:
    """GET `url`, follow the redirects that `should_follow` accepts (all by default) and return the last response."""

    async def build_request(_: Response, target_url: str) -> Request | None:
        return make_request(target_url) if should_follow is None or should_follow(target_url) else None

    return await follow_redirects(crawler, await send_subrequest(crawler, make_request(url)), build_request)
