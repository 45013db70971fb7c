"""`/pages`: the search view and the page detail view."""

from itertools import pairwise
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response
from pydantic import Field
from sqlalchemy import Connection

from _byline.crawler.console.diffs import build_paragraph_diffs
from _byline.crawler.console.parameters import (
    MAX_OFFSET,
    PAGE_SIZE,
    CleanText,
    ContextDependency,
    FilterParameters,
    RowId,
    require_page,
)
from _byline.crawler.console.rendering import render_template
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.duplicates.syndication import load_syndication
from _byline.crawler.store.pages.filters import ALL_PAGES, PageFilter
from _byline.crawler.store.pages.lookup import find_credited_authors
from _byline.crawler.store.pages.records import PageRecord
from _byline.crawler.store.pages.versions import load_history
from _byline.crawler.store.reports import pagination
from _byline.crawler.store.reports.counts import get_site_totals
from _byline.crawler.store.search.search import RANK_WINDOW, load_hits, rank_pages
from _byline.crawler.store.topics.definition import has_topic, load_lexicon
from _byline.extract.page import KINDS

router = APIRouter()

# Result counts are capped, so that the query time does not grow with the database.
_MAX_RESULT_COUNT = 500
_MAX_DIFF_COUNT = 10


class SearchParameters(FilterParameters):
    q: CleanText = ""
    page: int = Field(1, ge=1, le=MAX_OFFSET // PAGE_SIZE)


@router.get("/pages")
def list_pages(request: Request, context: ContextDependency, form: Annotated[SearchParameters, Query()]) -> Response:
    try:
        page_filter, error = form.to_page_filter(form.q), None
    except CrawlerError as filter_error:
        page_filter, error = None, str(filter_error)
    with context.database.begin_read() as connection:
        return render_template(
            request,
            "pages.html",
            status_code=400 if error else 200,
            form=form,
            error=error,
            kinds=KINDS,
            choices=pagination.list_filter_choices(connection),
            has_topic=has_topic(connection),
            results=page_filter and _query_results(connection, form, page_filter),
        )


def _query_results(connection: Connection, form: SearchParameters, page_filter: PageFilter) -> dict[str, Any]:
    """Return the template values for the result list that `form` and `page_filter` select."""
    offset = (form.page - 1) * PAGE_SIZE
    hits = {}
    if form.q:
        # Request one extra result to detect that the window was exceeded.
        ranking = rank_pages(connection, form.q, form.to_page_filter(), window=RANK_WINDOW + 1)
        hits = {hit.id: hit for hit in load_hits(connection, form.q, ranking[offset : offset + PAGE_SIZE + 1])}
        entries = pagination.load_page_summaries(connection, list(hits))
        count, max_count = len(ranking), RANK_WINDOW
    else:
        entries = pagination.list_newest_pages(connection, page_filter, limit=PAGE_SIZE + 1, offset=offset)
        if page_filter == ALL_PAGES:
            count = max_count = sum(totals.pages for totals in get_site_totals(connection).values())
        else:
            count, max_count = (
                pagination.count_pages_up_to(connection, page_filter, _MAX_RESULT_COUNT + 1),
                _MAX_RESULT_COUNT,
            )
    return {
        "entries": entries[:PAGE_SIZE],
        "hits": hits,
        "has_next_page": len(entries) > PAGE_SIZE,
        "count": min(count, max_count),
        "is_count_capped": count > max_count,
        "is_filtered": page_filter != ALL_PAGES,
    }


@router.get("/pages/{page_id}")
def show_page(request: Request, context: ContextDependency, page_id: RowId) -> Response:
    with context.database.begin_read() as connection:
        page = require_page(connection, page_id)
        authors = list(zip(find_credited_authors(connection, page_id), page["authors"], strict=False))
        syndication = load_syndication(connection, page)
        versions = load_history(connection, page["url"])
        page |= summarize_page(connection, page)
    return render_template(
        request,
        "page.html",
        page=page,
        authors=authors,
        syndication=syndication,
        versions=versions,
        version_diffs=[
            (new, build_paragraph_diffs(old, new)) for old, new in pairwise(versions[-_MAX_DIFF_COUNT - 1 :])
        ][::-1],
    )


def summarize_page(connection: Connection, page: PageRecord) -> PageRecord:
    """Compute and return the keywords and summary of `page`, which are not stored."""
    from _byline.extract.summarization.keywords import extract_keywords
    from _byline.extract.summarization.summary import summarize_text

    content = page["text"], page["title"], page["language"]
    return {"keywords": extract_keywords(*content), "summary": summarize_text(*content, load_lexicon(connection))}
