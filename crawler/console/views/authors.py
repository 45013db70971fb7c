"""`/authors`: the author list, author profiles, merges and splits."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import Field
from sqlalchemy import Connection

from _byline.crawler.console.parameters import (
    MAX_ID,
    MAX_OFFSET,
    PAGE_SIZE,
    CleanText,
    ConsoleContext,
    ContextDependency,
    PageNumber,
    RowId,
)
from _byline.crawler.console.rendering import render_template
from _byline.crawler.console.schemas import AuthorFilterParameters
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.authors import merges, profiles
from _byline.crawler.store.authors.listing import list_author_articles
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.pages.lookup import find_authors, parse_author_id
from _byline.crawler.store.reports.pagination import list_filter_choices

router = APIRouter()

_AUTHORS_PAGE_SIZE = 2 * PAGE_SIZE
_MAX_MERGE_CANDIDATES = 20

_FormIds = Annotated[list[Annotated[int, Field(ge=1, le=MAX_ID)]] | None, Form()]


class AuthorListParameters(AuthorFilterParameters):
    page: int = Field(1, ge=1, le=MAX_OFFSET // PAGE_SIZE)


@router.get("/authors")
def show_authors(
    request: Request, context: ContextDependency, form: Annotated[AuthorListParameters, Query()]
) -> Response:
    offset = (form.page - 1) * _AUTHORS_PAGE_SIZE
    with context.database.begin_read() as connection:
        choices = list_filter_choices(connection)
        try:
            authors, error = form.list_authors(connection, limit=_AUTHORS_PAGE_SIZE + 1, offset=offset), None
        except CrawlerError as filter_error:
            authors, error = [], str(filter_error)
    return render_template(
        request,
        "authors.html",
        status_code=400 if error else 200,
        authors=authors[:_AUTHORS_PAGE_SIZE],
        has_next_page=len(authors) > _AUTHORS_PAGE_SIZE,
        form=form,
        choices=choices,
        error=error,
    )


@router.get("/authors/{author_id}")
def show_author(request: Request, context: ContextDependency, author_id: RowId, page: PageNumber = 1) -> Response:
    return _render_profile(request, context, author_id, page)


@router.post("/authors/{author_id}/merge")
def submit_merge(
    request: Request, context: ContextDependency, author_id: RowId, name: Annotated[CleanText, Form()] = ""
) -> Response:
    """Merge the author with the id or name `name` into `author_id`.

    Ask for confirmation if several authors have that spelling, or if it is not all that the merge would move.
    """

    def merge_or_ask(connection: Connection) -> Response:
        author = require_author(connection, author_id)
        found_ids = find_authors(connection, name)
        if not found_ids:
            raise CrawlerError(f"No author is named {name!r}. Enter the full name as shown in the author list.")
        other_ids = [found_id for found_id in found_ids if found_id != author.id] or found_ids
        candidates = [require_author(connection, other_id) for other_id in other_ids[:_MAX_MERGE_CANDIDATES]]
        name_keys = {
            get_author_key(spelling) for other in candidates for spelling in (other.name, *other.details["aliases"])
        }
        is_unambiguous = len(candidates) == 1 and name_keys == {get_author_key(name)}
        if not (is_unambiguous or parse_author_id(name) or other_ids == [author.id]):
            return render_template(request, "author_merge.html", author=author, name=name, candidates=candidates)
        merges.merge_authors(connection, other_ids[0], author.id)
        return RedirectResponse(f"/authors/{author.id}#merged-names", 303)

    try:
        return context.database.run_transaction(merge_or_ask)
    except CrawlerError as error:
        return _render_profile(request, context, author_id, 1, name, str(error))


@router.post("/authors/{author_id}/split")
def submit_split(
    request: Request, context: ContextDependency, author_id: RowId, spelling: _FormIds = None, page: _FormIds = None
) -> Response:
    """Move the credits on the pages `page`, or else the aliases `spelling`, from `author_id` to a separate author."""

    def split_author(connection: Connection) -> int:
        if page:
            return merges.split_pages(connection, author_id, page)
        if not spelling:
            raise CrawlerError("Select the spellings or articles that belong to another author.")
        return merges.split_aliases(connection, author_id, spelling)

    try:
        return RedirectResponse(f"/authors/{context.database.run_transaction(split_author)}", 303)
    except CrawlerError as error:
        return _render_profile(request, context, author_id, 1, error=str(error))


@router.post("/authors/{author_id}/unmerge")
def submit_unmerge(context: ContextDependency, author_id: RowId) -> Response:
    def undo_merge(connection: Connection) -> str:
        merge_target = require_author(connection, author_id)
        merges.unmerge_author(connection, author_id)
        # Unmerging deletes the merge target if it has no pages of its own.
        if profiles.load_author_profile(connection, merge_target.id) is None:
            return "/authors"
        return f"/authors/{merge_target.id}#merged-names"

    return RedirectResponse(context.database.run_transaction(undo_merge), 303)


def require_author(connection: Connection, author_id: int) -> profiles.AuthorProfile:
    """Return the profile of `author_id`, or raise HTTP 404."""
    profile = profiles.load_author_profile(connection, author_id)
    if profile is None:
        raise HTTPException(404, f"Author {author_id} does not exist. Authors are deleted when no page credits them.")
    return profile


def _render_profile(
    request: Request,
    context: ConsoleContext,
    author_id: int,
    page: int,
    submitted_name: str = "",
    error: str | None = None,
) -> Response:
    with context.database.begin_read() as connection:
        author = require_author(connection, author_id)
        articles = list(list_author_articles(connection, author.id, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE))
    return render_template(
        request,
        "author.html",
        status_code=400 if error else 200,
        author=author,
        max_recent_pages=profiles.MAX_RECENT_PAGES,
        articles=articles[:PAGE_SIZE],
        has_next_page=len(articles) > PAGE_SIZE,
        page=page,
        submitted_name=submitted_name,
        error=error,
    )
