"""Detection of status 200 pages whose content is missing or truncated: errors, interstitials and paywalls.

A flagged page never replaces a stored one, so each check requires two signals: a short text and a matching phrase.
"""

import re
from functools import cache
from itertools import takewhile

from _byline.extract.document import Document
from _byline.extract.features.geometry import CATEGORY_MASKS, PageGeometry
from _byline.extract.html.dom import Dom
from _byline.extract.language.normalization import split_words
from _byline.extract.metadata.flag_phrases import (
    BLOCKED_HEADINGS,
    BLOCKED_PHRASES,
    CONSENT_BUTTONS,
    CONSENT_WORDS,
    ERROR_HEADINGS,
    EXACT_ERROR_HEADINGS,
    FREE_ACCESS_PHRASES,
    LOADING_PHRASES,
    NOTICE_WORDS,
    PAYWALL_PHRASES,
    RESTRICTION_WORDS,
    SIGN_IN_PHRASES,
    SUBSCRIPTION_WORDS,
)
from _byline.extract.page import Flag

# Word limits count two characters of a script without spaces as one word. An error or access-denied notice has a few
# sentences; an article about one is longer.
MAX_NOTICE_WORDS = 150
# A paywall preview has up to three or four paragraphs.
MAX_PREVIEW_WORDS = 350
# A page that declares a paywall and has only a lead paragraph is a preview, even without a subscription prompt.
MAX_LEAD_WORDS = 70
MAX_APP_SHELL_WORDS = 30
# The heading of a notice has few words besides the matched phrase. A headline that contains the phrase has more.
MAX_EXTRA_HEADING_WORDS = 12
# Bot challenges and consent interstitials lack the site's navigation, but the latter list their purposes.
MAX_CHALLENGE_BLOCKS, MAX_CONSENT_BLOCKS = 40, 80
# Maximum distance in blocks from the end of the preview to the subscription prompt.
MAX_PROMPT_DISTANCE = 8
# A block of a subscription prompt has at most two or three sentences.
MAX_PROMPT_CHARS = 300
# A text up to this length is a label, not a sentence of an article.
MAX_LABEL_CHARS = 60
# A text of LONG_TEXT_CHARS exceeds every word limit above. Only a consent interstitial can be longer.
LONG_TEXT_CHARS, MAX_CONSENT_CHARS = 3000, 6000

_TITLE_SEPARATOR_PATTERN = r" [-–—·] |[|｜_]"
_APP_ROOT_ID_PATTERN = r"\b(?:root|app|__next|__nuxt|___gatsby|application|svelte|mount)\b"
_CHALLENGE_CLASS_PATTERN = "challenge-(?:form|running|platform)|cf-(?:browser-verification|error-details)|px-captcha"
_PAYWALL_CLASS_PATTERN = "(?i)paywall|regwall|piano-(?:offer|inline)|premium-(?:gate|wall)"
_NON_ARTICLE_MASK = CATEGORY_MASKS["navigation"] | CATEGORY_MASKS["related"] | CATEGORY_MASKS["comment"]


def detect_flags(
    document: Document, geometry: PageGeometry, text: str, *, has_byline_or_date: bool
) -> tuple[Flag, ...]:
    """Return the flags of `document`, whose main text is `text`. The result is empty for a normal page.

    Notices have no publication date or byline, so `has_byline_or_date` excludes "error", "blocked" and "consent".
    """
    if len(text) > MAX_CONSENT_CHARS:
        return ()
    word_count = _count_words(text) if len(text) < LONG_TEXT_CHARS else MAX_PREVIEW_WORDS
    if (
        word_count < MAX_NOTICE_WORDS
        and not has_byline_or_date
        and (flag := _detect_notice(document, text, word_count))
    ):
        return (flag,)
    if word_count < MAX_APP_SHELL_WORDS and _is_app_shell(document):
        return ("javascript",)
    if word_count < MAX_PREVIEW_WORDS and _is_paywall_preview(document, geometry, text, word_count):
        return ("paywall",)
    return ("consent",) if not has_byline_or_date and _is_consent_interstitial(document, text) else ()


def is_paywall_prompt(text: str) -> bool:
    """Return True if `text` asks the reader to subscribe or sign in to read the rest of the page."""
    if len(text) >= MAX_PROMPT_CHARS or _is_subscription_news(text):
        return False
    return bool(_find_phrases(PAYWALL_PHRASES, text) and _find_phrases(SUBSCRIPTION_WORDS, text))


def _is_subscription_news(text: str) -> bool:
    """Return True if `text` uses a phrase such as "for subscribers" in a report on prices, and not in a prompt."""
    phrases = _find_phrases(PAYWALL_PHRASES, text) if len(text) > MAX_LABEL_CHARS else []
    if len(phrases) != 1 or phrases[0].count(" ") != 1:
        return False
    remaining_text = text.lower().replace(phrases[0], " ")
    return not (_find_phrases(SUBSCRIPTION_WORDS, remaining_text) or _find_phrases(RESTRICTION_WORDS, remaining_text))


def _count_words(text: str) -> int:
    # Fast path: scripts without spaces need three UTF-8 bytes for most characters.
    if len(text.encode(errors="replace")) < 1.2 * len(text):
        return len(text.split())
    tokens = split_words(text)
    return len(tokens) - sum(len(word) == 1 and word > "\u0e00" for word in tokens) // 2


@cache
def _split_phrases(phrase_list: str, is_ascii: bool = False) -> list[str]:
    """Return the "|"-separated phrases of `phrase_list`; only the ASCII ones if `is_ascii`."""
    return [phrase.strip() for phrase in phrase_list.split("|") if phrase.isascii() or not is_ascii]


def _find_phrases(phrase_list: str, text: str) -> list[str]:
    text = text.lower().replace("’", "'")
    return [phrase for phrase in _split_phrases(phrase_list, text.isascii()) if phrase in text]


def _detect_notice(document: Document, text: str, word_count: int) -> Flag | None:
    dom = document.dom
    is_minimal_page = len(dom.block_texts) < MAX_CHALLENGE_BLOCKS and word_count < MAX_LEAD_WORDS
    if is_minimal_page and (
        _find_phrases(BLOCKED_PHRASES, " ".join(dom.block_texts))
        or re.search(_CHALLENGE_CLASS_PATTERN, " ".join(dom.class_names))
    ):
        return "blocked"
    headings = re.split(_TITLE_SEPARATOR_PATTERN, document.structured_data.title[:200])
    headings += [dom.get_text(node) for node in (list(dom.iter_nodes("h1")) or list(dom.iter_nodes("h2")))[:3]]
    first_sentences = [line.partition(". ")[0] for line in text.split("\n")[:3]]
    # A very short notice may have no heading, or only "Sorry", so its text is checked too.
    headings += (
        dom.block_texts if len(dom.block_texts) < 4 else first_sentences if word_count < MAX_APP_SHELL_WORDS else ()
    )
    phrase_lists: dict[Flag, str] = {"blocked": BLOCKED_HEADINGS, "error": ERROR_HEADINGS}
    for heading in dict.fromkeys(headings):
        for flag, phrase_list in phrase_lists.items():
            if len(heading) < 120 and _is_notice_heading(phrase_list, heading):
                return flag
    return None


def _is_notice_heading(phrase_list: str, heading: str) -> bool:
    """Return True if `heading` is a phrase of `phrase_list`, alone or with words that are typical of notices."""
    remaining_text = heading.lower().replace("’", "'")
    if remaining_text.strip("!. ") in _split_phrases(EXACT_ERROR_HEADINGS):
        return phrase_list is ERROR_HEADINGS
    phrases = _find_phrases(phrase_list, remaining_text)
    for phrase in sorted(phrases, key=len, reverse=True):
        remaining_text = remaining_text.replace(phrase, " ")
    extra_words = [word for word in split_words(remaining_text) if not word.isdigit()]
    # A status code such as 404 is a weak signal inside a sentence.
    max_extra_words = MAX_EXTRA_HEADING_WORDS if any(not phrase.isdigit() for phrase in phrases) else 2
    return bool(phrases) and (
        not extra_words or (len(extra_words) <= max_extra_words and bool(_find_phrases(NOTICE_WORDS, heading)))
    )


def _is_app_shell(document: Document) -> bool:
    dom = document.dom
    if not any("json" not in script.get("type", "") for script in dom.get_scripts()):
        return False
    # An app shell may have navigation and a footer, but no sentences except the JavaScript notice.
    javascript_notices = [text for text in dom.block_texts if "javascript" in text.lower()]
    if any(
        _count_words(text[:1000]) > MAX_APP_SHELL_WORDS / 2 and text not in javascript_notices
        for text in dom.block_texts
        if len(text) > 30
    ):
        return False
    has_mount_point = any(
        dom.run_ends[node] - dom.run_starts[node] <= 1
        and (
            tag == "app-root"
            or (tag in ("div", "main") and re.fullmatch(_APP_ROOT_ID_PATTERN, dom.elements[node].get("id", "")))
        )
        and len(dom.get_text(node)) < 30
        for node, tag in enumerate(dom.tags)
    )
    remaining_text = " ".join(text for text in dom.block_texts if text not in javascript_notices)
    return has_mount_point or (
        len(remaining_text) < 100
        and (bool(javascript_notices) or not remaining_text or bool(_find_phrases(LOADING_PHRASES, remaining_text)))
    )


def _is_paywall_preview(document: Document, geometry: PageGeometry, text: str, word_count: int) -> bool:
    dom, structured_data = document.dom, document.structured_data
    is_locked = structured_data.meta.get("article:content_tier") == ["locked"] or any(
        item.get("isAccessibleForFree") in (False, "false", "False", "FALSE") for item in structured_data.json_ld
    )
    if is_locked and (word_count < MAX_LEAD_WORDS or text.endswith(("…", "..."))):
        return True
    trailing_blocks = range(
        max(geometry.last_main_block - 3, geometry.headline_block + 1),
        min(geometry.last_main_block + 1 + MAX_PROMPT_DISTANCE, len(dom.block_texts)),
    )
    trailing_text = " ".join(
        [text[-MAX_PROMPT_CHARS:] for text in dom.block_texts[trailing_blocks.start : trailing_blocks.stop]]
    )
    if not is_locked and (not _find_phrases(SUBSCRIPTION_WORDS, trailing_text) or _is_donation_request(trailing_text)):
        return False
    # A prompt after a list of teasers refers to the site, not to this article.
    article_blocks = takewhile(
        lambda block: block < geometry.last_main_block or not _is_teaser_link(dom, block), trailing_blocks
    )
    blocks = [
        block
        for block in article_blocks
        if not _is_outside_article(geometry, dom.run_parents[dom.block_offsets[block]], is_locked)
    ]
    block_suffixes = [(block, dom.block_texts[block][1 - MAX_PROMPT_CHARS :]) for block in blocks]
    prompt_text = " ".join(
        suffix
        for block, suffix in block_suffixes
        if is_locked or block > geometry.last_main_block or not _is_subscription_news(suffix)
    )
    if _find_phrases(PAYWALL_PHRASES, prompt_text) and (is_locked or _find_phrases(SUBSCRIPTION_WORDS, prompt_text)):
        return True
    # Some sites put the paywall class on the complete article text, so only a short element counts as a prompt.
    ancestors = {node for block in blocks for node in dom.iter_ancestors(dom.run_parents[dom.block_offsets[block]])}
    paywall_texts = (
        dom.get_text(node)
        for node in ancestors
        if re.search(_PAYWALL_CLASS_PATTERN, dom.class_names[node]) and geometry.get_main_ratio(node) < 0.5
    )
    return any(
        len(paywall_text) < 600 and _find_phrases(SUBSCRIPTION_WORDS, paywall_text) for paywall_text in paywall_texts
    )


def _is_donation_request(text: str) -> bool:
    """Return True if `text` says that the site is free, and has no paywall phrase other than a sign-in phrase."""
    if not _find_phrases(FREE_ACCESS_PHRASES, text):
        return False
    return _find_phrases(PAYWALL_PHRASES, text) == _find_phrases(SIGN_IN_PHRASES, text)


def _is_outside_article(geometry: PageGeometry, node: int, is_locked: bool) -> bool:
    """Return True if `node` is in a page region whose subscription prompts do not refer to the article."""
    categories = geometry.get_ancestor_categories(node)
    if categories & _NON_ARTICLE_MASK or (not is_locked and categories & CATEGORY_MASKS["hidden"]):
        return True
    return bool(categories & CATEGORY_MASKS["footer"]) and geometry.dom.find_ancestor(node, "article") is None


def _is_teaser_link(dom: Dom, block: int) -> bool:
    link = dom.run_parents[dom.block_offsets[block]]
    is_list_link = dom.tags[link] == "a" and dom.tags[dom.parents[link]] == "li"
    return (
        is_list_link
        and _count_words(dom.block_texts[block]) > 4
        and not _find_phrases(SUBSCRIPTION_WORDS, dom.block_texts[block])
    )


def _is_consent_interstitial(document: Document, text: str) -> bool:
    """Return True if the prose of `document` is about consent and the page has an accept button."""
    dom = document.dom
    if len(dom.block_texts) > MAX_CONSENT_BLOCKS:
        return False
    prose_blocks = document.features.get_feature("prose_chars").nonzero()[0].tolist()
    consent_chars = other_chars = 0
    for block in prose_blocks or range(len(dom.block_texts)):
        if _find_phrases(CONSENT_WORDS, dom.block_texts[block][:600]):
            consent_chars += len(dom.block_texts[block])
        else:
            other_chars += len(dom.block_texts[block]) if prose_blocks else 0
        if other_chars > 600:
            return False
    # Under a consent banner, a short article or a link list still has text on another subject.
    if consent_chars <= 2 * other_chars or (text and not _find_phrases(CONSENT_WORDS, text)):
        return False
    buttons = [dom.get_text(node) for node in [*dom.iter_nodes("button"), *dom.iter_nodes("a")][:60]]
    if len(dom.block_texts) < 6 and _find_phrases(CONSENT_BUTTONS, " ".join(dom.block_texts)):
        # The buttons are rendered by a script, so only the text contains the button phrase.
        return True
    buttons += [dom.elements[node].get("value", "") for node in dom.iter_nodes("input")]
    return bool(_find_phrases(CONSENT_BUTTONS, " ".join(label for label in buttons if len(label) < 50)))
