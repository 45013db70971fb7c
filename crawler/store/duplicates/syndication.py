"""Where else an article ran, which of those pages is the original, and whether it is agency copy."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, or_, select

from _byline.crawler.store.authors.identity.name_scope import find_agency
from _byline.crawler.store.duplicates.origins import build_origin_order
from _byline.crawler.store.reports.pagination import PageSummary, load_page_summaries
from _byline.crawler.store.tables.pages import pages

MAX_COPY_COUNT = 50
# Agencies sign in the dateline, "LONDON (Reuters) -", or after the last sentence, "(dpa/lby)".
_SIGNATURE = re.compile(r"[(（]([^()（）/]{2,40})(?:/[^()（）]{1,20})?[)）]")
_DATELINE_LENGTH = 60


class Syndication(NamedTuple):
    """`copies` holds the other pages of a duplicate group, with the original first if it is among them."""

    original_id: int
    copies: list[PageSummary]
    has_more_copies: bool
    # The agency that the page or one of its copies credits.
    agency: str | None


def load_syndication(connection: Connection, record: Mapping[str, Any]) -> Syndication:
    """Return the syndication of the page with the export record `record`."""
    group_id = record["duplicate_group"]
    members = connection.execute(
        select(pages.c.id, pages.c.authors)
        .where(or_(pages.c.id == group_id, pages.c.duplicate_of == group_id))
        .order_by(*build_origin_order(connection))
        .limit(MAX_COPY_COUNT + 2)
    ).all()
    copy_ids = [member.id for member in members if member.id != record["id"]]
    credits = [*record["authors"], *(author for member in members for author in member.authors)]
    agencies = (find_agency(credit["name"], credit["kind"]) for credit in credits)
    return Syndication(
        original_id=members[0].id,
        copies=load_page_summaries(connection, copy_ids[:MAX_COPY_COUNT]),
        has_more_copies=len(copy_ids) > MAX_COPY_COUNT,
        agency=next(filter(None, agencies), None) or _find_signing_agency(record["text"]),
    )


def _find_signing_agency(text: str) -> str | None:
    dateline = _SIGNATURE.search(text[:_DATELINE_LENGTH])
    is_dateline = dateline and text[dateline.end() :].lstrip().startswith(("-", "–", "—", ":", "."))
    closing = _SIGNATURE.fullmatch(text[max(text.rfind("("), text.rfind("（"), 0) :].rstrip())
    signatures = (match[1] for match in (dateline if is_dateline else None, closing) if match)
    return next(filter(None, (find_agency(signature, "organization") for signature in signatures)), None)
