"""Compares the re-crawl schedule with fixed intervals, over a simulated month on 50 sites.

    python -m benchmarks.month

The clock is simulated, and the schedule is the crawler's. Each site has a home page that lists its articles. Sites
publish 1 to 30 articles a day, mostly in their local daytime. A third of the articles are edited up to three times,
typically within hours and occasionally weeks later, and one in a hundred is a live blog. The rates are assumptions,
not measurements.

The baseline has two fixed intervals, for home pages and for articles. Each is the longest interval with the same mean
detection delay as the schedule. With one interval for all URLs the baseline would need many more requests.
"""

import argparse
import math
import random
import sys
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import mean, median, quantiles

from _byline.crawler.config import SiteConfig
from _byline.crawler.policy.recrawl import DAY, HOUR, MINUTE, VisitHistory, schedule_after_visit

MONTH = 30 * DAY
SITE_COUNT = 50
TARGET_REQUEST_SHARE = 1 / 3

# (URL kind, visit history, current time, whether it changed, publication time) -> updated visit history.
Schedule = Callable[[str, VisitHistory, float, bool, float | None], VisitHistory]


@dataclass(frozen=True)
class SimulatedArticle:
    published: float
    edits: list[float]


@dataclass
class SimulationResult:
    home_page_requests: int = 0
    article_requests: int = 0
    article_delays: list[float] = field(default_factory=list)
    edit_delays: list[float] = field(default_factory=list)

    @property
    def requests(self) -> int:
        return self.home_page_requests + self.article_requests


def make_site(rng: random.Random) -> list[SimulatedArticle]:
    per_day, noon = 30 ** rng.random(), rng.uniform(0, DAY)
    articles = []
    for _ in range(round(per_day * MONTH / DAY)):
        published = rng.randrange(30) * DAY + rng.gauss(noon, 4 * HOUR) % DAY
        if rng.random() < 0.01:
            ages = [rng.uniform(0, 12 * HOUR) for _ in range(20)]
        else:
            ages = [rng.lognormvariate(math.log(3 * HOUR), 1.6) for _ in range(rng.choice([0] * 6 + [1, 2, 3]))]
        articles.append(SimulatedArticle(published, sorted(published + age for age in ages if published + age < MONTH)))
    return sorted(articles, key=lambda article: article.published)


def schedule_adaptively(
    kind: str, history: VisitHistory, now: float, changed: bool, published_at: float | None
) -> VisitHistory:
    return schedule_after_visit(kind, history, now, changed=changed, modified_at=published_at, site=_NO_BOUNDS)


_NO_BOUNDS = SiteConfig()


def make_fixed_schedule(home_page_interval: float, article_interval: float) -> Schedule:
    return lambda kind, history, now, changed, published_at: VisitHistory(
        now, None, home_page_interval if kind == "home_page" else article_interval
    )


def simulate_url(
    schedule: Schedule, kind: str, changes: list[float], start: float, published_at: float | None = None
) -> tuple[int, list[float]]:
    """Simulate visits from `start`. Return the month's request count, and the detection time of each change."""
    history, now, requests = VisitHistory(), start, 0
    detected_at: list[float] = []
    while now < MONTH or len(detected_at) < len(changes):
        requests += now < MONTH
        new_change_count = bisect_right(changes, now) - len(detected_at)
        detected_at += [now] * new_change_count
        history = schedule(kind, history, now, new_change_count > 0, published_at)
        now += history.interval or 0.0
    return requests, detected_at


def simulate_sites(sites: list[list[SimulatedArticle]], schedule: Schedule) -> SimulationResult:
    result = SimulationResult()
    for articles in sites:
        requests, discovery_times = simulate_url(
            schedule, "home_page", [article.published for article in articles], 0.0
        )
        result.home_page_requests += requests
        for article, discovered_at in zip(articles, discovery_times, strict=True):
            requests, detected_at = simulate_url(schedule, "article", article.edits, discovered_at, article.published)
            result.article_requests += requests
            result.article_delays.append(discovered_at - article.published)
            result.edit_delays += [at - edit for at, edit in zip(detected_at, article.edits, strict=True)]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    rng = random.Random(parser.parse_args().seed)
    sites = [make_site(rng) for _ in range(SITE_COUNT)]
    adaptive_result = simulate_sites(sites, schedule_adaptively)
    # The mean delay is half a fixed interval. Edits cluster, so the article interval is then refined iteratively.
    home_page_interval, article_interval = (
        2 * mean(adaptive_result.article_delays),
        2 * mean(adaptive_result.edit_delays),
    )
    for _ in range(3):
        baseline_result = simulate_sites(sites, make_fixed_schedule(home_page_interval, article_interval))
        article_interval *= mean(adaptive_result.edit_delays) / mean(baseline_result.edit_delays)
    baseline_result = simulate_sites(sites, make_fixed_schedule(home_page_interval, article_interval))
    print(
        f"{SITE_COUNT} sites, {len(adaptive_result.article_delays):,} articles, "
        f"{len(adaptive_result.edit_delays):,} edits, 30 days"
    )
    print("Minutes until found: mean, median, 95th percentile\n")
    print(f"{'':34}{'requests':>10}{'articles':>20}{'edits':>20}")
    for name, result in (
        ("byline", adaptive_result),
        (f"fixed, {home_page_interval / MINUTE:.0f} min and {article_interval / MINUTE:.0f} min", baseline_result),
    ):
        delays = (result.article_delays, result.edit_delays)
        figures = [", ".join(f"{x / MINUTE:.0f}" for x in (mean(d), median(d), quantiles(d, n=20)[-1])) for d in delays]
        print(f"{name:34}{result.requests:>10,}{figures[0]:>20}{figures[1]:>20}")
    share = adaptive_result.requests / baseline_result.requests
    print(
        f"\nbyline makes {share:.0%} of the requests (target: {TARGET_REQUEST_SHARE:.0%}), "
        f"{adaptive_result.home_page_requests:,} of them to home pages"
    )
    sys.exit(share > TARGET_REQUEST_SHARE)


if __name__ == "__main__":
    main()
