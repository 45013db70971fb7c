"""Detection of redirects that lead to a consent or login interstitial instead of the requested page."""

import re
from typing import Literal
from urllib.parse import unquote

from _byline.crawler.urls import get_hostname, get_path

type InterstitialKind = Literal["consent", "login"]

# Each pattern must match the first label of the host or a whole path segment. An article about consent has a longer
# slug.
_INTERSTITIAL_NAMES: dict[InterstitialKind, re.Pattern[str]] = {
    "consent": re.compile(
        r"(?:(?:cookies?|privacy|gdpr|collect|my)[_-]?)?consent(?:[_-]?(?:wall|page|form|required))?|gdpr|guce|myprivacy"
        r"|(?:cookies?|privacy)[_-]?(?:wall|gate|check|notice|required|absent)|zustimmung|einwilligung"
    ),
    "login": re.compile(
        r"(?:(?:wp|user|service|member)[_-]?)?(?:log|sign)[_-]?(?:in|on)|sso|oauth2?|auth|authorize|authenticate"
        r"|anmelden|anmeldung|connexion|inloggen|iniciar-sesion|paywall|regwall"
    ),
}
# These names indicate an interstitial only if the query contains a return URL.
_RETURN_URL_INTERSTITIAL_NAMES: dict[InterstitialKind, re.Pattern[str]] = {
    "consent": re.compile(r"cookies?|privacy|choice|accept"),
    "login": re.compile(r"accounts?|id|idp|sessions?|subscribe|register|access|abo"),
}


def detect_interstitial(source_url: str, target_url: str) -> InterstitialKind | None:
    """Return the kind of interstitial that a redirect from `source_url` to `target_url` leads to, or None."""
    # Ignore names that the source URL also has: /login to /login/, or a section named "gdpr".
    names = _get_url_names(target_url) - _get_url_names(source_url)
    path = unquote(get_path(source_url)).rstrip("/")
    has_return_url = "?" in target_url and (path or get_hostname(source_url)) in unquote(
        unquote(target_url.partition("?")[2])
    )
    # An article that moved into a section with such a name keeps its slug.
    slug = path.rpartition("/")[2]
    if not has_return_url and slug.count("-") >= 2 and unquote(get_path(target_url)).rstrip("/").endswith(slug):
        return None
    for kind, pattern in _INTERSTITIAL_NAMES.items():
        if any(
            pattern.fullmatch(name) or (has_return_url and _RETURN_URL_INTERSTITIAL_NAMES[kind].fullmatch(name))
            for name in names
        ):
            return kind
    return None


def describe_interstitial_redirect(kind: InterstitialKind) -> str:
    """Return the failure reason for a redirect to an interstitial of this `kind`."""
    return f"redirect to a {kind} interstitial"


def _get_url_names(url: str) -> set[str]:
    """Return the path segments of `url` without extensions, and the first label of its subdomain."""
    labels = get_hostname(url).split(".")
    segments = {segment.partition(".")[0] for segment in get_path(url).lower().split("/")}
    return segments | set(labels[:1] if len(labels) > 2 else ())
