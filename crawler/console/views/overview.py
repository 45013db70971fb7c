"""`/`: database statistics, crawl status and the crawl form."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel, Field

from _byline.crawler.console.crawl_manager import CrawlRequest, RecrawlRequest
from _byline.crawler.console.parameters import PAGE_SIZE, CleanText, ConsoleContext, ContextDependency, PageNumber
from _byline.crawler.console.rendering import render_template
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.reports.health import list_running_workers

router = APIRouter()


class CrawlForm(BaseModel):
    seeds: str = ""
    topic: CleanText = ""
    stored_topic: bool = False
    limit: int = Field(default=1000, ge=1, le=1_000_000_000)


@router.get("/")
def show_overview(request: Request, context: ContextDependency, page: PageNumber = 1) -> Response:
    return render_template(
        request, "overview.html", form=_build_initial_form(context), error=None, **_build_template_values(context, page)
    )


@router.post("/crawl")
def start_crawl(request: Request, context: ContextDependency, form: Annotated[CrawlForm, Form()]) -> Response:
    crawl = CrawlRequest(seeds=form.seeds, limit=form.limit, topic=form.topic, use_stored_topic=form.stored_topic)
    return _run_action(request, context, lambda: context.crawl_manager.start_crawl(crawl), form)


@router.post("/crawl/resume")
def resume_crawl(request: Request, context: ContextDependency) -> Response:
    return _run_action(request, context, context.crawl_manager.resume_crawl)


@router.post("/recrawl")
def start_recrawl(
    request: Request, context: ContextDependency, scope: Annotated[Literal["due", "all"], Form()] = "due"
) -> Response:
    recrawl = RecrawlRequest(includes_all=scope == "all")
    return _run_action(request, context, lambda: context.crawl_manager.start_crawl(recrawl))


@router.post("/crawl/stop")
def stop_crawl(context: ContextDependency) -> Response:
    context.crawl_manager.stop_crawl()
    return RedirectResponse("/", 303)


def _run_action(
    request: Request, context: ConsoleContext, action: Callable[[], None], form: CrawlForm | None = None
) -> Response:
    """Run `action` and redirect to the overview, or show the overview with its error and the submitted `form`."""
    try:
        action()
    except CrawlerError as error:
        values = _build_template_values(context, 1) | {
            "form": form or _build_initial_form(context),
            "error": str(error),
        }
        return render_template(request, "overview.html", status_code=400, **values)
    return RedirectResponse("/", 303)


def _build_initial_form(context: ConsoleContext) -> CrawlForm:
    """Return the crawl form with the values of the most recent crawl, or with the defaults."""
    status = context.crawl_manager.get_status()
    if status is None or not isinstance(crawl := status.request, CrawlRequest):
        return CrawlForm(stored_topic=True)
    uses_topic = crawl.use_stored_topic or bool(crawl.topic.strip())
    return CrawlForm(seeds=crawl.seeds, topic=crawl.topic, stored_topic=uses_topic, limit=crawl.limit)


def _build_template_values(context: ConsoleContext, page: int) -> dict[str, Any]:
    crawl = context.crawl_manager.get_status()
    with context.database.begin_read() as connection:
        workers = list_running_workers(connection)
    overview = context.overview_cache.get_overview()
    return {
        "database": context.database.path.name if context.database.path else context.database.name,
        "crawl": crawl,
        "is_recrawl": crawl is not None and isinstance(crawl.request, RecrawlRequest),
        "other_workers": [worker for worker in workers if not crawl or worker.pid != crawl.pid],
        "overview": overview,
        "sites": overview.sites[(page - 1) * PAGE_SIZE : page * PAGE_SIZE],
        "page": page,
        "has_next_page": len(overview.sites) > page * PAGE_SIZE,
    }
