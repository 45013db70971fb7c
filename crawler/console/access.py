"""Access control: Host header validation, token authentication and cross-site write protection."""

import hmac
import secrets
import socket
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from _byline.crawler.errors import CrawlerError

TOKEN_VARIABLE = "BYLINE_TOKEN"
# Login attempts are not rate-limited, so the token must be long enough to resist brute force.
_MIN_TOKEN_LENGTH = 16
_GENERATE_TOKEN_COMMAND = f"export {TOKEN_VARIABLE}=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')"

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # With no-referrer, browsers would send "Origin: null" for the console's own forms.
    "Referrer-Policy": "same-origin",
    # DNS prefetching of link targets would reveal to a crawled site that its pages are being viewed.
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class AccessPolicy:
    """Accepted host names and credentials. The default accepts only loopback hosts and requires no token."""

    token: str | None = field(default=None, repr=False)
    # Host names accepted in addition to loopback names.
    allowed_hosts: frozenset[str] = frozenset()
    # Browsers send a cookie to every port of its host, so the cookie contains this ID and never the token.
    session_id: str = field(default_factory=secrets.token_urlsafe, repr=False)
    cookie_name: str = field(default_factory=lambda: f"byline_{secrets.token_hex(4)}")

    @classmethod
    def from_bind_address(cls, host: str, extra_hosts: list[str], token: str | None) -> Self:
        """Return the policy for a console that binds to `host` and also accepts `extra_hosts`.

        Raise CrawlerError if `token` is too short, or is missing although remote clients can connect. `extra_hosts`
        imply a proxy, and therefore remote clients.
        """
        token = (token or "").strip() or None
        allowed_hosts = {_parse_hostname(name.split("://")[-1]) or name for name in extra_hosts}
        if not _is_loopback(host):
            allowed_hosts |= {host.lower(), socket.gethostname().lower()}
        if allowed_hosts and token is None:
            public_host = extra_hosts[0] if _is_loopback(host) else host
            raise CrawlerError(
                f"The console is remotely accessible at {public_host!r}, so it requires a token:\n"
                f"  {_GENERATE_TOKEN_COMMAND}"
            )
        if token and len(token) < _MIN_TOKEN_LENGTH:
            raise CrawlerError(
                f"{TOKEN_VARIABLE} must have at least {_MIN_TOKEN_LENGTH} characters:\n  {_GENERATE_TOKEN_COMMAND}"
            )
        return cls(token=token, allowed_hosts=frozenset(allowed_hosts))

    def is_allowed_host(self, host_header: str) -> bool:
        """Return True if `host_header` is a loopback host, an allowed host or, with remote access, an IP address.

        This prevents DNS rebinding, in which the Host header is the attacker's domain name and never an IP address.
        """
        name = _parse_hostname(host_header)
        return _is_loopback(name) or name in self.allowed_hosts or (bool(self.allowed_hosts) and _is_ip_address(name))

    def is_valid_token(self, candidate: str) -> bool:
        return self.token is not None and _matches_secret(candidate.strip(), self.token)

    def compute_feed_key(self, path: str) -> str | None:
        """Return the `key` parameter that grants access to the feed at `path`. Feed readers cannot send a token."""
        return self.token and hmac.digest(self.token.encode(), path.encode(errors="replace"), "sha256").hex()[:32]

    def is_authenticated(self, request: Request) -> bool:
        """Return True if no token is required, or `request` has the token, the session cookie or a feed key."""
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        return (
            self.token is None
            or (scheme.lower() == "bearer" and self.is_valid_token(bearer))
            or _matches_secret(request.cookies.get(self.cookie_name, ""), self.session_id)
            or self._has_feed_key(request)
        )

    def _has_feed_key(self, request: Request) -> bool:
        path: str = request.scope["path"]
        key = self.compute_feed_key(path) if request.method == "GET" and path.endswith(".atom") else None
        return key is not None and _matches_secret(request.query_params.get("key", ""), key)


class AccessMiddleware:
    """ASGI middleware that enforces an `AccessPolicy` and adds `SECURITY_HEADERS` to every response."""

    def __init__(self, app: ASGIApp, access: AccessPolicy) -> None:
        self._app = app
        self._access_policy = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        rejection = self._get_rejection_response(Request(scope)) if scope["type"] == "http" else None
        await (rejection or self._app)(scope, receive, send_with_security_headers)

    def _get_rejection_response(self, request: Request) -> Response | None:
        """Return the response that rejects `request`, or None if the request is allowed."""
        path: str = request.scope["path"]
        if not self._access_policy.is_allowed_host(request.headers.get("host", "")):
            return PlainTextResponse("The Host header is not allowed. See --allow-host.\n", 400)
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return PlainTextResponse("Cross-site write requests are not allowed.\n", 403)
        if path == "/login" or path.startswith("/static/") or self._access_policy.is_authenticated(request):
            return None
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            requested_path = f"{request.url.path}?{request.url.query}".rstrip("?")
            return RedirectResponse(f"/login?{urlencode({'next': requested_path})}", 303)
        detail = {"detail": "Send the console's token as: Authorization: Bearer TOKEN"}
        return JSONResponse(detail, 401, headers={"WWW-Authenticate": "Bearer"})


def _is_cross_site(request: Request) -> bool:
    """Return True if Sec-Fetch-Site, Origin or Referer shows that `request` comes from another origin.

    Web pages cannot forge these headers. A client that sends none of them is not a browser, and is allowed.
    """
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    source = request.headers.get("origin", request.headers.get("referer"))
    # Compare the port too, because a crawled site may run on the same host.
    return source is not None and source.lower().split("/")[2:3] != [request.headers["host"].lower()]


def _parse_hostname(authority: str) -> str:
    """Return the host name in `authority`, or "" if it is invalid or contains user information."""
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return (parts.hostname or "").rstrip(".") if parts.username is None else ""


def _is_ip_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name.lower() == "localhost" or (_is_ip_address(name) and ip_address(name).is_loopback)


def _matches_secret(candidate: str, secret: str) -> bool:
    """Compare `candidate` with `secret` in constant time."""
    return hmac.compare_digest(candidate.encode(errors="replace"), secret.encode(errors="replace"))
