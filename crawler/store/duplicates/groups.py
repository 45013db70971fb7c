"""Incremental grouping of near-duplicates, such as one agency article on many sites."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, text, update

from _byline.crawler.store.db.dialects import is_postgres
from _byline.crawler.store.duplicates.minhash import estimate_containment, estimate_similarity, get_band_hashes
from _byline.crawler.store.duplicates.url_variants import get_url_keys, is_variant_url
from _byline.crawler.store.tables.pages import duplicate_bands, pages

# An article shortened by a third and given a new lead scores above this. Unrelated news pages score below 0.05.
_MIN_SIMILARITY = 0.5
# Publishers often print only the start of an article. An excerpt of a third matches if the other text contains nearly
# all of it.
_MIN_EXCERPT_SIMILARITY = 0.35
_MIN_CONTAINMENT = 0.85
# Weather and market reports share a template, so pages of one site with different titles need a higher similarity.
_MIN_SAME_SITE_SIMILARITY = 0.85

_SELECT_CANDIDATES = (
    select(
        *pages.c["id", "url", "site", "title", "published", "canonical_url", "sketch", "duplicate_of", "copy_of"],
    )
    .where(pages.c.id.in_(select(duplicate_bands.c.page_id).where(duplicate_bands.c.band.in_(bindparam("bands")))))
    .order_by(pages.c.id)
)
# A band stores only its first page, so a lookup returns few candidates regardless of the group size.
_INSERT_BAND = text("INSERT INTO duplicate_bands (band, page_id) VALUES (:band, :page_id) ON CONFLICT DO NOTHING")


class DuplicateMatch(NamedTuple):
    """Values for `pages.duplicate_of` and `pages.copy_of`."""

    duplicate_of: int | None = None
    copy_of: int | None = None


def compute_page_bands(page_row: Mapping[Any, Any]) -> list[int]:
    """Return the hashes under which `page_row` is indexed: its MinHash bands and its URL keys."""
    url_hashes = (
        int.from_bytes(hashlib.blake2b(url_key.encode(), digest_size=8).digest(), "little", signed=True)
        for url_key in get_url_keys(page_row["url"], page_row["canonical_url"])
    )
    return sorted({*url_hashes, *(get_band_hashes(page_row["sketch"]) if page_row["sketch"] else ())})


def lock_bands(connection: Connection, band_hashes: list[int]) -> None:
    """Make workers that store the same text at once take turns, so that the second finds the page of the first."""
    if is_postgres(connection):
        connection.exec_driver_sql(
            "SELECT pg_advisory_xact_lock(band) FROM unnest(%s::bigint[]) AS band", (band_hashes,)
        )


def find_duplicate(connection: Connection, page_row: Mapping[Any, Any], band_hashes: list[int]) -> DuplicateMatch:
    """Return the duplicate group of `page_row` and its original, among the pages that share `band_hashes`."""
    return match_candidates(page_row, connection.execute(_SELECT_CANDIDATES, {"bands": band_hashes}).mappings().all())


def match_candidates(page_row: Mapping[Any, Any], candidates: Iterable[Mapping[Any, Any]]) -> DuplicateMatch:
    """Return the duplicate group of `page_row` and its original, among `candidates`."""
    best_score, match = 0.0, DuplicateMatch()
    for candidate in candidates:
        group_id = candidate["duplicate_of"] or candidate["id"]
        score = estimate_similarity(page_row["sketch"], candidate["sketch"])
        if _is_copy(page_row, candidate, score):
            return DuplicateMatch(group_id, candidate["copy_of"] or candidate["id"])
        may_share_template = page_row["site"] == candidate["site"] and page_row["title"] != candidate["title"]
        is_duplicate = (
            score >= _MIN_SAME_SITE_SIMILARITY
            if may_share_template
            else is_near_duplicate(page_row["sketch"], candidate["sketch"])
        )
        if is_duplicate and score > best_score:
            best_score, match = score, DuplicateMatch(group_id)
    return match


def insert_bands(connection: Connection, page_id: int, band_hashes: list[int]) -> None:
    connection.execute(_INSERT_BAND, [{"band": band_hash, "page_id": page_id} for band_hash in band_hashes])


def remove_from_group(connection: Connection, page_row: Mapping[Any, Any]) -> int | None:
    """Remove `page_row` from its duplicate group, and return the id of the remaining group or None.

    If it was the first member, the next one takes over.
    """
    connection.execute(delete(duplicate_bands).where(duplicate_bands.c.page_id == page_row["id"]))
    group_id = page_row["duplicate_of"] or page_row["id"]
    is_other_member = (pages.c.duplicate_of == group_id) & (pages.c.id != page_row["id"])
    successor_id = page_row["duplicate_of"] or connection.scalar(select(func.min(pages.c.id)).where(is_other_member))
    if successor_id is None:
        return None
    if page_row["duplicate_of"] is None:
        connection.execute(
            update(pages).where(is_other_member).values(duplicate_of=func.nullif(successor_id, pages.c.id))
        )
    if row := connection.execute(select(pages).where(pages.c.id == successor_id)).mappings().first():
        insert_bands(connection, successor_id, compute_page_bands(row))
    return int(successor_id)


def is_near_duplicate(first_sketch: bytes | None, second_sketch: bytes | None) -> bool:
    if not first_sketch or not second_sketch:
        return first_sketch == second_sketch
    score = estimate_similarity(first_sketch, second_sketch)
    return score >= _MIN_SIMILARITY or (
        score >= _MIN_EXCERPT_SIMILARITY and estimate_containment(first_sketch, second_sketch) >= _MIN_CONTAINMENT
    )


def _is_copy(page_row: Mapping[Any, Any], candidate: Mapping[Any, Any], score: float) -> bool:
    if page_row["site"] != candidate["site"]:
        return False
    has_same_title = page_row["title"] is not None and page_row["title"] == candidate["title"]
    # Some sites declare the same canonical URL on every page, so a matching URL key alone is not sufficient.
    for copy, original in ((page_row, candidate), (candidate, page_row)):
        is_similar = score >= _MIN_SIMILARITY or (has_same_title and is_variant_url(copy["url"]))
        if is_similar and get_url_keys(copy["url"], copy["canonical_url"]) & get_url_keys(original["url"], None):
            return True
    days = {row["published"][:10] for row in (page_row, candidate) if row["published"]}
    return has_same_title and score >= _MIN_SAME_SITE_SIMILARITY and len(days) <= 1
