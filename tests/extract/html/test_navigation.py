import pytest

from _byline.extract.explain import get_labeled_blocks
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from _byline.extract.html.xpaths import build_block_xpaths
from tests.extract.fixed_scores import extract_with_fixed_scores

LINKS = "".join(f"<li><a href='/{number}'>Section {number}</a></li>" for number in range(12))
ICONS = "<a href='/share'><svg></svg></a>" * 9
SENTENCE = "The harbour ferry will run every twenty minutes from May, and the last boat will leave an hour later. "
ARTICLE = f"<div><h2>More ferries</h2><p>{SENTENCE * 5}</p></div>"


@pytest.mark.parametrize(
    "menu",
    [
        f"<nav><ul>{LINKS}</ul></nav>",
        f"<nav><ul>{LINKS}</ul>{'<p>Read all that we wrote on this subject here.</p>' * 5}</nav>",
        f"<ul class='mainMenu'>{LINKS}</ul>",
        f"<footer><h2>Sections</h2><style>{'a { color: red } ' * 20}</style><ul>{LINKS}</ul></footer>",
    ],
)
def test_menu_yields_links_but_no_blocks(menu):
    result = extract_with_fixed_scores(f"<a href='/first'>Home</a>{menu}{ARTICLE}<a href='/last'>Top</a>")
    assert [block.text for block in get_labeled_blocks(result)] == [
        "Home",
        "More ferries",
        (SENTENCE * 5).strip(),
        "Top",
    ]
    assert [link.href for link in result.get_links()] == ["/first", *(f"/{number}" for number in range(12)), "/last"]


@pytest.mark.parametrize(
    ("html", "expected_text"),
    [
        (f"<nav><ul>{LINKS}</ul>{ARTICLE}", "More ferries"),
        (f"<nav><ul>{LINKS}</ul>{f'<p>{SENTENCE}</p>' * 4}", SENTENCE.strip()),
        (f"<p>{'Small print. ' * 50}</p><nav>{LINKS}{f'<p>{SENTENCE}</p>' * 4}", SENTENCE.strip()),
        (f"<div class='has-menu'><ul>{LINKS}</ul><h2>Ferry stops</h2><p>No boats today.</p></div>", "No boats today."),
        (f"{ARTICLE}<footer class='entry-footer'><p>By Ann Roe</p><ul>{LINKS}</ul></footer>", "By Ann Roe"),
        (f"{ARTICLE}<div class='canvas'><h1>Index</h1><ul>{LINKS}</ul></div><nav><h1>Index</h1>{LINKS}</nav>", "Index"),
        (f"{ARTICLE}<div class='dinner-menu'><ul>{LINKS}</ul>{'<p>Soup, 4.50</p>' * 12}</div>", "Soup, 4.50"),
        (
            f"{ARTICLE}<div class='menu-open'>{ICONS}{'<p>The last boat will leave an hour later.</p>' * 3}End</div>",
            "End",
        ),
        (f"{ARTICLE}<ul class='revenue navy scandinavia'>{LINKS}</ul>", "Section 3"),
        (f"<article>{ARTICLE}<footer><p>By Ann Roe</p><ul>{LINKS}</ul></footer></article>", "By Ann Roe"),
    ],
    ids=[
        "unclosed",
        "only text",
        "after other text",
        "wrapper",
        "entry footer",
        "headline",
        "unlinked lines",
        "icons",
        "other words",
        "in article",
    ],
)
def test_build_dom_keeps_content_with_menu_like_name(html, expected_text):
    assert expected_text in build_dom(parse_html(html)).block_texts


def test_build_dom_skips_any_number_of_menus():
    assert len(build_dom(parse_html(f"<nav>{LINKS}</nav>" * 100 + ARTICLE)).block_texts) == 2


def test_build_block_xpaths_counts_skipped_menus():
    root = parse_html(f"<div class='menu'>{LINKS}</div>{ARTICLE}<div class='menu'>{LINKS}</div><div>End</div>")
    page = build_dom(root)
    assert len(page.menus) == 2
    assert [root.xpath(f"normalize-space({path})") for path in build_block_xpaths(page)] == page.block_texts
