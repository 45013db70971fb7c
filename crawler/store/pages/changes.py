"""Classification of the differences between two versions of a page."""

import re
from collections.abc import Callable
from itertools import filterfalse
from typing import Literal

from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.evidence import MarkupEvidence, remove_whitespace
from _byline.extract.page import Page

# "noise": only adverts, counters or navigation changed. "extraction": the same content was extracted differently.
# "edit": the publisher changed the article.
type ChangeKind = Literal["noise", "extraction", "edit"]

_NUMBER = r"\d[\d.,]{0,12}"
_UNITS = (
    r"(?:sec|seg|sek|min|h|std|stund|uur|or[ae]|tim|d|tag|jour|giorn|w|sem|sett|mo|mes|y|jahr|an|añ|"
    r"сек|мин|час|дн|ден|нед|godz|saat|gün)\w{0,8}"
)
_AMOUNT = rf"(?:{_NUMBER}|an?|one|a few|einer?|einem|une?|una|uma?) ?{_UNITS}"
_COUNTER_LABEL = (
    r"(?:(?:people|readers) (?:are |have )?(?:reading|viewing|read|viewed)(?: this(?: \w{1,9})?)?|views?|comments?|"
    r"shares?|likes?|reads?|readers?|replies|reply|reactions?|votes?|hits|visits?|visitors?(?: number)?|followers?|"
    r"kommentare?|aufrufe|commentaires?|vues|partages|comentarios?|comentários?|visitas|commenti|reacties|"
    r"komentarz\w{0,2}|yorum|просмотр\w{0,2}|комментари\w{1,2})"
)
_VOLATILE = re.compile(
    rf"\b{_AMOUNT} (?:ago|geleden|fa|sedan|siden|temu|önce|назад)\b|\b(?:vor|il y a|hace|há) {_AMOUNT}"
    rf"|\b(?:just now|yesterday|today)\b|{_NUMBER} ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日|분|시간|일) ?(?:前|전)|刚刚"
    rf"|\b(?:read|viewed|shared|seen|liked) (?:{_NUMBER} times|by {_NUMBER}[km]? \w{{1,12}})"
    rf"|\b{_NUMBER} ?[km]? {_COUNTER_LABEL}\b|\b{_COUNTER_LABEL} ?[:(]? ?{_NUMBER}[km]?\)?"
    rf"|(?:阅读|閱讀|浏览|瀏覽|点击|评论|評論|조회)(?:量|数|數|次数|수)? ?[:：(（]? ?{_NUMBER}",
    re.IGNORECASE,
)
_ADVERT = re.compile(
    r"\W{0,3}(?:advertisement|advert|ad|sponsored(?: content| by)?|anzeige|werbung|publicité|publicidade?|pubblicità|"
    r"advertentie|reklama?|реклама|广告|廣告)(?:\s{0,2}[:：|#\]–—]|\s-\s|\s?\d|\W{0,3}$)",
    re.IGNORECASE,
)
_TIMESTAMP_LINE = re.compile(
    r"\W{0,3}(?:(?:last |page )?(?:updated|published|posted|generated|rendered|served|loaded|cached)(?: at| on| in)?"
    r"|(?:server|current) time|this (?:article|story|post|page) (?:has been|was|has)|you are(?: our| the)?)"
    r"(?:[\W\dtz]|[ap]m|utc|gmt|ms|seconds|request)*",
    re.IGNORECASE,
)
_SENTENCE_TERMINATORS = tuple('.!?。！？”"')
# Counters and timestamps occur on short lines. In a longer sentence, "300 shares" is article content.
_MAX_VOLATILE_LINE_LENGTH = 100
_MAX_ADVERT_LINE_LENGTH = 200
# Each difference is searched for in both captures. Above this count, the change is classified as an edit without
# searching.
_MAX_DIFFERENCES = 40


def get_stable_lines(text: str) -> list[str]:
    """Return the lines of `text` without adverts, counters and relative times, with whitespace normalized."""
    lines = []
    for line in text.splitlines():
        line = " ".join(line.split())
        if len(line) <= _MAX_ADVERT_LINE_LENGTH and _ADVERT.match(line):
            continue
        if len(line) <= _MAX_VOLATILE_LINE_LENGTH:
            line = _strip_volatile_text(line)
        if line:
            lines.append(line)
    return lines


def _strip_volatile_text(line: str) -> str:
    remainder = _VOLATILE.sub("", line)
    if _TIMESTAMP_LINE.fullmatch(remainder):
        return ""
    if remainder == line or (line.endswith(_SENTENCE_TERMINATORS) and len(remainder.split()) > 2):
        return line
    return remainder if any(map(str.isalpha, remainder)) else ""


def has_same_content(old_page: Page, new_page: Page) -> bool:
    """Return True if title, authors and text are equal, ignoring whitespace and volatile lines."""
    return (
        remove_whitespace(old_page.title or "") == remove_whitespace(new_page.title or "")
        and _get_author_names_by_key(old_page).keys() == _get_author_names_by_key(new_page).keys()
        and (old_page.text == new_page.text or get_stable_lines(old_page.text) == get_stable_lines(new_page.text))
    )


def classify_change(
    old_page: Page, new_page: Page, capture: Capture, load_old_capture: Callable[[], Capture | None]
) -> ChangeKind:
    """Classify the change in title, text and authors from `old_page` to `new_page`, extracted from `capture`.

    Extraction can differ for the same article, because the models changed or a new advert changed a block's label.
    This is assumed if each differing text occurs equally often in both captures. `load_old_capture` is called only if
    the pages differ.
    """
    if has_same_content(old_page, new_page):
        return "noise"
    old_capture = load_old_capture()
    if old_capture and [part.body for part in old_capture.parts] == [part.body for part in capture.parts]:
        return "extraction"
    old_lines, new_lines = (
        [remove_whitespace(line) for line in get_stable_lines(page.text)] for page in (old_page, new_page)
    )
    common_lines = set(old_lines) & set(new_lines)
    removed, added = set(old_lines) - common_lines, set(new_lines) - common_lines
    is_reordered = [line for line in old_lines if line in common_lines] != [
        line for line in new_lines if line in common_lines
    ]
    if old_capture is None or is_reordered or len(removed) + len(added) > _MAX_DIFFERENCES:
        return "edit"
    old_evidence, new_evidence = MarkupEvidence(old_capture, old_page.text), MarkupEvidence(capture, new_page.text)
    differences = {*filterfalse(old_evidence.is_boilerplate, removed), *filterfalse(new_evidence.is_boilerplate, added)}
    differences |= ({remove_whitespace(old_page.title or "")} ^ {remove_whitespace(new_page.title or "")}) - {""}
    names = _get_author_names_by_key(old_page) | _get_author_names_by_key(new_page)
    differences |= {
        remove_whitespace(names[key])
        for key in _get_author_names_by_key(old_page).keys() ^ _get_author_names_by_key(new_page).keys()
    }
    if not differences:
        return "noise" if removed or added else "edit"
    return (
        "extraction"
        if all(
            0 < old_evidence.count_occurrences(difference) == new_evidence.count_occurrences(difference)
            for difference in differences
        )
        else "edit"
    )


def _get_author_names_by_key(page: Page) -> dict[str, str]:
    return {get_author_key(author.name): author.name for author in page.authors}
