"""Step 4 of a request's path: classify a response or a download error as an outcome. Nothing here writes."""

from dataclasses import replace
from typing import NamedTuple, cast

from scrapy import exceptions
from scrapy.http import Response

from _byline.crawler.discovery.candidate import LinkCandidate, UrlRole
from _byline.crawler.discovery.feeds import parse_feed
from _byline.crawler.discovery.sitemaps import parse_sitemap
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.downloader.errors import LoginError, RenderError
from _byline.crawler.downloader.headers import get_header, get_retry_after
from _byline.crawler.downloader.subrequests import get_redirect_url
from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.addresses import AddressError
from _byline.crawler.policy.interstitials import describe_interstitial_redirect, detect_interstitial
from _byline.crawler.policy.redirects import REDIRECT_STATUSES, RedirectChain
from _byline.crawler.policy.robots import decode_robots_response
from _byline.crawler.policy.throttle import FetchFailure
from _byline.crawler.protocol.content_encoding import BodyTooLargeError, ContentEncodingError
from _byline.crawler.protocol.headers import get_refresh_url
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html
from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.outcomes import (
    CacheValidators,
    Failed,
    LoginFailed,
    NotModified,
    Outcome,
    PageFetched,
    Redirected,
    RobotsFailed,
    RobotsFetched,
    Skipped,
    UrlListFetched,
)
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.queue import OFF_SITE_REASON
from _byline.crawler.urls import get_route, get_site, normalize_route_url, normalize_url

# Real validators have under 100 characters.
_MAX_VALIDATOR_LENGTH = 1000
# A longer timeout counts as two attempts, so that with the default of 30 s a hung page costs 60 s, not 90 s.
_LONG_TIMEOUT_SECONDS = 15
_TIMEOUT_REASON = "timed out"
_REASON_BY_ERROR_TYPE: dict[type[BaseException], str] = {
    exceptions.DownloadTimeoutError: _TIMEOUT_REASON,
    exceptions.CannotResolveHostError: "host not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.ResponseDataLossError: "response truncated",
    TruncatedBodyError: "response truncated",
    ContentEncodingError: "decompression failed",
}


class RedirectTarget(NamedTuple):
    """The target of a redirect: `location` as the server spelled it, and `url` in normalized form."""

    location: str
    url: str


def classify_response(lease: Lease, response: Response, link_filter: LinkFilter) -> Outcome:
    """Return the outcome of `response`. `link_filter` decides whether the target of a redirect is in scope."""
    status, url = response.status, normalize_route_url(lease.request_url) or lease.url
    target = get_redirect_target(response) if status == 200 or status in REDIRECT_STATUSES else None
    if target and (route := get_route(lease.request_url)):
        # A redirect inherits the fragment unless it has its own (RFC 9110, 10.2.2).
        location_header = get_header(response, "Location") or ""
        route = get_route(location_header) if "#" in location_header else route
        target = RedirectTarget(target.location + route, target.url + route)
    if target and (status != 200 or target.url != url):
        # Search engines treat a refresh as a temporary redirect.
        outcome = _classify_redirect(lease, 302 if status == 200 else status, target, link_filter)
        return replace(outcome, retry_after=get_retry_after(response)) if isinstance(outcome, Redirected) else outcome
    if status in REDIRECT_STATUSES:
        return Failed(lease=lease, failure=FetchFailure("redirect to an address that is not http or https"))
    if status == 304 and (lease.etag or lease.last_modified) and not lease.redirect_chain:
        return NotModified(lease=lease, validators=_get_validators(response))
    if url != lease.url and (interstitial := detect_interstitial(lease.url, url)):
        reason = describe_interstitial_redirect(interstitial)
        return Failed(lease=lease, failure=FetchFailure(reason, is_transient=True))
    if status not in (200, 203):
        return Failed(lease=lease, failure=get_status_failure(response), discovers_sitemaps=True)
    return _classify_content(lease, response, url)


def classify_error(lease: Lease, error: BaseException, *, timeout_seconds: float) -> Failed | LoginFailed:
    """Return the outcome of a download that raised `error`. `timeout_seconds` is the DOWNLOAD_TIMEOUT setting."""
    if isinstance(error, LoginError):
        return LoginFailed(lease=lease, site=error.site, reason=str(error))
    failure = get_download_failure(error)
    is_long_timeout = failure.reason == _TIMEOUT_REASON and timeout_seconds > _LONG_TIMEOUT_SECONDS
    return Failed(lease=lease, failure=failure, attempt_count=2 if is_long_timeout else 1)


def classify_robots_response(lease: Lease, response: Response) -> RobotsFetched | RobotsFailed:
    """Return the outcome of a robots.txt request. `response` is the last one of its redirect chain."""
    content = decode_robots_response(response.status, response.body)
    if content is not None:
        return RobotsFetched(lease=lease, content=content)
    failure = get_status_failure(response)
    return RobotsFailed(lease=lease, failure=replace(failure, reason=f"robots.txt: {failure.reason}"))


def classify_robots_error(lease: Lease, error: BaseException) -> RobotsFailed | LoginFailed:
    """Return the outcome of a robots.txt download that raised `error`."""
    if isinstance(error, LoginError):
        return LoginFailed(lease=lease, site=error.site, reason=str(error))
    failure = get_download_failure(error)
    reason = failure.reason if isinstance(error, AddressError) else f"robots.txt: {failure.reason}"
    return RobotsFailed(lease=lease, failure=replace(failure, reason=reason))


def get_status_failure(response: Response) -> FetchFailure:
    """Return the failure for the error status of `response`."""
    status = response.status
    reason = f"HTTP {status}"
    if status in (429, 503):
        return FetchFailure(reason, is_transient=True, is_overload=True, retry_after=get_retry_after(response))
    if status == 408 or (status >= 500 and status != 501):
        return FetchFailure(reason, is_transient=True, is_overload=True)
    return FetchFailure(reason, is_gone=status in (404, 410))


def get_download_failure(error: BaseException) -> FetchFailure:
    """Return the failure for an `error` that the downloader raised."""
    if isinstance(error, exceptions.DownloadCancelledError | BodyTooLargeError):
        return FetchFailure("too large", has_content=True)
    if isinstance(error, CrawlerError | exceptions.IgnoreRequest) and type(error) not in _REASON_BY_ERROR_TYPE:
        return FetchFailure(str(error), is_transient=isinstance(error, RenderError))
    if any(keyword in str(error).lower() for keyword in ("certificate", "verificationerror")):
        return FetchFailure("certificate not trusted")
    reason = _REASON_BY_ERROR_TYPE.get(type(error), "connection failed")
    return FetchFailure(reason, is_transient=True, is_overload=True)


def get_redirect_target(response: Response) -> RedirectTarget | None:
    """Return the target of the Location header or refresh of `response`, or None without a valid http(s) one."""
    if response.status in REDIRECT_STATUSES:
        location = get_redirect_url(response)
    else:
        location = get_refresh_url(response.headers.get("Refresh"), response.body, response.url)
    url = location and normalize_url(location)
    return RedirectTarget(location, url) if location and url else None


def _get_validators(response: Response) -> CacheValidators:
    values = (get_header(response, "ETag"), get_header(response, "Last-Modified"))
    return CacheValidators(*(value if len(value or "") <= _MAX_VALIDATOR_LENGTH else None for value in values))


def _classify_content(lease: Lease, response: Response, url: str) -> Outcome:
    content_type = get_header(response, "Content-Type")
    kind = "other" if "download_stopped" in response.flags else sniff_content(response.body, content_type)
    is_default_sitemap = lease.url.endswith("/sitemap.xml") and not lease.seed
    if kind in ("page", "other") and (is_default_sitemap or lease.declaring_site):
        # Many sites serve their home page for any unknown path.
        return Failed(lease=lease, failure=FetchFailure("not a sitemap"))
    if kind == "page":
        # A later 304 must not validate a page that may be incomplete.
        validators = CacheValidators() if is_truncated_html(response.body) else _get_validators(response)
        return PageFetched(lease=lease, url=url, response=response, validators=validators)
    if kind == "other":
        return Skipped(lease=lease, reason="not HTML", was_requested=True)
    try:
        links = parse_feed(response.body, url, content_type) if kind == "feed" else parse_sitemap(response.body, url)
    except (TruncatedBodyError, ContentEncodingError) as error:
        return Failed(lease=lease, failure=FetchFailure(str(error), is_transient=True))
    except CrawlerError as error:
        return Failed(lease=lease, failure=FetchFailure(str(error), has_content=True))
    if lease.declaring_site:
        # An external sitemap may list sitemaps on its own site or on the declaring site, but not on a third one.
        allowed_sites = (lease.site, lease.declaring_site)
        links = [link for link in links if link.role == "page" or get_site(link.url) in allowed_sites]
    return UrlListFetched(lease=lease, url=url, role=kind, links=links, validators=_get_validators(response))


def _classify_redirect(lease: Lease, status: int, target: RedirectTarget, link_filter: LinkFilter) -> Outcome:
    previous_locations = [location for _, location in lease.redirect_chain or ()]
    urls = [*filter(None, map(normalize_url, previous_locations)), target.url]
    # A redirect to an interstitial is followed, because some only set a cookie and redirect back.
    interstitial = next(filter(None, (detect_interstitial(lease.url, url) for url in urls)), None)
    # One return to a URL may be such a cookie check. A second return is a loop.
    is_loop = RedirectChain([lease.url, *previous_locations], max_visits_per_url=2).is_loop(target.location)
    rejection_reason = None
    if target.url != lease.url:
        source_site = lease.declaring_site if get_site(target.url) == lease.site else None
        # An aggregator's entries often redirect to the publisher.
        source_site = source_site or (None if interstitial and get_site(target.url) != lease.site else lease.feed_site)
        link = LinkCandidate(target.url, role=cast(UrlRole, lease.role))
        rejection_reason = link_filter.get_rejection_reason(link, 0, source_site)
    if interstitial and (is_loop or rejection_reason == OFF_SITE_REASON):
        reason = describe_interstitial_redirect(interstitial)
        return Failed(lease=lease, failure=FetchFailure(reason, is_transient=True))
    if is_loop:
        return Failed(lease=lease, failure=FetchFailure("redirect loop"))
    if rejection_reason and not (interstitial or lease.seed):
        return Skipped(lease=lease, reason=f"redirect: {rejection_reason}", was_requested=True)
    can_merge = not (interstitial or lease.seed or lease.visited_at or target.url == lease.url)
    return Redirected(lease=lease, status=status, location=target.location, target_url=target.url, can_merge=can_merge)
