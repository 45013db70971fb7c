"""Step 7 of a request's path: record the outcome, and pass stored pages on to later pipelines and feed exports."""

from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any

from scrapy.exceptions import DropItem

from _byline.crawler.pipelines.base import ContextPipeline
from _byline.crawler.runtime.monitor import run_learning_steps
from _byline.crawler.runtime.offloading import TimeSlice
from _byline.crawler.runtime.outcomes import Cancelled, Outcome, PageExtracted
from _byline.crawler.runtime.recording.content import record_entries
from _byline.crawler.runtime.recording.lease_completion import LeaseLostError
from _byline.crawler.runtime.recording.recorder import record_outcome

# Enqueueing this many takes about 20 ms.
_MAX_ENTRIES_PER_TRANSACTION = 1000


class StoragePipeline(ContextPipeline):
    """Records every outcome. A stored page continues as a dict, and all other outcomes are dropped."""

    async def process_item(self, item: Outcome) -> dict[str, Any]:
        context = self.context
        page_item = None
        try:
            if len(item.entries) > _MAX_ENTRIES_PER_TRANSACTION:
                item = await self._record_surplus_entries(item)
            if isinstance(item, PageExtracted) and context.strategy.batches_commits:
                page_item = await context.commit_batcher.submit_write(partial(self._record_batched_page, item))
            else:
                page_item = self._record_outcome(item)
        except Exception as error:
            self._record_error(item, error)
        finally:
            context.release_lease(item.lease)
        if page_item is None:
            raise DropItem(f"No page stored for {item.lease.url}")
        if isinstance(item, PageExtracted):
            await run_learning_steps(context, context.site_learner.iter_page_steps(item.capture.site))
        return page_item

    async def _record_surplus_entries(self, outcome: Outcome) -> Outcome:
        """Enqueue most entries of `outcome` in short transactions, and return it with the remaining ones.

        If the run ends before the lease is completed, the URL is fetched again, so no entry is lost.
        """
        has_new_urls, timer = False, TimeSlice()
        for entries in batched(
            outcome.entries[_MAX_ENTRIES_PER_TRANSACTION:], _MAX_ENTRIES_PER_TRANSACTION, strict=False
        ):
            if self.context.engine.is_closing:
                return Cancelled(lease=outcome.lease)
            has_new_urls |= record_entries(self.context.lease_completer, entries)
            if timer.has_expired:
                await timer.pause()
        return replace(outcome, entries=outcome.entries[:_MAX_ENTRIES_PER_TRANSACTION], has_new_urls=has_new_urls)

    def _record_batched_page(self, outcome: PageExtracted) -> dict[str, Any] | None:
        """Record a page that waited for its batch.

        The pages before it in the batch can make it a duplicate, or show that its links are not traps, so both
        checks are repeated.
        """
        rejection = self.context.page_filter.get_rejection_outcome(outcome, outcome.page, outcome.first_part_url)
        self.context.link_filter.revalidate_traps(outcome.entries)
        return self._record_outcome(rejection or outcome)

    def _record_outcome(self, outcome: Outcome) -> dict[str, Any] | None:
        try:
            return record_outcome(self.context.lease_completer, outcome)
        except LeaseLostError:
            self.context.stats.increment_count("skipped", "lease acquired by another worker")
            return None

    def _record_error(self, outcome: Outcome, error: Exception) -> None:
        """Complete the lease as failed, because recording `outcome` raised `error`."""
        try:
            self._record_outcome(self.context.handle_lease_error(outcome.lease, error))
        except Exception as recording_error:
            # The lease cannot be completed, so the run would wait for it forever.
            if not self.context.scheduler.handle_database_outage(recording_error):
                self.context.engine.abort_run(recording_error)
