"""`/login`: token authentication for browsers."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from _byline.crawler.console.parameters import ContextDependency
from _byline.crawler.console.rendering import render_template

router = APIRouter()

# Browsers resolve "//host" and "/\host" to another origin.
_LOCAL_PATH = re.compile(r"/(?![/\\])[^\x00-\x20]*")


@router.get("/login")
def show_login_form(request: Request, context: ContextDependency) -> Response:
    if context.access_policy.is_authenticated(request):
        return RedirectResponse("/", 303)
    return render_template(request, "login.html", error=None)


@router.post("/login")
def submit_login(
    request: Request, context: ContextDependency, token: Annotated[str, Form()] = "", next: str = "/"
) -> Response:
    access_policy = context.access_policy
    if not access_policy.is_valid_token(token):
        return render_template(request, "login.html", status_code=403, error="Invalid token.")
    response = RedirectResponse(next if _LOCAL_PATH.fullmatch(next) else "/", 303)
    response.set_cookie(
        access_policy.cookie_name, access_policy.session_id, httponly=True, secure=request.url.scheme == "https"
    )
    return response
