"""Measures accuracy on whole sites: each page alone, then as a crawl or an import stores it.

    python -m benchmarks.sites [--crawl] [--folds FOLDS] DIRECTORY...

Each DIRECTORY is a labelled directory. With --crawl it must hold one whole site, which is served on loopback; otherwise
its pages are imported. FOLDS holds the models of `byline evaluate --cross-validate --folds FOLDS`, and each site is
then read by the models that have not seen its generator.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import unquote, urlsplit

from _byline.crawler.urls import normalize_url
from _byline.extract.evaluation.dataset import LabeledExample, load_examples
from _byline.extract.evaluation.metrics import aggregate_metrics, count_page_matches
from _byline.extract.evaluation.runner import extract_example
from _byline.extract.inference.models import ModelSet
from _byline.extract.page import Page, is_listing
from _byline.extract.training.workspace import get_fold
from benchmarks.speed.harness import run_command

# The feeds, sitemaps and robots.txt of a site, in the format of labels.jsonl.
FILES_INDEX = "files.jsonl"
MEASURES = ("listings", "posts", "author", "date", "word")

type ScoredPages = list[tuple[LabeledExample, Page]]


@contextmanager
def serve_site(directory: Path, host: str) -> Iterator[tuple[str, str]]:
    """Serve the site in `directory` on the loopback address `host`. Yield its labelled and its served origin."""
    examples = load_examples(directory)
    lines = (directory / FILES_INDEX).read_text().splitlines() if (directory / FILES_INDEX).exists() else []
    files = [LabeledExample(directory, json.loads(line)) for line in lines]
    origin = f"http://{urlsplit(examples[0].url or '').netloc}"
    routes = {unquote(example.url or "").removeprefix(origin): example for example in examples + files}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            example = routes.get(unquote(self.path))
            self.send_response(200 if example else 404)
            self.send_header("Content-Type", (example and example.content_type) or "text/html")
            self.end_headers()
            self.wfile.write(example.read_html().replace(origin.encode(), served_origin.encode()) if example else b"")

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        served_origin = f"http://{host}:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield origin, served_origin
        server.shutdown()


def store_pages(directories: list[Path], models_directory: Path | None, *, crawl: bool) -> dict[str | None, Page]:
    """Crawl or import `directories` into a new database, and return its pages by their labelled URL."""
    with TemporaryDirectory() as name, ExitStack() as servers:
        root, variables = Path(name), {"BYLINE_MODELS": str(models_directory or "")}
        origins = [
            servers.enter_context(serve_site(directory, f"127.0.0.{index}"))
            for index, directory in enumerate(directories if crawl else (), 1)
        ]
        (root / "seeds.txt").write_text("\n".join(served_origin for _, served_origin in origins))
        arguments = ["crawl", "seeds.txt", "--set", "DOWNLOAD_DELAY=0"] if crawl else ["import", *directories]
        run_command(root, "byline", *arguments, stdin=None, **variables)
        run_command(root, "byline", "export", "--format", "jsonl", stdin=None, **variables)
        output = (root / "stdout").read_text()
    for origin, served_origin in origins:
        output = output.replace(served_origin, origin)
    return {page.url: page for page in map(Page.from_dict, map(json.loads, output.splitlines()))}


def compute_scores(pages: ScoredPages) -> dict[str, float]:
    """Return the MEASURES of `pages`. "listings" and "posts" are the shares of each that are recognized."""
    scores = aggregate_metrics(count_page_matches(example.labels, page) for example, page in pages)
    for measure, kind in (("listings", "listing"), ("posts", "article")):
        if kinds := [str(page.kind) for example, page in pages if example.labels.get("kind") == kind]:
            scores[measure] = (sum(map(is_listing, kinds)) if is_listing(kind) else kinds.count(kind)) / len(kinds)
    return scores


def print_scores(name: str, pages: ScoredPages) -> None:
    scores = compute_scores(pages)
    print(f"{name:34}{len(pages):6}", *(f"{scores[key]:8.4f}" if key in scores else f"{'-':>8}" for key in MEASURES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directories", nargs="+", type=lambda name: Path(name).resolve(), metavar="DIRECTORY")
    parser.add_argument("--crawl", action="store_true")
    parser.add_argument("--folds", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    directories_by_models: dict[Path | None, list[Path]] = defaultdict(list)
    for directory in arguments.directories:
        fold = get_fold(load_examples(directory)[0])
        directories_by_models[arguments.folds and arguments.folds / f"fold{fold}"].append(directory)

    print(f"{'':34} pages", *(f"{measure:>8}" for measure in MEASURES))
    single_pages: ScoredPages = []
    site_pages: ScoredPages = []
    missing_count = 0
    for models_directory, directories in directories_by_models.items():
        stored_pages = store_pages(directories, models_directory, crawl=arguments.crawl)
        models = ModelSet(models_directory) if models_directory else ModelSet()
        for directory in directories:
            pages = [
                (example, stored_pages.get(normalize_url(example.url or ""))) for example in load_examples(directory)
            ]
            found_pages = [(example, page) for example, page in pages if page]
            missing_count += len(pages) - len(found_pages)
            print_scores(directory.name, found_pages)
            site_pages += found_pages
            single_pages += [(example, extract_example(example, models)) for example, _ in found_pages]
    print_scores("All, each page alone", single_pages)
    print_scores("All, crawled" if arguments.crawl else "All, imported", site_pages)
    field_counts = Counter(field for _, page in site_pages for field in page.site_fields)
    print(f"Not stored: {missing_count}. Decided by site evidence: {dict(field_counts)}")


if __name__ == "__main__":
    main()
