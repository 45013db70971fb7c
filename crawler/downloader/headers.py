"""Scrapy response headers as text. They are decoded as Latin-1, which preserves every byte."""

from scrapy.http import Response

from _byline.crawler.protocol.headers import join_header_values, parse_retry_after


def get_header(response: Response, name: str) -> str | None:
    """Return the header `name` without NUL characters, or None if it is missing or empty."""
    value = response.headers.get(name)
    return value.decode("latin-1").replace("\0", "") if value else None


def get_all_headers(response: Response) -> dict[str, str]:
    """Return all headers of `response`. The values of a repeated header are joined with commas (RFC 9110, 5.3)."""
    headers = {}
    for raw_name, values in response.headers.items():
        name = raw_name.decode("latin-1")
        headers[name] = join_header_values(name, [value.decode("latin-1") for value in values])
    return headers


def get_retry_after(response: Response) -> float:
    """Return the seconds that the Retry-After header of `response` requests, or 0."""
    return parse_retry_after(get_header(response, "Retry-After"), get_header(response, "Date"))
