"""Identification of the original among the copies of an article, and within a group of near-duplicates."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, Connection, Row, case, func, literal, select, union_all, update

from _byline.crawler.store.db.dialects import is_postgres, lock_url
from _byline.crawler.store.duplicates.url_variants import get_url_keys, is_variant_url
from _byline.crawler.store.tables.authors import page_authors
from _byline.crawler.store.tables.base import IdType
from _byline.crawler.store.tables.pages import pages
from _byline.crawler.urls import get_site, normalize_url

# Values of `pages.canonical_rank`: another site's canonical link points to the page, none does, or its own points to
# another site.
_CANONICAL_TARGET, _NO_CANONICAL_EVIDENCE, _SYNDICATED_COPY = -1, 0, 1
# Bounds the cost of storing a member of a very large group.
_MAX_COMPARED_MEMBERS = 200
_DAY_COUNT_BY_DATE_LENGTH = {len("2027-01-04"): 1, len("2027-01"): 31, len("2027"): 366}


def select_group_member_ids(group_id: int, limit: int) -> CompoundSelect[int]:
    """Return a query for the id of the first page of the duplicate group `group_id`, and of its `limit` newest."""
    members = select(pages.c.id).where(pages.c.duplicate_of == group_id).order_by(pages.c.id.desc()).limit(limit)
    return union_all(select(literal(group_id, IdType)), select(members.subquery()))


def build_origin_order(connection: Connection) -> tuple[ColumnElement[Any], ...]:
    """Return the ORDER BY terms that put the original of a duplicate group first.

    Canonical links decide, then the earliest publication. A date without a time counts as the end of its period.
    """
    published_utc = pages.c.published_utc
    end_by_length = {
        length: published_utc + literal(timedelta(days=day_count))
        if is_postgres(connection)
        else func.datetime(published_utc, f"+{day_count} days")
        for length, day_count in _DAY_COUNT_BY_DATE_LENGTH.items()
    }
    published_by = case(end_by_length, value=func.length(pages.c.published), else_=published_utc)
    return (
        pages.c.canonical_rank.asc(),
        pages.c.copy_of.is_not(None),
        published_by.asc().nulls_last(),
        pages.c.first_fetched_at.asc(),
        pages.c.id.asc(),
    )


def update_origins(connection: Connection, group_id: int) -> None:
    """Recompute `copy_of` and `canonical_rank` for the pages of the duplicate group `group_id`."""
    columns = pages.c["id", "url", "site", "canonical_url", "published_utc", "copy_of", "canonical_rank"]
    is_member = pages.c.id.in_(select_group_member_ids(group_id, _MAX_COMPARED_MEMBERS))
    members = connection.execute(select(*columns).where(is_member)).all()
    copies_by_article = defaultdict(list)
    for member in members:
        copies_by_article[member.copy_of or member.id].append(member)
    for article_id, copies in copies_by_article.items():
        if any(copy.copy_of for copy in copies):
            _update_article_original(connection, article_id, copies)
    _update_canonical_ranks(connection, members)


def _update_article_original(connection: Connection, article_id: int, copies: Sequence[Row[Any]]) -> None:
    """Make the best of `copies`, the pages of one article on one site, the page that the others refer to."""
    canonical_urls = {copy.canonical_url for copy in copies}

    def get_rank(copy: Row[Any]) -> tuple[object, ...]:
        published = copy.published_utc.timestamp() if copy.published_utc else float("inf")
        return is_variant_url(copy.url), copy.url not in canonical_urls, published, len(copy.url), copy.id

    original_id = min(copies, key=get_rank).id
    if original_id == article_id:
        return
    is_copy = (pages.c.id == article_id) | (pages.c.copy_of == article_id)
    for url in connection.scalars(select(pages.c.url).where(is_copy).order_by(pages.c.id)).all():
        lock_url(connection, url)
    connection.execute(update(pages).where(is_copy).values(copy_of=func.nullif(original_id, pages.c.id)))
    connection.execute(
        update(page_authors).where(page_authors.c.article_id == article_id).values(article_id=original_id)
    )


def _update_canonical_ranks(connection: Connection, members: Sequence[Row[Any]]) -> None:
    syndicated = [member for member in members if _has_external_canonical(member)]
    target_keys = {key for member in syndicated for key in get_url_keys(member.canonical_url, None)}
    syndicated_ids = {member.id for member in syndicated}
    for member in members:
        rank = _NO_CANONICAL_EVIDENCE
        if member.id in syndicated_ids:
            rank = _SYNDICATED_COPY
        elif target_keys and not target_keys.isdisjoint(get_url_keys(member.url, None)):
            rank = _CANONICAL_TARGET
        if rank != member.canonical_rank:
            connection.execute(update(pages).where(pages.c.id == member.id).values(canonical_rank=rank))


def _has_external_canonical(member: Row[Any]) -> bool:
    canonical_url = member.canonical_url not in (None, member.url) and normalize_url(member.canonical_url)
    return bool(canonical_url and get_site(canonical_url) != member.site)
