"""Interception of a rendered page's requests, which Scrapy downloads on behalf of the browser.

Robots.txt, the host's delay, the size limit and the address guard therefore apply to them and to each redirect, and the
browser never receives a cookie or a password.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from _byline.crawler.downloader.headers import get_all_headers, get_header
from _byline.crawler.downloader.robots import is_allowed_by_robots
from _byline.crawler.downloader.subrequests import follow_redirects, get_redirect_url, send_subrequest
from _byline.crawler.policy.addresses import AddressError
from _byline.crawler.policy.redirects import METHOD_PRESERVING_STATUSES
from _byline.crawler.policy.scope import is_logout_link
from _byline.crawler.urls import get_origin, get_site, normalize_url
from _byline.extract.html.decoding import decode_html

logger = logging.getLogger(__name__)

RENDER_TIMEOUT_SECONDS = 45.0
MAX_REQUESTS_PER_PAGE = 200
# A page is complete after this long without a request. The longer time applies while it has almost no text.
_IDLE_SECONDS = 0.5
_EMPTY_PAGE_IDLE_SECONDS = 3.0
_MIN_TEXT_LENGTH = 300
_TEXT_LENGTH_SCRIPT = "document.readyState == 'complete' ? document.body?.innerText.length : 0"

# Page text does not depend on images, fonts, frames or beacons.
_ALLOWED_RESOURCE_TYPES = ("script", "xhr", "fetch")
_DROPPED_REQUEST_HEADERS = ("cookie", "user-agent", "accept-encoding", "content-length", "host")
_DROPPED_RESPONSE_HEADERS = ("set-cookie", "content-encoding", "content-length", "transfer-encoding")

_SCRIPT_CACHE_BYTES = 30_000_000
_SCRIPT_CACHE_TTL_SECONDS = 3600
# Each script counts as at least this size, which limits the cache to 2,000 entries.
_MIN_SCRIPT_BYTES = 15_000


class BrowserResource(NamedTuple):
    """A response in the form that is passed to the browser."""

    status: int
    headers: dict[str, str]
    body: bytes


type ScriptCache = TTLCache[str, BrowserResource]


def create_script_cache() -> ScriptCache:
    """Return a cache for same-site scripts, which at one request per second would dominate each page's render time."""
    return TTLCache(
        _SCRIPT_CACHE_BYTES,
        _SCRIPT_CACHE_TTL_SECONDS,
        getsizeof=lambda script: max(len(script.body), _MIN_SCRIPT_BYTES),
    )


class RequestInterceptor:
    """Handles the requests of one browser tab."""

    def __init__(self, crawler: Crawler, url: str, source_response: Response, script_cache: ScriptCache) -> None:
        self._crawler, self._page_url, self._script_cache = crawler, url, script_cache
        self._source_response: Response | None = source_response
        self._page: Page | None = None
        self._pending_types: list[str] = []
        self._request_count = 0
        self._last_activity = time.monotonic()
        self._closed = False
        # The URL that a script navigated to, and the reason that the page may be incomplete.
        self.navigation_url: str | None = None
        self.failure_reason: str | None = None

    async def attach_to_page(self, page: Page, request: Request) -> None:
        """Route all requests of `page` to this interceptor. Playwright tries the most recently added route first."""
        self._page = page
        await page.route("**", self._handle_route)

    async def wait_until_idle(self, page: Page) -> None:
        """Wait until `page` has no pending requests, navigates away or times out."""
        deadline = time.monotonic() + RENDER_TIMEOUT_SECONDS
        while time.monotonic() < deadline and self.navigation_url is None:
            await asyncio.sleep(0.1)
            idle_seconds = time.monotonic() - self._last_activity
            if not self._pending_types and idle_seconds >= _IDLE_SECONDS:
                has_text = (await page.evaluate(_TEXT_LENGTH_SCRIPT) or 0) >= _MIN_TEXT_LENGTH
                if not self._pending_types and (has_text or idle_seconds >= _EMPTY_PAGE_IDLE_SECONDS):
                    return
        # Advertisements and polling may never become idle, so a timeout is a failure only if same-site scripts are
        # pending.
        if "script" in self._pending_types:
            self.failure_reason = f"same-site scripts took more than {RENDER_TIMEOUT_SECONDS:g} s to load"

    async def close(self) -> None:
        self._closed = True
        if self._page:
            with suppress(PlaywrightError):
                await self._page.context.close()

    async def _handle_route(self, route: Route) -> None:
        browser_request = route.request
        with suppress(PlaywrightError):
            if browser_request.is_navigation_request() and browser_request.frame.parent_frame is None:
                await self._handle_navigation(route)
            elif browser_request.resource_type == "stylesheet":
                # Bundled applications wait for their stylesheets before they render.
                await route.fulfill(content_type="text/css", body="")
            elif browser_request.resource_type in _ALLOWED_RESOURCE_TYPES and (
                resource := await self._load_resource(route)
            ):
                await route.fulfill(status=resource.status, headers=resource.headers, body=resource.body)
            else:
                await route.abort()

    async def _handle_navigation(self, route: Route) -> None:
        source_response, self._source_response = self._source_response, None
        if source_response is None:
            target = normalize_url(route.request.url)
            # The empty fragment keeps the redirect from inheriting the route of this page.
            self.navigation_url = f"{target}#" if target and target != self._page_url.partition("#")[0] else None
            await route.abort("aborted")
            return
        text = decode_html(source_response.body, content_type=get_header(source_response, "Content-Type"))[0]
        await route.fulfill(content_type="text/html; charset=utf-8", body=text)

    async def _load_resource(self, route: Route) -> BrowserResource | None:
        """Return the resource that `route` requests, or None if it is disallowed or its download fails."""
        browser_request, url = route.request, normalize_url(route.request.url)
        if url is None or browser_request.method not in ("GET", "POST"):
            return None
        is_script, is_same_site = browser_request.resource_type == "script", get_site(url) == get_site(self._page_url)
        self._last_activity = time.monotonic()
        if is_script and is_same_site and (cached := self._script_cache.get(url)):
            return cached
        pending_type = browser_request.resource_type if is_same_site else "cross_site"
        self._pending_types.append(pending_type)
        try:
            headers = {
                name: value for name, value in browser_request.headers.items() if name not in _DROPPED_REQUEST_HEADERS
            }
            body = browser_request.post_data_buffer
            request = Request(browser_request.url, method=browser_request.method, headers=headers, body=body)
            response = await self._download_resource(url, request)
        except Exception as exc:
            # The browser must be notified of the failure, whatever its cause.
            logger.debug("Browser request of %s failed: %s (%s)", self._page_url, url, exc)
            self._crawler.stats.inc_value("render/requests_dropped")
            if is_same_site and not isinstance(exc, IgnoreRequest | AddressError):
                self.failure_reason = "a same-site request failed"
            return None
        finally:
            self._pending_types.remove(pending_type)
            self._last_activity = time.monotonic()
        if is_same_site and (response.status >= 500 or response.status == 429):
            self.failure_reason = f"a same-site request returned HTTP {response.status}"
        headers = {name.lower(): value for name, value in get_all_headers(response).items()}
        headers = {name: value for name, value in headers.items() if name not in _DROPPED_RESPONSE_HEADERS}
        resource = BrowserResource(response.status, headers, response.body)
        is_cacheable = response.status == 200 and "no-" not in headers.get("cache-control", "")
        if is_script and is_same_site and is_cacheable and len(resource.body) <= _SCRIPT_CACHE_BYTES:
            self._script_cache[url] = resource
        return resource

    async def _download_resource(self, url: str, request: Request) -> Response:
        """Download `request`, whose normalized URL is `url`, and follow its redirects."""
        await self._prepare_request(url, request)
        response = await send_subrequest(self._crawler, request)
        response = await follow_redirects(self._crawler, response, self._build_redirect_request)
        if get_redirect_url(response):
            raise IgnoreRequest("too many redirects")
        return response

    async def _build_redirect_request(self, response: Response, target_url: str) -> Request:
        """Return the request for `target_url`. The method and body are repeated only within the same origin."""
        is_same_origin = get_origin(target_url) == get_origin(normalize_url(response.url) or response.url)
        if response.request and response.status in METHOD_PRESERVING_STATUSES and is_same_origin:
            request = response.request.replace(url=target_url)
        else:
            request = Request(target_url)
        await self._prepare_request(target_url, request)
        return request

    async def _prepare_request(self, url: str, request: Request) -> None:
        """Count `request` and mark it as a browser request. Raise IgnoreRequest if `url` must not be requested."""
        self._request_count += 1
        if self._closed or self._request_count > MAX_REQUESTS_PER_PAGE:
            raise IgnoreRequest(f"the page is closed or has made more than {MAX_REQUESTS_PER_PAGE} requests")
        if is_logout_link(url) or not await is_allowed_by_robots(self._crawler, url):
            raise IgnoreRequest("logout link, or disallowed by robots.txt")
        request.meta["is_browser_request"] = True
        if get_site(url) != get_site(self._page_url):
            # A script must not read another site with the user's credentials.
            request.meta.update(anonymous=True, dont_merge_cookies=True)
