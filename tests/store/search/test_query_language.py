import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from _byline.crawler.filters import build_page_filter
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.repository import move_page
from _byline.crawler.store.search.index import IndexedTerms
from _byline.crawler.store.search.matcher import QueryMatcher
from _byline.crawler.store.search.query import QueryError
from _byline.crawler.store.search.query_parser import parse_query
from _byline.crawler.store.search.search import search_pages
from _byline.crawler.store.search.tokenizer import tokenize_text
from _byline.crawler.store.search.word_forms import is_word_form
from _byline.crawler.store.tables.pages import pages
from tests.store.factories import URL, make_datetime, run_read, run_write, save_fake_page


def find_slugs(database, query):
    """Return the matches of `query`, after checking that search, the page filter and the matcher agree."""
    with database.begin_read() as connection:
        urls = {hit.url for hit in search_pages(connection, query, limit=None)}
        conditions = PageFilter(query=query).build_conditions(connection)
        assert set(connection.scalars(select(pages.c.url).where(*conditions))) == urls
        matcher = QueryMatcher({"query": parse_query(query)})
        rows = connection.execute(select(pages)).mappings()
        assert {row["url"] for row in rows if matcher.find_matches(IndexedTerms.from_row(row), row["language"])} == urls
    return " ".join(sorted(url.rpartition("/")[2] for url in urls))


def test_operators_fields_and_word_forms(database):
    save_fake_page(database, f"{URL}/a", title="Dredging starts", text="Trump met the mayor and then Biden. 房价上涨")
    save_fake_page(
        database, f"{URL}/b", title="Port", text="Trump will dredge it at -20°.", author_names=["Al Williams"]
    )
    save_fake_page(database, "https://www.example.net/c", title="Häuser", text="Biden dredging 房價", language="de")
    expected = {
        "Trump OR Biden": "a b c",
        "Trump or Biden": "",
        "Trump -Biden": "b",
        "Trump AND NOT Biden": "b",
        "Trump - Biden :)": "a",
        '"Trump"-Biden': "a",
        "(Trump)-Biden": "a",
        "-Trump": "c",
        "port OR -Trump": "b c",
        '(Trump OR haus) -"the mayor"': "b c",
        "port Trump OR haus": "b c",
        "-20°": "b",
        "dredge": "a b",
        '"dredge"': "b",
        "dredgi*": "a c",
        "title:dredge": "a",
        "title:(port OR haus) -lang:DE": "b",
        "author:williams": "b",
        "author:william": "",
        "site:https://WWW.example.net/x OR title:port": "b c",
        "Biden NEAR/5 Trump": "a",
        "Biden NEAR/4 Trump": "",
        '(Trump OR Biden) NEAR/1 dredging NEAR "at"': "b",
        "starts NEAR/100 Trump": "",
        "房價": "a c",
        "房价上漲": "a",
    }
    assert {query: find_slugs(database, query) for query in expected} == expected
    hits = run_read(database, search_pages, "dredge -lang:de")
    assert [[hit.snippet[start:end] for start, end in hit.marks] for hit in hits] == [["dredge"], []]
    run_write(database, move_page, f"{URL}/a", "https://example.com/a", "example.com")
    assert (find_slugs(database, "site:example.com"), find_slugs(database, "site:example.org")) == ("a", "b")


@pytest.mark.parametrize(
    ("language", "forms", "other_word"),
    [
        ("en", "city cities", "citizen"),
        ("en", "sue sued suing", "suit"),
        ("de", "Haus Häuser Hauses", "Haustür"),
        ("fr", "manifester manifesté manifestées", "manie"),
        ("es", "elección elecciones", "eléctrico"),
        ("ru", "новый нового новая новой", "новость"),
        ("pl", "wybory wyborów wyborach", "mina"),
        ("ar", "حكومة الحكومة", "حكاية"),
    ],
)
def test_word_forms_match_each_other(language, forms, other_word):
    terms = tokenize_text(forms).split()
    assert all(is_word_form(term, word, language) for term in terms for word in terms)
    assert not is_word_form(tokenize_text(other_word), terms[0], language)


@pytest.mark.parametrize(
    ("query", "character", "reason"),
    [
        ("Trump OR", 7, "OR needs a word or a phrase after it"),
        ("OR Trump", 1, "OR needs a word or a phrase before it"),
        ("a OR OR b", 3, "after it"),
        ("a (b NOT) c", 6, "NOT needs"),
        ("a (b OR c", 3, "never closed"),
        ("a OR b) c", 7, "never opened"),
        ("a (?) b", 3, "contain no word"),
        ('a "b c', 3, "quote is never closed"),
        ("a title:", 3, "title: needs"),
        ("a NEAR/x b", 3, "distance from 0 to 100"),
        ("a NEAR/101 b", 3, "distance from 0 to 100"),
        ("(a b) NEAR c", 7, "each side of NEAR"),
        ("title:a NEAR author:b", 9, "one field"),
        ("title:(a site:b)", 10, "inside title:"),
        ("lang:english", 6, "language code"),
        ("site:*.org", 6, "needs a domain"),
        ("a " * 257, 513, "limit of 256 terms"),
        ("a " + "b" * 201, 3, "limit of 200 characters"),
        ("(" * 17 + "a" + ")" * 17, 17, "16 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_query_reports_position(query, character, reason):
    with pytest.raises(QueryError, match=f"at character {character}, .*{re.escape(reason)}"):
        parse_query(query)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'"()-* :a房⑴ﷺ\0“,，', "OR ", "NOT ", " NEAR/2 ", "title:", "site:"])).map("".join))
def test_parser_raises_only_query_error(text):
    try:
        query = parse_query(text)
    except QueryError as error:
        assert "at character" in str(error)
    else:
        assert query or not re.search("[a房]", text)


def test_largest_queries_run(database):
    save_fake_page(database, text="w1 w2 pelicans")
    assert find_slugs(database, " OR ".join(f"w{index}" for index in range(256))) == "harbour"
    assert find_slugs(database, "w1 " + " ".join(f"-x{index}" for index in range(255))) == "harbour"
    assert find_slugs(database, "w3 OR w1 -(" * 8 + "pelican" + ")" * 8) == "harbour"
    assert find_slugs(database, "w1 NEAR/100 pelican") == "harbour"


def test_positions_are_exact_in_long_page(database):
    terms = [f"w{index}" for index in range(17_000)]
    save_fake_page(database, title=None, author_names=(), text=" ".join(terms))
    # On PostgreSQL the positions restart after w16180, at w15825.
    assert find_slugs(database, '"w16180 w16181" w16150 NEAR/99 w16250') == "harbour"
    assert find_slugs(database, "w1 NEAR/100 w16030") == ""
    assert find_slugs(database, "w1 -(w1 NEAR/100 w16030)") == "harbour"


def test_date_filters_use_listed_day(database):
    dates = {"west": "2024-10-16T22:30-07:00", "east": "2024-10-16T01:00+09:00", "next": "2024-10-17T00:30+02:00"}
    for slug, published in (dates | {"day": "2024-10-16", "month": "2024-10", "undated": None}).items():
        save_fake_page(database, f"{URL}/{slug}", published=published, capture={"fetched_at": make_datetime(2)})

    def find_dated_slugs(since, until):
        hits = run_read(database, search_pages, "about", build_page_filter(since=since, until=until))
        return " ".join(sorted(hit.url.rpartition("/")[2] for hit in hits))

    assert find_dated_slugs("16 Oct 2024", "16 Oct 2024") == "day east west"
    assert find_dated_slugs("2024-10-17", "2024-10-17") == "next"
    assert find_dated_slugs("2024-10", "2024-10-15") == "month"
    assert find_dated_slugs("2026-03-02", "2026-03-02") == "undated"
    assert find_dated_slugs("2024-10-17T00:00", "2024") == "west"


# The property test builds each query as its text and a naive predicate over a page, without the parser.
STEMS = {"en": {"dredging": "dredge", "ports": "port"}, "de": {"ports": "port", "hauser": "haus"}, "vi": {}}
WORDS = ["dredge", "dredging", "port", "ports", "haus", "hauser", "the"]
SITES = ["example.org", "example.net"]


def find_spans(page, terms, operand):
    words, mode = operand
    stems = STEMS[page["language"]]

    def matches_last(term):
        if mode == "forms":
            return stems.get(term, term) == stems.get(words[-1], words[-1])
        return term.startswith(words[-1]) if mode == "prefix" else term == words[-1]

    return [
        (end - len(words), end)
        for end in range(len(words), len(terms) + 1)
        if terms[end - len(words) : end - 1] == words[:-1] and matches_last(terms[end - 1])
    ]


def format_operand(operand):
    words, mode = operand
    return "-".join(words) if mode == "forms" else f'"{" ".join(words)}"' + "*" * (mode == "prefix")


def get_fields(page, field):
    return [page["title"]] if field else [page["title"], page["text"]]


def make_phrase(field, operand):
    return field + format_operand(operand), lambda page: any(
        find_spans(page, terms, operand) for terms in get_fields(page, field)
    )


def make_near(field, left, right, distance):
    def evaluate(page):
        return any(
            max(first[0], second[0]) - min(first[1], second[1]) <= distance
            for terms in get_fields(page, field)
            for operand in left
            for first in find_spans(page, terms, operand)
            for second in find_spans(page, terms, right)
        )

    alternatives = " OR ".join(map(format_operand, left))
    return f"{field}(({alternatives}) NEAR/{distance} {format_operand(right)})", evaluate


def combine_queries(operator, queries):
    combine = any if operator == " OR " else all
    return f"({operator.join(text for text, _ in queries)})", lambda page: combine(test(page) for _, test in queries)


def negate_query(operator, query):
    return f"({operator}{query[0]})", lambda page: not query[1](page)


OPERANDS = st.tuples(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=2), st.sampled_from(["forms", "exact", "prefix"])
)
FIELDS = st.sampled_from(["", "", "title:"])
QUERIES = st.recursive(
    st.builds(make_phrase, FIELDS, OPERANDS)
    | st.builds(make_near, FIELDS, st.lists(OPERANDS, min_size=1, max_size=2), OPERANDS, st.integers(0, 3))
    | st.sampled_from(SITES).map(lambda site: (f"site:{site}", lambda page: page["site"] == site))
    | st.sampled_from(list(STEMS)).map(lambda code: (f"lang:{code}", lambda page: page["language"] == code)),
    lambda queries: (
        st.builds(combine_queries, st.sampled_from([" OR ", " AND ", " "]), st.lists(queries, min_size=2, max_size=3))
        | st.builds(negate_query, st.sampled_from(["-", "NOT "]), queries)
    ),
    max_leaves=5,
)


def test_index_and_matcher_agree_with_naive_evaluator(database):
    generator = random.Random(0)
    corpus = {
        f"{index:02}": {
            "title": generator.choices(WORDS, k=3),
            "text": generator.choices([*WORDS, "x", "y", "z"], k=generator.randint(1, 12)),
            "language": generator.choice(list(STEMS)),
            "site": generator.choice(SITES),
        }
        for index in range(30)
    }
    for slug, page in corpus.items():
        fields = {"title": " ".join(page["title"]), "text": " ".join(page["text"]), "language": page["language"]}
        save_fake_page(database, f"https://{page['site']}/{slug}", **fields)

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(QUERIES)
    def check_query(query):
        text, evaluate = query
        assert find_slugs(database, text) == " ".join(slug for slug, page in corpus.items() if evaluate(page)), text

    check_query()
