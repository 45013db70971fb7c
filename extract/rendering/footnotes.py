"""Finds the footnote references in the main text, and the notes that they link to."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from _byline.extract.document import Document
from _byline.extract.html.tags import HEADINGS

# A number, a letter or a symbol, optionally in brackets and after a word such as "note".
_MARKER = re.compile(r"[\[(]?\s?(?:[^\W\d]{1,5} ?(?=\d))?(\d{1,4}|[a-z]|[ivx]{1,6}|[*†‡§]{1,3})\s?[\])]?")
_NOTE_KEYWORD = re.compile(r"note|fn|ftn|cite|ref", re.I)
_BACKLINK_TEXT = re.compile(r"[\W\d]*|[a-z]|(?i:back|return|jump)\b.{0,20}")
# A larger target is a section of the page.
_MAX_NOTE_BLOCKS = 12
_MAX_REFERENCE_RUNS = 4


@dataclass(slots=True)
class Footnotes:
    """The footnotes of a page's main text."""

    # The blocks of each note, by Markdown label, in order of first reference.
    blocks_by_label: dict[str, range] = field(default_factory=dict)
    # The Markdown that replaces a text run: a reference, or "" for the rest of it and for a note's backlinks.
    replacements: dict[int, str] = field(default_factory=dict)


def find_footnotes(document: Document, blocks: list[int]) -> Footnotes:
    """Return the footnotes that `blocks` refer to. The notes themselves need not be in `blocks`."""
    return _FootnoteFinder(document).find_footnotes(set(blocks))


def remove_note_marker(text: str, label: str) -> str:
    """Return the Markdown `text` of a note without the leading marker that repeats its `label`."""
    return re.sub(
        rf"^(?:\\\[ ?{label} ?\\\]|\({label}\)|{label}(?:\\?[.):](?!\d)|(?=\n))|\\\[\\\]|[.:^↑](?=\s))\s*", "", text
    )


class _FootnoteFinder:
    def __init__(self, document: Document) -> None:
        self.dom, self.page_url = document.dom, (document.url or "").partition("#")[0]
        self.document, self.footnotes = document, Footnotes()
        self.label_by_first_block: dict[int, str] = {}
        self.note_blocks: set[int] = set()

    def find_footnotes(self, selected_blocks: set[int]) -> Footnotes:
        dom = self.dom
        for link in dom.iter_nodes("a"):
            start, end = dom.run_starts[link], dom.run_ends[link]
            href = dom.elements.nodes[link].attr("href") or ""
            if "#" not in href or not 0 < end - start <= _MAX_REFERENCE_RUNS:
                continue
            block, text = dom.get_block_index(start), unicodedata.normalize("NFKC", dom.get_text(link))
            is_in_note = block in self.note_blocks
            if not (is_in_note or block in selected_blocks):
                continue
            marker = _MARKER.fullmatch(text)
            if marker and (note := self._find_note(link, href)) and note.start > block:
                self._add_reference(link, marker[1], note)
            elif is_in_note and _BACKLINK_TEXT.fullmatch(text) and self._is_same_page(href):
                self.footnotes.replacements |= dict.fromkeys(range(start, end), "")
        return self.footnotes

    def _add_reference(self, link: int, marker: str, note: range) -> None:
        dom, notes = self.dom, self.footnotes.blocks_by_label
        if note.start not in self.label_by_first_block:
            label = marker if marker.isalnum() and marker not in notes else f"note{len(notes) + 1}"
            self.label_by_first_block[note.start], notes[label] = label, note
            self.note_blocks.update(note)
        # Brackets may be inside the <sup> and outside the link.
        parent = dom.parents[link]
        has_brackets = (
            dom.tags[parent] == "sup" and dom.run_ends[parent] - dom.run_starts[parent] <= _MAX_REFERENCE_RUNS
        )
        node = parent if has_brackets and dom.get_text(parent).strip("[]() ") == dom.get_text(link) else link
        self.footnotes.replacements |= dict.fromkeys(range(dom.run_starts[node], dom.run_ends[node]), "")
        space = " " * dom.text_runs[dom.run_ends[node] - 1][-1].isspace()
        self.footnotes.replacements[dom.run_starts[node]] = f"[^{self.label_by_first_block[note.start]}]{space}"

    def _is_same_page(self, href: str) -> bool:
        path = href.partition("#")[0]
        return not path or self.document.resolve_url(path) == self.page_url

    def _find_note(self, link: int, href: str) -> range | None:
        """Return the blocks of the note that `link` refers to, or None if it is not a footnote reference."""
        dom, fragment = self.dom, href.partition("#")[2]
        is_superscript = "sup" in (dom.tags[dom.parents[link]], dom.tags[dom.run_parents[dom.run_starts[link]]])
        if not (is_superscript or _NOTE_KEYWORD.search(f"{fragment} {dom.class_names[link]}")):
            return None
        target = self._node_by_anchor.get(unquote(fragment)) if self._is_same_page(href) else None
        if target is None or dom.run_starts[target] == len(dom.text_runs):
            return None
        first_block = dom.get_block_index(dom.run_starts[target])
        blocks = range(first_block, max(dom.get_block_range(target).stop, first_block + 1))
        if len(blocks) == 1 and _MARKER.fullmatch(dom.block_texts[first_block].rstrip(".:")):
            # The marker is a block of its own, and the note follows it.
            container = dom.get_container(first_block)
            rest = dom.get_block_range(container)
            blocks = range(first_block, rest.stop if rest.start == first_block and len(rest) > 1 else first_block + 2)
        is_note = len(blocks) <= _MAX_NOTE_BLOCKS and blocks.stop <= len(dom.block_texts)
        return blocks if is_note and dom.tags[dom.get_container(first_block)] not in HEADINGS else None

    @cached_property
    def _node_by_anchor(self) -> dict[str, int]:
        """The first node with each id or anchor name."""
        nodes: dict[str, int] = {}
        for node, element in enumerate(self.dom.elements.nodes):
            if anchor := element.attr("id"):
                nodes.setdefault(anchor, node)
            if self.dom.tags[node] == "a" and (anchor := element.attr("name")):
                nodes.setdefault(anchor, node)
        return nodes
