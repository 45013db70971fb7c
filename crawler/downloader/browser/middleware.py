"""JavaScript rendering for sites that have `render = true`."""

from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from _byline.crawler.config import Config, load_config
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.downloader.errors import RenderError
from _byline.crawler.downloader.headers import get_header
from _byline.crawler.errors import CrawlerError
from _byline.crawler.extras import require_extra
from _byline.crawler.policy.robots import POLICY_PATHS
from _byline.crawler.urls import get_path, normalize_route_url

if TYPE_CHECKING:
    from _byline.crawler.downloader.browser.handler import BrowserHandler


class RenderMiddleware:
    """Passes downloaded HTML pages to Chromium. Feeds and error responses are not rendered."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._config = config
        self._browser: BrowserHandler | None = None
        self._unavailable_reason = ""
        # The crawl may never visit the site, so a missing browser fails only that site's pages.
        try:
            require_extra("browser", "render = true")
            from _byline.crawler.downloader.browser import handler

            self._browser = handler.BrowserHandler(crawler, config)
        except CrawlerError as exc:
            self._unavailable_reason = str(exc)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = load_config()
        if not config.has_rendered_site:
            raise NotConfigured
        return cls(crawler, config)

    async def process_response(self, request: Request, response: Response) -> Response:
        url = normalize_route_url(request.url)
        if url is None or response.status != 200 or not self._config.get_site_config(url).render:
            return response
        if request.meta.get("is_login_request") or request.meta.get("is_browser_request"):
            return response
        if (
            get_path(url) in POLICY_PATHS
            or sniff_content(response.body, get_header(response, "Content-Type")) != "page"
        ):
            return response
        if self._browser is None:
            raise RenderError(self._unavailable_reason)
        return await self._browser.render_page(url, response)
