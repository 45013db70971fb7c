import pytest

from _byline.extract.pipeline import extract
from tests.extract.sample_article import BODY, PARAGRAPHS

TITLE, POST_URL = "Reading room stays open", "https://example.org/reading-room/"


def build_blog_page(document_title, content):
    return f"""<html lang="en"><title>{document_title} - Town Notes</title><body>
    <header><p><a href="/">Town Notes</a></p><nav><a href="/about/">About</a></nav></header><main>{content}</main>
    <footer>Town Notes</footer></body></html>"""


def build_post(heading, body=BODY):
    return f"""<article>{heading}<p class="meta">By Mara Quill, <time>5 March 2024</time></p>
    <div class="content">{body}</div></article>"""


@pytest.mark.parametrize("path", ["tag/library/", "library/", "author/mara-quill.html", "2024/03/"])
def test_listing_with_one_whole_post_has_no_authors(path):
    content = "<h1>Library</h1>" + build_post(f'<h2><a href="{POST_URL}">{TITLE}</a></h2>')
    page = extract(build_blog_page("Library", content), f"https://example.org/{path}")
    assert (page.kind, page.authors) == ("listing", ())


@pytest.mark.parametrize("heading", [f"<h1>{TITLE}</h1>", f'<h2><a href="{POST_URL}">{TITLE}</a></h2>'])
@pytest.mark.parametrize("text", ["The room stays open. More follows.", PARAGRAPHS[0]])
def test_very_short_post_is_article(heading, text):
    page = extract(build_blog_page(TITLE, build_post(heading, f"<p>{text}</p>")), POST_URL)
    assert (page.kind, page.text, [author.name for author in page.authors]) == ("article", text, ["Mara Quill"])


def test_encyclopedia_stub_with_many_links_is_not_listing():
    def format_links(text, template="{} "):
        return "".join(template.format(f'<a href="/wiki/{word}">{word}</a>') for word in text.split())

    facts = "".join(
        f"<tr><th>{format_links(name)}</th><td>{index}4</td></tr>" for index, name in enumerate(("Area", "Height"))
    )
    villages = format_links(" ".join(f"{start}{end}" for start in ("Ash", "Elm", "Oak") * 5 for end in ("by", "ford")))
    html = f"""<title>Elmby - The Open Gazetteer</title><body><main><h1>Elmby</h1><div id="content">
    <table class="infobox">{facts}</table><p><b>Elmby</b> is a {format_links("village")} in the {format_links("Wolds")}
    of {format_links("Northshire")}, on the road to {format_links("Oakford")}.</p><h2>History</h2>
    <p>Its {format_links("church")} was built in {format_links("1204")}, and its {format_links("mill")} later.</p>
    <div class="navbox">{villages}</div></div></main>"""
    assert extract(html, "https://example.org/wiki/Elmby").kind == "article"
