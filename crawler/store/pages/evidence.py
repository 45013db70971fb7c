"""Checks of extracted lines against the markup of their capture."""

import html
import re
from functools import cached_property

from _byline.crawler.store.pages.captures import Capture
from _byline.extract.html.decoding import decode_html
from _byline.extract.html.parser import parse_html

_TAG = re.compile(r"<[^<>]*>")
_BOILERPLATE_CLASS_KEYWORDS = frozenset(
    "ad ads adv advert adverts advertisement advertising adslot adunit banner dfp promo promotion sponsor sponsored "
    "anzeige werbung count counter views visits visitors likes share shares sharing social stats timeago "
    "nav navigation menu breadcrumb breadcrumbs related recommended trending popular newsletter".split()
)
_CLASS_NAME_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# Wrapper elements have such class names too ("has-ads"), so only small elements count as boilerplate.
_MAX_BOILERPLATE_LENGTH = 600
# "Related: <link>" is navigation, but a sentence that contains a link is not.
_MIN_LINK_TEXT_RATIO = 0.7


def remove_whitespace(text: str) -> str:
    return "".join(text.split())


class MarkupEvidence:
    """A capture and the text extracted from it. Pass lines through `remove_whitespace` first."""

    def __init__(self, capture: Capture, text: str) -> None:
        self._capture = capture
        self._text = remove_whitespace(text)

    def count_occurrences(self, line: str) -> int:
        return self._source_text.count(line)

    def is_boilerplate(self, line: str) -> bool:
        """Return True if the markup identifies `line` as an advert, a counter or navigation."""
        container_texts, link_texts = self._boilerplate_texts
        return any(line in container_text for container_text in container_texts) or any(
            len(link_text) >= _MIN_LINK_TEXT_RATIO * len(line) and link_text in line for link_text in link_texts
        )

    @cached_property
    def _source_text(self) -> str:
        """The text content followed by the tags, because attributes can contain titles and names."""
        markup = "".join(decode_html(part.body, content_type=part.content_type)[0] for part in self._capture.parts)
        return remove_whitespace(html.unescape(_TAG.sub("", markup) + "".join(_TAG.findall(markup))))

    @cached_property
    def _boilerplate_texts(self) -> tuple[list[str], list[str]]:
        container_texts: list[str] = []
        link_texts: list[str] = []
        max_length = min(_MAX_BOILERPLATE_LENGTH, len(self._text) // 2)
        for part in self._capture.parts:
            for element in parse_html(part.body, content_type=part.content_type).iter("*"):
                tokens = map(
                    str.lower, _CLASS_NAME_TOKEN.findall(f"{element.get('class', '')} {element.get('id', '')}")
                )
                is_container = element.tag == "nav" or not _BOILERPLATE_CLASS_KEYWORDS.isdisjoint(tokens)
                if is_container or element.tag == "a":
                    text = ""
                    for text_run in element.itertext():
                        text += remove_whitespace(text_run)
                        if len(text) > max_length:
                            break
                    else:
                        (container_texts if is_container else link_texts).append(text)
        return container_texts, link_texts
