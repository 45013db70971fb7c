"""Score author resolution on a seeded population that is built from the author names of labelled directories.

    python -m benchmarks.identity corpus/train/news corpus/train/wcxb corpus/check/multisite --seed 1

Each generated page is stored as a crawl would store it, in random order. The score is pairwise F1 over credits: a
pair is correct if both credits have the same author in the database and in the population. The baseline joins equal
name keys.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

from anyascii import anyascii
from sqlalchemy import text

from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.extract.authors.names import is_organization
from _byline.extract.page import Author, Page, Profile, ProfileDetail

SITE_COUNT, PERSON_COUNT = 40, 600
# Shares of the people who get a namesake on another site, a colleague with their surname and initial, or a colleague
# with their full name. The first is for real names; people with the common names below come in addition.
NAMESAKE_RATE, SAME_INITIAL_RATE, SAME_SITE_NAMESAKE_RATE = 0.02, 0.05, 0.01
# Common names combine the most frequent given names and family names in the directories. Each has 2 to 4 bearers.
COMMON_NAME_COUNT, FREQUENT_WORD_COUNT = 25, 12
SITE_COUNT_WEIGHTS = {1: 0.75, 2: 0.19, 3: 0.06}
VARIANT_RATE, CO_AUTHOR_RATE, SYNDICATION_RATE = 0.2, 0.15, 0.15
# The share of sites that show each kind of evidence, and of their pages that do.
PROFILE_SITE_RATE, ACCOUNT_SITE_RATE, TAG_SITE_RATE, EVIDENCE_PAGE_RATE = 0.6, 0.3, 0.5, 0.8
AGENCIES = (("AP", "Associated Press", "The Associated Press"), ("AFP", "Agence France-Presse"), ("Reuters", "REUTERS"))
GENERIC_NAMES = ("Staff", "Redaktion", "Staff Reporter", "Editorial Team", "Anna", "David")
TAGS = [f"subject {number}" for number in range(150)]


@dataclass(frozen=True)
class Site:
    name: str
    has_profiles: bool
    has_accounts: bool
    has_tags: bool


@dataclass(eq=False)
class Person:
    number: int
    name: str
    sites: list[Site]
    tags: list[str] = field(default_factory=list)
    partner: Person | None = None


@dataclass(frozen=True)
class Sample:
    """A page, with the true author of each of its credits."""

    page: Page
    capture: Capture
    labels: list[Hashable]


def load_names(directories: Sequence[Path]) -> list[str]:
    """Return the distinct labelled author names that have the form of a personal name."""
    names = {
        get_author_key(name): name
        for directory in directories
        for line in (directory / "labels.jsonl").read_bytes().splitlines()
        for name in json.loads(line).get("authors") or ()
        if 2 <= len(name.split()) <= 3 and name.istitle() and not is_organization(name)
    }
    return sorted(names.values())


def generate_people(generator: random.Random, names: list[str], sites: list[Site]) -> list[Person]:
    people: list[Person] = []

    def add_person(name: str, candidate_sites: list[Site]) -> Person:
        (site_count,) = generator.choices(list(SITE_COUNT_WEIGHTS), list(SITE_COUNT_WEIGHTS.values()))
        person_sites = generator.sample(candidate_sites, min(site_count, len(candidate_sites)))
        people.append(Person(len(people), name, person_sites, generator.sample(TAGS, 5)))
        return people[-1]

    given_names, family_names = (Counter(name.split()[index] for name in names) for index in (0, -1))
    for name in generator.sample(names, min(PERSON_COUNT, len(names))):
        person = add_person(name, sites)
        if generator.random() < NAMESAKE_RATE:
            add_person(name, [site for site in sites if site not in person.sites])
        if generator.random() < SAME_SITE_NAMESAKE_RATE:
            add_person(name, person.sites[:1])
        other_given_names = [word for word in given_names if word[0] == name[0] and word != name.split()[0]]
        if generator.random() < SAME_INITIAL_RATE and other_given_names:
            add_person(f"{generator.choice(other_given_names)} {name.split()[-1]}", person.sites[:1])
    frequent_words = [
        [word for word, _ in words.most_common(FREQUENT_WORD_COUNT)] for words in (given_names, family_names)
    ]
    for _ in range(COMMON_NAME_COUNT):
        name = " ".join(map(generator.choice, frequent_words))
        for _ in range(generator.randint(2, 4)):
            add_person(name, sites)
    for person in people:
        person.partner = generator.choice([other for other in people if person.sites[0] in other.sites])
    return people


def generate_spelling(generator: random.Random, name: str) -> str:
    if generator.random() >= VARIANT_RATE:
        return name
    first, *middle, last = name.split()
    variants = [name.upper(), f"{first[0]}. {last}", f"{last}, {' '.join((first, *middle))}", f"{last} {first}"]
    return generator.choice(variants + [f"{first} {last}"] * bool(middle) + [anyascii(name)] * (2 - 2 * name.isascii()))


def generate_samples(generator: random.Random, people: list[Person], sites: list[Site]) -> Iterator[Sample]:
    def build_sample(site: Site, credits: dict[Hashable, Author], body: str, tags: list[str]) -> Sample:
        url = f"https://{site.name}/{generator.getrandbits(48)}"
        profiles = tuple(
            Profile(
                name=author.name,
                details=(ProfileDetail(field="same_as", value=f"https://x.com/u{label}", source="json_ld"),),
            )
            for label, author in credits.items()
            if isinstance(label, int) and site.has_accounts and generator.random() < EVIDENCE_PAGE_RATE
        )
        page = Page(url=url, kind="article", title=url, text=body, authors=tuple(credits.values()), tags=tuple(tags))
        return Sample(page, Capture(url=url, site=site.name, body=b"", profiles=profiles), list(credits))

    def build_credit(person: Person, site: Site) -> Author:
        has_url = site.has_profiles and generator.random() < EVIDENCE_PAGE_RATE
        url = f"https://{site.name}/author/{person.number}" if has_url else None
        return Author(name=generate_spelling(generator, person.name), url=url, source="byline", confidence=0.9)

    def generate_text() -> str:
        return " ".join(f"w{generator.randrange(5000)}" for _ in range(40))

    for person in people:
        for home_site in person.sites:
            for _ in range(generator.randint(1, 6)):
                authors, body = [person], generate_text()
                if generator.random() < CO_AUTHOR_RATE and person.partner and person.partner.name != person.name:
                    authors.append(person.partner)
                is_syndicated = generator.random() < SYNDICATION_RATE
                for site in person.sites if is_syndicated else [home_site]:
                    tags = generator.sample(person.tags, 2) + generator.sample(TAGS, 1) if site.has_tags else []
                    yield build_sample(
                        site, {author.number: build_credit(author, site) for author in authors}, body, tags
                    )
    for site in sites:
        for _ in range(3):
            name, spellings = generator.choice(GENERIC_NAMES), generator.choice(AGENCIES)
            for label, spelling in (((site.name, name), name), (spellings[0], generator.choice(spellings))):
                author = Author(name=spelling, source="byline", confidence=0.9)
                yield build_sample(site, {label: author}, generate_text(), [])


def resolve_samples(samples: list[Sample]) -> list[tuple[Hashable, str, int]]:
    """Store `samples`, and return the true author, the name key and the resolved author id of each credit."""
    query = text(
        "SELECT pages.url, position, author_id FROM credits JOIN pages ON pages.id = page_id "
        "JOIN author_aliases ON author_aliases.id = alias_id"
    )
    with tempfile.TemporaryDirectory() as directory, Database(f"sqlite:///{directory}/byline.db") as database:
        for batch in batched(samples, 200, strict=False):
            with database.begin_write() as connection:
                for sample in batch:
                    save_page(connection, sample.page, sample.capture)
        with database.begin_read() as connection:
            rows = connection.execute(query).all()
    by_url = {sample.capture.url: sample for sample in samples}
    return [
        (by_url[url].labels[position], get_author_key(by_url[url].page.authors[position].name), author_id)
        for url, position, author_id in rows
    ]


def format_pairwise_scores(expected: Sequence[Hashable], actual: Sequence[Hashable]) -> str:
    expected_pairs, actual_pairs, correct_pairs = (
        sum(count * (count - 1) // 2 for count in Counter(labels).values())
        for labels in (expected, actual, list(zip(expected, actual, strict=True)))
    )
    f1 = 2 * correct_pairs / (expected_pairs + actual_pairs)
    return f"precision {correct_pairs / actual_pairs:.3f}, recall {correct_pairs / expected_pairs:.3f}, F1 {f1:.3f}"


def generate_benchmark(names: list[str], seed: int) -> list[Sample]:
    generator = random.Random(seed)
    sites = [
        Site(
            f"site{number}.example",
            *(generator.random() < rate for rate in (PROFILE_SITE_RATE, ACCOUNT_SITE_RATE, TAG_SITE_RATE)),
        )
        for number in range(SITE_COUNT)
    ]
    samples = list(generate_samples(generator, generate_people(generator, names, sites), sites))
    generator.shuffle(samples)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    names = load_names(arguments.directories)
    results = resolve_samples(generate_benchmark(names, arguments.seed))
    print(f"{len(names):,} names, {len(results):,} credits")
    for title, rows in (("All credits", results), ("People only", [row for row in results if isinstance(row[0], int)])):
        expected, name_keys, author_ids = zip(*rows, strict=True)
        print(f"{title}, resolved:    {format_pairwise_scores(expected, author_ids)}")
        print(f"{title}, exact match: {format_pairwise_scores(expected, name_keys)}")


if __name__ == "__main__":
    main()
