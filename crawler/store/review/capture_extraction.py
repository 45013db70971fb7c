"""Extraction from a stored capture, without a fetch."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from _byline.crawler.store.pages.captures import Capture
from _byline.extract.content.pagination import merge_pages
from _byline.extract.options import Options
from _byline.extract.page import Page, Profile
from _byline.extract.pipeline import ExtractionResult, extract_page
from _byline.extract.site import SiteEvidence
from _byline.extract.site.revision import revise_result
from _byline.extract.stages import StagedFunction, Stages


class ReextractedPage(NamedTuple):
    """Everything that is stored about a capture after it is extracted again."""

    page: Page
    profiles: tuple[Profile, ...]
    site_evidence: SiteEvidence


@StagedFunction
def extract_first_part(capture: Capture, options: Options | None = None) -> Stages[ExtractionResult]:
    return extract_page.iter_stages(
        capture.body, capture.url, content_type=capture.content_type, hints=capture.hints, options=options
    )


def append_continuations(first_page: Page, capture: Capture, options: Options | None = None) -> Page:
    """Return `first_page` joined with the pages extracted from the continuations of `capture`."""
    continuation_pages = [
        revise_result(extract_page(body, url, content_type=content_type, options=options), capture.site_profile)[0].page
        for url, body, content_type in capture.continuations
    ]
    return (
        replace(merge_pages([first_page, *continuation_pages]), url=capture.url) if continuation_pages else first_page
    )


@StagedFunction
def extract_capture(capture: Capture, options: Options | None = None) -> Stages[Page]:
    result = yield from extract_first_part.iter_stages(capture, options)
    return append_continuations(result.page, capture, options)


@StagedFunction
def reextract_capture(
    capture: Capture, options: Options, get_page: Callable[[ExtractionResult], Page] = lambda result: result.page
) -> Stages[ReextractedPage]:
    """Extract `capture` for storage, revising the result with `capture.site_profile`. `get_page` completes it."""
    result = yield from extract_first_part.iter_stages(capture, options)
    result, site_evidence = yield from revise_result.iter_stages(result, capture.site_profile)
    return ReextractedPage(
        append_continuations(get_page(result), capture, options), result.get_profiles(), site_evidence
    )
