"""Single-URL download without Scrapy. It uses no event loop, so it can be called repeatedly, and in a notebook."""

import http.client
import io
import os
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar
from requests.utils import default_headers, get_environ_proxies, select_proxy
from urllib3.exceptions import HTTPError, ProtocolError
from urllib3.util.connection import create_connection

from _byline.crawler.config import load_config
from _byline.crawler.downloader.private_api import configure_connections
from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.addresses import AddressGuard, resolve_hostname
from _byline.crawler.policy.interstitials import describe_interstitial_redirect, detect_interstitial
from _byline.crawler.policy.redirects import MAX_REDIRECTS, RedirectChain
from _byline.crawler.protocol.content_encoding import (
    ACCEPT_ENCODING,
    BodyTooLargeError,
    decode_content,
    parse_content_encoding,
)
from _byline.crawler.protocol.headers import FIELD_NAME, get_refresh_url, join_header_values, parse_retry_after
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html
from _byline.crawler.urls import get_site, normalize_url, parse_user_url, resolve_location_header
from _byline.extract.options import Favor, Options
from _byline.extract.page import Page

# Applies to the whole download, including redirects, so that a slowly streamed response also times out.
FETCH_TIMEOUT_SECONDS = 30.0


class FetchError(CrawlerError):
    """A URL could not be downloaded. `status` is the HTTP status code if that was the cause, otherwise None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, slots=True)
class FetchResponse:
    """A successful response. `url` is the normalized final URL."""

    url: str
    body: bytes
    content_type: str | None
    # With lowercase names.
    headers: dict[str, str] = field(default_factory=dict)


def fetch(url: str, *, favor: Favor = "balanced", include: Iterable[str] = ()) -> Page:
    """Download `url` and return the extracted `Page`, using the selectors that byline.toml defines for its site.

    `favor` and `include` are passed to `extract()`. Raise FetchError if the download fails or the response is not an
    HTML page.
    """
    return extract_response(download_url(url), favor=favor, include=include)


def extract_response(response: FetchResponse, *, favor: Favor = "balanced", include: Iterable[str] = ()) -> Page:
    """Return the `Page` extracted from `response`. Raise FetchError if the body is not HTML."""
    from _byline.crawler.discovery.sniff import sniff_content
    from _byline.crawler.policy.rights import apply_opt_outs
    from _byline.extract.pipeline import extract_page

    content_kind = sniff_content(response.body, response.content_type)
    if content_kind != "page":
        description = response.content_type or "an unknown type" if content_kind == "other" else f"a {content_kind}"
        raise FetchError(f"{response.url} is not an HTML page, but {description}.")
    selectors = load_config().get_site_config(response.url).selectors
    options = Options(favor=favor, include=tuple(include), selectors=selectors)
    result = extract_page(response.body, response.url, content_type=response.content_type, options=options)
    return apply_opt_outs(result, response.headers)


def download_url(
    url: str, *, seed_url: str | None = None, on_redirect: Callable[[str], None] = lambda _: None
) -> FetchResponse:
    """Download `url`, following redirects, and return the response. Raise FetchError on failure.

    Only the host of `seed_url` (by default `url`) may have a private address. `on_redirect` is called with each
    redirect target before it is requested, and may reject it by raising FetchError.
    """
    normalized_url = parse_user_url(url)
    if normalized_url is None:
        raise FetchError(f"{url[:100]!r} is not an http(s) URL.")
    with _GuardedClient(seed_url or normalized_url) as client:
        try:
            return client.download_page(normalized_url, on_redirect)
        except (CrawlerError, HTTPError, OSError, ValueError) as exc:
            reason = f"timed out after {FETCH_TIMEOUT_SECONDS:g} s" if client.timed_out else _describe_root_cause(exc)
            raise FetchError(f"Cannot fetch {normalized_url}: {reason}.", getattr(exc, "status", None)) from exc


def _describe_root_cause(error: BaseException) -> str:
    """Return the message of the innermost exception. The outer ones describe only connection pools and retries."""
    while not isinstance(error, CrawlerError) and (inner := error.__cause__ or error.__context__):
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _get_redirect_url(response: requests.Response, body: bytes, url: str) -> str | None:
    """Return the target of the Location header or refresh of `response`, or None if it is the final response."""
    if not response.is_redirect:
        target_url = get_refresh_url(response.headers.get("Refresh", "").encode("latin-1"), body, url)
        return target_url if target_url and normalize_url(target_url) != normalize_url(url) else None
    target_url = resolve_location_header(response.headers["Location"].encode("latin-1"), url)
    if target_url is None:
        raise FetchError("the redirect target is not an http(s) URL")
    return target_url


class _HeaderLineFilter:
    """A reader of a response's head that skips header lines with an invalid name."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self.close = stream.close

    def readline(self, size: int = -1) -> bytes:
        while True:
            line = self._stream.readline(size)
            name, colon, value = line.partition(b":")
            if line[:1].isspace() or not line.endswith(b"\n") or line.startswith(b"HTTP/"):
                return line
            if colon and FIELD_NAME.fullmatch(name := name.rstrip()):
                return name + colon + value


class _LenientResponse(http.client.HTTPResponse):
    """The base class discards all headers after an invalid line, including those that describe the body."""

    def begin(self) -> None:
        stream = self.fp
        self.fp = _HeaderLineFilter(stream)  # type: ignore[assignment]
        try:
            super().begin()
        finally:
            self.fp = self.fp and stream


class _GuardedClient(HTTPAdapter):
    """An adapter that connects only to addresses that the guard allows, and aborts its connections on timeout."""

    def __init__(self, seed_url: str) -> None:
        super().__init__()
        self.timed_out = False
        self._config = load_config()
        self._jars_by_site: defaultdict[str, RequestsCookieJar] = defaultdict(RequestsCookieJar)
        self._guard = AddressGuard()
        self._guard.allow_host(seed_url)
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(FETCH_TIMEOUT_SECONDS, self._abort_connections)

    def __enter__(self) -> Self:
        self._deadline = time.monotonic() + FETCH_TIMEOUT_SECONDS
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self.close()
        for connection in self._sockets:
            connection.close()

    def download_page(self, start_url: str, on_redirect: Callable[[str], None]) -> FetchResponse:
        """Request `start_url`, follow its redirects and return the final response."""
        chain = RedirectChain([start_url])
        while True:
            url = chain.current_url
            with self._send_request(url) as response:
                body = b"" if response.is_redirect else self._read_body(response)
            target_url = _get_redirect_url(response, body, url)
            if target_url is None:
                break
            if not chain.try_append(target_url):
                raise FetchError(f"more than {MAX_REDIRECTS} redirects")
            on_redirect(target_url)
            self._wait_for_retry_after(response)
        final_url = normalize_url(url) or url
        if kind := detect_interstitial(start_url, final_url):
            raise FetchError(describe_interstitial_redirect(kind))
        headers = {
            name.lower(): join_header_values(name, response.raw.headers.getlist(name)) for name in response.headers
        }
        return FetchResponse(final_url, body, response.headers.get("Content-Type"), headers)

    def _wait_for_retry_after(self, response: requests.Response) -> None:
        wait_seconds = parse_retry_after(response.headers.get("Retry-After"), response.headers.get("Date"))
        if wait_seconds and time.monotonic() + wait_seconds >= self._deadline:
            raise FetchError(f"the redirect has a Retry-After of {wait_seconds:g} s")
        time.sleep(wait_seconds)

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool = super().get_connection_with_tls_context(*args, **kwargs)
        configure_connections(pool, self._open_socket, _LenientResponse)
        return pool

    def _send_request(self, url: str) -> requests.Response:
        """GET `url` and return the response with its body unread. Cookies are kept, so a cookie check does not loop."""
        hostname, proxies = self._guard.check_url(url), get_environ_proxies(url)
        if select_proxy(url, proxies):
            self._guard.check_proxied_host(hostname)
        normalized_url = normalize_url(url) or url
        jar = self._jars_by_site[get_site(normalized_url)]
        headers = {**default_headers(), "User-Agent": f"byline/{version('byline')}", "Accept-Encoding": ACCEPT_ENCODING}
        request = requests.Request("GET", url, headers, cookies=jar).prepare()
        ca_file = self._config.get_site_config(normalized_url).ca_file or os.environ.get("SSL_CERT_FILE")
        verify = str(ca_file) if ca_file else True
        response = self.send(request, stream=True, timeout=FETCH_TIMEOUT_SECONDS, verify=verify, proxies=proxies)
        jar.update(response.cookies)
        return response

    def _open_socket(self, connection: Any) -> socket.socket:
        addresses = resolve_hostname(connection.host)
        if connection.proxy is None:
            self._guard.check_addresses(connection.host, addresses)
        last_error: OSError = TimeoutError()
        for address in addresses:
            if self.timed_out:
                break
            try:
                connected_socket = create_connection((address, connection.port), FETCH_TIMEOUT_SECONDS / len(addresses))
            except OSError as exc:
                last_error = exc
            else:
                connected_socket.settimeout(FETCH_TIMEOUT_SECONDS)
                # Store a duplicate, because the TLS wrapper detaches the original socket.
                self._sockets.append(connected_socket.dup())
                return connected_socket
        raise last_error

    def _read_body(self, response: requests.Response) -> bytes:
        from _byline.extract.html.parser import MAX_BYTES

        if not 200 <= response.status_code < 300:
            raise FetchError(f"HTTP {response.status_code}", response.status_code)
        body = bytearray()
        try:
            for chunk in response.raw.stream(1 << 16, decode_content=False):
                body += chunk
                if len(body) > MAX_BYTES:
                    raise BodyTooLargeError(MAX_BYTES)
        except ProtocolError as exc:
            raise TruncatedBodyError from exc
        # Without a Content-Length, an aborted connection is indistinguishable from the end of the body.
        if self.timed_out:
            raise TimeoutError
        if encodings := parse_content_encoding(response.headers.get("Content-Encoding")):
            return decode_content(bytes(body), encodings, MAX_BYTES)
        if response.raw.length_remaining is None and not response.raw.chunked and is_truncated_html(bytes(body)):
            raise TruncatedBodyError
        return bytes(body)

    def _abort_connections(self) -> None:
        self.timed_out = True
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
