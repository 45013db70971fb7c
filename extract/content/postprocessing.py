"""Rules that correct the classifier's selection. docs/accuracy.md has the effect of each on unseen sites."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from _byline.extract.content.structures import find_structures
from _byline.extract.document import BYLINE, Document
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HEADINGS
from _byline.extract.metadata.flags import is_paywall_prompt

# In addition to the names, a byline has a label and possibly a date.
_MAX_BYLINE_EXTRA_CHARS = 32
# Photographer and editor credits may follow the author's.
_MAX_TRAILING_CREDIT_LINES = 3
# The period after an initial, an academic title or an abbreviated month does not end a sentence.
_SENTENCE_END = re.compile(r"[。！？]|[.!?][\"”’»]?$|[^\W\d]{3}(?<!Prof)[.!?] \D")
# Shorter blocks repeat legitimately: a refrain, "Serves 4", the same heading above each product.
_MIN_DUPLICATE_CHARS = 50
_MAX_LABEL_CHARS = 20
# A consent dialog has at least one legal keyword per this many words. Class names are not sufficient, because some
# sites use dialog class names for all content.
_MAX_WORDS_PER_LEGAL_KEYWORD = 150
# Three or four paragraphs, a standfirst and the offer.
_MAX_TEASER_BLOCKS = 8
# Below 1, because a bullet or a bracket may be outside the link.
_LINK_ONLY_DENSITY = 0.9
# Placeholder text for advertisements and media players. Its markup is often that of an ordinary paragraph.
PLACEHOLDER = re.compile(
    r"""\W{0,3}(?: advertisement | anzeige | werbung | publicité | publicidade? | pubblicità | advertentie | annonse?
    | reklama | реклама | (?:story|article)\ continues(?:\ (?:below|after)(?:\ th\w\w?)?(?:\ (?:ad|advert\w*|break))?)?
    | scroll\ to\ continue(?:\ reading|\ with\ content)? | your\ browser\ does\ not\ support\ .* )\W{0,3}""",
    re.IGNORECASE | re.VERBOSE,
)
# A byline or a date follows its headline within this many blocks.
_MAX_HEADER_BLOCKS = 5
_COLONS = (":", "：")
_MAX_PULL_QUOTES, _QUOTE_MARKS = 20, " .…\"'“”„‘’«»「」"
# A table or list is kept whole if this ratio of its blocks is selected.
_MIN_SELECTED_RATIO = 0.5
# The same for a table, by blocks or by characters. Its cells are short, so the classifier is less sure of them.
_MIN_SELECTED_TABLE_RATIO = 0.25


def postprocess_selection(
    document: Document, selected: NDArray[np.bool_], article_probability: float, headline_blocks: Collection[int]
) -> None:
    """Apply all rules to the mask `selected`, in place."""
    is_article = article_probability > 0.5
    if is_article and headline_blocks:
        _remove_appended_articles(document, selected, min(headline_blocks))
    _complete_structures(document, selected)
    selected[list(headline_blocks)] = False
    selected &= ~_find_consent_dialog_blocks(document, selected, headline_blocks)
    _remove_outer_links(document, selected, is_article=is_article)
    _remove_subscription_prompt(document, selected)
    _remove_placeholders(document, selected)
    if is_article:
        _remove_pull_quotes(document, selected)


def remove_byline_blocks(dom: Dom, blocks: list[int], author_names: Collection[str]) -> list[int]:
    """Return `blocks` without the leading and trailing lines that only credit `author_names`."""
    byline_blocks = set()
    trailing_lines = takewhile(
        lambda block: _is_standalone_line(dom, block), reversed(blocks[-_MAX_TRAILING_CREDIT_LINES:])
    )
    for block in {*blocks[:2], *trailing_lines} if len(blocks) > 1 else ():
        text = dom.block_texts[block]
        name_chars = sum(len(name) for name in author_names if name in text)
        if (
            name_chars
            and len(text) - name_chars <= max(_MAX_BYLINE_EXTRA_CHARS, name_chars)
            and not _SENTENCE_END.search(text)
        ):
            byline_blocks.add(block)
    return [block for block in blocks if block not in byline_blocks] if byline_blocks else blocks


def _is_standalone_line(dom: Dom, block: int) -> bool:
    """Return True if `block` is not a sentence, a list item or a table cell."""
    return dom.tags[dom.get_container(block)] not in ("li", "td") and not _SENTENCE_END.search(dom.block_texts[block])


def deduplicate_blocks(document: Document, selected: NDArray[np.bool_]) -> list[int]:
    """Return the indices of the `selected` blocks, without the duplicates that responsive layouts contain."""
    dom, get_feature, parents = document.dom, document.features.get_feature, document.features.tree.parents
    first_block_by_text: dict[str, int] = {}
    is_retained = selected.copy()
    repeated_chars = get_feature("repeated") * get_feature("chars")
    for block in (selected & (repeated_chars >= _MIN_DUPLICATE_CHARS)).nonzero()[0].tolist():
        original = first_block_by_text.setdefault(dom.block_texts[block], block)
        is_retained[block] = (
            original == block
            or (parents[original] == parents[block] and block - original > 1)
            or dom.tags[dom.get_container(block)] in ("td", "th", "li", "pre")
            or _is_repeated_verse_line(dom, original, block)
        )
    blocks: list[int] = is_retained.nonzero()[0].tolist()
    return blocks


def _is_repeated_verse_line(dom: Dom, original: int, block: int) -> bool:
    """Return True if `original` and `block` are lines of one paragraph or of sibling paragraphs, as in a refrain."""
    first, second = dom.get_container(original), dom.get_container(block)
    are_verses = dom.tags[first] == dom.tags[second] == "p" and len(dom.get_block_range(second)) > 1
    return (
        are_verses and dom.parents[first] == dom.parents[second] and dom.class_names[first] == dom.class_names[second]
    )


def _complete_structures(document: Document, selected: NDArray[np.bool_]) -> None:
    """Select the whole of each table, list or quotation that is mostly selected. No table stays partly selected."""
    chars = document.features.get_feature("chars")
    for tag, blocks in find_structures(document.dom, selected):
        if (selected_ratio := selected[blocks].mean()) >= _MIN_SELECTED_RATIO:
            selected[blocks] = True
        elif tag == "table":
            selected_char_ratio = chars[blocks] @ selected[blocks] / chars[blocks].sum()
            selected[blocks] = max(selected_ratio, selected_char_ratio) >= _MIN_SELECTED_TABLE_RATIO


def _find_consent_dialog_blocks(
    document: Document, selected: NDArray[np.bool_], headline_blocks: Collection[int]
) -> NDArray[np.bool_]:
    """Return a mask of the blocks in consent dialogs, whose text can be longer than a short article."""
    get_feature = document.features.get_feature
    in_dialog = get_feature("inside_class_dialog") > 0
    if not (in_dialog & selected).any() or not (selected & ~in_dialog).any():
        return np.zeros_like(in_dialog)
    run_ids = (~in_dialog).cumsum()
    legal_surplus = _MAX_WORDS_PER_LEGAL_KEYWORD * get_feature("legal_words") - get_feature("words")
    is_consent_dialog = np.bincount(run_ids, in_dialog * legal_surplus) > 0
    is_consent_dialog &= np.bincount(run_ids, in_dialog * (get_feature("control_chars") + get_feature("links"))) > 0
    is_consent_dialog[[run_ids[block] for block in headline_blocks if in_dialog[block]]] = False
    consent_blocks: NDArray[np.bool_] = in_dialog & is_consent_dialog[run_ids]
    return consent_blocks


def _remove_appended_articles(document: Document, selected: NDArray[np.bool_], headline_block: int) -> None:
    """Deselect everything from the next heading that has the markup of `headline_block` and its own byline or date."""
    dom, scores = document.dom, document.scores
    headline = dom.get_container(headline_block)
    parent = dom.parents[headline]
    is_distinctive = dom.tags[headline] == "h1" or (dom.tags[headline] in HEADINGS and dom.class_names[headline])
    for node in dom.iter_nodes(dom.tags[headline]) if is_distinctive else ():
        if dom.run_starts[node] >= dom.run_ends[parent] and all(
            dom.get_signature(first) == dom.get_signature(second)
            for first, second in ((headline, node), (parent, dom.parents[node]))
        ):
            block = dom.get_block_index(dom.run_starts[node])
            header = slice(block, block + _MAX_HEADER_BLOCKS)
            has_own_header = (scores.labels[header, BYLINE] + scores.date[header]).max() > 0.3
            if has_own_header and (document.features.get_feature("prose_chars") * selected)[headline_block:block].any():
                selected[block:] = False
                return


def _remove_placeholders(document: Document, selected: NDArray[np.bool_]) -> None:
    """Deselect placeholders for advertisements and media players."""
    dom = document.dom
    for block in (selected & (document.features.get_feature("lines") == 1)).nonzero()[0].tolist():
        if PLACEHOLDER.fullmatch(dom.block_texts[block]) and dom.tags[dom.get_container(block)] in ("p", "div"):
            selected[block] = False


def _remove_subscription_prompt(document: Document, selected: NDArray[np.bool_]) -> None:
    """Deselect the subscription prompt at the end of a paywall teaser, and the buttons and links after it."""
    blocks = selected.nonzero()[0].tolist()
    for block in blocks[:0:-1] if len(blocks) <= _MAX_TEASER_BLOCKS else ():
        if is_paywall_prompt(text := document.dom.block_texts[block]):
            selected[block:] = False
        elif len(text) > _MAX_LABEL_CHARS or _SENTENCE_END.search(text):
            break


def _remove_outer_links(document: Document, selected: NDArray[np.bool_], *, is_article: bool) -> None:
    """Deselect the links before and after the element that contains the article text."""
    dom, is_link = document.dom, document.features.get_feature("link_density") > _LINK_ONLY_DENSITY
    prose = (selected & ~is_link).nonzero()[0]
    if len(prose) < 2 or not (selected & is_link).any():
        return
    first, last = dom.block_offsets[prose[0]], dom.block_offsets[prose[-1]]
    common_ancestors = [node for node in dom.iter_ancestors(dom.run_parents[last]) if dom.run_starts[node] <= first]
    # Many links make any page score as a listing, so for non-articles only an <article> ancestor qualifies.
    if containers := [node for node in common_ancestors if is_article or dom.tags[node] == "article"]:
        container_blocks = dom.get_block_range(containers[0])
        selected[: container_blocks.start] = selected[container_blocks.stop :] = False


def _remove_pull_quotes(document: Document, selected: NDArray[np.bool_]) -> None:
    """Deselect quotations that only repeat a passage of the selected text."""
    texts, is_quote = document.dom.block_texts, document.features.get_feature("quote_chars") > 0
    quotes = (selected & is_quote).nonzero()[0].tolist()
    # Keep multi-block quotations and those introduced by a colon.
    isolated_quotes = [
        index
        for index in quotes
        if is_quote[max(index - 1, 0) : index + 2].sum() == 1 and not texts[index - 1].endswith(_COLONS)
    ]
    if isolated_quotes:
        text = " ".join([texts[block] for block in (selected & ~is_quote).nonzero()[0].tolist()]).lower()
        for block in isolated_quotes[:_MAX_PULL_QUOTES]:
            quote_text = texts[block].strip(_QUOTE_MARKS).lower()
            start = text.find(quote_text) if len(quote_text) >= _MIN_DUPLICATE_CHARS / 2 else -1
            selected[block] = start < 0 or text[start - 1 : start].isalpha()
