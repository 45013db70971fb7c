"""Read the author credits declared in JSON-LD, microdata, meta tags and feed entries."""

import html
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from _byline.extract.authors.keywords import is_unspaced
from _byline.extract.authors.names import MAX_CREDIT_CHARS, MAX_NAME_CHARS, reorder_inverted_name
from _byline.extract.document import Document
from _byline.extract.html.structured_data import JsonObject, StructuredData, get_schema_types
from _byline.extract.metadata.declared import filter_json_ld_objects, get_json_ld_values

type CreditOrigin = Literal["json_ld", "json_ld_other", "meta", "meta_other", "twitter", "feed"]

# A scientific paper can have thousands of authors. Entries beyond this limit are ignored.
MAX_CREDITS = 60
# A Role may refer to a person by `@id`, and be in a list itself. The limit also stops reference cycles.
_MAX_AUTHOR_DEPTH = 3

_ORIGIN_BY_META_NAME: dict[str, CreditOrigin] = {
    "author": "meta",
    **dict.fromkeys(
        """article:author article:author_name og:article:author og:author authors byl byline dc.creator dcterms.creator
        dc:creator creator citation_author parsely-author sailthru.author cxenseparse:author dable:author mrf:authors
        author_name article.author article_author mediator_author bepress_citation_author""".split(),
        "meta_other",
    ),
}
_ARTICLE_TYPES = ("Article", "Posting", "Report", "Recipe", "Review", "HowTo")
# The author of an object of these types is not the author of the page.
_OTHER_WORK_TYPES = ("Comment", "ImageObject", "Answer", "Book", "Movie", "Product", "MusicRecording")
_OTHER_ROLE_PROPERTIES = frozenset(("reviewedBy", "editor", "translator", "illustrator", "founder"))


class DeclaredCredit(NamedTuple):
    """A declared author value. `text` may contain several names, or text other than names."""

    text: str
    origin: CreditOrigin
    # The name of the declaration, such as "meta:author".
    source: str
    url: str | None = None
    # The schema.org type of the author, if declared.
    author_type: str = ""
    # The schema.org type of the object that has this author.
    work_type: str = ""


def get_declared_credits(document: Document) -> list[DeclaredCredit]:
    """Return the distinct declared credits of `document`, in document order within each origin."""
    meta = document.structured_data.meta
    credits = list(_iter_json_ld_credits(document.structured_data, document.language))
    credits += [
        DeclaredCredit(text, _ORIGIN_BY_META_NAME[name], f"meta:{name}")
        for name in meta
        if name in _ORIGIN_BY_META_NAME
        for text in meta[name]
    ]
    for label, value in (("twitter:label1", "twitter:data1"), ("twitter:label2", "twitter:data2")):
        # SEO plugins put a localized "Written by" value or a reading time in these tags.
        if label in meta and value in meta and not meta[value][0][0].isdigit():
            credits.append(DeclaredCredit(meta[value][0], "twitter", f"meta:{value}"))
    # Most `name` meta tags contain the headline, so skip the microdata search in that case.
    if any(len(name) <= MAX_NAME_CHARS and name not in document.structured_data.title for name in meta.get("name", ())):
        credits += _iter_microdata_credits(document)
    credits += [DeclaredCredit(text, "feed", "feed", work_type="NewsArticle") for text in document.hints.authors]
    cleaned = [DeclaredCredit(_clean_credit_text(credit.text), *credit[1:]) for credit in credits[: 4 * MAX_CREDITS]]
    return list(dict.fromkeys([credit for credit in cleaned if credit.text and not credit.text.startswith("http")]))


def get_publisher_names(document: Document) -> list[str]:
    """Return the site and publisher names in the JSON-LD of `document`."""
    names = []
    for item in document.structured_data.json_ld[:MAX_CREDITS]:
        publisher = item if get_schema_types(item).endswith(("Organization", "WebSite")) else item.get("publisher")
        if isinstance(publisher, dict) and isinstance(name := publisher.get("name"), str):
            names.append(name)
    return names


def _clean_credit_text(text: str) -> str:
    words = html.unescape(text[:MAX_CREDIT_CHARS]).split()
    # Remove email addresses: RSS formats an author as "ann@example.org (Ann Roe)".
    return reorder_inverted_name(" ".join([word for word in words if "@" not in word[1:]]))


def _iter_microdata_credits(document: Document) -> Iterator[DeclaredCredit]:
    """Yield the microdata authors whose name is in a meta tag. Visible microdata is handled as a byline."""
    for meta in document.dom.declarations:
        scope = meta.getparent()
        if meta.get("itemprop") == "name" and scope is not None and "author" in scope.get("itemprop", "").split():
            work_type = next(
                (ancestor.get("itemtype", "") for ancestor in scope.iterancestors() if ancestor.get("itemtype")), ""
            )
            if not work_type.endswith((*_OTHER_WORK_TYPES, "Review")):
                author_type = scope.get("itemtype", "").rpartition("/")[2]
                yield DeclaredCredit(meta.get("content", ""), "meta_other", "microdata", author_type=author_type)


def _iter_json_ld_credits(structured_data: StructuredData, language: str | None) -> Iterator[DeclaredCredit]:
    objects = structured_data.json_ld
    reader = _JsonLdAuthorReader(objects, language)
    headline, has_credit = None, False
    for item in filter_json_ld_objects(structured_data):
        authors = item.get("author") or item.get("creator")
        if not authors or (work_type := get_schema_types(item)).endswith(_OTHER_WORK_TYPES):
            continue
        origin: CreditOrigin = "json_ld_other"
        # Later articles with a different headline are teasers.
        if any(part in work_type for part in _ARTICLE_TYPES) and headline in (None, item.get("headline") or headline):
            origin, headline = "json_ld", item.get("headline")
        for credit in reader.iter_credits(authors, origin):
            has_credit = True
            yield credit._replace(work_type=work_type)
    # SEO plugins declare the author's account even without an article object. Several people indicate a staff list.
    people = [] if has_credit else [item for item in objects if get_schema_types(item).startswith("Person")]
    if len(people) == 1 and not any(_has_other_role_property(item) for item in objects):
        yield from (credit._replace(source="json_ld:person") for credit in reader.iter_credits(people, "json_ld_other"))


def _has_other_role_property(item: JsonObject) -> bool:
    is_other_work = ("author" in item or "creator" in item) and get_schema_types(item).endswith(_OTHER_WORK_TYPES)
    return is_other_work or not _OTHER_ROLE_PROPERTIES.isdisjoint(item)


class _JsonLdAuthorReader:
    """Reads the values of JSON-LD `author` properties, and resolves their `@id` references in `objects`."""

    def __init__(self, objects: list[JsonObject], language: str | None) -> None:
        self._objects = objects
        self._language = language or ""

    def iter_credits(self, value: object, origin: CreditOrigin) -> Iterator[DeclaredCredit]:
        """Yield a credit for each name in the property `value`."""
        authors = get_json_ld_values(value)[:MAX_CREDITS]
        for _ in range(_MAX_AUTHOR_DEPTH):
            authors = [member for author in authors for member in self._expand_author(author)][:MAX_CREDITS]
            if all(isinstance(author, dict) and "name" in author for author in authors):
                break
        for author in authors:
            if isinstance(author, dict):
                url = next((link for link in get_json_ld_values(author.get("url")) if isinstance(link, str)), None)
                for text in self._get_names(author):
                    yield DeclaredCredit(text, origin, origin, url, get_schema_types(author))

    def _expand_author(self, author: object) -> list[object]:
        """Return the object that `author` refers to, or the members of a nested list or of a schema.org Role."""
        if isinstance(author, str):
            is_reference = "#" in author or ":" in author or "/" in author
            return [(is_reference and self._objects_by_id.get(author)) or {"name": author}]
        if isinstance(author, dict) and "name" not in author:
            if isinstance(reference := author.get("@id"), str):
                author = self._objects_by_id.get(reference, {}) | author
            author = author if "name" in author else author.get("author", author)
        elif isinstance(author, dict) and "url" not in author and "@id" in author:
            # A reference may repeat the name and leave the profile URL to the full object.
            author = next((item | author for item in self._objects if item.get("@id") == author["@id"]), author)
        return get_json_ld_values(author)[:MAX_CREDITS]

    def _get_names(self, author: JsonObject) -> list[str]:
        """Return the names of `author`. Of language-tagged alternatives, return only the one in the page's language."""
        parts = [part for name in ("givenName", "familyName") if isinstance(part := author.get(name), str)]
        joined = "".join(reversed(parts)) if all(map(is_unspaced, parts)) else " ".join(parts)
        names = get_json_ld_values(author.get("name") or author.get("@value") or joined)[:MAX_CREDITS]
        languages = [str(name.get("@language", ""))[:2] if isinstance(name, dict) else "" for name in names]
        if len(set(languages)) > 1:
            names = [names[languages.index(self._language) if self._language in languages else 0]]
        texts = [name.get("@value") if isinstance(name, dict) else name for name in names]
        return [text for text in texts if isinstance(text, str)]

    @cached_property
    def _objects_by_id(self) -> dict[str, JsonObject]:
        """The objects at any depth that have an `@id`. The properties of objects with the same one are merged."""
        objects_by_id: dict[str, JsonObject] = {}
        values: list[object] = list(self._objects)
        for value in values:
            if isinstance(value, dict):
                if len(value) > 1 and isinstance(identifier := value.get("@id"), str):
                    merged = objects_by_id.setdefault(identifier, {})
                    merged |= {key: item for key, item in value.items() if key not in merged}
                values += [item for key, item in value.items() if isinstance(item, dict | list) and key != "@graph"]
            elif isinstance(value, list):
                values += value
        return objects_by_id
