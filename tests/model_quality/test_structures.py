import pytest

from _byline.extract.pipeline import extract
from tests.extract.sample_article import BODY, PARAGRAPHS, URL, build_html
from tests.mockserver import make_paragraphs


@pytest.mark.parametrize("start_tag", ["<div>", '<div class="para">', '<font size="2">'])
def test_unclosed_tag_before_each_paragraph_loses_no_text(start_tag):
    paragraphs = make_paragraphs("unclosed", paragraph_count=30)
    page = extract(build_html("".join(f"{start_tag}<p>{text}</p>" for text in paragraphs)), URL)
    assert page.text == "\n\n".join(paragraphs)


@pytest.mark.parametrize(
    "row_format", ["{town} {index}.49", "{town}: {index}°C, cloudy", "2024.03.05 1{index}:20 {town}"]
)
def test_data_rows_are_text_and_not_comments(row_format):
    towns = "Ashby Elmford Oakham Wexley Dunmore Galway Hollis Ingram Kestrel".split()
    rows = [row_format.format(town=town, index=index) for index, town in enumerate(towns)]
    page = extract(build_html(BODY + "".join(f"<p>{row}</p>" for row in rows)), URL)
    assert (page.text, page.comments) == ("\n\n".join([*PARAGRAPHS, *rows]), ())


def test_live_blog_keeps_times_and_headings():
    updates = [
        (f"1{index}:05", f"Council hears speaker {index}", text) for index, text in enumerate(make_paragraphs(1))
    ]
    template = "<article><header><time>{}</time><h2>{}</h2></header><p>{}</p></article>"
    page = extract(build_html(BODY + "".join(template.format(*update) for update in updates)), URL)
    assert page.text == "\n\n".join([*PARAGRAPHS, *(line for update in updates for line in update)])


@pytest.mark.parametrize("tag", ["article", "div"])
def test_article_appended_by_infinite_scrolling_is_excluded(tag):
    body = "".join(f"<p>{text}</p>" for text in make_paragraphs("next"))
    next_article = f"""<article><h1>Bakery wins the county prize</h1>
    <p class="byline">By <a href="/author/of">Odo Finch</a></p><div class="entry-content">{body}</div></article>"""
    html = build_html(after=next_article).replace("article>", f"{tag}>")
    assert extract(html, URL).text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize("placeholder", ["Story continues below", "- ADVERTISEMENT -", "Anzeige"])
def test_advertisement_placeholder_is_excluded(placeholder):
    html = build_html(BODY.replace("</p>", f"</p><p>{placeholder}</p>", 1))
    assert extract(html, URL).text == "\n\n".join(PARAGRAPHS)


def test_subscription_prompt_after_teaser_is_excluded():
    html = build_html(f"{BODY}<p>Subscribe to read the full story.</p><p><a href='/join'>OK</a></p>")
    assert extract(html, URL).text == "\n\n".join(PARAGRAPHS)


def test_introduced_list_of_links_is_included():
    items = "".join(f"<li><a href='https://{name}.example/'>The {name}</a></li>" for name in ("mill", "hall", "pier"))
    html = build_html(BODY.replace("</p>", f"</p><p>It was signed at these places:</p><ul>{items}</ul>", 1))
    assert "- The mill\n- The hall\n- The pier" in extract(html, URL).text


def test_related_link_is_excluded():
    html = build_html(BODY.replace("</p>", "</p><p>Read also: <a href='/ferry'>Ferry timetable changes</a></p>", 1))
    assert extract(html, URL).text == "\n\n".join(PARAGRAPHS)


def test_footnotes_are_included():
    notes = '<hr><ol><li id="fn1">Counted in March. <a href="#r1">↩</a></li><li id="fn2">See the minutes.</li></ol>'
    assert extract(build_html(BODY + notes), URL).text.endswith("1. Counted in March.\n2. See the minutes.")
