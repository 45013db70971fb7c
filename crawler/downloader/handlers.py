"""The HTTP download handler and its connection reuse rules."""

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler

from _byline.crawler.downloader.private_api import (
    ResponseConnectionInfo,
    disable_automatic_retries,
    filter_pooled_connections,
    relax_header_parsing,
)
from _byline.crawler.protocol.headers import FIELD_NAME, MAX_HEADER_LINE_BYTES

# With this size most pages are read in one event loop iteration. With Twisted's 64 KB they take four.
_READ_BUFFER_BYTES = 512 * 1024


class PoolingHandler(HTTP11DownloadHandler):
    """Scrapy's HTTP/1.1 handler, changed to reuse only persistent connections.

    Twisted also pools a connection after an HTTP/1.0 response or "Connection: Close". The next request on it then fails
    before it is sent, which costs that URL an attempt and triggers backoff for its host.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        filter_pooled_connections(self, _is_persistent, _READ_BUFFER_BYTES)
        # Twisted's automatic retry bypasses the middlewares, and therefore the host's delay.
        disable_automatic_retries(self)
        relax_header_parsing(self, MAX_HEADER_LINE_BYTES, FIELD_NAME.fullmatch)


def _is_persistent(response: ResponseConnectionInfo) -> bool:
    """Return True if the connection stays open after `response` (RFC 9112, 9.3)."""
    options = b",".join(response.connection_headers).lower()
    return b"close" not in options and (response.http_version >= (1, 1) or b"keep-alive" in options)
