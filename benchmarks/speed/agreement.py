"""Crawls a labelled directory from loopback, and checks that the stored authors equal those of `byline extract`."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _byline.extract.evaluation.dataset import load_examples
from benchmarks.speed.harness import run_command, run_query, run_scrapy_crawl, write_labeled_directory
from benchmarks.speed.sites import get_article_path, render_home_page
from tests.mockserver import MockResponse, MockSite


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.agreement", description=__doc__)
    parser.add_argument("directory", type=Path, help="a labelled directory, such as train/news")
    parser.add_argument("--sample", type=int, metavar="N", help="use only the first N pages")
    arguments = parser.parse_args()
    examples = load_examples(arguments.directory)[: arguments.sample]
    routes = {
        get_article_path(index): MockResponse(example.read_html(), content_type=example.content_type or "text/html")
        for index, example in enumerate(examples)
    }
    with TemporaryDirectory() as name, MockSite({"/": render_home_page(len(examples)), **routes}) as site:
        work_directory, urls = Path(name), [site.get_url(path) for path in routes]
        (work_directory / "seeds.txt").write_text(site.get_url())
        crawl = run_scrapy_crawl(work_directory, "news", "-a", "seeds=seeds.txt")
        run_command(
            work_directory, "byline", "extract", write_labeled_directory(work_directory / "pages", examples, urls)
        )
        with (work_directory / "stdout").open("rb") as lines:
            extracted = {page["url"]: {author["name"] for author in page["authors"]} for page in map(json.loads, lines)}
        rows = run_query(work_directory, "select url, authors, site_fields from pages")
        stored = {url: {author["name"] for author in json.loads(authors)} for url, authors, _ in rows}
        # These pages come from many sites but share one host, so site evidence may change them.
        revised_urls = {url for url, _, site_fields in rows if json.loads(site_fields)}

    missing_count = differing_count = 0
    for url, example in zip(urls, examples, strict=True):
        if url not in stored:
            missing_count += 1
            print(f"{example.file}: not stored")
        elif url not in revised_urls and stored[url] != extracted[url]:
            differing_count += 1
            print(f"{example.file}: the database has {sorted(stored[url])}, extract has {sorted(extracted[url])}")
    print(
        f"{len(urls) - missing_count} of {len(urls)} pages stored, "
        f"{differing_count} with other credits than `byline extract`."
        f" The crawl peaked at {crawl.megabytes:.0f} MB."
    )
    sys.exit(1 if missing_count or differing_count else 0)


if __name__ == "__main__":
    main()
