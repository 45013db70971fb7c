"""The differences between a crawl of whole sites and a topic crawl."""

import heapq
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from sqlalchemy import Connection

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.runtime.link_filter import LinkFilter, parse_unix_time
from _byline.crawler.runtime.outcomes import PageExtracted
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.repository import SaveOutcome

if TYPE_CHECKING:
    from _byline.crawler.topic.session import PageAssessment

# The lease limit when CONCURRENT_REQUESTS is 0, which Scrapy defines as unlimited.
_UNLIMITED_LEASES = 10_000
# Each concurrent request is chosen without the results of the others, which costs most at the start. So a topic crawl
# starts with one lease, and adds one for each 60 pages stored and for each 2 seconds without a page.
_PAGES_PER_LEASE = 60
_STALLED_SECONDS_PER_LEASE = 2
# A topic ranks the links of a page in one step, which must not stall other hosts. Real pages have fewer.
_MAX_RANKED_LINKS = 3000


class CrawlStrategy(Protocol):
    """Chooses the scope and the order of a crawl, and what is stored with each page."""

    # True: one priority order and one page limit for all hosts. False: hosts take turns, with a limit per site.
    is_best_first: ClassVar[bool]
    # A URL is leased only if its priority is at least this fraction of the highest queued priority.
    min_priority_ratio: ClassVar[float]
    # Whether links to sites other than those of the seeds are followed.
    allows_any_site: ClassVar[bool]
    # Whether the sitemaps of the seeds' sites are enqueued.
    discovers_sitemaps: ClassVar[bool]
    # Whether the priority that a page gives a queued URL replaces a higher one.
    overwrites_priorities: ClassVar[bool]
    # Whether a page may wait to share a commit with others.
    batches_commits: ClassVar[bool]

    def get_max_leases(self) -> int:
        """Return the number of leases that this worker may hold now."""

    def make_link_predicate(self, link_filter: LinkFilter, depth: int) -> Callable[[str], bool] | None:
        """Return a test for the URLs at `depth` that `add_entries` needs, or None if it needs all."""

    async def add_entries(
        self, outcome: PageExtracted, links: Sequence[LinkCandidate], link_filter: LinkFilter
    ) -> PageExtracted:
        """Return `outcome` with the frontier entries for the `links` of its page."""

    def save_page_data(self, connection: Connection, outcome: PageExtracted, save_outcome: SaveOutcome) -> None:
        """Write the strategy's own rows in the page's transaction, which may be retried."""

    def handle_commit(self, outcome: PageExtracted) -> dict[str, Any]:
        """Update the strategy after the page is stored, and return the fields to add to its item."""

    def get_progress(self) -> dict[str, str]:
        """Return formatted values for the progress display, by label."""

    def finish_run(self, *, is_interrupted: bool) -> None:
        """Complete the strategy's work at the end of a run, while the database is open."""


class SiteStrategy(CrawlStrategy):
    """Crawls the sites of the seeds, likely articles first."""

    is_best_first = False
    min_priority_ratio = 0.0
    allows_any_site = False
    discovers_sitemaps = True
    overwrites_priorities = False
    batches_commits = True

    def __init__(self, *, concurrency: int) -> None:
        self._max_leases = concurrency or _UNLIMITED_LEASES

    def get_max_leases(self) -> int:
        return self._max_leases

    def make_link_predicate(self, link_filter: LinkFilter, depth: int) -> Callable[[str], bool]:
        return partial(link_filter.should_process_link, depth)

    async def add_entries(
        self, outcome: PageExtracted, links: Sequence[LinkCandidate], link_filter: LinkFilter
    ) -> PageExtracted:
        published_at = parse_unix_time(outcome.page.published)
        return replace(outcome, entries=await link_filter.build_page_entries(outcome.lease, links, published_at))

    def save_page_data(self, connection: Connection, outcome: PageExtracted, save_outcome: SaveOutcome) -> None:
        pass

    def handle_commit(self, outcome: PageExtracted) -> dict[str, Any]:
        return {}

    def get_progress(self) -> dict[str, str]:
        return {}

    def finish_run(self, *, is_interrupted: bool) -> None:
        pass


class TopicStrategy(CrawlStrategy):
    """Crawls any site, best first for the database's topic.

    Every crawl imports this module, so `crawler.topic`, which is slow to import, is imported on first use.
    """

    is_best_first = True
    # While the host of the best link is throttled, a link with under a third of its priority is not worth a page.
    min_priority_ratio = 1 / 3
    allows_any_site = True
    discovers_sitemaps = False
    overwrites_priorities = True
    # The next request depends on this page, and `handle_commit` periodically retrains the model.
    batches_commits = False

    def __init__(self, database: Database, *, concurrency: int, is_recrawl: bool) -> None:
        from _byline.crawler.topic.session import TopicSession

        self._session = TopicSession(database)
        self._concurrency = concurrency
        self._is_recrawl = is_recrawl
        self._last_page_at = time.monotonic()

    def get_max_leases(self) -> int:
        if self._is_recrawl:
            # A re-crawl fetches everything that is due, so the order does not matter.
            return self._concurrency
        stalled_seconds = int(time.monotonic() - self._last_page_at)
        extra_leases = self._session.page_count // _PAGES_PER_LEASE + stalled_seconds // _STALLED_SECONDS_PER_LEASE
        return min(self._concurrency, 1 + extra_leases)

    def make_link_predicate(self, link_filter: LinkFilter, depth: int) -> None:
        """Return None, because each new page that links to a known URL is evidence for the priority of that URL."""
        return None

    async def add_entries(
        self, outcome: PageExtracted, links: Sequence[LinkCandidate], link_filter: LinkFilter
    ) -> PageExtracted:
        from _byline.crawler.topic.link_evidence import TopicLink

        lease = outcome.lease
        if len(links) > _MAX_RANKED_LINKS:
            links = heapq.nlargest(_MAX_RANKED_LINKS, links, key=lambda link: link.priority + link.in_content)
        links = [
            link
            for link in links
            if link.role == "page" and not link_filter.get_rejection_reason(link, lease.depth + 1)
        ]
        topic_links = [
            TopicLink(link.url, link.text, link.context, (link.priority + link.in_content) / 2) for link in links
        ]
        assessment = self._session.assess_page(
            outcome.url, outcome.page, topic_links, leased_url=lease.url, data=lease.data
        )
        entries = link_filter.build_ranked_entries(lease, zip(links, assessment.link_updates, strict=True))
        return replace(outcome, entries=entries, assessment=assessment)

    def save_page_data(self, connection: Connection, outcome: PageExtracted, save_outcome: SaveOutcome) -> None:
        _get_assessment(outcome).save_row(connection, save_outcome)

    def handle_commit(self, outcome: PageExtracted) -> dict[str, Any]:
        assessment = _get_assessment(outcome)
        self._session.handle_commit(assessment)
        self._last_page_at = time.monotonic()
        return asdict(assessment.row.label)

    def get_progress(self) -> dict[str, str]:
        page_count, on_topic_count = self._session.page_count, self._session.on_topic_count
        if not page_count:
            return {}
        return {"on topic": f"{on_topic_count:,}", "harvest": f"{on_topic_count / page_count:.0%}"}

    def finish_run(self, *, is_interrupted: bool) -> None:
        self._session.refresh_labels(recent_only=is_interrupted)


def _get_assessment(outcome: PageExtracted) -> PageAssessment:
    assert outcome.assessment is not None, "TopicStrategy.add_entries sets the assessment"
    return outcome.assessment
