"""Keeps the profiles of sites up to date, and extracts again the pages whose result a new profile changes.

All progress is in the state of the observation rows, so several workers can share the work, and the next command
completes the work of an interrupted one.
"""

import logging
from collections import Counter, OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from _byline.crawler.config import Config
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.dialects import lock_url
from _byline.crawler.store.learning import observations
from _byline.crawler.store.pages.captures import Capture, load_capture
from _byline.crawler.store.pages.repository import save_reextracted_page
from _byline.extract.errors import ModelError
from _byline.extract.options import Options

if TYPE_CHECKING:
    from _byline.crawler.store.review.capture_extraction import ReextractedPage

logger = logging.getLogger(__name__)

# The number of observations that a site keeps. Older pages keep their result, and a redesign displaces their evidence.
WINDOW_PAGE_COUNT = 200
# The profile is first built after these page counts, so that few pages need a second extraction.
_EARLY_UPDATE_COUNTS = (24, 80)
# A site with at least this many observations is updated only for a ratio of new ones, which bounds the cost per page.
_MIN_STABLE_COUNT, _MIN_PENDING_RATIO = 100, 0.1
_MAX_CACHED_PROFILES = 256
# Pages per transaction.
_BATCH_SIZE = 10

# A page's id, URL and fetch time, with its new result, or None if it cannot be extracted again.
type _Revision = tuple[int, str, datetime, ReextractedPage | None]


class SiteLearner:
    """Site learning for one command. The `iter_` methods yield after each short step, for event loops."""

    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config
        self._profiles: OrderedDict[str, bytes | None] = OrderedDict()
        self._page_counts: Counter[str] = Counter()
        # The number of stored pages that were changed by a second extraction.
        self.revised_count = 0

    def get_profile(self, site: str) -> bytes | None:
        """Return the serialized profile of `site`, or None. Another worker may have stored a newer one."""
        if site not in self._profiles:
            with self._database.begin_read() as connection:
                self._profiles[site] = observations.load_profile(connection, site)
            if len(self._profiles) > _MAX_CACHED_PROFILES:
                self._profiles.popitem(last=False)
        return self._profiles[site]

    def count_pages(self, sites: Iterable[str]) -> None:
        """Run `iter_page_steps` for stored pages of `sites`, which has one item per page."""
        deque(chain.from_iterable(map(self.iter_page_steps, sites)), maxlen=0)

    def settle_sites(self) -> None:
        """Run `iter_settling_steps`. Every command that stores pages ends with this."""
        deque(self.iter_settling_steps(), maxlen=0)

    def iter_page_steps(self, site: str) -> Iterator[None]:
        """Count one stored page of `site`. After certain counts, update the profile and settle the oldest pages."""
        self._page_counts[site] = count = self._page_counts[site] + 1
        if count % WINDOW_PAGE_COUNT == 0 or (count in _EARLY_UPDATE_COUNTS and self._is_incomplete(site, count)):
            self._database.run_transaction(partial(self._update_profile, site, settles_all=False))
            yield from self._iter_revision_steps(site)

    def iter_settling_steps(self) -> Iterator[None]:
        """Update the profile of each site that has enough new pages, and revise the pages that it changes."""
        self._profiles.clear()
        self._page_counts.clear()
        with self._database.begin_read() as connection:
            sites = observations.list_unsettled_sites(connection)
        for site, pending_count, total_count in sites:
            if pending_count and (total_count < _MIN_STABLE_COUNT or pending_count >= _MIN_PENDING_RATIO * total_count):
                self._database.run_transaction(partial(self._update_profile, site, settles_all=True))
            elif pending_count and not self._has_stale_pages(site):
                continue
            yield from self._iter_revision_steps(site)

    def _is_incomplete(self, site: str, page_count: int) -> bool:
        """Return True unless the profile of `site` is based on many more pages than `page_count`."""
        from _byline.extract.site.profile import deserialize_profile

        profile = self.get_profile(site)
        return not profile or deserialize_profile(profile).page_totals["site"][0] < 2 * page_count

    def _has_stale_pages(self, site: str) -> bool:
        with self._database.begin_read() as connection:
            return bool(observations.list_stale_pages(connection, site, 1))

    def _update_profile(self, site: str, connection: Connection, *, settles_all: bool) -> None:
        """Rebuild the profile of `site`, mark the pages that it changes as stale, and delete the oldest observations.

        Unless `settles_all` is true, check only the pages that leave the window.
        """
        # Imported lazily, so that a command that stores no page does not load the models.
        from _byline.extract.inference.models import get_default_models
        from _byline.extract.site.decision import decide_changes
        from _byline.extract.site.observation import deserialize_observation
        from _byline.extract.site.profile import MIN_PAGE_COUNT, build_profile, serialize_profile

        _lock_site(connection, site)
        rows = observations.lock_observations(connection, site)
        if all(row.state != "pending" for row in rows):
            # Another worker has just done this.
            return
        pages = [deserialize_observation(row.evidence.observation) for row in rows]
        has_profile, models = len(rows) >= MIN_PAGE_COUNT, get_default_models()
        profile = build_profile(zip(pages, [row.url_list for row in rows], strict=True))
        observations.save_profile(connection, site, serialize_profile(profile) if has_profile else None)
        self._profiles.pop(site, None)
        # Evidence that leaves a full window must not undo a revision that was made with a mature profile.
        settled_count = sum(row.state == "settled" for row in rows)
        checks_settled = len(rows) < WINDOW_PAGE_COUNT or settled_count < _MIN_STABLE_COUNT
        stale_ids, settled_ids, expired_ids = list[int](), list[int](), list[int]()
        for index, (row, page) in enumerate(zip(rows, pages, strict=True)):
            is_expired, is_stale = index >= WINDOW_PAGE_COUNT, row.state == "stale"
            if (settles_all or is_expired) and (row.state != "settled" or checks_settled):
                decision = decide_changes(page, profile, models).signature if has_profile else ""
                is_stale = decision != row.evidence.decision
                if is_stale or (row.state != "settled" and not is_expired):
                    (stale_ids if is_stale else settled_ids).append(row.page_id)
            if is_expired and not is_stale:
                expired_ids.append(row.page_id)
        observations.set_observation_state(connection, stale_ids, "stale")
        observations.set_observation_state(connection, settled_ids, "settled")
        observations.delete_observations(connection, expired_ids)

    def _iter_revision_steps(self, site: str) -> Iterator[None]:
        while True:
            yield
            with self._database.begin_read() as connection:
                if not (stale_pages := observations.list_stale_pages(connection, site, _BATCH_SIZE)):
                    return
                profile = observations.load_profile(connection, site)
                captures = [load_capture(connection, page_id) for page_id, _, _ in stale_pages]
            revisions = [
                (
                    page_id,
                    url,
                    fetched_at,
                    self._extract_again(capture, url, profile),
                )
                for (page_id, url, fetched_at), capture in zip(stale_pages, captures, strict=True)
            ]
            self.revised_count += self._database.run_transaction(partial(_save_revisions, site, profile, revisions))

    def _extract_again(self, capture: Capture | None, url: str, profile: bytes | None) -> ReextractedPage | None:
        from _byline.crawler.store.review.capture_extraction import reextract_capture

        if capture is None:
            return None
        capture = replace(capture, url=url, site_profile=profile)
        try:
            return reextract_capture(capture, Options(selectors=self._config.get_site_config(capture.url).selectors))
        except ModelError:
            raise
        except Exception as error:  # The page keeps its stored result, and must not abort the command.
            logger.debug("Failed to extract %s again", capture.url, exc_info=error)
            return None


def _lock_site(connection: Connection, site: str) -> None:
    lock_url(connection, f"site:{site}")


def _save_revisions(site: str, profile: bytes | None, revisions: list[_Revision], connection: Connection) -> int:
    """Store `revisions`, unless `profile` has been replaced since. Return the number of pages that changed."""
    _lock_site(connection, site)
    if observations.load_profile(connection, site) != profile:
        return 0
    changed_count = sum(
        save_reextracted_page(connection, url, result.page, fetched_at, result.profiles, result.site_evidence)
        for _, url, fetched_at, result in revisions
        if result
    )
    observations.set_observation_state(connection, [page_id for page_id, *_ in revisions], "settled")
    return changed_count
