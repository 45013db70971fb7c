"""Normalization of profile URLs, account links and email addresses."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from _byline.crawler.urls import get_site, normalize_url

_HOST_PREFIX = re.compile(r"^(?:www|m|amp|mobile)\.")
_PATH_SUFFIX = re.compile(r"(?:/page/\d+|/amp|/feed|/posts|/articles|/index\.\w+|\.html?|\.php|/)+$")
_IGNORED_PARAMETER = re.compile(r"utm_.*|ref.*|src|source|from|page|paged|lang|hl|amp|fbclid|\w*(?:cid|cmp|campaign)")
_NUMBER_SEGMENT = re.compile(r"(?<=/)\d+\b")
# Articles, and pages about the whole publication.
_NOT_A_PROFILE_PATH = re.compile(
    r"/(?:19|20)\d\d/\d\d?/|^(?:/[a-z]{2})?$|/(?:about|about-us|team|our-team|staff|people|authors?|contributors|contact"
    r"|contact-us|masthead|impressum|kontakt|redaktion|autoren|ueber-uns|search)$"
)
# Services on which a person normally has one account.
_ACCOUNT_HOSTS = frozenset(("twitter.com", "linkedin.com", "orcid.org", "wikidata.org", "muckrack.com", "github.com"))
_HOST_RENAMES = {"x.com": "twitter.com", "fb.com": "facebook.com"}


def hash_text(*parts: str) -> int:
    """Return a signed 64-bit hash of `parts`. The values are stored, so the function must not change."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest(), "little", signed=True)


@lru_cache(maxsize=4096)
def get_profile_key(url: str | None, site: str) -> str:
    """Return the normalized form of `url` if it can be the profile of one author on `site`, otherwise ""."""
    host, path, rest = _split_url(url or "")
    normalized_url = host and normalize_url(url or "")
    if not normalized_url or get_site(normalized_url) != site:
        return ""
    query = rest.partition("#")[0]
    if not _NOT_A_PROFILE_PATH.search(path):
        return host + path + query
    # A fragment identifies a person only on a page that lists several.
    identifier = rest if path else query
    return host + path + identifier if identifier else ""


def get_link_key(link: str) -> str | None:
    """Return "SERVICE:HASH" for a URL or an email address, or None if `link` is neither.

    SERVICE is empty unless two accounts there indicate two people. The hash lets a link remain evidence after the
    profile was erased.
    """
    if "@" in link and "/" not in link:
        return make_link_key(link.lower())
    host, path, rest = _split_url(link)
    if not host:
        return None
    host = "linkedin.com" if host.endswith(".linkedin.com") else _HOST_RENAMES.get(host, host)
    if host in _ACCOUNT_HOSTS:
        return make_link_key(path.replace("@", ""), host) if path else None
    return make_link_key(host + path + rest.partition("#")[0])


def make_link_key(normalized_link: str, service: str = "") -> str:
    return f"{service}:{hash_text(normalized_link)}"


def is_external_account(url: str | None, site: str) -> bool:
    """Return True if `url` is a page on another site than `site`, and not an article or a home page."""
    normalized_url = url and normalize_url(url)
    return bool(
        normalized_url
        and get_site(normalized_url) != site
        and not _NOT_A_PROFILE_PATH.search(_split_url(normalized_url)[1])
    )


def split_profile_key(profile_key: str) -> tuple[str, str]:
    """Return the directory of `profile_key` with its numbers masked, and the part that identifies the author."""
    boundary = max(map(profile_key.rfind, "/=#")) + 1
    directory, identifier = profile_key[:boundary], profile_key[boundary:]
    return _NUMBER_SEGMENT.sub("0", directory), "/".join((*_NUMBER_SEGMENT.findall(directory), identifier))


def _split_url(url: str) -> tuple[str, str, str]:
    """Return the normalized host, path, and query with fragment of `url`. The host is "" if `url` is not HTTP."""
    try:
        parts = urlsplit(url.strip().lower())
    except ValueError:
        return "", "", ""
    if parts.scheme not in ("http", "https"):
        return "", "", ""
    parameters = sorted(pair for pair in parse_qsl(parts.query) if not _IGNORED_PARAMETER.fullmatch(pair[0]))
    query = "&".join(map("=".join, parameters))
    rest = (query and f"?{query}") + (parts.fragment and f"#{parts.fragment}")
    return _HOST_PREFIX.sub("", parts.netloc), _PATH_SUFFIX.sub("", unquote(parts.path[:500])), rest[:200]
