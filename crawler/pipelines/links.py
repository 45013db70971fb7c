"""Step 6 of a request's path: add the frontier entries for the links of a page, a feed or a sitemap."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from _byline.crawler.discovery import pagination
from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.discovery.links import extract_links
from _byline.crawler.discovery.sitemaps import list_site_sitemaps
from _byline.crawler.pipelines.base import ContextPipeline
from _byline.crawler.policy.throttle import FetchFailure
from _byline.crawler.runtime.offloading import TimeSlice
from _byline.crawler.runtime.outcomes import Failed, Outcome, PageExtracted, Skipped, UrlListFetched
from _byline.crawler.runtime.seed_redirects import describe_unconfirmed_redirect, register_redirect_target
from _byline.crawler.store.frontier import sites
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.urls import get_site, normalize_url


class LinksPipeline(ContextPipeline):
    """Sets `Outcome.entries`.

    The scope decides which links become entries, so this step also extends it: by the site that a seed redirects to,
    and by the sites that host a seed's sitemaps. Both writes are idempotent.
    """

    async def process_item(self, item: Outcome) -> Outcome:
        try:
            match item:
                case PageExtracted():
                    return self._follow_seed_redirect(item.lease, item.url) or await self._add_page_entries(item)
                case UrlListFetched():
                    return self._follow_seed_redirect(item.lease, item.url) or await self._add_list_entries(item)
                case Skipped(discovers_sitemaps=True) | Failed(discovers_sitemaps=True):
                    return replace(item, entries=await self._discover_sitemaps(item.lease))
                case _:
                    return item
        except Exception as error:
            return self.context.handle_lease_error(item.lease, error)

    async def _add_page_entries(self, outcome: PageExtracted) -> PageExtracted:
        lease = outcome.lease
        outcome = await self.context.strategy.add_entries(
            outcome, await self._extract_links(outcome), self.context.link_filter
        )
        entries = {entry.url: entry for entry in (*outcome.entries, *await self._discover_sitemaps(lease))}
        if url := outcome.first_part_url:
            # This part is stored on its own for now, because the first part may fail or be a different article.
            entries[url] = FrontierEntry(
                url=url, priority=lease.priority, depth=lease.depth, data=lease.data, feed_site=lease.feed_site
            )
        return replace(outcome, entries=list(entries.values()), link_sources={})

    async def _add_list_entries(self, outcome: UrlListFetched) -> UrlListFetched:
        lease = outcome.lease
        entries = await self.context.link_filter.build_list_entries(
            lease, outcome.role, self._strip_routes(outcome.links), lease.declaring_site
        )
        return replace(outcome, entries=entries)

    async def _extract_links(self, outcome: PageExtracted) -> list[LinkCandidate]:
        """Return the links of all parts of the page, except those between its parts."""
        link_filter = self.context.link_filter
        if not link_filter.is_in_crawled_site(outcome.url):
            # The page is the entry of a seed feed on another site.
            return []
        keeps_routes, offloader = self.context.config.has_rendered_site, self.context.offloader
        predicate = self.context.strategy.make_link_predicate(link_filter, outcome.lease.depth + 1)
        # The predicate changes the state of the link filter, so it cannot run on a thread.
        is_offloaded = offloader.is_offloaded(outcome.lease)
        links, part_urls = await offloader.run_function(
            outcome.lease, partial(_find_links, outcome, None if is_offloaded else predicate, keeps_routes)
        )
        if is_offloaded and predicate:
            links = await _filter_links(links, predicate)
        return link_filter.deduplicate_links(self._strip_routes(links) if keeps_routes else links, part_urls)

    def _strip_routes(self, links: Iterable[LinkCandidate]) -> list[LinkCandidate]:
        """Return `links` without the routes of sites that are not rendered."""
        strip_route = self.context.config.strip_unrendered_route
        return [link._replace(url=strip_route(link.url)) if "#" in link.url else link for link in links]

    def _follow_seed_redirect(self, lease: Lease, final_url: str) -> Failed | None:
        """Add `final_url` to the scope if the seed of `lease` redirected to it. Return a failure if that must wait."""
        if not lease.seed or final_url == lease.url:
            return None
        context = self.context
        if not context.database.run_transaction(
            lambda connection: register_redirect_target(connection, lease, final_url, context.options.forced_run_id)
        ):
            return Failed(lease=lease, failure=FetchFailure(describe_unconfirmed_redirect(final_url)))
        context.link_filter.reload_sites(get_site(final_url))
        return None

    async def _discover_sitemaps(self, lease: Lease) -> list[FrontierEntry]:
        """Return the entries for the sitemaps of a seed's site. Return none if `lease` is not for a seed."""
        context = self.context
        if not (lease.seed and context.strategy.discovers_sitemaps and (url := normalize_url(lease.request_url))):
            return []
        site, rules = get_site(url), context.robots_cache.get_cached_rules(url)
        sitemaps = list_site_sitemaps(url, rules.sitemaps if rules else ())
        external_sites = [get_site(sitemap.url) for sitemap in sitemaps if get_site(sitemap.url) != site]
        # External sitemaps may describe other sites, so the default location is tried too if there are only those.
        if len(external_sites) == len(sitemaps):
            sitemaps += list_site_sitemaps(url, ())
        if not context.options.recrawl:
            for external_site in sorted(set(external_sites)):
                context.database.run_transaction(
                    partial(
                        sites.add_sitemap_site, run_id=context.options.run_id, site=external_site, declaring_site=site
                    )
                )
        return await context.link_filter.build_list_entries(replace(lease, visited_at=None), "sitemap", sitemaps, site)


def _find_links(
    outcome: PageExtracted, predicate: Callable[[str], bool] | None, keeps_routes: bool
) -> tuple[list[LinkCandidate], set[str]]:
    """Return the links of all parts of the page that satisfy `predicate`, and the URLs of its parts."""
    links: list[LinkCandidate] = []
    part_urls = set(outcome.link_sources)
    for url, result in outcome.link_sources.items():
        links += extract_links(result, url, predicate, keeps_routes=keeps_routes)
        if len(outcome.link_sources) > 1:
            part_urls |= pagination.find_part_urls(result, url)
    return links, part_urls


async def _filter_links(links: Iterable[LinkCandidate], predicate: Callable[[str], bool]) -> list[LinkCandidate]:
    accepted_links, timer = [], TimeSlice()
    for link in links:
        if timer.has_expired:
            await timer.pause()
        if predicate(link.url):
            accepted_links.append(link)
    return accepted_links
