"""Generates the source of a site from random words, with posts of varied length and structure."""

from datetime import datetime, timedelta
from random import Random

from _byline.extract.training.augmentation.bylines import BylineGenerator, load_languages
from _byline.extract.training.augmentation.structures import generate_structure
from scripts.build_sites.source import Post, Site

_POST_COUNT = 10
_POST_PATHS = ("{slug}/", "{slug}.html", "{year}/{month}/{slug}/", "posts/{slug}/", "blog/{year}/{slug}.html")
_PARAGRAPH_COUNTS = (1, 1, 2, 3, 4, 6, 9, 14)
_STRUCTURE_KINDS = ("table", "table", "list", "list", "links", "quote", "terms", "sources", "section")
_CODE = "def total(rows):\n    amount = 0\n    for row in rows:\n        amount += row.value\n    return amount"


def generate_site(url: str, random: Random) -> Site:
    """Return a site at `url`, in a random language. A third of the sites have a single author."""
    languages = load_languages()
    language = "en" if random.random() < 0.25 else random.choice(list(languages))
    words = BylineGenerator(languages[language], random)
    authors = [_generate_author(words) for _ in range(random.choice((1, 4, 6)))]
    categories, tags = (random.sample(words.language.words[300:], count) for count in (3, 6))
    return Site(
        url=url,
        title=_generate_title(words, random.sample(words.language.words[300:], 1), max_words=2),
        language=language,
        owner=authors[0],
        posts=[
            _generate_post(words, index, random.choice(authors), random.choice(categories), random.sample(tags, 2))
            for index in range(_POST_COUNT)
        ],
        posts_per_page=random.choice((3, 4, 9)),
        post_path=random.choice(_POST_PATHS),
        tag_directory=random.choice(("tag", "tags", "topics", "t")),
        category_directory=random.choice(("category", "categories", "section", "c")),
    )


def _generate_author(words: BylineGenerator) -> str:
    given_name, family_name = map(words.random.choice, words.random.choice(words.language.names))
    return family_name + given_name if words.language.code in ("zh", "ja", "ko") else f"{given_name} {family_name}"


def _generate_title(words: BylineGenerator, subjects: list[str], max_words: int) -> str:
    common_words = words.random.sample(words.language.words[:500], words.random.randrange(max_words))
    return words.space.join([*subjects[:1], *common_words, *subjects[1:2]]).capitalize()


def _generate_post(words: BylineGenerator, index: int, author: str, category: str, tags: list[str]) -> Post:
    random = words.random
    # The subject words recur in the title and the text, as they do in a real post.
    subjects = random.sample(words.language.words[500:], 4)

    def generate_paragraph() -> str:
        sentences = (
            words.space.join(
                [words.generate_sentence()[:-1], random.choice(subjects), words.generate_sentence().lower()]
            )
            for _ in range(random.randint(1, 4))
        )
        return words.space.join(sentences)

    paragraphs = [generate_paragraph() for _ in range(random.choice(_PARAGRAPH_COUNTS))]
    parts: list[tuple[str, list[str]]] = []
    for paragraph in paragraphs:
        if len(parts) > 1 and random.random() < 0.2:
            heading = _generate_title(words, random.sample(subjects, 1), max_words=4)
            parts.append((f"## {heading}", [heading]))
        parts.append((paragraph, [paragraph]))
        if len(paragraphs) > 1 and random.random() < 0.3:
            is_code = random.random() < 0.15
            parts.append(
                (f"```python\n{_CODE}\n```", [_CODE])
                if is_code
                else generate_structure(paragraphs, random, random.choice(_STRUCTURE_KINDS))
            )
    if len(paragraphs) > 2 and random.random() < 0.3:
        parts.append(generate_structure(paragraphs, random, "footnotes"))
    title = _generate_title(words, subjects, max_words=7)
    slug_words = [word for word in title.lower().split() if word.isascii() and word.isalpha()]
    return Post(
        slug="-".join([*slug_words, f"{index}{random.randrange(100, 1000)}"]),
        title=title,
        author=author,
        published=datetime(2023, 1, 1) + timedelta(days=random.randrange(500), minutes=random.randrange(480, 900)),
        category=category,
        tags=tags,
        markdown="\n\n".join(markdown for markdown, _ in parts),
        text="\n".join(line for _, lines in parts for line in lines),
    )
