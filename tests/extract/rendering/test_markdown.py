import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract.content.pagination import merge_pages
from _byline.extract.page import Image, Page
from _byline.extract.rendering.blocks import render_markdown, render_text
from tests.extract.fixed_scores import build_fixed_document

MATHML = "<math{}><semantics><mi>x</mi><annotation encoding='application/x-tex'>x_1</annotation></semantics></math>"
KATEX = (
    f"<span class=katex><span class=katex-mathml>{MATHML}</span><span aria-hidden=true><span>x1</span></span></span>"
)
CODE = "```\na = 1\n\n  b = 2\n```"


def render_html(html, *, excluded_texts=()):
    """Return the text and the Markdown of `html`, with all its images."""
    document = build_fixed_document(html, "https://example.org/a")
    dom = document.dom
    blocks = [block for block, text in enumerate(dom.block_texts) if text not in excluded_texts]
    images = {
        node: Image(url=dom.elements[node].get("src", ""), caption=dom.elements[node].get("title"))
        for node in dom.iter_nodes("img")
    }
    return render_text(document, blocks), render_markdown(document, blocks, images)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<img src=0><p>a</p><figure><img src=1 alt=A></figure><p>b</p><img src=2>",
            "![](0)\n\na\n\n![A](1)\n\nb\n\n![](2)",
        ),
        ("<p>a <img src=1> b</p>", "a ![](1) b"),
        ("<h2><img src=1>a</h2>", "![](1)\n\n## a"),
        ("<ul><li>a<img src=1></li><li>b</li></ul>", "- a\n\n  ![](1)\n- b"),
        ("<table><tr><td><img src=1><td>a<tr><td>b<td>c</table>", "| ![](1) | a |\n| --- | --- |\n| b | c |"),
        ("<p>a</p><img src='x (1)' alt='[b]' title='c \"d\"'>", 'a\n\n![\\[b\\]](x%20%281%29 "c \\"d\\"")'),
        ("<p>Look!<a href=/b>b</a></p>", "Look\\![b](https://example.org/b)"),
    ],
)
def test_render_markdown_keeps_image_position(html, expected):
    assert render_html(html)[1] == expected


@pytest.mark.parametrize(
    ("reference", "note"),
    [
        ("<sup><a href=#n>1</a></sup>", "<ol><li id=n><p>Note. <a href=#r>↩</a></p></li></ol>"),
        ("<sup><a href=#n><span>[</span>1<span>]</span></a></sup>", "<ol><li id=n><a href=#r>^</a> Note.</li></ol>"),
        ("<sup>[<a href=#n>1</a>]</sup>", "<p><a name=n></a>1. Note.</p>"),
        ("<a href=#_ftn1>[1]</a>", "<p><a href=#_ftnref1 name=_ftn1>[1]</a> Note.</p>"),
        ("<a href='/a#fn1'><sup>1</sup></a>", "<div><a id=fn1 href=#r>1</a><div><p>Note.</p></div></div>"),
        ("<a class=footnote href=#n>[1]</a>", "<aside id=n><span>[<a href=#r>1</a>]</span><p>Note.</p></aside>"),
        ("<a class=footnote href=#n>1</a>", "<dl><dt id=n>1</dt><dd>Note.</dd></dl>"),
    ],
)
def test_render_markdown_converts_footnote(reference, note):
    assert render_html(f"<p>In 1987{reference} it rained.</p>{note}")[1] == "In 1987[^1] it rained.\n\n[^1]: Note."


def test_render_markdown_defines_unselected_footnote_once():
    reference = "<sup><a href=#n>*</a></sup>"
    html = f"<p>a{reference}(b){reference}</p><div id=n><p>One.</p><p>Two.</p></div>"
    expected = "a[^note1]\\(b)[^note1]\n\n[^note1]: One.\n\n    Two."
    assert render_html(html, excluded_texts=("One.", "Two."))[1] == expected


def test_merge_pages_keeps_footnote_labels_distinct():
    parts = [Page(text=word, markdown=f"{word}[^1]\n\n[^1]: On {word}.") for word in ("a", "b")]
    assert merge_pages(parts).markdown == "a[^1]\n\n[^1]: On a.\n\nb[^1-2]\n\n[^1-2]: On b."


@pytest.mark.parametrize("target", ["", "<h2 id=n>b</h2>"])
def test_render_markdown_ignores_reference_without_note(target):
    assert "[^" not in render_html(f"<p>a<sup><a href=#n>1</a></sup></p>{target}")[1]


@pytest.mark.parametrize(
    ("formula", "text", "markdown"),
    [
        (KATEX.format(""), "x_1", "$x_1$"),
        (KATEX.format(" display=block"), "x_1", "$$x_1$$"),
        (
            "<span><span style='display: none'><math alttext='{\\displaystyle x_1}'><mi>x</mi></math></span>"
            "<img aria-hidden=true src=1></span>",
            "x_1",
            "$x_1$",
        ),
        ("<span class=MathJax_Preview>x1</span><script type=math/tex>x_1</script>", "x_1", "$x_1$"),
        ("<img class=latex alt=x_1 src=1>", "x_1", "$x_1$"),
        (
            "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>",
            "\\frac{1}{x^{2}}",
            "$\\frac{1}{x^{2}}$",
        ),
        ("<span class=math>\\(x_1\\)</span>", "\\(x_1\\)", "$x_1$"),
        ("$x_1$<script src=mathjax.js></script>", "$x_1$", "$x_1$"),
        ("$5_a$", "$5_a$", "$5\\_a$"),
        ("<math alttext='<b>[a](c)$'></math>", "<b>[a](c)$", "$< b>[a] (c)\\$$"),
    ],
)
def test_formula_is_rendered_once(formula, text, markdown):
    assert render_html(f"<p>a {formula} b</p>") == (f"a {text} b", f"a {markdown} b")


@pytest.mark.parametrize(
    "html",
    [
        "<pre class=line-numbers><span class=ln>1</span>a = <span class=num>1</span>\n<span class=ln>2</span>\n"
        "<span style='user-select:none'>3</span>  b = 2</pre>",
        "<pre><div><div class=gutter>1</div><div>a = 1</div></div><div><div class=gutter>2</div><div></div></div>"
        "<div><div class=gutter>3</div><div>  b = 2</div></div></pre>",
        "<table><tr><td><pre>1\n2\n3</pre></td><td><pre>a = 1\n\n  b = 2</pre></td></tr></table>",
        "<table><tr><td class=gutter><div>1</div><div>2</div><div>3</div></td>\n"
        "<td class=code><div>a = 1</div><div></div><div>&nbsp; b = 2</div></td></tr></table>",
        "<table>\n<tr><td class=blob-num></td>\n<td class=blob-code>a = 1</td></tr>\n<tr><td class=blob-num></td>"
        "<td class=blob-code>\n</td></tr><tr><td class=blob-num></td><td class=blob-code>  b = 2</td></tr></table>",
        "<div><code style='white-space: pre'>a = 1\n\n  <b>b</b> = 2</code></div>",
        "<div style='white-space:pre'><div>a = 1</div><br><div>  b = 2</div></div>",
    ],
)
def test_listing_keeps_whitespace_without_line_numbers(html):
    assert render_html(html) == ("a = 1\n\n  b = 2", CODE)


def test_pre_wrap_prose_is_not_listing():
    assert render_html("<div style='white-space: pre-wrap'>Plain words.</div>")[1] == "Plain words."


def test_table_rows_keep_empty_cells():
    html = "<table><tr><th></th><th>a</th><th>b</th><tr><td>1</td><td></td><td></td><tr><td>2</td><td>3</td></table>"
    assert render_html(html) == (
        "\ta\tb\n1\t\t\n2\t3\t",
        "|  | a | b |\n| --- | --- | --- |\n| 1 |  |  |\n| 2 | 3 |  |",
    )


MARKUP = """<p> </p> <div> </div> <ul><li> <table><td> <td> </table> <pre> </pre> <sup> </sup> </a> <br> <math> </math>
    <mfrac> <h2> 1 [2] a $ \\( \\) <img/src=1> <a/href=#fn1> <p/id=fn1> <a/name=fn1> <td/class=gutter> <td/class=code>
    <code/style=white-space:pre> <span/aria-hidden=true> <span> </span> <template/shadowrootmode=open>""".split()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=25).map("".join))
def test_render_markdown_keeps_each_image_of_arbitrary_markup(html):
    image_count = len(list(build_fixed_document(html).dom.iter_nodes("img")))
    assert render_html(html)[1].count("![](1)") == image_count
