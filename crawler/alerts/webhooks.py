"""Delivery of a message as a JSON webhook, with the headers and signature of the Standard Webhooks specification."""

import base64
import hmac
import time
from functools import cached_property
from http import HTTPStatus
from typing import cast

import orjson
import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.exceptions import (
    ConnectTimeoutError,
    HTTPError,
    NameResolutionError,
    NewConnectionError,
    ReadTimeoutError,
    SSLError,
)

from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.alerts.outbox import DeliveryFailure

TIMEOUT_SECONDS = 10
_SECRET_PREFIX = "whsec_"
# These statuses concern one message, so the receiver may accept the others.
_REJECTION_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.CONTENT_TOO_LARGE, HTTPStatus.UNPROCESSABLE_CONTENT)
# Reading a short response body lets the connection be reused.
_MAX_DRAINED_BYTES = 4096


def decode_secret(secret: str) -> bytes:
    """Return the signing key: the Base64 data after "whsec_", or else the UTF-8 bytes of `secret`."""
    if not secret.startswith(_SECRET_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise CrawlerError(f"A secret that starts with {_SECRET_PREFIX} must continue in Base64.") from None


class WebhookSender:
    """Posts messages to `url` over one connection."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._session = requests.Session()

    @cached_property
    def _target(self) -> tuple[HTTPConnectionPool, str, dict[str, str]]:
        """The connection pool, request target and authentication header, with the proxy and CAs of the environment.

        They are resolved once, because that is over half of the CPU time of `Session.post`.
        """
        request = requests.Request("POST", self._url).prepare()
        settings = self._session.merge_environment_settings(self._url, {}, None, None, None)
        adapter = cast(HTTPAdapter, self._session.get_adapter(self._url))
        pool = adapter.get_connection_with_tls_context(request, settings["verify"], settings["proxies"])
        adapter.cert_verify(pool, self._url, settings["verify"], None)
        headers = {name: str(value) for name, value in request.headers.items() if name == "Authorization"}
        return pool, adapter.request_url(request, settings["proxies"]), headers

    def send_message(self, message: Message, secret: str | None) -> DeliveryFailure | None:
        """Post `message`, signed with `secret` if it is set. Return None if the receiver accepted it."""
        body, timestamp = orjson.dumps(message), str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "byline",
            "webhook-id": message["id"],
            "webhook-timestamp": timestamp,
        }
        if secret:
            digest = hmac.digest(decode_secret(secret), f"{message['id']}.{timestamp}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
        pool, target, authentication = self._target
        try:
            # A redirect could send the message to a host that the user did not name.
            response = pool.urlopen(
                "POST",
                target,
                body,
                headers | authentication,
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=TIMEOUT_SECONDS,
                preload_content=False,
            )
        except HTTPError as error:
            return DeliveryFailure(_describe_error(error))
        if response.length_remaining is not None and response.length_remaining <= _MAX_DRAINED_BYTES:
            response.drain_conn()
        response.close()
        response.release_conn()
        if 200 <= response.status < 300:
            return None
        retry_after = response.headers.get("Retry-After", "")[:9]
        return DeliveryFailure(
            f"HTTP {response.status}" + (", a redirect, which is not followed" if 300 <= response.status < 400 else ""),
            is_rejection=response.status in _REJECTION_STATUSES,
            retry_after_seconds=int(retry_after) if retry_after.isdecimal() else 0,
        )

    def close(self) -> None:
        self._session.close()


def _describe_error(error: Exception) -> str:
    """Return the cause of `error`. Its own message contains the URL."""
    if isinstance(error, NameResolutionError):
        return "DNS lookup failed"
    if isinstance(error, NewConnectionError):
        return "connection refused" if isinstance(error.__cause__, ConnectionRefusedError) else "host unreachable"
    if isinstance(error, ConnectTimeoutError | ReadTimeoutError):
        return f"no response within {TIMEOUT_SECONDS} s"
    if isinstance(error, SSLError):
        return "TLS handshake or certificate verification failed"
    return f"connection failed ({type(error).__name__})"
