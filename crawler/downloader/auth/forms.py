"""Detection and submission of login forms."""

import re
from typing import NamedTuple

from form2request import Request as Submission
from form2request import form2request
from lxml.html import FormElement, InputElement
from scrapy.http import Response, TextResponse

_USERNAME_FIELD = re.compile(r"user|login|mail|account|nick|ident|benutzer|^log$|^name$|^u?id$", re.IGNORECASE)
_NON_LOGIN_FORM = re.compile(r"regist|sign-?_?up|join|create|reset|change", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(r"display: ?none|visibility: ?hidden")


class LoginForm(NamedTuple):
    """A form element, and the names of its username and password fields."""

    element: FormElement
    username_field: str | None
    password_field: str

    def build_submission(self, username: str, password: str) -> Submission:
        """Return the submit request, including hidden fields. It is always a POST, because GET URLs appear in logs."""
        values = {self.username_field: username} if self.username_field else {}
        values[self.password_field] = password
        return form2request(self.element, values, method="POST", enctype="application/x-www-form-urlencoded")


def find_login_form(response: Response) -> LoginForm | None:
    """Return the login form in `response`, or None. Registration and password change forms are ignored."""
    if not isinstance(response, TextResponse) or b"password" not in response.body.lower():
        return None
    root = response.replace(url=response.urljoin("")).selector.root
    forms = (
        [form for element in root.iter("form") if (form := _parse_login_form(element))] if hasattr(root, "iter") else []
    )
    return min(forms, key=_get_form_sort_key, default=None)


def _parse_login_form(element: FormElement) -> LoginForm | None:
    # Invisible fields are honeypots for bots.
    inputs: list[InputElement] = [
        field
        for field in element.xpath(".//input[@name][not(@disabled or @hidden)]")
        if not _HIDDEN_STYLE.search(field.get("style", ""))
    ]
    passwords = [field for field in inputs if field.type == "password"]
    if len(passwords) != 1 or (passwords[0].get("autocomplete") == "new-password" and _is_registration_form(element)):
        return None
    positions = {field: position for position, field in enumerate(inputs)}

    def score_username_field(field: InputElement) -> tuple[bool, bool, float]:
        has_username_name = field.type == "email" or bool(_USERNAME_FIELD.search(field.get("name", "")))
        return (
            field.get("autocomplete") == "username",
            has_username_name,
            -abs(positions[passwords[0]] - 0.5 - positions[field]),
        )

    username_input = max(
        (field for field in inputs if field.type in ("text", "email", "tel")), key=score_username_field, default=None
    )
    return LoginForm(
        element, None if username_input is None else username_input.get("name"), passwords[0].get("name", "")
    )


def _is_registration_form(element: FormElement) -> bool:
    return any(_NON_LOGIN_FORM.search(element.get(name, "").partition("?")[0]) for name in ("action", "id", "name"))


def _get_form_sort_key(form: LoginForm) -> tuple[bool, bool, int]:
    """Return a key that sorts the most probable login form first."""
    return (
        _is_registration_form(form.element),
        form.username_field is None,
        len(form.element.xpath(".//input[not(@type='hidden')]")),
    )
