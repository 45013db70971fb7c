"""Mock sites on loopback ports, HTML builders, and helpers that run byline's commands as subprocesses."""

import contextlib
import itertools
import os
import random
import socket
import sqlite3
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from _byline.crawler.policy.site_rights import TDMREP_PATH

ROOT = Path(__file__).parent.parent
WORDS = (
    "harbour council budget river school bridge market winter station library farmers engineers residents "
    "report plan vote repair season museum hospital ferry orchard tunnel festival survey tenants nurses"
).split()


@dataclass
class RecordedRequest:
    """A request that the server received. Timestamps are from `time.time()`; header names are lowercase."""

    method: str
    path: str
    headers: dict
    body: bytes
    started_at: float
    ended_at: float | None = None


@dataclass
class MockResponse:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = "text/html; charset=utf-8"
    # The delays before the first byte of the response, and between the bytes of its body.
    delay_seconds: float = 0
    byte_interval_seconds: float = 0
    resets_connection: bool = False


def make_redirect(location, status=301, **headers):
    return MockResponse(status=status, headers={"Location": location, **headers})


def make_paragraphs(seed, paragraph_count=5):
    """Return `paragraph_count` paragraphs of text that is determined by `seed` and differs between seeds."""
    choose = random.Random(seed).choice
    return [
        " ".join(
            f"The {choose(WORDS)} said on Monday that the {choose(WORDS)} and the {choose(WORDS)} would be "
            f"discussed with the {choose(WORDS)}, after a long {choose(WORDS)} in the town."
            for _ in range(3)
        )
        for _ in range(paragraph_count)
    ]


def make_link_items(links):
    return "".join(f'<li><a href="{link}">More from the town at {link}</a></li>' for link in links)


def make_article(
    title, author="Ada Moss", *, published="2026-03-04T09:00:00+00:00", text=None, links=(), head="", footer=""
):
    paragraphs = "".join(f"<p>{paragraph}</p>" for paragraph in text or make_paragraphs(title))
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta property="og:type" content="article"><meta name="author" content="{author}">
<meta property="article:published_time" content="{published}">{head}</head><body>
<article><h1>{title}</h1><p class="byline">By <span class="author">{author}</span></p>{paragraphs}{footer}</article>
<footer><nav><ul>{make_link_items(links)}</ul></nav></footer></body></html>"""


def make_listing(*links, title="Front page", head=""):
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}</head>
<body><main><h1>{title}</h1><ul>{make_link_items(links)}</ul></main></body></html>"""


class _MockRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        request = RecordedRequest(
            self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.time()
        )
        # Every crawl requests this file. Only a site that serves it records the request.
        if request.path == TDMREP_PATH and TDMREP_PATH not in site.routes:
            response = MockResponse("Not found", status=404)
        else:
            site.requests.append(request)
            response = site.get_response(request)
        time.sleep(response.delay_seconds)
        # Set before the response is sent, so that an interval measured from it is never too short.
        request.ended_at = time.time()
        if response.resets_connection:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        self._send_mock_response(response)

    do_POST = do_GET

    def _send_mock_response(self, response):
        body = response.body.encode() if isinstance(response.body, str) else response.body
        self.send_response(response.status)
        headers = {"Content-Type": response.content_type, "Content-Length": len(body), **response.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        for chunk in (
            [body[offset : offset + 1] for offset in range(len(body))] if response.byte_interval_seconds else [body]
        ):
            self.wfile.write(chunk)
            time.sleep(response.byte_interval_seconds)

    def handle(self):
        with contextlib.suppress(OSError):  # The client closed the connection, or was killed.
            super().handle()

    def log_message(self, *args):
        pass


class _MockHTTPServer(ThreadingHTTPServer):
    request_queue_size = 64


class MockSite:
    """A site on a free loopback port.

    `routes` maps a path with its query to HTML, a `MockResponse`, or a function from a `RecordedRequest` to either.
    `fallback` handles all other paths. The response is 404 if there is no fallback or it returns None.
    """

    def __init__(self, routes=None, fallback: Callable | None = None, *, address="127.0.0.1", ssl_context=None):
        self.routes = dict(routes or {})
        self.fallback = fallback
        self.requests: list[RecordedRequest] = []
        self._server = _MockHTTPServer((address, 0), _MockRequestHandler)
        self._server.site = self
        if ssl_context:
            self._server.socket = ssl_context.wrap_socket(self._server.socket, server_side=True)
        self.scheme = "https" if ssl_context else "http"
        self.port = self._server.server_address[1]
        self.host = f"{address}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()

    def get_url(self, path="/"):
        return f"{self.scheme}://{self.host}{path}"

    def get_paths(self):
        return [request.path for request in self.requests]

    def get_response(self, request):
        route = self.routes.get(request.path, self.fallback)
        response = route(request) if callable(route) else route
        if response is None:
            return MockResponse("Not found", status=404)
        return response if isinstance(response, MockResponse) else MockResponse(response)


def _start_process(directory, module, args, env):
    inherited_env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    overrides = {"BYLINE_DB": f"sqlite:///{Path(directory) / 'byline.db'}", "PYTHONPATH": str(ROOT)}
    return subprocess.Popen(
        [sys.executable, *module, *map(str, args)],
        cwd=directory,
        env={**inherited_env, **overrides, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_process(process, timeout=150):
    """Wait for `process` to exit, and return its exit code and output."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def start_byline(directory, *args, env=None):
    """Start `byline ARGS` in `directory`. The database is `directory/byline.db`, unless `env` sets BYLINE_DB."""
    return _start_process(directory, ["-c", "from _byline.crawler.cli import main; main()"], args, env)


def run_byline(directory, *args, env=None):
    return wait_for_process(start_byline(directory, *args, env=env))


def run_scrapy(directory, *args, env=None):
    """Run `scrapy ARGS` in `directory` with byline's settings, and return its exit code and output."""
    return wait_for_process(
        _start_process(directory, ["-m", "scrapy"], args, {"SCRAPY_SETTINGS_MODULE": "byline.settings", **(env or {})})
    )


def run_query(directory, sql, *parameters):
    with contextlib.closing(sqlite3.connect(Path(directory) / "byline.db", timeout=30)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(0.02)


# Command-line settings that remove the download delay and shorten the retry delay.
NO_DELAY_SETTINGS = ("-s", "DOWNLOAD_DELAY=0", "-s", "BYLINE_RETRY_WAIT=0.05")


def make_article_routes(count, path_prefix="/news", **options):
    """Return routes to `count` different articles under `path_prefix`."""
    return {
        f"{path_prefix}/a-story-from-town-{index}": make_article(f"Story {index} from {path_prefix}", **options)
        for index in range(count)
    }


def make_sitemap(entries, tag="url"):
    """Return a sitemap response. `entries` maps each URL to its lastmod or None. For an index, `tag` is "sitemap"."""
    root = "urlset" if tag == "url" else "sitemapindex"
    rows = (
        f"<{tag}><loc>{url}</loc>{f'<lastmod>{date}</lastmod>' if date else ''}</{tag}>"
        for url, date in entries.items()
    )
    body = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(rows)}</{root}>'
    return MockResponse(body, content_type="application/xml")


def make_response_sequence(*responses):
    """Return a route that serves each of `responses` once, and then repeats the last."""
    remaining = list(responses)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def get_request_intervals(requests):
    """Return the seconds from the end of each response to the start of the next request."""
    return [
        later.started_at - (earlier.ended_at or later.started_at) for earlier, later in itertools.pairwise(requests)
    ]


def find_free_port():
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        return probe_socket.getsockname()[1]
