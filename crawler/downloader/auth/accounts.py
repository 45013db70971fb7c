"""Site accounts: the hosts that may receive their credentials, and the login procedure of each kind."""

import os
import re
from abc import ABC, abstractmethod
from itertools import cycle
from pathlib import Path
from typing import Literal

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from _byline.crawler.config import LoginConfig
from _byline.crawler.downloader.auth.challenges import AuthChallenge, select_challenge
from _byline.crawler.downloader.auth.cookie_file import CookieFileError, read_cookies
from _byline.crawler.downloader.auth.forms import LoginForm, find_login_form
from _byline.crawler.downloader.cookies import LOGIN_JAR_PREFIX, SiteCookiesMiddleware
from _byline.crawler.downloader.errors import LoginError
from _byline.crawler.downloader.subrequests import follow_redirects, get_redirect_url, send_subrequest
from _byline.crawler.policy.addresses import is_loopback_host
from _byline.crawler.policy.interstitials import detect_interstitial
from _byline.crawler.policy.redirects import MAX_REDIRECTS, METHOD_PRESERVING_STATUSES
from _byline.crawler.urls import get_host, get_hostname, get_origin, get_path, get_site, resolve_request_url
from _byline.extract.page import is_home_page

# "denied" is unambiguous. The others may also mean that the account cannot access this page, or occur on every page.
type AuthFailureSignal = Literal["denied", "forbidden", "login form", "login link"]

PLAIN_HTTP_MESSAGE = "credentials would be sent over plain HTTP. Use HTTPS, or set login.allow_http = true."
_LOGIN_REJECTED_TEXT = re.compile(
    rb"(?:wrong|invalid|incorrect|bad) (?:user|password|credentials|login|e-?mail)"
    rb"|(?:login|sign.in|authentication) failed"
    rb"|password (?:is |was )?(?:wrong|invalid|incorrect)"
)


class Account(ABC):
    """One `login` table of byline.toml."""

    # True to log in before the first page; False to wait for the server's challenge.
    logs_in_eagerly = True

    def __init__(self, crawler: Crawler, name: str, login: LoginConfig) -> None:
        self.crawler, self.name, self.login = crawler, name, login
        self.site = get_site(f"https://{name}/".replace(":443/", "/"))
        self._jar_names = cycle(f"{LOGIN_JAR_PREFIX}{name} {index}" for index in (1, 2))
        self.jar_name = next(self._jar_names)
        www_alias = name.removeprefix("www.") if name.startswith("www.") else f"www.{name}"
        self._hosts = {name, www_alias, get_host(login.url) if login.url else name}

    def matches_host(self, url: str) -> bool:
        """Return True if `url` is on the entry's host, its www alias or the login page's host (no other subdomain)."""
        host = get_host(url)
        return host in self._hosts or f"{host}:{443 if url.startswith('https:') else 80}" in self._hosts

    def can_send_credentials(self, url: str) -> bool:
        """Return True if the password and the session cookies may be sent to `url`."""
        return self.matches_host(url) and (
            url.startswith("https:") or self.login.allow_http or is_loopback_host(get_hostname(url))
        )

    def authorize_request(self, request: Request) -> None:
        """Add this account's credentials to `request`, whose URL must pass `can_send_credentials`."""
        request.meta["cookiejar"] = self.jar_name

    def detect_auth_failure(self, url: str, response: Response) -> AuthFailureSignal | None:
        """Return the signal in `response` that the session is not authenticated, or None."""
        target = get_redirect_url(response)
        if response.status == 401 or (
            target and (self._is_login_page(target) or detect_interstitial(url, target) == "login")
        ):
            return "denied"
        return None

    @abstractmethod
    async def log_in(self, response: Response | None) -> None:
        """Start or renew the session. `response` is the one that required authentication, if any."""

    def make_rejection_error(self) -> LoginError:
        """Return the error to raise when the site rejects the credentials."""
        login = self.login
        return self.make_error(f"the site rejected user {login.username!r} with the password in {login.password_env}.")

    def make_error(self, reason: str) -> LoginError:
        return LoginError(self.site, reason)

    def _rotate_cookie_jar(self) -> CookieJar:
        """Switch to an empty jar and return it, so that in-flight responses cannot clear the new session's cookies."""
        cookies = self.crawler.get_downloader_middleware(SiteCookiesMiddleware)
        if cookies is None:
            raise self.make_error("a login requires COOKIES_ENABLED = True.")
        self.jar_name = next(self._jar_names)
        cookies.jars[self.jar_name] = jar = CookieJar()
        return jar

    def _get_password(self) -> str:
        if password := os.environ.get(self.login.password_env):
            return password
        # Show the value only if it looks like a variable name, because the user may have entered the password itself.
        name = self.login.password_env
        display_name = name if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "named by password_env"
        raise self.make_error(f"the environment variable {display_name} is not set.")

    def _is_login_page(self, url: str) -> bool:
        login_url = self.login.url
        if (
            login_url is None
            or get_host(login_url) != get_host(url)
            or get_path(login_url).rstrip("/") != get_path(url).rstrip("/")
        ):
            return False
        # The login URL may be the home page, or be distinguished only by its query.
        return login_url.partition("?")[2] in url if "?" in login_url else not is_home_page(login_url)


class HttpAccount(Account):
    """Basic or Digest authentication. No credentials are sent to an origin before it has sent a challenge."""

    logs_in_eagerly = False

    def __init__(self, crawler: Crawler, name: str, login: LoginConfig) -> None:
        super().__init__(crawler, name, login)
        self._challenges: dict[str, AuthChallenge] = {}

    def authorize_request(self, request: Request) -> None:
        super().authorize_request(request)
        origin = get_origin(request.url)
        if challenge := self._challenges.get(origin):
            target = request.url.removeprefix(origin)
            authorization = challenge.build_authorization(
                self.login.username, self._get_password(), request.method, target, request.body
            )
            request.headers["Authorization"] = authorization

    def detect_auth_failure(self, url: str, response: Response) -> AuthFailureSignal | None:
        return "denied" if response.status == 401 else None

    async def log_in(self, response: Response | None) -> None:
        assert response is not None, "HttpAccount logs in only in response to a challenge"
        self._get_password()
        challenge = select_challenge(response.headers.getlist("WWW-Authenticate"), self.login.kind)
        if challenge is None and not self._challenges:
            raise self.make_error(f"the site does not offer {self.login.kind} authentication. Check login.kind.")
        if challenge:
            self._challenges[get_origin(response.url)] = challenge


class CookieAccount(Account):
    """A session exported from the user's browser. It is renewed by reloading the cookie file."""

    async def log_in(self, response: Response | None) -> None:
        path = self.login.file or Path()
        domains = {get_hostname(f"https://{host}/") for host in self._hosts}
        try:
            cookies = [
                cookie
                for cookie in read_cookies(path)
                if any(f".{host}".endswith("." + cookie.domain.lstrip(".").removesuffix(".local")) for host in domains)
                or cookie.domain.lstrip(".") in domains
            ]
        except CookieFileError as exc:
            raise self.make_error(str(exc)) from exc
        if all(cookie.is_expired() for cookie in cookies):
            state = "only expired cookies" if cookies else "no cookies"
            raise self.make_error(f"{path} has {state} for this site. Log in with your browser and export them again.")
        jar = self._rotate_cookie_jar()
        for cookie in cookies:
            jar.set_cookie(cookie)

    def make_rejection_error(self) -> LoginError:
        return self.make_error(f"the site rejected the cookies in {self.login.file}. Log in and export them again.")


class FormAccount(Account):
    """A username and password that are submitted through the site's login form."""

    _field_names: tuple[str | None, str] | None = None

    def detect_auth_failure(self, url: str, response: Response) -> AuthFailureSignal | None:
        if self._is_login_page(url):
            return None
        if signal := super().detect_auth_failure(url, response):
            return signal
        if response.status == 403:
            return "forbidden"
        if self._contains_login_form(response):
            return "login form"
        # A teaser served to anonymous users has a link to the login page and no logout link.
        link = re.escape(get_path(self.login.url or url)).encode()
        has_login_link = len(link) > 1 and re.search(link + rb"""["'?]""", response.body)
        return "login link" if has_login_link and not re.search(rb"(?i)(?:log|sign)[ _-]?out", response.body) else None

    async def log_in(self, response: Response | None) -> None:
        url, password = self.login.url or "", self._get_password()
        if not self.can_send_credentials(url):
            raise self.make_error(PLAIN_HTTP_MESSAGE)
        self._rotate_cookie_jar()
        page = await self._send_login_request(Request(url))
        form = find_login_form(page)
        if form is None:
            raise self.make_error(f"{url} (HTTP {page.status}) has no form with a password field.")
        self._field_names = (form.username_field, form.password_field)
        submission = self._build_submit_request(form, password, page.url)
        result = await self._send_login_request(submission)
        # An error status after a redirect does not mean that the login failed.
        is_direct_response = result.request is submission
        is_rejected = is_direct_response and (result.status >= 400 or _LOGIN_REJECTED_TEXT.search(result.body.lower()))
        if is_rejected or result.status in (401, 403) or self._contains_login_form(result):
            raise self.make_rejection_error()

    def _build_submit_request(self, form: LoginForm, password: str, page_url: str) -> Request:
        form_request = form.build_submission(self.login.username, password)
        action = resolve_request_url(form_request.url, page_url)
        if action is None or not self.matches_host(action):
            destination = get_origin(action) if action else "a non-http(s) URL"
            raise self.make_error(
                f"the form would send the password to {destination}. To allow that, use this host in login.url."
            )
        if not self.can_send_credentials(action):
            raise self.make_error(PLAIN_HTTP_MESSAGE)
        # Web frameworks check Origin and Referer for CSRF protection.
        headers = [*form_request.headers, ("Origin", get_origin(page_url)), ("Referer", page_url)]
        return Request(action, method="POST", headers=headers, body=form_request.body)

    async def _send_login_request(self, request: Request) -> Response:
        """Download `request`, follow its redirects and return the final response."""
        self._prepare_login_request(request)
        response = await send_subrequest(self.crawler, request)
        response = await follow_redirects(self.crawler, response, self._build_redirect_request)
        if response.status >= 500 or response.status == 429:
            raise ConnectionError(f"the login page returned HTTP {response.status}")
        if get_redirect_url(response):
            raise self.make_error(f"the login page redirects more than {MAX_REDIRECTS} times.")
        return response

    async def _build_redirect_request(self, response: Response, target_url: str) -> Request:
        """Return the request for `target_url`. Raise LoginError if it would send the password to an untrusted URL."""
        if response.status in METHOD_PRESERVING_STATUSES and response.request and response.request.body:
            if not self.can_send_credentials(target_url):
                raise self.make_error(f"a redirect would send the password to {get_origin(target_url)}.")
            request = response.request.replace(url=target_url)
        else:
            request = Request(target_url)
        self._prepare_login_request(request)
        return request

    def _prepare_login_request(self, request: Request) -> None:
        """Mark `request` so that the login and render middlewares skip it, and attach the session if it is trusted."""
        request.meta["is_login_request"] = True
        if self.can_send_credentials(request.url):
            self.authorize_request(request)

    def _contains_login_form(self, response: Response) -> bool:
        form = find_login_form(response)
        return form is not None and (form.username_field, form.password_field) == self._field_names


def create_account(crawler: Crawler, name: str, login: LoginConfig) -> Account:
    """Return the account for the `login` table of the entry `name`."""
    kinds: dict[str, type[Account]] = {"form": FormAccount, "cookies": CookieAccount}
    return kinds.get(login.kind, HttpAccount)(crawler, name, login)
