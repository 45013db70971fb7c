"""`/alerts`: the list, the form, the matches and the Atom feed of alerts."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response
from sqlalchemy import Connection

from _byline.crawler.alerts.atom import render_feed
from _byline.crawler.alerts.delivery import send_to_destinations
from _byline.crawler.alerts.messages import build_test_message
from _byline.crawler.alerts.summaries import list_alert_summaries
from _byline.crawler.console.alert_form import AlertForm, SavedSearch, get_destination_key
from _byline.crawler.console.parameters import PAGE_SIZE, CleanText, ConsoleContext, ContextDependency, PageNumber
from _byline.crawler.console.rendering import render_template
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.alerts import definitions, matches
from _byline.crawler.store.alerts.definitions import Alert
from _byline.crawler.store.alerts.outbox import list_destination_statuses

router = APIRouter()

_FEED_ENTRY_COUNT = 200


@router.get("/alerts")
def list_alerts(request: Request, context: ContextDependency, search: Annotated[SavedSearch, Query()]) -> Response:
    """List the alerts. The parameters of a search fill in the form for a new one."""
    return _render_list(request, context, AlertForm(**search.model_dump()))


@router.post("/alerts")
def add_alert(request: Request, context: ContextDependency, form: Annotated[AlertForm, Form()]) -> Response:
    try:
        alert = form.to_alert()
        context.database.run_transaction(lambda connection: definitions.add_alert(connection, alert))
    except CrawlerError as error:
        return _render_list(request, context, form, str(error))
    return RedirectResponse(_get_path(alert.name), 303)


@router.get("/alerts/{name}.atom")
def get_feed(request: Request, context: ContextDependency, name: CleanText) -> Response:
    with context.database.begin_read() as connection:
        alert_id, alert = _require_alert(connection, name)
        messages = [item for _, item in matches.list_recent_matches(connection, alert_id, limit=_FEED_ENTRY_COUNT)]
    page_url = str(request.base_url).rstrip("/") + _get_path(name)
    feed = render_feed(alert, messages, feed_url=f"{page_url}.atom{_get_feed_query(context, name)}", page_url=page_url)
    return Response(feed, media_type="application/atom+xml; charset=utf-8")


@router.get("/alerts/{name}")
def show_alert(request: Request, context: ContextDependency, name: CleanText, page: PageNumber = 1) -> Response:
    return _render_alert(request, context, name, page=page)


@router.post("/alerts/{name}")
def edit_alert(
    request: Request, context: ContextDependency, name: CleanText, form: Annotated[AlertForm, Form()]
) -> Response:
    with context.database.begin_read() as connection:
        _, old_alert = _require_alert(connection, name)
    try:
        alert = form.to_alert(old_alert)
        context.database.run_transaction(lambda connection: definitions.update_alert(connection, name, alert))
    except CrawlerError as error:
        return _render_alert(request, context, name, form=form, error=str(error))
    return RedirectResponse(_get_path(alert.name), 303)


@router.post("/alerts/{name}/test")
def send_test_messages(request: Request, context: ContextDependency, name: CleanText) -> Response:
    with context.database.begin_read() as connection:
        _, alert = _require_alert(connection, name)
    results = send_to_destinations(alert, build_test_message(alert, datetime.now(UTC)))
    return _render_alert(request, context, name, test_results=results)


@router.post("/alerts/{name}/remove")
def remove_alert(context: ContextDependency, name: CleanText) -> Response:
    with context.database.begin_write() as connection:
        _require_alert(connection, name)
        definitions.remove_alert(connection, name)
    return RedirectResponse("/alerts", 303)


def _require_alert(connection: Connection, name: str) -> tuple[int, Alert]:
    """Return the id and the definition of the alert `name`, or raise HTTP 404."""
    for item in definitions.load_alerts(connection, name).items():
        return item
    raise HTTPException(404, f"No alert is named {name!r}.")


def _get_path(name: str) -> str:
    return f"/alerts/{quote(name, safe='')}"


def _get_feed_query(context: ConsoleContext, name: str) -> str:
    key = context.access_policy.compute_feed_key(f"/alerts/{name}.atom")
    return f"?key={key}" if key else ""


def _render_list(request: Request, context: ConsoleContext, form: AlertForm, error: str | None = None) -> Response:
    with context.database.begin_read() as connection:
        summaries = list_alert_summaries(connection)
    return render_template(
        request, "alerts.html", status_code=400 if error else 200, summaries=summaries, form=form, error=error
    )


def _render_alert(
    request: Request,
    context: ConsoleContext,
    name: str,
    *,
    page: int = 1,
    form: AlertForm | None = None,
    error: str | None = None,
    test_results: Sequence[Any] = (),
) -> Response:
    with context.database.begin_read() as connection:
        alert_id, alert = _require_alert(connection, name)
        entries = matches.list_recent_matches(connection, alert_id, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE)
        counts_by_day = matches.count_matches_by_day(connection, alert_id)
        statuses = [item for item in list_destination_statuses(connection) if item.destination in alert.destinations]
    stored_form = AlertForm.from_alert(alert)
    return render_template(
        request,
        "alert.html",
        status_code=400 if error else 200,
        alert=alert,
        path=_get_path(name),
        feed_path=f"{_get_path(name)}.atom{_get_feed_query(context, name)}",
        search=stored_form.model_dump(include=set(SavedSearch.model_fields), exclude_defaults=True),
        form=form or stored_form,
        error=error,
        statuses={get_destination_key(status.destination): status for status in statuses},
        test_results=test_results,
        entries=entries[:PAGE_SIZE],
        counts_by_day=counts_by_day,
        page=page,
        has_next_page=len(entries) > PAGE_SIZE,
    )
