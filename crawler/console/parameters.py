"""Dependencies and validated request parameters shared by the views."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, HTTPException, Path, Query, Request
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import Connection

from _byline.crawler import filters
from _byline.crawler.console.access import AccessPolicy
from _byline.crawler.console.crawl_manager import CrawlManager
from _byline.crawler.console.overview_cache import OverviewCache
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import PageRecord, load_page_record

MAX_ID = 2**63 - 1
# OFFSET scans all preceding rows. Beyond this limit, clients should use a filter or an export.
MAX_OFFSET = 1_000_000
PAGE_SIZE = 25
# The largest forms are a seed list and a label for every block of a page.
MAX_FORM_BYTES = 10_000_000


@dataclass(frozen=True, slots=True)
class ConsoleContext:
    """The application-wide objects that views depend on."""

    database: Database
    access_policy: AccessPolicy
    crawl_manager: CrawlManager
    overview_cache: OverviewCache


async def _get_context(request: Request) -> ConsoleContext:
    console: ConsoleContext = request.app.state.console
    return console


ContextDependency = Annotated[ConsoleContext, Depends(_get_context)]
RowId = Annotated[int, Path(ge=1, le=MAX_ID)]
PageNumber = Annotated[int, Query(ge=1, le=MAX_OFFSET // PAGE_SIZE)]
CleanText = Annotated[str, AfterValidator(lambda text: sanitize_value(text).strip())]
# A form submits "" for a select element with no selection.
OptionalBoolean = Literal["", "true", "false"]


class FilterParameters(BaseModel):
    """The page filters of the command line, with the same names."""

    site: CleanText = Field("", description="Only these sites, separated by commas.")
    author: CleanText = Field("", description="Only this author, or authors whose name contains this text.")
    since: CleanText = Field("", description="Published on or after: 2027-01-04, 4 Jan 2027, yesterday, 7d.")
    until: CleanText = Field("", description="Published on or before this date.")
    language: CleanText = Field("", description="Only these languages, such as en or zh.")
    kind: CleanText = Field("", description="Only these kinds of page, such as article.")
    category: CleanText = Field("", description="Only this category of the topic.")
    on_topic: OptionalBoolean = Field("", description="Only on-topic or only off-topic pages.")
    reviewed: OptionalBoolean = Field("", description="Only reviewed or only unreviewed pages.")

    def to_filter_values(self) -> dict[str, Any]:
        """Return the arguments of `build_page_filter`."""
        return {
            "site": [self.site] if self.site else None,
            "author": self.author or None,
            "since": self.since or None,
            "until": self.until or None,
            "language": [self.language] if self.language else None,
            "kind": [self.kind] if self.kind else None,
            "category": self.category or None,
            "on_topic": self.on_topic == "true" if self.on_topic else None,
            "reviewed": self.reviewed == "true" if self.reviewed else None,
        }

    def to_page_filter(self, query: str = "") -> PageFilter:
        return filters.build_page_filter(**self.to_filter_values(), query=query or None)


def require_page(connection: Connection, page_id: int) -> PageRecord:
    """Return the record of `page_id`, or raise HTTP 404."""
    record = load_page_record(connection, page_id)
    if record is None:
        raise HTTPException(404, f"Page {page_id} does not exist. It may have been pruned.")
    return record
