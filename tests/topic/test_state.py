from dataclasses import replace

import pytest
from sqlalchemy import select

from _byline.crawler.store.frontier import queue
from _byline.crawler.store.pages.repository import move_page
from _byline.crawler.store.tables.frontier import frontier as frontier_table
from _byline.crawler.store.tables.topic import topic_pages
from _byline.crawler.store.topics import definition as topic_store
from _byline.crawler.store.topics.pages import sample_pages_by_label
from _byline.crawler.topic.definition import Topic, TopicError, TopicExample
from _byline.crawler.topic.feedback import mark_page
from _byline.crawler.topic.link_evidence import TopicLink
from _byline.crawler.topic.session import TopicSession
from _byline.crawler.topic.state import save_topic
from _byline.extract.page import Page
from tests.topic.subjects import generate_text, store_page

TOPIC = Topic(name="excavators", keywords={"excavator": 3})


def populate_database(database, topic=TOPIC, **counts):
    with database.begin_write() as connection:
        save_topic(connection, topic)
        for subject, count in counts.items():
            for seed in range(count):
                store_page(connection, subject, seed)
    session = TopicSession(database)
    session.refresh_labels()
    return session


def get_column_values(database, column):
    """Return the set of values of `column` for each subject."""
    values_by_subject = {}
    with database.begin_read() as connection:
        for url, value in connection.execute(select(topic_pages.c.url, topic_pages.c[column])):
            values_by_subject.setdefault(url.split("/")[3], set()).add(value)
    return values_by_subject


def test_session_labels_categorizes_and_counts_stored_pages(database):
    examples = tuple(TopicExample(text=generate_text(name, 100), category=name) for name in ("hydraulics", "electric"))
    populate_database(database, replace(TOPIC, examples=examples), hydraulics=6, electric=4, cooking=10)
    assert get_column_values(database, "category") == {
        "hydraulics": {"hydraulics"},
        "electric": {"electric"},
        "cooking": {None},
    }
    with database.begin_read() as connection:
        summary = topic_store.get_topic_summary(connection)
        assert (summary.name, summary.pages, summary.on_topic) == ("excavators", 20, 10)
        assert topic_store.get_harvest_curve(connection, 4) == [(5, 5), (10, 10), (15, 10), (20, 10)]
        assert topic_store.get_category_counts(connection) == [("hydraulics", 6), ("electric", 4)]
        terms = topic_store.load_lexicon(connection)
    assert next(iter(terms)) == "excavator"
    assert "pressure" in terms
    assert "onion" not in terms


def test_categorization_only_topic_categorizes_off_topic_pages(database):
    examples = tuple(TopicExample(text=generate_text(name, 100), category=name) for name in ("cooking", "football"))
    populate_database(database, Topic(examples=examples, threshold=0.99), cooking=4, football=4)
    assert get_column_values(database, "category") == {"cooking": {"cooking"}, "football": {"football"}}


def test_training_sample_includes_early_and_recent_pages(database):
    populate_database(database, hydraulics=22, cooking=3)
    with database.begin_read() as connection:
        paths = [row.url.split("/", 3)[3] for row in sample_pages_by_label(connection, 4)]
    assert paths == [*(f"hydraulics/{n}" for n in (0, 10, 20, 21)), *(f"cooking/{n}" for n in range(3))]


def test_lexicon_is_unchanged_after_restart(database):
    populate_database(database, hydraulics=8, cooking=8)
    with database.begin_read() as connection:
        before = topic_store.load_lexicon(connection)
    TopicSession(database)
    with database.begin_read() as connection:
        assert topic_store.load_lexicon(connection) == before
    assert "cylinder" in before


def test_save_topic_relabels_on_edit_and_rejects_different_name(database):
    populate_database(database, hydraulics=5, cooking=5)
    populate_database(database, replace(TOPIC, keywords={"onion": 1, "garlic": 1}))
    assert get_column_values(database, "on_topic") == {"hydraulics": {False}, "cooking": {True}}
    with pytest.raises(TopicError, match="name: expected 'excavators'"):
        populate_database(database, replace(TOPIC, name="soups"))


@pytest.mark.parametrize(
    ("subject", "anchor", "is_relevant"), [("toys", "Sandbox toy", False), ("football", "Penalty", True)]
)
def test_mark_page_retrains_model_and_reranks_frontier(database, subject, anchor, is_relevant):
    session = populate_database(database, hydraulics=8, toys=5, football=5, cooking=10)
    link = TopicLink("https://example.org/next", f"{anchor} excavator" if subject == "toys" else anchor)
    home_url = "https://example.org/"
    ((priority, data),) = session.assess_page(
        home_url, Page(language="en"), [link], leased_url=home_url, data=None
    ).link_updates
    before = get_column_values(database, "relevance")[subject]
    url = f"https://example.org/{subject}/0"
    with database.begin_write() as connection:
        queue.enqueue_urls(connection, [queue.FrontierEntry(url=link.url, priority=priority, depth=1, data=data)])
        mark_page(connection, url, is_relevant)
        ratio = connection.scalar(select(frontier_table.c.priority)) / priority
    assert ratio > 1.5 if is_relevant else ratio < 1 / 1.5
    after = get_column_values(database, "relevance")[subject]
    assert min(after) > max(before) if is_relevant else max(after) < min(before)
    TopicSession(database).refresh_labels()
    with database.begin_write() as connection:
        move_page(connection, url, f"{url}/moved", "example.org")
        row = connection.execute(select(topic_pages).where(topic_pages.c.url == f"{url}/moved")).one()
    assert row.mark is row.on_topic is is_relevant
    assert get_column_values(database, "on_topic")["hydraulics"] == {True}


def test_mark_page_requires_topic_and_stored_page(database):
    with database.begin_write() as connection:
        with pytest.raises(TopicError, match="no topic yet"):
            mark_page(connection, "https://example.org/", True)
        save_topic(connection, TOPIC)
        with pytest.raises(TopicError, match="No page is stored"):
            mark_page(connection, "https://example.org/", True)
