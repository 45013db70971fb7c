"""Measures the CPU time of each extractor on each page."""

import json
import logging
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from _byline.extract.evaluation.dataset import LabeledExample

# Extractors alternate after this many pages: few enough that host load affects all equally, and enough to keep each
# one's code in the processor's cache.
_BATCH_SIZE = 50
_RUST_PEER_SCRIPT = Path(__file__).with_name("rust_peer.py")


def time_pages(examples: list[LabeledExample], peer_python: Path) -> dict[str, list[float]]:
    """Return the CPU seconds per page of each extractor, from bytes, with default options and metadata enabled.

    rs-trafilatura has no build for this Python, so it runs in a child process of the interpreter `peer_python`.
    """
    import trafilatura
    from lxml import etree

    import byline

    logging.disable()
    extractors = {
        "byline": lambda html, url: byline.extract(html, url),
        "Trafilatura": lambda html, url: trafilatura.extract(html, url=url, with_metadata=True, output_format="json"),
        "lxml": lambda html, url: etree.fromstring(html, etree.HTMLParser()),
    }
    for extract_page in extractors.values():
        extract_page(examples[0].read_html(), examples[0].url)  # Loads the models.
    seconds: dict[str, list[float]] = defaultdict(list)
    command = [peer_python, _RUST_PEER_SCRIPT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust_peer:
        for start in range(0, len(examples), _BATCH_SIZE):
            batch = examples[start : start + _BATCH_SIZE]
            pages = [(example.read_html(), example.url) for example in batch]
            for name, extract_page in extractors.items():
                for html, url in pages:
                    started_at = time.process_time()
                    extract_page(html, url)
                    seconds[name].append(time.process_time() - started_at)
            print(json.dumps([(str(example.path), example.url) for example in batch]), file=rust_peer.stdin, flush=True)
            seconds["rs-trafilatura"] += json.loads(rust_peer.stdout.readline())
    return seconds


def get_rust_peer_version(peer_python: Path) -> str:
    """Return the version of rs-trafilatura in the environment of `peer_python`."""
    script = "from importlib.metadata import version; print(version('rs-trafilatura'))"
    return subprocess.check_output([peer_python, "-c", script], text=True).strip()
