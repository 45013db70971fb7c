import json
import os
import shutil
from importlib.util import find_spec
from itertools import pairwise
from types import SimpleNamespace

import pytest

from tests.crawl_helpers import get_stored_pages, run_crawl
from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockResponse,
    MockSite,
    make_article,
    make_paragraphs,
    make_redirect,
    run_query,
    start_byline,
    wait_for_process,
    wait_until,
)

APP_SHELL_HTML = """<!doctype html><html lang="en"><head><meta charset="iso-8859-1"><title>App</title>
<link rel="stylesheet" href="/app.css"></head><body><div id="root"></div><img src="/picture.png">
<script src="/app.js"></script></body></html>"""
SCRIPT = """
const inside = "INSIDE";
if (location.pathname == "/old") location.replace("/bridge");
for (const url of [inside + "/fetch", "/hop", "/private/data", "/logout", "OTHER/widget"]) fetch(url).catch(() => {});
new WebSocket(inside.replace("http", "ws") + "/socket");
navigator.sendBeacon(inside + "/beacon");
window.open(inside + "/popup");
new Worker(URL.createObjectURL(new Blob([`fetch("${inside}/worker").catch(() => {})`])));
document.body.insertAdjacentHTML("beforeend", `<iframe src="${inside}/frame"></iframe>`);
fetch("/api" + location.pathname).then(answer => answer.json()).then(html => setTimeout(() => {
    document.getElementById("root").innerHTML = html;
}, 100));
"""
TEXT = ["Zoë opened the bridge in Łódź.", *make_paragraphs("bridge")]


@pytest.fixture(scope="module")
def browser():
    if not (find_spec("scrapy_playwright") and shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium and the extra 'browser'")


@pytest.fixture(scope="module")
def rendered_crawl(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("render")
    with MockSite(address="127.0.0.2") as private_site, MockSite() as other_site, MockSite() as site:
        shell = MockResponse(APP_SHELL_HTML, headers={"ETag": '"shell"', "Set-Cookie": "visit=1"})
        script = SCRIPT.replace("INSIDE", private_site.get_url("")).replace("OTHER", other_site.get_url(""))
        article_html = "<article><h1>The bridge opens</h1>" + "".join(f"<p>{line}</p>" for line in TEXT) + "</article>"
        home_page_html = f'<a href="/old">The bridge opens</a><p>{TEXT[1]}</p>'
        site.routes |= {
            **dict.fromkeys(["/", "/old", "/bridge"], shell),
            "/robots.txt": "User-agent: *\nDisallow: /private/",
            "/app.js": MockResponse(script, content_type="text/javascript"),
            "/api/": MockResponse(json.dumps(home_page_html), content_type="application/json"),
            "/api/bridge": MockResponse(json.dumps(article_html), content_type="application/json"),
            "/hop": make_redirect(private_site.get_url("/hop"), 302),
        }
        result = run_crawl(directory, site.get_url(), toml=f'[sites."{site.host}"]\nrender = true\ndelay = 0.1')
    assert result.returncode == 0 and "WARNING" not in result.stderr, result.stderr
    return SimpleNamespace(directory=directory, site=site, private_site=private_site, other_site=other_site)


def test_render_extracts_script_generated_links_and_text(rendered_crawl):
    pages = get_stored_pages(rendered_crawl.directory, rendered_crawl.site)
    assert set(pages) == {"/", "/bridge"}
    assert all(line in pages["/bridge"] for line in TEXT)


def test_render_blocks_private_addresses(rendered_crawl):
    assert "/hop" in rendered_crawl.site.get_paths()
    assert not rendered_crawl.private_site.requests


def test_subrequests_obey_robots_and_skip_unneeded_resources(rendered_crawl):
    paths = rendered_crawl.site.get_paths()
    assert not {"/private/data", "/logout", "/picture.png", "/app.css"} & set(paths)
    assert paths.count("/app.js") == paths.count("/bridge") == 1
    assert all("byline" in request.headers["user-agent"] for request in rendered_crawl.site.requests)


def test_subrequests_respect_host_delay(rendered_crawl):
    hits = rendered_crawl.site.requests
    assert min(later.started_at - earlier.ended_at for earlier, later in pairwise(hits)) >= 0.1


def test_subrequests_send_cookies_only_to_same_site(rendered_crawl):
    assert (
        next(request for request in rendered_crawl.site.requests if request.path == "/api/").headers["cookie"]
        == "visit=1"
    )
    assert "/widget" in rendered_crawl.other_site.get_paths()
    assert not [request for request in rendered_crawl.other_site.requests if "cookie" in request.headers]


def test_render_discards_source_etag(rendered_crawl):
    assert run_query(rendered_crawl.directory, "select etag from frontier where etag is not null") == []


def test_infinite_script_does_not_block_shutdown(browser, tmp_path):
    infinite_loop_html = '<body><script>fetch("/api").then(() => { while (true); })</script>'
    with MockSite({"/": infinite_loop_html, "/api": "{}"}) as site:
        (tmp_path / "byline.toml").write_text(f'[sites."{site.host}"]\nrender = true')
        process = start_byline(tmp_path, "crawl", site.get_url(), *NO_DELAY_SETTINGS)
        wait_until(lambda: "/api" in site.get_paths())
        process.terminate()
        # Without the shutdown check, the page would time out only after a minute.
        result = wait_for_process(process, timeout=45)
    assert result.returncode == 130 and "Traceback" not in result.stderr
    assert run_query(tmp_path, "select state from frontier") == [("waiting",)]


def test_missing_browser_is_reported_and_other_sites_continue(tmp_path):
    with MockSite({"/": APP_SHELL_HTML}) as site, MockSite({"/": make_article("Plain")}) as plain:
        toml = f'[sites."{site.host}"]\nrender = true'
        result = run_crawl(tmp_path, site.get_url(), plain.get_url(), toml=toml, env={"PATH": str(tmp_path)})
    assert "render = true needs" in result.stderr
    assert run_query(tmp_path, "select title from pages") == [("Plain",)]
