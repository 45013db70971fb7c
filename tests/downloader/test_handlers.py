"""Servers that close each connection after one response, and accept only one order of query parameters."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.crawl_helpers import run_crawl
from tests.mockserver import make_article, make_listing, run_query

ARTICLES = {f"/read?story={number}&lang=en": make_article(f"Story {number}") for number in range(4)}


@pytest.mark.parametrize(("version", "headers"), [("HTTP/1.0", {}), ("HTTP/1.1", {"Connection": "Close"})])
def test_handler_does_not_reuse_non_persistent_connection(tmp_path, version, headers):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = version

        def do_GET(self):
            body = {"/": make_listing(*ARTICLES), **ARTICLES}.get(self.path, "").encode()
            self.send_response_only(200 if body else 404)
            for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            # Block until the client closes the connection. A second request on it gets no response.
            extra_request_bytes.append(self.rfile.read(1))

    extra_request_bytes = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        run_crawl(tmp_path, origin)
        server.shutdown()
    assert not any(extra_request_bytes)
    assert {url.removeprefix(origin) for (url,) in run_query(tmp_path, "select url from bylines")} == set(ARTICLES)
