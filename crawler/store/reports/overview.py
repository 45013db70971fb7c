"""Database-wide statistics for the console's overview page."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, Date, func, select

from _byline.crawler.store.authors.listing import count_authors
from _byline.crawler.store.db.dialects import get_current_time
from _byline.crawler.store.frontier.queue import DISALLOWED_REASON
from _byline.crawler.store.reports import health
from _byline.crawler.store.reports.counts import PageTotals, get_site_totals
from _byline.crawler.store.reports.health import SiteHealth, UrlProblem
from _byline.crawler.store.tables.counts import day_counts
from _byline.crawler.store.tables.pages import pages
from _byline.crawler.store.topics import definition

_MAX_NEXT_VISITS = 8
_MAX_TOPIC_TERMS = 30
# Longer than the three attempts of one URL, so that a single broken link does not mark a site as failing.
_FAILURE_GRACE_PERIOD = timedelta(minutes=1)
_MIN_CONSECUTIVE_FAILURES = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteOverview:
    totals: PageTotals
    health: SiteHealth
    problems: list[UrlProblem]

    @property
    def is_failing(self) -> bool:
        """True if the site has only returned errors: overall, for several URLs in a row, or for a grace period."""
        last_error_at, last_success_at = self.health.last_error_at, self.health.last_success
        return last_error_at is not None and (
            not self.totals.pages
            or last_success_at is None
            or self.health.consecutive_failures >= _MIN_CONSECUTIVE_FAILURES
            or last_error_at - last_success_at > _FAILURE_GRACE_PERIOD
        )

    @property
    def is_disallowed(self) -> bool:
        """True if robots.txt disallows the site's seeds and nothing else has failed."""
        return bool(self.problems) and all(problem.reason == DISALLOWED_REASON for problem in self.problems)


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicOverview:
    summary: definition.TopicSummary
    harvest_curve: list[tuple[int, int]]
    categories: list[tuple[str, int]]
    terms: dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    computed_at: datetime
    totals: PageTotals
    authors: int
    waiting: int
    stored_by_day: dict[date, int]
    published_by_day: dict[date, int]
    # Failing sites first, then by descending page count.
    sites: list[SiteOverview]
    next_visits: list[health.NextVisit]
    topic: TopicOverview | None


def read_overview(connection: Connection) -> Overview:
    """Return the overview statistics. Some queries count rows, so the cost grows with the database size."""
    current_time = get_current_time(connection)
    sites = _read_site_overviews(connection)
    stored_query = select(day_counts.c.day, func.sum(day_counts.c.pages)).group_by(day_counts.c.day)
    day = func.date(pages.c.published_utc, type_=Date)
    published_query = select(day, func.count()).where(pages.c.kind == "article", pages.c.published_utc <= current_time)
    return Overview(
        computed_at=current_time,
        totals=PageTotals(*map(sum, zip(*(site.totals for site in sites), strict=True))),
        authors=count_authors(connection),
        waiting=health.get_queue_size(connection),
        stored_by_day={day: int(count) for day, count in connection.execute(stored_query) if count},
        published_by_day=dict(connection.execute(published_query.group_by(day)).all()),
        sites=sites,
        next_visits=health.list_next_visits(connection, _MAX_NEXT_VISITS),
        topic=_read_topic_overview(connection),
    )


def _read_site_overviews(connection: Connection) -> list[SiteOverview]:
    totals = get_site_totals(connection)
    health_by_site = {site_health.site: site_health for site_health in health.get_site_health(connection)}
    problems_by_site = defaultdict(list)
    for problem in health.list_problems(connection, states=("failed", "retry", "trap")) + health.list_disallowed_seeds(
        connection
    ):
        problems_by_site[problem.site].append(problem)
    sites = [
        SiteOverview(
            totals=totals.get(site, PageTotals()),
            health=health_by_site.get(site) or SiteHealth(site=site),
            problems=problems_by_site[site],
        )
        for site in totals.keys() | health_by_site.keys() | problems_by_site.keys()
    ]
    return sorted(
        sites, key=lambda site: (not (site.is_failing or site.is_disallowed), -site.totals.pages, site.health.site)
    )


def _read_topic_overview(connection: Connection) -> TopicOverview | None:
    summary = definition.get_topic_summary(connection)
    if summary is None:
        return None
    return TopicOverview(
        summary=summary,
        harvest_curve=definition.get_harvest_curve(connection),
        categories=definition.get_category_counts(connection),
        terms=definition.load_lexicon(connection, _MAX_TOPIC_TERMS),
    )
