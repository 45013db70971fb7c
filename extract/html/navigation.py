"""Detects navigation menus from markup alone, so that the traversal skips about 25% of a typical page."""

import re
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from _byline.extract.html.tags import SENTENCE_ENDS

MENU_TAGS = frozenset(("nav", "footer", "header", "ul", "div"))
MIN_LINKS = 8

_MENU_CLASS = re.compile(r"[mM]enu|[fF]ooter|[nN]av(?![a-z])|[nN]av(?:ig|bar|item|link|list)|\bnavi\b")
# Class names that exclude a menu: an article footer has the author and date next to its tag links, and a page wrapper
# has state classes such as "has-menu".
_CONTENT_CLASS = re.compile(r"entry|post|article|meta|author|comment|product|\b(?:has|with|no)[-_]")
_CONTENT_TAGS = ("h1", "article", "main", "time", "table")
# A longer text run is prose. More runs per link indicate content other than link labels and headings.
_MAX_LABEL_CHARS, _MAX_RUNS_PER_LINK = 150, 1.7
# Some sentences are allowed: menus describe a few of their links, and footers have a copyright line.
_LINKS_PER_SENTENCE, _MIN_SENTENCE_CHARS = 10, 30


class Menu(NamedTuple):
    """A skipped element, with its parent node and the next node in document order."""

    element: Element
    parent: int
    next_node: int


def has_menu_name(tag: str, class_name: str) -> bool:
    """Return True if `tag` or `class_name` indicates site navigation."""
    if tag == "nav":
        return True
    return bool(tag == "footer" or _MENU_CLASS.search(class_name)) and not _CONTENT_CLASS.search(class_name, 0, 100)


def has_many_links(element: Element) -> bool:
    """Return True if `element` contains at least MIN_LINKS links. Skipping a smaller menu saves no time."""
    return next(islice(element.iter_elements("a"), MIN_LINKS - 1, None), None) is not None


def is_likely_menu(element: Element) -> bool:
    """Return True if `element`, which has many links, is probably a menu.

    A <footer> and a <nav> with an end tag are accepted without checking their text.
    """
    is_trusted = element.tag == "footer" or (element.tag == "nav" and _has_end_tag(element))
    return not _has_content_tags(element) and (is_trusted or _contains_only_links(element))


def is_definite_menu(element: Element) -> bool:
    """Apply a stricter test than `is_likely_menu`, for pages whose only text may be inside `element`."""
    return element.tag == "nav" and not _has_content_tags(element) and _contains_only_links(element)


def _has_end_tag(element: Element) -> bool:
    """Return False if `element` may be unclosed and so extend to the end of its parent, unless it is in a <header>."""
    return any(isinstance(node, Element) for node in element.next_siblings) or element.closest("header") is not None


def _has_content_tags(element: Element) -> bool:
    has_content_tag = next(element.iter_elements(_CONTENT_TAGS), None) is not None
    return has_content_tag or (element.tag != "nav" and _belongs_to_article(element))


def _contains_only_links(element: Element) -> bool:
    runs, link_count = list(element.stripped_strings), len(element.find_all("a"))
    if len(runs) > _MAX_RUNS_PER_LINK * link_count:
        return False
    # Braces indicate CSS or JavaScript.
    long_runs = [run for run in runs if len(run) > _MIN_SENTENCE_CHARS and "{" not in run]
    sentence_count = sum(run.endswith(SENTENCE_ENDS) for run in long_runs)
    max_sentences: float = 1 + link_count // _LINKS_PER_SENTENCE
    return max(map(len, long_runs), default=0) <= _MAX_LABEL_CHARS and sentence_count <= max_sentences


def _belongs_to_article(element: Element) -> bool:
    parent = element.parent
    if (
        element.tag == "footer"
        and isinstance(parent, Element)
        and parent.tag != "body"
        and _CONTENT_CLASS.search(parent.attr("class") or "")
    ):
        return True
    return element.closest("article") is not None
