"""A small article page for extraction tests."""

import json

from _byline.extract import Options
from tests.extract.fixed_scores import extract_with_fixed_scores

PARAGRAPHS = [
    "The town council voted on Tuesday to keep the reading room open on Sundays, after a petition drew 900 names.",
    "Volunteers will staff the desk until the spring, when the budget is set and a second librarian may be hired.",
    "The room has been used by students, pensioners and one very regular cat since it was built above the market.",
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
URL = "https://example.org/2024/03/reading-room"


def build_html(body=BODY, after="", head=""):
    return f"""<html lang="en"><head><title>Reading room stays open | The Example Post</title>{head}</head><body>
    <nav><a href="/">Home</a> <a href="/local" rel="NoFollow">Local</a></nav>
    <article><h1>Reading room stays open</h1><p class="byline">By <a href="/author/mq">Mara Quill</a></p>
    <div class="entry-content">{body}</div></article>{after}<footer>© The Example Post</footer></body></html>"""


def build_client_rendered_html(*bodies):
    state = json.dumps({"bodies": bodies}).replace("<", "\\u003c")
    return (
        '<meta name="description" content="The town council voted to keep the reading room open on Sundays.">'
        f'<body><div id="root"></div><script>window.state = {state}; start("app")</script>'
    )


def extract_with_main_scores(html, probabilities, **options):
    """Extract `html` with `probabilities`, which maps block texts to main text scores. Other blocks score 0."""
    return extract_with_fixed_scores(
        html, URL, main=probabilities, byline=["By Mara Quill"], options=Options(**options)
    )
