"""A template for the article page of a fictional newspaper, and its extraction with fixed scores."""

from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from _byline.extract.options import Options
from _byline.extract.pipeline import extract_fields
from tests.extract.fixed_scores import build_fixed_document

URL = "https://post.example.com/local/crane"
HEADLINE = "Harbour crane is moved to the museum lawn"
BODY = """<p>The last steam crane of the old harbour was lifted onto a barge and taken upriver to the town museum.</p>
<p>Volunteers had spent two winters freeing its gears, which had not turned since the coal trade came to an end.</p>
<p>The curator said that visitors would be able to climb into the cab as soon as a handrail has been fitted.</p>
<p>A second crane, which was in worse condition, has been broken up so that its parts can be used for repairs.</p>"""
MENU = "".join(f'<a href="/{name}/">{name}</a> ' for name in ("Home", "Local", "Business", "Science", "Sport"))


def build_page(*, head="", top="", dateline="", body=BODY, after="", footer="", lang="en", title=None, heading=None):
    title = f"{HEADLINE} | Wexcombe Post" if title is None else title
    heading = f"<h1>{HEADLINE}</h1>" if heading is None else heading
    return f"""<!DOCTYPE html><html lang="{lang}"><head><title>{title}</title>{head}</head><body>
    <header><a class="logo" href="/">Wexcombe Post</a>{top}<nav>{MENU}</nav></header>
    <main><article>{heading}<div class="info"><span class="byline">By Imke Tarrow</span> {dateline}</div>
    <div class="text">{body}</div></article>{after}</main>
    <footer><p>Wexcombe Newspapers Ltd. All rights reserved.</p>{footer}</footer></body></html>"""


def build_test_document(html, url=None, *, rankers=None, **scores):
    """Return the `Document` of `html`, with block scores derived from the classes of the template.

    Unless `rankers` overrides them, the date and image rankers accept every candidate, so only the filters reject one.
    """
    dom = build_dom(parse_html(html))

    def get_texts(*class_names):
        nodes = (node for node, element in enumerate(dom.elements) if element.get("class") in class_names)
        return [dom.block_texts[block] for node in nodes for block in dom.get_block_range(node)]

    header_texts = get_texts("info")
    defaults = {
        "main": get_texts("text") or None,
        "title": None if "<h1" in html else [HEADLINE],
        "byline": [text for text in header_texts if text.startswith("By ")],
        "date": [text for text in header_texts if text != "By Imke Tarrow"],
        "comment": get_texts("comment"),
    }
    rankers = {"title": lambda row: 0.9 if row["is_top_heading"] else 0.1} | (rankers or {})
    return build_fixed_document(html, url, rankers=rankers, **defaults | scores)


def extract_html(html, url=None, *, options=None, **scores):
    """Return the `Page` of `html`. `scores` are the keyword arguments of `build_test_document`."""
    return extract_fields(build_test_document(html, url, **scores), options or Options()).page


def extract_test_page(url=URL, **slots):
    return extract_html(build_page(**slots), url)


def build_meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def build_json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'
