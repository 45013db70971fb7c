"""Step 7 of a request's path: complete a lease.

One transaction writes the page, the discovered URLs, the lease's frontier row and the host's throttle state.
"""

from typing import Any

from _byline.crawler.runtime.outcomes import (
    Cancelled,
    Failed,
    LoginFailed,
    NotModified,
    Outcome,
    PageExtracted,
    Redirected,
    RobotsFailed,
    RobotsFetched,
    RobotsPending,
    Skipped,
    UrlListFetched,
)
from _byline.crawler.runtime.recording import content, failures, redirects, robots
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter


def record_outcome(completer: LeaseCompleter, outcome: Outcome) -> dict[str, Any] | None:
    """Write `outcome` and complete its lease. Return the Scrapy item if a page was stored, otherwise None.

    Raise LeaseLostError if another worker holds the lease.
    """
    match outcome:
        case PageExtracted():
            return content.record_page(completer, outcome)
        case UrlListFetched():
            content.record_url_list(completer, outcome)
        case NotModified():
            content.record_not_modified(completer, outcome)
        case Redirected():
            redirects.record_redirect(completer, outcome)
        case Skipped():
            failures.record_skip(completer, outcome)
        case Failed():
            failures.record_failure(completer, outcome)
        case LoginFailed():
            failures.record_login_failure(completer, outcome)
        case RobotsFetched():
            robots.record_robots(completer, outcome)
        case RobotsFailed():
            robots.record_robots_failure(completer, outcome)
        case RobotsPending():
            robots.record_robots_pending(completer, outcome)
        case Cancelled():
            pass
        case _:
            raise TypeError(f"Cannot record an outcome of type {type(outcome).__name__}.")
    return None
