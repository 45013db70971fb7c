"""Detection of articles that are split over several pages.

rel="next" is not sufficient, because blogs use it for the next article. A link is a continuation if its URL is the
current URL with the next page number, or its text says "next page". The fetched page must then pass `is_same_article`.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

from _byline.crawler.discovery.links import get_base_url
from _byline.crawler.discovery.priority import LIKELY_ARTICLE_PRIORITY, compute_link_priority, is_index_url
from _byline.crawler.urls import get_host, normalize_url
from _byline.extract.page import Page, is_home_page

if TYPE_CHECKING:
    from _byline.extract.pipeline import ExtractionResult

# Long hardware reviews reach 30 pages.
MAX_PARTS = 50
# Above this ratio of link text, a page is treated as a listing regardless of its predicted kind.
_MAX_LINK_TEXT_RATIO = 0.4
_MIN_TEASERS = 5
_HEADLINE_LINKS = "//*[self::h1 or self::h2 or self::h3][not(ancestor::aside or ancestor::footer)]//a/@href"

_PAGE_WORD = r"(?:page|paged|pg|seite|pagina|página|strona|sida|side|sayfa|страница|стр)"
_NUMBER = r"(?P<number>[0-9]{1,2}|all)"
_END = r"(?=/?$|/?\?|\.[a-z]{3,5}(?:$|\?))"
# Each pattern, and whether it explicitly denotes a page number. In the others the number may be an article ID.
_PAGE_NUMBER_PATTERNS = (
    (re.compile(rf"(?<=[?&])(?:{_PAGE_WORD}(?:_?n(?:o|um|umber|r))?|pn)={_NUMBER}(?:&|$)", re.IGNORECASE), True),
    (re.compile(rf"(?<!comment)(?<!comments)[/_,-]{_PAGE_WORD}[/_-]?{_NUMBER}{_END}", re.IGNORECASE), True),
    (re.compile(rf"(?<=[?&])(?:p|part)={_NUMBER}(?:&|$)"), False),
    (re.compile(rf"[/_,-]p?{_NUMBER}{_END}"), False),
)
_NEXT_PAGE_TEXT = re.compile(
    r"\W{0,3}(?:next page|continued? (?:reading )?on (?:the )?(?:next )?page|nächste seite|weiter (?:auf|zu) seite"
    r"|page suivante|p[aá]gina (?:siguiente|seguinte|successiva)|próxima página|volgende pagina|następna strona"
    r"|nästa sida|следующая страница|下一页|下一頁|次のページ|다음 ?페이지)"
)
_PAGE_NUMBER_TEXT = re.compile(
    rf"\W{{0,3}}(?:{_PAGE_WORD}\W{{0,2}}([0-9]{{1,2}})\b.*|第?([0-9]{{1,2}})[页頁]?\W{{0,3}})"
)
_NEXT_TEXT = re.compile(
    r"\W{0,3}(?:next|continue|weiter|suivante?|suite|siguiente|avanti|volgende|далее|次へ|下页|다음|[›»>→])"
)
_PREVIOUS_TEXT = re.compile(
    r"\W{0,3}(?:prev|back|first|zurück|vorherige|erste|(?:page )?pr[eé]c[eé]dent|(?:página )?anterior"
    r"|vorige|назад|前へ|上一[页頁]|이전|[‹«<←])"
)
# A fast prefilter that matches the text of every pager link and of few other links.
_PAGER_START = re.compile(
    rf"\W{{0,3}}(?:{_PAGE_WORD}|第?[0-9])|{_NEXT_TEXT.pattern}|{_NEXT_PAGE_TEXT.pattern}", re.IGNORECASE
)
_NON_PAGINATION_TEXT = re.compile(r"comment|kommentar|coment|评论|story|article|artikel|post\b")
_TITLE_PAGE_SUFFIX = re.compile(
    rf"[\s|:,(（\[–—-]{{1,4}}(?:{_PAGE_WORD} ?\d+(?: ?(?:of|von|de|sur|/) ?\d+)?|\d+ ?/ ?\d+|continued|第\d+页)[)）\]]?"
    r"| ?[(（\[]\d\d?[)）\]]$"
)


class _PartUrl(NamedTuple):
    # The URL without its page number and trailing slash. It is the same for all parts.
    stem: str
    # 0 denotes the single-page view of all parts.
    number: int
    is_explicit: bool


def find_next_part_url(extraction: ExtractionResult, url: str, part_number: int = 1) -> str | None:
    """Return the URL of the part after the page at `url`, which is part `part_number` of its article, or None."""
    if part_number >= MAX_PARTS or not _is_prose_page(extraction.page):
        return None
    current_part = _parse_part_url(url)
    # On a first page, a bare trailing number is the article ID, unless it is a 1 that follows a slug.
    is_numbered = (
        current_part
        and current_part.number == part_number
        and (current_part.is_explicit or part_number > 1 or _ends_in_slug(current_part.stem))
    )
    stems = (
        {_strip_trailing_slash(url), current_part.stem}
        if current_part and is_numbered
        else {_strip_trailing_slash(url)}
    )
    labeled_next_url = None
    for link_url, text, rel in _iter_pager_links(extraction, url):
        part = _parse_part_url(link_url)
        if part and part.stem in stems:
            if part.number == part_number + 1 and (part.is_explicit or not _NON_PAGINATION_TEXT.search(text)):
                return link_url if _can_be_paginated(extraction, _get_first_part_url(part)) else None
        elif _NEXT_PAGE_TEXT.match(text) and not (part and part.is_explicit) and "comment" not in link_url + rel:
            labeled_next_url = link_url
    if (
        labeled_next_url
        and not (current_part and current_part.is_explicit and not is_numbered)
        and _can_be_paginated(extraction, url)
    ):
        return labeled_next_url
    return None


def find_first_part_url(extraction: ExtractionResult, url: str) -> str | None:
    """Return the URL of the first part if the page at `url` is a later part of an article, otherwise None."""
    current_part = _parse_part_url(url)
    if (
        current_part is None
        or current_part.number < 2
        or not _can_be_paginated(extraction, _get_first_part_url(current_part))
    ):
        return None
    base_url = get_base_url(extraction, url)
    links = [(link.href, link.text.lower()) for link in extraction.get_links() if "#comment" not in link.href]
    for href, text in [*links, (extraction.page.canonical_url or url, "1")]:
        link_url = normalize_url(href, base_url)
        # A navigation menu also links from /news/page-2 to /news/, so require the text of a pager link.
        if link_url is None or not (
            _parse_page_number(text) == 1 or (current_part.is_explicit and _PREVIOUS_TEXT.match(text))
        ):
            continue
        part = _parse_part_url(link_url)
        is_first = (
            part
            and part[:2] == (current_part.stem, 1)
            and (current_part.is_explicit or _ends_in_slug(current_part.stem))
        )
        if is_first or _strip_trailing_slash(link_url) == current_part.stem:
            return link_url
    return None


def find_part_urls(extraction: ExtractionResult, url: str) -> set[str]:
    """Return the URLs on the page at `url` that lead to other parts of its article or to its single-page view."""
    current_part = _parse_part_url(url)
    stem = (
        current_part.stem
        if current_part and (current_part.is_explicit or _ends_in_slug(current_part.stem))
        else _strip_trailing_slash(url)
    )
    name = stem.partition("?")[0].rpartition("/")[2].partition(".")[0]
    base_url = get_base_url(extraction, url)
    links = {
        link_url
        for link in extraction.get_links()
        if (name in link.href or len(link.href) < 20)
        and (link_url := normalize_url(link.href, base_url))
        and (part := _parse_part_url(link_url))
        and part.stem in (stem, _strip_trailing_slash(url))
        and (part.is_explicit or _is_pager_link(link.text.lower(), ""))
    }
    return links if links and _can_be_paginated(extraction, normalize_url(stem) or url) else set()


def is_same_article(first: Page, part: Page) -> bool:
    """Return True if `part`, which was linked as a continuation of `first`, belongs to the same article."""
    first_lines = set(first.text.split("\n"))
    # A comments page repeats the article text, and so does a server that ignores the page number.
    if sum(len(line) for line in part.text.split("\n") if line not in first_lines) * 4 <= len(part.text):
        return False
    if first.published and part.published and first.published[:10] != part.published[:10]:
        return False
    title, part_title = (_TITLE_PAGE_SUFFIX.sub("", (page.title or "").lower()).strip() for page in (first, part))
    part_url = _parse_part_url(part.url) if part.url else None
    if part_url is None or not (first.url or "").startswith(part_url.stem.partition("?")[0].rpartition(".")[0]):
        return bool(title) and title == part_title
    if part_url.is_explicit:
        # Later parts often have their own subtitle, but not a different author.
        names = {author.name for author in first.authors}
        return (
            title == part_title or not (names and part.authors) or any(author.name in names for author in part.authors)
        )
    return not part_title or title == part_title


def _parse_part_url(url: str) -> _PartUrl | None:
    start = url.index("/", 8)
    for pattern, is_explicit in _PAGE_NUMBER_PATTERNS:
        if match := pattern.search(url, start):
            if url[match.start()] == "/" and url.startswith(".", match.end()):
                # In /news/2.html or /page2.html the number is the whole file name, so the parts have no common stem.
                return None
            stem = _strip_trailing_slash((url[: match.start()] + url[match.end() :]).rstrip("?&"))
            return _PartUrl(stem, int(match["number"]) if match["number"].isdigit() else 0, is_explicit)
    return None


def _get_first_part_url(part: _PartUrl) -> str:
    return normalize_url(part.stem) or part.stem


def _strip_trailing_slash(url: str) -> str:
    path, separator, query = url.partition("?")
    return path.rstrip("/") + separator + query


def _ends_in_slug(stem: str) -> bool:
    return len(re.findall(r"[a-z]{2,}", stem.partition("?")[0].split("/", 3)[-1].rpartition("/")[2])) >= 3


def _parse_page_number(text: str) -> int | None:
    match = _PAGE_NUMBER_TEXT.fullmatch(text)
    return int(match[1] or match[2]) if match else None


def _is_pager_link(text: str, rel: str) -> bool:
    return "next" in rel or bool(
        _NEXT_TEXT.match(text) or _PAGE_NUMBER_TEXT.fullmatch(text) or _NEXT_PAGE_TEXT.match(text)
    )


def _iter_pager_links(extraction: ExtractionResult, url: str) -> Iterator[tuple[str, str, str]]:
    """Yield the normalized URL, text and rel of each same-host link that may belong to a pager."""
    links = [
        (href, text.lower(), rel)
        for href, text, rel, _, _ in extraction.get_links()
        if _PAGER_START.match(text) or "next" in rel or "page" in href[-12:]
    ]
    links += [(link.href, "", "next") for link in extraction.head_links if "next" in link.rel.lower()]
    base_url = get_base_url(extraction, url)
    for href, text, rel in links:
        is_comment_link = re.search(r"comment|kommentar", text + _get_fragment(href))
        if (_is_pager_link(text, rel) or "page" in href[-12:]) and not is_comment_link:
            link_url = normalize_url(href, base_url)
            if link_url and link_url != url and get_host(link_url) == get_host(url):
                yield link_url, text, rel


def _get_fragment(href: str) -> str:
    return href.partition("#")[2].lower()


def _is_prose_page(page: Page) -> bool:
    if not page.text or page.kind in ("forum", "product", "collection"):
        return False
    # A part with a pager may be misclassified as a listing, so a date or an author overrides the predicted kind.
    return page.kind in ("article", "documentation") or bool(page.published or page.authors)


def _can_be_paginated(extraction: ExtractionResult, url: str) -> bool:
    """Return True if the page is prose, and not a home page or a listing, whose page 2 is another listing."""
    page = extraction.page
    if not _is_prose_page(page) or is_index_url(url) or is_home_page(url):
        return False
    # A blog's home page shows whole paragraphs and may be classified as an article, but its headlines are links.
    base_url, headlines = get_base_url(extraction, url), cast("list[str]", extraction.root.xpath(_HEADLINE_LINKS))
    headline_urls = {
        link_url
        for href in headlines
        if (link_url := normalize_url(href, base_url)) and get_host(link_url) == get_host(url)
    }
    if len(headline_urls) >= _MIN_TEASERS and not (
        compute_link_priority(url) >= LIKELY_ARTICLE_PRIORITY and page.kind == "article"
    ):
        return False
    link_text_length = sum(len(link.text) for link in extraction.get_links() if link.in_content)
    return link_text_length < _MAX_LINK_TEXT_RATIO * len(page.text)
