"""Recording of a redirect, which the crawl follows under a new lease."""

from dataclasses import replace

from sqlalchemy import Connection

from _byline.crawler.runtime.initialization import add_site_to_crawl
from _byline.crawler.runtime.outcomes import (
    Redirected,
)
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter
from _byline.crawler.store.frontier import feed_entries, hosts, queue
from _byline.crawler.store.frontier.leases import MAX_RETRY_AFTER_WAIT_SECONDS
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.urls import get_host, get_site


def record_redirect(completer: LeaseCompleter, outcome: Redirected) -> None:
    """Requeue the lease's row on the host of the redirect target, or merge it into the target's row."""
    lease, target_url = outcome.lease, outcome.target_url
    chain = [*(lease.redirect_chain or ()), (outcome.status, outcome.location)]
    is_external_entry = lease.feed_site is not None and not completer.link_filter.is_in_crawled_site(target_url)
    priority = max(lease.priority, queue.EXTERNAL_ENTRY_PRIORITY) if is_external_entry else lease.priority

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        if lease.seed and not completer.options.recrawl:
            add_site_to_crawl(connection, completer.options, get_site(target_url))
        if is_external_entry and not completer.options.recrawl:
            feed_entries.add_entry_site(
                connection, completer.options.run_id, get_site(target_url), completer.options.limit
            )
        active_states = ("waiting", "leased", "retry", "done")
        if outcome.can_merge and queue.get_url_state(connection, target_url) in active_states:
            entry = FrontierEntry(
                url=target_url,
                priority=priority,
                feed_site=lease.feed_site,
                depth=lease.depth,
                listed=lease.listed,
                date=lease.date,
                hints=lease.hints,
                data=lease.data,
            )
            queue.enqueue_urls(connection, [entry])
            return completer.planner.schedule_after_redirect(lease, target_url, chain, now)
        host = get_host(target_url)
        update = FrontierUpdate(
            state="waiting", redirect_chain=chain, host=host, attempts=lease.attempts, priority=priority
        )
        if outcome.retry_after and host != lease.host:
            # A host can pause only itself, so this URL waits alone, and no longer than a crawl does.
            hosts.add_host(connection, host)
            due_at = now + min(outcome.retry_after, MAX_RETRY_AFTER_WAIT_SECONDS)
            return replace(update, state="retry", due_at=due_at)
        return update

    throttle_update = completer.throttle.compute_success_update(lease, "Retry-After" if outcome.retry_after else None)
    completer.complete_lease(lease, write_rows, replace(throttle_update, retry_after_seconds=outcome.retry_after))
