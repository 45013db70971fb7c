"""Fields declared in meta tags and JSON-LD: site name, description, section, tags and canonical URL."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from _byline.extract.document import Document
from _byline.extract.html.structured_data import JsonObject, StructuredData, get_schema_types

MAX_TAGS, MAX_TAG_CHARS = 50, 80

# Rarely used patterns are strings that `re` compiles on first use, which reduces the import time.
_HTML_TAG_PATTERN = r"</?[a-z]{1,10}(?: [a-z-]{2,20}=[^<>]{0,200}| ?/)?>"
_INVISIBLE_CHARS_PATTERN = "[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]"
_ORIGIN_PATTERN = re.compile("https?://[^/?#]+")
_APP_NAME_META_KEYS = ("application-name", "apple-mobile-web-app-title", "citation_journal_title")
_PAGE_TYPES = ("page", "product", "recipe", "review", "howto", "question", "event", "course", "creativework")


def clean_declared_text(text: str) -> str:
    """Return `text` unescaped, without HTML tags, and normalized. Templates often escape a value twice."""
    if "&" in text:
        text = html.unescape(text)
    if "</" in text:
        text = re.sub(_HTML_TAG_PATTERN, "", text)
    return normalize_text(text)


def normalize_text(text: str) -> str:
    """Return `text` with whitespace collapsed, and without soft hyphens and control characters."""
    # Fast path: U+0020 is the only printable whitespace character.
    if text.isprintable() and "  " not in text:
        return text.strip()
    text = " ".join(text.split())
    return text if text.isprintable() else re.sub(_INVISIBLE_CHARS_PATTERN, "", text)


def get_json_ld_type(item: JsonObject) -> str:
    """Return the `@type` values of `item` as one lowercase string."""
    types = item.get("@type")
    return (types if isinstance(types, str) else get_schema_types(item)).lower()


def is_article(item: JsonObject) -> bool:
    """Return True if `item` is a JSON-LD article, posting or report."""
    types = get_json_ld_type(item)
    return "article" in types or "posting" in types or "report" in types


def find_page_objects(structured_data: StructuredData) -> list[JsonObject]:
    """Return the JSON-LD objects in `structured_data` that describe the page, articles first."""
    items = filter_json_ld_objects(structured_data)
    return [
        *filter(is_article, items),
        *[item for item in items if _is_page_type(get_json_ld_type(item)) and not is_article(item)],
    ]


def filter_json_ld_objects(structured_data: StructuredData) -> list[JsonObject]:
    """Return the JSON-LD objects in `structured_data` and their main entities.

    If there are several articles and <title> contains the headline of one, omit the other articles.
    """
    main_entities = [
        entity
        for item in structured_data.json_ld
        if "mainEntity" in item
        for entity in get_json_ld_values(item["mainEntity"])
        # A list is usually the questions of a FAQ, so only its articles count.
        if isinstance(entity, dict) and (entity is item["mainEntity"] or is_article(entity))
    ]
    items, title = structured_data.json_ld + main_entities, structured_data.title
    if len(items) < 2 or sum(map(is_article, items)) < 2:
        return items
    headlines = [
        clean_declared_text("".join(get_json_ld_strings(candidate.get("headline"))[:1])[:200])[:30]
        if is_article(candidate)
        else ""
        for candidate in items
    ]
    if not any(headline and headline in title for headline in headlines):
        return items
    return [item for item, headline in zip(items, headlines, strict=True) if headline in title]


@lru_cache(maxsize=256)
def _is_page_type(types: str) -> bool:
    return any(name in types for name in _PAGE_TYPES)


def get_json_ld_values(value: object) -> list[Any]:
    """Return the members of `value` if it is an array, a `@list` or a `@set`, otherwise `value` as a list."""
    if isinstance(value, dict):
        value = value.get("@list", value.get("@set", value))
    return value if isinstance(value, list) else [value]


def get_json_ld_strings(value: object, key: str = "name") -> list[str]:
    """Return the non-empty strings in `value`: a string, an object with `key` or `@value`, or a list of these."""
    if isinstance(value, str):
        return [value] if value else []
    values = get_json_ld_values(value)
    texts = [item.get(key, item.get("@value")) if isinstance(item, dict) else item for item in values]
    return [item for item in texts if isinstance(item, str) and item]


def get_site_names(structured_data: StructuredData, items: list[JsonObject]) -> list[str]:
    """Return the declared names of the site, the most reliable first."""
    names, organization_names = structured_data.meta.get("og:site_name", [])[:1], []
    for item in structured_data.json_ld:
        if (types := get_json_ld_type(item)) == "website":
            names += get_json_ld_strings(item.get("name"))
        elif types.endswith("organization"):
            organization_names += get_json_ld_strings(item.get("name"))
    for item in items:
        if "publisher" in item:
            names += get_json_ld_strings(item["publisher"])
    names += organization_names
    names += [structured_data.meta[name][0] for name in _APP_NAME_META_KEYS if name in structured_data.meta][:1]
    return [
        name
        for name in map(clean_declared_text, dict.fromkeys(names[:12]))
        if name and not name.startswith(("http", "@"))
    ]


def get_description(structured_data: StructuredData, items: list[JsonObject]) -> str | None:
    """Return the description from the meta tags or from the JSON-LD objects `items`, or None."""
    if declared := structured_data.get_meta("og:description", "description", "twitter:description", "dc.description"):
        return clean_declared_text(declared) or None
    return _get_first_clean_text(_iter_json_ld_strings(items, "description"))


def get_section(structured_data: StructuredData, items: list[JsonObject]) -> str | None:
    """Return the section from the meta tags or from the JSON-LD objects `items`; the first if there are several."""
    declared = structured_data.get_meta(
        "article:section", "og:article:section", "articlesection", "parsely-section", "section"
    )
    name = _get_first_clean_text([declared] if declared else _iter_json_ld_strings(items, "articleSection"))
    # "Global,Innovation" is a list, whereas "Arts, Books and Music" is one name.
    return name.partition(",")[0] if name and ", " not in name else name


def get_json_ld_breadcrumb_section(structured_data: StructuredData, title: str | None) -> str | None:
    """Return the section from the JSON-LD BreadcrumbList, or None. `title` identifies the page's own breadcrumb."""
    for item in structured_data.json_ld:
        if get_json_ld_type(item) == "breadcrumblist" and isinstance(breadcrumbs := item.get("itemListElement"), list):
            names = [
                _get_first_clean_text(get_json_ld_strings(breadcrumb) or get_json_ld_strings(breadcrumb.get("item")))
                for breadcrumb in breadcrumbs[:12]
                if isinstance(breadcrumb, dict)
            ]
            return select_breadcrumb_section([name or "" for name in names], title)
    return None


def select_breadcrumb_section(breadcrumbs: list[str], title: str | None) -> str | None:
    """Return the last of `breadcrumbs` between the home page and the current page, or None."""
    # The last breadcrumb is the current page if it is part of `title` or is too long for a section name.
    if breadcrumbs and (last := breadcrumbs[-1]) and (len(last.split()) > 3 or last in (title or "")):
        breadcrumbs = breadcrumbs[:-1]
    return next((name for name in reversed(breadcrumbs[1:]) if name and "/" not in name), None)


def get_tags(document: Document, items: list[JsonObject], link_texts: Iterable[str]) -> tuple[str, ...]:
    """Return the tags from the first source that has any.

    The `keywords` meta tag has the lowest priority because it is often identical on every page of a site.
    """
    meta = document.structured_data.meta
    keywords = get_json_ld_strings(items[0].get("keywords", "")) if items else ()
    for source in (meta.get("article:tag"), keywords, meta.get("news_keywords"), link_texts, meta.get("keywords")):
        if source and (tags := split_tags(source)):
            return tags
    return ()


def split_tags(texts: Iterable[str]) -> tuple[str, ...]:
    """Split `texts` at list separators, and return at most MAX_TAGS case-insensitively distinct tags."""
    tags_by_key: dict[str, str] = {}
    joined_text = clean_declared_text(",".join(islice(texts, MAX_TAGS))[: 2 * MAX_TAGS * MAX_TAG_CHARS])
    for separator in ";|" if joined_text.isascii() else ";|，、；،":
        joined_text = joined_text.replace(separator, ",")
    for part in joined_text.split(","):
        if 0 < len(tag := part.strip(' #"[]')) <= MAX_TAG_CHARS:
            tags_by_key.setdefault(tag.casefold(), tag)
    return tuple(tags_by_key.values())[:MAX_TAGS]


def get_canonical_url(document: Document) -> str | None:
    """Return the absolute URL from <link rel="canonical"> or `og:url`, or None."""
    structured_data = document.structured_data
    href = next((link.href for link in structured_data.links if link.rel == "canonical"), None)
    href = href or structured_data.get_meta("og:url")
    return make_absolute_url(document, href) if href else None


def make_absolute_url(document: Document, href: str) -> str | None:
    """Resolve `href` against the base URL of `document`. Common cases bypass `urljoin`, which is slow."""
    if href.startswith(("https://", "http://")):
        return href
    is_simple_path = href.startswith("/") and href[1:2] != "/" and "/." not in href and href.isprintable()
    if is_simple_path and not document.structured_data.base and (origin := _ORIGIN_PATTERN.match(document.url or "")):
        return origin[0] + href
    return document.resolve_url(href)


def _iter_json_ld_strings(items: list[JsonObject], key: str) -> Iterator[str]:
    return (text for item in items if key in item for text in get_json_ld_strings(item[key]))


def _get_first_clean_text(texts: Iterable[str]) -> str | None:
    return next(filter(None, map(clean_declared_text, texts)), None)
