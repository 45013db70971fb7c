"""A discovered URL, and what is known about it before it is fetched."""

from datetime import datetime
from typing import Literal, NamedTuple

from _byline.crawler.errors import CrawlerError
from _byline.extract.options import Hints

type UrlRole = Literal["page", "feed", "sitemap"]


class DiscoveryError(CrawlerError):
    """A feed or sitemap is invalid or exceeds a limit."""


class LinkCandidate(NamedTuple):
    """A discovered URL. It is a tuple, not a dataclass, because each page creates hundreds."""

    url: str
    # From 0 to 1, highest first. It combines article likelihood and recency.
    priority: float = 0.5
    # The expected type. Content sniffing determines the actual one.
    role: UrlRole = "page"
    # The publication time, or the modification time if that is unknown.
    date: datetime | None = None
    modified: datetime | None = None
    hints: Hints | None = None
    # True if the URL comes from a feed or sitemap, False if from a link.
    listed: bool = False
    text: str = ""
    context: str = ""
    in_content: bool = False
