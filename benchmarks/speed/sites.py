"""Serves real pages as eight news sites on loopback, with nginx to keep the server's CPU cost negligible."""

import re
import shutil
import socket
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from _byline.extract.evaluation.dataset import LabeledExample
from benchmarks.speed.harness import run_query

HOSTS = [f"127.0.0.{index}" for index in range(1, 9)]

_LINK = re.compile(rb"""(<a(?:\s[^<>]{0,4000}?)?\shref\s*=\s*)("[^"]*"|'[^']*'|[^\s>]*)""", re.IGNORECASE)
# A host's pages come from a hundred real sites, and would name a hundred feeds that are not there.
_BASES_AND_FEEDS = re.compile(rb"<base\s[^<>]*>|<link\s(?=[^<>]*(?:rss|atom|feed)\+)[^<>]*>", re.IGNORECASE)
_ABSOLUTE_OR_FRAGMENT = re.compile(rb"[\"']?(?:[a-z]+:|//|#)", re.IGNORECASE)
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr error;
events {{ worker_connections 1024; }}
http {{
    access_log off; sendfile on; default_type text/html;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ {listen} root $server_addr; log_not_found off; }}
}}
"""


def get_article_path(index: int) -> str:
    return f"/news/the-story-of-the-day-{100000 + index}.html"


def render_home_page(page_count: int) -> str:
    links = "".join(
        f'<li><a href="{get_article_path(n)}">The story of day number {n}</a></li>' for n in range(page_count)
    )
    return f"<!doctype html><html><head><title>News</title></head><body><ul>{links}</ul></body></html>"


def check_stored_count(directory: Path, expected_count: int) -> None:
    """Exit unless `expected_count` articles are stored, since a crawl that drops pages appears faster."""
    urls = run_query(directory, "select url from pages where url like '%/news/the-story-%'")
    # A few pages link to themselves with a query, which nginx ignores.
    stored_count = len({url.partition("?")[0] for (url,) in urls})
    if stored_count < expected_count:
        sys.exit(f"The crawl in {directory.name} stored {stored_count} of {expected_count} pages.")


@contextmanager
def serve_sites(examples: list[LabeledExample]) -> Iterator[Path]:
    """Serve `examples` for the duration of the context, and yield the path of a seeds file."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or sys.exit("This benchmark needs nginx.")
    with socket.socket() as probe:
        probe.bind((HOSTS[0], 0))
        port = probe.getsockname()[1]
    with TemporaryDirectory() as name:
        root = Path(name)
        for position, host in enumerate(HOSTS):
            _write_site(root / host, examples[position :: len(HOSTS)])
        (root / "seeds.txt").write_text("".join(f"http://{host}:{port}/\n" for host in HOSTS))
        (root / "nginx.conf").write_text(_NGINX.format(listen=" ".join(f"listen {host}:{port};" for host in HOSTS)))
        with subprocess.Popen([nginx, "-p", root, "-c", "nginx.conf", "-e", "stderr"], cwd=root) as server:
            try:
                while server.poll() is None:
                    with suppress(ConnectionRefusedError), socket.create_connection((HOSTS[-1], port)):
                        break
                    time.sleep(0.05)
                yield root / "seeds.txt"
            finally:
                server.terminate()


def _write_site(directory: Path, examples: list[LabeledExample]) -> None:
    (directory / "news").mkdir(parents=True)
    (directory / "index.html").write_text(render_home_page(len(examples)))
    (directory / "robots.txt").write_text("User-agent: *\nDisallow: /private/\n")
    for index, example in enumerate(examples):
        (directory / get_article_path(index).lstrip("/")).write_bytes(_rewrite_links(example, len(examples)))


def _rewrite_links(example: LabeledExample, page_count: int) -> bytes:
    """Return the HTML of `example` with each same-site link pointing to one of the served articles.

    As on a real site, a crawler then has to resolve and look up every link, and has seen most of them before.
    """

    def rewrite_link(link: re.Match[bytes]) -> bytes:
        if _ABSOLUTE_OR_FRAGMENT.match(link[2]) and example.site.encode() not in link[2]:
            return link[0]
        return link[1] + f'"{get_article_path(zlib.crc32(link[2]) % page_count)}"'.encode()

    return _LINK.sub(rewrite_link, _BASES_AND_FEEDS.sub(b"", example.read_html()))
