"""Page-level features: the script of the language, and what the URL and the declarations say about the page's kind."""

import re
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData, get_schema_types

_SCRIPTS = {
    "cyrillic": ("ru", "uk", "bg", "sr", "mk", "be", "kk"),
    "greek": ("el",),
    "arabic": ("ar", "fa", "ur", "he"),
    "indic": ("hi", "bn", "ta", "te", "mr"),
    "unspaced": ("zh", "ja", "th"),
    "hangul": ("ko",),
}
# Each pattern is searched for in the URL's path and query, without a trailing slash or index file name.
_PATH_PATTERNS = {
    "url_is_index": re.compile(r"^$|^/(?:[a-z]{2}|blog|news|posts?|articles)$"),
    "url_has_taxonomy": re.compile(
        r"[/?&](?:tags?|cat|[ck]ategor\w+|topics?|them(?:a|en)|temas?|auth?ors?|auteurs?|archives?|se[ck]tions?|rubri\w+"
        r"|labels?|etiquet\w+|series|search|s)(?:[/=][^/]*)?(?:\.html?)?$"
    ),
    "url_has_page_number": re.compile(r"(?:[/?&](?:paged?|pagina|seite)[/=_-]?|/index-?)\d{1,4}(?:\.html?)?$"),
    "url_ends_with_period": re.compile(r"/(?:19|20)\d\d(?:/\d\d?){0,2}(?:\.html?)?$"),
    "url_has_date_and_slug": re.compile(r"/(?:19|20)\d\d[/-].*[^\W\d]{3}"),
    "url_has_long_slug": re.compile(r"(?:[-_]\w[^-_/]*){3}"),
    "url_has_identifier": re.compile(r"\d{5}|[?&](?:p|id)=\d"),
}
_MAX_URL_CHARS = 300
_INDEX_FILE = re.compile(r"(?:/index\.(?:html?|php))?/?$")
_ARTICLE_TYPE = re.compile(r"Article|Posting")
_LISTING_TYPE = re.compile(r"CollectionPage|ProfilePage|ItemList|\bBlog\b")
# Content management systems name the page's template in the class of <body>.
_ARTICLE_BODY_CLASS = re.compile(r"single|article|post(?!s)|detail|story")
_LISTING_BODY_CLASS = re.compile(r"archive|home|index|list|paged|(?:^| )(?:category|tag|author|blog)(?: |$|-template)")

PAGE_COLUMNS = (
    "language_en",
    "language_de",
    *(f"script_{script}" for script in _SCRIPTS),
    "has_url",
    *_PATH_PATTERNS,
    "og_type_article",
    "og_type_other",
    "declares_publication_time",
    "json_ld_article",
    "json_ld_listing",
    "body_class_article",
    "body_class_listing",
)


def compute_page_signals(
    dom: Dom, structured_data: StructuredData, url: str, language: str | None
) -> NDArray[np.float32]:
    """Return the values of PAGE_COLUMNS. `url` is empty if it is unknown."""
    path = _get_path(url).lower()
    og_type = structured_data.get_meta("og:type")
    schema_types = " ".join(map(get_schema_types, structured_data.json_ld))
    body_class = dom.class_names[next(dom.iter_nodes("body"), 0)][:_MAX_URL_CHARS]
    values = (
        language == "en",
        language == "de",
        *(language in languages for languages in _SCRIPTS.values()),
        url,
        *(url and pattern.search(path) for pattern in _PATH_PATTERNS.values()),
        og_type == "article",
        og_type not in (None, "article"),
        "article:published_time" in structured_data.meta,
        _ARTICLE_TYPE.search(schema_types),
        _LISTING_TYPE.search(schema_types),
        _ARTICLE_BODY_CLASS.search(body_class),
        _LISTING_BODY_CLASS.search(body_class),
    )
    return np.fromiter(map(bool, values), np.float32, len(PAGE_COLUMNS))


def find_self_links(hrefs: list[str], url: str) -> list[bool]:
    """Return whether each of `hrefs` leads to the path of `url`. Resolving every link would be much slower."""
    path = _get_path(url)
    name = path.rpartition("/")[2]
    names = {name, unquote(name)} if name else set()
    suffixes = tuple(f"/{name}{ending}" for name in names for ending in ("", "/", "/index.html"))
    return [href in names or (href.endswith(suffixes) and _has_path(href, path)) for href in hrefs]


def _has_path(href: str, path: str) -> bool:
    """Return False if `href` has an absolute path other than `path`."""
    if href.startswith("/") or "//" in href:
        return unquote(_get_path(href if "//" in href else f"//{href}")) == unquote(path)
    return True


def find_home_links(hrefs: list[str], host: str) -> list[bool]:
    """Return whether each of `hrefs` leads to the home page of `host`, or to the index of a parent directory."""
    suffixes = (host, f"{host}/", f"{host}/index.html") if host else ()
    return [href.endswith(suffixes) or href.lstrip("./") in ("", "index.html") for href in hrefs]


def _get_path(url: str) -> str:
    """Return the path and query of `url`, without tracking parameters, a trailing slash or an index file name."""
    _, slash, path = url[:_MAX_URL_CHARS].partition("#")[0].partition("?utm_")[0].partition("//")[2].partition("/")
    return _INDEX_FILE.sub("", slash + path, 1)
