import pytest

from _byline.extract.pipeline import extract

PARAGRAPHS = [
    "Der Mühlteich wird im nächsten Monat geleert, damit Fachleute an das undichte Wehr gelangen.",
    "Freiwillige wollen zuvor mehrere hundert Karpfen in einen gefluteten Steinbruch umsetzen.",
    "Das Tor wurde zuletzt vor sechzig Jahren erneuert, seine Bohlen sind verfault.",
]
COMMENTS = {"Karl Huber": "Das wurde aber auch Zeit, der Weg ist ständig nass.", "Anke": "Hoffentlich überleben sie."}


def extract_article(after="", end=""):
    body = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
    article = f"<article><h1>Mühlteich wird abgelassen</h1><div>{body}{end}</div></article>"
    return extract(f"<html lang=de><title>Mühlteich wird abgelassen</title><main>{article}{after}</main>")


@pytest.mark.parametrize("heading", ["Leserkommentare (2)", "2 comentarios", "网友评论"])
def test_heading_identifies_comment_thread(heading):
    entries = "".join(f"<div><span>{name}</span><p>{text}</p></div>" for name, text in COMMENTS.items())
    page = extract_article(f"<div><h3>{heading}</h3>{entries}</div>")
    assert {comment.author: comment.text for comment in page.comments} == COMMENTS
    assert (page.authors, page.text) == ((), "\n\n".join(PARAGRAPHS))


def test_responses_section_is_not_comment_thread():
    sentence = "Der Verband will gegen die Entscheidung klagen und verlangt eine Entschädigung."
    page = extract_article(
        end="<h2>Responses</h2>" + "".join(f"<div><h3>Verband {n}</h3><p>{n}: {sentence}</p></div>" for n in "AB")
    )
    assert page.comments == ()


def test_comment_form_is_not_comment_thread():
    form = "<form><b>Antworten</b><p>Deine Adresse wird nicht veröffentlicht.</p><input></form>"
    assert extract_article(f"<div><h3>Kommentare</h3>{form}</div>").comments == ()


def test_text_excludes_links_after_article():
    links = "".join(f"<li><a href='/{number}'>Meldung Nummer {number}</a></li>" for number in range(2000))
    assert extract_article(f"<ul>{links}</ul>").text == "\n\n".join(PARAGRAPHS)


def test_text_excludes_subscription_prompt():
    page = extract_article(end="<p>Logga in eller bli prenumerant för att läsa hela artikeln.</p>")
    assert (page.flags, page.text) == (("paywall",), "\n\n".join(PARAGRAPHS))


def test_text_includes_sentence_about_subscription_price():
    price = "Der monatliche Preis für Abonnenten steigt von acht auf zehn Euro, zum ersten Mal seit drei Jahren."
    page = extract_article(end=f"<p>{price}</p>")
    assert (page.flags, page.text) == ((), "\n\n".join([*PARAGRAPHS, price]))


ARTICLE = "<p>The town council voted on Tuesday to keep the reading room open on Sundays, after a petition.</p>" * 3


def test_comment_includes_subject_and_url():
    body = "I have used that room for years and I am glad that they kept it, as the minutes show."
    entry = (
        '<li class="comment"><h4>A good decision</h4><div class="comment-meta">by {} on March 5, 2024</div>'
        f'<p>{body}</p><p><a href="https://example.net/minutes">https://example.net/minutes</a></p><p>{body}</p></li>'
    )
    thread = "".join(map(entry.format, ("Odo", "Ines", "Tam")))
    page = extract(f'<article><h1>Room stays open</h1>{ARTICLE}</article><ol class="comment-list">{thread}</ol>')
    text = f"A good decision\n{body}\nhttps://example.net/minutes\n{body}"
    assert [(comment.author, comment.text) for comment in page.comments] == [(n, text) for n in ("Odo", "Ines", "Tam")]


@pytest.mark.parametrize("heading", ["Responses", "Leserkommentare"])
def test_comment_excludes_section_heading_and_buttons(heading):
    body = {"Odo": "I have used that room for years and I am glad.", "Ines": "They should fix the roof first, I think."}
    entry = '<div class="comment"><div class="author">{} says:</div><p>{}</p><button>Reply</button></div>'
    thread = "".join(entry.format(*item) for item in body.items())
    page = extract(f'<article><h1>Room stays open</h1>{ARTICLE}</article><div id="comments"><h3>{heading}</h3>{thread}')
    assert {comment.author: comment.text for comment in page.comments} == body
