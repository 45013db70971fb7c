from dataclasses import replace

import pytest

from _byline.crawler.policy.traps.detector import PATTERN_BUDGET, PATTERN_RETRY_SECONDS, SITE_BUDGET, TrapDetector
from _byline.crawler.policy.traps.url_patterns import get_url_pattern
from _byline.extract.page import Author, Page
from tests.mockserver import make_paragraphs

SITE = "https://example.org"
ADA = (Author(name="Ada Moss", source="meta", confidence=1),)
MONTHS = "January February March April May June July August September October November December".split()


def make_article_page(subject):
    return Page(kind="article", authors=ADA, title=str(subject), text="\n".join(make_paragraphs(subject)))


def get_rejection_reason(detector, path, depth=2, listed=False):
    return detector.get_rejection_reason(SITE + path, depth=depth, listed=listed)


def count_fetches(detector, make_path, make_page, make_links=lambda number: []):
    """Return how many pages of an unbounded pattern are fetched before it is blocked, up to 1,000."""
    for number in range(1000):
        if get_rejection_reason(detector, make_path(number)):
            return number
        detector.record_fetch(SITE + make_path(number), make_page(number), [SITE + link for link in make_links(number)])
    return 1000


@pytest.fixture
def detector():
    return TrapDetector(lambda site: [])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/news/2027/01/the-bridge-opens", ("/news/{n}/{n}/{slug}", None, False)),
        ("/news/uk/news/the-bridge-opens", ("/news/uk/*/{slug}", None, False)),
        ("/index.php?id=7&view=article", ("/index.php?{id}", None, False)),
        ("/calendar/2031/05/06", ("/calendar/{date}", "calendar", False)),
        ("/calendar-2031-05", ("/*", "calendar", False)),
        ("/why-tutoring-works/2025/11", ("/{slug}/{n}/{n}", None, False)),
        ("/shop?color=red&sort=price", ("/shop?{view}", "sort and filter permutations", False)),
        ("/news/news/a", ("/news/{repeated}", "repeating path", False)),
        ("/a/b/a/b/c", ("/a/{repeated}", "repeating path", True)),
    ],
)
def test_get_url_pattern_classifies_url(path, expected):
    assert get_url_pattern(SITE + path) == expected


def test_detector_blocks_pages_that_differ_only_by_counter(detector):
    text = (
        "You have reached page {} of the archive. There is nothing here yet, but the next page may have more for you."
    )
    assert (
        count_fetches(detector, "/more/{}".format, lambda n: Page(kind="article", text=text.format(n)))
        == PATTERN_BUDGET + 1
    )


def test_detector_blocks_calendar_with_author(detector):
    def make_page(number):
        return Page(
            kind="article", authors=ADA, text=f"Events in {MONTHS[number % 12]}\n" + make_article_page("same").text
        )

    assert count_fetches(detector, "/events?month={}".format, make_page) < 10


@pytest.mark.parametrize("path", ["/a/{}", "/diary?date={}", "/news/news/{}", "/read?n={}&view=full"])
def test_detector_allows_articles_with_suspect_url(detector, path):
    assert count_fetches(detector, lambda n: path.format(n), lambda n: make_article_page(n) if n < 25 else None) == 1000


@pytest.mark.parametrize("path", ["/news/2024/03/{:02}", "/news/news/{}", "/show?story={}&sort=new"])
def test_detector_allows_short_authored_articles_unless_chained(path):
    def make_short_article(number):
        return Page(kind="article", authors=ADA, title=f"Story {number}", text=f"Ferry {number} left the harbour.")

    def make_page(number):
        return make_short_article(number) if number < 25 else None

    assert count_fetches(TrapDetector(lambda site: []), lambda n: path.format(n % 28), make_page) == 1000
    assert (
        count_fetches(TrapDetector(lambda site: []), path.format, make_short_article, lambda n: [path.format(n + 1)])
        < 10
    )


def test_detector_allows_listing_while_it_links_to_articles(detector):
    for number in range(3):
        detector.record_fetch(f"{SITE}/a/{number}", make_article_page(number), [])
    listing = Page(kind="listing")
    assert (
        count_fetches(detector, "/page/{}".format, lambda _: listing, lambda n: [f"/a/{n}"] * (n < 100))
        == 100 + PATTERN_BUDGET
    )


def test_detector_applies_site_budget_to_unbounded_patterns(detector):
    def make_path(number):
        return "/" + "".join(chr(97 + int(digit)) for digit in f"{number:03}") + "/x"

    assert count_fetches(detector, make_path, lambda _: None, lambda number: [make_path(number + 1)]) == SITE_BUDGET


def test_blocked_pattern_persists_for_one_day_and_exempts_listed_urls(detector):
    states = [detector.record_fetch(f"{SITE}/more/{number}", None, []) for number in range(PATTERN_BUDGET)][-1]
    restarted = TrapDetector(lambda site: states)
    assert get_rejection_reason(restarted, "/more/99") == "no new content: /more/{n}"
    assert (
        get_rejection_reason(restarted, "/more/99", listed=True)
        is get_rejection_reason(restarted, "/more/99", depth=1)
        is None
    )
    expired = TrapDetector(
        lambda site: [replace(state, last_fetched_at=state.last_fetched_at - PATTERN_RETRY_SECONDS) for state in states]
    )
    assert get_rejection_reason(expired, "/more/99") is None


def test_find_original_url_requires_same_content_and_path(detector):
    detector.record_fetch(f"{SITE}/news/a?id=1", make_article_page(1), [])
    paths = ["/news/a?id=1&ref=home", "/news/news/a?id=1", "/news/a?id=2", "/sport/a?id=1", "/news/a?id=1&print=1"]
    assert [bool(detector.find_original_url(SITE + path, make_article_page(1))) for path in paths] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_detector_learns_token_parameter_but_not_page_number(detector):
    detector.record_fetch(f"{SITE}/a?v=9f86d081884c7d65", make_article_page(1), [])
    states = detector.record_fetch(f"{SITE}/a?page=2&v=a0c55ad0159a2fea", make_article_page(1), [])
    assert TrapDetector(lambda site: states).strip_session_parameters(f"{SITE}/b?page=2&v=1") == f"{SITE}/b?page=2"
