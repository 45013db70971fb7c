"""End-to-end tests for crawls that are killed, interrupted, run concurrently, or given invalid input."""

import signal
import threading
import urllib.request
from collections import Counter

import psutil
import pytest
from sqlalchemy import create_engine, make_url, text

from _byline.crawler.store.frontier.sites import add_seeds
from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockSite,
    find_free_port,
    get_request_intervals,
    make_article,
    make_article_routes,
    make_listing,
    run_byline,
    run_query,
    run_scrapy,
    start_byline,
    wait_for_process,
    wait_until,
)


def count_pages(database):
    with database.begin_read() as connection:
        return connection.scalar(text("select count(*) from pages"))


def assert_error_exit(result, expected_message):
    assert result.returncode == 1
    assert expected_message in result.stderr
    assert "Traceback" not in result.stderr


def test_resume_after_kill_and_sigint_repeats_only_in_flight_requests(tmp_path, sqlite_database):
    pages, unblock = make_article_routes(30), threading.Event()

    def serve_page(request):
        # From the tenth request on, the server blocks until the crawler has exited.
        if len(site.requests) - previous_request_count >= 10:
            unblock.wait(60)
        return pages.get(request.path)

    with MockSite({"/": make_listing(*pages)}, serve_page) as site:
        for signal_number, exit_code in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
            previous_request_count, unblock = len(site.requests), threading.Event()
            process = start_byline(tmp_path, "crawl", site.get_url(), *NO_DELAY_SETTINGS)
            wait_until(lambda start=previous_request_count: len(site.requests) - start >= 10)
            process.send_signal(signal_number)
            result = wait_for_process(process)
            unblock.set()
            assert result.returncode == exit_code
            assert "Traceback" not in result.stderr
        assert "Stopped" in result.stderr
        assert run_query(tmp_path, "select count(*) from frontier where state = 'leased' or attempts > 0") == [(0,)]
        stored = {url.removeprefix(site.get_url("")) for (url,) in run_query(tmp_path, "select url from pages")}
        site.requests = []
        assert run_byline(tmp_path, "crawl", site.get_url(), *NO_DELAY_SETTINGS).returncode == 0
    assert sorted(path for path in site.get_paths() if path in pages) == sorted(pages.keys() - stored)
    assert count_pages(sqlite_database) == 31


def test_workers_share_throttle_and_limit_on_empty_database(tmp_path, database_url):
    routes = {"/": make_listing("/tag/harbour", "/about", *make_article_routes(12)), **make_article_routes(12)}
    with MockSite(routes) as first_site, MockSite(routes) as second_site:
        (tmp_path / "seeds.txt").write_text(f"{first_site.get_url()}\n{second_site.get_url()}")
        options = ("--workers", "2", "--limit", "9", "-s", "DOWNLOAD_DELAY=0.15")
        result = run_byline(tmp_path, "crawl", "seeds.txt", *options, env={"BYLINE_DB": database_url})
    assert result.returncode == 0, result.stderr
    assert "Stored 18 pages: 18 new" in result.stderr
    for site in (first_site, second_site):
        assert {count for path, count in Counter(site.get_paths()).items() if path != "/robots.txt"} == {1}
        assert sum(path.startswith("/news/") for path in site.get_paths()) == 8
        assert min(get_request_intervals(site.requests)) >= 0.15


def test_watch_survives_database_outage_serves_metrics_and_exits_on_sigterm(
    tmp_path, postgresql_database, postgres_server
):
    database, port = postgresql_database, find_free_port()
    server = create_engine(make_url(postgres_server).set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    name = make_url(database.url).database

    def allow_connections(allowed):
        with server.connect() as connection:
            connection.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS {allowed}")
            connection.exec_driver_sql(
                f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
            )
        database.close()

    def disconnect_database_once(request):
        site.routes["/new"] = make_article("New")
        allow_connections(False)
        return site.routes["/new"]

    with MockSite({"/": make_listing(), "/new": disconnect_database_once}) as site:
        (tmp_path / "byline.toml").write_text(f'[sites."{site.host}"]\nrecrawl_max = 1\ndelay = 0')
        options = ("--watch", "-s", f"BYLINE_METRICS_PORT={port}")
        process = start_byline(tmp_path, "recrawl", *options, env={"BYLINE_DB": database.url})
        try:
            database.run_transaction(lambda connection: add_seeds(connection, [site.get_url()]))
            wait_until(lambda: count_pages(database) == 1)
            site.routes["/"] = make_listing("/new")
            assert "Retrying until it is available" in next(line for line in process.stderr if "database" in line)
            allow_connections(True)
            wait_until(lambda: count_pages(database) == 2)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            metrics_url = f"http://127.0.0.1:{port}/metrics"
            wait_until(lambda: b'byline_pages_stored_total{outcome="new"} 2.0' in opener.open(metrics_url).read())
            sockets = psutil.Process(process.pid).net_connections()
            assert [tuple(socket_info.laddr) for socket_info in sockets if socket_info.status == "LISTEN"] == [
                ("127.0.0.1", port)
            ]
        finally:
            process.terminate()
            result = wait_for_process(process)
            server.dispose()
    assert result.returncode == 0
    assert "Traceback" not in result.stderr


def test_database_error_stops_crawl_without_losing_urls(tmp_path, sqlite_database):
    trigger_condition = "after update on frontier when new.state = 'done' and not new.seed"
    run_query(tmp_path, f"create trigger refuse {trigger_condition} begin select raise(abort, 'no room'); end")
    with MockSite({"/": make_listing(*make_article_routes(3)), **make_article_routes(3, links=["/more"])}) as site:
        assert_error_exit(
            run_scrapy(tmp_path, "crawl", "news", "-a", f"seeds={site.get_url()}", *NO_DELAY_SETTINGS), "no room"
        )
    assert count_pages(sqlite_database) == 1
    assert run_query(tmp_path, "select count(*) from frontier where state in ('waiting', 'leased')") == [(3,)]
    assert run_query(tmp_path, "select count(*) from frontier where url like '%more'") == [(0,)]


@pytest.mark.parametrize(
    ("files", "expected_message"),
    [
        ({"seeds.txt": "https://a.example\nnot a url\n"}, "line 2"),
        ({"seeds.txt": "https://a.example", "byline.toml": '[sites."a.example"]\ndealy = 1'}, "dealy"),
    ],
)
def test_scrapy_crawl_reports_invalid_input(tmp_path, files, expected_message):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert_error_exit(run_scrapy(tmp_path, "crawl", "news", "-a", "seeds=seeds.txt"), expected_message)
    assert not (tmp_path / "byline.db").exists()


@pytest.mark.parametrize("workers", [1, 2])
def test_failed_seed_is_reported_with_exit_code_3(tmp_path, workers):
    with MockSite() as site:
        result = run_byline(tmp_path, "crawl", site.get_url(), "--workers", workers, *NO_DELAY_SETTINGS)
    assert result.returncode == 3
    assert "HTTP 404" in result.stderr


def test_scrapy_crawl_exits_with_3_if_every_request_fails(tmp_path):
    with MockSite() as site:
        assert (
            run_scrapy(tmp_path, "crawl", "news", "-a", f"seeds={site.get_url()}", *NO_DELAY_SETTINGS).returncode == 3
        )


def test_interrupted_workers_exit_130(tmp_path):
    with MockSite({"/": make_listing(*make_article_routes(50)), **make_article_routes(50)}) as site:
        process = start_byline(tmp_path, "crawl", site.get_url(), "--workers", 2)
        wait_until(lambda: site.requests)
        process.send_signal(signal.SIGINT)
        result = wait_for_process(process)
    assert result.returncode == 130, result.stderr
