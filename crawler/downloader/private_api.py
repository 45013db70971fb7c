"""Every use of a private Twisted, Scrapy or urllib3 name.

Any release of these libraries may change such a name, so pyproject.toml gives them upper bounds, and
tests/downloader/test_private_api.py checks each name. Twisted is imported inside functions and Scrapy not at all,
because `byline.fetch` imports this module and must load neither.
"""

import socket
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from http.cookiejar import Cookie

    from OpenSSL import SSL
    from scrapy import Request
    from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
    from scrapy.http.cookies import CookieJar


class ResponseConnectionInfo(NamedTuple):
    """The parts of a response that determine whether its connection is persistent."""

    http_version: tuple[int, int]
    connection_headers: list[bytes]


def filter_pooled_connections(
    handler: HTTP11DownloadHandler, should_reuse: Callable[[ResponseConnectionInfo], bool], read_buffer_bytes: int
) -> None:
    """Make `handler` close a connection after a response unless `should_reuse` returns True.

    A reused connection reads up to `read_buffer_bytes` at a time.
    """
    pool: Any = handler._pool
    put_connection = pool._putConnection

    def put_or_close_connection(key: object, connection: Any) -> None:
        parser = connection._parser
        headers = parser.connHeaders.getRawHeaders(b"Connection", [])
        if should_reuse(ResponseConnectionInfo(parser.response.version[1:], headers)):
            connection.transport.bufferSize = read_buffer_bytes
            put_connection(key, connection)
        else:
            connection.transport.loseConnection()

    pool._putConnection = put_or_close_connection


def disable_automatic_retries(handler: HTTP11DownloadHandler) -> None:
    """Stop the connection pool of `handler` from resending a request after a connection reset."""
    handler._pool.retryAutomatically = False


def relax_header_parsing(
    handler: HTTP11DownloadHandler, max_line_bytes: int, is_valid_name: Callable[[bytes], object]
) -> None:
    """Make `handler` accept header lines of up to `max_line_bytes`, and skip those that fail `is_valid_name`."""
    from scrapy.core.downloader.handlers.http11 import _LenientHTTPClientParser, _TrackedHTTP11ClientProtocol

    class RelaxedParser(_LenientHTTPClientParser):
        MAX_LENGTH = max_line_bytes

        def headerReceived(self, name: bytes, value: bytes) -> None:
            if is_valid_name(name := name.rstrip()):
                super().headerReceived(name, value)  # type: ignore[no-untyped-call]

    # Twisted and Scrapy hard-code both classes. Scrapy replaces the class of the parser in the same way.
    class RelaxedProtocol(_TrackedHTTP11ClientProtocol):
        def request(self, request: Any) -> Any:
            deferred = super().request(request)
            self._parser.__class__ = RelaxedParser
            return deferred

    pool: Any = handler._pool

    class RelaxedFactory(pool._factory):  # type: ignore[misc]
        def buildProtocol(self, address: object) -> object:
            protocol = super().buildProtocol(address)
            protocol.__class__ = RelaxedProtocol
            return protocol

    pool._factory = RelaxedFactory


def get_tls_options(handler: HTTP11DownloadHandler) -> dict[str, Any]:
    """Return the `CertificateOptions` arguments for the TLS versions and ciphers in the settings of `handler`."""
    policy: Any = handler._contextFactory
    options: dict[str, Any] = policy._get_cert_options_kwargs()
    return options


def set_tls_policy(handler: HTTP11DownloadHandler, policy: Any) -> None:
    """Make `handler` create its TLS connections with `policy`, which provides `IPolicyForHTTPS`."""
    handler._contextFactory = policy


def create_tls_context(load_ca_certificates: Callable[[SSL.Context], None], options: dict[str, Any]) -> SSL.Context:
    """Return a client context with the `CertificateOptions` in `options`, and the roots of `load_ca_certificates`."""
    from twisted.internet._sslverify import IOpenSSLTrustRoot
    from twisted.internet.ssl import CertificateOptions
    from zope.interface import implementer

    @implementer(IOpenSSLTrustRoot)
    class TrustRoot:
        def _addCACertsToContext(self, context: SSL.Context) -> None:
            load_ca_certificates(context)

    trust_root: Any = TrustRoot()
    context: SSL.Context = CertificateOptions(trustRoot=trust_root, **options).getContext()
    return context


def create_tls_connection_creator(context: SSL.Context, hostname: str) -> object:
    """Return an `IOpenSSLClientConnectionCreator` that uses `context` and verifies the certificate for `hostname`."""
    from OpenSSL import SSL
    from twisted.internet._sslverify import ClientTLSOptions

    return ClientTLSOptions(lambda _: SSL.Connection(context), hostname)


class SkipPublicSuffixCheckMixin:
    """Makes Scrapy's `CookiesMiddleware` store cookies without checking their domain against the public suffix list."""

    def _process_cookies(self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request) -> None:
        for cookie in cookies:
            jar.set_cookie_if_ok(cookie, request)


def configure_connections(pool: Any, open_socket: Callable[[Any], socket.socket], response_class: type) -> None:
    """Make the urllib3 `pool` get each socket from `open_socket(connection)`, and read it with `response_class`."""

    def create_socket(connection: Any) -> socket.socket:
        return open_socket(connection)

    attributes = {"_new_conn": create_socket, "response_class": response_class}
    pool.ConnectionCls = type("CustomSocketConnection", (type(pool).ConnectionCls,), attributes)
