import re
import signal
import threading
from datetime import date

import psutil
import pytest
import requests

from _byline.crawler.console import overview_cache
from _byline.crawler.console.charts import build_timeline
from _byline.crawler.console.topic_form import write_topic_file
from _byline.crawler.topic.definition import TopicError
from _byline.crawler.topic.loader import load_topic_file
from tests.console.client import create_client, get_html, post_form, select_text, select_texts
from tests.mockserver import (
    MockResponse,
    MockSite,
    make_article,
    make_listing,
    make_paragraphs,
    start_byline,
    wait_for_process,
    wait_until,
)
from tests.store.factories import make_datetime, query_column, save_fake_page


def wait_for_crawl_end(client):
    wait_until(lambda: not client.app.state.console.crawl_manager.get_status().is_active)
    return get_html(client, "/")


def test_overview_shows_totals_and_timelines(client, database):
    save_fake_page(database, "https://a.example/1", published="2026-02-27", capture={"fetched_at": make_datetime(1)})
    save_fake_page(database, "https://a.example/2", author_names=["Li Wei"], capture={"fetched_at": make_datetime(3)})
    save_fake_page(database, "https://b.example/", kind="listing", capture={"fetched_at": make_datetime(3)})
    page = get_html(client, "/")
    assert select_texts(page, ".totals li") == ["3 Pages", "2 Articles", "2 Authors", "2 Sites", "0 Queued"]
    assert select_texts(page, "rect title") == ["1 Mar 2026: 1 page", "3 Mar 2026: 2 pages", "27 Feb 2026: 1 article"]
    assert select_texts(page, "#sites tbody th") == ["a.example", "b.example"]


def test_build_timeline_excludes_outlier_dates():
    chart = build_timeline({date(1, 1, 1): 1, date(2026, 3, 1): 20, date(2026, 3, 9): 5})
    assert (chart.unit, chart.earlier_count, chart.max_count, chart.bars[-1]) == ("day", 1, 20, ("9 Mar 2026", 5))
    assert build_timeline({date(2025, 1, 5): 5, date(2026, 3, 9): 5}).unit == "month"
    assert build_timeline({date(1, 1, 1): 1}).bars == [("1 Jan 0001", 1)]


def test_overview_cache_refreshes_large_database_in_background(sqlite_database, monkeypatch):
    monkeypatch.setattr(overview_cache, "_MAX_SYNCHRONOUS_PAGE_COUNT", 0)
    monkeypatch.setattr(overview_cache, "_REFRESH_DELAY_FACTOR", 0)
    cache = overview_cache.OverviewCache(sqlite_database)
    save_fake_page(sqlite_database, "https://a.example/1")
    assert cache.get_overview().totals.pages == 1
    save_fake_page(sqlite_database, "https://a.example/2")
    assert cache.get_overview().totals.pages == 1
    wait_until(lambda: cache.get_overview().totals.pages == 2)


def test_views_do_not_need_write_lock(client, database):
    save_fake_page(database)
    with database.begin_write() as writer:
        writer.exec_driver_sql("UPDATE pages SET title = 'Not committed'")
        for path in ("/", "/pages?q=harbour", "/pages/1", "/authors", "/authors/1", "/review", "/export", "/api/pages"):
            response = client.get(path)
            assert response.status_code == 200 and "Not committed" not in response.text


def test_crawl_form_starts_topic_crawl_and_reuses_stored_topic(sqlite_client, sqlite_database):
    paragraphs = [f"The excavator dug a trench. {line}" for line in make_paragraphs("dig")]
    routes = {
        "/": make_listing("/excavator-at-work", "/missing"),
        "/excavator-at-work": make_article("An excavator at work", text=paragraphs),
        "/missing": MockResponse(status=403),
        "/later": make_article("Another excavator", text=paragraphs[:3]),
    }
    with MockSite(routes) as site:
        post_form(sqlite_client, "/crawl", seeds=f"# ours\r\n{site.get_url('/')}\r\n", topic="excavator 3, trench")
        page = wait_for_crawl_end(sqlite_client)
        assert "Crawl finished" in select_text(page, "#crawl") and "Stored 2 pages" in select_text(page, "#crawl")
        assert "excavator" in select_texts(page, ".chips a") and page.css("polyline")
        assert "1 URL failed" in select_text(page, ".site-problems") and "403" in select_text(page, ".site-problems")
        assert site.host in select_text(page, "#recrawls")
        assert "already has a topic" in select_text(
            post_form(sqlite_client, "/crawl", 400, seeds=site.get_url("/"), topic="cranes")
        )
        post_form(sqlite_client, "/crawl", seeds=site.get_url("/later"), stored_topic="true")
        assert "Crawl finished" in select_text(wait_for_crawl_end(sqlite_client), "#crawl")
    assert site.get_url("/later") in query_column(sqlite_database, "SELECT url FROM topic_pages WHERE on_topic")


def test_crawl_manager_runs_one_crawl_and_stops_it(postgresql_database):
    release_event = threading.Event()
    routes = {"/": make_listing("/slow"), "/slow": lambda request: release_event.wait(60) and MockResponse(status=503)}
    with MockSite(routes) as site, create_client(postgresql_database) as client:
        post_form(client, "/crawl", seeds=site.get_url("/"))
        assert "already running" in select_text(post_form(client, "/crawl", 400, seeds=site.get_url("/")))
        wait_until(lambda: "/slow" in site.get_paths())
        page = get_html(client, "/")
        assert select_texts(page, "#crawl h2") == ["Crawl running"] and select_texts(page, ".totals li")[0] == "1 Pages"
        post_form(client, "/crawl/stop")
        release_event.set()
        page = wait_for_crawl_end(client)
        assert "Crawl stopped" in select_text(page, "#crawl")
        assert page.css("[name=seeds]::text").get() == site.get_url("/")
        site.routes["/slow"] = make_article("No longer slow")
        post_form(client, page.xpath("//form[button='Resume']/@action").get())
        page = wait_for_crawl_end(client)
        assert select_texts(page, ".totals li")[0] == "2 Pages"


def test_sighup_stops_console_and_crawl(tmp_path):
    # Reset SIGHUP, because the console would inherit SIG_IGN from a test run under nohup.
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    server = start_byline(tmp_path, "serve", "--port", 0, "-s", "DOWNLOAD_DELAY=60")
    signal.signal(signal.SIGHUP, previous_handler)
    with MockSite({"/": make_listing("/next")}) as site:
        try:
            base_url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            requests.post(f"{base_url}/crawl", {"seeds": site.get_url("/")}, timeout=60).raise_for_status()
            [crawl] = psutil.Process(server.pid).children()
        finally:
            server.send_signal(signal.SIGHUP)
            result = wait_for_process(server)
    assert result.returncode == 0 and not crawl.is_running()


def test_site_health_is_failing_only_without_successful_responses(sqlite_client):
    with (
        MockSite({"/": make_listing("/broken")}) as healthy_site,
        MockSite({"/": MockResponse(status=403)}) as forbidden_site,
        MockSite({"/robots.txt": MockResponse("User-agent: *\nDisallow: /")}) as disallowed_site,
    ):
        post_form(
            sqlite_client,
            "/crawl",
            seeds="\n".join(site.get_url("/") for site in (healthy_site, forbidden_site, disallowed_site)),
        )
        page = wait_for_crawl_end(sqlite_client)
    assert dict(zip(select_texts(page, "#sites tbody th"), select_texts(page, "#sites .badge"), strict=True)) == {
        forbidden_site.host: "Failing",
        disallowed_site.host: "Disallowed",
        healthy_site.host: "Healthy",
    }
    assert "2 sites cannot be crawled" in select_text(page, "#crawl")


def test_recrawl_of_site_that_went_down_fails_with_advice(sqlite_database):
    with create_client(sqlite_database, BYLINE_RETRY_WAIT="0") as client:
        with MockSite({"/": make_listing("/one"), "/one": make_article("One")}) as site:
            post_form(client, "/crawl", seeds=site.get_url("/"))
            wait_for_crawl_end(client)
        post_form(client, "/recrawl", scope="all")
        page = wait_for_crawl_end(client)
    assert select_texts(page, "#crawl h2, #crawl button") == ["Recrawl failed", "Try again"]
    assert select_texts(page, "#sites .badge") == ["Failing"]
    assert "The site is down" in select_text(page, ".site-problems")


def test_failed_crawl_shows_error_log(sqlite_client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "byline.toml").write_text("sites = 3")
    with MockSite() as site:
        post_form(sqlite_client, "/crawl", seeds=site.get_url("/"))
        status_text = select_text(wait_for_crawl_end(sqlite_client), "#crawl")
    assert "Crawl failed" in status_text and "byline.toml" in status_text


def test_crawl_form_reports_invalid_seeds_and_preserves_input(sqlite_client):
    page = post_form(sqlite_client, "/crawl", 400, seeds="example.org\n--set X=1")
    assert "line 2" in select_text(page, "[role=alert]")
    assert page.css("[name=seeds]::text").get() == "example.org\n--set X=1"
    assert "no seeds" in select_text(post_form(sqlite_client, "/crawl", 400, seeds=" "))
    assert sqlite_client.app.state.console.crawl_manager.get_status() is None


@pytest.mark.parametrize(
    "topic_text",
    [
        "excavator 3\r\nhydraulic pump\r\n挖掘机",
        "Excavator, 3, hydraulic pump；挖掘机",
        "excavator = 3\nhydraulic pump, 挖掘机\n",
        '\ufeff[keywords]\r\nexcavator = 3\r\n"hydraulic pump" = 1\r\n"挖掘机" = 1',
    ],
)
def test_write_topic_file_accepts_keyword_lists_and_toml(topic_text, tmp_path):
    assert load_topic_file(write_topic_file(topic_text, tmp_path)).topic.keywords == {
        "excavator": 3,
        "hydraulic pump": 1,
        "挖掘机": 1,
    }


def test_write_topic_file_treats_url_as_example(tmp_path):
    topic = load_topic_file(write_topic_file("digger\nhttps://example.org/a,b;c", tmp_path))
    assert (topic.topic.keywords, topic.web_examples[0].url) == ({"digger": 1}, "https://example.org/a,b;c")


@pytest.mark.parametrize("topic_text", ['examples = ["{}"]', '[Categories]\nmine = "{}"', 'LEXICON = "{}"'])
def test_write_topic_file_rejects_file_references(topic_text, tmp_path):
    (tmp_path / "notes.txt").write_text("private words")
    with pytest.raises(TopicError, match="not file paths"):
        write_topic_file(topic_text.format(tmp_path / "notes.txt"), tmp_path)


def test_write_topic_file_rejects_file_reference_after_deep_nesting(tmp_path):
    (tmp_path / "notes.txt").write_text("private = words")
    with pytest.raises(TopicError) as exc_info:
        write_topic_file(f'categories{".a" * 900} = 1\nlexicon = "{tmp_path / "notes.txt"}"', tmp_path)
    assert "private" not in str(exc_info.value)


def test_write_topic_file_reports_invalid_key(tmp_path):
    with pytest.raises(TopicError, match=r"^The topic: keywords\.digger: expected a weight"):
        write_topic_file('[keywords]\ndigger = "much"', tmp_path)
