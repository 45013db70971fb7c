"""Helpers for end-to-end crawls through the command line."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.mockserver import NO_DELAY_SETTINGS, run_byline, run_query


def run_crawl(directory, *seeds, toml="", options=(), env=None):
    (directory / "seeds.txt").write_text("\n".join(seeds))
    (directory / "byline.toml").write_text(toml)
    result = run_byline(directory, "crawl", "seeds.txt", *NO_DELAY_SETTINGS, *options, env=env)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def get_stored_pages(directory, site):
    """Return the text of each stored page of `site`, keyed by path."""
    rows = run_query(directory, "select url, text from pages where url like ?", site.get_url("/%"))
    return {url.removeprefix(site.get_url("")): text for url, text in rows}


def create_private_ca_context(directory):
    """Write `directory/ca.pem`, and return a server context with a certificate signed by that authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    ca_name = f"Test CA {x509.random_serial_number()}"

    def build_certificate(subject, extension):
        issuer, name = (x509.Name.from_rfc4514_string(f"CN={common_name}") for common_name in (ca_name, subject))
        builder = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
        )
        builder = builder.add_extension(extension, critical=True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
        if subject == ca_name:
            builder = builder.add_extension(x509.KeyUsage(*[False] * 5, True, True, False, False), critical=True)
        return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    (directory / "ca.pem").write_bytes(build_certificate(ca_name, x509.BasicConstraints(ca=True, path_length=None)))
    private_key_pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    leaf = build_certificate("server", x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]))
    (directory / "server.pem").write_bytes(leaf + private_key_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "server.pem")
    return context
