"""The downloader middleware that applies a host's delay within a lease."""

import asyncio
import math
import time
from collections.abc import MutableMapping
from typing import Self

from cachetools import TLRUCache
from scrapy import Request, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from _byline.crawler.policy.throttle import ThrottlePolicy
from _byline.crawler.urls import get_host

# The download of these content types stops after the headers, unless the body is small enough to check whether it is
# a mislabelled page.
_MEDIA_TYPES = (b"image/", b"audio/", b"video/", b"font/", b"application/pdf", b"application/zip")
_MAX_MEDIA_BYTES = 256 * 1024


class ThrottleMiddleware:
    """Applies a host's delay between the requests of one lease, such as a login or the parts of an article.

    The frontier applies the delay between leases. This middleware also stops the download of large media files.
    """

    def __init__(self, crawler: Crawler) -> None:
        # Set before the first request.
        self.policy: ThrottlePolicy | None = None
        # The `time.monotonic` value at which each host's delay ends, which is also when its entry expires.
        self._ready_at: MutableMapping[str, float] = TLRUCache(
            maxsize=math.inf, ttu=lambda host, ready_at, now: ready_at
        )
        crawler.signals.connect(self._stop_media_download, signals.headers_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        host = get_host(request.url)
        while (wait_seconds := self._ready_at.get(host, 0.0) - time.monotonic()) > 0:
            await asyncio.sleep(wait_seconds)
        self._start_delay(request.url)

    def process_response(self, request: Request, response: Response) -> Response:
        self._start_delay(request.url)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._start_delay(request.url)

    def _start_delay(self, url: str) -> None:
        if self.policy and (delay_seconds := self.policy.get_delay(url)):
            self._ready_at[get_host(url)] = time.monotonic() + delay_seconds

    def _stop_media_download(self, headers: Headers, body_length: int | str, request: Request) -> None:
        is_small = isinstance(body_length, int) and 0 <= body_length <= _MAX_MEDIA_BYTES
        if not is_small and "lease" in request.meta and (headers.get("Content-Type") or b"").startswith(_MEDIA_TYPES):
            raise exceptions.StopDownload(fail=False)
