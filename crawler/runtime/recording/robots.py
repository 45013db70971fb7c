"""Recording of the leases that downloaded robots.txt, or waited for it."""

from sqlalchemy import Connection

from _byline.crawler.policy.throttle import MAX_ATTEMPTS, MIN_SUSPENSION_SECONDS
from _byline.crawler.runtime.outcomes import (
    RobotsFailed,
    RobotsFetched,
    RobotsPending,
)
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter, build_requeue_update
from _byline.crawler.runtime.recording.origin_policy import save_origin_policy
from _byline.crawler.store.frontier import hosts
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.urls import get_origin


def record_robots(completer: LeaseCompleter, outcome: RobotsFetched) -> None:
    lease = outcome.lease
    origin = get_origin(lease.request_url)

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        save_origin_policy(connection, outcome, completer.throttle.robots)
        return build_requeue_update(lease)

    # The cache is updated first, because the throttle update depends on Crawl-delay.
    completer.throttle.robots.add_rules(origin, outcome.content, tdmrep=outcome.tdmrep)
    completer.complete_lease(lease, write_rows, completer.throttle.compute_success_update(lease))


def record_robots_failure(completer: LeaseCompleter, outcome: RobotsFailed) -> None:
    lease, reason = outcome.lease, outcome.failure.reason
    throttle_update = completer.throttle.compute_robots_failure_update(lease, outcome.failure)
    suspension_seconds = throttle_update.suspension_seconds

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        if not suspension_seconds:
            return build_requeue_update(lease)
        due_at = now + max(suspension_seconds, MIN_SUSPENSION_SECONDS)
        return FrontierUpdate(state="failed", reason=reason, attempts=MAX_ATTEMPTS, due_at=due_at)

    completer.complete_lease(lease, write_rows, throttle_update)
    completer.stats.count_request(has_succeeded=False)
    if suspension_seconds:
        completer.stats.increment_count("failed", reason)


def record_robots_pending(completer: LeaseCompleter, outcome: RobotsPending) -> None:
    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        hosts.limit_to_one_slot(connection, outcome.lease.host)
        return build_requeue_update(outcome.lease)

    completer.complete_lease(outcome.lease, write_rows, None)
