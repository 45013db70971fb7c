from dataclasses import replace

import numpy as np
import pytest

from _byline.extract.comments.detection import label_comment_threads
from _byline.extract.document import BOILERPLATE, COMMENT, LABELS, MAIN
from _byline.extract.page import KINDS
from tests.extract.fixed_scores import build_fixed_document, extract_with_fixed_scores

PARAGRAPHS = [
    "Der Mühlteich wird im nächsten Monat geleert, damit Fachleute an das undichte Wehr gelangen.",
    "Freiwillige wollen zuvor mehrere hundert Karpfen in einen gefluteten Steinbruch umsetzen.",
    "Das Tor wurde zuletzt vor sechzig Jahren erneuert, seine Bohlen sind verfault.",
]
COMMENTS = {"Karl Huber": "Das wurde aber auch Zeit, der Weg ist ständig nass.", "Anke": "Hoffentlich überleben sie."}


def extract_article(after="", end=""):
    body = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
    article = f"<article><h1>Mühlteich wird abgelassen</h1><div>{body}{end}</div></article>"
    return extract_with_fixed_scores(
        f"<html lang=de><title>Mühlteich wird abgelassen</title><main>{article}{after}</main>"
    ).page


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


@pytest.mark.parametrize(("comments", "last"), [(3, "comment"), (1, "main")])
def test_thread_extends_to_end_unless_mostly_main_text(comments, last):
    document = build_fixed_document(
        "<h1>Mühlteich</h1>" + "".join(f"<p>{PARAGRAPHS[0]} {number}</p>" for number in range(6))
    )
    label_indices = [BOILERPLATE, MAIN, *[COMMENT] * comments, *[MAIN] * (5 - comments)]
    labels, title, kinds = np.eye(len(LABELS), dtype="f")[label_indices], np.eye(7, dtype="f")[0], np.eye(len(KINDS))[0]
    scores = replace(document.scores, labels=labels, title=title, kinds=kinds)
    predicted = label_comment_threads(document.dom, document.features, scores).labels.argmax(1)
    assert [LABELS[predicted[block]] for block in (1, 2, 6)] == ["main", "comment", last]
