"""`/review`: correct and confirm pages, lowest confidence first."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import RedirectResponse, Response
from sqlalchemy import Connection

from _byline.crawler.console.parameters import ConsoleContext, ContextDependency, RowId, require_page
from _byline.crawler.console.rendering import render_template
from _byline.crawler.console.review_form import ConcurrentChange, ReviewForm, ReviewValues, parse_review_form
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.pages.records import PageRecord
from _byline.crawler.store.pages.rows import lock_page_by_id
from _byline.crawler.store.reports.counts import get_site_totals
from _byline.crawler.store.review import corrections
from _byline.crawler.store.review.queue import get_review_queue
from _byline.crawler.store.topics.definition import get_mark, has_topic
from _byline.extract.errors import ExtractionError

router = APIRouter()

_QUEUE_PREVIEW_SIZE = 5
# Skipped page IDs are stored in the URL. Beyond this count, the oldest returns to the queue.
_MAX_SKIPPED_COUNT = 200
SkippedPageIds = Annotated[str, Query(pattern=r"^([0-9]{1,18}(-[0-9]{1,18})*)?$", max_length=19 * _MAX_SKIPPED_COUNT)]
_CORRECTED_FIELD_NAMES = {
    "title": "the title",
    "authors": "the authors",
    "published": "the date",
    "text": "the block labels",
}


class _StaleFormError(CrawlerError):
    """The page changed while the form was open. `form` is the submitted form, merged with the stored values."""

    def __init__(self, form: ReviewForm, changes: list[ConcurrentChange]) -> None:
        super().__init__("This page changed after the form was loaded, so nothing was saved. Check it and save again.")
        self.form, self.changes = form, changes


@router.get("/review")
def show_next_review(request: Request, context: ContextDependency, skip: SkippedPageIds = "") -> Response:
    return _render_editor(request, context, None, skip)


@router.get("/review/{page_id}")
def show_review(request: Request, context: ContextDependency, page_id: RowId, skip: SkippedPageIds = "") -> Response:
    return _render_editor(request, context, page_id, skip)


@router.post("/review/{page_id}")
def submit_review(
    request: Request,
    context: ContextDependency,
    page_id: RowId,
    form: Annotated[ReviewForm, Depends(parse_review_form)],
    skip: SkippedPageIds = "",
) -> Response:
    try:
        context.database.run_transaction(lambda connection: _apply_review(connection, page_id, form))
    except _StaleFormError as error:
        return _render_editor(request, context, page_id, skip, error.form, str(error), error.changes)
    except (CrawlerError, ExtractionError) as error:
        return _render_editor(request, context, page_id, skip, form, str(error))
    path = "/review" if form.action == "confirm" else f"/review/{page_id}"
    return RedirectResponse(f"{path}?saved={page_id}" + (skip and f"&skip={skip}"), 303)


@router.get("/review/{page_id}/revert")
def show_revert_confirmation(request: Request, context: ContextDependency, page_id: RowId) -> Response:
    with context.database.begin_read() as connection:
        page = require_page(connection, page_id)
        correction = corrections.load_correction(connection, page_id)
        has_mark = get_mark(connection, page["url"]) is not None
    descriptions = [name for field, name in _CORRECTED_FIELD_NAMES.items() if correction and field in correction.fields]
    descriptions += ["the topic mark"] * has_mark
    return render_template(request, "review_revert.html", page=page, descriptions=descriptions or ["the confirmation"])


@router.post("/review/{page_id}/revert")
def revert_review(context: ContextDependency, page_id: RowId) -> Response:
    context.database.run_transaction(lambda connection: _revert_review(connection, page_id))
    return RedirectResponse(f"/review/{page_id}", 303)


def _apply_review(connection: Connection, page_id: int, form: ReviewForm) -> None:
    """Store the corrections and topic mark in `form`, and mark `page_id` as reviewed."""
    require_page(connection, page_id)
    lock_page_by_id(connection, page_id)
    page = require_page(connection, page_id)
    stored_values = ReviewValues.from_page(page, get_mark(connection, page["url"]))
    if form.is_stale(page):
        _check_stale_form(connection, page, form, stored_values)
    if changes := form.get_changes(page):
        corrections.correct_page(connection, page_id, **changes)
    corrections.confirm_page(connection, page_id)
    if form.on_topic not in ("", stored_values.on_topic):
        _set_topic_mark(connection, page["url"], form.on_topic == "true")


def _check_stale_form(connection: Connection, page: PageRecord, form: ReviewForm, stored_values: ReviewValues) -> None:
    """Raise _StaleFormError if saving `form` would replace or confirm stored values that the user has not seen.

    A repeated submission, as from a double click, has the stored values and passes.
    """
    merged_form, changes = form.merge_stored_values(stored_values)
    correction = corrections.load_correction(connection, page["id"])
    labels = form.labels
    for block in correction.blocks if correction else ():
        if labels.get(block["xpath"], block["label"]) != block["label"]:
            changes.append(ConcurrentChange(f"Block labelled {block['label']}", block["text"], is_conflict=True))
    if changes:
        raise _StaleFormError(merged_form, changes)


def _revert_review(connection: Connection, page_id: int) -> None:
    url = require_page(connection, page_id)["url"]
    corrections.revert_correction(connection, page_id)
    if get_mark(connection, url) is not None:
        _set_topic_mark(connection, url, None)


def _set_topic_mark(connection: Connection, url: str, is_relevant: bool | None) -> None:
    # Imported on demand, because the topic models are slow to load.
    from _byline.crawler.topic.feedback import mark_page

    mark_page(connection, url, is_relevant)


def _render_editor(
    request: Request,
    context: ConsoleContext,
    page_id: int | None,
    skip: str,
    form: ReviewForm | None = None,
    error: str | None = None,
    concurrent_changes: list[ConcurrentChange] | None = None,
) -> Response:
    """Render the review form for `page_id`, or for the first page in the queue if it is None.

    `skip` holds the skipped page IDs. `form`, `error` and `concurrent_changes` redisplay a rejected submission.
    """
    skipped_ids = [int(number) for number in skip.split("-") if number]
    saved_id = request.query_params.get("saved", "")
    with context.database.begin_read() as connection:
        queue = get_review_queue(connection, _QUEUE_PREVIEW_SIZE + 1, skipped_ids)
        totals = get_site_totals(connection).values()
        common_values: dict[str, Any] = {
            "reviewed_count": sum(site_counts.reviewed for site_counts in totals),
            "saved_id": int(saved_id) if saved_id.isdecimal() and len(saved_id) < 19 else None,
        }
        if page_id is None and not queue:
            return render_template(request, "review_done.html", skipped_count=len(skipped_ids), **common_values)
        page = require_page(connection, page_id or queue[0].id)
        try:
            blocks, blocks_error = corrections.load_labeled_blocks(connection, page["id"]), None
        except (CrawlerError, ExtractionError) as load_error:
            blocks, blocks_error = [], str(load_error)
        stored_values = ReviewValues.from_page(page, get_mark(connection, page["url"]))
        # The form keeps its old baseline until the user has seen the changes, and agreed to replace conflicting ones.
        if form is None or (concurrent_changes is not None and not any(c.is_conflict for c in concurrent_changes)):
            baseline = {"page_changed_at": page["changed_at"], "initial_values": stored_values}
            form = (form or ReviewForm.model_construct(**dict(stored_values))).model_copy(update=baseline)
        return render_template(
            request,
            "review.html",
            status_code=400 if error else 200,
            page=page,
            form=form,
            concurrent_changes=concurrent_changes or [],
            error=error,
            blocks=blocks,
            blocks_error=blocks_error,
            has_topic=has_topic(connection),
            queue=[entry for entry in queue if entry.id != page["id"]][:_QUEUE_PREVIEW_SIZE],
            skip=skip,
            skip_with_current="-".join(map(str, [*skipped_ids, page["id"]][-_MAX_SKIPPED_COUNT:])),
            **common_values,
        )
