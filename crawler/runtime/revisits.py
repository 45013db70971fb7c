"""The frontier updates that schedule a URL's next visit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from _byline.crawler.config import Config
from _byline.crawler.discovery.priority import LIKELY_ARTICLE_PRIORITY, compute_link_priority
from _byline.crawler.policy import recrawl
from _byline.crawler.policy.redirects import is_equivalent_url, is_permanent_redirect
from _byline.crawler.runtime.link_filter import compute_recency
from _byline.crawler.runtime.outcomes import PageExtracted
from _byline.crawler.store.frontier import queue
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.updates import UNCHANGED, FrontierUpdate
from _byline.crawler.store.pages.comparison import is_clear_article
from _byline.crawler.urls import get_site
from _byline.extract.page import is_home_page, is_listing

_REVISIT_PRIORITY_BY_KIND = {
    "home_page": queue.LISTING_PRIORITY + 0.5,
    "feed": queue.FEED_PRIORITY,
    "sitemap": queue.SITEMAP_PRIORITY,
    "section": queue.LISTING_PRIORITY,
}


@dataclass(frozen=True, slots=True)
class RevisitPlanner:
    """Applies `crawler.policy.recrawl` and the sites' configured bounds to a lease."""

    config: Config

    def schedule_revisit(
        self, lease: Lease, url: str, kind: str, now: float, has_changed: bool, modified_at: float | None = None
    ) -> FrontierUpdate:
        """Return the update after a successful fetch. `modified_at` is the date that the page declares."""
        history = recrawl.schedule_after_visit(
            kind,
            recrawl.VisitHistory(lease.visited_at, lease.changed_at, lease.interval),
            now,
            changed=has_changed,
            modified_at=modified_at,
            site=self.config.get_site_config(url),
        )
        return FrontierUpdate(
            state="done",
            kind=kind,
            priority=_REVISIT_PRIORITY_BY_KIND.get(kind, compute_recency(history.changed_at)),
            due_at=now + (history.interval or 0.0),
            visited_at=history.visited_at,
            changed_at=history.changed_at,
            interval=history.interval,
            unavailable_since=None,
            modification_pending=False if has_changed or lease.unavailable_since else UNCHANGED,
        )

    def schedule_recheck(
        self,
        lease: Lease,
        update: FrontierUpdate,
        now: float,
        initial_seconds: float = recrawl.HOUR,
        *,
        may_abandon: bool = False,
    ) -> FrontierUpdate:
        """Return `update` with the next visit of a URL that stored nothing. The backoff starts at `initial_seconds`.

        With `may_abandon`, a link that has never worked is checked less often, and only for a limited time.
        """
        unavailable_since = lease.unavailable_since or now
        if may_abandon and not (lease.seed or lease.listed or lease.visited_at is not None):
            if now - unavailable_since >= recrawl.DEAD_LINK_SECONDS:
                return update
            initial_seconds = recrawl.DAY
        interval = recrawl.compute_failure_interval(
            lease.kind or ("home_page" if lease.seed else None),
            now - unavailable_since,
            initial_interval=initial_seconds,
            site=self.config.get_site_config(lease.url),
        )
        return _mark_unavailable(lease, replace(update, due_at=now + interval), now)

    def schedule_after_redirect(
        self, lease: Lease, target_url: str, chain: Sequence[tuple[int, str]], now: float, *, has_moved: bool = False
    ) -> FrontierUpdate:
        """Return the update for a URL that redirects to `target_url`. `has_moved` means that its page moved there.

        A permanent redirect is final only if the target is known to be the same page. Sites also answer with 301
        during maintenance.
        """
        update = FrontierUpdate(state="moved", reason=target_url, etag=None, last_modified=None)
        if lease.seed:
            # A later redirect to yet another site is then recognized as new.
            update = replace(update, visited_at=now)
        if is_permanent_redirect(chain) and (has_moved or is_equivalent_url(lease.url, target_url)):
            return _mark_unavailable(lease, update, now)
        initial_seconds = recrawl.DAY if lease.visited_at is None else recrawl.HOUR
        return self.schedule_recheck(lease, update, now, initial_seconds, may_abandon=is_permanent_redirect(chain))


def _mark_unavailable(lease: Lease, update: FrontierUpdate, now: float) -> FrontierUpdate:
    """Start the URL's period of unavailability, during which a feed or sitemap can requeue it once."""
    return update if lease.unavailable_since else replace(update, unavailable_since=now, modification_pending=False)


def get_recrawl_kind(outcome: PageExtracted) -> str:
    """Return the kind that selects the page's recrawl intervals.

    The depth and the URL count too, so that a home page that the model classifies as an article is still revisited
    within minutes.
    """
    page, depth = outcome.page, outcome.lease.depth
    is_article = is_clear_article(page)
    if depth == 0 and (not is_article or is_home_page(outcome.url)):
        return "home_page"
    if outcome.lease.feed_site not in (None, get_site(outcome.url)):
        # No link of a feed's entry on another site is followed, so frequent visits would find nothing.
        return "listing" if is_listing(page.kind) else "article"
    if is_listing(page.kind):
        return "section" if depth == 1 else "listing"
    if depth == 1 and not (is_article or compute_link_priority(outcome.url) >= LIKELY_ARTICLE_PRIORITY):
        return "section"
    return "article"
