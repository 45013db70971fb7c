"""Measures the CPU time of each console view at two database sizes, and checks that views never block a writer.

    python -m benchmarks.console_scale DIRECTORY [--pages 10000 100000] [--postgres URL URL]

Each size gets a database from store_scale's filler: 500 sites, an author for every twenty pages, and ten waiting URLs
a page. Added to that are a topic, an agency with a tenth of all pages, and a failure for every hundred. Requests to
the sizes alternate, and the best time of each counts. Times are CPU. That of PostgreSQL is added, so
its server has to be on this machine, under Linux.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import text

from _byline.crawler.console.app import create_app
from _byline.crawler.demo.pages import build_site, load_site
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.crawler.store.review import corrections
from _byline.crawler.store.topics.definition import save_definition
from _byline.extract.pipeline import extract
from benchmarks.store_scale import PAGE_AUTHOR_COLUMNS, fill_database

ROUNDS = 7
AGENCY_ID = 300
SAMPLE_ORIGIN, SAMPLE_PATH = "https://courier.example", load_site("courier")["articles"][0]["path"]
SAMPLE_BODY = build_site("courier", SAMPLE_ORIGIN)[SAMPLE_PATH].body
# {page} is a real page, whose blocks the models can read.
VIEWS = (
    "/",
    "/pages",
    "/pages?page=20",
    "/pages?site=s7.example",
    "/pages?language=en&kind=article&since=2024-01-02",
    "/pages?author=Agency",
    "/pages?author=Agency&site=s10.example",
    "/pages?author=thor+25",
    "/pages?on_topic=true&category=c1",
    "/pages?reviewed=true",
    "/pages?q=w20000",
    "/pages?q=w50",
    "/pages?q=the",
    "/pages?q=w50&site=s7.example",
    "/pages?q=the&site=s7.example",
    "/pages/{page}",
    "/authors",
    "/authors?sort=name",
    "/authors?sort=sites",
    "/authors?sort=last_seen",
    "/authors?q=thor+25",
    "/authors/7",
    f"/authors/{AGENCY_ID}",
    "/review/{page}",
    "/api/pages",
    "/api/pages/{page}",
    "/api/search?q=the",
    "/api/authors",
    f"/api/authors/{AGENCY_ID}",
)
BACKEND_PIDS_SQL = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND client_port IS NOT NULL"
EXTRA_STATEMENTS = (
    "INSERT INTO site_counts SELECT site, count(*), count(*), count(*), 0, 0, 0, 0, 0 FROM pages GROUP BY site",
    "INSERT INTO day_counts SELECT date(dated), site, count(*) FROM pages GROUP BY date(dated), site",
    "INSERT INTO topic_pages (url, relevance, on_topic, category, script, vector) SELECT url, confidence, id % 3 = 0,"
    " CASE WHEN id % 3 = 0 THEN 'c' || (id % 5) END, 'latin', :nothing FROM pages ORDER BY id",
    "INSERT INTO authors (id, name_key, name, kind, articles, sites, first_seen, last_seen)"
    f" SELECT {AGENCY_ID}, 'agency', 'Agency', 'organization', count(*) / 10, 50, min(dated), max(dated) FROM pages",
    f"INSERT INTO page_authors ({PAGE_AUTHOR_COLUMNS})"
    f" SELECT id, {AGENCY_ID}, 1, 'meta', 0.9, id, dated FROM pages WHERE id % 10 = 0",
    f"INSERT INTO author_sites SELECT {AGENCY_ID}, site, count(*) FROM pages WHERE id % 10 = 0 GROUP BY site",
    "UPDATE frontier SET state = 'failed', reason = 'HTTP 500' WHERE id % 1000 = 0",
)


def store_sample(database: Database, copy: int = 0) -> int:
    """Store a sample article as a crawl would, and return its id."""
    capture = Capture(url=f"{SAMPLE_ORIGIN}{SAMPLE_PATH}?{copy}", site="courier.example", body=SAMPLE_BODY)
    return database.run_transaction(partial(save_page, page=extract(SAMPLE_BODY, capture.url), capture=capture)).page_id


def prepare_database(database: Database, page_count: int) -> int:
    fill_database(database, 1, page_count, site_count=500)
    with database.begin_write() as connection:
        for sql in EXTRA_STATEMENTS:
            connection.execute(text(sql), {"nothing": b""})
        save_definition(connection, "benchmark", {})
        if database.path is None:
            connection.execute(text("ANALYZE"))
    page_id = store_sample(database)
    database.run_transaction(partial(corrections.confirm_page, page_id=page_id))
    return page_id


def create_cpu_clock(database: Database) -> Callable[[], float]:
    """Return a clock of the CPU seconds of this process and of its PostgreSQL backends."""
    if database.path:
        return time.process_time
    with database.begin_read() as connection:
        pids = connection.scalars(text(BACKEND_PIDS_SQL)).all()
    files = [Path(f"/proc/{pid}/schedstat") for pid in pids]
    return lambda: time.process_time() + sum(int(file.read_text().split()[0]) for file in files) / 1e9


def measure_view(clients: list[tuple[TestClient, int]], view: str) -> list[float]:
    clocks = [create_cpu_clock(client.app.state.console.database) for client, _ in clients]
    best = [math.inf] * len(clients)
    for _ in range(ROUNDS):
        for index, ((client, page_id), clock) in enumerate(zip(clients, clocks, strict=True)):
            started_at = clock()
            client.get(view.format(page=page_id)).raise_for_status()
            best[index] = min(best[index], 1000 * (clock() - started_at))
    return best


def count_concurrent_writes(url: str, client: TestClient, page_id: int) -> int:
    """Count the pages stored during every view and an export, by a writer that fails if it meets a lock."""
    views = [*(view.format(page=page_id) for view in VIEWS), "/export?since=2024-01-01&until=2024-01-05"]
    stored_count = 0
    with Database(url) as writer, ThreadPoolExecutor() as pool:
        with writer.begin_write() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 0" if writer.path else "SET lock_timeout = 1")
        read_future = pool.submit(lambda: [client.get(view).raise_for_status() for view in views])
        while not read_future.done():
            stored_count += 1
            store_sample(writer, stored_count)
        read_future.result()
    return stored_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="an empty directory for the SQLite files")
    parser.add_argument("--pages", type=int, nargs=2, default=[10_000, 100_000], help="multiples of 5000")
    parser.add_argument("--postgres", nargs=2, metavar="URL", help="two empty databases to use instead")
    arguments = parser.parse_args()
    urls = arguments.postgres or [f"sqlite:///{arguments.directory}/console-{size}.db" for size in arguments.pages]
    # Parallel workers end with their query, so their CPU could not be read.
    os.environ["PGOPTIONS"] = "-c max_parallel_workers_per_gather=0"
    with ExitStack() as stack:
        databases = [stack.enter_context(Database(url)) for url in urls]
        clients = [
            (
                stack.enter_context(TestClient(create_app(database), "http://localhost")),
                prepare_database(database, size),
            )
            for database, size in zip(databases, arguments.pages, strict=True)
        ]
        print("| ms, at pages stored | {:,} | {:,} | Growth |\n|---|--:|--:|--:|".format(*arguments.pages))
        for view in VIEWS:
            small, large = measure_view(clients, view)
            print(f"| `{view}` | {small:.1f} | {large:.1f} | {large / small:.1f}x |", flush=True)
        print(f"\n{count_concurrent_writes(urls[-1], *clients[-1])} pages stored during the views, with no lock wait.")


if __name__ == "__main__":
    main()
