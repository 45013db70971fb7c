from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import insert

from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.records import iter_records
from _byline.crawler.store.search.query_parser import parse_query
from _byline.crawler.store.search.search import search_pages
from _byline.crawler.store.search.snippets import build_snippet
from _byline.crawler.store.tables.topic import topic_pages
from tests.store.factories import (
    URL,
    make_article_text,
    make_datetime,
    make_paragraphs,
    run_read,
    save_fake_page,
)

TEXTS = {
    "crane": "The red crane lifted a boat. O'Brien’s COVID-19 report cost $5, at the Café Müller.",
    "bird": "A crane is a bird; this one is red. Cranes are not near extinction.",
    "digger": "这台液压挖掘机售价很高。iPhone手机市场",
    "moscow": "Ёлки привезли в МОСКВУ. नई दिल्ली में बारिश. 서울에서 굴착기를 샀다",
}
QUERIES = {
    "CRANE red": "crane bird",
    '"red crane"': "crane",
    "“crane red”": "",
    "cranes": "crane bird",
    '"cranes"': "bird",
    "lift*": "crane",
    "cafe muller": "crane",
    "covid-19 o'brien": "crane",
    "not near(extinction)": "bird",
    "text:boat": "",
    "boat!?  -- ^ (": "crane",
    "\"'*&|": "",
    "挖掘": "digger",
    "液压挖掘机": "digger",
    "挖机": "",
    "高": "digger",
    "掘": "digger",
    "高市": "",
    "液压，市场": "digger",
    "iphone手机": "digger",
    "елки москву": "moscow",
    "दिल्ली": "moscow",
    "서울": "moscow",
}


def search_slugs(database, query, *arguments, **options):
    return [hit.url.rpartition("/")[2] for hit in run_read(database, search_pages, query, *arguments, **options)]


def test_search_matches_words_phrases_and_unspaced_scripts(database):
    for name, text in TEXTS.items():
        save_fake_page(database, f"{URL}/{name}", title=None, text=text)
    assert {query: set(search_slugs(database, query)) for query in QUERIES} == {
        q: set(n.split()) for q, n in QUERIES.items()
    }
    for query in QUERIES:
        assert all(hit.marks for hit in run_read(database, search_pages, query)), query


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text(alphabet="'*[]{}:^-+&|!<>\\%_~,.;\0\ud800\u0301§ "))
def test_search_ignores_query_punctuation(database, noise):
    save_fake_page(database, text="A lone pelican.")
    assert search_slugs(database, f"{noise} pelican {noise}") == ["harbour"]


def test_search_ranks_by_title_and_term_frequency(database):
    save_fake_page(database, f"{URL}/often", text=make_article_text(1) + " Pelican." * 4)
    save_fake_page(database, f"{URL}/title", title="Pelican rescued", text=make_article_text(2) + " A pelican.")
    save_fake_page(database, f"{URL}/once", text=make_article_text(3) + " Pelican.")
    assert search_slugs(database, "pelican") == search_slugs(database, "pelican the") == ["title", "often", "once"]
    assert search_slugs(database, "pelican", limit=1, offset=1) == ["often"]
    assert search_slugs(database, "pelican", window=2) == ["title", "once"]


def test_search_applies_page_filter(database):
    save_fake_page(database, f"{URL}/a", text="pelican", published="2026-03-01")
    save_fake_page(
        database,
        "https://example.net/b",
        text="pelican",
        published="2026-03-08",
        author_names=("Ivo Brandt",),
        language="de",
    )
    topic_row = {
        "url": f"{URL}/a",
        "relevance": 0.5,
        "on_topic": True,
        "category": "Birds",
        "script": "",
        "vector": b"",
    }
    with database.begin_write() as connection:
        connection.execute(insert(topic_pages), topic_row)
    for name, filter_arguments in {
        "a": [{"author": "quill"}, {"until": make_datetime(2)}, {"category": "birds"}, {"on_topic": True}],
        "b": [
            {"author": "IVO  BRANDT"},
            {"since": make_datetime(2)},
            {"sites": ("example.net",)},
            {"languages": ("de",)},
        ],
    }.items():
        assert [search_slugs(database, "pelican", PageFilter(**item)) for item in filter_arguments] == [[name]] * 4
    exported = run_read(database, iter_records, PageFilter(query="pelican"))
    assert [(item["relevance"], item["category"]) for item in exported] == [(0.5, "Birds"), (None, None)]


def test_index_is_updated_after_edit(database):
    save_fake_page(database, text="A pelican’s 挖掘机")
    save_fake_page(database, text="A heron")
    assert (search_slugs(database, "pelican"), search_slugs(database, "挖掘"), search_slugs(database, "heron")) == (
        [],
        [],
        ["harbour"],
    )


def test_search_matches_phrase_at_end_of_long_page(database):
    save_fake_page(database, text=" ".join(make_paragraphs(1, 400)) + " over the pelican " + "x" * 3000)
    assert search_slugs(database, '"over the pelican"') == ["harbour"]
    assert search_slugs(database, '"the over pelican"') == []


def test_snippet_selects_passage_with_most_phrases():
    text, marks = build_snippet(
        f"Pelican. {make_article_text(1)} The Straße by the pélican’s nest. {make_article_text(2)}",
        parse_query("strasse pelicans"),
        "en",
    )
    assert [text[start:end] for start, end in marks] == ["Straße", "pélican"]
    assert text[0] == text[-1] == "…" and len(text) < 210
