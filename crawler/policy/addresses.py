"""The address guard: a private address may be requested only if a seed names its host."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from _byline.crawler.errors import CrawlerError
from _byline.crawler.urls import get_domain_extractor, get_hostname, normalize_url

# IPv6 ranges whose last 32 bits are the IPv4 destination: compatible, mapped, translated and NAT64.
_IPV4_EMBEDDING_NETWORKS = tuple(map(IPv6Network, ("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
# Azure's host agent listens on an address in the public range.
_AZURE_HOST = IPv4Address("168.63.129.16")


class AddressError(CrawlerError):
    """A URL is not http(s), or its host is private and is not the host of a seed."""


@lru_cache(4096)
def is_private_host(host: str) -> bool:
    """Return True if `host` is a non-public IP address or a localhost name. No DNS lookup is made."""
    try:
        address = ip_address(host)
    except ValueError:
        return is_loopback_host(host)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _IPV4_EMBEDDING_NETWORKS):
            address = IPv4Address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address.is_site_local or address.is_reserved:
            return True
    # `is_global` is True for two anycast addresses in 192.0.0.0/24, where one cloud provider serves its metadata.
    reserved = address == _AZURE_HOST or str(address).startswith("192.0.0.")
    return reserved or address.is_multicast or not address.is_global


def is_loopback_host(host: str) -> bool:
    """Return True if `host` is a loopback address or a localhost name (RFC 6761)."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class AddressGuard:
    """Rejects every private host except those passed to `allow_host`."""

    def __init__(self) -> None:
        self._allowed_hostnames: set[str] = set()

    def allow_host(self, url: str) -> None:
        """Allow the host of the seed `url` to have a private address."""
        self._allowed_hostnames.add(get_hostname(url))

    def check_url(self, url: str) -> str:
        """Check `url` without a DNS lookup and return its hostname. Raise AddressError if it is rejected."""
        normalized_url = normalize_url(url)
        if normalized_url is None:
            raise AddressError("not an http(s) URL")
        host = get_hostname(normalized_url)
        self.check_addresses(host, [host])
        return host

    def check_addresses(self, host: str, addresses: Iterable[str]) -> None:
        """Raise AddressError if any of `addresses` is private, unless `host` is allowed."""
        if host not in self._allowed_hostnames and any(map(is_private_host, addresses)):
            raise AddressError(f"private address: no seed names {host}")

    def check_proxied_host(self, host: str) -> None:
        """Resolve and check a `host` that will be requested through a proxy. This call blocks.

        Networks behind a proxy often have no external DNS, so a name that does not resolve locally is accepted if it
        has a public suffix. Any other name can only denote a host on the proxy's own network.
        """
        if host in self._allowed_hostnames:
            return
        with suppress(OSError, UnicodeError):
            self.check_addresses(host, resolve_hostname(host))
        if not _has_public_name(host):
            raise AddressError(f"private host name: no seed names {host}")


def _has_public_name(host: str) -> bool:
    """Return True if `host` is an IP address, or a name under a public suffix."""
    with suppress(ValueError):
        return bool(ip_address(host))
    # The public suffix list includes "arpa", whose names (such as home.arpa, RFC 8375) are never public web hosts.
    return "." in host and not host.endswith(".arpa") and bool(get_domain_extractor()(host).suffix)


def resolve_hostname(host: str) -> list[str]:
    """Return all IP addresses of `host`, in the system's order of preference. This call blocks."""
    return list(dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


# A process has one reactor and one resolver, and therefore one guard for its crawl.
CRAWL_ADDRESS_GUARD = AddressGuard()
