"""Conversion of a malformed feed or sitemap to well-formed XML.

After its first error, libxml2's own recovery drops every later entity reference, and may drop whole entries.
"""

import html
import re
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from _byline.crawler.discovery.candidate import DiscoveryError
from _byline.crawler.protocol.truncation import TruncatedBodyError

_NAME = r"[A-Za-z_][A-Za-z0-9_.-]*+(?::[A-Za-z_][A-Za-z0-9_.-]*+)?+"
# A quoted value cannot contain "</", so that a missing quote does not consume the following elements.
_VALUE = r""""(?:[^"<]|<(?!/))*+"|'(?:[^'<]|<(?!/))*+'|(?:[^\s"'<>/]|/(?!>))++"""
_ATTRIBUTE = re.compile(rf"({_NAME})\s*=\s*({_VALUE})")
# Every character that this pattern does not match is text, including the "<" of "Inflation < 2%".
_MARKUP = re.compile(
    rf"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*+>|</(?P<end>{_NAME})\s*>"
    rf"|<(?P<start>{_NAME})(?P<attributes>(?:\s*+{_NAME}\s*+=\s*+(?:{_VALUE}))*+)\s*+(?P<empty>/?)>",
    re.DOTALL,
)
_INVALID_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _OpenElement(NamedTuple):
    name: str
    # The index of its start tag in the output.
    part_index: int


def repair_xml(text: str, entry_names: Container[str]) -> str:
    """Return `text` as a well-formed document under a new root element. `entry_names` are lowercase tag names.

    Raise TruncatedBodyError if `text` ends before its root element does, and DiscoveryError if an entry has no start.
    """
    writer, offset = _BalancedWriter(entry_names), 0
    for match in _MARKUP.finditer(text):
        writer.add_text(html.unescape(text[offset : match.start()]))
        offset = match.end()
        if match["start"]:
            writer.add_start_tag(match["start"], _format_attributes(match["attributes"]), is_empty=bool(match["empty"]))
        elif match["end"]:
            writer.add_end_tag(match["end"])
        elif match["cdata"]:
            writer.add_text(match["cdata"])
    return writer.close()


def _escape_text(text: str) -> str:
    return html.escape(_INVALID_CHARACTERS.sub("", text))


def _format_attributes(text: str) -> str:
    values = {name: value[1:-1] if value[0] in "\"'" else value for name, value in _ATTRIBUTE.findall(text)}
    return "".join(f' {name}="{_escape_text(html.unescape(value))}"' for name, value in values.items())


class _BalancedWriter:
    """Writes tags and text, supplying missing end tags and dropping unmatched ones.

    An unclosed entry ends at the next entry. Any other unclosed element, such as <br>, ends at the next tag.
    """

    def __init__(self, entry_names: Container[str]) -> None:
        self._entry_names = entry_names
        # Each item is one tag and the text that follows it, so that an end tag can be appended after that text.
        self._parts = [["<document>"]]
        self._stack: list[_OpenElement] = []
        self._open_counts: Counter[str] = Counter()
        self._is_root_closed = False

    def add_text(self, text: str) -> None:
        if text:
            self._parts[-1].append(_escape_text(text))

    def add_start_tag(self, name: str, attributes: str, *, is_empty: bool) -> None:
        if not is_empty:
            self._stack.append(_OpenElement(name, len(self._parts)))
            self._open_counts[name.lower()] += 1
        self._parts.append([f"<{name}{attributes}{'/' if is_empty else ''}>"])

    def add_end_tag(self, name: str) -> None:
        key = name.lower()
        if not self._open_counts[key]:
            if key in self._entry_names:
                raise DiscoveryError(f"not valid XML: </{name}> has no start tag")
            return
        element = self._close_descendants(key)
        self._parts.append([f"</{element.name}>"])
        # Nothing follows the channel of an RSS 2.0 feed, so a missing </rss> loses no entry.
        self._is_root_closed |= element.part_index == 1 or (key == "channel" and self._parts[1][0].startswith("<rss"))

    def close(self) -> str:
        if not self._is_root_closed:
            raise TruncatedBodyError
        for element in self._stack:
            self._parts[element.part_index].append(f"</{element.name}>")
        return "".join(map("".join, self._parts)) + "</document>"

    def _close_descendants(self, key: str) -> _OpenElement:
        """Close the elements that are open inside the innermost element named `key`, then pop and return that one."""
        end_index = len(self._parts)
        while True:
            element = self._stack.pop()
            name = element.name.lower()
            self._open_counts[name] -= 1
            if name == key:
                return element
            last_index = element.part_index
            if name in self._entry_names:
                last_index, end_index = self._find_entry_end(element, end_index) - 1, element.part_index
            self._parts[last_index].append(f"</{element.name}>")

    def _find_entry_end(self, entry: _OpenElement, max_index: int) -> int:
        start_tags = (f"<{entry.name}>", f"<{entry.name} ")
        indexes = range(entry.part_index + 1, max_index)
        return next((index for index in indexes if self._parts[index][0].startswith(start_tags)), max_index)
