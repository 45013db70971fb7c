"""HTTPS certificate verification, including a site's `ca_file` from byline.toml."""

from functools import partial
from pathlib import Path
from typing import Any

import certifi
from OpenSSL import SSL
from scrapy.crawler import Crawler
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from _byline.crawler.config import Config, ConfigError, load_config
from _byline.crawler.downloader.handlers import PoolingHandler
from _byline.crawler.downloader.private_api import (
    create_tls_connection_creator,
    create_tls_context,
    get_tls_options,
    set_tls_policy,
)
from _byline.crawler.urls import normalize_url


class VerifyingHandler(PoolingHandler):
    """The HTTPS download handler. It adds per-site certificate authorities, for which Scrapy has no setting."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            set_tls_policy(self, _TlsPolicy(load_config(), get_tls_options(self)))


@implementer(IPolicyForHTTPS)
class _TlsPolicy:
    """Caches one TLS context per `ca_file`. Scrapy creates one per connection, and reloads every root certificate."""

    def __init__(self, config: Config, options: dict[str, Any]) -> None:
        self._options = options
        self._config = config
        self._contexts: dict[Path | None, SSL.Context] = {}

    def creatorForNetloc(self, hostname: bytes, port: int) -> object:
        host = hostname.decode().strip("[]")
        url = normalize_url(f"https://[{host}]:{port}/" if ":" in host else f"https://{host}:{port}/")
        ca_file = self._config.get_site_config(url).ca_file if url else None
        if ca_file not in self._contexts:
            self._contexts[ca_file] = create_tls_context(partial(_load_ca_certificates, ca_file=ca_file), self._options)
        return create_tls_connection_creator(self._contexts[ca_file], host)


def _load_ca_certificates(context: SSL.Context, ca_file: Path | None) -> None:
    """Add the system's roots, certifi's roots and `ca_file` to `context`."""
    # The default paths honour SSL_CERT_FILE, but are empty on macOS and Windows.
    context.set_default_verify_paths()
    context.load_verify_locations(certifi.where())
    if ca_file:
        try:
            context.load_verify_locations(str(ca_file))
        except SSL.Error as exc:
            raise ConfigError(f"ca_file: {ca_file} is missing or contains no PEM certificate") from exc
