"""Merges the pages of a paginated article into one record."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from _byline.extract.page import Page

_FOOTNOTE_DEFINITION = re.compile(r"^\[\^(\w+)\]: .*", re.MULTILINE)


def merge_pages(parts: Sequence[Page]) -> Page:
    """Return the first of `parts` with the content of all. Missing authors and dates come from later parts."""
    first = parts[0]
    if len(parts) == 1:
        return first
    images = {image.url: image for part in reversed(parts) for image in part.images}
    return replace(
        first,
        # The byline may be on the last page.
        authors=next((part.authors for part in parts if part.authors), ()),
        published=next((part.published for part in parts if part.published), None),
        modified=next((part.modified for part in parts if part.modified), None),
        text=_merge_texts(part.text for part in parts),
        markdown=None
        if first.markdown is None
        else _merge_texts(_relabel_footnotes(part.markdown or "" for part in parts)),
        comments=tuple(dict.fromkeys(chain.from_iterable(part.comments for part in parts))),
        images=tuple(images[url] for url in dict.fromkeys(image.url for part in parts for image in part.images)),
        tags=tuple(dict.fromkeys(chain.from_iterable(part.tags for part in parts))),
        flags=tuple(
            dict.fromkeys(chain(first.flags, (flag for part in parts for flag in part.flags if flag == "paywall")))
        ),
        confidence=min(part.confidence for part in parts),
    )


def _relabel_footnotes(texts: Iterable[str]) -> Iterator[str]:
    """Yield the Markdown `texts`. A footnote label that an earlier text defines differently gets the page number."""
    definitions: dict[str, str] = {}
    for page_number, text in enumerate(texts, 1):
        matches = _FOOTNOTE_DEFINITION.finditer(text)
        labels = [match[1] for match in matches if definitions.setdefault(match[1], match[0]) != match[0]]
        yield re.sub(rf"\[\^({'|'.join(labels)})\]", rf"[^\1-{page_number}]", text) if labels else text


def _merge_texts(texts: Iterable[str]) -> str:
    """Join `texts`, dropping the leading and trailing lines that an earlier text contains.

    Each page may repeat the standfirst, which is kept once. Lines that end every page, such as tags and the author's
    biography, belong to the template and are dropped. Repeated lines between new lines are kept.
    """
    pages = [text.split("\n") for text in dict.fromkeys(texts) if text]
    template_line_count = _count_common_last_lines(pages)
    seen_lines: set[str] = set()
    segments = []
    for page_lines in pages:
        lines = page_lines[: len(page_lines) - template_line_count]
        new_indices = [
            index
            for index, line in enumerate(lines)
            if line and (line not in seen_lines or line.startswith(_REPEATABLE_PREFIXES))
        ]
        if new_indices:
            segments.append("\n".join(lines[new_indices[0] : new_indices[-1] + 1]))
        seen_lines.update(lines)
    return "\n\n".join(segments)


def _count_common_last_lines(pages: list[list[str]]) -> int:
    """Return the number of lines that end all `pages`, or 0 if they are the whole of a page."""
    last_lines = zip(*map(reversed, pages), strict=False)
    common_lines = takewhile(
        lambda lines: len(set(lines)) == 1 and not lines[0].startswith(_REPEATABLE_PREFIXES), last_lines
    )
    line_count = len(list(common_lines))
    return line_count if len(pages) > 1 and line_count < min(map(len, pages)) else 0


# Code fences and table rows are expected to repeat.
_REPEATABLE_PREFIXES = ("```", "|")
