import pytest

from _byline.extract.comments.authors import find_comment_author
from _byline.extract.html.dom import build_dom
from _byline.extract.html.parser import parse_html


@pytest.mark.parametrize(
    ("signature", "name"),
    [
        ("by Odo Finch on February 8, 2012 at 5:01 pm. Reply #", "Odo Finch"),
        ("Posted by: tam77 on Oct 31, 2012 6:44:07 AM", "tam77"),
        ("posted on Tuesday, October 30, 2012 at 9:46 AM by Ines Varga", "Ines Varga"),
        ("October 26, 2012 | José", "José"),
        ("26 October 2012 | José", "José"),
        ("6. Lio - 29 October, 2011", "Lio"),
        ("Pia North — July 11th, 2012, 1:15 pm", "Pia North"),
        ("Deb on October 23rd, 2012 8:30 pm", "Deb"),
        ("(1) Mike says:", "Mike"),
        ("Jana Roth schrieb am 3. Mai 2024 um 10:12", "Jana Roth"),
        ("Maria 3 May 2024", "Maria"),
        ("Anna Martin 2 hours ago", "Anna Martin"),
        ("李四 3小时前", "李四"),
        *((f"<span class=author>{name}</span> 3 May", name) for name in ("Wei Sun", "Von Miller", "Agent 47")),
        ("王小雨 2024年5月3日", "王小雨"),
        ("<h4>What about the fish</h4><p>by Ola on Aug 9, 2012</p>", "Ola"),
        ("<p>November 12, 2012 at 9:17 am</p><p>Reply</p>", None),
    ],
)
def test_find_comment_author_parses_signature(signature, name):
    dom = build_dom(parse_html(signature))
    assert find_comment_author(dom, list(range(len(dom.block_texts)))) == name
