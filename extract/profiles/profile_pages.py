"""Recognition of a page that presents one author, and extraction of that author's details."""

import re
from itertools import chain, islice

from _byline.extract.document import Document
from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import get_schema_types
from _byline.extract.language.normalization import make_name_key
from _byline.extract.page import Profile
from _byline.extract.profiles.boxes import find_author_boxes, read_box
from _byline.extract.profiles.json_ld import find_people, get_person_name, iter_people, read_person
from _byline.extract.profiles.values import clean_details

_PROFILE_URL = re.compile(
    r"/(?:auth?or(?:s|en|es|e|i|zy)?|auteurs?|avtor|yazar(?:lar)?|staff|people|person(?:en)?|profiles?|profil|perfil|team|by"
    r"|contributors?|writers?|journalists?|journaliste|reporters?|columnists?|members?|users?|bios?|redaktion)"
    r"/(?:[^/?#]+/){0,2}?([^/?#]+)/?(?:[?#]|$)|/@([^/?#]+)/?$|[?&]author(?:_name)?=([^&]+)",
    re.I,
)
# "Author: Ann Roe" and "Articles by Ann Roe".
_HEADING_LABEL = re.compile(r"^(?:[^:：]{1,30}[:：]|(?:\w+ ){1,3}(?:by|von|par|por)|about) ?", re.I)
_MAX_NAME_WORDS = 5
_MAX_HEADINGS = 4
_MAX_HEADER_NODES = 80
_MAX_HEADER_RUNS = 30
_HEADING_TAGS = ("h1", "h2", "h3", "h4")


def extract_page_subject(document: Document) -> Profile | None:
    """Return the profile of the person whom `document` presents, or None if it shows no such details."""
    structured_data, dom = document.structured_data, document.dom
    url_match = _PROFILE_URL.search(document.url or "")
    is_declared = structured_data.get_meta("og:type") == "profile" or any(
        "ProfilePage" in get_schema_types(item) for item in structured_data.json_ld
    )
    if not url_match and not is_declared:
        return None
    headings = {
        heading: node
        for node in reversed(
            [*chain(islice(dom.iter_nodes("h1"), _MAX_HEADINGS), islice(dom.iter_nodes("h2"), _MAX_HEADINGS))]
        )
        if (heading := _HEADING_LABEL.sub("", dom.get_text(node)[:200]).strip("“”\"' "))
        and len(heading.split()) <= _MAX_NAME_WORDS
    }
    name = _select_name(document, list(reversed(headings)), "".join(url_match.groups("")) if url_match else "")
    if name is None:
        return None
    values = [value for person in find_people(document, name) for value in read_person(person, "profile_page")]
    boxes = [_get_header_range(dom, headings[name])] if name in headings else []
    for box in boxes + find_author_boxes(dom, name, ())[:1]:
        values += read_box(dom, box, name, "profile_page")
    details = clean_details(document, name, values)
    return Profile(name=name, details=details, is_page_subject=True) if details else None


def _select_name(document: Document, headings: list[str], slug: str) -> str | None:
    """Return the heading or declared name that matches the URL's `slug`, or else the most prominent one."""
    declared_names = list(dict.fromkeys(filter(None, map(get_person_name, iter_people(document)))))
    slug_key, title = make_name_key(slug), document.structured_data.title
    candidates = [*headings, *declared_names]
    for name in candidates:
        if (name_key := make_name_key(name)) and name_key in slug_key:
            return name
    # The heading of the site is in the title too, but does not start it.
    in_title = sorted((name for name in candidates if name in title), key=title.index)
    return next(iter(in_title or (declared_names if len(declared_names) == 1 else headings)), None)


def _get_header_range(dom: Dom, heading: int) -> range:
    """Return the nodes from `heading` to the start of the article list or of the next part of the page."""
    end, limit = heading + 1, min(heading + _MAX_HEADER_NODES, len(dom.tags))
    while end < limit and dom.run_starts[end] < dom.run_starts[heading] + _MAX_HEADER_RUNS:
        tag = dom.tags[end]
        if tag in ("article", "footer", "aside", "nav", "time", "form") or (
            tag in _HEADING_TAGS and _is_linked(dom, end)
        ):
            break
        end += 1
    return range(heading, end)


def _is_linked(dom: Dom, node: int) -> bool:
    return (
        dom.run_ends[node] > dom.run_starts[node]
        and dom.find_ancestor(dom.run_parents[dom.run_starts[node]], "a") is not None
    )
