"""Measures the cost of leasing, storing and reading at several database sizes.

    python -m benchmarks.store_scale DIRECTORY [--pages 10000 1000000] [--sites 500 50000] [--postgres URL URL]

A database of each size is filled by plain SQL, with small rows in every table and index that a crawl writes, and
ten waiting URLs for each page. Then whole pages are leased and stored in each by turns, so that other load on the
machine weighs on all alike. Times are this process's CPU, which for PostgreSQL would leave out the server, so there
they are by the clock.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from sqlalchemy import Connection, bindparam, text

from _byline.crawler.store.authors.listing import list_author_articles, list_authors
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier import hosts
from _byline.crawler.store.frontier.leases import Lease, LeaseManager
from _byline.crawler.store.frontier.queue import FrontierEntry, enqueue_urls
from _byline.crawler.store.frontier.sites import create_quota
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.repository import save_page
from _byline.crawler.store.reports.counts import get_site_totals
from _byline.crawler.store.reports.health import get_site_health, list_problems
from _byline.crawler.store.search.search import RANK_WINDOW, search_pages
from _byline.crawler.store.tables.base import UtcDateTime
from _byline.extract.page import Author, Page

RUN_ID = "benchmark"
CHUNK_SIZE = 5000
ROUNDS, PAGES_PER_ROUND = 5, 120
VOCABULARY = [f"w{number}" for number in range(30_000)]

SITE = "'s' || (i % :sites) || '.example'"
URL = f"'https://' || {SITE} || '/' || i"
AUTHOR = "(:first + i % 250)"
NAME = f"'Author ' || {AUTHOR}"
WORDS = "'the ' || " + " || ' ' || ".join(f"'w' || (i % {prime})" for prime in (97, 1009, 9973, 20011, 29989))
CREDIT = f"""'[{{"name":"' || {NAME} || '","kind":"person","url"\\:null,"source":"meta","confidence"\\:0.9}}]'"""
ROWS = "WITH RECURSIVE n(i) AS (SELECT CAST(:first AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < :last)"
PAGE_AUTHOR_COLUMNS = "page_id, author_id, position, source, confidence, article_id, dated"
NINE_ROWS = " UNION ALL ".join(f"SELECT {k} AS k" for k in range(9))


def build_insert_statements(is_postgres: bool) -> list[str]:
    json, empty_blob = ("::json", "''::bytea") if is_postgres else ("", "x''")
    return [
        "INSERT INTO pages (id, url, site, kind, language, dated, first_fetched_at, fetched_at, changed_at, noindex,"
        " noarchive, reviewed, confidence, flags, title, authors, tags, images, text, comments)"
        f" SELECT i, {URL}, {SITE}, 'article', 'en', :at, :at, :at, :at, false, false, false, (i % 997) / 997.0,"
        f" '[]', 'Story ' || i, ({CREDIT}){json}, '[]', '[]', {WORDS}, '[]' FROM n",
        f"INSERT INTO page_versions (url, fetched_at, authors, text) SELECT {URL}, :at, '[]', '' FROM n",
        "INSERT INTO originals (page_id, part, url, fetched_at, headers, body)"
        f" SELECT i, 0, '', :at, '{{}}', {empty_blob} FROM n",
        "INSERT INTO authors (id, name_key, name, kind, articles, sites, first_seen, last_seen)"
        " SELECT i, 'author' || i, 'Author ' || i, 'person', 20, 2, :at, :at FROM n WHERE i < :first + 250",
        # One alias for each author and site, with as many lookup keys as a full name has.
        "INSERT INTO author_aliases (id, fingerprint, site, name, name_key, search_key, kind, profile_key,"
        f" credit_count, author_id, is_erased, evidence, facts) SELECT i, i, {SITE}, {NAME}, 'author' || {AUTHOR},"
        f" 'author' || {AUTHOR}, 'person', '', 10, {AUTHOR}, false, '{{}}', '[]' FROM n WHERE i < :first + 500",
        "INSERT INTO author_alias_keys SELECT (k - 4) * 2000000000000000000 + (i - 600000) * 1000000000000, i"
        f" FROM n, ({NINE_ROWS}) AS nine WHERE i < :first + 500 AND k < 6 ORDER BY 1",
        "INSERT INTO credits SELECT i, 0, :first + (i - :first) % 500, 'meta', 0.9 FROM n",
        f"INSERT INTO page_authors ({PAGE_AUTHOR_COLUMNS}) SELECT i, {AUTHOR}, 0, 'meta', 0.9, i, :at FROM n",
        f"INSERT INTO author_sites SELECT {AUTHOR}, {SITE}, 10 FROM n WHERE i < :first + 500",
        # Spread over all 64 bits, as hashes are, but in an order that is quick to insert.
        "INSERT INTO duplicate_bands SELECT (k - 4) * 2000000000000000000 + (i - 600000) * 1000000000000 + k, i"
        f" FROM n, ({NINE_ROWS}) AS nine ORDER BY 1",
        f"INSERT INTO page_search SELECT i, to_tsvector('simple', {WORDS}) FROM n"
        if is_postgres
        else f"INSERT INTO page_search (rowid, title, authors, text) SELECT i, 'story ' || i, {NAME}, {WORDS} FROM n",
        "INSERT INTO frontier (url, host, state, priority, role, seed, depth, listed, "
        "modification_pending, lease_number, attempts)"
        f" SELECT {URL} || '-' || k, {SITE}, 'waiting', 0.5, 'page', false, 1, false, false, 0, 0"
        f" FROM n, ({NINE_ROWS} UNION ALL SELECT 9) AS ten ORDER BY 1",
    ]


def fill_database(database: Database, first_id: int, page_count: int, site_count: int) -> None:
    statements = build_insert_statements(database.path is None)
    for start in range(first_id, first_id + page_count, CHUNK_SIZE):
        timestamp = bindparam("at", datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=start), UtcDateTime)
        with database.begin_write() as connection:
            for sql in statements:
                statement = text(f"{ROWS} {sql}").bindparams(*[timestamp] * (":at" in sql))
                connection.execute(statement, {"first": start, "last": start + CHUNK_SIZE - 1, "sites": site_count})
    with database.begin_write() as connection:
        names = [f"s{site}.example" for site in range(site_count)]
        hosts.update_queue_summary(connection, [(name, 0.5, 10 * page_count // site_count) for name in names])
        for name in names:
            create_quota(connection, RUN_ID, name, page_count)
        if database.path is None:
            for table in ("pages", "authors", "author_aliases"):
                connection.execute(text(f"SELECT setval('{table}_id_seq', {first_id + page_count})"))
            connection.execute(text("ANALYZE"))


def generate_article(generator: random.Random, lease: Lease) -> tuple[Page, Capture]:
    """Generate a page of 700 words with a Zipf-like distribution, in 60 KB of markup."""
    words = [VOCABULARY[int(len(VOCABULARY) ** generator.random()) - 1] for _ in range(700)]
    author = Author(name=f"Author {generator.randrange(1, 500)}", source="meta", confidence=0.9)
    page = Page(kind="article", title=" ".join(words[:8]), authors=(author,), language="en", text=" ".join(words))
    body = "".join(f'<div class="{word} column wide"><a href="/section/{word}">{word}</a></div>' for word in words)
    return page, Capture(url=lease.url, site=lease.site, body=body.encode())


def measure_crawl_costs(databases: list[Database], clock: Callable[[], float]) -> list[dict[str, float]]:
    """Return the median milliseconds per page for each database, with its file in the page cache."""
    for database in databases:
        # Closing a file drops all the process's locks on it, so SQLite must not have it open. It reconnects later.
        database.close()
    for path in filter(None, (database.path for database in databases)):
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass
    lease_managers = [LeaseManager("benchmark", RUN_ID) for _ in databases]
    rounds = [
        [measure_crawl_round(*pair, clock) for pair in zip(databases, lease_managers, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [
        {name: median(round_costs[name] for round_costs in database_rounds) for name in database_rounds[0]}
        for database_rounds in zip(*rounds, strict=True)
    ]


def measure_crawl_round(
    database: Database, lease_manager: LeaseManager, clock: Callable[[], float]
) -> dict[str, float]:
    """Lease URLs and commit each page with five new links. Return the milliseconds per page."""
    generator = random.Random()

    def store_page(
        lease: Lease, page: Page, capture: Capture, links: list[FrontierEntry], connection: Connection
    ) -> None:
        lease_manager.complete_lease(connection, lease, FrontierUpdate(state="done"))
        save_page(connection, page, capture)
        enqueue_urls(connection, links)
        hosts.release_slot(
            connection, lease.host, hosts.ThrottleUpdate(delay_seconds=0, slots=1), hosts.get_timestamp(connection)
        )

    lease_seconds = store_seconds = 0.0
    for _ in range(PAGES_PER_ROUND // 8):
        started_at = clock()
        leases = database.run_transaction(
            lambda connection: lease_manager.acquire_leases(connection, 8, max_per_host=1, active_by_host={})
        )
        lease_seconds += clock() - started_at
        assert len(leases) == 8
        for lease in leases:
            urls = (f"https://{lease.host}/{generator.getrandbits(40)}/new" for _ in range(5))
            links = [FrontierEntry(url=url, priority=generator.random(), depth=2) for url in urls]
            transaction = partial(store_page, lease, *generate_article(generator, lease), links)
            started_at = clock()
            database.run_transaction(transaction)
            store_seconds += clock() - started_at
    return {
        "lease a URL": 1000 * lease_seconds / PAGES_PER_ROUND,
        "store a page": 1000 * store_seconds / PAGES_PER_ROUND,
    }


READERS: dict[str, Callable[[Connection], object]] = {
    "status": lambda connection: (get_site_totals(connection), get_site_health(connection), list_problems(connection)),
    "top 50 authors": lambda connection: list(list_authors(connection, limit=50)),
    "an author's articles": lambda connection: list(list_author_articles(connection, 7, limit=50)),
    "search, rare word": lambda connection: search_pages(connection, "w20000"),
    "search, word of every page": lambda connection: search_pages(connection, "the"),
    "the same in the console": lambda connection: search_pages(connection, "the", window=RANK_WINDOW),
}


def measure_read_costs(database: Database, clock: Callable[[], float]) -> dict[str, float]:
    def measure_reader(reader: Callable[[Connection], object]) -> float:
        started_at = clock()
        with database.begin_read() as connection:
            reader(connection)
        return 1000 * (clock() - started_at)

    return {name: min(measure_reader(reader) for _ in range(3)) for name, reader in READERS.items()}


def measure_export_costs(database: Database, page_count: int) -> dict[str, float]:
    command = [sys.executable, "-m", "_byline.crawler.cli", "export"]
    process = psutil.Popen(command, env=os.environ | {"BYLINE_DB": database.url}, stdout=subprocess.DEVNULL)
    memory = seconds = 0.0
    while process.status() != psutil.STATUS_ZOMBIE:
        memory, seconds = max(memory, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.02)
    assert process.wait() == 0
    return {"export a page, start-up counted": 1000 * seconds / page_count, "export's peak memory, MB": memory / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "directory", type=Path, help="where the SQLite files are kept for later runs: 3 GB for a million pages"
    )
    parser.add_argument("--pages", type=int, nargs="+", default=[10_000, 1_000_000], help=f"multiples of {CHUNK_SIZE}")
    parser.add_argument("--sites", type=int, nargs="+", default=[500, 50_000], help="for each size, 500 or more")
    parser.add_argument("--postgres", metavar="URL", nargs="+", help="an empty database for each size, to use instead")
    arguments = parser.parse_args()
    sizes = arguments.pages
    urls = arguments.postgres or [f"sqlite:///{arguments.directory}/scale-{size}.db" for size in sizes]
    clock = time.perf_counter if arguments.postgres else time.process_time
    databases = [Database(url) for url in urls]
    for database, size, site_count in zip(databases, sizes, arguments.sites, strict=True):
        with database.begin_read() as connection:
            filled = connection.scalar(text("SELECT count(*) FROM hosts"))
        if not filled:
            fill_database(database, 1, size, site_count)
    results = [
        costs | measure_read_costs(database, clock) | measure_export_costs(database, size)
        for costs, database, size in zip(measure_crawl_costs(databases, clock), databases, sizes, strict=True)
    ]
    print(f"| ms, at pages stored | {' | '.join(f'{size:,}' for size in sizes)} | Growth |")
    print("|---|" + "--:|" * (len(sizes) + 1))
    for name in results[0]:
        values = [result[name] for result in results]
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in values)} | {values[-1] / values[0]:.2f}x |")


if __name__ == "__main__":
    main()
