"""A site that has faults and recovers must leave the same database as one that had none."""

import shutil
import tempfile
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.pruning import prune_pages, select_site_pages
from tests.mockserver import MockResponse, make_article, make_listing, make_paragraphs, make_redirect
from tests.runtime.faulty_site import FAULTS, FIRST_PATH, ORIGIN, OTHER_ORIGIN, FaultySite, make_parked_page
from tests.runtime.simulation import CrawlSimulation
from tests.store.factories import query_column, query_rows

FIRST_URL = ORIGIN + FIRST_PATH
CONTENT_QUERIES = {
    "pages": "select url, kind, title, published, text from pages order by url",
    "versions": "select url, title, text from page_versions order by url, fetched_at",
    "bylines": "select url, name from bylines order by url",
    "authors": "select name, articles from authors order by name",
    "captures": "select url, content_type, body from originals order by url",
    "former URLs": "select url from former_urls",
    "sites": "select site from sites",
    "seeds": "select url from seeds",
}
RECOVERY_QUERIES = {
    "gone pages": "select url from pages where gone_at is not null",
    "anomalies": "select url from anomalies",
    "schedule": "select url, role, kind from frontier where state = 'done' and due_at is not null order by url",
}


def load_snapshot(database, queries=CONTENT_QUERIES | RECOVERY_QUERIES):
    return {name: query_rows(database, query) for name, query in queries.items()}


def crawl_site(database):
    site = FaultySite()
    simulation = CrawlSimulation(database, site.serve)
    simulation.run_crawl(ORIGIN + "/")
    return site, simulation


@pytest.fixture
def crawled(sqlite_database):
    return crawl_site(sqlite_database)


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_changes_no_content_and_scheduled_visits_restore_the_rest(crawled, fault):
    site, simulation = crawled
    expected, expected_content = load_snapshot(simulation.database), load_snapshot(simulation.database, CONTENT_QUERIES)
    assert len(expected["bylines"]) == 3
    simulation.advance_clock(days=200)
    site.fault = fault
    simulation.run_recrawl("due")
    assert load_snapshot(simulation.database, CONTENT_QUERIES) == expected_content
    site.fault = None
    simulation.advance_clock(days=1, hours=1)
    simulation.run_recrawl("due")
    assert load_snapshot(simulation.database) == expected
    assert not any(url.startswith(OTHER_ORIGIN) for url in simulation.requested_urls)


STEPS = st.lists(
    st.tuples(st.sampled_from([None, *FAULTS]), st.sampled_from(["publish", "edit", None]), st.sampled_from([1, 5])),
    min_size=2,
    max_size=4,
)


def replay_steps(database, steps, *, has_faults):
    """Replay (fault, change, hours) `steps`, let the site recover, and return a snapshot."""
    site, simulation = crawl_site(database)
    for fault, change, hours in steps:
        if change == "publish":
            site.publish_article()
        elif change == "edit" and fault is None:
            # An edit during a fault could be overwritten by the next one before it is seen.
            site.revisions[FIRST_PATH] += 1
        site.fault = fault if has_faults else None
        simulation.advance_clock(hours=hours)
        if has_faults or fault is None:
            simulation.run_recrawl()
    site.fault = None
    simulation.run_recrawl()
    return load_snapshot(database)


# A truncated document is a valid first version of a new article, and is confirmed if it persists.
@given(STEPS.filter(lambda steps: all(fault != "truncated" for fault, _, _ in steps)))
@settings(
    max_examples=10,
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
def test_random_fault_sequence_leaves_no_trace(_sqlite_template, steps):
    snapshots = []
    for has_faults in (True, False):
        with (
            tempfile.TemporaryDirectory() as directory,
            Database(f"sqlite:///{shutil.copy(_sqlite_template, directory)}") as database,
        ):
            snapshots.append(replay_steps(database, steps, has_faults=has_faults))
    assert snapshots[0] == snapshots[1]


def test_fault_sequence_leaves_no_trace_on_postgresql(postgresql_database):
    site, simulation = crawl_site(postgresql_database)
    expected = load_snapshot(postgresql_database)
    for site.fault in ("parked", "all 302 to other site", "301 to maintenance page", "robots.txt disallows all", None):
        simulation.run_recrawl()
    assert load_snapshot(postgresql_database) == expected


@pytest.mark.parametrize("fault", ["parked", "one article everywhere", "301 to maintenance page", "wrong charset"])
def test_fault_of_whole_site_is_never_confirmed(crawled, fault):
    site, simulation = crawled
    expected = load_snapshot(simulation.database, CONTENT_QUERIES)
    site.fault = fault
    for _ in range(4):
        simulation.advance_clock(days=2)
        simulation.run_recrawl()
    assert load_snapshot(simulation.database, CONTENT_QUERIES) == expected


@pytest.mark.parametrize(("mode", "hours", "expected_visit_count"), [("due", 25, 2), ("all", 0, 3)])
def test_single_replaced_page_is_stored_after_confirmation(crawled, mode, hours, expected_visit_count):
    site, simulation = crawled
    site.routes[FIRST_PATH] = make_parked_page("")
    simulation.advance_clock(days=200)
    version_counts = []
    for _ in range(expected_visit_count):
        simulation.run_recrawl(mode)
        simulation.advance_clock(hours=hours)
        version_counts += query_column(
            simulation.database, f"select count(*) from page_versions where url = '{FIRST_URL}'"
        )
    assert version_counts == [1] * (expected_visit_count - 1) + [2]
    site.routes.clear()
    simulation.run_recrawl()
    assert query_column(simulation.database, f"select title from page_versions where url = '{FIRST_URL}'") == [
        "Story 0 from the town"
    ]


@pytest.mark.parametrize("fault", ["301 to home page", "all 404", "robots.txt disallows all"])
def test_next_crawl_restores_pages(crawled, fault):
    site, simulation = crawled
    expected = load_snapshot(simulation.database)
    site.fault = fault
    simulation.run_recrawl()
    site.fault = None
    simulation.run_crawl(ORIGIN + "/")
    assert load_snapshot(simulation.database) == expected


def test_sitemap_requeues_lost_page_once(crawled):
    site, simulation = crawled
    site.routes[FIRST_PATH] = MockResponse(status=404)
    simulation.run_recrawl()
    request_counts = []
    for _ in range(2):
        site.publish_article()
        simulation.advance_clock(minutes=25)
        simulation.run_recrawl("due")
        request_counts.append(simulation.requested_urls.count(FIRST_URL))
    assert request_counts == [1, 0]


def test_page_moves_to_same_article_and_back(crawled):
    site, simulation = crawled
    query = "select url, gone_at from pages where title = 'Story 0 from the town'"
    site.routes = {FIRST_PATH: make_redirect("/moved"), "/moved": site.get_article(FIRST_PATH)}
    simulation.run_recrawl()
    assert query_rows(simulation.database, query) == [(ORIGIN + "/moved", None)]
    site.routes = {}
    simulation.run_recrawl()
    assert query_rows(simulation.database, query) == [(FIRST_URL, None)]


def test_page_moves_with_new_headline_and_partly_new_text(crawled):
    site, simulation = crawled
    text = [*make_paragraphs(FIRST_PATH)[:-1], *make_paragraphs("update")[:2]]
    article = make_article("Council reverses its decision", published="2026-03-01T09:00:00+00:00", text=text)
    site.routes = {FIRST_PATH: make_redirect("/moved"), "/moved": article}
    simulation.run_recrawl()
    assert query_column(simulation.database, "select url from former_urls") == [FIRST_URL]
    assert query_column(simulation.database, "select count(*) from page_versions where url like '%/moved'") == [2]


def test_pages_recover_after_serving_feed(crawled):
    site, simulation = crawled
    expected = load_snapshot(simulation.database)
    site.routes = dict.fromkeys(["/", FIRST_PATH], site.get_normal_response("/feed.xml"))
    simulation.run_recrawl()
    site.routes = {}
    simulation.run_recrawl()
    assert load_snapshot(simulation.database) == expected


def test_new_article_that_first_served_feed_is_stored_after_confirmation(crawled):
    site, simulation = crawled
    site.publish_article()
    site.routes = {list(site.revisions)[-1]: site.get_normal_response("/feed.xml")}
    simulation.run_recrawl()
    site.routes = {}
    for expected_count in (3, 4):
        simulation.advance_clock(hours=25)
        simulation.run_recrawl("due")
        assert query_column(simulation.database, "select count(*) from bylines") == [expected_count]


def test_edit_is_stored_after_template_drops_end_tags(crawled):
    site, simulation = crawled
    site.revisions[FIRST_PATH] += 1
    response = site.get_article(FIRST_PATH)
    body = response.body.replace(b"<body>", b"<body><div>").removesuffix(b"</body></html>")
    site.routes[FIRST_PATH] = replace(response, body=body)
    assert simulation.run_recrawl().get_counts("stored")["changed"] == 1


def test_truncated_body_does_not_replace_pruned_page(crawled):
    site, simulation = crawled
    list(prune_pages(simulation.database, select_site_pages(["a.example"]), delete_pages=False))
    site.fault = "truncated"
    assert simulation.run_recrawl().get_counts("failed") == {"response truncated": 3}


def test_home_page_that_was_article_becomes_listing_after_confirmation(sqlite_database):
    site = FaultySite()
    simulation = CrawlSimulation(sqlite_database, site.serve)
    site.routes["/"] = make_article("Our first post")
    simulation.run_crawl(ORIGIN + "/")
    site.routes = {}
    for _ in range(2):
        simulation.advance_clock(hours=25)
        simulation.run_recrawl("due")
    assert query_column(sqlite_database, f"select title from pages where url = '{ORIGIN}/'") == ["Front page"]


def test_page_does_not_move_to_later_issue_with_same_title(crawled):
    site, simulation = crawled
    site.routes = {FIRST_PATH: make_redirect("/later"), "/later": make_article("Story 0 from the town")}
    simulation.run_recrawl()
    assert query_column(simulation.database, "select url from pages where gone_at is not null") == [FIRST_URL]


@pytest.mark.parametrize(("status", "early_days", "late_days"), [(301, 0.5, 1), (302, 20, 11)])
def test_new_seed_redirect_adds_site_once_permanent_and_until_reverted(crawled, status, early_days, late_days):
    site, simulation = crawled
    site.routes["/"] = make_redirect(OTHER_ORIGIN + "/", status)
    for days in (1, early_days):
        simulation.advance_clock(days=days)
        [reason] = simulation.run_recrawl("due").get_counts("failed")
        assert "new redirect to another site: b.example" in reason
        assert query_column(simulation.database, "select site from sites") == ["a.example"]
    simulation.advance_clock(days=late_days)
    simulation.run_recrawl("due")
    assert OTHER_ORIGIN + FIRST_PATH in simulation.requested_urls
    site.routes.clear()
    simulation.run_recrawl()
    assert query_column(simulation.database, "select site from sites") == ["a.example"]


def test_first_crawl_of_parked_site_is_replaced_without_versions(sqlite_database):
    site = FaultySite()
    simulation = CrawlSimulation(sqlite_database, site.serve)
    site.routes = {path: make_parked_page(path) for path in site.revisions}
    simulation.run_crawl(ORIGIN + "/")
    site.routes = {}
    simulation.run_recrawl()
    titles = query_column(sqlite_database, "select title from page_versions where url like '%news%' order by url")
    assert titles == [f"Story {index} from the town" for index in range(3)]


def test_dead_link_is_checked_again_for_a_limited_time(crawled):
    site, simulation = crawled
    site.routes["/"] = make_listing(*site.revisions, "/news/a-link-that-is-dead")
    request_counts = []
    for _ in range(6):
        simulation.advance_clock(days=2.1)
        simulation.run_recrawl("due")
        request_counts.append(simulation.requested_urls.count(ORIGIN + "/news/a-link-that-is-dead"))
    assert request_counts == [1, 1, 0, 0, 1, 0]


def test_only_recrawl_all_restores_pruned_captures(crawled):
    _, simulation = crawled
    list(prune_pages(simulation.database, select_site_pages(["a.example"]), delete_pages=False))
    simulation.advance_clock(days=200)
    for mode, expected_count in (("due", 0), ("all", 4)):
        simulation.run_recrawl(mode)
        assert query_column(simulation.database, "select count(*) from originals") == [expected_count]


@pytest.mark.parametrize(("fault", "expected"), [("all 404", 3), ("all 503", 3), ("301 to home page", 0), (None, 0)])
def test_exit_code_is_3_only_if_no_request_succeeded(crawled, fault, expected):
    site, simulation = crawled
    site.fault = fault
    assert simulation.run_recrawl().exit_code == expected
