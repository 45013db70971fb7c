"""End-to-end test of two Scrapyd servers that share a database, configured as in docs/crawling.md."""

import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from sqlalchemy import text

from tests.mockserver import (
    ROOT,
    MockSite,
    find_free_port,
    get_request_intervals,
    make_article_routes,
    make_listing,
    wait_until,
)


def call_api(port, endpoint, form=None):
    data = urlencode(form).encode() if form else None
    with (
        suppress(OSError),
        build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{endpoint}", data) as response,
    ):
        return json.load(response)
    return None


@contextmanager
def start_scrapyd(directory, database):
    port = find_free_port()
    directory.mkdir()
    config = f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\n\n[settings]\nbyline = byline.settings\n"
    (directory / "scrapy.cfg").write_text(config)
    env = os.environ | {"BYLINE_DB": database, "PYTHONPATH": str(ROOT), "no_proxy": "*"}
    with subprocess.Popen(
        [sys.executable, "-m", "scrapyd"], cwd=directory, env=env, stdout=subprocess.DEVNULL
    ) as server:
        try:
            yield port
        finally:
            server.terminate()


def test_two_servers_share_host_throttle(tmp_path, postgresql_database):
    pages = make_article_routes(12)

    def serve_home_page(request):
        # Wait for both workers, or the first job would finish this small site before the second starts.
        wait_until(lambda: len(query_rows("select id from workers")) == 2 or site.get_paths().count("/") > 1)
        return make_listing(*pages)

    def query_rows(sql):
        with postgresql_database.begin_read() as connection:
            return connection.execute(text(sql)).all()

    with ExitStack() as stack:
        site = stack.enter_context(MockSite({"/": serve_home_page, **pages}))
        ports = [
            stack.enter_context(start_scrapyd(tmp_path / name, postgresql_database.url)) for name in ("one", "two")
        ]
        job = {"project": "byline", "spider": "news", "seeds": site.get_url(), "setting": "DOWNLOAD_DELAY=0.1"}
        for port in ports:
            wait_until(lambda port=port: call_api(port, "daemonstatus.json"))
            assert call_api(port, "listspiders.json?project=byline")["spiders"] == ["news", "topic"]
        for port in ports:
            assert call_api(port, "schedule.json", job)["status"] == "ok"
        wait_until(lambda: all(call_api(port, "daemonstatus.json")["finished"] for port in ports))
    assert len(query_rows("select url from pages")) == 13
    assert Counter(path for path in site.get_paths() if path in pages) == dict.fromkeys(pages, 1)
    assert min(get_request_intervals(site.requests)) >= 0.1
    assert ["Finished" in log.read_text() for log in tmp_path.glob("*/logs/byline/news/*.log")] == [True, True]
