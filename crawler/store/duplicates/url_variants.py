"""Detection of AMP and print variants from their URLs."""

import re
from urllib.parse import urlsplit

from _byline.crawler.urls import get_route

_VARIANT_KEYWORDS = (
    r"(?:amp|amphtml|print|printable|printer[-_]?friendly|printview|druck|drucken|imprimer|imprimir|stampa)"
)
_VARIANT_IN_PATH = re.compile(rf"[/._,-]{_VARIANT_KEYWORDS}(?=/|\.[a-z]{{3,5}}$|$)")
_VARIANT_IN_QUERY = re.compile(rf"_?{_VARIANT_KEYWORDS}(?:=.*)?|\w+={_VARIANT_KEYWORDS}")
_HOST_PREFIX = re.compile(r"^(?:www|amp|m|print)\.")
_PATH_SUFFIX = re.compile(r"(?:\.html?|/)$")


def is_variant_url(url: str) -> bool:
    """Return True if the host, path or query of `url` marks it as an AMP or print variant."""
    parts = urlsplit(url.lower())
    return bool(
        parts.netloc.startswith(("amp.", "print."))
        or _VARIANT_IN_PATH.search(parts.path)
        or any(map(_VARIANT_IN_QUERY.fullmatch, parts.query.split("&")))
    )


def get_url_keys(url: str, canonical_url: str | None) -> set[str]:
    """Return `url` and `canonical_url` without variant markers, as keys that a page shares with its variants."""
    url_keys = set()
    for page_url in filter(None, (url, canonical_url)):
        try:
            parts = urlsplit(page_url.lower())
        except ValueError:
            continue
        path = _PATH_SUFFIX.sub("", _VARIANT_IN_PATH.sub("", parts.path))
        query = "&".join(pair for pair in parts.query.split("&") if not _VARIANT_IN_QUERY.fullmatch(pair))
        url_keys.add(f"{_HOST_PREFIX.sub('', parts.netloc)}{path}?{query}{get_route(page_url)}")
    return url_keys
