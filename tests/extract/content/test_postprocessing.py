import pytest

from _byline.extract.content.postprocessing import remove_byline_blocks
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from tests.extract.sample_article import BODY, PARAGRAPHS, build_html, extract_with_main_scores


def test_deduplication_keeps_refrain():
    refrain = "Haul away, my boys, haul away for the harbour lights of home"
    html = build_html("".join(f"<p>{line}<br>{refrain}</p>" for line in PARAGRAPHS))
    assert extract_with_main_scores(html, dict.fromkeys([*PARAGRAPHS, refrain], 1)).page.text.count(refrain) == 3


def test_pull_quote_is_removed_and_table_caption_is_added():
    pull_quote = "“A second librarian may be hired.”"
    extras = f"<blockquote>{pull_quote}</blockquote><table><caption>Visits</caption><tr><td>May<td>412</table>"
    result = extract_with_main_scores(
        build_html(BODY + extras), dict.fromkeys([*PARAGRAPHS, pull_quote, "May", "412"], 1)
    ).page
    assert result.text == "\n\n".join([*PARAGRAPHS, "Visits", "May\t412"])


def test_byline_is_removed():
    assert extract_with_main_scores(
        build_html(), dict.fromkeys(["By Mara Quill", *PARAGRAPHS], 1)
    ).page.text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize("last", ["It opens in May. (Mara Quill)", "来月から使われる予定だ。（Mara Quill）"])
def test_remove_byline_blocks_keeps_signed_sentence(last):
    dom = build_dom(parse_html(f"{BODY}<p>{last}</p>"))
    assert remove_byline_blocks(dom, [0, 1, 2, 3], ["Mara Quill"]) == [0, 1, 2, 3]


def test_article_with_dialog_class_names_is_kept():
    story = [f"{text} Part {number}." for number in range(5) for text in PARAGRAPHS] + ["Read the terms of the lease."]
    inner = "".join(f"<p>{text}</p>" for text in story).replace("lease", "<a href='/lease'>lease</a>")
    lead = "A petition has saved the reading room."
    menu = "<p><a href='/x'>Another story</a></p>" * 20
    html = build_html(f"<p>{lead}</p><div class='cmp-container'>{inner}</div>", after=menu)
    assert extract_with_main_scores(html, dict.fromkeys([lead, *story], 1)).page.text == "\n\n".join([lead, *story])


def test_deduplication_removes_second_copy():
    extraction = extract_with_main_scores(
        build_html(f"<div>{BODY}</div><div class='mobile'>{BODY}</div>"), dict.fromkeys(PARAGRAPHS, 1)
    )
    assert extraction.page.text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize(
    "ending",
    [
        "<blockquote>The tide goes out<br>Volunteers will staff the desk until the spring</blockquote>",
        "<p>The sign said:</p><blockquote>Volunteers will staff the desk until the spring</blockquote>",
        "<p>It is illegal to park by the reading room.</p><blockquote>Legal to park by the reading room</blockquote>",
        "<p>As Mara Quill put it: “It’s over.”</p>",
        "<h2>Books by Mara Quill</h2><ul><li>The Long Bridge</li></ul>",
    ],
)
def test_text_resembling_duplicate_or_credit_is_kept(ending):
    texts = build_dom(parse_html(BODY + ending)).block_texts
    text = extract_with_main_scores(build_html(BODY + ending), dict.fromkeys(texts, 1)).page.text
    assert [line.removeprefix("- ") for line in text.split("\n") if line] == texts


@pytest.mark.parametrize(
    ("tag", "byline", "is_kept"),
    [("article", "By Mara Quill", False), ("article", "", True), ("section", "By Mara Quill", True)],
)
def test_text_after_repeated_headline_markup_and_byline_is_removed(tag, byline, is_kept):
    text = "A village bakery has taken the county prize for its rye bread, for the third year running."
    html = build_html(after=f"<{tag}><h1>Bakery wins</h1><p>{byline}</p><p>{text}</p></{tag}>")
    assert (text in extract_with_main_scores(html, dict.fromkeys([*PARAGRAPHS, text], 1)).page.text) == is_kept
