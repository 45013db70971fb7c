"""Helpers to run `byline serve` and open it in Chromium."""

import os
import re
import shutil
import signal
from contextlib import contextmanager
from importlib.util import find_spec

import psutil
import pytest

from tests.mockserver import (
    start_byline,
    wait_for_process,
)

TIMEOUT_MS = 60_000
CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


@contextmanager
def launch_browser():
    """Yield a Chromium browser. If none is installed, skip the test, or fail it in CI."""
    if not (find_spec("playwright") and shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Playwright, and Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS.split())


def expect(target):
    from playwright import sync_api

    return sync_api.expect(target)


@contextmanager
def open_console_tab(browser, directory):
    """Serve `directory/byline.db` and yield a browser tab. Fail on script errors and requests to other origins."""
    server = start_byline(directory, "serve", "--port", 0, "-s", "DOWNLOAD_DELAY=0")
    try:
        base_url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
        with browser.new_context(base_url=base_url) as context:
            context.set_default_timeout(TIMEOUT_MS)
            tab, errors = context.new_page(), []
            tab.on("pageerror", lambda error: errors.append(error))
            tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
            tab.on("request", lambda request: request.url.startswith(f"{base_url}/") or errors.append(request.url))
            yield tab
            assert not errors
        children = psutil.Process(server.pid).children()
    finally:
        server.send_signal(signal.SIGINT)
        result = wait_for_process(server)
    assert "Traceback" not in result.stderr
    assert not any(child.is_running() for child in children)
