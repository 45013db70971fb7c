"""Ordered extraction of a stream of saved pages. A failure on one page does not stop the run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.bulk.parallel import map_in_order
from _byline.crawler.policy.rights import apply_opt_outs
from _byline.extract import ExtractionError, ModelError, Options, Page
from _byline.extract.errors import LanguageMismatchError
from _byline.extract.page import Profile
from _byline.extract.site import SiteEvidence
from _byline.extract.stages import Stages

if TYPE_CHECKING:
    from _byline.crawler.bulk.selection import PageSelection
    from _byline.extract.pipeline import ExtractionResult


class ExtractedPage(NamedTuple):
    """The parts of an extraction result that are needed to store the page."""

    page: Page
    robots_directives: tuple[str, ...]
    profiles: tuple[Profile, ...]
    site_evidence: SiteEvidence


def to_extracted_page(saved_page: SavedPage, extraction_result: ExtractionResult) -> ExtractedPage:
    from _byline.extract.site.revision import revise_result

    result, site_evidence = revise_result(extraction_result, saved_page.site_profile)
    return ExtractedPage(result.page, result.robots_directives, result.get_profiles(), site_evidence)


def extract_pages[R](
    items: Iterable[SavedPage | InputFailure],
    convert_result: Callable[[SavedPage, ExtractionResult], R],
    options: Options,
    *,
    selection: PageSelection | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Iterator[R | InputFailure | None]:
    """Extract each of `items` and yield `convert_result(saved_page, extraction_result)` or an InputFailure, in order.

    Yield None for a page that `selection` rejects. `convert_result` runs in the worker, so only its return value is
    serialized.
    """
    if scheduler:
        # Cluster workers may not have access to local files.
        items = map(load_content, items)
    return map_in_order(
        partial(_extract_saved_page, convert_result, options, selection),
        items,
        jobs=jobs,
        scheduler=scheduler,
        get_size=_get_size,
    )


def load_content(item: SavedPage | InputFailure) -> SavedPage | InputFailure:
    """Return `item` with its content in memory, or an InputFailure if its file cannot be read."""
    if isinstance(item, InputFailure):
        return item
    try:
        return replace(item, content=item.read_body())
    except OSError as error:
        return InputFailure(item.display_name, error.strerror or str(error))


def _get_size(item: SavedPage | InputFailure) -> int:
    """Return the size of the content of `item` in bytes, or 0 if it is unreadable."""
    if isinstance(item, InputFailure):
        return 0
    try:
        return len(item.content) if isinstance(item.content, bytes) else item.content.stat().st_size
    except OSError:
        return 0


def _extract_saved_page[R](
    convert_result: Callable[[SavedPage, ExtractionResult], R],
    options: Options,
    selection: PageSelection | None,
    item: SavedPage | InputFailure,
) -> Stages[R | InputFailure | None]:
    # Imported lazily, so that a parent process that only dispatches batches does not load the models.
    from _byline.extract.pipeline import extract_page

    item = load_content(item)
    if isinstance(item, InputFailure):
        return item
    if item.selectors:
        options = replace(options, selectors=item.selectors)
    languages = selection.page_filter.languages if selection and "language" not in options.selectors else ()
    try:
        result = yield from extract_page.iter_stages(
            item.read_body(), item.url, content_type=item.content_type, options=options, languages=languages
        )
        yield
        page = apply_opt_outs(result, item.headers, item.site_rights)
        if selection and not selection.accepts_page(page, item):
            return None
        return convert_result(item, replace(result, page=page))
    except LanguageMismatchError:
        return None
    except ModelError:
        raise
    except ExtractionError as error:
        return InputFailure(item.display_name, str(error))
    except Exception as error:  # A bug triggered by one page must not abort the run.
        return InputFailure(item.display_name, f"extraction failed: {error!r}")
