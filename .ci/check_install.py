"""Tests an installed wheel from an empty directory. Run it with the Python of the wheel's environment."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import byline
from _byline.crawler.demo import serve_demo_sites

BYLINE_COMMAND = Path(sys.executable).with_name("byline")
SCRAPY_COMMAND = Path(sys.executable).with_name("scrapy")
EXPECTED_AUTHOR = "Mara Quillfeather"
_USER_SETTINGS = """
import scrapy

ITEM_PIPELINES = {{"byline.ExtractionPipeline": 300}}
SPIDER_MODULES = [__name__]
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = COOKIES_ENABLED = False


class UserSpider(scrapy.Spider):
    name = "user"
    start_urls = ["{url}"]

    def parse(self, response):
        yield {{"url": response.url}}
"""
_PROCESS_POOL_SCRIPT = """
import sys
from concurrent.futures import ProcessPoolExecutor

import crawler
import extract


def fetch_page(url):
    import byline

    return byline.fetch(url)


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        page = pool.submit(fetch_page, sys.argv[1]).result()
    assert crawler.OWNER == extract.OWNER == "user"
    print(page.authors[0].name)
"""


def run_command(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """Run `command` with the environment `variables` added, and return its standard output."""
    result = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, f"{' '.join(map(str, command))} failed:\n{result.stderr}"
    return result.stdout


def fetch_console_page(path: str) -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([BYLINE_COMMAND, "serve", "--port", str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}").read().decode()
        finally:
            server.terminate()


def check_user_modules(url: str) -> None:
    """Check the command and a process pool beside a user's own `extract.py` and `crawler.py`."""
    directory = Path("scripts")
    directory.mkdir()
    for name in ("extract.py", "crawler.py"):
        (directory / name).write_text("OWNER = 'user'")
    (directory / "main.py").write_text(_PROCESS_POOL_SCRIPT)
    assert EXPECTED_AUTHOR in run_command(sys.executable, "main.py", url, cwd=directory)
    assert "Usage" in run_command(BYLINE_COMMAND, "--help", cwd=directory, PYTHONPATH=".")
    assert EXPECTED_AUTHOR in run_command(BYLINE_COMMAND, "extract", url, cwd=directory, PYTHONPATH=".")


def check_project_named_crawler(url: str) -> None:
    """Check `byline.ExtractionPipeline` in a user's Scrapy project whose package is named `crawler`."""
    directory = Path("project")
    (directory / "crawler").mkdir(parents=True)
    (directory / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings")
    (directory / "crawler/__init__.py").touch()
    (directory / "crawler/settings.py").write_text(_USER_SETTINGS.format(url=url))
    run_command(SCRAPY_COMMAND, "crawl", "user", "-O", "items.json", "-L", "WARNING", cwd=directory)
    assert EXPECTED_AUTHOR in (directory / "items.json").read_text()


def main() -> None:
    assert Path(byline.__file__).is_relative_to(sys.prefix), f"{byline.__file__} is not in {sys.prefix}"
    assert not find_spec("crawler") and not find_spec("extract"), "the wheel installs `crawler` or `extract`"
    os.environ.pop("BYLINE_DB", None)
    assert byline.__version__ in run_command(BYLINE_COMMAND, "--version")
    assert EXPECTED_AUTHOR in run_command(BYLINE_COMMAND, "demo")
    assert "excavator" in run_command(BYLINE_COMMAND, "demo", "--topic")
    assert run_command(SCRAPY_COMMAND, "list", SCRAPY_SETTINGS_MODULE="byline.settings").split() == ["news", "topic"]
    with serve_demo_sites() as seeds:
        run_command(BYLINE_COMMAND, "crawl", seeds[0], "-s", "DOWNLOAD_DELAY=0")
        article_url = f"{seeds[0]}2026/10/19/night-ferry-to-return/"
        assert byline.fetch(article_url).authors[0].name == EXPECTED_AUTHOR
        check_user_modules(article_url)
        check_project_named_crawler(article_url)
    assert EXPECTED_AUTHOR in run_command(BYLINE_COMMAND, "authors")
    assert EXPECTED_AUTHOR in fetch_console_page("/authors")
    print(f"demo, crawl, fetch, the pipeline, authors and serve work on Python {sys.version.split()[0]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as working_directory, contextlib.chdir(working_directory):
        main()
