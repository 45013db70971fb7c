"""Modifications that reuse the template of a real article for another case, so that only the relevant part differs."""

from collections.abc import Iterable, Mapping
from random import Random

from turbohtml import etree

from _byline.extract.html.dom import Dom
from _byline.extract.html.parser import Element, parse_fragment, parse_html
from _byline.extract.language.normalization import make_name_key
from _byline.extract.training.augmentation.sections import SourceArticle

_MARKER_ATTRIBUTE = "data-marker"
_UNCLOSED_TAGS = ("<div>", "<div>", '<div class="text">', '<font size="2">', "<span>")


def find_headline(dom: Dom, first_main_block: int, title: str) -> Element | None:
    """Return the last element with the text `title` that starts before the end of `first_main_block`, or None."""
    title_key = make_name_key(title)
    for block in range(first_main_block if title_key else -1, -1, -1):
        node = dom.get_container(block)
        if make_name_key(dom.block_texts[block]) == title_key and len(dom.get_block_range(node)) == 1:
            return dom.elements[node]
    return None


def wrap_in_link(element: Element, href: str) -> None:
    """Replace the content of `element` with a link to `href` that has the same text."""
    text = "".join(element.itertext())
    _replace_text(element, "")
    etree.SubElement(element, "a", {"href": href}).text = text


def convert_to_single_post_listing(
    root: Element, headline: Element, words: str, site_name: str, random: Random
) -> None:
    """Convert the article in `root` to a listing that shows it whole. The listing's name is taken from `words`."""
    name = " ".join(words.split()[:2])[:20]
    etree.strip_elements(root, "meta", "script", "link", with_tail=False)
    wrap_in_link(headline, "/stories/42/")
    headline.tag = random.choice((headline.tag, "h2"))
    for title in root.iter("title"):
        title.text = random.choice((f"{name} | {site_name}", f"{site_name} - {name}", site_name))
    for body in root.iter("body"):
        body.attrib.pop("class", None)
    if random.random() < 0.5:
        heading = parse_fragment("<h1></h1>")
        heading.text = name
        headline.addprevious(heading)


def append_article_copy(headline: Element, body: Element, article: SourceArticle) -> bool:
    """Append a copy of the element that contains `headline` and `body`, with the text of `article`.

    Return False if there is no such element below <body>.
    """
    containers = (element for element in (body, *body.iterancestors()) if headline in element.iter(headline.tag))
    container = next(containers, None)
    if container is None or container.tag not in ("div", "article", "section", "main"):
        return False
    headline.set(_MARKER_ATTRIBUTE, "")
    copy = parse_fragment(etree.tostring(container, encoding="unicode", method="html", with_tail=False))
    paragraphs = iter(article.paragraphs)
    for element in list(copy.iter()):
        if element.get(_MARKER_ATTRIBUTE) is not None:
            _replace_text(next(element.iter("a"), element), article.title)
        elif element.tag in ("p", "li", "td", "h2", "h3") or len(element.text or "") > 40:
            # Text that both articles contain could be aligned with either.
            _replace_text(element, next(paragraphs, "") if element.tag == "p" else "")
    container.addnext(copy)
    return True


def insert_unclosed_tags(
    root: Element, paragraphs: Mapping[str, Element], texts: Iterable[str], random: Random
) -> Element:
    """Return `root` parsed again, with an unclosed start tag before each of `paragraphs` whose key is in `texts`."""
    for text in paragraphs.keys() & texts:
        paragraphs[text].addprevious(parse_fragment("<unclosed></unclosed>"))
    html = etree.tostring(root, encoding="unicode", method="html")
    return parse_html(html.replace("<unclosed></unclosed>", random.choice(_UNCLOSED_TAGS)))


def _replace_text(element: Element, text: str) -> None:
    for child in list(element):
        element.remove(child)
    element.text = text
