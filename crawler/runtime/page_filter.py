"""Checks that decide whether an extracted page is stored under its own URL."""

from dataclasses import dataclass

from _byline.crawler.policy.interstitials import describe_interstitial_redirect
from _byline.crawler.policy.throttle import FetchFailure
from _byline.crawler.policy.traps.detector import TrapDetector
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html
from _byline.crawler.runtime.outcomes import Failed, PageFetched, Skipped
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.queue import CONTINUATION_REASON, is_stored_continuation
from _byline.crawler.store.pages.truncation import is_truncated_copy
from _byline.extract.page import Page

_DUPLICATE_REASON = "copy of another page"


@dataclass(frozen=True, slots=True)
class PageFilter:
    """Rejects consent interstitials, truncated copies, duplicates, and parts of articles that are already stored."""

    database: Database
    trap_detector: TrapDetector

    def get_rejection_outcome(
        self, outcome: PageFetched, page: Page, first_part_url: str | None
    ) -> Failed | Skipped | None:
        """Return the outcome to record in place of `outcome`, or None if `page` is to be stored."""
        lease, url = outcome.lease, outcome.url
        if url != lease.url and "consent" in page.flags:
            reason = describe_interstitial_redirect("consent")
            return Failed(lease=lease, failure=FetchFailure(reason, is_transient=True))
        if is_truncated_html(outcome.response.body) and self._is_truncated_copy(outcome, page):
            return Failed(lease=lease, failure=FetchFailure(str(TruncatedBodyError()), is_transient=True))
        if lease.visited_at is not None:
            return None
        if first_part_url and self._is_stored_continuation(url):
            return Skipped(lease=lease, reason=CONTINUATION_REASON, was_requested=True)
        if not lease.seed and self.trap_detector.find_original_url(url, page):
            return Skipped(lease=lease, reason=_DUPLICATE_REASON, was_requested=True, duplicate_page=page)
        return None

    def _is_truncated_copy(self, outcome: PageFetched, page: Page) -> bool:
        with self.database.begin_read() as connection:
            return is_truncated_copy(connection, outcome.url, outcome.response.body, page)

    def _is_stored_continuation(self, url: str) -> bool:
        with self.database.begin_read() as connection:
            return is_stored_continuation(connection, url)
