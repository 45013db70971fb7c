"""Write labeled datasets of synthetic pages."""

import json
from random import Random

GIVEN_NAMES = "Anna Ben Clara David Elena Felix Greta Hugo Irene Jonas Karin Leo".split()
FAMILY_NAMES = "Ashby Brandt Corvin Dunmore Elwood Farrow Galway Hollis Ingram Jarvis Kestrel Lindqvist".split()
WORDS = (
    "the council said that a new bridge over the river would open in the spring after years of delay and debate".split()
)

TYPICAL_TEMPLATE = """<html lang="en"><head><title>{title} | Site {site}</title></head><body>
<nav><a href="/">Home</a> <a href="/news">News</a></nav><article><h1>{title}</h1>
<p class="byline">By <a href="/author/x">{author}</a> <time datetime="{day}">{day}</time></p>
<img src="/photo-{site}.jpg" width="800" alt="A bridge"><div class="story">{body}</div></article>
<aside><a href="/b">{other} on the budget</a> <span>2019-01-02</span><img src="/ad.jpg" width="300"></aside>
<footer>© Site {site}</footer></body></html>"""

# The byline names an editor, the author is in the margin, and the last paragraph is an advertisement.
MISLEADING_TEMPLATE = """<html lang="en"><head><title>{title}</title></head><body><article><h1>{title}</h1>
<p class="byline">By <a rel="author" href="/author/x">{other}</a> <time datetime="{day}">{day}</time></p>
<div class="story">{body}<p class="k7">{extra}</p></div></article>
<div class="margin"><div class="q3">{author}</div></div><footer>© Site {site}</footer></body></html>"""


def write_dataset(directory, template, sites, page_count, *, seed=0, **labels):
    """Write `page_count` pages for each of `sites` to `directory`, and return their labels."""
    rng, rows = Random(seed), []
    (directory / "html").mkdir(parents=True)

    def generate_sentence(length):
        return " ".join(rng.choices(WORDS, k=length)).capitalize()

    for site in sites:
        for index in range(page_count):
            author, other = (
                f"{a} {b}" for a, b in zip(rng.sample(GIVEN_NAMES, 2), rng.sample(FAMILY_NAMES, 2), strict=True)
            )
            paragraphs = [f"{generate_sentence(18)}. {generate_sentence(14)}." for _ in range(4)]
            row = {
                "file": f"html/{site}-{index}.html",
                "url": f"https://site{site}.example/story-{seed}-{index}",
                "kind": "article",
                "title": generate_sentence(6),
                "authors": [author],
                "published": f"2024-03-{rng.randint(13, 28)}",
                "text": "\n\n".join(paragraphs),
                "images": [[f"/photo-{site}.jpg"]] if "<img" in template else [],
            }
            body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
            parts = {"site": site, "title": row["title"], "author": author, "other": other, "day": row["published"]}
            (directory / row["file"]).write_text(
                template.format(body=body, extra=f"{generate_sentence(30)}.", **parts), "utf-8"
            )
            rows.append(row | labels)
    (directory / "labels.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    return rows
