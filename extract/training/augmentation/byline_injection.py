"""Insert generated credits into page templates, to train the author ranker on cases that the corpus lacks.

A generated page has authors in one of many positions, or none, among names that are not authors: photographers,
commenters, the authors of other articles, tags, and the people whom the text is about.
"""

import json
import random
from collections import defaultdict
from html import escape

from _byline.extract.authors.keywords import UNSPACED_LANGUAGES
from _byline.extract.training.augmentation.bylines import BylineGenerator, BylineSegment, load_languages
from _byline.extract.training.augmentation.page_templates import PageTemplate, generate_page_template

_BYLINE_CLASSES = ("", "", "", "", "", "byline", "byline", "author", "meta", "info", "credit", "post-meta", "signature")
_AGENCY_CLASSES = ("", "", "source", "news-source", "agency", "meta", "byline")
_OTHER_CLASSES = ("", "", "", "credit", "author", "byline", "caption", "edit", "meta")
_OTHER_ROLE_CLASSES = ("photographer", "photo-credit", "image-credit", "reviewer", "translator", "fact-checker")
_ROMANIZED_SYLLABLES = (
    "Park Choi Jung Han Seo Yoon Hye Eun Soo Jin Ho Woo Tan Lim Wei Ming Mei Van Thi Anh Bo Yu".split()
)
_AUTHOR_ROLES = ("person", "organization")
_CITATIONS = ("A report by {X}, ", "The study was written by {X} and {X} of ", "In a new book by {X}, ")
_NON_AUTHOR_CASES = (
    "role_class",
    "caption",
    "comment",
    "comment",
    "quotation",
    "tags",
    "link",
    "citation",
    "dateline",
    "noise",
)


def generate_credit_page(template: PageTemplate | None, language: str | None, seed: int) -> tuple[str, list[str]]:
    """Return the HTML of a page with generated credits, and its authors.

    `template` is a real page in `language`, or None for a minimal page. Its text is replaced if the credits are in
    another language.
    """
    rng, languages = random.Random(seed), load_languages()
    code = rng.choices(list(languages), [data.share**0.8 for data in languages.values()])[0]
    if template and language in languages and rng.random() < (0.7 if language in UNSPACED_LANGUAGES else 0.2):
        code = language
    generator = BylineGenerator(languages[code], rng)
    if template is None:
        template = generate_page_template(generator)
    elif code != language:
        template = template.replace_text(generator)
    page = _CreditPage(generator)
    page.add_authors(has_byline_slot=template.has_slot("byline"))
    page.add_non_authors()
    return template.render(page.slots, code, page.site_name), page.authors


class _CreditPage:
    """The HTML for each slot of a page template, and the authors that it credits."""

    def __init__(self, generator: BylineGenerator) -> None:
        self.generator, self.choice, self.sample_bool = generator, generator.random.choice, generator.sample_bool
        self.slots: defaultdict[str, str] = defaultdict(str)
        self.authors: list[str] = []
        self.site_name = _join_text(generator.fill_slot("words"))
        self._has_person = False

    def add_authors(self, *, has_byline_slot: bool) -> None:
        """Credit authors in one position, or nowhere, and declare them or a name that a CMS declares instead."""
        generator = self.generator
        inline_weight = 3 if generator.language.code in UNSPACED_LANGUAGES else 0.8
        weights = {
            "byline": 3 * has_byline_slot, "after_title": 4, "before_title": 0.3, "above": 1, "below": 1.7,
            "opening": inline_weight, "ending": inline_weight, "side": 0.6, "biography": 0.4, "cards": 0.7,
            "after_lead": 0.5, "agency": 2 * ("agency" in generator.language.patterns), "head": 1.3, "nowhere": 4,
        }  # fmt: skip
        position = generator.random.choices(list(weights), list(weights.values()))[0]
        segments = self._add_credit(position)
        self.authors = [segment.text for segment in segments if segment.role in _AUTHOR_ROLES]
        self._has_person = any(segment.role == "person" for segment in segments)
        if not self.authors:
            return
        if position == "head" or self.sample_bool(0.2):
            self._declare_authors(self.authors)
        elif self.sample_bool(0.6 if position == "agency" else 0.15):
            self.slots["head"] += f'<meta property="og:site_name" content="{escape(self.site_name)}">'
            for _ in range(self.choice((1, 2))):
                self._declare_authors([self.site_name], self.choice(("Organization", "Person")))
        elif self._has_person and self.sample_bool(0.03):
            self._declare_authors([f"{generator.generate_username().lower()}_{self.choice(('cms', 'web', '01'))}"])
        elif self._has_person and self.sample_bool(0.1):
            # Static site generators declare the site's owner on every page.
            owner, name = escape(generator.generate_person_name()), self.choice(("author", "article:author"))
            self.slots["head"] += f'<meta name="{name}" content="{owner}">'
            microdata = f'<span itemprop="author"><meta itemprop="name" content="{owner}"></span>'
            self.slots["before_title"] += microdata * self.sample_bool(0.3)
            self.slots["footer"] += f"<p>© 2021 {owner}</p>" * self.sample_bool(0.5)

    def _add_credit(self, position: str) -> list[BylineSegment]:
        generator, choice = self.generator, self.choice
        match position:
            case "nowhere":
                return []
            case "head":
                return generator.generate_authors()
            case "opening" | "ending":
                generate = generator.generate_opening if position == "opening" else generator.generate_ending
                segments = generator.vary_script(generate())
                self.slots[position] += f" {escape(_join_text(segments))} "
            case "biography":
                segments = generator.generate_biography()
                self.slots["below"] += self._render_block(segments, ("author-bio", "about-author", "author"))
            case "agency":
                segments = generator.generate_agencies()
                label = [BylineSegment(choice(generator.language.patterns["source"]) + " ")] * self.sample_bool(0.35)
                slot = choice(("after_title", "above", "after_lead", "below" if label else "after_title"))
                self.slots[slot] += self._render_block(label + segments + self._generate_location(), _AGENCY_CLASSES)
                # An agency's text quotes what was said to that agency.
                mention = escape(f" {segments[0].text} {generator.generate_sentence()}")
                self.slots["ending"] += mention * self.sample_bool(0.3)
            case "cards":
                segments = [generator.fill_slot("P")[-1] for _ in range(choice((1, 2, 2, 3)))]
                cards = [self._render_block([segment], ("name",), "a") + self._render_job() for segment in segments]
                cards_html = "".join(f'<div class="author">{card}</div>' for card in cards)
                self.slots[choice(("after_title", "after_title", "before_title"))] += f"<div>{cards_html}</div>"
            case _:
                # Away from the headline, only a label or a class name identifies a byline.
                is_plain = position != "side" and self.sample_bool(0.25)
                segments = generator.generate_authors() if is_plain else generator.fill_random_pattern("by")
                segments = generator.vary_script(generator.generate_byline() if self.sample_bool(0.3) else segments)
                segments = [self._vary_name(segment) if segment.role == "person" else segment for segment in segments]
                self.slots[position] += self._render_block(segments + self._generate_location(), _BYLINE_CLASSES)
                if self.sample_bool(0.08):
                    self.slots[position] += self._render_block(generator.fill_slot("city"), ("", "location"))
        return segments

    def _vary_name(self, segment: BylineSegment) -> BylineSegment:
        """Return the person `segment`, or sometimes a name that the NER model has not seen in this language."""
        if self.sample_bool(0.9) or not self.generator.space:
            return segment
        if self.sample_bool(0.5):
            return segment._replace(text=" ".join(self.generator.random.choices(_ROMANIZED_SYLLABLES, k=3)))
        language = self.choice(list(load_languages().values()))
        return segment._replace(text=BylineGenerator(language, self.generator.random).generate_person_name())

    def _generate_location(self) -> list[BylineSegment]:
        """Return a city with its separator one time in ten, otherwise nothing."""
        separator = self.choice((", ", ", ", " | ", " - "))
        return self.generator.expand_pattern(separator + "{city}") if self.sample_bool(0.1) else []

    def add_non_authors(self) -> None:
        """Add up to three names, or lists of names, in roles other than author."""
        generator, choice = self.generator, self.choice
        for _ in range(choice((0, 1, 1, 2, 3) if self.authors else (1, 1, 2, 3))):
            name, sentence = escape(generator.generate_person_name()), escape(generator.generate_sentence())
            match choice(("credit",) * 5 + ("teasers",) * 3 + _NON_AUTHOR_CASES):
                case "credit":
                    credit = generator.vary_script(generator.fill_random_pattern("other"))
                    slot = choice(("after_title", "after_title", "above", "below", "below", "footer"))
                    self.slots[slot] += self._render_block(credit, _OTHER_CLASSES)
                    others = [segment.text for segment in credit if segment.role == "other"]
                    if others and not self.slots["head"] and self.sample_bool(0.1 if generator.space else 0.3):
                        # Chinese sites often declare the editor, and others declare all contributors as authors.
                        self._declare_authors([*(self.authors if generator.space else ()), others[-1]])
                case "teasers":
                    self.slots[choice(("below", "after", "side"))] += self._render_teasers()
                case "role_class":
                    credit_html = f'<{choice(("a", "span"))} class="{choice(_OTHER_ROLE_CLASSES)}">{name}'
                    self.slots["after_title"] += f'<p class="{choice(_BYLINE_CLASSES)}">{credit_html}</p>'
                case "caption":
                    caption = choice((name, name, f"{sentence} {name}", escape(generator.generate_words())))
                    self.slots["above"] += f'<figure><img src="a.jpg"><figcaption>{caption}</figcaption></figure>'
                    self.slots["ending"] += f" {name} {sentence}" * (not self.slots["ending"])
                case "comment":
                    self.slots[choice(("below", "after"))] += self._render_comment(name, sentence)
                case "quotation":
                    self.slots["below"] += f"<blockquote><p>{sentence}</p><cite>{name}</cite></blockquote>"
                case "tags":
                    link = f'<a {choice(("rel=tag", "class=tag", "class=category"))} href="/tag/1">{name}</a>'
                    slot = choice(("after_title", "after_title", "below"))
                    if self.slots[slot].endswith("</p>"):
                        self.slots[slot] = f"{self.slots[slot].removesuffix('</p>')} {link}</p>"
                    else:
                        self.slots[slot] += f'<p class="{choice(("", "meta"))}">{link}</p>'
                case "link":
                    self.slots["below"] += f'<p><a href="/2">{sentence[:-1]} {self._generate_short_byline()}</a></p>'
                case "citation" if generator.language.code == "en":
                    citation = escape(_join_text(generator.expand_pattern(choice(_CITATIONS))))
                    self.slots["below"] += f"<p>{citation}{sentence.lower()} {sentence}</p>"
                case "dateline" if self._has_person and not self.slots["opening"] and generator.space:
                    self.slots["opening"] = escape(_join_text(generator.expand_pattern("{city} ({org}) - ")))
                case _:
                    noise = generator.fill_random_pattern("noise")
                    self.slots[choice(("after_title", "above", "below"))] += self._render_block(noise, _OTHER_CLASSES)

    def _declare_authors(self, names: list[str], author_type: str = "Person") -> None:
        declaration = self.choice(("author", "author", "article:author", "citation_author", "json_ld", "json_ld"))
        if declaration == "json_ld":
            authors = [{"@type": author_type, "name": name} for name in names]
            article = {"@type": self.choice(("NewsArticle", "Article", "BlogPosting")), "author": authors}
            self.slots["head"] += f'<script type="application/ld+json">{json.dumps(article)}</script>'
        else:
            for content in [", ".join(names)] if declaration == "author" else names:
                self.slots["head"] += f'<meta name="{declaration}" content="{escape(content)}">'

    def _render_block(self, segments: list[BylineSegment], classes: tuple[str, ...], name_tag: str = "") -> str:
        """Return `segments` in a block with one of `classes`. Names are in `name_tag`, or in a random element."""
        tag, block_tag = name_tag or self.choice(("", "", "", "a", "span", "strong")), self.choice(("p", "div"))
        if tag == "span" and self.sample_bool(0.25):
            # The given name and the family name have an element each.
            segments = [
                BylineSegment(word, segment.role if word.strip() else "")
                for segment in segments
                for word in (segment.text.partition(" ") if segment.role == "person" else [segment.text])
            ]
        href = f' href="{self.choice(("/author/1", "/p/1"))}"' if tag == "a" else ""
        content = "".join(
            f"<{tag}{href}>{escape(text)}</{tag}>" if tag and role else escape(text) for text, role in segments
        )
        return f'<{block_tag} class="{self.choice(classes)}">{content}</{block_tag}>'

    def _render_job(self) -> str:
        return self._render_block(self.generator.fill_slot("job"), ("", "role")) * self.sample_bool(0.5)

    def _render_teasers(self) -> str:
        generator, choice = self.generator, self.choice
        card_class, byline_class = choice(("", "card", "item")), choice(_BYLINE_CLASSES)
        pattern, cards = self._sample_short_pattern(), ""
        for index in range(choice((1, 1, 1, 2, 3, 4))):
            title = escape((generator.generate_sentence() + generator.generate_sentence())[:60])
            byline = escape(_join_text(generator.expand_pattern(pattern)))
            cards += (
                f'<div class="{card_class}"><a href="/{index}">{title}</a><p class="{byline_class}">{byline}</p></div>'
            )
        heading = f"<h3>{escape(generator.generate_words())}</h3>" * self.sample_bool(0.7)
        return f'<section class="{choice(("", "", "related", "box", "sidebar"))}">{heading}{cards}</section>'

    def _render_comment(self, name: str, text: str) -> str:
        date = escape(self.choice(self.generator.language.dates)) * self.sample_bool(0.6)
        comment = f'<div><b class="{self.choice(("", "author", "name"))}">{name}</b> {date}</div><p>{text}</p>'
        if self.generator.language.code == "en" and self.sample_bool(0.5):
            return f"<h3>{self.choice(('Comments', '1 comment', 'Comments (1)'))}</h3>{comment}"
        return f'<div class="{self.choice(("comments", "comment-list"))}"><div>{comment}</div></div>'

    def _sample_short_pattern(self) -> str:
        return self.choice(
            [pattern for pattern in self.generator.language.patterns["by"] if len(pattern) < 14] + ["{P}"]
        )

    def _generate_short_byline(self) -> str:
        return escape(_join_text(self.generator.expand_pattern(self._sample_short_pattern())))


def _join_text(segments: list[BylineSegment]) -> str:
    return "".join(segment.text for segment in segments)
