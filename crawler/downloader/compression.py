"""The downloader middleware that decodes response bodies and rejects truncated ones."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from _byline.crawler.errors import CrawlerError
from _byline.crawler.protocol.content_encoding import ACCEPT_ENCODING, decode_content, parse_content_encoding
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html


class ContentDecodingMiddleware:
    """Replaces Scrapy's `HttpCompressionMiddleware`, which accepts a truncated stream."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._accept_encoding = ACCEPT_ENCODING if settings.getbool("COMPRESSION_ENABLED") else "identity"
        # In Scrapy, 0 disables the size limit.
        self._max_bytes = settings.getint("DOWNLOAD_MAXSIZE") or 1 << 30
        self._max_encoding_count = settings.getint("COMPRESSION_MAX_ENCODINGS")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Encoding", self._accept_encoding)

    def process_response(self, request: Request, response: Response) -> Response:
        if "download_stopped" in response.flags:
            return response
        try:
            return self._decode_response(request, response)
        except CrawlerError:
            if 200 <= response.status < 300:
                raise
            # The status and headers of a redirect or an error are valid without its body.
            return response.replace(body=b"")

    def _decode_response(self, request: Request, response: Response) -> Response:
        encodings = parse_content_encoding(b",".join(response.headers.getlist("Content-Encoding")).decode("latin-1"))
        if not (encodings and response.body):
            # Scrapy flags a body as partial if only the end of the connection delimits it.
            if "partial" in response.flags and is_truncated_html(response.body):
                raise TruncatedBodyError
            return response
        max_bytes = request.meta.get("download_maxsize", self._max_bytes)
        body = decode_content(response.body, encodings, max_bytes, self._max_encoding_count)
        del response.headers["Content-Encoding"]
        response_class = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        return response_class(
            response.url,
            status=response.status,
            headers=response.headers,
            body=body,
            flags=response.flags,
            certificate=response.certificate,
            ip_address=response.ip_address,
            protocol=response.protocol,
        )
