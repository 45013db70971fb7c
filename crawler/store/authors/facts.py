"""Storage and erasure of what publishers state about their authors."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select

from _byline.crawler.store.authors.aliases import update_alias
from _byline.crawler.store.authors.identity.alias import Alias, ProfileFact
from _byline.crawler.store.authors.identity.comparison import is_profile_name
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.tables.authors import profile_pages
from _byline.extract.page import ProfileDetail

_MAX_LINK_COUNT = 12
# On one day, a profile page is more authoritative than the markup of an article.
_SOURCE_PRIORITY = ("author_box", "json_ld", "profile_page")

_SELECT_PROFILE_PAGE = select(*profile_pages.c["name", "facts"]).where(
    profile_pages.c.profile_key == bindparam("profile_key")
)


def build_facts(details: Iterable[ProfileDetail], url: str, fetched_at: datetime) -> list[ProfileFact]:
    """Return `details`, which the page at `url` showed at `fetched_at`, as facts."""
    date = fetched_at.date().isoformat()
    return [
        ProfileFact(field=detail.field, value=sanitize_value(detail.value), source=detail.source, url=url, date=date)
        for detail in details
    ]


def merge_facts(facts: Iterable[ProfileFact]) -> list[ProfileFact]:
    """Return the distinct links and the most recent value of each other field. Of equal facts, the first is kept."""
    merged: dict[tuple[str, str], ProfileFact] = {}
    for fact in facts:
        key = fact["field"], fact["value"] if fact["field"] == "same_as" else ""
        if key not in merged or _get_precedence(fact) > _get_precedence(merged[key]):
            merged[key] = fact
    links = [fact for fact in merged.values() if fact["field"] == "same_as"]
    return [fact for fact in merged.values() if fact["field"] != "same_as"] + links[:_MAX_LINK_COUNT]


def load_profile_page_facts(connection: Connection, alias: Alias) -> list[ProfileFact]:
    """Return the facts of the stored page that the profile URL of `alias` refers to, if it is about that author."""
    row = connection.execute(_SELECT_PROFILE_PAGE, {"profile_key": alias.profile_key}).first()
    return row.facts if row is not None and is_profile_name(alias, row.name) else []


def erase_aliases(connection: Connection, aliases: Sequence[Alias]) -> None:
    """Delete the facts about `aliases`, and mark them so that none are stored again."""
    for alias in aliases:
        update_alias(connection, alias, is_erased=True, facts=[], url=None)
        connection.execute(delete(profile_pages).where(profile_pages.c.profile_key == alias.profile_key))


def _get_precedence(fact: ProfileFact) -> tuple[bool, str, int]:
    return fact["source"] == "profile_page", fact["date"], _SOURCE_PRIORITY.index(fact["source"])
