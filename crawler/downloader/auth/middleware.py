"""The login middleware, which starts and renews sessions and detects permanent login failures."""

import asyncio
import logging
import math
import time
from typing import NoReturn, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from _byline.crawler.config import Config, load_config
from _byline.crawler.downloader.auth.accounts import PLAIN_HTTP_MESSAGE, Account, AuthFailureSignal, create_account
from _byline.crawler.downloader.errors import LoginError
from _byline.crawler.downloader.subrequests import send_subrequest
from _byline.crawler.policy.robots import POLICY_PATHS
from _byline.crawler.urls import get_path, normalize_url

logger = logging.getLogger(__name__)

# An unsuccessful renewal is not repeated for this many seconds, because sites lock accounts that log in too often.
RENEWAL_COOLDOWN_SECONDS = 600
# A single page may be outside the user's subscription. This many consecutive denials mean that the login has failed.
MAX_DENIED_PAGES = 3
# A failed login is retried after this time: a watch runs for months, and the user may fix the account or cookie file.
FAILURE_TTL_SECONDS = 3600


class LoginSession:
    """The login state of one account during this crawl."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.failure: LoginError | None = None
        # The number of logins so far. A request sent before the latest one is resent without another login.
        self.generation = 0
        self._lock = asyncio.Lock()
        self._failed_at = 0.0
        self._has_succeeded = False
        self._denied_urls: set[str] = set()
        self._cooldown_until: dict[AuthFailureSignal, float] = {}

    async def ensure_logged_in(self) -> None:
        """Log in if necessary, or wait for a login in progress. Raise LoginError if the login has failed."""
        async with self._lock:
            should_retry = self.failure is not None and time.monotonic() > self._failed_at + FAILURE_TTL_SECONDS
            if should_retry:
                self.failure, self._has_succeeded = None, False
            if self.account.logs_in_eagerly and (should_retry or not self.generation):
                await self._log_in(None)
        self._raise_if_failed()

    async def renew_if_needed(self, url: str, request: Request, response: Response) -> Response:
        """Return `response`, or, if it shows an expired session, the response to `request` after a new login."""
        signal = self.account.detect_auth_failure(url, response)
        if signal is None:
            if response.status in (200, 304) and request.meta["login_generation"]:
                self._has_succeeded = True
                self._denied_urls.clear()
            return response
        # Until a page without a login link has been seen, assume that the link is on every page.
        if signal == "login link" and not self._has_succeeded:
            return response
        # Serialize renewals, so that eight concurrent requests cause one attempt with a wrong password, not eight.
        async with self._lock:
            self._raise_if_failed()
            if request.meta["login_generation"] < self.generation:
                response = await self._resend_request(request)
                signal = self.account.detect_auth_failure(url, response)
            is_final_attempt = signal == "denied" and len(self._denied_urls | {url}) >= MAX_DENIED_PAGES
            if signal and (is_final_attempt or time.monotonic() >= self._cooldown_until.get(signal, 0)):
                await self._log_in(response)
                response = await self._resend_request(request)
                signal = self.account.detect_auth_failure(url, response)
                # HTTP authentication has no cooldown: it needs no login request, and a Digest nonce may expire at any
                # time.
                if signal and self.account.logs_in_eagerly:
                    self._cooldown_until[signal] = (
                        math.inf if signal == "login link" else time.monotonic() + RENEWAL_COOLDOWN_SECONDS
                    )
            if signal == "denied":
                self._denied_urls.add(url)
                if not self._has_succeeded or len(self._denied_urls) >= MAX_DENIED_PAGES:
                    self._record_failure(self.account.make_rejection_error())
            else:
                self._has_succeeded = True
                self._denied_urls.clear()
        return response

    def _record_failure(self, error: LoginError) -> NoReturn:
        self.failure, self._failed_at = error, time.monotonic()
        raise error

    def _raise_if_failed(self) -> None:
        if self.failure:
            raise self.failure.with_traceback(None)

    async def _log_in(self, response: Response | None) -> None:
        self._raise_if_failed()
        try:
            await self.account.log_in(response)
        except LoginError as exc:
            self._record_failure(exc)
        self.generation += 1
        self.account.crawler.stats.inc_value("login/sign_ins")

    async def _resend_request(self, request: Request) -> Response:
        retry_request = request.replace(meta={**request.meta, "is_login_request": True})
        self.account.authorize_request(retry_request)
        response = await send_subrequest(self.account.crawler, retry_request)
        response.request = request
        return response


class LoginMiddleware:
    """Authenticates requests to the sites that have a login in byline.toml, and to no other origin."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._sessions = [
            LoginSession(create_account(crawler, name, site.login)) for name, site in config.sites.items() if site.login
        ]
        self._config = config
        self._warned_accounts: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = load_config()
        if not any(site.login for site in config.sites.values()):
            raise NotConfigured
        return cls(crawler, config)

    async def process_request(self, request: Request) -> None:
        url, session = self._find_session(request)
        if session is None:
            return
        if not session.account.can_send_credentials(url):
            if session.account.login.kind == "form" and not _is_policy_url(url):
                await session.ensure_logged_in()
            return
        if not _is_policy_url(url):
            await session.ensure_logged_in()
        if session.failure is None:
            session.account.authorize_request(request)
        request.meta["login_generation"] = session.generation

    async def process_response(self, request: Request, response: Response) -> Response:
        url, session = self._find_session(request)
        if session is None:
            return response
        account = session.account
        if not account.can_send_credentials(url):
            return self._handle_plain_http_response(session, url, response)
        if not _is_policy_url(url):
            return await session.renew_if_needed(url, request, response)
        # robots.txt is fetched without a login unless it returns 401. The next page request reports any failure.
        try:
            return await session.renew_if_needed(url, request, response) if response.status == 401 else response
        except LoginError:
            return response

    def _find_session(self, request: Request) -> tuple[str, LoginSession | None]:
        url = normalize_url(request.url)
        if url is None or request.meta.get("is_login_request") or request.meta.get("anonymous"):
            return "", None
        matching_sessions = [session for session in self._sessions if session.account.matches_host(url)]
        name = self._config.find_entry_name(url)
        return url, min(matching_sessions, key=lambda session: session.account.name != name, default=None)

    def _handle_plain_http_response(self, session: LoginSession, url: str, response: Response) -> Response:
        """Check the `response` to a request that was sent without credentials. A redirect to HTTPS is not a failure."""
        account = session.account
        if _is_policy_url(url) or session.generation:
            return response
        if account.detect_auth_failure(url, response) == "denied":
            raise account.make_error(PLAIN_HTTP_MESSAGE)
        if response.status == 200 and account.name not in self._warned_accounts:
            self._warned_accounts.add(account.name)
            logger.warning("Not logged in to %s: %s", account.name, PLAIN_HTTP_MESSAGE)
        return response


def _is_policy_url(url: str) -> bool:
    return get_path(url) in POLICY_PATHS
