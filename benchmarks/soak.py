"""Crawls 200 loopback hosts that reset, hang and respond with 5xx, and kills the crawler repeatedly.

    python -m benchmarks.soak [--pages 100000] [--workers 1]

It fails if a page is lost, if a stored page is fetched again, if a host's delay is violated, or if memory passes 500 MB
or still grows in the second half of the last run. One more host is slow and one has 50,000 URLs:
neither may delay the others.
It needs all of 127.0.0.0/8 to be loopback, as on Linux. BYLINE_DB may name an empty database to use.
"""

import argparse
import asyncio
import math
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from sqlalchemy import text

from _byline.crawler.store.db.database import Database

HOSTS = [f"127.0.1.{number}" for number in range(1, 201)]
SLOW_HOST, LARGE_HOST = "127.0.2.1", "127.0.2.2"
SLOW_PAGES, SLOW_SECONDS, LARGE_HOST_PAGES = 10, 3.0, 50_000
DELAY, TIMEOUT = 0.2, 8
# The share of pages whose first one or two requests end in each failure.
FAILURE_RATES = {"reset": 0.01, "5xx": 0.01, "hang": 0.002}
KILL_COUNT = 8
MAX_MEGABYTES = 500
# Caches fill early in a run. This much growth in its second half would be a leak.
MAX_GROWTH = 1.1
WORDS = [f"{a}{b}{c}" for a in ("ha", "mor", "sel", "tin", "vo") for b in "aeiou" for c in ("n", "rt", "lk", "sh", "m")]


def get_article_path(number: int) -> str:
    return f"/news/the-story-of-the-day-{100000 + number}"


def render_article(host: str, number: int, count: int) -> str:
    words = " ".join(random.Random(f"{host} {number}").choices(WORDS, k=40))
    # The link graph is a tree, so a lost link makes pages unreachable.
    links = "".join(
        f'<a href="{get_article_path(n)}">More</a>' for n in range(3 * number + 1, min(3 * number + 4, count))
    )
    head = f'<title>Story {number}</title><meta name="author" content="Ada Moss">'
    return f"{head}<article><h1>Story {number}</h1><p>It was said that {words}.</p></article><nav>{links}</nav>"


class MockWeb:
    """The mock hosts. Records every request, and the shortest interval between requests to a host."""

    def __init__(self, pages_per_host: int) -> None:
        self.page_count_by_host = dict.fromkeys(HOSTS, pages_per_host) | {
            SLOW_HOST: SLOW_PAGES,
            LARGE_HOST: LARGE_HOST_PAGES,
        }
        self.request_counts: Counter[tuple[str, str]] = Counter()
        self.served_counts: Counter[tuple[str, str]] = Counter()
        self.served_hosts: list[str] = []
        self.failure_counts: Counter[str] = Counter()
        self.last_response_at: dict[str, float] = {}
        self.shortest_gap = math.inf
        self.port = 0

    async def start_servers(self) -> None:
        for host in self.page_count_by_host:
            server = await asyncio.start_server(self._handle_connection, host, self.port)
            self.port = server.sockets[0].getsockname()[1]

    async def _handle_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.shortest_gap = min(
                    self.shortest_gap, time.monotonic() - self.last_response_at.get(host, -math.inf)
                )
                self.last_response_at[host] = time.monotonic()
                failure = self._choose_failure(host, path)
                if failure == "hang":
                    await reader.read()
                if failure in ("hang", "reset"):
                    break
                status, body = (503, "") if failure else self._get_response(host, path)
                if host == SLOW_HOST:
                    # The wait ends early if the crawler is killed.
                    with suppress(TimeoutError):
                        await asyncio.wait_for(reader.read(), SLOW_SECONDS)
                        break
                    self.last_response_at[host] = time.monotonic()
                head = f"HTTP/1.1 {status} -\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write((head + body).encode())
                if not failure and path.startswith("/news/"):
                    self.served_counts[host, path] += 1
                    self.served_hosts.append(host)
        writer.transport.abort()

    def _choose_failure(self, host: str, path: str) -> str | None:
        self.request_counts[host, path] += 1
        rng = random.Random(host + path)
        [failure] = rng.choices([*FAILURE_RATES, None], [*FAILURE_RATES.values(), 1 - sum(FAILURE_RATES.values())])
        if failure is None or self.request_counts[host, path] > rng.choice([1, 2]):
            return None
        self.failure_counts[failure] += 1
        return failure

    def _get_response(self, host: str, path: str) -> tuple[int, str]:
        if path == "/":
            return 200, f'<title>Home</title><a href="{get_article_path(0)}">The first story</a>'
        if path == "/sitemap.xml" and host == LARGE_HOST:
            urls = (
                f"<url><loc>http://{host}:{self.port}{get_article_path(n)}</loc></url>" for n in range(LARGE_HOST_PAGES)
            )
            return 200, f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(urls)}</urlset>'
        if path.startswith("/news/"):
            return 200, render_article(host, int(path.rpartition("-")[2]) - 100000, self.page_count_by_host[host])
        return 404, ""


def get_stored_urls(database: Database) -> set[str]:
    with database.begin_read() as connection:
        return set(connection.scalars(text("select url from pages where url like '%/news/%'")))


async def run_crawl(web: MockWeb, directory: Path, worker_count: int, kill_after: float) -> list[float]:
    """Run a crawl, killing it after `kill_after` pages. Return RSS samples of its largest process, in MB."""
    limit = max(web.page_count_by_host[HOSTS[0]], SLOW_PAGES) + 1
    options = [
        "--limit",
        str(limit),
        "--workers",
        str(worker_count),
        f"-sDOWNLOAD_DELAY={DELAY}",
        f"-sDOWNLOAD_TIMEOUT={TIMEOUT}",
    ]
    command = [sys.executable, "-m", "_byline.crawler.cli", "crawl", "seeds.txt", *options]
    process = await asyncio.create_subprocess_exec(*command, cwd=directory, process_group=0)
    start, memory = len(web.served_hosts), []
    try:
        while process.returncode is None and len(web.served_hosts) - start < kill_after:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                memory.append(max(each.memory_info().rss for each in [parent, *parent.children()]) / 1e6)
            await asyncio.sleep(0.25)
        if process.returncode:
            sys.exit(f"The crawl ended with code {process.returncode}.")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    return memory


async def run_soak_test(page_count: int, worker_count: int, directory: Path) -> bool:
    web = MockWeb(page_count // len(HOSTS))
    await web.start_servers()
    (directory / "seeds.txt").write_text("".join(f"http://{host}:{web.port}/\n" for host in web.page_count_by_host))
    os.environ["no_proxy"] = "*"
    started, refetched = time.monotonic(), 0
    with Database(os.environ.setdefault("BYLINE_DB", f"sqlite:///{directory}/byline.db")) as database:
        # All kills are in the first third, which leaves one long run for the memory check.
        for run in range(KILL_COUNT + 1):
            stored, served_before = get_stored_urls(database), web.served_counts.copy()
            kill_after = (
                random.Random(run).uniform(0.5, 1.5) * page_count / 3 / KILL_COUNT if run < KILL_COUNT else math.inf
            )
            memory = await run_crawl(web, directory, worker_count, kill_after)
            refetched += sum(
                f"http://{host}:{web.port}{path}" in stored for host, path in web.served_counts - served_before
            )
        stored = get_stored_urls(database)
    expected_urls = {
        f"http://{host}:{web.port}{get_article_path(n)}"
        for host in [*HOSTS, SLOW_HOST]
        for n in range(web.page_count_by_host[host])
    }
    first_half_peak, peak = max(memory[: len(memory) // 2]), max(memory)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(stored):,} pages in {time.monotonic() - started:.0f} s, "
        f"with {KILL_COUNT} kills and {dict(web.failure_counts)}"
    )
    if worker_count == 1:
        print(f"CPU a page, all starts counted: {(usage.ru_utime + usage.ru_stime) / len(stored) * 1000:.1f} ms")
    print(f"Fetched twice, having been in flight at a kill: {sum(count > 1 for count in web.served_counts.values())}")
    large_host_page_count = web.served_hosts[: len(web.served_hosts) // 2].count(LARGE_HOST)
    mean_page_count = len(web.served_hosts) / 2 / len(web.page_count_by_host)
    checks = {
        f"Lost: {len(expected_urls - stored)}": expected_urls <= stored,
        f"Stored and fetched again: {refetched}": not refetched,
        f"Shortest gap: {web.shortest_gap:.3f} s, of {DELAY}": web.shortest_gap >= DELAY,
        f"Pages halfway: large site {large_host_page_count}, mean {mean_page_count:.0f}": large_host_page_count
        <= 1.5 * mean_page_count + 3,
        f"Memory: {first_half_peak:.0f} MB halfway, {peak:.0f} MB at most": peak
        < min(MAX_MEGABYTES, first_half_peak * MAX_GROWTH),
    }
    for line, passed in checks.items():
        print(line, "" if passed else "FAILED")
    return all(checks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(not asyncio.run(run_soak_test(arguments.pages, arguments.workers, Path(directory))))


if __name__ == "__main__":
    main()
