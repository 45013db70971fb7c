"""The transaction that completes a lease, and the frontier writes that several outcomes share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from _byline.crawler.policy.throttle import ThrottlePolicy
from _byline.crawler.policy.traps.detector import TRUSTED_ARTICLE_COUNT
from _byline.crawler.runtime.link_filter import LinkFilter
from _byline.crawler.runtime.options import CrawlOptions
from _byline.crawler.runtime.revisits import RevisitPlanner
from _byline.crawler.runtime.seed_redirects import revoke_redirect_targets
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.runtime.strategy import CrawlStrategy
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.frontier import hosts, patterns, queue, sites
from _byline.crawler.store.frontier.hosts import ThrottleUpdate
from _byline.crawler.store.frontier.leases import Lease, LeaseManager
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.store.frontier.updates import UNCHANGED, FrontierUpdate
from _byline.crawler.urls import get_host, get_site
from _byline.extract.page import Page


class LeaseLostError(Exception):
    """The lease expired and another worker acquired the URL. This worker's transaction is rolled back."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LeaseCompleter:
    """Holds the components that the `record_*` functions use. It is the only code that completes a lease."""

    database: Database
    lease_manager: LeaseManager
    options: CrawlOptions
    strategy: CrawlStrategy
    link_filter: LinkFilter
    throttle: ThrottlePolicy
    stats: CrawlStats
    # Called after each transaction, with the seconds until the host is ready again.
    schedule_wakeup: Callable[[float], None]

    @property
    def planner(self) -> RevisitPlanner:
        return RevisitPlanner(self.throttle.config)

    def complete_lease(
        self,
        lease: Lease,
        write_rows: Callable[[Connection, float], FrontierUpdate],
        throttle_update: ThrottleUpdate | None,
        *,
        was_page: bool = False,
        elapsed_seconds: float = 0.0,
    ) -> FrontierUpdate:
        """Call `write_rows(connection, now)` and complete `lease` in one transaction. Return the applied update.

        `throttle_update` is None if no request was sent. `was_page` charges the page limit. `elapsed_seconds` is the
        time since the last request ended, which counts towards the host's delay.
        """

        def run_transaction(connection: Connection) -> FrontierUpdate:
            now = hosts.get_timestamp(connection)
            update = write_rows(connection, now)
            host = get_host(lease.url) if update.host is UNCHANGED else update.host
            # These columns describe the attempt in progress, so they are reset unless `write_rows` sets them.
            update = replace(
                update,
                host=host,
                redirect_chain=None if update.redirect_chain is UNCHANGED else update.redirect_chain,
                reason=None if update.reason is UNCHANGED else update.reason,
                attempts=0 if update.attempts is UNCHANGED else update.attempts,
                due_at=None if update.due_at is UNCHANGED else update.due_at,
            )
            if not self.lease_manager.complete_lease(connection, lease, update):
                raise LeaseLostError(lease.url)
            if update.state == "waiting":
                priority = lease.priority if update.priority is UNCHANGED else update.priority
                hosts.update_queue_summary(connection, [(host, priority, 1)])
            hosts.release_slot(connection, lease.host, throttle_update, now - elapsed_seconds)
            self.lease_manager.adjust_quota(connection, lease, was_page=was_page and update.state in ("done", "moved"))
            return update

        if self.stats.error:
            # Fail fast: otherwise each response in flight would wait for the lock timeout in turn.
            raise StoreError(self.stats.error)
        update = self.database.run_transaction(run_transaction)
        if throttle_update:
            wait_seconds = max(throttle_update.delay_seconds, throttle_update.retry_after_seconds)
            self.schedule_wakeup(wait_seconds - elapsed_seconds)
        return update

    def count_rejected_entries(self, entries: Iterable[FrontierEntry]) -> None:
        for entry in entries:
            if entry.reason:
                self.stats.increment_count("skipped", entry.reason)

    def update_patterns(
        self, connection: Connection, lease: Lease, page: Page | None, new_urls: Sequence[str] = ()
    ) -> None:
        """Report the first fetch of a page URL to the trap detector, and store the pattern states that change."""
        if lease.visited_at is not None or lease.role != "page" or (page is None and lease.unavailable_since):
            return
        for state in self.link_filter.trap_detector.record_fetch(lease.url, page, new_urls):
            patterns.save_pattern(connection, state)
            if state.article_count == TRUSTED_ARTICLE_COUNT and not state.consecutive_misses:
                sites.requeue_trapped_urls(connection, state.site, state.pattern)

    def apply_to_final_url(
        self,
        connection: Connection,
        lease: Lease,
        final_url: str,
        update: FrontierUpdate,
        now: float,
        *,
        has_moved: bool = False,
    ) -> FrontierUpdate:
        """Return the update for the lease's row. After a redirect, first write `update` to the row of `final_url`."""
        if lease.seed and lease.unavailable_since is not None and get_site(final_url) == get_site(lease.url):
            revoke_redirect_targets(connection, lease.url, keeps_frontier=self.strategy.allows_any_site)
        if final_url == lease.url:
            return update
        data = lease.data if lease.declaring_site else UNCHANGED
        target_update = replace(
            update, depth=lease.depth, hints=lease.hints, data=data, feed_site=lease.feed_site or UNCHANGED, attempts=0
        )
        queue.set_url_state(connection, final_url, target_update)
        chain = lease.redirect_chain or ()
        return self.planner.schedule_after_redirect(lease, final_url, chain, now, has_moved=has_moved)


def build_requeue_update(lease: Lease) -> FrontierUpdate:
    """Return the update that puts the URL of `lease` back in the queue as it was."""
    return FrontierUpdate(
        state="waiting", host=lease.host, redirect_chain=lease.redirect_chain, attempts=lease.attempts
    )
