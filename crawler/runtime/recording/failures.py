"""Recording of the URLs that were skipped or failed, with their retries and later checks."""

from sqlalchemy import Connection

from _byline.crawler.policy import recrawl
from _byline.crawler.policy.throttle import MAX_ATTEMPTS
from _byline.crawler.runtime.link_filter import is_guessed_sitemap
from _byline.crawler.runtime.outcomes import (
    Failed,
    LoginFailed,
    Skipped,
)
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter, build_requeue_update
from _byline.crawler.store.frontier import hosts, queue
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.store.pages import repository
from _byline.crawler.store.tables.frontier import FrontierState


def record_skip(completer: LeaseCompleter, outcome: Skipped) -> None:
    lease = outcome.lease

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        queue.enqueue_urls(connection, outcome.entries)
        update = FrontierUpdate(state=outcome.state, reason=outcome.reason)
        if outcome.was_requested:
            completer.update_patterns(connection, lease, outcome.duplicate_page)
        if outcome.state != "skipped" or outcome.duplicate_page or outcome.reason == queue.CONTINUATION_REASON:
            return update
        # The site may change its robots.txt, or restore the page.
        initial_seconds = recrawl.HOUR if outcome.was_requested and lease.visited_at is not None else recrawl.DAY
        return completer.planner.schedule_recheck(
            lease, update, now, initial_seconds, may_abandon=outcome.was_requested
        )

    throttle_update = completer.throttle.compute_success_update(lease) if outcome.was_requested else None
    completer.complete_lease(lease, write_rows, throttle_update)
    completer.stats.increment_count("skipped", outcome.reason)
    if outcome.was_requested:
        completer.stats.count_request(has_succeeded=True)


def record_failure(completer: LeaseCompleter, outcome: Failed) -> None:
    lease, failure = outcome.lease, outcome.failure
    attempts = lease.attempts + outcome.attempt_count
    should_retry = failure.is_transient and attempts < MAX_ATTEMPTS
    is_absent_sitemap = is_guessed_sitemap(lease) and not (failure.is_transient or failure.has_content)

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        if should_retry and failure.retry_after:
            # The whole host waits for Retry-After, so the URL needs no delay of its own.
            return FrontierUpdate(state="waiting", reason=failure.reason, attempts=attempts)
        if should_retry:
            due_at = now + completer.throttle.get_retry_delay(attempts + 1)
            return FrontierUpdate(state="retry", reason=failure.reason, attempts=attempts, due_at=due_at)
        queue.enqueue_urls(connection, outcome.entries)
        is_gone = failure.is_gone and repository.mark_page_gone(connection, lease.url)
        if is_gone and lease.unavailable_since is None:
            queue.requeue_former_urls(connection, lease.url)
        if not failure.is_transient:
            completer.update_patterns(connection, lease, None)
        if is_absent_sitemap:
            return FrontierUpdate(state="skipped", interval=None, due_at=now + 30 * recrawl.DAY)
        state: FrontierState = "gone" if is_gone else "failed"
        update = FrontierUpdate(state=state, reason=failure.reason, attempts=attempts if failure.is_transient else 0)
        return completer.planner.schedule_recheck(lease, update, now, may_abandon=not failure.is_transient)

    if is_absent_sitemap:
        throttle_update = completer.throttle.compute_success_update(lease)
    else:
        throttle_update = completer.throttle.compute_failure_update(lease, failure)
    state = completer.complete_lease(lease, write_rows, throttle_update).state
    # A check of a page that is known to be missing is expected to fail.
    if not (is_absent_sitemap or (failure.is_gone and lease.unavailable_since and not lease.seed)):
        completer.stats.count_request(has_succeeded=False)
    if state in ("gone", "failed"):
        completer.stats.increment_count("failed", "gone" if state == "gone" else failure.reason)


def record_login_failure(completer: LeaseCompleter, outcome: LoginFailed) -> None:
    """Suspend the whole site, so that the user can correct the login. Its URLs stay queued."""
    lease = outcome.lease

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        # Long enough that repeated attempts with a wrong password do not lock the account.
        hosts.suspend_site(connection, outcome.site, recrawl.HOUR)
        return build_requeue_update(lease)

    completer.complete_lease(lease, write_rows, completer.throttle.compute_success_update(lease, outcome.reason))
    completer.stats.increment_count("failed", outcome.reason)
    completer.stats.count_request(has_succeeded=False)
