"""A parser for cookies.txt files in the Netscape format.

The standard library's parser requires a header line and tabs, treats an expiry of 0 as expired and not as a session
cookie, and includes the line, with its secret, in error messages.
"""

import re
from collections.abc import Iterator
from http.cookiejar import Cookie
from pathlib import Path

from requests.cookies import create_cookie
from w3lib.encoding import html_to_unicode

from _byline.crawler.errors import CrawlerError
from _byline.crawler.urls import get_hostname, normalize_url

_FLAG = "(true|false)"
_COOKIE_LINE = re.compile(
    rf"(\S+)\t{_FLAG}\t(/[^\t]*)\t{_FLAG}\t(?:(-?\d{{1,20}})(?:\.\d*)?)?\t([^\t]*)\t?([^\t]*)", re.I
)


class CookieFileError(CrawlerError):
    """The cookie file is unreadable or malformed. The message never includes its content."""


def read_cookies(path: Path) -> Iterator[Cookie]:
    """Yield every cookie in the file at `path`, including expired ones."""
    try:
        text = html_to_unicode(None, path.read_bytes())[1]
    except OSError as exc:
        raise CookieFileError(f"cannot read {path}: {exc.strerror}.") from exc
    for line_number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = re.sub(r"(?i)^#httponly_", "", line.strip())
        if not line or line.startswith("#"):
            continue
        # Editors and terminals may convert tabs to spaces.
        match = _COOKIE_LINE.fullmatch(line if "\t" in line else "\t".join(line.split(maxsplit=6)))
        domain_url = match and _parse_cookie_domain(match[1])
        if not match or not domain_url:
            raise CookieFileError(
                f"{path}, line {line_number}: expected the Netscape format, with domain, TRUE or FALSE, path, "
                "TRUE or FALSE, expiry, name and value separated by tabs."
            )
        _, subdomains, cookie_path, secure, expiry, name, value = match.groups()
        host = get_hostname(domain_url)
        host = f"[{host}]" if ":" in host else host
        # http.cookiejar stores a host without a dot as "host.local".
        domain = f"{host}.local" if "." not in host else f".{host}" if subdomains.lower() == "true" else host
        expires = int(expiry) if expiry and int(expiry) > 0 else None
        yield create_cookie(
            name, value, domain=domain, path=cookie_path, secure=secure.lower() == "true", expires=expires
        )


def _parse_cookie_domain(domain: str) -> str | None:
    """Return the root URL of `domain`, or None if it is invalid. Browsers write an IPv6 address without brackets."""
    host = domain.lstrip(".")
    return normalize_url(f"http://{host}") or normalize_url(f"http://[{host}]")
