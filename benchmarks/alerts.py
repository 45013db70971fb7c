"""Measures the CPU that 1,000 alerts add to a crawl, and the time from a fetch to its webhook under `--watch`."""

import argparse
import random
import signal
import statistics
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import wordfreq

from _byline.crawler.store.alerts.definitions import Alert, Destination, add_alert
from _byline.crawler.store.db.database import Database
from benchmarks.speed import sites
from benchmarks.speed.harness import describe_machine, load_corpus, run_command, run_query
from tests.mockserver import MockSite, make_article, make_listing, start_byline, wait_for_process, wait_until

ALERT_COUNT = 1000
_QUERY_TEMPLATES = (
    "{} {}",
    '"{} {}"',
    "({} OR {}) {} -{}",
    "{} NEAR/5 {}",
    "title:{}",
    "{}* {} lang:en",
    '"{}" OR "{} {}"',
)
# Words of these frequency ranks make an article match about one of the alerts.
_WORD_RANKS = slice(3000, 30_000)
_LATENCY_ARTICLE_COUNT = 10


def create_database(directory: Path, alert_count: int, webhook_url: str) -> None:
    """Create a database with `alert_count` random alerts, the first of which is "pelican"."""
    directory.mkdir()
    generator = random.Random(0)
    words = [word for word in wordfreq.top_n_list("en", _WORD_RANKS.stop)[_WORD_RANKS] if word.isalpha()]
    queries = ["pelican", *(generator.choice(_QUERY_TEMPLATES).format(*generator.sample(words, 4)) for _ in range(999))]
    with Database(f"sqlite:///{directory}/byline.db") as database, database.begin_write() as connection:
        for index, query in enumerate(queries[:alert_count]):
            destinations = (Destination("webhook", webhook_url),)
            add_alert(connection, Alert(name=str(index), query=query, destinations=destinations, secret="secret"))


def measure_crawl_cost(data_directory: Path, page_count: int, round_count: int, work_directory: Path) -> None:
    """Print the CPU of a crawl with and without alerts. They run at the same time, so both see the same load."""
    examples = load_corpus(data_directory, page_count)
    # The corpus is years old, and an alert skips an old article before it reads its text. Widen the period instead.
    (work_directory / "crawl.py").write_text(
        "import datetime, _byline.crawler.store.alerts.queue as queue, _byline.crawler.cli as cli\n"
        "queue.NEW_ARTICLE_PERIOD = datetime.timedelta(days=36_500)\n"
        "cli.main()\n"
    )
    with sites.serve_sites(examples) as seeds, MockSite(fallback=lambda request: "") as receiver:

        def run_crawl(directory: Path, alert_count: int) -> float:
            create_database(directory, alert_count, receiver.get_url())
            arguments = (work_directory / "crawl.py", "crawl", seeds, "-s", "DOWNLOAD_DELAY=0")
            cost = run_command(directory, "python", *arguments)
            sites.check_stored_count(directory, page_count)
            return cost.cpu_seconds

        for round_index in range(round_count):
            directories = [work_directory / f"{name}-{round_index}" for name in ("baseline", "alerts")]
            receiver.requests.clear()
            with ThreadPoolExecutor() as pool:
                baseline, with_alerts = pool.map(run_crawl, directories, (0, ALERT_COUNT))
            [(match_count,)] = run_query(directories[1], "SELECT count(*) FROM alert_matches")
            print(
                f"{page_count} pages: {baseline:.2f} s without alerts, {with_alerts:.2f} s with {ALERT_COUNT} "
                f"({with_alerts / baseline - 1:+.1%}); {match_count} matches, {len(receiver.requests)} webhooks"
            )


def measure_latency(work_directory: Path) -> None:
    """Publish articles to a watched site one at a time, and print the time from each response to its webhook."""
    directory = work_directory / "watch"
    with MockSite({"/": make_listing()}) as site, MockSite(fallback=lambda request: "") as receiver:
        create_database(directory, ALERT_COUNT, receiver.get_url())
        (directory / "byline.toml").write_text(f'[sites."{site.host}"]\nrecrawl_min = 1\nrecrawl_max = 1\n')
        run_command(directory, "byline", "sites", "add", site.get_url())
        process = start_byline(directory, "recrawl", "--watch", "-s", "DOWNLOAD_DELAY=0")
        latencies = []
        try:
            # Start-up is not part of the latency.
            wait_until(lambda: site.get_paths().count("/") >= 3)
            for index in range(_LATENCY_ARTICLE_COUNT):
                path = f"/news/a-pelican-in-town-{index}"
                site.routes[path] = make_article(f"Pelican {index}", published=datetime.now(UTC).isoformat())
                site.routes["/"] = make_listing(path)

                def find_arrival(url: str = site.get_url(path)) -> float | None:
                    return next(
                        (item.started_at for item in receiver.requests if f'"{url}"'.encode() in item.body), None
                    )

                wait_until(find_arrival)
                latencies.append(find_arrival() - next(item.ended_at for item in site.requests if item.path == path))
        finally:
            process.send_signal(signal.SIGTERM)
            wait_for_process(process)
    print(f"Fetch to webhook: median {statistics.median(latencies):.2f} s, maximum {max(latencies):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the labelled corpus")
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3, help="0 measures only the latency")
    arguments = parser.parse_args()
    print(describe_machine())
    with TemporaryDirectory() as name:
        if arguments.rounds:
            measure_crawl_cost(arguments.data, arguments.pages, arguments.rounds, Path(name))
        measure_latency(Path(name))


if __name__ == "__main__":
    main()
