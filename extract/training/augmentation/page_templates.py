"""Article pages without authors, with slots into which generated credits are inserted."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from _byline.extract.document import MAIN, Document
from _byline.extract.html.dom import Dom
from _byline.extract.training.augmentation.bylines import BylineGenerator

_MIN_PARAGRAPH_CHARS, _MAX_BYLINE_CHARS = 60, 200
_MIN_HEADLINE_SCORE = _MIN_CREDIT_SCORE = 0.3
_VOID_TAGS = frozenset(("br", "hr", "img", "input", "source", "wbr"))
_SLOT_PATTERN = re.compile(r"\0(\w+)\0")
_LETTERS_PATTERN = re.compile(r"[^\W\d][^\d]*[^\W\d]")

# Keyed by "before_node", "after_node", "before_run" or "after_run", and the index of the node or text run.
type _SlotsByPosition = defaultdict[tuple[str, int], str]


class PageTemplate(NamedTuple):
    """The body of a page as alternating markup and text: `parts` has markup at even indexes and text at odd ones.

    The markup contains the slots "before_title", "after_title", "above", "opening", "after_lead", "ending", "below" and
    "after", and "byline" if the page had one. "above" and "below" are next to the text; "after" follows its container.
    """

    parts: list[str]
    title: str

    def has_slot(self, name: str) -> bool:
        return any(_format_slot(name) in markup for markup in self.parts[::2])

    def render(self, slots: Mapping[str, str], language: str, site_name: str) -> str:
        """Return the HTML of the page with `slots` filled. The slots "head", "side" and "footer" always exist."""
        body = "".join(escape(part) if index % 2 else part for index, part in enumerate(self.parts))
        body = _SLOT_PATTERN.sub(lambda match: slots.get(match[1], ""), body)
        head, side, footer = (slots.get(name, "") for name in ("head", "side", "footer"))
        return (
            f'<html lang="{language}"><head><title>{escape(self.title)} | {escape(site_name)}</title>{head}</head>'
            f"<body>{body}<aside>{side}</aside><footer>{footer}</footer></body></html>"
        )

    def replace_text(self, generator: BylineGenerator) -> PageTemplate:
        """Return a copy in which all text is random words in the language of `generator`. Numbers are kept."""
        sample = " ".join(generator.generate_sentence().rstrip(".。") for _ in range(30))
        char_width = 1 if generator.space else 3

        def generate_text(match: re.Match[str]) -> str:
            start = sample.find(" ", generator.random.randrange(len(sample) // 2)) + 1
            end = start + len(match[0]) // char_width + 1
            return sample[start : max(sample.find(" ", end), end) if generator.space else end]

        texts = {text: _LETTERS_PATTERN.sub(generate_text, text) for text in (self.title, *self.parts[1::2])}
        parts = [texts[part] if index % 2 else part for index, part in enumerate(self.parts)]
        return PageTemplate(parts, texts[self.title])


def build_page_template(document: Document, authors: Sequence[str]) -> PageTemplate | None:
    """Return the layout and text of `document` without `authors`, or None if it has no headline or no paragraphs."""
    dom, scores = document.dom, document.scores
    main_blocks = (scores.labels[:, MAIN] > 0.5).nonzero()[0].tolist()
    paragraphs = [block for block in main_blocks if len(dom.block_texts[block]) > _MIN_PARAGRAPH_CHARS]
    if not paragraphs or scores.title.max() < _MIN_HEADLINE_SCORE:
        return None
    headline, first, last = int(scores.title.argmax()), paragraphs[0], paragraphs[-1]
    names = [name.lower() for name in authors]
    credits = [
        block
        for block, text in enumerate(dom.block_texts)
        if scores.author[block] > _MIN_CREDIT_SCORE or any(name in text.lower() for name in names)
    ]
    if headline >= first or not {headline, first, last}.isdisjoint(credits):
        return None
    slots: _SlotsByPosition = defaultdict(str)
    slots["before_run", dom.block_offsets[first]] = _format_slot("opening")
    slots["after_run", dom.block_offsets[last + 1] - 1] = _format_slot("ending")
    _add_block_slots(slots, dom, headline, "before_title", "after_title")
    _add_block_slots(slots, dom, first, "above", "after_lead")
    _add_block_slots(slots, dom, last, "", "below")
    slots["after_node", max(dom.parents[dom.get_container(last)], 0)] += _format_slot("after")
    if bylines := [block for block in credits if len(dom.block_texts[block]) < _MAX_BYLINE_CHARS]:
        slots["before_run", dom.block_offsets[max(bylines, key=scores.author.item)]] += _format_slot("byline")
    omitted_runs = {run for block in credits for run in range(dom.block_offsets[block], dom.block_offsets[block + 1])}
    return PageTemplate(_serialize_dom(dom, slots, omitted_runs), dom.block_texts[headline])


def generate_page_template(generator: BylineGenerator) -> PageTemplate:
    """Return a minimal page of random words in the language of `generator`."""
    choice, has_part = generator.random.choice, generator.sample_bool
    title = (generator.generate_sentence()[:-1] + generator.space + generator.generate_words())[:70]
    links = "".join(f'<li><a href="/{index}">{escape(generator.generate_word())}</a></li>' for index in range(5))
    date = f"<time>{escape(choice(generator.language.dates))}</time>" * has_part(0.6)
    paragraphs = [
        escape(generator.space.join(generator.generate_sentence() for _ in range(choice((2, 3, 5)))))
        for _ in range(choice((2, 3, 3, 4, 8)))
    ]
    article, content = choice(("article", "article", "div")), choice(("", "text", "content", "entry", "article-body"))
    markup = f"""<header><a href="/">{escape(generator.generate_words())}</a><nav><ul>{links * has_part(0.8)}</ul></nav>
        </header><main><{article}>\0before_title\0<h1>{escape(title)}</h1>{date * has_part(0.3)}\0after_title\0{date}
        \0above\0<div class="{content}"><p>\0opening\0{paragraphs[0]}</p>\0after_lead\0
        <p>{"</p><p>".join(paragraphs[1:])}\0ending\0</p></div>\0below\0</{article}>\0after\0</main>"""
    return PageTemplate([markup], title)


def _format_slot(name: str) -> str:
    return f"\0{name}\0" if name else ""


def _add_block_slots(slots: _SlotsByPosition, dom: Dom, block: int, before: str, after: str) -> None:
    """Add the slots `before` and `after` around `block`: outside its element, unless that contains other blocks."""
    node = dom.get_container(block)
    if len(dom.get_block_range(node)) == 1:
        start, end = ("before_node", node), ("after_node", node)
    else:
        start, end = ("before_run", dom.block_offsets[block]), ("after_run", dom.block_offsets[block + 1] - 1)
    slots[start] = _format_slot(before) + slots[start]
    slots[end] += _format_slot(after)


def _serialize_dom(dom: Dom, slots: _SlotsByPosition, omitted_runs: set[int]) -> list[str]:
    """Return the `parts` of a PageTemplate for `dom`. Only class names and link targets are kept as attributes."""
    parts, open_nodes, run = [""], [0], 0

    def close_descendants(node: int) -> None:
        while len(open_nodes) > 1 and open_nodes[-1] != node:
            closed = open_nodes.pop()
            parts[-1] += f"</{dom.tags[closed]}>" * (dom.tags[closed] not in _VOID_TAGS) + slots["after_node", closed]

    for node, run_start in enumerate([*dom.run_starts, len(dom.text_runs)]):
        while run < run_start:
            close_descendants(dom.run_parents[run])
            parts[-1] += slots["before_run", run]
            parts += ["" if run in omitted_runs else dom.text_runs[run], slots["after_run", run]]
            run += 1
        if 0 < node < len(dom.tags):
            close_descendants(dom.parents[node])
            href = f' href="{escape(dom.elements[node].get("href", ""))}"' if dom.tags[node] == "a" else ""
            parts[-1] += f'{slots["before_node", node]}<{dom.tags[node]} class="{escape(dom.class_names[node])}"{href}>'
            open_nodes.append(node)
    close_descendants(0)
    return parts
