"""Generates encyclopedia articles, whose many links and short sections resemble a listing."""

from collections.abc import Sequence
from html import escape
from random import Random

from _byline.extract.training.augmentation.sections import SourceArticle


def generate_encyclopedia_article(
    title: str, article: SourceArticle, other_articles: Sequence[SourceArticle], random: Random
) -> tuple[str, str]:
    """Return the HTML and the main text of an entry named `title`, with the words of `article`."""
    words = " ".join(text for source in (article, *other_articles) for text in source.paragraphs[:3]).split()
    link_probability, lines = random.uniform(0.1, 0.5), []

    def generate_phrase(max_words: int) -> str:
        return " ".join(random.choices(words, k=random.randint(1, max_words)))[:40].capitalize()

    def format_line(text: str, probability: float = link_probability) -> str:
        lines.append(text)
        return " ".join(
            f'<a href="/wiki/x">{word}</a>' if random.random() < probability else word for word in escape(text).split()
        )

    rows = (
        f"<tr><th>{format_line(generate_phrase(2), 0.6)}</th><td>{format_line(value, 0.6)}</td></tr>"
        for index in range(random.choice((0, 3, 8, 16)))
        for value in [generate_phrase(3) if index % 2 else str(random.randrange(2030))]
    )
    html = f'<table class="infobox">{"".join(rows)}</table>'
    edit_link = random.choice(("", ' <span class="edit">[<a href="?action=edit">edit</a>]</span>'))
    for index, paragraph in enumerate(article.paragraphs[: random.randint(1, 6)]):
        if index:
            html += f"<h2>{format_line(generate_phrase(2), 0)}{edit_link}</h2>"
        html += f"<p>{format_line(' '.join(paragraph.split()[: random.randint(10, 50)]).rstrip('.')[:400] + '.')}</p>"
    if random.random() < 0.6:
        html += f"<h2>{format_line(generate_phrase(2), 0)}{edit_link}</h2>"
        items = (f"<li>{format_line(generate_phrase(6), 0.8)}</li>" for _ in range(random.randint(1, 6)))
        html += f"<ul>{''.join(items)}</ul>"
    links = (f'<a href="/wiki/y">{escape(generate_phrase(2))}</a>' for _ in range(random.choice((0, 5, 30, 100))))
    navigation = f'<div class="{random.choice(("navbox", "categories", ""))}">{" ".join(links)}</div>'
    return f'<h1>{escape(title)}</h1><div class="content">{html}{navigation}</div>', "\n".join(lines)
