"""Synthetic variants of labeled articles, for cases that are rare in the corpus.

The corpus pages are mostly recent, long and without comments. A variant keeps the template of a real page and converts
it to legacy markup, truncates it, adds boilerplate or turns it into a listing; or it puts the text in a minimal page.
Added text comes from other pages of the same fold. For languages that the corpus lacks, minimal pages consist of random
words. Variants are never used for evaluation.
"""

from collections.abc import Iterator, Sequence
from html import escape
from random import Random
from typing import Any, NamedTuple

from faker import Faker
from turbohtml import etree

from _byline.extract.authors.keywords import is_unspaced
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.html.dom import Dom, build_dom
from _byline.extract.html.parser import Element, parse_fragment, parse_html
from _byline.extract.training.augmentation import bylines
from _byline.extract.training.augmentation.encyclopedia import generate_encyclopedia_article
from _byline.extract.training.augmentation.notices import NOTICES, PLACEHOLDERS
from _byline.extract.training.augmentation.sections import SectionGenerator, SourceArticle
from _byline.extract.training.augmentation.structures import generate_structure
from _byline.extract.training.augmentation.templates import (
    append_article_copy,
    convert_to_single_post_listing,
    find_headline,
    insert_unclosed_tags,
    wrap_in_link,
)

_SEMANTIC_TAGS = ("article", "main", "nav", "aside", "footer", "header", "section", "figure", "figcaption", "time")
_LISTING_PATHS = (
    "/",
    "/",
    "/news/",
    "/tag/politics/",
    "/category/local/page/2/",
    "/archive/2024/",
    "/author/kim/",
    "/sport/",
    "/c/city-hall",
    "/2024/03/",
)
_LISTING_URLS = (None, *(f"https://example.org{path}" for path in _LISTING_PATHS))
_OPAQUE_LISTING_URLS = (None, *(f"https://example.org/{path}" for path in ("local/", "t/city-hall.html", "?k=7")))


class PageVariant(NamedTuple):
    """A synthetic page and its labels."""

    root: Element
    url: str | None
    labels: dict[str, Any]


def generate_variants(
    example: LabeledExample,
    dom: Dom,
    main_blocks: list[int],
    source_articles: Sequence[SourceArticle],
    random: Random,
    faker: Faker,
) -> Iterator[PageVariant]:
    """Yield variants of `example`, whose main text is in `main_blocks`. This modifies the element tree of `dom`."""
    generator = SectionGenerator(random, faker)
    url = example.url if random.random() < 0.5 else None
    paragraphs = [dom.block_texts[block] for block in main_blocks]
    own_article = SourceArticle(example.labels.get("title", ""), paragraphs)
    if not example.generator:
        authors = example.labels.get("authors", [])
        yield from _generate_minimal_page(own_article, authors, "", source_articles, generator, url)
    if random.random() < 0.3:
        yield from _generate_minimal_page(*_generate_random_articles(random), generator, url)

    root = dom.elements[0]
    article_node = next(
        node
        for node in dom.iter_ancestors(dom.get_container(main_blocks[0]))
        if dom.run_ends[node] > dom.block_offsets[main_blocks[-1]]
    )
    ancestors = [
        dom.elements[node] for node in dom.iter_ancestors(article_node) if dom.tags[node] not in ("html", "body")
    ][:4]
    if not ancestors:
        return
    headline = find_headline(dom, main_blocks[0], own_article.title)
    if headline is not None and random.random() < 0.1:
        convert_to_single_post_listing(root, headline, random.choice(source_articles).title, faker.company(), random)
        for article in random.choices(source_articles, k=random.choice((0, 0, 1, 3))):
            append_article_copy(headline, ancestors[0], article)
        yield PageVariant(root, random.choice(_LISTING_URLS), {"kind": "listing"})
        return
    if headline is not None and url and random.random() < 0.15:
        wrap_in_link(headline, url)
    if random.random() < 0.06:
        html, text = generator.generate_teasers(_sample_articles(source_articles, random) * 2, has_heading=False)
        etree.strip_elements(root, "meta", "script", "title", "h1", with_tail=False)
        _insert_html_after(ancestors[:3][-1], html)
        ancestors[:3][-1].clear(keep_tail=True)
        yield PageVariant(root, random.choice(_LISTING_URLS), {"kind": "listing", "text": text})
        return
    kept_paragraphs = (
        paragraphs
        if random.random() < 0.5
        else [dom.block_texts[block] for block in _truncate_article(dom, main_blocks, random.randint(1, 5))]
    )
    labels: dict[str, Any] = {
        key: example.labels[key] for key in ("kind", "title", "published") if key in example.labels
    }
    if "authors" in example.labels and random.random() < 0.5:
        labels["authors"] = [*example.labels["authors"], *_insert_byline(root, kept_paragraphs, generator)]
    text = _insert_structures(root, kept_paragraphs, random, 0.4)
    labels |= _insert_boilerplate(
        ancestors,
        [text for text in paragraphs if text not in kept_paragraphs],
        source_articles,
        generator,
        probability=0.6,
    )
    if random.random() < 0.12:
        # Infinite scrolling appends the next article to the same page.
        next_article = random.choice(source_articles)
        if headline is None or not append_article_copy(headline, ancestors[0], next_article):
            html = generator.generate_article(next_article.title, [faker.name()], next_article.paragraphs[:20])
            _insert_html_after(ancestors[-1], f"<article>{html}</article>")
    if random.random() < 0.5:
        _convert_to_legacy_markup(root, random)
    if random.random() < 0.05:
        root = insert_unclosed_tags(root, _index_paragraphs(root), text.splitlines(), random)
    yield PageVariant(root, url, labels | {"text": text})


def remove_listing_signals(root: Element, labels: dict[str, Any], random: Random) -> PageVariant:
    """Return the listing `root` with an uninformative URL and markup, so that only its structure shows its kind."""
    _convert_to_legacy_markup(root, random)
    return PageVariant(root, random.choice(_OPAQUE_LISTING_URLS), dict(labels))


def _generate_minimal_page(
    article: SourceArticle,
    authors: list[str],
    byline_text: str,
    source_articles: Sequence[SourceArticle],
    generator: SectionGenerator,
    url: str | None,
) -> Iterator[PageVariant]:
    """Yield at most one minimal page, which contains `article` or a listing of `source_articles`."""
    random, articles = generator.random, _sample_articles(source_articles, generator.random)
    if random.random() < 0.26:
        # The section name is one or two words in the language of its articles.
        title = " ".join(articles[0].title.split()[:2])[: 2 if is_unspaced(articles[0].title) else 20]
        html, text = generator.generate_teasers(articles, has_heading=False)
        labels: dict[str, Any] = {"kind": "listing", "text": text}
        if random.random() < 0.25:
            html = generator.generate_links(60)
            labels["text"] = "\n".join(build_dom(parse_html(html)).block_texts)
        elif random.random() < 0.35:
            posts = [_shorten_article(post, random) for post in articles[: random.choice((1, 1, 2, 5))]]
            html, labels = generator.generate_whole_posts(posts, "/posts/42"), {"kind": "listing"}
        page = generator.generate_minimal_page(title, f"<h1>{escape(title)}</h1>" * (random.random() < 0.7) + html)
        yield PageVariant(parse_html(page), random.choice(_LISTING_URLS), labels)
    elif random.random() < 0.1 and article.title:
        post = _shorten_article(article, random)
        page = generator.generate_minimal_page(
            post.title, generator.generate_whole_posts([post], random.choice((url, None)))
        )
        yield PageVariant(
            parse_html(page), url, {"kind": "article", "title": post.title, "text": "\n".join(post.paragraphs)}
        )
    elif random.random() < 0.08 and article.title:
        title = " ".join(article.title.split()[: random.randint(1, 3)])
        html, text = generate_encyclopedia_article(title, article, articles, random)
        page = generator.generate_minimal_page(title, html, generator.generate_links(60))
        entry_url = random.choice((None, url, f"https://example.org/wiki/{title.replace(' ', '_')}"))
        yield PageVariant(parse_html(page), entry_url, {"kind": "article", "title": title, "text": text})
    elif random.random() < 0.75 and (title := article.title) and max(map(len, article.paragraphs)) > 40:
        title = title.split()[0] if random.random() < 0.08 else title
        max_length = random.choice((25, 60, 120, 2000, 2000, 2000))
        long_paragraphs = [_truncate_text(text, max_length) for text in article.paragraphs if len(text) > 40]
        kept_paragraphs = long_paragraphs[: int(9 ** random.random())]
        authors = authors if random.random() < 0.7 else []
        trailing_html = random.choice(
            (
                "",
                "",
                generator.generate_links(60),
                generator.generate_links(60),
                generator.generate_links(600),
                f"<nav>{generator.generate_links(60)}</nav>",
            )
        )
        if random.random() < 0.25:
            trailing_html = (
                generator.generate_aside(articles) if random.random() < 0.4 else generator.generate_links(2000)
            )
        elif random.random() < 0.4:
            trailing_html = generator.generate_most_read(random.choices(source_articles, k=random.randint(3, 6)))
        root = parse_html(
            generator.generate_minimal_page(
                title, generator.generate_article(title, authors, kept_paragraphs, byline_text), trailing_html
            )
        )
        if url and random.random() < 0.15 and (headline := next(root.iter("h1"), None)) is not None:
            wrap_in_link(headline, url)
            headline.tag = random.choice(("h1", "h2"))
        authors = authors or (_insert_byline(root, kept_paragraphs, generator) if random.random() < 0.5 else [])
        labels = {
            "kind": "article",
            "title": title,
            "authors": authors,
            "text": _insert_structures(root, kept_paragraphs, random, 0.5),
        }
        last_paragraphs = [
            element for element in root.iter("p") if "".join(element.itertext()).split() == kept_paragraphs[-1].split()
        ]
        ancestors = [
            element
            for paragraph in last_paragraphs[:1]
            for element in paragraph.iterancestors("div", "article", "main")
        ] or last_paragraphs[:1]
        if ancestors and random.random() < 0.1 and (headline := next(root.iter("h1"), None)) is not None:
            append_article_copy(headline, ancestors[0], random.choice(source_articles))
        yield PageVariant(
            root,
            url,
            labels | _insert_boilerplate(ancestors or [root[-1][-1]], [], source_articles, generator, probability=0.45),
        )


def _generate_random_articles(random: Random) -> tuple[SourceArticle, list[str], str, list[SourceArticle]]:
    """Return an article of random words in a random language, its authors, its byline, and other such articles."""
    generator = bylines.BylineGenerator(random.choice(list(bylines.load_languages().values())), random)

    def generate_paragraph() -> str:
        return generator.space.join(generator.generate_sentence() for _ in range(random.randint(2, 5)))

    own_article, *others = (
        SourceArticle(generator.generate_sentence()[:-1], [generate_paragraph() for _ in range(6)]) for _ in range(8)
    )
    byline_parts = generator.fill_random_pattern("by")
    authors = [part.text for part in byline_parts if part.role in ("person", "organization")]
    return own_article, authors, "".join(part.text for part in byline_parts), others


def _sample_articles(source_articles: Sequence[SourceArticle], random: Random) -> list[SourceArticle]:
    return random.choices(source_articles, k=int(2 ** random.uniform(0.5, 5)))


def _shorten_article(article: SourceArticle, random: Random) -> SourceArticle:
    max_length = random.choice((30, 60, 150, 2000, 2000))
    paragraphs = article.paragraphs[: random.choice((1, 1, 2, 4, 8))]
    return SourceArticle(article.title, [_truncate_text(text, max_length) for text in paragraphs])


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[:max_length].rsplit(" ", 1)[0].rstrip() + text[-1]


def _index_paragraphs(root: Element) -> dict[str, Element]:
    return {" ".join("".join(paragraph.itertext()).split()): paragraph for paragraph in root.iter("p")}


def _insert_byline(root: Element, paragraphs: list[str], generator: SectionGenerator) -> list[str]:
    """Insert a byline paragraph before the first or after the last of `paragraphs`. Return the author names."""
    elements, is_last = _index_paragraphs(root), generator.random.random() < 0.6
    if (anchor := elements.get(paragraphs[-is_last])) is None:
        return []
    name, lines = generator.generate_byline()
    for line in reversed(lines) if is_last else lines:
        paragraph = parse_fragment(f"<p>{line}</p>")
        paragraph.set("class", anchor.get("class", ""))
        (anchor.addnext if is_last else anchor.addprevious)(paragraph)
    return [name]


def _insert_structures(root: Element, paragraphs: list[str], random: Random, probability: float) -> str:
    """Insert lists, tables and other structures after some of `paragraphs`. Return the resulting main text."""
    lines = []
    elements = _index_paragraphs(root) if random.random() < probability else {}
    for paragraph in paragraphs:
        lines.append(paragraph)
        if paragraph in elements and random.random() < 1.5 / len(paragraphs):
            html, added_lines = generate_structure(paragraphs, random)
            _insert_html_after(elements[paragraph], html)
            lines += added_lines
    if paragraphs[-1] in elements and random.random() < 0.15:
        html, added_lines = generate_structure(paragraphs, random, "footnotes")
        _insert_html_after(elements[paragraphs[-1]], html)
        lines += added_lines
    return "\n".join(lines)


def _insert_boilerplate(
    ancestors: list[Element],
    removed_paragraphs: list[str],
    source_articles: Sequence[SourceArticle],
    generator: SectionGenerator,
    *,
    probability: float,
) -> dict[str, Any]:
    """Insert comments, teasers and notices in or after `ancestors`. Return the labels of the comments."""
    random, labels = generator.random, {}
    if random.random() < probability:
        # Comments share the article's subject, so they reuse the paragraphs that were removed from it.
        others = (text for source_article in random.choices(source_articles, k=3) for text in source_article.paragraphs)
        html, labels["comments"] = generator.generate_thread([*removed_paragraphs, *others])
        if ancestors[0].tag != "p" and random.random() < 0.12:
            ancestors[0].extend(list(parse_fragment(html)))
        else:
            _insert_html_after(random.choice(ancestors), html)
    if random.random() < 0.12:
        _insert_html_after(
            ancestors[-1], generator.generate_recent_comments(random.choices(source_articles, k=random.randint(3, 10)))
        )
    if random.random() < 0.15:
        # A table of results or prices is main text only inside the article.
        words = random.choice(source_articles).paragraphs
        html = "".join(
            generate_structure(words, random, random.choice(("table", "table", "rows")))[0] for _ in range(2)
        )
        _insert_html_after(ancestors[-1], f'<div class="{random.choice(("", "widget", "right", "box"))}">{html}</div>')
    if random.random() < 0.7 * probability:
        html, _ = generator.generate_teasers(random.choices(source_articles, k=random.randint(3, 15)), has_heading=True)
        _insert_html_after(random.choice(ancestors), html)
    if random.random() < 0.25 and (inner_paragraphs := ancestors[0].findall("p")):
        _insert_html_after(
            random.choice(inner_paragraphs), generator.generate_related_link(random.choice(source_articles))
        )
    if random.random() < 0.15 and (inner_paragraphs := ancestors[0].findall("p")):
        placeholder = parse_fragment(f"<p>{random.choice(PLACEHOLDERS)}</p>")
        placeholder.set("class", inner_paragraphs[0].get("class", ""))
        random.choice(inner_paragraphs).addnext(placeholder)
    for kind in NOTICES:
        if random.random() < 0.15:
            notice = parse_fragment(generator.generate_notice(kind, random.choice(source_articles)))
            if kind == "consent":
                body = next(ancestors[0].iterancestors("body"), ancestors[-1])
                body.insert(random.choice((0, len(body))), notice)
            elif (
                kind in ("advert", "label", "offer", "status")
                and (inner_paragraphs := ancestors[0].findall("p"))
                and random.random() < 0.6
            ):
                random.choice(inner_paragraphs).addnext(notice)
            elif ancestors[0].tag != "p" and random.random() < 0.5:
                ancestors[0].append(notice)
            else:
                random.choice(ancestors).addnext(notice)
    return labels


def _insert_html_after(anchor: Element, html: str) -> None:
    for element in reversed(list(parse_fragment(f"<div>{html}</div>"))):
        anchor.addnext(element)


def _truncate_article(dom: Dom, main_blocks: list[int], keep_count: int) -> list[int]:
    kept_blocks = main_blocks[:keep_count]
    for block in main_blocks[keep_count:]:
        node = dom.get_container(block)
        if len(dom.get_block_range(node)) == 1:
            dom.elements[node].clear(keep_tail=True)
        else:
            kept_blocks.append(block)
    return kept_blocks


def _convert_to_legacy_markup(root: Element, random: Random) -> None:
    """Remove meta tags, scripts, HTML5 elements and semantic attributes from `root`, to simulate an old page."""
    etree.strip_elements(root, "meta", "script", with_tail=False)
    container_tag, class_removal_probability = random.choice(("div", "div", "td")), random.random()
    use_line_breaks, remove_headings = random.random() < 0.4, random.random() < 0.4
    for element in list(root.iter()):
        if element.tag in _SEMANTIC_TAGS:
            element.tag = "span" if element.tag == "time" else container_tag
        elif element.tag == "p" and use_line_breaks:
            element.tag = "unwrapped"
            etree.SubElement(element, "br")
        elif element.tag in ("h1", "h2", "h3") and remove_headings:
            element.tag = "div"
        for name in ("role", "itemprop", *(("class", "id") if random.random() < class_removal_probability else ())):
            element.attrib.pop(name, None)
    etree.strip_tags(root, "unwrapped")
