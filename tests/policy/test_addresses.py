"""Tests of the address guard. They open no sockets and resolve no names."""

import pytest

from _byline.crawler.policy import addresses
from _byline.crawler.policy.addresses import AddressError, AddressGuard


@pytest.mark.parametrize(
    "host",
    """127.0.0.1 127.1 2130706433 0x7f000001 0x7F.1 0177.0.0.1 127.0.0.1. %31%32%37.0.0.1 １２７。０。０。１ 0 0.0.0.0
    localhost LOCALHOST. app.localhost public.example@10.0.0.1 10.0.0.1\\@public.example 172.16.0.1 192.168.1.1
    169.254.169.254 100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 [::1] [::] [fe80::1]
    [fd00:ec2::254] [fec0::1] [ff02::1] [::ffff:10.0.0.1] [::ffff:a9fe:a9fe] [::10.0.0.1] [64:ff9b::7f00:1]
    [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fe80::1%25eth0] 1.2.3.4.5""".split(),
)
def test_check_url_rejects_every_private_address_notation(host):
    with pytest.raises(AddressError):
        AddressGuard().check_url(f"http://{host}/")


@pytest.mark.parametrize("url", ["file:///etc/passwd", "ftp://example.org/", "data:text/html,a"])
def test_check_url_rejects_non_http_scheme(url):
    with pytest.raises(AddressError, match="not an http"):
        AddressGuard().check_url(url)


@pytest.mark.parametrize("host", ["example.org", "93.184.215.14", "[2606:4700::1111]", "[64:ff9b::808:808]"])
def test_check_url_accepts_public_host(host):
    assert AddressGuard().check_url(f"https://{host}/") == host.strip("[]")


def test_allow_host_permits_only_seed_host():
    guard = AddressGuard()
    guard.allow_host("http://wiki.corp.test/")
    guard.check_addresses("wiki.corp.test", ["10.0.0.5"])
    for host in ("payroll.corp.test", "10.0.0.5"):
        with pytest.raises(AddressError, match=host):
            guard.check_addresses(host, ["93.184.215.14", "10.0.0.5"])


@pytest.mark.parametrize("host", ["intranet", "news", "wiki.corp.test", "printer.local", "nas.home.arpa"])
def test_proxied_host_needs_public_suffix_or_seed(monkeypatch, host):
    monkeypatch.setattr(addresses, "resolve_hostname", lambda _: [])
    guard = AddressGuard()
    for public_host in ("example.org", "93.184.215.14", "2606:4700::1111"):
        guard.check_proxied_host(public_host)
    with pytest.raises(AddressError, match=f"no seed names {host}"):
        guard.check_proxied_host(host)
    guard.allow_host(f"http://{host}/")
    guard.check_proxied_host(host)
