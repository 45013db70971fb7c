"""Location and reading of the elements that present one author."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from _byline.extract.authors.keywords import AUTHOR_LABELS, OTHER_ROLE_LABELS
from _byline.extract.authors.names import has_job_title
from _byline.extract.html.dom import Dom
from _byline.extract.page import ProfileDetail
from _byline.extract.profiles.values import MAX_BIO_LENGTH, MAX_JOB_TITLE_LENGTH, SOCIAL_HOST

type _Source = Literal["author_box", "profile_page"]

_AUTHOR_CLASS = re.compile(
    r"auth?or|auteur|byline|bio(?![lmt])|writer|contributor|journalist|reporter|vcard|profile", re.I
)
_OTHER_CONTENT_CLASS = re.compile("comment|related|teaser|recommend|reviewer", re.I)
_JOB_CLASS = re.compile(
    r"job|role|(?<![a-z])position(?!-)|designation|occupation|(?:author|byline)[-_]*(?:title|function)", re.I
)
_BIO_CLASS = re.compile(r"bio(?![lmt])|desc|about", re.I)
_WEBSITE_CLASS = re.compile("website|homepage|sameas", re.I)
_BOX_HEADING = re.compile(
    r"about the (?:author|writer)|über (?:den autor|die autorin)|sobre (?:el|la|o|a) autor|à propos de l.auteur"
    r"|об авторе|作者简介",
    re.I,
)
_BYLINE_SEPARATOR = re.compile(r"[,|/·•(),，]| [-–—] ")
# Dates, and sentences such as "is a reporter".
_NOT_A_JOB_TITLE = re.compile(
    r"\d|@|:|\b(?:is|was|has|ist|est|es|by|von|view|more|follow|contact|email)\b|[.。!]$", re.I
)
_MAX_JOB_TITLE_WORDS = 8
_MIN_BIO_LENGTH = 40
# A larger element is the article or a list.
_MAX_BOX_BLOCKS = 16
_MAX_BOX_NODES = 200
_MAX_ANCESTORS = 7
_MAX_MENTIONS = 6


def find_author_boxes(dom: Dom, name: str, other_names: Sequence[str]) -> list[range]:
    """Return the node ranges of the author boxes and bylines that mention `name` and none of `other_names`."""
    spellings = (name, name.upper())
    mentions = (block for block, text in enumerate(dom.block_texts) if spellings[0] in text or spellings[1] in text)
    boxes = (_find_enclosing_box(dom, block, other_names) for block in islice(mentions, _MAX_MENTIONS))
    return [get_node_range(dom, node) for node in dict.fromkeys(boxes) if node is not None]


def get_node_range(dom: Dom, node: int) -> range:
    """Return `node` and its descendants, up to `_MAX_BOX_NODES`."""
    end, limit = node + 1, min(node + _MAX_BOX_NODES, len(dom.parents))
    while end < limit and dom.parents[end] >= node:
        end += 1
    return range(node, end)


def read_box(dom: Dom, nodes: range, name: str, source: _Source) -> list[ProfileDetail]:
    """Return the unvalidated details about `name` in `nodes`."""
    details = list(_iter_links(dom, nodes, source))
    text_nodes = [node for node in nodes if dom.run_ends[node] > dom.run_starts[node]]
    if not text_nodes:
        return details
    last_run = dom.run_starts[nodes.stop] if nodes.stop < len(dom.tags) else len(dom.text_runs)
    last_run = min(last_run, max(dom.run_ends[node] for node in text_nodes))
    blocks = range(dom.get_block_index(dom.run_starts[text_nodes[0]]), dom.get_block_index(last_run - 1) + 1)
    job_titles = [dom.get_text(node) for node in text_nodes if _JOB_CLASS.search(dom.class_names[node])]
    job_titles += filter(has_job_title, _iter_texts_after_name(dom, blocks, name))
    details += [
        ProfileDetail(field="job_title", value=title, source=source)
        for title in job_titles
        if _is_job_title(title, name)
    ]
    if paragraphs := [dom.block_texts[block] for block in blocks if _is_bio(dom, block, nodes, name, source)]:
        details.append(ProfileDetail(field="bio", value=" ".join(dict.fromkeys(paragraphs)), source=source))
    return details


def _find_enclosing_box(dom: Dom, block: int, other_names: Sequence[str]) -> int | None:
    """Return the outermost small ancestor of `block` that is marked as being about an author, or None."""
    box = None
    for node in islice(dom.iter_ancestors(dom.get_container(block)), _MAX_ANCESTORS):
        class_name = dom.class_names[node]
        blocks = dom.get_block_range(node)
        if len(blocks) > _MAX_BOX_BLOCKS or dom.tags[node] in ("article", "main", "body"):
            break
        if _OTHER_CONTENT_CLASS.search(class_name) and not _AUTHOR_CLASS.search(class_name):
            return None
        if _AUTHOR_CLASS.search(class_name) or _BOX_HEADING.match(dom.block_texts[blocks[0]]):
            text = " ".join(dom.block_texts[blocks.start : blocks.stop]).casefold()
            if len(text) > 2 * MAX_BIO_LENGTH or any(other.casefold() in text for other in other_names):
                break
            if box is not None and any(_is_other_role_line(dom.block_texts[index]) for index in blocks):
                break
            box = node
    return box


def _is_other_role_line(text: str) -> bool:
    """Return True if `text` credits someone who is not an author, such as "Reviewed by"."""
    return (
        len(text) <= MAX_JOB_TITLE_LENGTH and OTHER_ROLE_LABELS.matches_text(text) and AUTHOR_LABELS.matches_text(text)
    )


def _iter_links(dom: Dom, nodes: range, source: _Source) -> Iterator[ProfileDetail]:
    for node in nodes:
        if dom.tags[node] != "a":
            continue
        element = dom.elements[node]
        href = element.get("href", "").strip()
        if href[:7].lower() == "mailto:":
            yield ProfileDetail(field="email", value=href, source=source)
        elif "me" in element.get("rel", "").split() or _WEBSITE_CLASS.search(dom.class_names[node]):
            yield ProfileDetail(field="same_as", value=href, source=source)
        elif SOCIAL_HOST.search(href[:60].lower()):
            yield ProfileDetail(
                field="same_as", value=f"https:{href}" if href.startswith("//") else href, source=source
            )


def _iter_texts_after_name(dom: Dom, blocks: range, name: str) -> Iterator[str]:
    """Yield the phrase that follows each mention of `name`: the next one on its line, or else the next line."""
    for block in blocks:
        _, mention, remainder = dom.block_texts[block].partition(name)
        if not mention:
            continue
        if remainder.strip():
            yield next(filter(None, map(str.strip, _BYLINE_SEPARATOR.split(remainder[:MAX_JOB_TITLE_LENGTH]))), "")
        elif block + 1 in blocks:
            yield dom.block_texts[block + 1]


def _is_job_title(text: str, name: str) -> bool:
    return (
        len(text.split()) <= _MAX_JOB_TITLE_WORDS
        and name.casefold() not in text.casefold()
        and not _NOT_A_JOB_TITLE.search(text)
        and not _BOX_HEADING.match(text)
        and text.casefold() not in ("author", "autor", "auteur", "authors")
    )


def _is_bio(dom: Dom, block: int, nodes: range, name: str, source: _Source) -> bool:
    """Return True if `block` is prose that is marked as a biography, or that starts with a part of `name`."""
    text = dom.block_texts[block]
    if len(text.encode()) < _MIN_BIO_LENGTH:
        return False
    container = dom.get_container(block)
    is_link = all(
        dom.find_ancestor(dom.run_parents[run], "a") is not None
        for run in range(dom.block_offsets[block], dom.block_offsets[block + 1])
    )
    if is_link or dom.tags[container] in ("h1", "h2", "h3", "h4", "li"):
        return False
    class_names = " ".join(dom.class_names[node] for node in dom.iter_ancestors(container) if node in nodes)
    is_prose = any(mark in text for mark in (". ", "。", "，")) or text.endswith((".", "!", "…", "।"))
    is_marked = bool(_BIO_CLASS.search(class_names)) and (
        is_prose or (name not in text and "|" not in text and "©" not in text)
    )
    has_subject = any(part in text[: len(name) + 5] for part in name.split() if len(part) > 1)
    # A byline with a date also starts with the name.
    has_many_digits = sum(map(str.isdigit, text[:200])) * 12 > len(text[:200])
    return not has_many_digits and (is_marked or (is_prose and (has_subject or source == "profile_page")))
