"""Labels comment threads that the block classifier missed or detected only in part.

The classifier recognizes a thread by its class names, dates and controls. Without these, a thread resembles article
text with several bylines, and only its heading identifies it.
"""

import re
from dataclasses import replace

from _byline.extract.document import BOILERPLATE, BYLINE, COMMENT, MAIN, BlockScores
from _byline.extract.features import Features
from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import SENTENCE_ENDS
from _byline.extract.page import ARTICLE_KIND_INDEX, FORUM_KIND_INDEX

_HEADING = re.compile(
    r"""[\W\d]{0,12} (?:(?:readers?['’]?s?|user|your|all|one|vos|les|alle|ihre|ein)\ )?
    (?: comments? | responses? | (?:leser)?(?:kommentar(?:e|er)?|meinungen) | commentaires? | réactions
      | coment[aá]rios? | comment[io] | reacties? | kommentit | komentarz[ey]? | komentáře | комментари[ийяе]в?
      | коментарі | yorum(?:lar)? | σχόλια | (?:ال)?تعليقات | टिप्पणिय(?:ाँ|ां)
      | (?:网友|读者|網友|讀者|最新|全部|热门|条)?(?:评论|評論|留言)
      | (?:件の|読者)?コメント(?:一覧)? | (?:독자\ ?)?(?:댓글|의견) )
    (?:\ (?:des\ lecteurs|de\ (?:los\ )?lectores|dei\ lettori|dos\ leitores|читателей|القراء))? [\W\d]{0,12}""",
    re.IGNORECASE | re.VERBOSE,
)
_COUNT_OF_ONE = re.compile(r"(?<!\d)1(?!\d)|^(?:one|ein) ", re.IGNORECASE)
_MAX_HEADING_CHARS = 40
_HEADING_TAGS = frozenset(("h2", "h3", "h4", "h5"))
# Long enough for a name, a date and a time.
_MAX_SIGNATURE_CHARS = 60
# The first sentence of a comment is within this many blocks of its start.
_MAX_BLOCKS_TO_FIRST_SENTENCE = 8
# A page has one thread, or one per tab.
_MAX_HEADINGS = 3
# Comments follow at least this many words of text.
_MIN_ARTICLE_WORDS = 10
# Below this article probability the page is a forum, whose posts are its main text.
_MIN_ARTICLE_PROBABILITY = 0.1


def is_comments_heading(text: str) -> bool:
    """Return True if `text` is the heading of a comment section."""
    return len(text) < _MAX_HEADING_CHARS and bool(_HEADING.fullmatch(text))


def label_comment_threads(dom: Dom, features: Features, scores: BlockScores) -> BlockScores:
    """Return `scores` with the remaining blocks of each comment thread labelled as comments."""
    return _extend_trailing_thread(features, _label_threads_after_headings(dom, features, scores))


def _extend_trailing_thread(features: Features, scores: BlockScores) -> BlockScores:
    """Relabel the main blocks after an article's first comment as comments, if most words there are comments."""
    is_comment, kinds = scores.labels[:, COMMENT] > 0.5, scores.kinds
    if (
        not is_comment.any()
        or kinds[ARTICLE_KIND_INDEX] < _MIN_ARTICLE_PROBABILITY
        or kinds.argmax() not in (ARTICLE_KIND_INDEX, FORUM_KIND_INDEX)
    ):
        return scores
    words = features.get_feature("words")
    is_comment &= (words * scores.labels[:, MAIN]).cumsum() > _MIN_ARTICLE_WORDS
    is_comment[: scores.title.argmax()] = False
    start = is_comment.argmax()
    words_by_label = words[start:] @ scores.labels[start:]
    if not is_comment[start] or words_by_label[COMMENT] <= words_by_label[MAIN]:
        return scores
    labels = scores.labels.copy()
    labels[start:, COMMENT] += labels[start:, MAIN]
    labels[start:, MAIN] = 0
    return replace(scores, labels=labels)


def _label_threads_after_headings(dom: Dom, features: Features, scores: BlockScores) -> BlockScores:
    """Label the signed entries after a heading such as "3 comments" as comments."""
    get_feature = features.get_feature
    short_headings = (
        ((get_feature("heading_chars") > 0) & (get_feature("chars") < _MAX_HEADING_CHARS)).nonzero()[0].tolist()
    )
    for heading in [block for block in short_headings if is_comments_heading(dom.block_texts[block])][:_MAX_HEADINGS]:
        entries = _find_entries(dom, heading)
        # The comment form resembles one entry, so accept a single entry only if the heading's count is 1.
        if len(entries) < 2 - bool(_COUNT_OF_ONE.search(dom.block_texts[heading])):
            continue
        thread, is_main = slice(heading, entries[-1].stop), scores.labels[:, MAIN] > 0.5
        # A thread follows all main text, unlike a section of a manual or a report with the same heading.
        if not is_main[:heading].any() or is_main[thread.stop :].any() or get_feature("inputs")[thread].any():
            continue
        if _is_article_section(dom, heading, int(is_main[:heading].nonzero()[0][-1])):
            continue
        labels, author, date = scores.labels.copy(), scores.author.copy(), scores.date.copy()
        bodies = [entry[get_feature("chars")[entry.start : entry.stop].argmax()] for entry in entries]
        is_already_labeled = (labels[bodies, COMMENT] > 0.5).all()
        labels[thread, MAIN] = labels[thread, BYLINE] = author[thread] = date[thread] = 0
        if not is_already_labeled:
            blocks = [block for entry in entries for block in entry]
            labels[blocks] = 0
            labels[blocks, COMMENT] = 1
        labels[thread, BOILERPLATE] = 1 - labels[thread, COMMENT]
        scores = replace(scores, labels=labels, author=author, date=date)
    return scores


def _is_article_section(dom: Dom, heading: int, last_main: int) -> bool:
    """Return True if `heading`, such as "Responses", starts a section of the article.

    Such a heading is a sibling of the block `last_main`, is followed by a subheading and contains no count.
    """
    heading_node, paragraph, next_node = map(dom.get_container, (heading, last_main, heading + 1))
    is_sibling = dom.parents[heading_node] == dom.parents[paragraph]
    return is_sibling and dom.tags[next_node] in _HEADING_TAGS and not any(map(str.isdigit, dom.block_texts[heading]))


def _find_entries(dom: Dom, heading: int) -> list[range]:
    """Return the block range of each signed entry in the sequence of similar siblings after `heading`."""
    heading_node = dom.get_container(heading)
    if dom.tags[heading_node] not in _HEADING_TAGS or heading + 1 == len(dom.block_texts):
        return []
    # The first entry is the smallest element that starts after the heading and contains more than a signature.
    node = next(
        (
            ancestor
            for ancestor in dom.iter_ancestors(dom.get_container(heading + 1))
            if _is_entry(dom, ancestor, heading + 1)
        ),
        None,
    )
    if node is None:
        return []
    entries = [dom.get_block_range(node)]
    while (start := entries[-1].stop) < len(dom.block_texts):
        sibling = next(
            (
                ancestor
                for ancestor in dom.iter_ancestors(dom.get_container(start))
                if dom.parents[ancestor] == dom.parents[node]
            ),
            0,
        )
        if dom.tags[sibling] != dom.tags[node] or not _is_entry(dom, sibling, start):
            break
        entries.append(dom.get_block_range(sibling))
    return entries


def _is_entry(dom: Dom, node: int, start: int) -> bool:
    """Return True if `node` begins with a signature at the block `start` and continues with a sentence."""
    blocks, signature = dom.get_block_range(node), dom.block_texts[start]
    return (
        blocks.start == start
        and len(signature) <= _MAX_SIGNATURE_CHARS
        and not signature.endswith(SENTENCE_ENDS)
        and any(dom.block_texts[block].endswith(SENTENCE_ENDS) for block in blocks[1:_MAX_BLOCKS_TO_FIRST_SENTENCE])
    )
