"""Step 2 of a request's path: build the Scrapy request for a lease."""

from scrapy import Request

from _byline.crawler.discovery.sitemaps import MAX_SITEMAP_BYTES
from _byline.crawler.downloader.subrequests import make_request
from _byline.crawler.policy.robots import RobotsCache
from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.outcomes import RobotsPending, Skipped
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.queue import DISALLOWED_REASON
from _byline.crawler.urls import get_origin


class RequestBuilder:
    """Builds requests. It writes nothing to the database."""

    def __init__(self, link_filter: LinkFilter, robots_cache: RobotsCache, *, is_recrawl: bool) -> None:
        self._link_filter = link_filter
        self._robots_cache = robots_cache
        self._is_recrawl = is_recrawl
        # The lease that is downloading each origin's robots.txt.
        self._robots_leases: dict[str, Lease] = {}

    def build_request(self, lease: Lease) -> Request | Skipped | RobotsPending:
        """Return the request for the URL of `lease` or for its robots.txt, or an outcome if none is to be sent."""
        if rejection := self._link_filter.revalidate_lease(lease):
            return Skipped(lease=lease, state=rejection.state, reason=rejection.reason, was_requested=False)
        rules = self._robots_cache.get_rules(lease.request_url)
        if rules is None:
            return self._build_robots_request(lease)
        if not rules.can_fetch(lease.request_url):
            return Skipped(lease=lease, reason=DISALLOWED_REASON, was_requested=False, discovers_sitemaps=True)
        return self._build_url_request(lease)

    def release_lease(self, lease: Lease) -> None:
        """Allow a new robots.txt request for the origin of `lease`, if `lease` was used for the last one."""
        if self._robots_leases and self._robots_leases.get(origin := get_origin(lease.request_url)) is lease:
            del self._robots_leases[origin]

    def _build_url_request(self, lease: Lease) -> Request:
        request = make_request(lease.request_url, meta={"lease": lease})
        # A crawl downloads its seeds unconditionally, because links that an earlier run rejected may be in scope now.
        if not lease.redirect_chain and (self._is_recrawl or not lease.seed):
            for name, value in (("If-None-Match", lease.etag), ("If-Modified-Since", lease.last_modified)):
                if value:
                    request.headers[name] = value.encode("latin-1")
        if lease.role == "sitemap" or (lease.seed and ".xml" in lease.request_url):
            request.meta["download_maxsize"] = MAX_SITEMAP_BYTES
        return request

    def _build_robots_request(self, lease: Lease) -> Request | RobotsPending:
        """Return the robots.txt request. It is sent under `lease`, so the host's delay applies to it."""
        origin = get_origin(lease.request_url)
        if origin in self._robots_leases:
            return RobotsPending(lease=lease)
        self._robots_leases[origin] = lease
        return make_request(f"{origin}/robots.txt", meta={"lease": lease, "is_robots": True})
