"""Tests of whether a fetched page is a version of a stored page, or something that was served in its place."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from _byline.crawler.store.reports.counts import INTERSTITIAL_FLAGS
from _byline.extract.page import Page, is_home_page, is_listing

# Each character of a script without spaces (Thai, CJK) counts as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u2e80-\ud7ff]|[^\W\u0e00-\u0e7f\u2e80-\ud7ff]+")
# Different reports from one template share most shorter sequences.
_SHINGLE_SIZE = 6
_MAX_COMPARED_LENGTH = 50_000
# The fraction of the stored text that an edit retains, and that a page with another URL and another title must retain.
_MIN_EDIT_CONTAINMENT = 0.5
_MIN_MOVE_CONTAINMENT = 0.8
# Edits remove a paragraph or two. A text with the same start and less than a third of the length is a teaser.
_MAX_TEASER_RATIO = 1 / 3
_TEASER_PREFIX_LENGTH = 80
_PARTIAL_WORD_LENGTH = 10


def split_compared_words(text: str) -> list[str]:
    return _WORD.findall(text[:_MAX_COMPARED_LENGTH].lower())


def get_invariant_words(text: str, url: str) -> list[str]:
    """Return the words of `text` without numbers and the words of `url`, by which the error pages of a site differ."""
    url_words = set(split_compared_words(unquote(url)))
    return [word for word in split_compared_words(text) if word not in url_words and not any(map(str.isdigit, word))]


def compute_containment(words: Sequence[str], other_words: Sequence[str]) -> float:
    """Return the fraction of the shingles of `words` that `other_words` contains, or 0 if `words` is empty."""
    size = min(_SHINGLE_SIZE, len(words))
    shingles, other_shingles = (
        set(zip(*(sequence[offset:] for offset in range(size)), strict=False)) for sequence in (words, other_words)
    )
    return len(shingles & other_shingles) / len(shingles) if shingles else 0.0


def is_listing_or_home_page(page: Page, url: str) -> bool:
    """Return True for a listing or a home page. A home page has authors only if it is a dated article."""
    return is_listing(page.kind) or (is_home_page(url) and not (page.kind == "article" and page.published))


def is_clear_article(page: Page) -> bool:
    return page.kind == "article" and bool(page.published or page.authors)


def is_interstitial(page: Page) -> bool:
    """Return True if `page` contains none of the requested content."""
    return (
        not INTERSTITIAL_FLAGS.isdisjoint(page.flags)
        or "javascript" in page.flags
        or not (page.text or is_listing(page.kind))
    )


def is_teaser(stored_page: Page, page: Page) -> bool:
    """Return True if `page` is the start of `stored_page` before a paywall."""
    if "paywall" in page.flags and "paywall" not in stored_page.flags:
        return True
    has_same_start = stored_page.text.startswith(page.text[:_TEASER_PREFIX_LENGTH])
    return (
        not is_listing(stored_page.kind)
        and is_much_shorter(stored_page, page)
        and ("paywall" in page.flags or has_same_start)
    )


def is_prefix(stored_page: Page, page: Page) -> bool:
    """Return True if the text of `page` is the start of that of `stored_page`, apart from a partial last word."""
    return len(page.text) < len(stored_page.text) and stored_page.text.startswith(page.text[:-_PARTIAL_WORD_LENGTH])


def is_much_shorter(stored_page: Page, page: Page) -> bool:
    return len(page.text) < _MAX_TEASER_RATIO * len(stored_page.text)


def has_lost_content(stored_page: Page, page: Page) -> bool:
    """Return True if `page` lacks most of the text of `stored_page`, and either its title or its authors."""
    has_lost_authors = bool(stored_page.authors) and not page.authors
    if page.title == stored_page.title and not (has_lost_authors and is_much_shorter(stored_page, page)):
        return False
    return _compute_text_containment(stored_page, page) < _MIN_EDIT_CONTAINMENT


def is_rewrite(stored_page: Page, page: Page) -> bool:
    """Return True if the authors or the date of `page` show that it is `stored_page` with a new title and text."""
    if stored_page.authors and not page.authors:
        return False
    if stored_page.published and page.published in (None, stored_page.published):
        return page.published is not None
    return _has_common_author(stored_page, page) and not is_much_shorter(stored_page, page)


def is_same_page(stored_page: Page, page: Page) -> bool:
    """Return True if `page`, which has another URL, is `stored_page`."""
    if is_interstitial(page):
        return False
    containment = _compute_text_containment(stored_page, page)
    if page.title != stored_page.title:
        # A new headline changes the slug, and often comes with an edit. The authors and the time of day remain.
        has_same_time = "T" in (page.published or "") and page.published == stored_page.published
        is_edit = has_same_time and _has_common_author(stored_page, page)
        return containment >= (_MIN_EDIT_CONTAINMENT if is_edit else _MIN_MOVE_CONTAINMENT)
    if containment >= _MIN_EDIT_CONTAINMENT or (is_listing(stored_page.kind) and is_listing(page.kind)):
        return True
    # The issues of a recurring column share their title and author, but not their date.
    has_same_day = (page.published or "")[:10] == (stored_page.published or "")[:10]
    return has_same_day and bool(page.published or page.authors) and bool(page.authors) >= bool(stored_page.authors)


def _has_common_author(stored_page: Page, page: Page) -> bool:
    return not {author.name for author in stored_page.authors}.isdisjoint(author.name for author in page.authors)


def _compute_text_containment(stored_page: Page, page: Page) -> float:
    return compute_containment(split_compared_words(stored_page.text), split_compared_words(page.text))
