"""Title comparison, splitting at separators, and detection of the site name among the segments."""

import re
from functools import lru_cache

from _byline.extract.html.dom import Dom
from _byline.extract.metadata.declared import clean_declared_text

MAX_TITLE_CHARS, MAX_SITE_CHARS, MAX_SEGMENTS = 400, 50, 6
# The logo is within this many blocks and nodes of the start of a page.
LOGO_BLOCKS, LOGO_NODES = 4, 40

_SEPARATOR_PATTERN = re.compile(r"( [-–—―|·•»«›>/\\~:*│⋆]{1,2} | ?[|│] ?|: )")
# Chinese, Japanese and Korean titles have no spaces around their separators.
_CJK_CHAR_PATTERN = "[^\x00-\u2e7f]"
_CJK_SEPARATOR_PATTERN = (
    f"{_SEPARATOR_PATTERN.pattern[:-1]}| ?[｜丨ㅣ] ?"
    f"|(?<={_CJK_CHAR_PATTERN})[-–—_－]{{1,2}} ?|[-–—_－]{{1,2}}(?={_CJK_CHAR_PATTERN}))"
)
_LOGO_PATTERN = "logo|masthead|site-?(?:title|name|brand)"
# A title and a site name joined by punctuation that is too common inside titles to be a general separator.
_SITE_SUFFIX_PATTERN = r"(?P<title>.+)(?:[-_：]|, |[(\[【（])(?P<name>[^-_：,(\[【（]{2,50})"
_SITE_PREFIX_PATTERN = r"[\[【]?(?P<name>[^\]】_：]{2,50})[\]】_：](?P<title>.+)"
_ASCII_NON_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_NON_WORD_PATTERN = re.compile(r"\W+")


def get_title_key(text: str) -> str:
    """Return a comparison key for `text` that ignores case, whitespace and punctuation."""
    key = text.casefold().encode(errors="ignore").translate(None, _ASCII_NON_ALPHANUMERIC).decode()
    return key if key.isalnum() else _NON_WORD_PATTERN.sub("", key)


@lru_cache(maxsize=64)
def split_title(text: str) -> list[str]:
    """Return the segments of `text` at even indices and the separators at odd indices."""
    if text.isascii() or max(text) <= "\u2e7f":
        return _SEPARATOR_PATTERN.split(text, MAX_SEGMENTS)
    return re.split(_CJK_SEPARATOR_PATTERN, text, maxsplit=MAX_SEGMENTS)


def find_logo_texts(dom: Dom, host: str) -> list[str]:
    """Return the text, or else the alt text, of the logo elements at the start of `dom`."""
    names = []
    home_urls = ("/", f"https://{host}", f"https://{host}/", f"http://{host}/")
    for text_run in dom.block_offsets[: min(LOGO_BLOCKS, len(dom.block_texts))]:
        node = dom.run_parents[text_run]
        if dom.elements[node].get("href") in home_urls if dom.tags[node] == "a" else _is_logo(dom, node):
            names.append(dom.get_text(node))
    if not names and "img" in (leading_tags := dom.tags[:LOGO_NODES]):
        node = leading_tags.index("img")
        if dom.elements[dom.parents[node]].get("href") in home_urls:
            names.append(dom.elements[node].get("alt", ""))
    return names


def build_site_keys(names: list[str], host: str) -> set[str]:
    """Return the comparison keys of the site names `names` and of `host`."""
    names = [*names, host.removeprefix("www."), max(host.split("."), key=len)]
    # A long name is the page title, which some templates declare as the site name.
    return {key for name in names if len(name) <= MAX_SITE_CHARS and (key := get_title_key(name))}


def _is_logo(dom: Dom, node: int) -> bool:
    return dom.tags[node] == "h1" and bool(
        re.search(_LOGO_PATTERN, f"{dom.class_names[node]} {dom.class_names[dom.parents[node]]}")
    )


def strip_site_name(text: str, site_keys: set[str]) -> str:
    """Return `text` without a site name that is delimited by brackets or by non-separator punctuation."""
    key = get_title_key(text)
    for pattern, has_name in ((_SITE_SUFFIX_PATTERN, key.endswith), (_SITE_PREFIX_PATTERN, key.startswith)):
        if (
            has_name(tuple(site_keys))
            and (match := re.fullmatch(pattern, text))
            and get_title_key(match["name"]) in site_keys
        ):
            return match["title"].strip()
    return text


def compute_site_similarity(text: str, site_keys: set[str]) -> float:
    """Return the similarity, from 0 to 1, of `text` to the closest of `site_keys`."""
    key, max_similarity = get_title_key(text), 0.0
    for site in site_keys:
        if site in key:
            max_similarity = max(max_similarity, len(site) / len(key))
        elif key in site:
            max_similarity = max(max_similarity, len(key) / len(site))
    return max_similarity


def find_site_name_in_title(document_title: str, key: str) -> str | None:
    """Return the segment that `document_title` adds before or after the title with `key`, or None."""
    document_title = clean_declared_text(document_title[: 2 * MAX_TITLE_CHARS])
    parts = split_title(document_title)
    if len(parts) > 1 and key in get_title_key(document_title):
        for name in (parts[-1], parts[0]):
            if get_title_key(name) not in key and len(name) <= MAX_SITE_CHARS:
                return name.strip()
    return None
