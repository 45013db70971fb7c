"""Step 5 of a request's path: extract the page, and download the later parts of a paginated article."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scrapy.http import Response

from _byline.crawler.discovery import pagination
from _byline.crawler.downloader.headers import get_all_headers, get_header
from _byline.crawler.downloader.subrequests import download_subrequest
from _byline.crawler.pipelines.base import ContextPipeline
from _byline.crawler.policy.rights import apply_opt_outs
from _byline.crawler.policy.robots import parse_robots_directives
from _byline.crawler.policy.throttle import MAX_ATTEMPTS, FetchFailure
from _byline.crawler.runtime.offloading import estimate_cost
from _byline.crawler.runtime.outcomes import Cancelled, Failed, Outcome, PageExtracted, PageFetched
from _byline.crawler.runtime.responses import get_download_failure, get_status_failure
from _byline.crawler.store.frontier.leases import Lease
from _byline.crawler.store.pages.captures import Capture, CapturePart, deserialize_hints
from _byline.crawler.urls import get_host, get_site
from _byline.extract.content.pagination import merge_pages
from _byline.extract.options import Hints, Options
from _byline.extract.pipeline import ExtractionResult, extract_page
from _byline.extract.site import SiteEvidence
from _byline.extract.site.revision import revise_result
from _byline.extract.stages import Stages, run_batch


class _ExtractedPart(NamedTuple):
    """One response of an article, with the URLs of the article's first and next part if it is paginated."""

    part: CapturePart
    result: ExtractionResult
    first_part_url: str | None
    next_part_url: str | None
    site_evidence: SiteEvidence


def _extract_part(
    part: CapturePart, part_number: int, hints: Hints | None, options: Options, site_profile: bytes | None
) -> Stages[_ExtractedPart]:
    url, body, content_type = part
    result = yield from extract_page.iter_stages(body, url, content_type=content_type, hints=hints, options=options)
    result, site_evidence = yield from revise_result.iter_stages(result, site_profile)
    yield
    result.get_links()
    yield
    first_part_url = pagination.find_first_part_url(result, url) if part_number == 1 else None
    return _ExtractedPart(
        part, result, first_part_url, pagination.find_next_part_url(result, url, part_number), site_evidence
    )


class PageExtractionPipeline(ContextPipeline):
    """Turns a `PageFetched` into a `PageExtracted`. Other outcomes pass through."""

    async def process_item(self, item: Outcome) -> Outcome:
        if not isinstance(item, PageFetched):
            return item
        try:
            return await self._extract_page(item)
        except Exception as error:
            return self.context.handle_lease_error(item.lease, error)

    async def _extract_page(self, outcome: PageFetched) -> Outcome:
        url, response, page_filter = outcome.url, outcome.response, self.context.page_filter
        options = Options(selectors=self.context.config.get_site_config(url).selectors)
        content_type, hints = get_header(response, "Content-Type"), deserialize_hints(outcome.lease.hints)
        extracted = await self._run_extraction(
            outcome.lease, CapturePart(url, response.body, content_type), 1, hints, options
        )
        result, first_part_url = extracted.result, extracted.first_part_url
        header_values = [value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")]
        directives = parse_robots_directives(
            [*result.robots_directives, *header_values], self.context.robots_cache.product_tokens
        )
        headers, rules = get_all_headers(response), self.context.robots_cache.get_cached_rules(url)
        page = apply_opt_outs(
            result, headers, rules.site_rights if rules else None, self.context.robots_cache.product_tokens
        )
        if rejection := page_filter.get_rejection_outcome(outcome, page, first_part_url):
            return rejection
        can_follow = "nofollow" not in directives
        continuations = await self._fetch_continuations(outcome, extracted, options) if can_follow else []
        if isinstance(continuations, Outcome):
            return continuations
        results = {item.part.url: item.result for item in (extracted, *continuations)}
        page = merge_pages([page, *(item.result.page for item in continuations)]) if continuations else page
        # The merged article can be a duplicate although its first part is not.
        if continuations and (rejection := page_filter.get_rejection_outcome(outcome, page, first_part_url)):
            return rejection
        return PageExtracted(
            lease=outcome.lease,
            url=url,
            response=response,
            validators=outcome.validators,
            page=page,
            capture=Capture(
                url=url,
                site=get_site(url),
                body=response.body,
                content_type=content_type,
                headers=headers,
                hints=hints,
                continuations=tuple(item.part for item in continuations),
                noindex="noindex" in directives,
                noarchive="noarchive" in directives,
                site_evidence=extracted.site_evidence,
                profiles=result.get_profiles(),
            ),
            first_part_url=first_part_url,
            link_sources=results if can_follow else {},
        )

    async def _run_extraction(
        self, lease: Lease, part: CapturePart, part_number: int, hints: Hints | None, options: Options
    ) -> _ExtractedPart:
        """Extract `part` on a thread if it is expensive, otherwise in a batch with other pages."""
        context = self.context
        stages = _extract_part(part, part_number, hints, options, context.site_learner.get_profile(get_site(part.url)))
        if context.offloader.is_offloaded(lease):
            return await context.offloader.run_function(lease, lambda: run_batch([stages])[0])
        return await context.extraction_batcher.submit_stages(stages, estimate_cost(part.body))

    async def _fetch_continuations(
        self, outcome: PageFetched, first_part: _ExtractedPart, options: Options
    ) -> list[_ExtractedPart] | Failed | Cancelled:
        """Return the later parts of the article, or the lease's outcome if the whole article must be retried."""
        parts = [first_part]
        while url := parts[-1].next_part_url:
            if any(url == extracted.part.url for extracted in parts) or not self._can_fetch_part(outcome.url, url):
                break
            response = await self._download_part(outcome.url, url)
            if isinstance(response, FetchFailure):
                return self._get_retry_outcome(outcome.lease, response) or parts[1:]
            await self.context.offloader.admit_response(outcome.lease, response.body)
            part = CapturePart(url, response.body, get_header(response, "Content-Type"))
            extracted = await self._run_extraction(outcome.lease, part, len(parts) + 1, None, options)
            if not pagination.is_same_article(first_part.result.page, extracted.result.page):
                break
            parts.append(extracted)
        return parts[1:]

    async def _download_part(self, article_url: str, url: str) -> Response | FetchFailure:
        try:
            response = await download_subrequest(self.crawler, url, partial(self._can_fetch_part, article_url))
        except Exception as error:
            return get_download_failure(error)
        return response if response.status == 200 else get_status_failure(response)

    def _can_fetch_part(self, article_url: str, url: str) -> bool:
        """Return True if robots.txt allows `url` and it is on the host of `article_url`, whose lease it uses."""
        if get_host(url) != get_host(article_url):
            return False
        rules = self.context.robots_cache.get_cached_rules(url)
        return rules.can_fetch(url) if rules else not self.crawler.settings.getbool("ROBOTSTXT_OBEY")

    def _get_retry_outcome(self, lease: Lease, failure: FetchFailure) -> Failed | Cancelled | None:
        """Return the outcome of `lease` after a part failed, or None if the parts so far are to be stored."""
        if self.context.engine.is_closing:
            return Cancelled(lease=lease)
        # An incomplete article is stored on the last attempt, but a transient failure never replaces a stored one.
        if failure.is_transient and (lease.visited_at is not None or lease.attempts + 1 < MAX_ATTEMPTS):
            return Failed(lease=lease, failure=replace(failure, reason=f"next part: {failure.reason}", is_gone=False))
        return None
