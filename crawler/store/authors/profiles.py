"""Author profiles: spellings, published details, sites, co-authors and subjects."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple, TypedDict

from sqlalchemy import Connection, exists, func, select

from _byline.crawler.store.authors.aliases import load_author_aliases
from _byline.crawler.store.authors.facts import merge_facts
from _byline.crawler.store.authors.identity.alias import Alias, ProfileFact, get_display_rank
from _byline.crawler.store.authors.spellings import Spelling, explain_spellings
from _byline.crawler.store.authors.subjects import compute_subjects
from _byline.crawler.store.tables.authors import author_aliases, author_sites, authors, page_authors

# Dates and co-authors are computed from this many recent pages, which bounds the cost for news agencies.
MAX_RECENT_PAGES = 500
_MAX_CO_AUTHORS = 12
_AUTHOR_COLUMNS = (
    "id",
    "name",
    "kind",
    "url",
    "articles",
    "first_seen",
    "last_seen",
    "first_published",
    "last_published",
)


class MergedAuthor(NamedTuple):
    id: int
    name: str


class CoAuthor(NamedTuple):
    id: int
    name: str
    articles: int


class SiteArticleCount(NamedTuple):
    site: str
    articles: int


class AuthorDetails(TypedDict):
    """The current value of each profile field. `facts` gives the source and date of each."""

    # The spellings other than the author's name.
    aliases: list[str]
    job_title: str | None
    email: str | None
    same_as: list[str]
    bio: str | None
    subjects: list[str]
    facts: list[ProfileFact]


@dataclass(frozen=True, slots=True, kw_only=True)
class AuthorProfile:
    id: int
    name: str
    kind: str
    url: str | None
    articles: int
    first_seen: datetime | None
    last_seen: datetime | None
    first_published: str | None
    last_published: str | None
    sites: list[SiteArticleCount]
    # By the publisher's own day. Undated articles are omitted.
    articles_by_day: dict[date, int]
    co_authors: list[CoAuthor]
    # The authors that a user merged into this one.
    merged_authors: list[MergedAuthor]
    # The other authors with the same name.
    namesakes: list[CoAuthor]
    spellings: list[Spelling]
    details: AuthorDetails
    is_erased: bool


def load_author_details(connection: Connection, author_id: int, name: str) -> AuthorDetails:
    return _build_details(connection, author_id, name, load_author_aliases(connection, author_id))


def load_author_profile(connection: Connection, author_id: int) -> AuthorProfile | None:
    """Return the profile of `author_id` or of its merge target, or None if the id is unknown."""
    row = connection.execute(select(authors).where(authors.c.id == author_id)).first()
    if row is None:
        return None
    if row.merged_into is not None:
        return load_author_profile(connection, row.merged_into)
    is_own_credit = page_authors.c.author_id == author_id
    recent_credits = select(*page_authors.c["page_id", "article_id", "published_day"]).where(is_own_credit)
    recent_credits = recent_credits.order_by(page_authors.c.dated.desc()).limit(MAX_RECENT_PAGES)
    day_by_article = {
        credit.article_id: day
        for credit in connection.execute(recent_credits)
        if (day := _parse_day(credit.published_day))
    }
    shared_article_count = func.count(page_authors.c.article_id.distinct())
    co_authors = (
        select(authors.c.id, authors.c.name, shared_article_count)
        .join_from(page_authors, authors)
        .where(page_authors.c.page_id.in_(select(recent_credits.subquery().c.page_id)), ~is_own_credit)
        .group_by(authors.c.id)
        .order_by(shared_article_count.desc(), authors.c.name_key)
        .limit(_MAX_CO_AUTHORS)
    )
    sites = (
        select(*author_sites.c["site", "articles"])
        .where(author_sites.c.author_id == author_id, author_sites.c.articles > 0)
        .order_by(author_sites.c.articles.desc(), author_sites.c.site)
    )
    merged = (
        select(*authors.c["id", "name"])
        .where(authors.c.merged_into == author_id, exists().where(author_aliases.c.pinned_author_id == authors.c.id))
        .order_by(authors.c.name_key)
    )
    namesakes = (
        select(*authors.c["id", "name", "articles"])
        .where(authors.c.name_key == row.name_key, authors.c.id != author_id, authors.c.articles + 0 > 0)
        .order_by(authors.c.id)
        .limit(_MAX_CO_AUTHORS)
    )
    aliases = load_author_aliases(connection, author_id)
    return AuthorProfile(
        **{name: getattr(row, name) for name in _AUTHOR_COLUMNS},
        sites=[SiteArticleCount(*values) for values in connection.execute(sites)],
        articles_by_day=dict(Counter(day_by_article.values())),
        co_authors=[CoAuthor(*values) for values in connection.execute(co_authors)],
        merged_authors=[MergedAuthor(*values) for values in connection.execute(merged)],
        namesakes=[CoAuthor(*values) for values in connection.execute(namesakes)],
        spellings=explain_spellings(author_id, aliases),
        details=_build_details(connection, author_id, row.name, aliases),
        is_erased=any(alias.is_erased for alias in aliases),
    )


def _build_details(connection: Connection, author_id: int, name: str, aliases: list[Alias]) -> AuthorDetails:
    aliases = sorted(aliases, key=get_display_rank, reverse=True)
    facts = merge_facts(fact for alias in aliases for fact in alias.facts)
    values = {fact["field"]: fact["value"] for fact in facts}
    return AuthorDetails(
        aliases=list(dict.fromkeys(alias.name for alias in aliases if alias.name != name)),
        job_title=values.get("job_title"),
        email=values.get("email"),
        same_as=[fact["value"] for fact in facts if fact["field"] == "same_as"],
        bio=values.get("bio"),
        subjects=[] if any(alias.is_erased for alias in aliases) else compute_subjects(connection, author_id, name),
        facts=facts,
    )


def _parse_day(published_day: str | None) -> date | None:
    """Return the date `published_day`, or None if it is missing or has only a year or a month."""
    try:
        return date.fromisoformat(published_day or "")
    except ValueError:
        return None
