"""Serve each sample site on its own loopback port."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from _byline.crawler.demo.pages import SITE_NAMES, build_site

# Interval between checks for shutdown. The default would add 0.5 s per site.
_POLL_INTERVAL_SECONDS = 0.02


@contextmanager
def serve_demo_sites() -> Iterator[list[str]]:
    """Serve all sample sites for the duration of the context, and yield their home page URLs."""
    with ExitStack() as stack:
        servers = [stack.enter_context(_DemoSiteServer(name)) for name in SITE_NAMES]
        for server in servers:
            Thread(target=server.serve_forever, args=(_POLL_INTERVAL_SECONDS,), daemon=True).start()
            stack.callback(server.shutdown)
        yield [f"{server.origin}/" for server in servers]


class _DemoSiteServer(ThreadingHTTPServer):
    # A crawl opens more concurrent connections than the default backlog of 5; each excess one would wait 1 s.
    request_queue_size = 64

    def __init__(self, name: str) -> None:
        super().__init__(("127.0.0.1", 0), _DemoRequestHandler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.resources = build_site(name, self.origin)


class _DemoRequestHandler(BaseHTTPRequestHandler):
    server: _DemoSiteServer

    def do_GET(self) -> None:
        resource = self.server.resources.get(unquote(urlsplit(self.path).path))
        if resource is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", resource.content_type)
        self.send_header("Content-Length", str(len(resource.body)))
        self.end_headers()
        self.wfile.write(resource.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Suppress request logging, because the crawl reports its own progress."""
