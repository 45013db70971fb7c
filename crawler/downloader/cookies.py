"""Cookie handling with one jar per site."""

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from _byline.crawler.downloader.private_api import SkipPublicSuffixCheckMixin
from _byline.crawler.urls import get_site, normalize_url

# Jars whose name has this prefix hold a login session, and are never evicted.
LOGIN_JAR_PREFIX = "login "
# A topic crawl visits an unbounded number of sites.
_MAX_JARS = 10_000


class SiteCookiesMiddleware(SkipPublicSuffixCheckMixin, CookiesMiddleware):
    """Isolates the cookies of each site, including two ports of one IP address.

    A jar that serves one site needs no public suffix check, for which Scrapy would download the suffix list.
    """

    def __init__(self, debug: bool = False) -> None:
        # COOKIES_DEBUG would write session cookies to the log.
        super().__init__(debug=False)

    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        if "cookiejar" not in request.meta:
            request.meta["cookiejar"] = get_site(normalize_url(request.url) or request.url)
        if len(self.jars) > _MAX_JARS:
            del self.jars[next(name for name in self.jars if not str(name).startswith(LOGIN_JAR_PREFIX))]
        return super().process_request(request)
