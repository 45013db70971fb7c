"""The page filter shared by exports, search, author lists and the console."""

import operator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import ColumnElement, Connection, Text, and_, case, cast, func, or_, select

from _byline.crawler.store.db.dialects import is_postgres, list_distinct_values
from _byline.crawler.store.duplicates.origins import build_origin_order
from _byline.crawler.store.pages.lookup import find_authors, select_authors_by_substring
from _byline.crawler.store.tables.authors import page_authors
from _byline.crawler.store.tables.counts import site_counts
from _byline.crawler.store.tables.pages import pages
from _byline.crawler.store.tables.topic import topic_pages

_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class PageFilter:
    """Criteria that select pages. The default matches all pages."""

    # A word without a dot that is not a stored site is matched as a substring.
    sites: tuple[str, ...] = ()
    # Matched as an author id or a complete spelling first, then as a substring.
    author: str | None = None
    # A date is compared with the day that lists show, and a datetime with `pages.dated`. `until` is exclusive.
    since: date | None = None
    until: date | None = None
    languages: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    # Lowercase substrings of the licence URL. An empty one matches any licence.
    licenses: tuple[str, ...] = ()
    excluded_opt_outs: tuple[str, ...] = ()
    category: str | None = None
    on_topic: bool | None = None
    query: str | None = None
    changed_since: datetime | None = None
    # Select one page per near-duplicate group.
    unique: bool = False
    reviewed: bool | None = None

    def build_conditions(self, connection: Connection) -> list[ColumnElement[bool]]:
        """Return the WHERE conditions on `pages`."""
        conditions: list[ColumnElement[bool]] = [
            column.in_(values)
            for column, values in (
                (pages.c.site, resolve_sites(connection, self.sites)),
                (pages.c.language, self.languages),
                (pages.c.kind, self.kinds),
            )
            if values
        ]
        if self.licenses:
            conditions.append(or_(*(pages.c.license.icontains(part, autoescape=True) for part in self.licenses)))
        conditions += [~cast(pages.c.opt_out, Text).contains(f'"{name}"') for name in self.excluded_opt_outs]
        if self.author:
            conditions.append(
                pages.c.id.in_(select(page_authors.c.page_id).where(build_author_condition(connection, self.author)))
            )
        if self.since:
            conditions.append(_build_date_condition(self.since, is_lower_bound=True))
        if self.until:
            conditions.append(_build_date_condition(self.until, is_lower_bound=False))
        if self.reviewed is not None:
            conditions.append(pages.c.reviewed == self.reviewed)
        topic_row = select(topic_pages.c.url).where(topic_pages.c.url == pages.c.url).correlate(pages)
        if self.category:
            # Compare with the stored spelling, so that the planner can use its statistics. SQLite's lower() handles
            # only ASCII.
            stored_categories = list_distinct_values(connection, topic_pages.c.category)
            categories = [name for name in stored_categories if name.casefold() == self.category.casefold()]
            conditions.append(topic_row.where(topic_pages.c.category.in_(categories)).exists())
        if self.on_topic is not None:
            conditions.append(topic_row.where(topic_pages.c.on_topic == self.on_topic).exists())
        if self.query:
            from _byline.crawler.store.search.conditions import build_query_condition

            conditions.append(build_query_condition(connection, self.query))
        if self.unique:
            conditions.append(_build_unique_condition(connection, conditions))
        # Applied after `unique`, so that an incremental export does not repeat an article that another site
        # republishes.
        if self.changed_since:
            conditions.append(pages.c.changed_at > self.changed_since)
        return conditions


def resolve_sites(connection: Connection, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return `names`, with the stored sites that contain each name that is only a word, such as "guardian"."""
    sites = list(names)
    for word in (name for name in names if "." not in name and ":" not in name):
        matches = connection.scalars(
            select(site_counts.c.site).where(site_counts.c.site.contains(word, autoescape=True))
        ).all()
        if word not in matches:
            sites += matches
    return tuple(sites)


def build_author_condition(connection: Connection, name: str) -> ColumnElement[bool]:
    """Return the condition on `page_authors` for the authors with the id or spelling `name`, or else containing it."""
    return page_authors.c.author_id.in_(find_authors(connection, name) or select_authors_by_substring(name))


def _build_date_condition(bound: date, *, is_lower_bound: bool) -> ColumnElement[bool]:
    """Return the condition that a page is dated on or after `bound` if `is_lower_bound`, and otherwise before it."""
    compare = operator.ge if is_lower_bound else operator.lt
    if isinstance(bound, datetime):
        return compare(pages.c.dated, bound)  # type: ignore[no-any-return]
    day = min(max(bound, date.min + _DAY), date.max - _DAY)
    midnight, margin = datetime.combine(day, time(), UTC), _DAY if is_lower_bound else -_DAY
    has_time = pages.c.published_utc.is_not(None) & (func.length(pages.c.published) > len("YYYY-MM-DD"))
    is_listed_day = case(
        (has_time, compare(func.substr(pages.c.published, 1, len("YYYY-MM-DD")), day.isoformat())),
        else_=compare(pages.c.dated, midnight),
    )
    # The publisher's day is within a day of UTC, so the index on `dated` decides for all other pages.
    return and_(
        compare(pages.c.dated, midnight - margin), or_(compare(pages.c.dated, midnight + margin), is_listed_day)
    )


def _build_unique_condition(connection: Connection, conditions: list[ColumnElement[bool]]) -> ColumnElement[bool]:
    """Return a condition that keeps, of the matches in each duplicate group, the one closest to the original."""
    group_id = func.coalesce(pages.c.duplicate_of, pages.c.id)
    member = pages.alias()
    is_grouped = or_(
        pages.c.duplicate_of.is_not(None),
        pages.c.id.in_(select(member.c.duplicate_of).where(member.c.duplicate_of.is_not(None))),
    )
    rank = func.row_number().over(partition_by=group_id, order_by=build_origin_order(connection)).label("rank")
    ranked = select(pages.c.id, rank).where(is_grouped, *conditions).correlate(None).subquery()
    if is_postgres(connection):
        # In PostgreSQL, NOT IN is quadratic once the list exceeds memory. In SQLite, NOT EXISTS is the slow form.
        return ~select(ranked.c.id).where(ranked.c.rank > 1, ranked.c.id == pages.c.id).correlate(pages).exists()
    return pages.c.id.not_in(select(ranked.c.id).where(ranked.c.rank > 1))


ALL_PAGES = PageFilter()
