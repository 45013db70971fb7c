"""Parses a page's <title>, <meta>, <link> and JSON-LD elements."""

import html
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from _byline.extract.html.dom import Dom
from _byline.extract.html.json_repair import parse_malformed_json

type JsonObject = dict[str, Any]


class HeadLink(NamedTuple):
    """A <link> element. `rel` and `type` are in lower case."""

    rel: str
    href: str
    type: str


@dataclass(slots=True)
class StructuredData:
    """The unprocessed metadata of a page."""

    title: str = ""
    lang: str = ""
    base: str | None = None
    # Keyed by the lowercase value of name, property, itemprop or http-equiv.
    meta: dict[str, list[str]] = field(default_factory=dict)
    links: list[HeadLink] = field(default_factory=list)
    # The top-level objects of every JSON-LD script, with arrays and @graph flattened.
    json_ld: list[JsonObject] = field(default_factory=list)

    def get_meta(self, *names: str) -> str | None:
        """Return the content of the first meta tag in `names` that is present, or None."""
        for name in names:
            if name in self.meta:
                return self.meta[name][0]
        return None


def get_schema_types(item: JsonObject) -> str:
    """Return the @type values of `item`, separated by spaces."""
    value = item.get("@type")
    return " ".join(name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str))


def parse_structured_data(dom: Dom) -> StructuredData:
    """Collect the metadata elements of `dom`, from both <head> and <body>."""
    root = dom.elements[0]
    structured_data = StructuredData(lang=root.get("lang") or root.get("xml:lang") or "")
    for element in dom.declarations.nodes:
        tag, get = element.tag, element.attr
        if tag == "script":
            if "ld+json" in (get("type") or "").lower():
                structured_data.json_ld += _flatten_objects(_load_json(element.text))
        elif tag == "meta":
            name = get("property") or get("name") or get("itemprop") or get("http-equiv")
            if name and (content := (get("content") or "").strip()):
                structured_data.meta.setdefault(name.strip().lower(), []).append(content)
        elif tag == "link":
            rel = (get("rel") or "").lower()
            if rel != "stylesheet" and not rel.endswith("preload") and (href := (get("href") or "").strip()):
                structured_data.links.append(HeadLink(rel, href, (get("type") or "").lower()))
        elif tag == "base":
            structured_data.base = structured_data.base or get("href")
        elif not structured_data.title:
            structured_data.title = " ".join(element.text.split())
    return structured_data


def _load_json(source: str) -> object:
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError:
        # Some templates apply HTML escaping to the script content.
        return parse_malformed_json(html.unescape(source) if "&quot;@type" in source else source)


def _flatten_objects(value: object) -> list[JsonObject]:
    objects, stack = [], [value]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack += reversed(value)
        elif isinstance(value, dict):
            objects.append(value)
            stack.append(value.get("@graph"))
    return objects
