"""Measures how long expensive pages on one host delay another host, and the peak memory of such a crawl."""

import argparse
import gzip
import threading
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.speed.harness import describe_machine, format_table, run_command, run_query
from tests.mockserver import MockResponse, MockSite, make_article, make_listing, make_paragraphs, make_sitemap

type Routes = dict[str, Any]

_URL_COUNT = 50_000
_DELAY_SECONDS = 0.05


def make_table(seed: int) -> str:
    """Return a page of 2.6 MB with one table."""
    rows = (
        f"<tr>{''.join(f'<td>{seed + row * cell % 977:04}</td>' for cell in range(10))}</tr>" for row in range(18_700)
    )
    return f"<html><head><title>Table {seed}</title></head><body><table>{''.join(rows)}</table></body></html>"


def list_paths() -> list[str]:
    return [f"/archive/an-old-story-from-town-{index}" for index in range(_URL_COUNT)]


def make_sitemap_routes(site: MockSite) -> Routes:
    body = str(make_sitemap({site.get_url(path): "2026-01-01" for path in list_paths()}).body).encode()
    return {
        "/robots.txt": f"Sitemap: {site.get_url('/map.xml.gz')}",
        "/map.xml.gz": MockResponse(gzip.compress(body), content_type="application/gzip"),
    }


CASES: dict[str, Callable[[MockSite], Routes]] = {
    "none": lambda site: {},
    "three tables of 2.6 MB": lambda site: {f"/news/a-table-of-results-{seed}": make_table(seed) for seed in range(3)},
    "a page of 50,000 links": lambda site: {"/news/a-list-of-everything": make_listing(*list_paths())},
    "a sitemap of 50,000 URLs": make_sitemap_routes,
    "an article of 5 MB": lambda site: {
        "/news/a-very-long-read": make_article("Long", text=make_paragraphs(0, 11_000))
    },
}


def measure_case(make_routes: Callable[[MockSite], Routes], directory: Path) -> tuple[float, float, float]:
    """Return the longest gap between two requests to the other host, and the crawl's peak memory in megabytes.

    The gap is given in seconds, and in CPU seconds of the crawl, which do not depend on the machine's other load.
    """
    cpu_times = []
    is_finished = threading.Event()

    def serve_chain(request: Any) -> str | None:
        """Serve articles that each link to the next, until the expensive host's requests are complete."""
        if not request.path.startswith("/news/"):
            return None
        [(pid,)] = run_query(directory, "select pid from workers")
        cpu_times.append(sum(psutil.Process(pid).cpu_times()[:2]))
        index = int(request.path.rpartition("-")[2])
        pending = f"select 1 from frontier where host = '{slow_site.host}' and url not like '%/archive/%'"
        if index > 10 and not run_query(directory, f"{pending} and state in ('waiting', 'leased')"):
            is_finished.set()
            slow_site.fallback = MockResponse(status=429, headers={"Retry-After": 3600})
        links = [] if is_finished.is_set() else [f"/news/a-story-from-town-{index + 1}"]
        return str(make_article(f"Story {index}", links=links))

    other_routes = {"/": make_listing("/news/a-story-from-town-0")}
    with MockSite() as slow_site, MockSite(other_routes, serve_chain) as other_site:
        routes = make_routes(slow_site)
        slow_site.routes = routes | {"/": make_listing(*(path for path in routes if path.startswith("/news/")))}
        directory.mkdir()
        (directory / "seeds.txt").write_text(f"{other_site.get_url()}\n{slow_site.get_url()}\n")
        cost = run_command(directory, "byline", "crawl", "seeds.txt", "-s", f"DOWNLOAD_DELAY={_DELAY_SECONDS}")
    # The first pages load the models.
    times = [request.started_at for request in other_site.requests if request.path.startswith("/news/")][1:]
    gaps = [max(later - earlier for earlier, later in pairwise(values)) for values in (times, cpu_times[1:])]
    return gaps[0], gaps[1], cost.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stall", description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="run the cases whose name contains TEXT")
    only_text = parser.parse_args().only
    rows = []
    for name, make_routes in CASES.items():
        if only_text in name:
            with TemporaryDirectory() as directory:
                seconds, cpu_seconds, megabytes = measure_case(make_routes, Path(directory) / "crawl")
            rows.append((name, f"{seconds:.2f} s", f"{cpu_seconds:.2f} s", f"{megabytes:.0f} MB"))
    print(format_table(("Expensive work", "Longest wait of another host", "In CPU time", "Peak memory"), rows))
    print(f"\nMeasured on {describe_machine()}.")


if __name__ == "__main__":
    main()
