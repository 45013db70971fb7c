"""Recording of the responses that have or validate content: pages, feeds and sitemaps."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from _byline.crawler.policy import recrawl
from _byline.crawler.runtime.link_filter import parse_unix_time
from _byline.crawler.runtime.outcomes import (
    CacheValidators,
    NotModified,
    PageExtracted,
    UrlListFetched,
)
from _byline.crawler.runtime.recording.lease_completion import LeaseCompleter
from _byline.crawler.runtime.recording.page_writer import PageWrite, write_page
from _byline.crawler.runtime.revisits import get_recrawl_kind
from _byline.crawler.store.frontier import feed_entries, queue
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.store.frontier.updates import UNCHANGED, FrontierUpdate
from _byline.crawler.store.pages import anomalies, repository
from _byline.crawler.store.tables.frontier import FrontierState
from _byline.crawler.urls import get_site


def record_page(completer: LeaseCompleter, outcome: PageExtracted) -> dict[str, Any] | None:
    lease = outcome.lease
    result = PageWrite(None)
    new_entries: list[FrontierEntry] = []

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        nonlocal result, new_entries
        result = write_page(connection, outcome, now, completer.options.forced_run_id)
        is_stored = result.save_outcome not in (None, "kept")
        # A hub may have been redesigned, so its links are followed even while its content is unconfirmed.
        is_hub = lease.role == "page" and lease.kind in recrawl.HUB_INTERVALS
        entries = outcome.entries if is_stored or is_hub else ()
        new_entries = _enqueue_entries(connection, entries, overwrite=completer.strategy.overwrites_priorities)
        if is_stored:
            return _schedule_stored_page(completer, connection, outcome, result, new_entries, now)
        # A later 304 must not validate a response that was not stored.
        state: FrontierState = "gone" if result.is_gone else "failed" if result.rejection_reason else "done"
        update = FrontierUpdate(state=state, reason=result.rejection_reason, etag=None, last_modified=None)
        return completer.planner.schedule_recheck(lease, update, now, may_abandon=True)

    throttle_update = completer.throttle.compute_success_update(lease)
    elapsed_seconds = time.monotonic() - outcome.extracted_at
    completer.complete_lease(lease, write_rows, throttle_update, was_page=True, elapsed_seconds=elapsed_seconds)
    completer.count_rejected_entries(new_entries)
    completer.stats.count_request(has_succeeded=result.save_outcome is not None)
    if result.save_outcome is None:
        completer.stats.increment_count("failed", "gone" if result.is_gone else str(result.rejection_reason))
        return None
    completer.stats.increment_count("stored", result.save_outcome)
    if result.save_outcome == "kept":
        return None
    completer.link_filter.mark_seen(outcome.entries)
    return outcome.page.to_dict() | completer.strategy.handle_commit(outcome)


def _schedule_stored_page(
    completer: LeaseCompleter,
    connection: Connection,
    outcome: PageExtracted,
    result: PageWrite,
    new_entries: Sequence[FrontierEntry],
    now: float,
) -> FrontierUpdate:
    """Write the rows that depend on the stored page of `outcome`, and return the update for its lease."""
    lease, page, continuations = outcome.lease, outcome.page, outcome.capture.continuations
    assert result.save_outcome is not None
    completer.strategy.save_page_data(connection, outcome, result.save_outcome)
    for part in continuations:
        merged = FrontierUpdate(state="skipped", reason=queue.CONTINUATION_REASON, due_at=None)
        queue.set_url_state(connection, part.url, merged)
    queued_urls = [entry.url for entry in new_entries if entry.state == "waiting"]
    completer.update_patterns(connection, lease, page, queued_urls)
    kind = get_recrawl_kind(outcome)
    has_new_urls = outcome.has_new_urls or bool(queued_urls)
    has_changed = has_new_urls if kind in recrawl.HUB_INTERVALS else result.save_outcome == "changed"
    modified_at = parse_unix_time(page.modified or page.published) or lease.date
    update = completer.planner.schedule_revisit(lease, outcome.url, kind, now, has_changed, modified_at)
    # The validators do not cover the continuation pages.
    validators = CacheValidators() if continuations else outcome.validators
    update = replace(update, role="page", etag=validators.etag, last_modified=validators.last_modified)
    return completer.apply_to_final_url(connection, lease, outcome.url, update, now, has_moved=result.has_moved)


def record_url_list(completer: LeaseCompleter, outcome: UrlListFetched) -> None:
    lease, validators = outcome.lease, outcome.validators
    new_entries: list[FrontierEntry] = []

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        nonlocal new_entries
        if not outcome.links and lease.visited_at is not None and outcome.url == lease.url:
            # `visited_at` must not advance, because it limits which entries of the restored list count as new.
            return completer.planner.schedule_recheck(
                lease, FrontierUpdate(state="done", etag=None, last_modified=None), now
            )
        if lease.unavailable_since is not None and outcome.url == lease.url:
            anomalies.delete_anomaly(connection, lease.url)
        new_entries = _enqueue_entries(connection, outcome.entries)
        if lease.seed and outcome.role == "feed" and not completer.options.recrawl:
            feed_entries.add_entry_sites(
                connection, completer.options.run_id, get_site(lease.url), completer.options.limit
            )
        has_changed = outcome.has_new_urls or any(entry.state == "waiting" for entry in new_entries)
        update = completer.planner.schedule_revisit(lease, outcome.url, outcome.role, now, has_changed)
        update = replace(update, role=outcome.role, etag=validators.etag, last_modified=validators.last_modified)
        return completer.apply_to_final_url(connection, lease, outcome.url, update, now)

    completer.complete_lease(lease, write_rows, completer.throttle.compute_success_update(lease))
    completer.stats.increment_count("read", outcome.role)
    completer.stats.count_request(has_succeeded=True)
    completer.count_rejected_entries(new_entries)


def record_not_modified(completer: LeaseCompleter, outcome: NotModified) -> None:
    lease, validators = outcome.lease, outcome.validators
    is_page = lease.role == "page"

    def write_rows(connection: Connection, now: float) -> FrontierUpdate:
        if is_page and not repository.touch_page(connection, lease.url):
            # The page was deleted, so it needs an unconditional request.
            return FrontierUpdate(state="waiting", etag=None, last_modified=None)
        update = completer.planner.schedule_revisit(lease, lease.url, lease.kind or "article", now, has_changed=False)
        # The validators that a 304 contains replace the stored ones (RFC 9111, 4.3.4).
        update = replace(update, etag=validators.etag or UNCHANGED, last_modified=validators.last_modified or UNCHANGED)
        return completer.apply_to_final_url(connection, lease, lease.url, update, now)

    completer.complete_lease(lease, write_rows, completer.throttle.compute_success_update(lease), was_page=is_page)
    completer.stats.increment_count(*(("stored", "unchanged") if is_page else ("read", lease.role)))
    completer.stats.count_request(has_succeeded=True)


def record_entries(completer: LeaseCompleter, entries: Sequence[FrontierEntry]) -> bool:
    """Enqueue `entries` in a transaction of their own. Return True if one of them is a new, waiting URL."""
    enqueue = partial(_enqueue_entries, entries=entries, overwrite=completer.strategy.overwrites_priorities)
    new_entries = completer.database.run_transaction(enqueue)
    completer.count_rejected_entries(new_entries)
    return any(entry.state == "waiting" for entry in new_entries)


def _enqueue_entries(
    connection: Connection, entries: Sequence[FrontierEntry], *, overwrite: bool = False
) -> list[FrontierEntry]:
    """Enqueue `entries`, and return those whose URL had no frontier row."""
    new_urls = set(queue.enqueue_urls(connection, entries, overwrite=overwrite))
    return [entry for entry in entries if entry.url in new_urls]
