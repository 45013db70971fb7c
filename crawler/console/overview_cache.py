"""Cache of the overview statistics, refreshed in the background for large databases."""

import threading
import time

from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.store.reports.overview import Overview, read_overview

# Up to this page count, the queries take about as long as rendering the view, so they run in the request.
_MAX_SYNCHRONOUS_PAGE_COUNT = 5000
# Wait this multiple of a refresh's duration before the next, which limits refreshes to 5% of a CPU core.
_REFRESH_DELAY_FACTOR = 20


class OverviewCache:
    """Provides current statistics for a small database, and those of the last refresh for a large one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._overview: Overview | None = None
        self._next_refresh_time = 0.0
        self._refresh_lock = threading.Lock()

    def get_overview(self) -> Overview:
        """Return the statistics. For a large database, return cached ones and start a refresh if one is due."""
        cached = self._overview
        if cached is None or cached.totals.pages <= _MAX_SYNCHRONOUS_PAGE_COUNT:
            with self._refresh_lock:
                # Another thread may have refreshed the cache while this one waited for the lock.
                return self._overview if self._overview and self._overview is not cached else self._load_overview()
        if time.monotonic() >= self._next_refresh_time and not self._refresh_lock.locked():
            threading.Thread(target=self.refresh_overview, daemon=True).start()
        return cached

    def refresh_overview(self) -> None:
        with self._refresh_lock:
            try:
                self._load_overview()
            except StoreError:
                # The next request then queries synchronously, and reports the error if it persists.
                self._overview = None

    def _load_overview(self) -> Overview:
        start_time = time.monotonic()
        with self._database.begin_read() as connection:
            self._overview = read_overview(connection)
        self._next_refresh_time = start_time + (1 + _REFRESH_DELAY_FACTOR) * (time.monotonic() - start_time)
        return self._overview
