"""Times rs-trafilatura in its own Python 3.12 environment.

Each input line is a JSON list of `[path, url]` pairs. Each output line lists the CPU seconds of those pages.
"""

import json
import sys
import time
from pathlib import Path

import rs_trafilatura


def time_page(path: str, url: str | None) -> float:
    html = Path(path).read_bytes()
    started_at = time.process_time()
    rs_trafilatura.extract_bytes(html, url=url)
    return time.process_time() - started_at


if __name__ == "__main__":
    rs_trafilatura.extract_bytes(b"<p>Load the models before the first measurement.</p>")
    for line in sys.stdin:
        print(json.dumps([time_page(path, url) for path, url in json.loads(line)]), flush=True)
