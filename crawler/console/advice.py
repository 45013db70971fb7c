"""What the user can do about each kind of crawl failure."""

from _byline.crawler.store.frontier.queue import DISALLOWED_REASON

# The first key that occurs in a failure reason applies.
_ADVICE_BY_REASON = {
    DISALLOWED_REASON: "The site's robots.txt excludes these pages, and byline obeys it. Ask the owner for permission.",
    "host not found": "The name does not resolve in DNS. Check its spelling and this machine's network connection.",
    "certificate": (
        "The site's TLS certificate is expired, for another name, or from an unknown authority. "
        "For a private authority, set ca_file for this site in byline.toml."
    ),
    "connection refused": "The site is down, or the port is wrong. Open it in a browser, then crawl it again.",
    "connection failed": "The connection or its TLS handshake failed. Open the site in a browser, then crawl it again.",
    "timed out": "The site did not respond in time. Crawl it again later, or raise DOWNLOAD_TIMEOUT.",
    "response truncated": "The site closed the connection in mid-response. Crawl it again later.",
    "private address": "The URL is in a private network. To allow that, add its host as a seed.",
    "HTTP 401": "The site requires a login. Configure one in byline.toml.",
    "HTTP 403": "The site refuses the crawler. Set BYLINE_CONTACT and ask the owner, or configure a login.",
    "HTTP 404": "The page does not exist. Check the seed's URL.",
    "HTTP 429": "The site limits the request rate. Set a longer delay for it in byline.toml.",
    "HTTP 5": "The site's server is failing. Crawl it again later.",
}


def get_advice(reason: str) -> str:
    """Return the cause and remedy of the failure `reason`, or "" if there is no general one."""
    return next((advice for key, advice in _ADVICE_BY_REASON.items() if key in reason), "")
