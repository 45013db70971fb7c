"""CPU time per page of a topic crawl and a news crawl: python benchmarks/topic_cost.py DATA [--pages N ...]

The server renders Wikispeedia articles as news pages with a menu, in as many shuffled editions as the page count
requires. The time includes crawler startup and excludes the server.
"""

import argparse
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

from topic_crawl import load_wiki, write_topic
from topic_simulation import load_topic_sets

MENU_LINK_COUNT = 60


def create_handler(wiki, edition_count):
    names = sorted(wiki.PAGES)
    menu = "".join(f'<li><a href="/e0/{quote(name)}">{escape(name)}</a></li>' for name in names[:MENU_LINK_COUNT])

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            page = wiki.PAGES.get(unquote(self.path[1:].partition("/")[2]))
            body = self.render_page(page).encode() if page else b""
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def render_page(self, page):
            rng = random.Random(self.path)
            sentences = page["text"].split(". ")
            rng.shuffle(sentences)
            text = "".join(
                f"<p>{escape('. '.join(sentences[index : index + 3]))}.</p>" for index in range(0, len(sentences), 3)
            )
            related = "".join(
                wiki.link_in_context(name, context).replace("/wiki/", f"/e{rng.randrange(edition_count)}/", 1)
                for name, context in zip(page["links"], page["contexts"], strict=True)
                if name in wiki.PAGES
            )
            title, byline = escape(page["title"]), '<p class="byline">By Ada Moss</p>'
            return (
                f'<!doctype html><html lang="en"><title>{title}</title><body><nav><ul>{menu}</ul></nav><article>'
                f"<h1>{title}</h1>{byline}{text}</article><aside>{related}</aside></body></html>"
            )

        def log_message(self, *_):
            pass

    return Handler


def measure_cpu_per_page(wiki, task, seed, page_count, options):
    """Crawl `page_count` pages from `seed` and return the CPU milliseconds per stored page."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_topic(directory, wiki, task)
        command = [sys.executable, "-m", "_byline.crawler.cli", "crawl", seed]
        command += ["--limit", str(page_count), "-s", "DOWNLOAD_DELAY=0"]
        environment = os.environ | {"BYLINE_DB": f"sqlite:///{directory}/byline.db"}
        with subprocess.Popen(command + options, cwd=directory, env=environment) as process:
            cpu_seconds = sum(os.wait4(process.pid, 0)[2][:2])
        with closing(sqlite3.connect(directory / "byline.db")) as connection:
            stored_count = connection.execute("SELECT count(*) FROM pages").fetchone()[0]
    if stored_count < page_count:
        sys.exit(f"Only {stored_count} of {page_count} pages were stored.")
    return 1000 * cpu_seconds / stored_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with wiki.py, wikispeedia.jsonl.xz and topics.json")
    parser.add_argument(
        "--pages", type=int, nargs="+", default=[1000, 50_000], help="page counts; the news crawl uses the first"
    )
    arguments = parser.parse_args()
    wiki, task = load_wiki(arguments.data), load_topic_sets(arguments.data)["given"][0]
    for page_count in arguments.pages:
        with ThreadingHTTPServer(("127.0.0.1", 0), create_handler(wiki, -(-page_count // 1000))) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            seed = f"http://127.0.0.1:{server.server_port}/e0/{task['seed']}"
            # Run both crawls concurrently, so that other load on the machine affects them equally.
            with ThreadPoolExecutor() as pool:
                topic_future = pool.submit(
                    measure_cpu_per_page, wiki, task, seed, page_count, ["--topic", "topic.toml"]
                )
                if page_count == arguments.pages[0]:
                    news_milliseconds = measure_cpu_per_page(wiki, task, seed, page_count, [])
                    print(f"news, {page_count} pages: {news_milliseconds:.1f} ms per page", flush=True)
            topic_milliseconds = topic_future.result()
            print(
                f"topic, {page_count} pages: {topic_milliseconds:.1f} ms per page, "
                f"{topic_milliseconds / news_milliseconds:.2f}x news",
                flush=True,
            )
            server.shutdown()
