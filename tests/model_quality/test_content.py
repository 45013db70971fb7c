import pytest

from _byline.extract.inference import block_classifier
from _byline.extract.pipeline import extract, extract_page
from tests.extract.sample_article import (
    BODY,
    PARAGRAPHS,
    URL,
    build_client_rendered_html,
    build_html,
)


def test_extract_returns_article_fields():
    result = extract(build_html(), URL)
    assert (result.kind, result.title, result.language) == ("article", "Reading room stays open", "en")
    assert (result.text, result.text_source) == ("\n\n".join(PARAGRAPHS), "model")
    assert [(a.name, a.url) for a in result.authors] == [("Mara Quill", "https://example.org/author/mq")]


def test_extract_finds_author_of_poem():
    result = extract(
        build_html("".join(f"<p>{line}</p>" for line in ("The tide goes out", "and leaves the boats") * 3))
    )
    assert [author.name for author in result.authors] == ["Mara Quill"]


def test_extract_excludes_author_credit_before_other_credits():
    credits = "<p>Text: Mara Quill</p><p>Photo: Odo Finch</p><p>Editor: Ines Varga</p>"
    assert "Mara Quill" not in extract(build_html(BODY + credits)).text


@pytest.mark.parametrize(
    "template",
    [
        '<li class="comment"><div class="comment-author"><cite>{name}</cite> says:</div>'
        '<div class="comment-meta"><a href="#c">March 5, 2024 at 9:12 am</a></div><p>{body}</p><p>{more}</p></li>',
        '<div class="comment"><div class="comment-content"><p>{body}</p><p>{more}</p></div>'
        '<p class="comment-footer">Posted by: {name} | March 5, 2024 at 09:12 AM</p></div>',
    ],
    ids=["signed above", "signed below"],
)
def test_extract_separates_long_comments_from_short_article(template):
    body = "I have used that room for years and I cannot say how glad I am that they came to their senses, number {}."
    names = ["Odo Finch", "bookworm77", "Ines Varga", "Tam", "Lio Brandt", "Pia North"]
    items = [template.format(name=n, body=body.format(n), more="Thanks for the story!") for n in names]
    thread = f'<div id="comments"><h3>6 comments</h3><ol class="comment-list">{"".join(items)}</ol></div>'
    result = extract(build_html(f"<p>{PARAGRAPHS[0]}</p>", thread), URL)
    assert result.text == PARAGRAPHS[0]
    assert [(c.author, c.text) for c in result.comments] == [
        (name, f"{body.format(name)}\nThanks for the story!") for name in names
    ]


@pytest.mark.parametrize(
    "html",
    [
        build_html(after="<div>" + "<a href='/x'>link</a> " * 100_000 + "</div>"),
        build_html(after="<font>" * 900),
        build_html().replace("<article>", "</body></html><article>"),
        build_html().replace("<body>", "").replace("</head>", ""),
        build_html().replace("council", "coun\0cil"),
        build_html(head=f'<script type="application/ld+json">{"[" * 50_000}{"]" * 50_000}</script>'),
    ],
    ids=["links", "unclosed", "after html", "no body", "nul", "deep json"],
)
def test_extract_finds_article_in_malformed_page(html):
    assert extract(html, URL).text.startswith("\n\n".join(PARAGRAPHS))


def test_extract_page_classifies_large_page_in_windows(monkeypatch):
    html = build_html(after="<ul>" + "<li><a href='/x'>Another story</a></li>" * 300 + "</ul>")
    monkeypatch.setattr(block_classifier, "_WINDOW_BLOCKS", 100)
    extraction = extract_page(html, URL)
    assert len(extraction.document.scores.labels) == len(extraction.document.dom.block_texts)
    assert (extraction.page.text, extraction.page.authors[0].name) == ("\n\n".join(PARAGRAPHS), "Mara Quill")


def test_extract_prefers_script_body_to_noscript_notice():
    notice = "This site works best with JavaScript. Please turn it on in your browser, and load this page again."
    html = build_client_rendered_html(f"{BODY}<ul><li>Open from ten</li></ul>") + f"<noscript>{notice}</noscript>"
    assert extract(html, URL).text == "\n\n".join([*PARAGRAPHS, "Open from ten"])
