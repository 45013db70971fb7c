"""Request and response schemas of the JSON API."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from _byline.crawler.console.parameters import MAX_OFFSET, CleanText, FilterParameters
from _byline.crawler.store.authors.identity.alias import ProfileFact
from _byline.crawler.store.authors.listing import AuthorSortKey, AuthorSummary, list_authors, parse_author_kind
from _byline.extract.page import Page

MAX_LIMIT = 200


class PaginationParameters(BaseModel):
    # Otherwise a misspelled filter would be ignored and match everything.
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(20, ge=1, le=MAX_LIMIT, description=f"Number of items to return, at most {MAX_LIMIT}.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Number of items to skip.")


class SitesQuery(PaginationParameters):
    q: CleanText = Field("", description="Only sites whose name contains this text.")


class SiteListItem(BaseModel):
    name: str
    pages: int
    articles: int


class PagesQuery(PaginationParameters, FilterParameters):
    pass


class SearchQuery(PagesQuery):
    q: CleanText = Field(description='Required words. Use "quotes" for a phrase, and a trailing * for a prefix.')


class AuthorFilterParameters(BaseModel):
    """The options of `byline authors`, with the same names."""

    q: CleanText = Field("", description="Substring of any spelling of the author's name.")
    query: CleanText = Field("", description="Count only the articles that this search finds.")
    kind: CleanText = Field("", description="Only this kind of author: person or organization.")
    min_confidence: Annotated[float, Field(ge=0, le=1)] | Literal[""] = Field(
        "", description="Ignore credits with a lower confidence, from 0 to 1."
    )
    site: CleanText = Field("", description="Only these sites, separated by commas.")
    since: CleanText = Field("", description="Published on or after: 2027-01-04, 4 Jan 2027, yesterday, 7d.")
    until: CleanText = Field("", description="Published on or before this date.")
    language: CleanText = Field("", description="Only these languages, such as en or zh.")
    category: CleanText = Field("", description="Only this category of the topic.")
    sort: AuthorSortKey = Field("articles", description="Sort key: ascending for name, otherwise descending.")

    def list_authors(self, connection: Connection, *, limit: int, offset: int) -> list[AuthorSummary]:
        page_parameters = self.model_dump(include={"site", "since", "until", "language", "category"})
        authors = list_authors(
            connection,
            FilterParameters(**page_parameters).to_page_filter(self.query),
            name=self.q,
            kind=parse_author_kind(self.kind),
            min_confidence=self.min_confidence or None,
            sort=self.sort,
            limit=limit,
            offset=offset,
        )
        return list(authors)


class AuthorsQuery(PaginationParameters, AuthorFilterParameters):
    pass


class PaginatedResponse[T](BaseModel):
    items: list[T]
    next: str | None = Field(description="URL of the next page of items, or null.")


class _ApiItem(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int


class _PageItem(_ApiItem):
    url: str
    site: str
    title: str | None
    authors: list[str]
    published: str | None


class PageListItem(_PageItem):
    kind: str | None
    language: str | None
    fetched_at: datetime
    confidence: float
    reviewed: bool
    flags: list[str]
    excerpt: str = Field(serialization_alias="opening")


class SearchResultItem(_PageItem):
    score: float
    snippet: str
    marks: list[tuple[int, int]] = Field(description="The start and end of each match in the snippet, in characters.")


@dataclass(frozen=True, kw_only=True)
class PageResponse(Page):
    """A page in the format of `byline export --with keywords,summary`."""

    id: int
    site: str
    file: str | None = None
    published_utc: datetime | None
    first_fetched_at: datetime
    fetched_at: datetime
    changed_at: datetime
    gone_at: datetime | None
    gone: bool
    noindex: bool
    noarchive: bool
    reviewed: bool
    duplicate_group: int
    moved_from: list[str]
    # The original of the duplicate group, the group's other pages, and the news agency that supplied the text.
    original_id: int
    copy_ids: list[int]
    agency: str | None
    relevance: float | None = None
    on_topic: bool | None = None
    category: str | None = None


class _AuthorItem(_ApiItem):
    name: str
    kind: str
    url: str | None
    articles: int
    first_seen: datetime | None
    last_seen: datetime | None
    first_published: str | None
    last_published: str | None


class ExampleItem(_ApiItem):
    url: str
    title: str | None


class AuthorListItem(_AuthorItem):
    site_names: list[str] = Field(serialization_alias="sites")
    example: ExampleItem | None = Field(description="The newest article that matches `query`.")


class AuthorNameItem(_ApiItem):
    name: str


class CoAuthorItem(AuthorNameItem):
    articles: int


class SiteCountItem(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    site: str
    articles: int


class SpellingItem(AuthorNameItem):
    site: str
    url: str | None
    pages: int
    evidence: str = Field(description="Why this spelling belongs to the author.")


class AuthorResponse(_AuthorItem):
    sites: list[SiteCountItem]
    articles_by_day: dict[date, int]
    co_authors: list[CoAuthorItem]
    merged_authors: list[AuthorNameItem] = Field(serialization_alias="merged")
    namesakes: list[CoAuthorItem]
    spellings: list[SpellingItem]
    aliases: list[str] = Field(validation_alias=AliasPath("details", "aliases"))
    job_title: str | None = Field(validation_alias=AliasPath("details", "job_title"))
    email: str | None = Field(validation_alias=AliasPath("details", "email"))
    same_as: list[str] = Field(validation_alias=AliasPath("details", "same_as"))
    bio: str | None = Field(validation_alias=AliasPath("details", "bio"))
    subjects: list[str] = Field(validation_alias=AliasPath("details", "subjects"))
    facts: list[ProfileFact] = Field(validation_alias=AliasPath("details", "facts"))
