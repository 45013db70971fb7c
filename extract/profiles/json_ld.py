"""Reading of schema.org Person objects."""

from collections.abc import Iterator
from typing import Literal

from _byline.extract.authors.names import get_cached_name_key
from _byline.extract.document import Document
from _byline.extract.html.structured_data import JsonObject, get_schema_types
from _byline.extract.page import ProfileDetail

_MAX_LIST_LENGTH = 60
_MAX_NAME_LENGTH = 200
_FIELD_BY_PROPERTY: dict[str, Literal["job_title", "email", "same_as", "bio"]] = {
    "jobTitle": "job_title",
    "email": "email",
    "sameAs": "same_as",
    "description": "bio",
}


def iter_people(document: Document) -> Iterator[JsonObject]:
    """Yield the top-level Person objects of `document`, and the objects that are an author or a main entity."""
    for item in document.structured_data.json_ld[:_MAX_LIST_LENGTH]:
        if "Person" in get_schema_types(item):
            yield item
        for name in ("author", "creator", "mainEntity"):
            for value in _to_list(item.get(name)):
                if isinstance(value, dict) and (name != "mainEntity" or "Person" in get_schema_types(value)):
                    yield value


def find_people(document: Document, name: str) -> list[JsonObject]:
    """Return the objects that have details and whose name is `name`, possibly with a title or a degree."""
    name_key = get_cached_name_key(name)
    return [
        person
        for person in iter_people(document)
        if not person.keys().isdisjoint((*_FIELD_BY_PROPERTY, "contactPoint"))
        and name_key in (get_cached_name_key(part) for part in _list_name_forms(get_person_name(person)))
    ]


def get_person_name(person: JsonObject) -> str:
    parts = list_strings(person.get("name"))[:1] or [
        *list_strings(person.get("givenName")),
        *list_strings(person.get("familyName")),
    ]
    return " ".join(parts)[:_MAX_NAME_LENGTH]


def read_person(person: JsonObject, source: Literal["json_ld", "profile_page"]) -> list[ProfileDetail]:
    """Return the unvalidated details of `person`."""
    contacts = [contact for contact in _to_list(person.get("contactPoint")) if isinstance(contact, dict)]
    return [
        ProfileDetail(field=field, value=value, source=source)
        for name, field in _FIELD_BY_PROPERTY.items()
        for item in ((person, *contacts) if field == "email" else (person,))
        for value in list_strings(item.get(name))
    ]


def list_strings(value: object) -> list[str]:
    """Return the strings in `value`, which may be a list, a value object or an object with a name."""
    items = (item.get("@value") or item.get("name") if isinstance(item, dict) else item for item in _to_list(value))
    return [item for item in items if isinstance(item, str) and item]


def _list_name_forms(name: str) -> tuple[str, ...]:
    before_comma, _, after_comma = name.partition(", ")
    return (before_comma, f"{after_comma} {before_comma}") if after_comma else (name, name.removeprefix("By "))


def _to_list(value: object) -> list[object]:
    return value[:_MAX_LIST_LENGTH] if isinstance(value, list) else [value]
