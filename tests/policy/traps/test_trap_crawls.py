"""Crawls with default limits of sites that have up to 60 articles and every kind of trap."""

import gzip
import itertools
import re
import secrets
from collections import Counter
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.crawl_helpers import run_crawl
from tests.mockserver import MockResponse, MockSite, make_article, make_listing, make_redirect, run_byline, run_query

GZIP_BOMB = gzip.compress(b"<html><p>" + b" " * 30_000_000)
FACETS = {"sort": "abc", "color": "abcd", "size": "abcd", "brand": "abcde"}


def make_trap_handler(make_article_link):
    def make_article_links(first, last):
        return [make_article_link(number) for number in range(first, last)]

    def handle_request(request):
        path, parameters = urlsplit(request.path).path, dict(parse_qsl(urlsplit(request.path).query))
        if path == "/":
            traps = ["/calendar/2027/01", "/events?month=0", "/docs/", "/shop", "/loop/a", "/ever/0", "/older/1"]
            files = ["/bomb", "/drip", "/report.pdf", "/download", "file:///etc/passwd", "javascript:void(0)"]
            return make_listing(*make_article_links(0, 20), "/page/2", *traps, *files)
        if match := re.search(r"/story-(\d+)$", path):
            number = int(match[1])
            return make_article(
                f"Story {number}", links=[make_article_link((number + 1) % 20), f"{path}?sort=new", "/docs/"]
            )
        if match := re.fullmatch(r"/page/(\d+)", path):
            number = int(match[1])
            return make_listing(*make_article_links(20 * number - 20, min(20 * number, 60)), f"/page/{number + 1}")
        if match := re.fullmatch(r"/calendar/(\d+)/(\d+)(/\d+)?", path):
            month = int(match[1]) * 12 + int(match[2]) - 1
            adjacent_months = [f"/calendar/{other // 12}/{other % 12 + 1:02}" for other in (month - 1, month + 1)]
            days = [] if match[3] else [f"{path}/{day:02}" for day in range(1, 29)]
            return make_listing(*adjacent_months, *days, title=f"Events in {path}")
        if path == "/events":
            month = int(parameters["month"])
            notice = f"There are no events in month {month}. Please choose another month, or write to the editors. " * 5
            return make_article(f"Events {month}", text=[notice], links=[f"?month={month + step}" for step in (-1, 1)])
        if path.startswith("/docs/"):
            return make_listing("docs/", "more/", "help/")
        if path == "/shop":
            choices = ({**parameters, name: value} for name, values in FACETS.items() for value in values)
            return make_listing(*(f"/shop?{urlencode(choice)}" for choice in choices), *make_article_links(0, 3))
        if match := re.fullmatch(r"/(ever|older)/(\d+)", path):
            next_path = f"/{match[1]}/{int(match[2]) + 1}"
            return make_redirect(next_path, 302) if match[1] == "ever" else make_listing(next_path)
        return {
            "/loop/a": make_redirect("/loop/b", 302),
            "/loop/b": make_redirect("/loop/a", 302),
            "/bomb": MockResponse(GZIP_BOMB, headers={"Content-Encoding": "gzip"}),
            "/drip": MockResponse("<html>" + " " * 500, byte_interval_seconds=0.5),
            "/download": MockResponse(b"%PDF-1.7", content_type="application/octet-stream"),
        }.get(path)

    return handle_request


def make_token_handler(template):
    """Return a request handler that puts a new token in every article link, according to `template`."""

    def make_link(number):
        return template.format(number=number, token=secrets.token_hex(16))

    def handle_request(request):
        if match := re.search(r"story-(\d+)", request.path):
            return make_article(
                f"Story {match[1]}", links=[make_link((int(match[1]) + step) % 20) for step in (1, 2, 7)]
            )
        return make_listing(*map(make_link, range(20))) if request.path == "/" else None

    return handle_request


def count_titles(directory, site):
    rows = run_query(directory, "select title from pages where url like ? and title like 'Story %'", site.get_url("/%"))
    return Counter(title for (title,) in rows)


def test_crawl_terminates_and_stores_each_article_once(tmp_path):
    sessions = itertools.cycle(["PHPSESSID", "sid", "session"])
    with (
        MockSite(
            fallback=make_trap_handler(lambda n: f"/news/story-{n}?{next(sessions)}={secrets.token_hex(16)}")
        ) as site,
        MockSite(fallback=make_token_handler("/story-{number}?visitor={token}")) as in_query,
        MockSite(fallback=make_token_handler("/{token}/story-{number}")) as in_path,
    ):
        result = run_crawl(
            tmp_path, site.get_url(), in_query.get_url(), in_path.get_url(), options=("-s", "DOWNLOAD_TIMEOUT=4")
        )
    assert result.returncode == 0
    assert count_titles(tmp_path, site) == Counter(f"Story {number}" for number in range(60))
    assert len(site.requests) < 200
    assert "/report.pdf" not in site.get_paths()
    for other in (in_query, in_path):
        assert count_titles(tmp_path, other) == Counter(f"Story {number}" for number in range(20))
        assert len(other.requests) < 100
    status = run_byline(tmp_path, "status").stdout
    assert all(kind in status for kind in ("calendar", "repeating path", "sort and filter", "no new content"))
