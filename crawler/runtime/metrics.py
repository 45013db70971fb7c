"""Prometheus metrics, served when BYLINE_METRICS_PORT is set."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from _byline.crawler.errors import CrawlerError
from _byline.crawler.runtime.stats import CrawlStats

if TYPE_CHECKING:
    from prometheus_client import Metric

# A reason is "[CONTEXT: ]CAUSE[: DETAILS]". Details contain URLs and hosts, each of which would be a time series.
_REASON_LABEL = re.compile(
    r"(?:(?:robots\.txt|redirect|next part): )?(?:HTTP \d{3}|(?:robots\.txt|[A-Za-z-]+)(?=[ :,]|$) ?)+"
)


def get_reason_label(reason: str) -> str:
    """Return the leading words of `reason`, without any URL, host, number or other detail."""
    match = _REASON_LABEL.match(re.sub(r"\S*://.*", "", reason))
    return match[0].strip() if match else "other"


def serve_metrics(crawler: Crawler, stats: CrawlStats) -> None:
    """Start the metrics server on a daemon thread, if a port is set. Raise CrawlerError if it cannot listen."""
    port, host = crawler.settings.get("BYLINE_METRICS_PORT"), crawler.settings["BYLINE_METRICS_HOST"]
    if not port:
        return
    from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server

    registry = CollectorRegistry()
    registry.register(_CrawlMetricsCollector(crawler, stats))
    ProcessCollector(registry=registry)
    try:
        start_http_server(int(port), host, registry)
    except (OSError, ValueError, OverflowError) as error:
        raise CrawlerError(f"Cannot serve metrics on {host}:{port} (BYLINE_METRICS_PORT): {error}") from error


class _CrawlMetricsCollector:
    def __init__(self, crawler: Crawler, stats: CrawlStats) -> None:
        self._crawler, self._stats = crawler, stats

    def collect(self) -> Iterator[Metric]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        # Copy both, because the crawl changes them on another thread.
        counts, scrapy_stats = dict(self._stats.counts), dict(self._crawler.stats.get_stats())
        for name, group, label, description in (
            ("byline_pages_stored", "stored", "outcome", "Pages stored, or found unchanged."),
            ("byline_urls_skipped", "skipped", "reason", "URLs that were out of scope or disallowed."),
            ("byline_urls_failed", "failed", "reason", "URLs that failed their last attempt."),
        ):
            family = CounterMetricFamily(name, description, labels=[label])
            counts_by_label: Counter[str] = Counter()
            for (count_group, reason), count in counts.items():
                if count_group == group:
                    counts_by_label[get_reason_label(reason)] += count
            for value, count in counts_by_label.items():
                family.add_metric([value], count)
            yield family
        responses = CounterMetricFamily("byline_responses", "HTTP responses.", labels=["status"])
        for key, count in scrapy_stats.items():
            if key.startswith("downloader/response_status_count/"):
                responses.add_metric([key.rpartition("/")[2]], count)
        yield responses
        byte_count = scrapy_stats.get("downloader/response_bytes", 0)
        yield CounterMetricFamily("byline_response_bytes", "Bytes received.", byte_count)
        yield GaugeMetricFamily("byline_urls_waiting", "Queued URLs of this run's sites.", self._stats.waiting_count)
        yield GaugeMetricFamily("byline_urls_in_flight", "Leases that this worker holds.", self._stats.lease_count)
