"""Import of saved pages into the database, with the same storage rules as a crawl."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from pathlib import Path

from sqlalchemy import Connection

from _byline.crawler.bulk.extraction import ExtractedPage, extract_pages, load_content, to_extracted_page
from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.bulk.selection import PageSelection
from _byline.crawler.config import load_config
from _byline.crawler.policy.robots import parse_robots_directives
from _byline.crawler.protocol.truncation import TruncatedBodyError, is_truncated_html
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.learning.learner import SiteLearner
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.imports import was_imported
from _byline.crawler.store.pages.repository import SaveOutcome, save_page
from _byline.crawler.store.pages.truncation import is_truncated_copy
from _byline.crawler.urls import get_site, normalize_route_url, normalize_url
from _byline.extract import Options

# Pages per transaction. A crawl on the same SQLite file waits about 0.1 s for the write lock.
_BATCH_SIZE = 50
_LOCAL_SITE = "local"


class PageImporter:
    """One run of `byline import`."""

    def __init__(self, database: Database, selection: PageSelection | None = None) -> None:
        self._database = database
        self.site_learner = SiteLearner(database, load_config())
        self._selection = selection
        with database.begin_read() as connection:
            self._started_at = get_current_time(connection)
        # The number of captures skipped because an earlier run stored them.
        self.skipped_count = 0

    def import_pages(
        self, items: Iterable[SavedPage | InputFailure], *, jobs: int | None = 1, scheduler: str | None = None
    ) -> Iterator[SaveOutcome | InputFailure]:
        """Extract and store `items`. Yield the outcome or InputFailure of each after its batch is committed."""
        # Buffer the content in this process, so that the workers do not have to return it.
        buffered_items, worker_items = tee(self._skip_stored_items(map(self._prepare_item, items)))
        results = zip(
            extract_pages(
                worker_items, to_extracted_page, Options(), selection=self._selection, jobs=jobs, scheduler=scheduler
            ),
            buffered_items,
            strict=True,
        )
        selected_results = ((result, item) for result, item in results if result is not None)
        while batch := list(islice(selected_results, _BATCH_SIZE)):
            yield from self._database.run_transaction(partial(_save_batch, batch))
            self.site_learner.count_pages(
                _get_page_site(saved_page.url, result.page.canonical_url)
                for result, saved_page in batch
                if isinstance(result, ExtractedPage) and isinstance(saved_page, SavedPage)
            )
        self.site_learner.settle_sites()

    def _prepare_item(self, item: SavedPage | InputFailure) -> SavedPage | InputFailure:
        """Return `item` with its content loaded, its URL normalized and its capture time set."""
        item = load_content(item)
        if isinstance(item, InputFailure):
            return item
        if item.url:
            key = item.url if item.url.startswith("file:") else normalize_route_url(item.url)
        else:
            # Do not use the canonical URL: some sites declare the same one for different articles.
            key = Path(item.file).resolve().as_uri() if item.file else None
        if key is None:
            return InputFailure(
                item.display_name, "has an invalid URL" if item.url else "has no URL; specify one with --url"
            )
        fetched_at = item.get_capture_time()
        # Discard a future capture time, which would take precedence over every crawl before that time.
        fetched_at = fetched_at if fetched_at and fetched_at <= self._started_at else None
        # The site of a local file depends on its canonical URL, so its profile is applied after the extraction.
        site_profile = None if key.startswith("file:") else self.site_learner.get_profile(get_site(key))
        return replace(item, url=key, fetched_at=fetched_at, site_profile=site_profile)

    def _skip_stored_items(self, items: Iterator[SavedPage | InputFailure]) -> Iterator[SavedPage | InputFailure]:
        while batch := list(islice(items, _BATCH_SIZE)):
            with self._database.begin_read() as connection:
                new_items = [item for item in batch if not self._is_stored(connection, item)]
            self.skipped_count += len(batch) - len(new_items)
            yield from new_items

    def _is_stored(self, connection: Connection, item: SavedPage | InputFailure) -> bool:
        if isinstance(item, InputFailure) or not item.url or not item.fetched_at:
            return False
        return was_imported(connection, item.url, item.fetched_at, self._started_at)


def _get_page_site(url: str | None, canonical_url: str | None) -> str:
    site_url = normalize_url(url or "") or normalize_url(canonical_url or "")
    return get_site(site_url) if site_url else _LOCAL_SITE


def _save_batch(
    batch: list[tuple[ExtractedPage | InputFailure, SavedPage | InputFailure]], connection: Connection
) -> list[SaveOutcome | InputFailure]:
    return [
        extracted_page
        if isinstance(extracted_page, InputFailure)
        else _save_extracted_page(connection, extracted_page, saved_page)
        for extracted_page, saved_page in batch
    ]


def _save_extracted_page(
    connection: Connection, extracted_page: ExtractedPage, saved_page: SavedPage | InputFailure
) -> SaveOutcome | InputFailure:
    assert isinstance(saved_page, SavedPage) and saved_page.url
    body = saved_page.read_body()
    if is_truncated_html(body) and is_truncated_copy(connection, saved_page.url, body, extracted_page.page):
        return InputFailure(saved_page.display_name, str(TruncatedBodyError()))
    robots = parse_robots_directives([*extracted_page.robots_directives, saved_page.headers.get("x-robots-tag", "")])
    capture = Capture(
        url=saved_page.url,
        site=_get_page_site(saved_page.url, extracted_page.page.canonical_url),
        body=body,
        content_type=saved_page.content_type,
        fetched_at=saved_page.fetched_at,
        headers=saved_page.headers,
        noindex="noindex" in robots,
        noarchive="noarchive" in robots,
        file=saved_page.file,
        site_evidence=extracted_page.site_evidence,
        profiles=extracted_page.profiles,
    )
    return save_page(connection, extracted_page.page, capture).outcome
