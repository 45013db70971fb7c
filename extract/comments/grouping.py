"""Groups the blocks labelled as comments into one `Comment` record each."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from _byline.extract.comments.authors import MAX_NAME_CHARS, SPEECH_VERB, find_comment_author
from _byline.extract.comments.detection import is_comments_heading
from _byline.extract.document import COMMENT, Document
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import SOFT_HYPHEN
from _byline.extract.page import Comment

COMMENT_THRESHOLD = 0.3
# The maximum length of a signature: a block with a comment's author, date or controls.
_MAX_SIGNATURE_WORDS = 20
# A linked block that repeats more often than this in a thread is a per-comment control.
_MAX_LINK_REPEATS = 3
_SIGNATURE_CLASS = re.compile(
    r"auth?or|user-?name|name\b|\bfn\b|meta|date|time|head|foot|info|posted|byline|action|repl|vote", re.IGNORECASE
)


@dataclass(slots=True)
class _CommentBlocks:
    body: list[int]
    signature: list[int] = field(default_factory=list)


def extract_comments(document: Document, main_blocks: Collection[int]) -> list[Comment]:
    """Return the comments of `document` in document order, excluding `main_blocks`."""
    is_comment = document.scores.labels[:, COMMENT] > COMMENT_THRESHOLD
    if not is_comment.any():
        return []
    dom, get_feature = document.dom, document.features.get_feature
    # Drop hidden blocks, such as form errors, unless the whole thread is collapsed.
    is_hidden = get_feature("inside_hidden") > 0
    is_visible = (
        is_comment & ~is_hidden
        if get_feature("words")[is_comment & ~is_hidden].sum() > _MAX_SIGNATURE_WORDS / 2
        else is_comment
    )
    is_visible = is_visible & (get_feature("control_chars") < get_feature("chars"))
    blocks = sorted(set(is_visible.nonzero()[0].tolist()).difference(main_blocks))
    blocks = [block for block in blocks if not is_comments_heading(dom.block_texts[block])]
    repeat_counts = Counter(dom.block_texts[block] for block in blocks if get_feature("links")[block])
    signatures = {
        block
        for block in blocks
        if repeat_counts[dom.block_texts[block]] > _MAX_LINK_REPEATS or _is_signature(document, block)
    }

    groups: list[_CommentBlocks] = []
    pending_signatures: list[int] = []
    signature_precedes_body = bool(blocks) and blocks[0] in signatures
    for block in blocks:
        if block in signatures:
            pending_signatures.append(block)
        elif (
            groups
            and not pending_signatures
            and _continues_comment(dom, groups[-1].body[-1], block, has_signatures=bool(signatures))
        ):
            groups[-1].body.append(block)
        else:
            groups.append(_CommentBlocks([block]))
            for line in pending_signatures:
                # Assign a signature between two comments to the one with the nearer common ancestor.
                previous_ancestor = _find_common_ancestor(dom, groups[-2].body[-1], line) if len(groups) > 1 else -1
                next_ancestor = _find_common_ancestor(dom, line, block)
                groups[
                    -1
                    if next_ancestor > previous_ancestor
                    or (next_ancestor == previous_ancestor and signature_precedes_body)
                    else -2
                ].signature.append(line)
            pending_signatures = []
    if groups:
        groups[-1].signature += pending_signatures
    if signatures:
        groups = [group for group in groups if group.signature or not _is_thread_boilerplate(document, group.body)]
    return [_build_comment(document, group) for group in groups]


def _is_thread_boilerplate(document: Document, blocks: list[int]) -> bool:
    """Return True if the unsigned `blocks` have a low comment score or mention comments, as moderation rules do."""
    is_low_confidence = document.scores.labels[blocks, COMMENT].max() < 0.5
    return bool(is_low_confidence or document.features.get_feature("comment_words")[blocks].any())


def _build_comment(document: Document, group: _CommentBlocks) -> Comment:
    """Build the comment for `group`. A preceding heading without the author's name becomes its first line."""
    dom, get_feature = document.dom, document.features.get_feature
    author = find_comment_author(dom, group.signature)
    subjects = [
        block
        for block in group.signature
        if author
        and block < group.body[0]
        and get_feature("heading_chars")[block]
        and author not in dom.block_texts[block]
        and not (
            get_feature("comment_words")[block] or get_feature("dates")[block] or get_feature("numbers")[block] > 1
        )
    ]
    text = "\n".join(dom.block_texts[block] for block in [*subjects[-1:], *group.body])
    return Comment(author=author, text=text.replace(SOFT_HYPHEN, ""))


def _is_signature(document: Document, block: int) -> bool:
    """Return True if `block` is comment metadata (author, date, "Reply") and not comment text."""
    dom = document.dom

    def get_value(column: str) -> float:
        return float(document.features.get_feature(column)[block])

    if get_value("words") - get_value("unspaced_chars") / 2 > _MAX_SIGNATURE_WORDS:
        return False
    node = dom.get_container(block)
    if (
        get_value("ends_sentence")
        and get_value("words") > 5
        and not get_value("numbers")
        and get_value("link_density") < 0.5
    ):
        return False
    if (
        dom.tags[node] == "p"
        and not dom.class_names[node]
        and "://" in dom.block_texts[block]
        and not get_value("class_author")
    ):
        return False
    if dom.tags[node] in ("dt", "h3", "h4", "h5", "h6", "header", "footer") or get_value("link_density") > 0.7:
        return True
    if get_value("words") <= 6 and re.search(rf"{SPEECH_VERB}[,.:… ]*$", dom.block_texts[block]):
        return True
    if get_value("words") == get_value("numbers") or _starts_entry(dom, block, node):
        return True
    if get_value("class_author") or get_value("class_date") or _SIGNATURE_CLASS.search(dom.class_names[node]):
        return True
    has_date = get_value("numbers") and (get_value("dates") or get_value("time_words"))
    return bool(has_date and not get_value("ends_sentence")) or (
        get_value("words") <= 5
        and (get_value("bold_share") + get_value("italic_share") > 0.5 or dom.block_texts[block].endswith(":"))
    )


def _starts_entry(dom: Dom, block: int, node: int) -> bool:
    """Return True if `block` is a short inline text at the start of `node`, before its paragraphs."""
    text, blocks = dom.block_texts[block], dom.get_block_range(node)
    is_unwrapped = len(blocks) > 1 and blocks.start == block and dom.run_parents[dom.block_offsets[block]] != node
    return (
        is_unwrapped and len(text) < MAX_NAME_CHARS / 2 and text[-1].isalnum() and dom.get_container(block + 1) != node
    )


def _continues_comment(dom: Dom, previous: int, block: int, *, has_signatures: bool) -> bool:
    """Return True if `block` continues the comment that ends at the block `previous`.

    With `has_signatures`, adjacent blocks always belong to the same comment.
    """
    previous_node, node = dom.get_container(previous), dom.get_container(block)
    if has_signatures and block == previous + 1:
        return True
    return previous_node == node or (
        dom.parents[previous_node] == dom.parents[node] and dom.tags[node] in ("p", "blockquote")
    )


def _find_common_ancestor(dom: Dom, earlier: int, later: int) -> int:
    """Return the lowest common ancestor of the blocks `earlier` and `later`. Deeper ancestors have higher indices."""
    return next(
        node
        for node in dom.iter_ancestors(dom.get_container(later))
        if dom.run_starts[node] <= dom.block_offsets[earlier]
    )
