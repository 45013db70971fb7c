from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from sqlalchemy import insert, select

from _byline.crawler.store.alerts import definitions
from _byline.crawler.store.alerts.definitions import Alert
from _byline.crawler.store.pages.repository import delete_page
from _byline.crawler.store.tables.alerts import alert_matches
from _byline.crawler.store.tables.frontier import frontier
from tests.alerts.helpers import add_alert, run_alerts, save_story
from tests.store.factories import URL, make_article_text, query_column, run_write


def list_matches(database, **options):
    run_alerts(database, **options)
    with database.begin_read() as connection:
        messages = connection.scalars(select(alert_matches.c.message))
        return sorted(f"{message['alert']}:{message['url'].rpartition('/')[2]}" for message in messages)


def get_past_time(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_only_new_articles_match(database):
    save_story(database, "earlier")
    assert query_column(database, "SELECT page_id FROM alert_queue") == []
    add_alert(database)
    save_story(database, "earlier", title="Edited after the alert was added")
    save_story(database, "new", published=get_past_time(6).isoformat())
    save_story(database, "archive", published=get_past_time(8).isoformat())
    save_story(database, "old-capture", capture={"fetched_at": get_past_time(30)})
    save_story(database, "listing", kind="listing", published=get_past_time(0).isoformat())
    save_story(database, "consent", flags=("consent",))
    save_story(database, "", site="example.org")
    save_story(database, "unrelated", text=make_article_text("unrelated"))
    assert list_matches(database) == ["birds:new"]
    save_story(database, "unrelated")
    save_story(database, "new", title="Edited", published=get_past_time(6).isoformat())
    assert list_matches(database) == ["birds:new", "birds:unrelated"]


def test_article_published_between_two_crawls_is_not_archive(sqlite_database):
    database = sqlite_database
    database.clock = lambda: get_past_time(30)
    save_story(database, "first-crawl")
    add_alert(database)
    database.clock = None
    save_story(database, "between", published=get_past_time(20).isoformat())
    save_story(database, "archive", published=get_past_time(40).isoformat())
    save_story(database, "archive-of-new-site", site="example.net", published=get_past_time(20).isoformat())
    assert list_matches(database) == ["birds:between"]


def test_undated_archive_page_does_not_match(sqlite_database):
    add_alert(sqlite_database)
    rows = {"sitemap": (11, get_past_time(90).timestamp()), "backfilled": (0.5, None), "announced": (10.5, None)}
    for slug, (priority, date) in rows.items():
        save_story(sqlite_database, slug)
        values = {
            "host": "example.org",
            "state": "done",
            "role": "page",
            "depth": 1,
            "priority": priority,
            "date": date,
        }
        with sqlite_database.begin_write() as connection:
            connection.execute(insert(frontier).values(url=f"{URL}/{slug}", **values))
    assert list_matches(sqlite_database, is_backfill=True) == ["birds:announced"]


def test_story_matches_once_across_sites_and_workers(database):
    add_alert(database)
    add_alert(database, "net", site=["net"])
    save_story(database, "first", story="wire")
    assert list_matches(database) == ["birds:first"]
    save_story(database, "second", site="example.net", story="wire")
    save_story(database, "other", site="example.com")
    save_story(database, "other-copy", site="example.edu", story="other")
    with ThreadPoolExecutor() as pool:
        list(pool.map(run_alerts, [database] * 3))
    assert list_matches(database) == ["birds:first", "birds:other", "net:second"]


def test_story_does_not_match_again_after_its_first_page_is_deleted(sqlite_database):
    add_alert(sqlite_database, site=["example.net", "example.com"])
    save_story(sqlite_database, "first", story="wire")
    save_story(sqlite_database, "second", site="example.net", story="wire")
    run_alerts(sqlite_database)
    run_write(sqlite_database, delete_page, f"{URL}/first")
    save_story(sqlite_database, "third", site="example.com", story="wire")
    assert list_matches(sqlite_database) == ["birds:second"]


def test_filters_and_edits_apply(database):
    add_alert(database, "author", author="Brandt", since="2d", until="2999")
    add_alert(database, "german", language=["de"])
    add_alert(database, "edited", "heron")
    run_write(database, definitions.update_alert, "edited", Alert(name="negation", query="-title:english"))
    save_story(database, "english", author_names=["Ivo Brandt"])
    save_story(database, "deutsch", language="de", text="Ein Pelican")
    assert list_matches(database) == ["author:english", "german:deutsch", "negation:deutsch"]
