import pytest

from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html
from tests.extract.fixed_scores import extract_with_fixed_scores

ARTICLE = "<p>The town council voted on Tuesday to keep the reading room open on Sundays, after a petition.</p>" * 3


def extract_with_comments(html):
    """Return the page of `html`, with every block after the headline and the three paragraphs scored as a comment."""
    return extract_with_fixed_scores(html, comment=build_dom(parse_html(html)).block_texts[4:]).page


def test_comment_includes_subject_and_url():
    body = "I have used that room for years and I am glad that they kept it, as the minutes show."
    entry = (
        '<li class="comment"><h4>A good decision</h4><div class="comment-meta">by {} on March 5, 2024</div>'
        f'<p>{body}</p><p><a href="https://example.net/minutes">https://example.net/minutes</a></p><p>{body}</p></li>'
    )
    thread = "".join(map(entry.format, ("Odo", "Ines", "Tam")))
    page = extract_with_comments(
        f'<article><h1>Room stays open</h1>{ARTICLE}</article><ol class="comment-list">{thread}</ol>'
    )
    text = f"A good decision\n{body}\nhttps://example.net/minutes\n{body}"
    assert [(comment.author, comment.text) for comment in page.comments] == [(n, text) for n in ("Odo", "Ines", "Tam")]


@pytest.mark.parametrize("heading", ["Responses", "Leserkommentare"])
def test_comment_excludes_section_heading_and_buttons(heading):
    body = {"Odo": "I have used that room for years and I am glad.", "Ines": "They should fix the roof first, I think."}
    entry = '<div class="comment"><div class="author">{} says:</div><p>{}</p><button>Reply</button></div>'
    thread = "".join(entry.format(*item) for item in body.items())
    page = extract_with_comments(
        f'<article><h1>Room stays open</h1>{ARTICLE}</article><div id="comments"><h3>{heading}</h3>{thread}'
    )
    assert {comment.author: comment.text for comment in page.comments} == body
