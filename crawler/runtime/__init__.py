"""One crawl run inside Scrapy.

Each step returns a value to the next:

1. `lease_scheduler` acquires a `Lease` from the frontier.
2. `requests` builds the `Request` for the lease.
3. `crawler.downloader` downloads it.
4. `responses` classifies the response or the exception as one of the types in `outcomes`.
5. `crawler.pipelines.extraction` extracts the `Page`.
6. `crawler.pipelines.links` adds the frontier entries.
7. `crawler.pipelines.storage` passes the outcome to `recording.recorder`, which completes the lease in one
   transaction. A page's row is written by `recording.page_writer`, through `crawler.store.pages.repository.save_page`.
"""
