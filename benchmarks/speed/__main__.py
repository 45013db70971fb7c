"""Runs byline and its peers side by side. A full run writes the table and the chart in docs/."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from _byline.extract.evaluation.dataset import LabeledExample
from benchmarks.speed import sites
from benchmarks.speed.chart import render_bar_chart
from benchmarks.speed.extractors import get_rust_peer_version, time_pages
from benchmarks.speed.harness import (
    DOCS_DIRECTORY,
    Cost,
    describe_machine,
    format_table,
    load_corpus,
    publish_section,
    run_command,
    run_scrapy_crawl,
    write_labeled_directory,
)

ROWS = ("extract", "cold", "jobs", "crawl", "workers")
CRAWLED_PAGES = 800
WORKERS_PAGES = 1600
COLD_RUNS = 7
# Pages that take a peer longer than this are excluded: a few of them would multiply the peer's mean.
SLOW_PAGE_SECONDS = 1.0


class PeerComparison:
    """The results of one run. Each `measure_*` method measures one of ROWS."""

    def __init__(self, examples: list[LabeledExample], work_directory: Path, rounds: int, peer_python: Path) -> None:
        self.examples, self.work_directory, self.rounds, self.peer_python = (
            examples,
            work_directory,
            rounds,
            peer_python,
        )
        self.rows: list[tuple[str, ...]] = []
        self.bars: dict[str, dict[str, float]] = {}
        self.notes = [f"Measured on {describe_machine()}."]

    def measure_extract(self) -> None:
        # Use a separate process: children inherit their parent's peak RSS, which would distort the crawl's figure.
        seconds: dict[str, list[float]] = defaultdict(list)
        size, commands = -(-len(self.examples) // self.rounds), []
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            # Alternate the command with batches of pages, so that host load affects all measurements equally.
            for start in range(0, len(self.examples), size):
                batch = self.examples[start : start + size]
                for name, times in pool.submit(time_pages, batch, self.peer_python).result().items():
                    seconds[name] += times
                commands.append(self._run_extract(1).cpu_seconds / len(self.examples))
        peers = zip(seconds["Trafilatura"], seconds["rs-trafilatura"], strict=True)
        included_indexes = [index for index, times in enumerate(peers) if max(times) <= SLOW_PAGE_SECONDS]
        self.notes.append(
            f"Extraction is of {len(included_indexes):,} pages; "
            f"{len(self.examples) - len(included_indexes)} more took a peer over a second "
            f"and are left out. Peers: Trafilatura {version('trafilatura')}, "
            f"rs-trafilatura {get_rust_peer_version(self.peer_python)}, Scrapy {version('scrapy')}."
        )
        ms = {name: 1000 * mean(times[index] for index in included_indexes) for name, times in seconds.items()}
        command = 1000 * median(commands)
        for interface, byline_cost in (("`extract()`", ms["byline"]), ("`byline extract --jobs 1`", command)):
            for peer, target in (("Trafilatura", "6x"), ("rs-trafilatura", "2.4x")):
                self._add_speedup_row(f"{interface}, CPU a page", byline_cost, peer, ms[peer], target)
        floor = f"{ms['byline'] / ms['lxml']:.1f} times the floor"
        self._add_row(
            "`extract()`, CPU a page", f"{ms['byline']:.1f} ms", "lxml parse alone", f"{ms['lxml']:.1f} ms", floor
        )
        self.bars["Extraction, CPU a page"] = {
            "lxml parse alone": ms["lxml"],
            "byline.extract()": ms["byline"],
            "byline extract, with start-up": command,
            "rs-trafilatura": ms["rs-trafilatura"],
            "Trafilatura": ms["Trafilatura"],
        }

    def measure_cold(self) -> None:
        news = [example for example in self.examples if example.directory.name == "news"][:COLD_RUNS]
        byline_cost, peer_cost = [], []
        for example in news:
            byline_cost.append(run_command(self.work_directory, "byline", "extract", example.path).cpu_seconds)
            peer_cost.append(
                run_command(
                    self.work_directory, "trafilatura", "--json", "--with-metadata", stdin=example.path
                ).cpu_seconds
            )
        bars = {"byline extract": 1000 * median(byline_cost), "trafilatura": 1000 * median(peer_cost)}
        self._add_speedup_row(
            "One file from a cold start, CPU", bars["byline extract"], "`trafilatura`", bars["trafilatura"], "over 1x"
        )
        self.bars["One file from a cold start, CPU"] = bars

    def measure_jobs(self) -> None:
        wall_seconds = [self._run_extract(jobs).wall_seconds for jobs in (1, 2)]
        self._add_scaling_row("`byline extract --jobs 2`", len(self.examples), wall_seconds, "1.8x")

    def measure_crawl(self) -> None:
        pages = self.examples[:CRAWLED_PAGES]
        spider = Path(__file__).with_name("peer_spider.py")
        with sites.serve_sites(pages) as seeds:
            byline_cost, peer_cost = self._measure_alternately(
                len(pages),
                lambda directory: run_scrapy_crawl(directory, "news", "-a", f"seeds={seeds}"),
                lambda directory: run_command(directory, "scrapy", "runspider", spider, "-a", f"seeds={seeds}"),
            )
        peer, interface = "CrawlSpider with Trafilatura", f"`scrapy crawl news` of {len(pages)} pages"
        bars = {"byline": 1000 * byline_cost.cpu_seconds / len(pages), peer: 1000 * peer_cost.cpu_seconds / len(pages)}
        self._add_speedup_row(f"{interface}, CPU a page", bars["byline"], peer, bars[peer], "5x")
        self._add_row(
            f"{interface}, peak memory",
            f"{byline_cost.megabytes:.0f} MB",
            peer,
            f"{peer_cost.megabytes:.0f} MB",
            "",
            "400 MB",
        )
        self.bars["A whole crawl, CPU a page"] = bars

    def measure_workers(self) -> None:
        pages = self.examples[:WORKERS_PAGES]
        with sites.serve_sites(pages) as seeds:

            def run_crawl(count: int, directory: Path) -> Cost:
                return run_command(directory, "byline", "crawl", seeds, "--workers", count, "-s", "DOWNLOAD_DELAY=0")

            wall_seconds = [
                cost.wall_seconds
                for cost in self._measure_alternately(len(pages), partial(run_crawl, 1), partial(run_crawl, 2))
            ]
        self._add_scaling_row(f"`byline crawl --workers 2` of {len(pages):,} pages", len(pages), wall_seconds, "1.6x")

    def _measure_alternately(self, pages: int, *crawls: Callable[[Path], Cost]) -> list[Cost]:
        """Run `crawls` alternately, so that host load affects all equally. Return the median cost of each."""
        costs: list[list[Cost]] = [[] for _ in crawls]
        for _ in range(self.rounds):
            for crawl, crawl_costs in zip(crawls, costs, strict=True):
                with TemporaryDirectory(dir=self.work_directory) as directory:
                    crawl_costs.append(crawl(Path(directory)))
                    sites.check_stored_count(Path(directory), pages)
        return [Cost(*map(median, zip(*crawl_costs, strict=True))) for crawl_costs in costs]

    @cached_property
    def _pages_directory(self) -> Path:
        return write_labeled_directory(self.work_directory / "pages", self.examples)

    def _run_extract(self, jobs: int) -> Cost:
        return run_command(self.work_directory, "byline", "extract", self._pages_directory, "--jobs", jobs)

    def _add_speedup_row(self, interface: str, byline_cost: float, peer: str, peer_cost: float, target: str) -> None:
        self._add_row(
            interface,
            f"{byline_cost:.1f} ms",
            peer,
            f"{peer_cost:.1f} ms",
            f"**{peer_cost / byline_cost:.2f}x**",
            target,
        )

    def _add_scaling_row(self, interface: str, pages: int, wall_seconds: list[float], target: str) -> None:
        one, two = (f"{pages / wall:.0f} pages/s" for wall in wall_seconds)
        self._add_row(interface, two, "one process", one, f"**{wall_seconds[0] / wall_seconds[1]:.2f}x**", target)

    def _add_row(
        self, interface: str, byline_cost: str, peer: str, peer_cost: str, result: str, target: str = ""
    ) -> None:
        self.rows.append((interface, byline_cost, peer, peer_cost, result, target))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked corpus, which holds train/")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="measure only these, and do not update docs/")
    parser.add_argument("--sample", type=int, metavar="N", help="use only N pages, and do not update docs/")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each command, for their median")
    parser.add_argument(
        "--peer-python", type=Path, default=Path(".venv-peer/bin/python"), help="a Python that has rs-trafilatura"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as work_directory:
        run_command(Path(work_directory), "byline", "demo")  # Leaves bytecode and a warm disk cache for the timed runs.
        comparison = PeerComparison(
            load_corpus(arguments.data, arguments.sample), Path(work_directory), arguments.rounds, arguments.peer_python
        )
        for row in ROWS:
            if row in (arguments.rows or ROWS):
                print(f"Measuring {row}", file=sys.stderr)
                getattr(comparison, f"measure_{row}")()
                print(*comparison.rows[-1], sep="  ", file=sys.stderr)
    header = ("Interface", "byline", "Against", "Theirs", "Speed-up", "Target")
    report = f"{format_table(header, comparison.rows)}\n\n{' '.join(comparison.notes)}"
    print(report)
    if not arguments.rows and not arguments.sample:
        publish_section("peers", report)
        (DOCS_DIRECTORY / "speed.svg").write_text(render_bar_chart(comparison.bars))


if __name__ == "__main__":
    main()
