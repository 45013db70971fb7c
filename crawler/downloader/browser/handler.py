"""Chromium, through scrapy-playwright. It has no network access: `RequestInterceptor` serves all its requests."""

import asyncio
import os
import shutil
import time
from contextlib import suppress
from itertools import count
from typing import Any, cast

from playwright.async_api import Error as PlaywrightError
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from _byline.crawler.config import Config
from _byline.crawler.downloader.browser.interceptor import (
    RENDER_TIMEOUT_SECONDS,
    RequestInterceptor,
    create_script_cache,
)
from _byline.crawler.downloader.errors import RenderError

# Each open page costs about 100 MB.
MAX_OPEN_PAGES = 3
# Added to the render timeout, for a page whose script blocks the browser's event loop.
_GRACE_SECONDS = 15

_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_CHROMIUM_ARGUMENTS = (
    # Traffic that interception misses (sockets, pop-ups, prefetches) goes to a proxy whose name never resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--no-first-run",
)
# These headers describe the unrendered HTML, which stays the same when the rendered article changes.
_STALE_HEADERS = ("ETag", "Last-Modified", "Content-Length")


class BrowserHandler:
    """Renders pages in a browser that is launched on first use and closed with the spider."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        executable = next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)
        if executable is None:
            raise RenderError("render = true needs Chromium, which was not found on PATH")
        secret_variables = {site.login.password_env for site in config.sites.values() if site.login} | {"BYLINE_DB"}
        self._crawler = crawler
        self._handler = ScrapyPlaywrightDownloadHandler(crawler)
        self._handler.config.launch_options = {
            "executable_path": executable,
            "args": _CHROMIUM_ARGUMENTS,
            "env": {name: value for name, value in os.environ.items() if name not in secret_variables},
            # Playwright disables the sandbox by default. Only root needs it disabled.
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
            # Scrapy handles these signals: it stops the crawl and then closes the browser.
            "handle_sigint": False,
            "handle_sigterm": False,
            **self._handler.config.launch_options,
        }
        self._page_semaphore = asyncio.Semaphore(MAX_OPEN_PAGES)
        self._script_cache = create_script_cache()
        self._context_ids = count()
        crawler.signals.connect(self.close, signals.spider_closed)

    async def close(self) -> None:
        # Ctrl-C in a terminal also reaches Playwright's driver, which may have exited already.
        with suppress(Exception):
            await asyncio.wait_for(self._handler.close(), _GRACE_SECONDS)

    async def render_page(self, url: str, source_response: Response) -> Response:
        """Run the scripts of `source_response` and return the resulting HTML, or a 302 if they navigated away.

        Raise RenderError if rendering fails or may be incomplete.
        """
        async with self._page_semaphore:
            interceptor = RequestInterceptor(self._crawler, url, source_response, self._script_cache)
            request = Request(url, meta=self._build_request_meta(interceptor))
            try:
                rendered_response = await self._run_browser_request(request)
            except (PlaywrightError, TimeoutError) as exc:
                if interceptor.navigation_url is None:
                    reason = str(exc).partition("\n")[0] or "timed out"
                    raise RenderError(f"rendering failed: {reason}") from exc
            finally:
                await interceptor.close()
        if interceptor.navigation_url:
            return Response(
                source_response.url,
                status=302,
                headers={"Location": interceptor.navigation_url},
                request=source_response.request,
            )
        if interceptor.failure_reason:
            raise RenderError(f"rendering failed: {interceptor.failure_reason}")
        headers = source_response.headers.copy()
        for name in _STALE_HEADERS:
            headers.pop(name, None)
        headers["Content-Type"] = "text/html; charset=utf-8"
        self._crawler.stats.inc_value("render/pages")
        return HtmlResponse(
            source_response.url,
            headers=headers,
            body=rendered_response.text,
            encoding="utf-8",
            request=source_response.request,
        )

    async def _run_browser_request(self, request: Request) -> Response:
        """Run `request` in the browser. Raise TimeoutError on timeout or shutdown, for which Scrapy has no signal."""
        deadline = time.monotonic() + RENDER_TIMEOUT_SECONDS + _GRACE_SECONDS
        task = asyncio.create_task(self._handler.download_request(request))
        try:
            while self._crawler.engine.running and time.monotonic() < deadline:
                if (await asyncio.wait([task], timeout=0.2))[0]:
                    return cast(Response, task.result())
            raise TimeoutError
        finally:
            task.cancel()

    def _build_request_meta(self, interceptor: RequestInterceptor) -> dict[str, Any]:
        return {
            "playwright": True,
            # One context per page, so that pages share no storage and memory use stays constant.
            "playwright_context": f"page {next(self._context_ids)}",
            "playwright_context_kwargs": {
                "service_workers": "block",
                "accept_downloads": False,
                "user_agent": self._crawler.settings["USER_AGENT"],
            },
            "playwright_include_page": True,
            "playwright_page_init_callback": interceptor.attach_to_page,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(interceptor.wait_until_idle)],
        }
