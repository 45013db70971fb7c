"""Scope, trap and seen checks, which turn discovered links into frontier entries with a state and a priority."""

import heapq
import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any, NamedTuple, cast

from _byline.crawler.discovery.candidate import LinkCandidate, UrlRole
from _byline.crawler.discovery.priority import LIKELY_ARTICLE_PRIORITY
from _byline.crawler.policy.addresses import CRAWL_ADDRESS_GUARD
from _byline.crawler.policy.scope import CrawlScope
from _byline.crawler.policy.traps.detector import TrapDetector
from _byline.crawler.runtime.offloading import TimeSlice
from _byline.crawler.runtime.options import CrawlOptions, build_scope
from _byline.crawler.runtime.stats import CrawlStats
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.patterns import PatternState, load_patterns
from _byline.crawler.store.frontier.queue import (
    EXTERNAL_ENTRY_PRIORITY,
    FEED_PRIORITY,
    OFF_SITE_REASON,
    SITEMAP_PRIORITY,
    FrontierEntry,
    to_recrawl_priority,
)
from _byline.crawler.store.frontier.sites import SiteRecord, list_sites
from _byline.crawler.store.pages.captures import deserialize_hints
from _byline.crawler.store.pages.rows import parse_utc_datetime
from _byline.crawler.store.tables.frontier import FrontierState
from _byline.crawler.urls import get_host, get_site
from _byline.extract.options import Hints

# No change of filters can bring these URLs into scope, so they get no frontier row.
_PERMANENT_REJECTION_REASONS = (OFF_SITE_REASON, "not a page", "logout link")
# Older pages belong to a site's archive. A week covers a watch that was down over a holiday.
_RECENT_SECONDS = 7 * 86400.0
# Both generations take about 15 MB. Menu links, which are most of a page's links, recur long before they are evicted.
_SEEN_GENERATION_SIZE = 40_000
# This many sitemaps of an index are fetched before any page. The others wait until no likely article is queued.
_PRIORITY_SITEMAP_COUNT = 10
# sitemaps.org allows no index inside an index, but real sites have two or three levels.
_MAX_SITEMAP_LEVEL = 5
# `dataclasses.asdict` would take a third of the time of a large sitemap.
_HINT_NAMES = tuple(field.name for field in fields(Hints))


class Rejection(NamedTuple):
    """The frontier state and the reason of a URL that is not fetched."""

    state: FrontierState
    reason: str


def parse_unix_time(iso_date: str | None) -> float | None:
    """Return the Unix time of `iso_date`, which may have any precision down to a year, or None if there is none."""
    parsed = parse_utc_datetime(iso_date)
    return parsed.timestamp() if parsed else None


def compute_recency(timestamp: float | None) -> float:
    """Return a value from 0 to 1 that grows with `timestamp`. A future timestamp counts as the present."""
    return min(max(timestamp or 0.0, 0.0), time.time()) / 1e10


def is_guessed_sitemap(lease: Lease) -> bool:
    """Return True if `lease.url` is the default sitemap location and nothing declared it. It need not exist."""
    return lease.url.endswith("/sitemap.xml") and not (lease.seed or lease.listed or lease.visited_at)


class LinkFilter:
    """Decides which URLs enter the frontier. It reads the database and never writes to it.

    With `allows_any_site`, the scope is not limited to the sites of the seeds.
    """

    def __init__(self, database: Database, options: CrawlOptions, stats: CrawlStats, *, allows_any_site: bool) -> None:
        self._database = database
        self._options = options
        self._stats = stats
        self._allows_any_site = allows_any_site
        self._sites: dict[str, SiteRecord] = {}
        self._seeds: set[str] = set()
        self._scopes: dict[str, CrawlScope] = {}
        self._global_scope: CrawlScope | None = None
        # The minimum depth at which each URL was enqueued, in two generations. Every link of every page is looked up
        # here, and plain dicts are several times faster than an LRU cache.
        self._seen_depths: dict[str, int] = {}
        self._previous_seen_depths: dict[str, int] = {}
        self.trap_detector = TrapDetector(self._load_patterns)
        self.reload_sites()

    def _load_patterns(self, site: str) -> list[PatternState]:
        with self._database.begin_read() as connection:
            return load_patterns(connection, site)

    def reload_sites(self, only_site: str | None = None) -> None:
        """Reload the seeds and filters of all sites, or of `only_site`. Other workers and `byline sites` edit them."""
        run_id = None if self._options.recrawl or self._allows_any_site else self._options.run_id
        with self._database.begin_read() as connection:
            sites = {site.site: site for site in list_sites(connection, only_site=only_site, run_id=run_id)}
        removed_names = set() if only_site else self._sites.keys() - sites.keys()
        changed_sites = [site for name, site in sites.items() if site != self._sites.get(name)]
        if not (removed_names or changed_sites):
            return
        self._seen_depths, self._previous_seen_depths = {}, {}
        for name in removed_names:
            del self._sites[name], self._scopes[name]
        for site in changed_sites:
            self._sites[site.site] = site
            self._scopes[site.site] = build_scope(site.seeds + site.redirect_targets, site.filters)
            for seed in site.seeds:
                CRAWL_ADDRESS_GUARD.allow_host(seed)
            self._seeds.update(site.seeds)
        if self._allows_any_site:
            stored_filters = next((site.filters for site in self._sites.values()), None)
            filters = stored_filters if self._options.recrawl else self._options.filters
            self._global_scope = build_scope((), filters, any_site=True)

    def get_rejection_reason(self, link: LinkCandidate, depth: int, source_site: str | None = None) -> str | None:
        """Return why `link` is out of scope at `depth`, or None if it is in scope.

        With `source_site`, whose robots.txt, sitemap or seed feed lists `link`, it may be on any site.
        """
        if scope := self._find_scope(link.url):
            return scope.get_rejection_reason(link, depth)
        if source_site in self._scopes:
            return self._scopes[source_site].get_rejection_reason(link, depth, any_site=True)
        return OFF_SITE_REASON

    def is_in_crawled_site(self, url: str) -> bool:
        return self._find_scope(url) is not None

    def _find_scope(self, url: str) -> CrawlScope | None:
        if self._global_scope:
            return self._global_scope
        # Most hosts on a page end in no crawled site's name, and this suffix test is much faster than `get_site`.
        host = get_host(url)
        suffix = host if host in self._scopes else host.partition(":")[0]
        while suffix and suffix not in self._scopes:
            suffix = suffix.partition(".")[2]
        return self._scopes.get(get_site(url)) if suffix else None

    def should_process_link(self, depth: int, url: str) -> bool:
        """Return False if `url` is off site or was already enqueued at `depth` or less, as most links are."""
        if self._seen_depths.get(url, depth + 1) <= depth:
            return False
        if self._previous_seen_depths.get(url, depth + 1) <= depth:
            self._seen_depths[url] = self._previous_seen_depths[url]
            return False
        if self._find_scope(url) is None:
            self._seen_depths[url] = 0
            self._stats.increment_count("unfollowed", OFF_SITE_REASON)
            return False
        return True

    def mark_seen(self, entries: Iterable[FrontierEntry]) -> None:
        """Make `should_process_link` reject the URLs of `entries`. Call this after they are enqueued."""
        self._seen_depths.update((entry.url, entry.depth) for entry in entries)
        if len(self._seen_depths) > _SEEN_GENERATION_SIZE:
            self._seen_depths, self._previous_seen_depths = {}, self._seen_depths

    def deduplicate_links(self, links: Iterable[LinkCandidate], excluded_urls: Container[str]) -> list[LinkCandidate]:
        """Return `links` without known session parameters, duplicates and `excluded_urls`."""
        links_by_url: dict[str, LinkCandidate] = {}
        for link in links:
            if (url := self.trap_detector.strip_session_parameters(link.url)) not in excluded_urls:
                links_by_url.setdefault(url, link if url == link.url else link._replace(url=url))
        return list(links_by_url.values())

    def revalidate_lease(self, lease: Lease) -> Rejection | None:
        """Check `lease.url` against the current scope filters and trap budgets.

        Return the new frontier state and the reason if the URL is rejected, otherwise None.
        """
        if lease.seed and lease.url not in self._seeds:
            self.reload_sites(get_site(lease.url))
        if lease.seed or lease.redirect_chain:
            return None
        source_site = lease.declaring_site or lease.feed_site
        if lease.visited_at is not None and not source_site:
            return None
        if not self._global_scope and (site := source_site or lease.site) not in self._scopes:
            self.reload_sites(site)
        if lease.visited_at is not None and lease.feed_site:
            # An entry is revisited until the site of its feed is removed.
            has_source = lease.feed_site in self._scopes or self.is_in_crawled_site(lease.url)
            return None if has_source else Rejection("filtered", OFF_SITE_REASON)
        link = LinkCandidate(
            lease.url,
            role=cast(UrlRole, lease.role),
            date=None if lease.date is None else datetime.fromtimestamp(lease.date, UTC),
            hints=deserialize_hints(lease.hints),
            listed=lease.listed,
        )
        if reason := self.get_rejection_reason(link, lease.depth, source_site):
            return Rejection("filtered", reason)
        if lease.role == "page" and (reason := self._get_trap_reason(lease.url, lease.depth, lease.listed)):
            return Rejection("trap", reason)
        return None

    def revalidate_traps(self, entries: Iterable[FrontierEntry]) -> None:
        """Set those `entries` to waiting that were marked as traps and no longer are."""
        for entry in entries:
            is_trapped_page = entry.state == "trap" and entry.role == "page"
            if is_trapped_page and not self._get_trap_reason(entry.url, entry.depth, entry.listed):
                entry.state, entry.reason = "waiting", None

    def _get_trap_reason(self, url: str, depth: int, is_listed: bool) -> str | None:
        return self.trap_detector.get_rejection_reason(url, depth=depth, listed=is_listed)

    async def build_page_entries(
        self, lease: Lease, links: Iterable[LinkCandidate], published_at: float | None
    ) -> list[FrontierEntry]:
        """Return the entries for the `links` of a page that was published at Unix time `published_at`."""
        cutoff = time.time() - _RECENT_SECONDS
        # A re-crawl does not follow the links of old pages, or it would traverse the whole archive.
        is_current_page = lease.seed or (published_at or 0.0) >= cutoff
        entries, timer = [], TimeSlice()
        for index, link in enumerate(links):
            if timer.has_expired:
                await timer.pause()
            if entry := self._build_entry(link, lease.depth + (link.role == "page"), index):
                is_new = lease.visited_at is not None or (is_current_page and (entry.date or cutoff) >= cutoff)
                entry.new_if_unknown = is_new and bool(self._options.recrawl)
                entries.append(entry)
            else:
                self._seen_depths[link.url] = 0
        return entries

    def build_ranked_entries(
        self, lease: Lease, ranked_links: Iterable[tuple[LinkCandidate, tuple[float, Any] | None]]
    ) -> list[FrontierEntry]:
        """Return the entries for `ranked_links`, which pairs each link with (priority, data), or None to drop it."""
        entries = []
        for link, ranking in ranked_links:
            if ranking and (entry := self._build_entry(link, lease.depth + 1, 0)):
                entry.priority, entry.data = ranking
                # A re-crawl has no page limit, so it follows links one level deep and only within the site.
                is_new = lease.visited_at is not None and get_site(link.url) == lease.site
                entry.new_if_unknown = is_new and bool(self._options.recrawl)
                entries.append(entry)
        return entries

    async def build_list_entries(
        self, lease: Lease, role: str, links: Sequence[LinkCandidate], declaring_site: str | None
    ) -> list[FrontierEntry]:
        """Return the entries for the `links` of a feed, a sitemap or a robots.txt. `role` is "feed" or "sitemap"."""
        feed_site = get_site(lease.url) if lease.seed and role == "feed" and not self._allows_any_site else None
        entries, timer = [], TimeSlice()
        for index, link in enumerate({link.url: link for link in links}.values()):
            if timer.has_expired:
                await timer.pause()
            source_site = feed_site if link.role == "page" else declaring_site
            if entry := self._build_entry(link, lease.depth + (link.role == "page"), index, source_site):
                entry.feed_site = feed_site
                entries.append(entry)
        sitemaps = [entry for entry in entries if entry.role == "sitemap"]
        self._prioritize_sitemaps(lease, sitemaps, declaring_site)
        if self._options.recrawl:
            _mark_new_pages(lease, role, [entry for entry in entries if entry.role == "page"])
        return entries

    def _prioritize_sitemaps(self, lease: Lease, entries: list[FrontierEntry], declaring_site: str | None) -> None:
        level = lease.sitemap_data.get("level", 1) + 1
        cutoff = time.time() - _RECENT_SECONDS
        newest = heapq.nlargest(_PRIORITY_SITEMAP_COUNT, entries, key=lambda entry: entry.date or 0.0)
        newest_urls = {entry.url for entry in newest}
        for entry in entries:
            entry.data = {"level": level, "new": lease.visited_at is not None}
            if is_external := self._find_scope(entry.url) is None:
                entry.data["declaring_site"] = declaring_site
            if level > _MAX_SITEMAP_LEVEL:
                entry.state, entry.reason = "trap", "sitemaps nested too deep"
            elif is_external and entry.url not in newest_urls:
                # Publishers also declare the sitemaps of their other sites, which the page limit does not bound.
                entry.state, entry.reason = "trap", "older sitemap on another site"
            elif entry.url not in newest_urls and not (self._options.recrawl and (entry.date or cutoff) >= cutoff):
                # Just below likely articles, including the bonus of 1 for pages under a seed's path.
                entry.priority = 1 + LIKELY_ARTICLE_PRIORITY - 0.1 + compute_recency(entry.date) / 10

    def _build_entry(
        self, link: LinkCandidate, depth: int, index: int, source_site: str | None = None
    ) -> FrontierEntry | None:
        reason = self.get_rejection_reason(link, depth, source_site)
        if reason and reason in _PERMANENT_REJECTION_REASONS:
            self._stats.increment_count("unfollowed", reason)
            return None
        state: FrontierState = "filtered" if reason else "waiting"
        date = link.date.timestamp() if link.date else None
        if link.role == "page":
            if not reason and (reason := self._get_trap_reason(link.url, depth, link.listed)):
                state = "trap"
            scope = self._global_scope or self._scopes.get(get_site(link.url))
            # Ties are broken by the newest date, then the lowest depth, then the position on the page.
            tie_break = compute_recency(date) / 100 if date else -min(depth, 20) / 1e4
            base_priority = scope.get_priority(link) if scope else EXTERNAL_ENTRY_PRIORITY + 1
            priority = max(base_priority + tie_break - index / 1e12, 0.0)
        else:
            priority = FEED_PRIORITY if link.role == "feed" else SITEMAP_PRIORITY + compute_recency(date)
        return FrontierEntry(
            url=link.url,
            priority=priority,
            depth=depth,
            role=link.role,
            state=state,
            reason=reason,
            listed=link.listed,
            date=date,
            modified=link.modified.timestamp() if link.modified else None,
            hints={name: getattr(link.hints, name) for name in _HINT_NAMES} if link.hints else None,
        )


def _mark_new_pages(lease: Lease, role: str, entries: Sequence[FrontierEntry]) -> None:
    """Mark those `entries` of a feed or a sitemap that a re-crawl fetches. The others are the site's archive."""
    now = time.time()
    is_revisit, is_feed = lease.visited_at is not None, role == "feed"
    # The cutoff counts from the newest entry, so that an inactive site's latest articles are included, and from the
    # last visit, so that everything published since then is included.
    newest_date = min(now, max((entry.date or 0.0 for entry in entries), default=0.0))
    cutoff = min(newest_date if is_revisit or is_feed else now, lease.visited_at or now) - _RECENT_SECONDS
    for entry in entries:
        if entry.date is None:
            entry.new_if_unknown = is_revisit or is_feed or lease.sitemap_data.get("new", False)
        elif entry.date >= now - _RECENT_SECONDS:
            entry.priority = to_recrawl_priority(entry.priority)
        else:
            entry.new_if_unknown = entry.date >= cutoff or (is_revisit and is_feed)
