"""The Scrapy extension that runs the alert service during a crawl."""

from datetime import timedelta
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from _byline.crawler.alerts.service import AlertService
from _byline.crawler.runtime.context import CrawlContext, context_created
from _byline.crawler.store.db.errors import StoreError
from _byline.crawler.terminal import print_stderr

# A run that ends by itself can wait until more pages of a site show which of them are listings.
_MATCH_DELAY = timedelta(seconds=30)


class AlertsExtension:
    """Starts an `AlertService` with the run, and finishes it after the spider has closed."""

    _context: CrawlContext
    _service: AlertService | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls()
        crawler.signals.connect(extension._start_service, context_created)
        crawler.signals.connect(extension._finish_service, signals.engine_stopped)
        return extension

    def _start_service(self, context: CrawlContext) -> None:
        self._context, options = context, context.options
        delay = timedelta() if options.watch else _MATCH_DELAY
        try:
            self._service = AlertService(context.database.url, delay=delay, is_backfill=options.backfill).start()
        except StoreError as error:
            context.engine.abort_run(error)

    def _finish_service(self) -> None:
        # After an error the database may be locked or unreachable. The next run matches the queued pages.
        if self._service and not (stats := self._context.stats).error:
            try:
                self._service.finish(is_interrupted=stats.is_cancelled or self._context.options.watch)
            except StoreError as error:
                print_stderr(f"Alerts are left for the next run. {error}")
