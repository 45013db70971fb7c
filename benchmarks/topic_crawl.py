"""Harvest rate and F1 in HTTP crawls of Wikispeedia on loopback: python benchmarks/topic_crawl.py DATA"""

import argparse
import importlib.util
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from http.server import ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
from topic_simulation import compute_f1, load_topic_sets


def load_wiki(data_directory):
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location("wiki", data_directory / "wiki.py")
    wiki = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(wiki)
    wiki.Handler.log_message = lambda *_: None
    return wiki


def write_topic(directory, wiki, task):
    for number, name in enumerate(task["examples"]):
        (directory / f"{number}.txt").write_text(wiki.PAGES[name]["text"], encoding="utf-8")
    examples = json.dumps([f"{number}.txt" for number in range(len(task["examples"]))])
    keywords = "".join(f'"{word}" = {weight}\n' for word, weight in task["keywords"].items())
    (directory / "topic.toml").write_text(f"examples = {examples}\n[keywords]\n{keywords}", encoding="utf-8")


def run_crawl(wiki, port, task):
    """Run the crawl for `task` and return (harvest rate, precision, recall, F1)."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_topic(directory, wiki, task)
        seed = f"http://127.0.0.1:{port}/wiki/{quote(task['seed'])}"
        options = ["--topic", "topic.toml", "--limit", str(task["budget"]), "-s", "DOWNLOAD_DELAY=0"]
        environment = os.environ | {"BYLINE_DB": f"sqlite:///{directory}/byline.db"}
        command = [sys.executable, "-m", "_byline.crawler.cli", "crawl", seed, *options]
        result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(result.stderr)
        with closing(sqlite3.connect(directory / "byline.db")) as connection:
            rows = connection.execute("SELECT url, on_topic FROM topic_pages").fetchall()
    expected = np.array([wiki.on_topic(wiki.name_at(urlsplit(url).path), task["category"]) for url, _ in rows])
    predicted = np.array([bool(on_topic) for _, on_topic in rows])
    true_positive_count = (expected & predicted).sum()
    return (
        expected.sum() / task["budget"],
        true_positive_count / max(1, predicted.sum()),
        true_positive_count / max(1, expected.sum()),
        compute_f1(predicted, expected),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with wiki.py, wikispeedia.jsonl.xz and topics.json")
    parser.add_argument("--set", action="append", choices=["given", "more", "held out"], help="by default, all")
    arguments = parser.parse_args()
    wiki = load_wiki(arguments.data)
    with ThreadingHTTPServer(("127.0.0.1", 0), wiki.Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        line = "{:22} harvest {:.3f}  precision {:.3f}  recall {:.3f}  F1 {:.3f}"
        for name, tasks in load_topic_sets(arguments.data).items():
            if name in (arguments.set or [name]):
                scores = []
                for task in tasks:
                    scores.append(run_crawl(wiki, server.server_port, task))
                    print(line.format(f"  {task['name']}", *scores[-1]), flush=True)
                print(line.format(name, *np.mean(scores, axis=0)), flush=True)
        server.shutdown()
