"""The possible results of a lease. The spider yields one outcome for each lease, as a Scrapy item."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from scrapy.http import Response

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.policy.throttle import FetchFailure
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.tables.frontier import FrontierState
from _byline.extract.page import Page
from _byline.extract.pipeline import ExtractionResult

if TYPE_CHECKING:
    from _byline.crawler.topic.session import PageAssessment


@dataclass(frozen=True, slots=True)
class CacheValidators:
    """The response headers that a later conditional request sends back."""

    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """Base class of all outcomes."""

    lease: Lease
    # The URLs to enqueue. `LinksPipeline` sets them.
    entries: Sequence[FrontierEntry] = field(default=(), repr=False)
    # True if `StoragePipeline` enqueued further entries in advance, and one of them was a new URL.
    has_new_urls: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class PageFetched(Outcome):
    """The response is an HTML page."""

    # The normalized URL of the response, which differs from `lease.url` after a redirect.
    url: str
    response: Response = field(repr=False)
    validators: CacheValidators


@dataclass(frozen=True, slots=True, kw_only=True)
class PageExtracted(PageFetched):
    """A `PageFetched` with the fields that `PageExtractionPipeline` adds."""

    # The later parts of a paginated article are merged into `page`.
    page: Page = field(repr=False)
    capture: Capture = field(repr=False)
    # The URL of the article's first part, if `url` is a later part.
    first_part_url: str | None
    # The extraction result of each part, by URL; empty for a nofollow page. The results hold the parsed trees,
    # which are large, so `LinksPipeline` clears this field before the page waits for its commit.
    link_sources: dict[str, ExtractionResult] = field(repr=False)
    # A `time.monotonic` value, taken after the last request of the lease ended.
    extracted_at: float = field(default_factory=time.monotonic)
    # Set by `TopicStrategy`.
    assessment: PageAssessment | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class UrlListFetched(Outcome):
    """The response is a feed or a sitemap."""

    url: str
    role: Literal["feed", "sitemap"]
    links: Sequence[LinkCandidate] = field(repr=False)
    validators: CacheValidators


@dataclass(frozen=True, slots=True, kw_only=True)
class Redirected(Outcome):
    """The response is a redirect that the crawl follows under a new lease."""

    status: int
    # The target as the server spelled it, and in normalized form.
    location: str
    target_url: str
    # If True and the target already has a frontier row, that row is used and the redirect is not followed.
    can_merge: bool
    # The seconds that the server asks the client to wait before it requests the target (RFC 9110, 10.2.3).
    retry_after: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class NotModified(Outcome):
    """The server answered a conditional request with 304."""

    validators: CacheValidators


@dataclass(frozen=True, slots=True, kw_only=True)
class Skipped(Outcome):
    """The URL is out of scope, disallowed, not a page, or already stored."""

    reason: str
    was_requested: bool
    state: FrontierState = "skipped"
    # The page, if it duplicates one that is stored under another URL. The trap detector learns from it.
    duplicate_page: Page | None = field(default=None, repr=False)
    # True if the sitemaps of a seed's site should be enqueued although the seed is skipped.
    discovers_sitemaps: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Failed(Outcome):
    """The URL could not be downloaded or processed."""

    failure: FetchFailure
    # The number of attempts that this failure uses up.
    attempt_count: int = 1
    # True if the sitemaps of a seed's site should be enqueued although the seed failed.
    discovers_sitemaps: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class LoginFailed(Outcome):
    """The login to `site` failed, so none of its URLs can be fetched."""

    site: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RobotsFetched(Outcome):
    """The lease was used to download robots.txt. Its URL returns to the queue."""

    content: str = field(repr=False)
    # The rules of the origin's tdmrep.json, or None if it is unreachable.
    tdmrep: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class RobotsFailed(Outcome):
    """The lease was used to download robots.txt, which is unreachable."""

    failure: FetchFailure


@dataclass(frozen=True, slots=True, kw_only=True)
class RobotsPending(Outcome):
    """Another lease is downloading the robots.txt that the URL needs. The URL returns to the queue."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Cancelled(Outcome):
    """A shutdown or a database outage interrupted the lease.

    That says nothing about the URL, so nothing is recorded. The worker returns the URL to the queue when it
    unregisters or reconnects.
    """
