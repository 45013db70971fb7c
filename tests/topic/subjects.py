"""Synthetic texts on several subjects, deterministic for a given seed."""

import random

from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.extract.page import Page

SUBJECTS = {
    "hydraulics": "excavator excavator bucket boom hydraulic pump valve cylinder hose oil pressure seal",
    "electric": "excavator excavator bucket boom battery charger motor voltage cable silent emission grid",
    "toys": "excavator toy plastic children sandbox birthday gift toddler colourful playroom wooden puzzle",
    "cooking": "recipe onion butter oven flour garlic simmer sauce pastry pepper kitchen dinner",
    "football": "goal striker referee stadium league penalty coach midfield trophy fixture keeper season",
}
FILLER_WORDS = (
    "town week report people morning plan council visitor street question letter meeting number price".split()
)


def generate_paragraphs(subject, seed=0, count=4):
    choose_word = random.Random(f"{subject}{seed}").choice
    words = SUBJECTS[subject].split()
    return [
        " ".join(
            f"The {choose_word(words)} and the {choose_word(FILLER_WORDS)} "
            f"were with the {choose_word(words)}, as was the {choose_word(FILLER_WORDS)}."
            for _ in range(4)
        )
        for _ in range(count)
    ]


def generate_text(subject, seed=0):
    return "\n".join(generate_paragraphs(subject, seed))


def store_page(connection, subject, seed):
    url = f"https://example.org/{subject}/{seed}"
    page = Page(url=url, kind="article", title=f"Story {seed}", text=generate_text(subject, seed), language="en")
    save_page(connection, page, Capture(url=url, site="example.org", body=page.text.encode()))
    return url
