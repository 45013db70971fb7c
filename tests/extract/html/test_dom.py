import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract import LimitError
from _byline.extract.explain import get_labeled_blocks
from _byline.extract.features.tree import collapse_dom
from _byline.extract.html import dom, parser
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from _byline.extract.html.xpaths import build_block_xpaths
from tests.extract.fixed_scores import extract_with_fixed_scores

TAGS = "div p span a b li ul table tr td pre br h1 font script svg blockquote o:p body html wbr button".split()
MALFORMED_HTML = st.lists(
    st.one_of(
        st.sampled_from([f"<{tag}>" for tag in TAGS] + [f"</{tag}>" for tag in TAGS]),
        st.sampled_from(['<a href="/author/x">', '<p class="byline" hidden>', "&nbsp;", " ", "By Ann Lee", "\n"]),
        st.text(max_size=12),
    ),
    max_size=40,
).map("".join)


def get_block_texts(html, **options):
    return build_dom(parse_html(html, **options)).block_texts


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>one <b>tw</b>o</p><div>three<br>four</div>", ["one two", "three", "four"]),
        ("<div>before<p>inside</p>after</div>", ["before", "inside", "after"]),
        ("<p>a<script>x()</script>b<style>p{}</style><!-- c -->c<svg><text>d</text></svg></p>", ["abc"]),
        ("<p><span>By</span><span>Ann</span> <span>20</span><span>24</span></p>", ["By Ann 2024"]),
        ("<p><span>i</span><span>Phone</span> You<span>Tube</span></p>", ["iPhone YouTube"]),
        ("<p><b>dave_77</b><span>3 days ago</span></p>", ["dave_77 3 days ago"]),
        ("<p>You<span>Tube in 2019</span>: <span>1,25</span><span>0,000</span></p>", ["YouTube in 2019: 1,250,000"]),
        ("<p>in 2019<sup><a href=#f>3</a></sup>, type <a href=/sign>#</a></p>", ["in 2019³, type #"]),
        ("<p>10<sup>6</sup> litres, 10<sup>-3</sup> g, the 4<sup>th</sup></p>", ["10⁶ litres, 10⁻³ g, the 4th"]),
        ("<h2>Use<a href=#u>¶</a></h2><p>A note <a href=#r>↩</a> on <a>#<b>tag</b></a></p>", ["Use", "A note on #tag"]),
        ("<p>inside</p></body></html><p>after the end</p>", ["inside", "after the end"]),
        ("<html><head><title>t</title><main><p>no body tag</p></main>", ["no body tag"]),
        ("<p>long<wbr>word</p><picture><source srcset=a>text</picture>", ["longword", "text"]),
        ("<p>n\0u\0l</p>", ["nul"]),
        ("<font>" * 900 + "deep<p>more</p>", ["deep", "more"]),
        ("<font>" * 3000 + "deeper<p>more</p>", ["deeper", "more"]),
        ("<p>" + "a<wbr>" * 3000 + "</p><p>end</p>", ["a" * 3000, "end"]),
        ('<?xml version="1.0" encoding="latin-1"?><p>Zoë</p>', ["Zoë"]),
        ("<head><title/><script src='a.js' /></head><p>one<iframe/></p><p>two</p>", ["one", "two"]),
        ("<p>one</p><script src='a.js'/><p>two</p><script>code()</script>", ["one", "two"]),
        ("<x-a><template shadowrootmode=open><p>one</p></template></x-a><template>two</template>", ["one"]),
        ("<table><tr><td>cell</td></tr>stray</table>", ["stray", "cell"]),
        ("<div><p>text</p>" * 600 + "<script>code()</script>", ["text"] * 600),
        ("<p>lone \ud800</p>", ["lone ?"]),
        ("", [""]),
        ("<!-- nothing -->", [""]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_build_dom_splits_text_into_blocks(html, expected):
    assert get_block_texts(html) == expected


def test_parse_html_prefers_header_charset_to_meta_charset():
    html = '<meta charset="utf-8"><p>Привет</p>'.encode("cp1251")
    assert get_block_texts(html, content_type="text/html; charset=windows-1251") == ["Привет"]


def test_parse_html_detects_encoding_from_byte_order_mark():
    assert get_block_texts("<p>Zoë 张三</p>".encode("utf-16")) == ["Zoë 张三"]


def test_parse_html_rejects_excessive_depth():
    with pytest.raises(LimitError, match="deeper than the limit of 2,048"):
        parse_html("<div>" * 3000 + "text")


def test_parse_html_rejects_excessive_tag_count():
    with pytest.raises(LimitError, match="500,000 elements"):
        parse_html("<a><b><div>" * 200_000)


def test_parse_html_does_not_reopen_formatting_elements_in_large_page():
    root = parse_html("".join(f"<p><font size={size}>x" for size in range(16)) + "<p>some words" * 50_000)
    assert root.xpath("count(//p)") == 50_016
    assert root.xpath("count(//font)") == 0


def test_build_dom_merges_text_around_comments():
    assert build_dom(parse_html("<p>By <!-- -->Ann<!-- --> Lee</p>")).text_runs == ["By Ann Lee"]


def test_parse_html_rejects_excessive_size():
    with pytest.raises(LimitError, match="10 MB"):
        parse_html(b" " * (parser.MAX_BYTES + 1))


@pytest.mark.parametrize(("limit", "message"), [("MAX_BLOCKS", "blocks"), ("MAX_ELEMENTS", "elements")])
def test_build_dom_rejects_excessive_counts(monkeypatch, limit, message):
    monkeypatch.setattr(dom, limit, 10)
    with pytest.raises(LimitError, match=message):
        get_block_texts("<p>x</p>" * 20)


def test_collapse_dom_drops_empty_nodes_and_merges_chains():
    page = build_dom(
        parse_html("<div><div><section><p>a</p><i></i><p>b</p></section></div></div><div><div></div></div><p>c</p>")
    )
    tree = collapse_dom(page)
    assert list(zip(tree.first, tree.last, strict=True)) == [(0, 3), (0, 2)]
    assert tree.parents.tolist() == [1, 1, 0]
    merged = [page.tags[node] for node, part in zip(tree.members, tree.member_parts, strict=True) if part == 2 * 3 + 1]
    assert merged == ["div", "div", "section"]


def test_build_block_xpaths_selects_each_block():
    root = parse_html("<div>first<br>second <b>bold</b><p>third</p><o:p><p>fourth</p></o:p>fifth</div>")
    selected_texts = [root.xpath(f"normalize-space({path})") for path in build_block_xpaths(build_dom(root))]
    assert selected_texts == ["first", "second", "third", "fourth", "fifth"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(MALFORMED_HTML)
def test_extract_page_accepts_arbitrary_markup(html):
    result = extract_with_fixed_scores(html, "https://example.org/a")
    page, tree = result.document.dom, result.document.features.tree
    assert "".join("".join(page.block_texts).split()) == "".join("".join(page.text_runs).split())
    assert all(0 <= first < last <= len(page.block_texts) for first, last in zip(tree.first, tree.last, strict=True))
    paths = [block.xpath for block in get_labeled_blocks(result)]
    assert len(set(paths)) == len(paths)
    assert 0 <= result.page.confidence <= 1
