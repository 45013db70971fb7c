"""Per-host request delay, backoff after failures, and host suspension."""

from dataclasses import dataclass

from _byline.crawler.config import Config
from _byline.crawler.policy.robots import RobotsCache
from _byline.crawler.store.frontier.hosts import ThrottleUpdate
from _byline.crawler.store.frontier.leases import Lease

MAX_ATTEMPTS = 3
# After each failure the delay doubles. It starts from the larger of the host's delay and the minimum, and is capped at
# the larger of four times the host's delay and the maximum.
_MIN_BACKOFF_SECONDS = 0.1
_MAX_BACKOFF_SECONDS = 2.0
# A host is suspended after this many consecutive URL failures that span at least this many seconds. A run of broken
# pages on a healthy host ends sooner.
_SUSPEND_AFTER_FAILURES = 5
_SUSPEND_AFTER_SECONDS = 60.0
# A suspension lasts as long as the host has been failing, within these bounds.
MIN_SUSPENSION_SECONDS = 300.0
_MAX_SUSPENSION_SECONDS = 6 * 3600.0


@dataclass(frozen=True, slots=True)
class FetchFailure:
    """The reason that a URL could not be stored, and its consequences for retries and throttling."""

    reason: str
    # `is_transient`: another attempt may succeed. `is_overload`: the failure concerns the host, not only this page.
    is_transient: bool = False
    is_overload: bool = False
    retry_after: float = 0.0
    is_gone: bool = False
    # True if the URL serves a document, which is invalid or exceeds a limit.
    has_content: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ThrottlePolicy:
    """Computes a host's delay, concurrency and suspension from the outcome of each request."""

    config: Config
    robots: RobotsCache
    default_delay: float
    # The maximum number of concurrent requests to a host that has no delay.
    max_slots: int
    retry_wait: float

    def get_delay(self, url: str) -> float:
        """Return the minimum number of seconds between requests to the host of `url`."""
        site_delay, rules = self.config.get_site_config(url).delay, self.robots.get_cached_rules(url)
        return max(self.default_delay if site_delay is None else site_delay, rules.crawl_delay if rules else 0.0)

    def get_retry_delay(self, attempt: int) -> float:
        """Return the seconds to wait after a failure before `attempt`, which is 2 or 3."""
        return self.retry_wait * (1 if attempt <= 2 else 4)

    def compute_success_update(self, lease: Lease, error: str | None = None) -> ThrottleUpdate:
        """Return the host state after a normal response, which clears any backoff. `error` is a page-level error."""
        delay = self.get_delay(lease.request_url)
        return ThrottleUpdate(delay_seconds=delay, slots=1 if delay else self.max_slots, error=error)

    def compute_failure_update(self, lease: Lease, failure: FetchFailure) -> ThrottleUpdate:
        """Return the host state after `failure`: backoff for an overload, and suspension if it persists."""
        if not failure.is_overload:
            # A 404 or 410 is a failure of the page. The host responded correctly.
            return self.compute_success_update(lease, None if failure.is_gone and not lease.seed else failure.reason)
        delay = self.get_delay(lease.request_url)
        # A repeated failure of the same URL is weak evidence about its host, so only first attempts count.
        failure_count = lease.consecutive_failures + (lease.attempts == 0)
        backoff_delay = max(delay, _MIN_BACKOFF_SECONDS) * 2 ** min(failure_count if lease.attempts == 0 else 1, 8)
        failing_since = lease.failing_since or lease.acquired_at
        should_suspend = (
            failure_count >= _SUSPEND_AFTER_FAILURES and lease.acquired_at - failing_since >= _SUSPEND_AFTER_SECONDS
        )
        return ThrottleUpdate(
            delay_seconds=min(backoff_delay, max(4 * delay, _MAX_BACKOFF_SECONDS)),
            slots=1,
            consecutive_failures=failure_count,
            failing_since=failing_since,
            retry_after_seconds=failure.retry_after,
            suspension_seconds=_compute_suspension_seconds(lease) if should_suspend else 0.0,
            error=failure.reason,
        )

    def compute_robots_failure_update(self, lease: Lease, failure: FetchFailure) -> ThrottleUpdate:
        """Return the host state after robots.txt failed. No URL can be fetched without it, so the whole host waits."""
        failure_count = lease.consecutive_failures + 1
        should_suspend = failure_count >= MAX_ATTEMPTS or not failure.is_transient
        return ThrottleUpdate(
            delay_seconds=max(
                self.get_delay(lease.request_url), 0.0 if should_suspend else self.get_retry_delay(failure_count + 1)
            ),
            slots=1,
            consecutive_failures=failure_count,
            failing_since=lease.failing_since or lease.acquired_at,
            retry_after_seconds=failure.retry_after,
            suspension_seconds=_compute_suspension_seconds(lease) if should_suspend else 0.0,
            error=failure.reason,
        )


def _compute_suspension_seconds(lease: Lease) -> float:
    return min(
        max(lease.acquired_at - (lease.failing_since or lease.acquired_at), MIN_SUSPENSION_SECONDS),
        _MAX_SUSPENSION_SECONDS,
    )
