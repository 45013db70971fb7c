"""Decoding of HTTP content codings (RFC 9110, 8.4).

The decoders of Scrapy, urllib3 and warcio return the first part of a truncated stream as if it were the whole body.
"""

import zlib
from collections.abc import Callable
from compression import zstd

import brotli

from _byline.crawler.errors import CrawlerError
from _byline.crawler.protocol.truncation import TruncatedBodyError

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"
# Misconfigured proxies compress a response twice. curl and urllib3 have the same limit.
MAX_ENCODING_COUNT = 5
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# A decompressor copies the input that follows a member, so the input is fed in chunks to keep the time linear.
_CHUNK_BYTES = 1 << 16

# Takes the encoded body and the maximum output size. Returns the output, and True if the stream was complete.
type _Decoder = Callable[[bytes, int], tuple[bytes, bool]]


class ContentEncodingError(CrawlerError):
    """A body is not valid in its declared content coding."""


class BodyTooLargeError(CrawlerError):
    """A body exceeds the size limit, before or after decoding."""

    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"larger than {max_bytes:,} bytes")


def parse_content_encoding(header: str | None) -> list[str]:
    """Return the supported codings in the Content-Encoding `header`. Browsers ignore values such as "utf-8" too."""
    return [name for value in (header or "").lower().split(",") if (name := value.strip()) in _DECODERS]


def decode_content(
    body: bytes, encodings: list[str], max_bytes: int, max_encoding_count: int = MAX_ENCODING_COUNT
) -> bytes:
    """Return `body` with `encodings` removed, last one first.

    Raise TruncatedBodyError, ContentEncodingError, or BodyTooLargeError if any stage exceeds `max_bytes`.
    """
    if len(encodings) > max_encoding_count:
        raise ContentEncodingError(f"more than {max_encoding_count} content encodings")
    for encoding in reversed(encodings):
        try:
            body, is_complete = _DECODERS[encoding](body, max_bytes + 1)
        except (zlib.error, zstd.ZstdError, brotli.error) as exc:
            raise ContentEncodingError(f"invalid {encoding} data") from exc
        if len(body) > max_bytes:
            raise BodyTooLargeError(max_bytes)
        # Some servers flush the stream after the whole page and never finish it.
        if not (is_complete or body[-32:].rstrip().lower().endswith(b"</html>")):
            raise TruncatedBodyError
    if len(body) > max_bytes:
        raise BodyTooLargeError(max_bytes)
    return body


def _decode_members(
    body: bytes,
    max_length: int,
    create_decompressor: Callable[[], zlib._Decompress | zstd.ZstdDecompressor],
    magic: bytes | None,
) -> tuple[bytes, bool]:
    """Decode consecutive members that start with `magic`. Other data after a member, such as a newline, is ignored."""
    output, offset, decompressor = bytearray(), 0, create_decompressor()
    while offset < len(body) and len(output) < max_length:
        chunk = body[offset : offset + _CHUNK_BYTES]
        output += decompressor.decompress(chunk, max_length - len(output))
        offset += len(chunk) - len(decompressor.unused_data)
        if decompressor.eof:
            if magic is None or not body.startswith(magic, offset):
                break
            decompressor = create_decompressor()
    return bytes(output), decompressor.eof


def _decode_gzip(body: bytes, max_length: int) -> tuple[bytes, bool]:
    return _decode_members(body, max_length, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), GZIP_MAGIC)


def _decode_deflate(body: bytes, max_length: int) -> tuple[bytes, bool]:
    # Some servers omit the zlib header (RFC 9110, 8.4.1.2), which is a multiple of 31 and names method 8.
    has_header = len(body) >= 2 and body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
    window_bits = zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
    return _decode_members(body, max_length, lambda: zlib.decompressobj(window_bits), None)


def _decode_zstd(body: bytes, max_length: int) -> tuple[bytes, bool]:
    return _decode_members(body, max_length, zstd.ZstdDecompressor, _ZSTD_MAGIC)


def _decode_brotli(body: bytes, max_length: int) -> tuple[bytes, bool]:
    decompressor = brotli.Decompressor()
    return decompressor.process(body, output_buffer_limit=max_length), decompressor.is_finished()


_DECODERS: dict[str, _Decoder] = {
    "gzip": _decode_gzip,
    "x-gzip": _decode_gzip,
    "deflate": _decode_deflate,
    "br": _decode_brotli,
    "zstd": _decode_zstd,
}
