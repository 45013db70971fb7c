import pytest

from _byline.extract.rendering.blocks import render_markdown, render_text
from tests.extract.fixed_scores import build_fixed_document


def render_html(html, *, markdown):
    document = build_fixed_document(html, "https://example.org/news/")
    blocks = list(range(len(document.dom.block_texts)))
    return render_markdown(document, blocks, {}) if markdown else render_text(document, blocks)


@pytest.mark.parametrize(
    ("html", "text", "markdown"),
    [
        ("<h2>Head</h2><p>One<br>two</p><p>Three</p>", "Head\n\nOne\ntwo\n\nThree", "## Head\n\nOne  \ntwo\n\nThree"),
        (
            "<p>A <b>bold <i>and</i> </b>a <a href='x (1)'>link</a>, <code>a*b</code> tail</p>",
            "A bold and a link, a*b tail",
            "A **bold *and*** a [link](https://example.org/news/x%20%281%29), `a*b` tail",
        ),
        (
            "<ul><li>a<ol start=3><li>b</li><li>c</li></ol></li><li><p>d</p></li></ul><p>e</p>",
            "- a\n  3. b\n  4. c\n- d\n\ne",
            "- a\n  3. b\n  4. c\n- d\n\ne",
        ),
        ("<blockquote><p>a</p><p>b</p></blockquote>", "a\n\nb", "> a\n>\n> b"),
        (
            "<table><tr><th>x</th><th>y</th><th>z</th></tr><tr><td>a|b</td><td></td><td>3</td></tr></table>",
            "x\ty\tz\na|b\t\t3",
            "| x | y | z |\n| --- | --- | --- |\n| a\\|b |  | 3 |",
        ),
        (
            "<pre><code class='language-py'>if a:\n    <b>b</b> = 1<br><br>```</code><button>Copy</button></pre>",
            "if a:\n    b = 1\n\n```",
            "````py\nif a:\n    b = 1\n\n```\n````",
        ),
        ("<pre><div>a</div><div>  b</div></pre>", "a\n  b", "```\na\n  b\n```"),
        ("<p>seen<span style='display: none'> junk</span> text</p>", "seen text", "seen text"),
        (
            "<p># 1 &lt;script&gt; *a* <a href='javascript:x()'>b</a></p><p>1. c</p>",
            "# 1 <script> *a* b\n\n1. c",
            "\\# 1 \\<script> \\*a\\* b\n\n1\\. c",
        ),
    ],
    ids=["paragraphs", "inline", "lists", "quote", "table", "code", "code lines", "hidden", "escaping"],
)
def test_render_text_preserves_structure(html, text, markdown):
    assert render_html(html, markdown=False) == text
    assert render_html(html, markdown=True) == markdown


def test_render_text_ignores_layout_table():
    article = "<p>A paragraph of the story.</p>" * 20
    assert "\t" not in render_html(f"<table><tr><td>Menu</td><td>{article}</td></tr></table>", markdown=False)


def test_render_text_removes_soft_hyphen():
    assert render_html("<p>two me&shy;tres</p>", markdown=False) == "two metres"


def test_render_text_limits_colspan():
    html = "<table><tr><td colspan=99999999>a</td><td>b</td></tr></table>"
    assert len(render_html(html, markdown=True)) < 1000


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol><li>a</li><li value=7>b</li><li>c</li></ol>", "1. a\n7. b\n8. c"),
        ("<ol reversed><li>a</li><li>b</li></ol>", "2. a\n1. b"),
        ("<ul><li>Fruit</li><ul><li>Apples</li></ul><li>Bread</li></ul>", "- Fruit\n  - Apples\n- Bread"),
        (
            "<table><tr><td rowspan=2>N</td><td>22</td><td>4</td></tr><tr><td>23</td><td>3</td></tr></table>",
            "N\t22\t4\n\t23\t3",
        ),
        (
            "<table><tr><td class=gutter><pre>1\n2</pre></td><td><pre>a = 1\nb = 2</pre></td></tr></table>",
            "a = 1\nb = 2",
        ),
    ],
    ids=["value", "reversed", "list in list", "rowspan", "gutter"],
)
def test_render_text_matches_browser_numbering_and_columns(html, expected):
    assert render_html(html, markdown=False) == expected


def test_render_text_keeps_paragraphs_of_single_cell_article():
    html = "<table><tr><td><p>One.</p><p>Two.</p><p>Three.</p></td><td>More</td></tr></table>"
    assert render_html(html, markdown=False) == "One.\n\nTwo.\n\nThree.\n\nMore"
