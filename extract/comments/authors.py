"""Extracts the author of a comment from its signature: the blocks with its name, date and controls."""

import re

from _byline.extract.html.dom import Dom
from _byline.extract.html.tags import HEADINGS

MAX_NAME_CHARS = 60

_NAME_CLASS = re.compile(r"auth?or|user|name|\bfn\b|nick|commenter", re.IGNORECASE)
SPEECH_VERB = r" (?:says|said|wrote|writes|sagte?|schrieb|schreibt|dit|dice|dijo|disse|zegt|pisze|пишет)\b"
# Most pages have no comments, so these patterns are compiled on first use.
_LABEL = r"^[(#]?\d{1,4}[.)]? (?![\w.]{3,9},? \d)|^(?:von|par|por) |^(?:.{0,50} )?[bB]y:? "
_DIVIDER = rf"(?i){SPEECH_VERB}.*|https?://\S+|[|•·,:：(\[]| [-–—/] "
_MONTH = (
    r"(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?"
)
_DATE = (
    r"(?i)(?:^|\bon )(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?$"
    rf"|(?:\b(?:on|at|am|le|el|il|op|in) )?(?:\b(?:{_MONTH})\.? )?(?<![^ ])#?\d++(?![a-z]{{3}}|_).*"
)
# A name in its own element is used verbatim unless it matches this pattern.
_NON_NAME_CONTENT = rf"\d\D+\d|\d \w|[:：|]|^(?i:by|posted)\b|^(?:von|par|por) |{SPEECH_VERB}"
_CONTROL_WORDS = frozenset(
    "by on at reply permalink quote profile posted says said share like report edit link #".split()
)


def find_comment_author(dom: Dom, signature_blocks: list[int]) -> str | None:
    """Return the name in `signature_blocks`, or None. Elements marked up as a name take precedence over text."""
    marked_up_runs = (
        dom.text_runs[run]
        for block in signature_blocks
        for run in range(dom.block_offsets[block], dom.block_offsets[block + 1])
        if any(
            dom.tags[node] == "cite" or _NAME_CLASS.search(dom.class_names[node])
            for node in (dom.run_parents[run], dom.parents[dom.run_parents[run]])
        )
    )

    def get_sort_key(block: int) -> tuple[bool, bool]:
        # Try headings last, because a heading is often the comment's subject.
        return not re.search(rf"\b[bB]y:? |{SPEECH_VERB}", dom.block_texts[block]), dom.tags[
            dom.get_container(block)
        ] in HEADINGS

    return next(filter(None, map(_parse_marked_up_name, marked_up_runs)), None) or next(
        filter(None, (_parse_name(dom.block_texts[block]) for block in sorted(signature_blocks, key=get_sort_key))),
        None,
    )


def _parse_marked_up_name(text: str) -> str | None:
    name = " ".join(text[: 3 * MAX_NAME_CHARS].split()).strip(",")
    return _parse_name(name) if re.search(_NON_NAME_CONTENT, name) else name if _is_name(name) else None


def _is_name(text: str) -> bool:
    return 1 < len(text) <= MAX_NAME_CHARS and text.lower() not in _CONTROL_WORDS and any(map(str.isalpha, text))


def _parse_name(text: str) -> str | None:
    """Return the first segment of `text` that is not a label, a date or a control, or None."""
    line = re.sub(_LABEL, "", " ".join(text[: 3 * MAX_NAME_CHARS].split()))
    for part in re.split(_DIVIDER, line):
        name = re.sub(_DATE, "", part.strip()).strip()
        if _is_name(name):
            return name
    return None
