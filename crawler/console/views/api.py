"""The read-only JSON API and its documentation page."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response

from _byline.crawler.console import schemas
from _byline.crawler.console.parameters import ContextDependency, RowId, require_page
from _byline.crawler.console.rendering import render_template
from _byline.crawler.console.views.authors import require_author
from _byline.crawler.console.views.pages import summarize_page
from _byline.crawler.store.authors.profiles import AuthorProfile
from _byline.crawler.store.duplicates.syndication import load_syndication
from _byline.crawler.store.reports import counts, pagination
from _byline.crawler.store.search import search

router = APIRouter(responses={"4XX": {"description": 'Invalid request: `{"detail": "message"}`.'}})


@router.get("/api/pages", response_model=schemas.PaginatedResponse[schemas.PageListItem])
def list_pages(
    request: Request, context: ContextDependency, query: Annotated[schemas.PagesQuery, Query()]
) -> dict[str, Any]:
    """List the stored pages, newest first."""
    with context.database.begin_read() as connection:
        items = pagination.list_newest_pages(
            connection, query.to_page_filter(), limit=query.limit + 1, offset=query.offset
        )
    return _paginate_items(request, query, items)


@router.get("/api/pages/{page_id}", response_model=schemas.PageResponse)
def get_page(context: ContextDependency, page_id: RowId) -> Response:
    """Get one page in the export format, with its keywords, its summary and where else it ran."""
    with context.database.begin_read() as connection:
        page = require_page(connection, page_id)
        syndication = load_syndication(connection, page)
        page |= {
            "original_id": syndication.original_id,
            "copy_ids": [copy.id for copy in syndication.copies],
            "agency": syndication.agency,
        }
        return JSONResponse(page | summarize_page(connection, page))


@router.get("/api/search", response_model=schemas.PaginatedResponse[schemas.SearchResultItem])
def search_pages(
    request: Request, context: ContextDependency, query: Annotated[schemas.SearchQuery, Query()]
) -> dict[str, Any]:
    """Search pages by relevance. Of very many matches, only the latest stored are ranked; filter to reach others."""
    with context.database.begin_read() as connection:
        paging = {"limit": query.limit + 1, "offset": query.offset, "window": search.RANK_WINDOW}
        return _paginate_items(
            request, query, search.search_pages(connection, query.q, query.to_page_filter(), **paging)
        )


@router.get("/api/authors", response_model=schemas.PaginatedResponse[schemas.AuthorListItem])
def list_authors(
    request: Request, context: ContextDependency, query: Annotated[schemas.AuthorsQuery, Query()]
) -> dict[str, Any]:
    """List the authors with their totals over the matching articles."""
    with context.database.begin_read() as connection:
        items = query.list_authors(connection, limit=query.limit + 1, offset=query.offset)
    return _paginate_items(request, query, items)


@router.get("/api/authors/{author_id}", response_model=schemas.AuthorResponse)
def get_author(context: ContextDependency, author_id: RowId) -> AuthorProfile:
    """Get one author with profile, spellings, sites and co-authors. For their articles, use /api/pages?author=ID."""
    with context.database.begin_read() as connection:
        return require_author(connection, author_id)


@router.get("/api/sites", response_model=schemas.PaginatedResponse[schemas.SiteListItem])
def list_sites(
    request: Request, context: ContextDependency, query: Annotated[schemas.SitesQuery, Query()]
) -> dict[str, Any]:
    """List the sites that have stored pages, most pages first."""
    with context.database.begin_read() as connection:
        rows = counts.list_sites(connection, query.q, limit=query.limit + 1, offset=query.offset)
    return _paginate_items(request, query, [row._asdict() for row in rows])


@router.get("/docs", include_in_schema=False)
def show_documentation(request: Request) -> Response:
    return render_template(request, "api.html", paths=request.app.openapi()["paths"])


def _paginate_items(
    request: Request, pagination: schemas.PaginationParameters, items: Sequence[object]
) -> dict[str, Any]:
    """Return the response body for `items`, which has `pagination.limit` + 1 elements if a next page exists."""
    next_url = request.url.include_query_params(offset=pagination.offset + pagination.limit)
    return {"items": items[: pagination.limit], "next": str(next_url) if len(items) > pagination.limit else None}
