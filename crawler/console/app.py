"""The FastAPI application: routes, middleware and error handling."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from _byline.crawler.console.access import AccessMiddleware, AccessPolicy
from _byline.crawler.console.crawl_manager import CrawlManager
from _byline.crawler.console.overview_cache import OverviewCache
from _byline.crawler.console.parameters import MAX_FORM_BYTES, ConsoleContext
from _byline.crawler.console.rendering import render_template
from _byline.crawler.console.views import alerts, api, authors, downloads, login, overview, pages, review
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.db.errors import DatabaseUnavailableError
from _byline.extract.errors import ExtractionError


def create_app(
    database: Database, access_policy: AccessPolicy | None = None, settings: Mapping[str, str] | None = None
) -> FastAPI:
    """Return the console application for `database`. `settings` are Scrapy settings for the crawls that it starts."""
    console = ConsoleContext(
        database, access_policy or AccessPolicy(), CrawlManager(database, settings or {}), OverviewCache(database)
    )

    @asynccontextmanager
    async def manage_lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(console.crawl_manager.close)

    app = FastAPI(
        title="byline",
        summary="The pages and authors in a byline database. Read-only.",
        version=version("byline"),
        # FastAPI's built-in documentation pages load scripts from external hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=MAX_FORM_BYTES,
        form_limits={"max_part_size": MAX_FORM_BYTES, "max_files": 0},
        lifespan=manage_lifespan,
    )
    app.state.console = console
    app.add_middleware(AccessMiddleware, access=console.access_policy)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.include_router(api.router)
    for view in (overview, pages, downloads, alerts, authors, review, login):
        app.include_router(view.router, include_in_schema=False)
    for error_class in (HTTPException, RequestValidationError, CrawlerError, ExtractionError):
        app.add_exception_handler(error_class, _handle_error)
    return app


def _handle_error(request: Request, error: Exception) -> Response:
    """Return the response for `error`: JSON for an API `request`, otherwise the HTML error page."""
    headers = None
    if isinstance(error, HTTPException):
        status_code, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status_code, message = 422, " ".join(f"{detail['loc'][-1]}: {detail['msg']}." for detail in error.errors())
    else:
        status_code, message = 503 if isinstance(error, DatabaseUnavailableError) else 400, str(error)
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message}, status_code, headers)
    response = render_template(request, "error.html", status_code=status_code, message=message, error_code=status_code)
    response.headers.update(headers or {})
    return response
