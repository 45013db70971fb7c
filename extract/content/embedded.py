"""Extracts article text that is embedded in JSON-LD or in the state of a client-rendered page."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice

from _byline.extract.document import Document
from _byline.extract.errors import LimitError
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from _byline.extract.language.normalization import split_words

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_PARAGRAPH_END = re.compile(r"(?:<|\\u003[cC])(?:\\?/|\\u002[fF])p")
_TAG = re.compile(r"</[a-z]|<(?:br|p|img)\b", re.IGNORECASE)
_PARAGRAPH = re.compile(r"<p[ >]")
# Script state also contains teasers and legal notices. The article is identified by its word overlap with the meta
# description.
_MAX_BODIES, _MIN_DESCRIPTION_OVERLAP, _MIN_DESCRIPTION_WORDS = 20, 0.5, 5


def extract_json_ld_body(document: Document, *, longer_than: int) -> str:
    """Return the text of the JSON-LD `articleBody` if it has more than `longer_than` characters, otherwise ""."""
    for item in document.structured_data.json_ld:
        body = item.get("articleBody")
        if isinstance(body, str) and len(body) > longer_than:
            # The body may be plain text, HTML or escaped HTML.
            markup = unescape(body) if "&lt;" in body else body
            if not _TAG.search(markup):
                markup = markup.replace("<", "&lt;")
            text = _convert_html_to_text(markup if "</" in markup else markup.replace("\n", "<br>"))
            if len(text) > longer_than:
                return text
    return ""


def extract_script_body(document: Document, visible_text: str) -> str:
    """Return the article text from an HTML string in a script, or "" if `visible_text` is already the article."""
    description_words = set(
        split_words((document.structured_data.get_meta("og:description", "description") or "").lower())
    )

    def matches_description(text: str) -> bool:
        shared_words = description_words.intersection(split_words(text.lower()))
        return len(shared_words) >= _MIN_DESCRIPTION_OVERLAP * len(description_words)

    if len(description_words) < _MIN_DESCRIPTION_WORDS or matches_description(visible_text):
        return ""
    texts = (
        _convert_html_to_text(markup, include_top_level_text=False)
        for markup in islice(_iter_script_fragments(document), _MAX_BODIES)
    )
    return max(filter(matches_description, texts), key=len, default="")


def _iter_script_fragments(document: Document) -> Iterator[str]:
    """Yield each script string with several paragraphs, from the first <p> to the last end tag."""
    for script in document.dom.get_scripts():
        if script.text and _PARAGRAPH_END.search(script.text):
            for string in _STRING.findall(script.text):
                if len(_PARAGRAPH_END.findall(string)) > 1:
                    with suppress(ValueError):
                        markup = json.loads(string, strict=False)
                        if first := _PARAGRAPH.search(markup):
                            yield markup[first.start() : markup.rfind("</")]


def _convert_html_to_text(markup: str, *, include_top_level_text: bool = True) -> str:
    """Return the text of the HTML `markup`, or "" if it exceeds a limit.

    Without `include_top_level_text`, drop text outside block elements: in script state it is a template placeholder.
    """
    try:
        dom = build_dom(parse_html(markup))
    except LimitError:
        return ""
    return "\n\n".join(
        text
        for block, text in enumerate(dom.block_texts)
        if include_top_level_text or dom.tags[dom.get_container(block)] != "body"
    )
