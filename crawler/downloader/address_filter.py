"""The address guard in Scrapy: a middleware that checks each URL, and a resolver that checks each DNS result."""

import asyncio
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any, Self
from urllib.parse import urlsplit

from cachetools import LRUCache, TTLCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError
from scrapy.resolver import HostResolution
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.defer import Deferred, succeed
from twisted.internet.interfaces import IHostnameResolver
from twisted.internet.threads import deferToThread
from zope.interface import implementer

from _byline.crawler.policy.addresses import CRAWL_ADDRESS_GUARD, AddressError, resolve_hostname

# Scrapy's DNS cache never expires, which is unsuitable for a crawl that runs for months.
DNS_TTL_SECONDS = 300
_MAX_CACHED_HOSTNAMES = 10_000

# The resolver belongs to the reactor and the middleware to the crawler, so their shared state is module-level.
_proxy_hostnames: set[str] = set()
# Twisted's resolver interface cannot report an error, so the middleware reads it from here.
_rejection_errors: LRUCache[str, AddressError] = LRUCache(_MAX_CACHED_HOSTNAMES)


@implementer(IHostnameResolver)
class FilteringResolver:
    """A DNS resolver that returns only addresses that the guard allows. Twisted connects to exactly these."""

    def __init__(self, reactor: Any, *, cache_size: int, timeout_seconds: float) -> None:
        self._reactor = reactor
        self._timeout_seconds = timeout_seconds
        self._cache: TTLCache[str, list[str]] = TTLCache(cache_size, DNS_TTL_SECONDS)

    @classmethod
    def from_crawler(cls, crawler: Crawler, reactor: Any) -> Self:
        settings = crawler.settings
        cache_size = settings.getint("DNSCACHE_SIZE") if settings.getbool("DNSCACHE_ENABLED") else 0
        return cls(reactor, cache_size=cache_size, timeout_seconds=settings.getfloat("DNS_TIMEOUT"))

    def install_on_reactor(self) -> None:
        self._reactor.installNameResolver(self)

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Sequence[type] | None = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        def deliver_addresses(addresses: list[str]) -> None:
            for address in self._filter_addresses(hostName, addresses):
                address_type = IPv6Address if ":" in address else IPv4Address
                resolutionReceiver.addressResolved(address_type("TCP", address, portNumber))
            resolutionReceiver.resolutionComplete()

        resolution = HostResolution(hostName)
        resolutionReceiver.resolutionBegan(resolution)
        self._resolve_addresses(hostName).addCallbacks(deliver_addresses, lambda _: deliver_addresses([]))
        return resolution

    def _resolve_addresses(self, host: str) -> Deferred[list[str]]:
        try:
            return succeed([str(ip_address(host))])
        except ValueError:
            addresses = self._cache.get(host)
        if addresses is not None:
            return succeed(addresses)
        lookup = deferToThread(resolve_hostname, host).addTimeout(self._timeout_seconds, self._reactor)
        return lookup.addCallback(self._cache_addresses, host)

    def _cache_addresses(self, addresses: list[str], host: str) -> list[str]:
        if self._cache.maxsize:
            self._cache[host] = addresses
        return addresses

    def _filter_addresses(self, host: str, addresses: list[str]) -> list[str]:
        _rejection_errors.pop(host, None)
        try:
            if host not in _proxy_hostnames:
                CRAWL_ADDRESS_GUARD.check_addresses(host, addresses)
        except AddressError as exc:
            _rejection_errors[host] = exc
            return []
        return addresses


class AddressFilterMiddleware:
    """Checks the address of every request. It runs after the proxy middleware, to know which requests are proxied."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if proxy := request.meta.get("proxy"):
            _proxy_hostnames.add(urlsplit(proxy).hostname or "")
        host = CRAWL_ADDRESS_GUARD.check_url(request.url)
        # A proxy's host is exempt from the check as a proxy, but not as the target of a request.
        if proxy or host in _proxy_hostnames:
            await asyncio.to_thread(CRAWL_ADDRESS_GUARD.check_proxied_host, host)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, CannotResolveHostError):
            exception = _rejection_errors.get(urlsplit(request.url).hostname or "", exception)
        if isinstance(exception, AddressError):
            self._crawler.stats.inc_value("guard/refused")
            raise AddressError(str(exception))
