"""Storage of a crawled page, including what a redirect means for the page stored under the requested URL."""

from typing import NamedTuple

from sqlalchemy import Connection

from _byline.crawler.policy.redirects import is_equivalent_url, is_permanent_redirect
from _byline.crawler.runtime.outcomes import PageExtracted
from _byline.crawler.store.pages import anomalies, comparison, repository
from _byline.crawler.store.pages.repository import SaveOutcome
from _byline.extract.page import Page, is_listing

SHARED_CONTENT_REASON = "same content as other URLs"
OTHER_PAGE_REASON = "redirect to another page"


class PageWrite(NamedTuple):
    """The result of `write_page`. `save_outcome` is None if the response was rejected for `rejection_reason`."""

    save_outcome: SaveOutcome | None
    rejection_reason: str | None = None
    # What happened to the page that is stored under the requested URL, after a permanent redirect.
    has_moved: bool = False
    is_gone: bool = False


def write_page(connection: Connection, outcome: PageExtracted, now: float, forced_run_id: str | None) -> PageWrite:
    """Store the page of `outcome`, unless it was served in place of the requested one."""
    lease, page, capture = outcome.lease, outcome.page, outcome.capture
    if (
        lease.role != "page"
        and lease.visited_at is not None
        and not _confirm_role(connection, outcome, now, forced_run_id)
    ):
        return PageWrite(None, f"not a {lease.role}")
    has_moved = is_gone = False
    if outcome.url != lease.url and (source_page := repository.load_page(connection, lease.url)):
        is_permanent = is_permanent_redirect(lease.redirect_chain or ())
        if _is_move(source_page, outcome):
            has_moved = is_permanent and repository.move_page(connection, lease.url, outcome.url, capture.site)
            is_gone = is_permanent and not has_moved
            anomalies.delete_anomaly(connection, lease.url)
        else:
            is_gone = is_permanent and repository.mark_page_gone(connection, lease.url)
            if not _confirm_page(connection, outcome, "redirect", now, forced_run_id):
                return PageWrite(None, OTHER_PAGE_REASON, is_gone=is_gone)
    elif lease.visited_at is None:
        if not lease.seed and anomalies.is_shared_content(connection, lease.url, capture.site, page):
            return PageWrite(None, SHARED_CONTENT_REASON)
    elif lease.unavailable_since is not None and outcome.url == lease.url:
        repository.restore_former_url(connection, lease.url, capture.site, page)
    save_outcome = repository.save_page(connection, page, capture, forced_run_id=forced_run_id).outcome
    if save_outcome != "kept":
        for part in capture.continuations:
            repository.delete_page(connection, part.url)
    return PageWrite(save_outcome, has_moved=has_moved, is_gone=is_gone)


def _is_move(source_page: Page, outcome: PageExtracted) -> bool:
    """Return True if the target of the redirect in `outcome` is `source_page`."""
    if comparison.is_same_page(source_page, outcome.page):
        return True
    # The content of these pages says nothing about their identity.
    has_no_identity = is_listing(source_page.kind) or comparison.is_interstitial(source_page)
    return has_no_identity and is_equivalent_url(outcome.lease.url, outcome.url)


def _confirm_role(connection: Connection, outcome: PageExtracted, now: float, forced_run_id: str | None) -> bool:
    """Return True if a URL that last served a feed or sitemap is a page. Faulty caches serve feeds at page URLs."""
    if repository.load_page(connection, outcome.lease.url):
        return True
    is_own_article = outcome.url == outcome.lease.url and comparison.is_clear_article(outcome.page)
    return is_own_article and _confirm_page(connection, outcome, "role", now, forced_run_id)


def _confirm_page(
    connection: Connection, outcome: PageExtracted, signature: str, now: float, forced_run_id: str | None
) -> bool:
    """Record the unexpected page of `outcome` as an anomaly with `signature`. Return True if it is to be stored."""
    lease, page = outcome.lease, outcome.page
    anomaly = anomalies.Anomaly(
        url=lease.url,
        site=outcome.capture.site,
        signature=signature,
        final_url=outcome.url,
        seen_at=now,
        page=page,
        forced_run_id=forced_run_id,
    )
    is_shared = anomalies.is_shared_content(connection, lease.url, anomaly.site, page)
    return anomalies.record_anomaly(
        connection, anomaly, can_confirm=not (is_shared or comparison.is_interstitial(page))
    )
