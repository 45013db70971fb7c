"""The licence and the opt-outs that a page declares in its HTML."""

import re
from collections.abc import Iterable, Iterator

from _byline.extract.document import Document
from _byline.extract.page import OptOut

_OPT_OUT_BY_DIRECTIVE: dict[str, OptOut] = {"noai": "ai-train", "noimageai": "ai-train-images"}
_ARTICLE_TYPE = re.compile("Article|Posting|WebPage|Report")
_MAX_LICENSE_LENGTH = 2000


def extract_license(document: Document) -> str | None:
    """Return the URL of the licence of the main content of `document`, or None."""
    urls = (document.resolve_url(href) for href in _iter_license_hrefs(document) if len(href) <= _MAX_LICENSE_LENGTH)
    return next(filter(None, urls), None)


def extract_opt_outs(document: Document) -> tuple[OptOut, ...]:
    """Return the reservations in the meta tags of `document`, sorted."""
    meta = document.structured_data.meta
    directives = " ".join((*meta.get("robots", ()), *meta.get("byline", ())))
    opt_outs = get_directive_opt_outs(re.split(r"[\s,;]+", directives.lower()))
    if get_meta_reservation(document):
        opt_outs.add("tdm")
    return tuple(sorted(opt_outs))


def get_directive_opt_outs(directives: Iterable[str]) -> set[OptOut]:
    """Return the reservations among the lowercase robots `directives`."""
    return {_OPT_OUT_BY_DIRECTIVE[directive] for directive in directives if directive in _OPT_OUT_BY_DIRECTIVE}


def get_meta_reservation(document: Document) -> bool | None:
    return parse_tdm_reservation(document.structured_data.meta.get("tdm-reservation", ()))


def parse_tdm_reservation(values: Iterable[str]) -> bool | None:
    """Return True if one of the TDMRep `values` is 1, or else False if one is 0. Other values mean unset (None)."""
    stripped_values = {value.strip() for value in values}
    return True if "1" in stripped_values else False if "0" in stripped_values else None


def _iter_license_hrefs(document: Document) -> Iterator[str]:
    yield from (link.href for link in document.structured_data.links if "license" in link.rel.split())
    for item in document.structured_data.json_ld:
        if (value := item.get("license")) and _ARTICLE_TYPE.search(str(item.get("@type"))):
            value = value[0] if isinstance(value, list) else value
            value = value.get("url") or value.get("@id") if isinstance(value, dict) else value
            if isinstance(value, str) and value.startswith(("http://", "https://")):
                yield value
    for anchor in document.dom.elements.nodes[0].select('a[rel~="license" i]'):
        href = (anchor.attr("href") or "").strip()
        # A link in a figure or a caption gives the licence of an image.
        if href and not href.startswith("#") and anchor.closest('figure, [class*="caption" i]') is None:
            yield href
