"""End-to-end tests of `byline serve` in Chromium."""

import json

import pytest

from tests.console.browser import expect, launch_browser, open_console_tab
from tests.mockserver import (
    MockResponse,
    MockSite,
    make_article,
    make_listing,
    make_paragraphs,
    wait_until,
)
from tests.store.factories import extract_and_save, save_fake_page


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


def test_search_works_by_keyboard_and_views_fit_narrow_viewport(browser, sqlite_database, tmp_path):
    with MockSite() as site:
        figure_html = (
            f'<figure><img src="{site.get_url("/ferry.jpg")}" width="800"><figcaption>The ferry</figcaption></figure>'
        )
        body = make_article(
            "The zeppelin returns", text=["A zeppelin landed at noon.", *make_paragraphs("air")], footer=figure_html
        )
        extract_and_save(sqlite_database, site.get_url("/" + "long" * 40), body.encode())
        save_fake_page(sqlite_database, title="Zeppelin rides sold out", author_names=["Li Wei"])
        with open_console_tab(browser, tmp_path) as tab:
            tab.goto("/pages")
            tab.keyboard.press("/")
            tab.keyboard.type("zeppelin\n")
            expect(tab.locator("mark")).to_have_text("zeppelin")
            expect(tab.get_by_role("status")).to_contain_text("2 pages")
            tab.get_by_text("Filters").click()
            tab.get_by_label("Author").fill("moss")
            expect(tab.locator("#author-suggestions option")).to_have_text("Ada Moss")
            tab.get_by_role("button", name="Apply").click()
            expect(tab.locator(".page-list h2")).to_have_text("The zeppelin returns")
            with tab.expect_download() as download:
                tab.get_by_role("link", name="JSON lines").click()
            assert json.loads(download.value.path().read_text())["title"] == "The zeppelin returns"
            tab.get_by_role("link", name="The zeppelin returns").click()
            expect(tab.locator(".prose")).to_contain_text("landed at noon")
            tab.goto("/pages?q=zeppelin")
            tab.get_by_role("searchbox").fill("rides")
            tab.keyboard.press("Enter")
            expect(tab.get_by_role("status")).to_contain_text("1 page,")
            tab.go_back()
            expect(tab.get_by_role("searchbox")).to_have_value("zeppelin")
            tab.set_viewport_size({"width": 340, "height": 700})
            for path in ("/", "/pages?site=example.org", "/pages/1", "/authors", "/authors/1", "/review/1", "/docs"):
                tab.goto(path)
                for font_size in ("100%", "200%"):
                    tab.evaluate("size => { document.documentElement.style.fontSize = size }", font_size)
                    assert tab.evaluate("document.documentElement.scrollWidth") == 340, (path, font_size)
        assert not site.requests


def test_overview_starts_monitors_and_stops_crawl(browser, tmp_path):
    routes = {
        "/": make_listing("/one", "/two"),
        "/one": make_article("One"),
        "/two": MockResponse("x" * 600, byte_interval_seconds=0.1),
    }
    with MockSite(routes) as site, open_console_tab(browser, tmp_path) as tab:
        tab.goto("/")
        tab.get_by_label("Seeds").fill(site.get_url("/"))
        tab.get_by_role("button", name="Start crawl").click()
        expect(tab.locator("#crawl")).to_contain_text("Crawl running")
        tab.get_by_label("Seeds").fill("half typed")
        expect(tab.locator(".totals")).to_contain_text("1 Authors")
        expect(tab.get_by_label("Seeds")).to_have_value("half typed")
        tab.get_by_role("button", name="Stop").click()
        expect(tab.locator("#crawl")).to_contain_text("Stored 2 pages")
        expect(tab.locator("#crawl")).to_contain_text("Crawl stopped")
        # This crawl is still running when the console stops, and must exit with it.
        tab.get_by_role("button", name="Resume").click()
        wait_until(lambda: site.get_paths().count("/two") == 2)
