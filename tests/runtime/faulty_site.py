"""A small news site that can be switched between normal operation and the faults of real sites."""

import zlib
from dataclasses import replace

from tests.mockserver import MockResponse, make_article, make_listing, make_paragraphs, make_redirect, make_sitemap

ORIGIN = "http://a.example"
OTHER_ORIGIN = "http://b.example"
AUTHORS = ("Ada Moss", "Ben Okoro", "Clara Lindqvist", "Dev Patel")
POLISH_PARAGRAPH = (
    "Rada miejska w Łodzi zatwierdziła wczoraj budżet, który przewiduje środki na przebudowę mostów i żłobków, "
    "choć część radnych głosowała przeciw, uważając, że pieniędzy może zabraknąć już jesienią."
)
SALE_PARAGRAPHS = [
    "This domain is for sale. Buy it today through our secure escrow service, and have it transferred within a day.",
    "A premium name builds trust with your customers, improves your ranking and is remembered long after a visit.",
    "Our brokers speak twelve languages, and offer monthly instalments without interest for up to five full years.",
    "Thousands of companies have found their name with us. Make an offer now, before somebody else buys this one.",
    "The owner of this page has no relationship with the advertisers, and does not endorse any trade mark shown.",
    "Prices exclude value added tax. We accept cards and bank transfers, and refund you if the transfer should fail.",
]


def make_notice(title, paragraphs, head=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f'<html lang="en"><head><title>{title}</title>{head}</head><body><h1>{title}</h1>{body}</body></html>'


MAINTENANCE_PAGE = make_notice("Back soon", ["We are improving our site, and will be with you again in a few hours."])


def make_parked_page(path, head=""):
    return make_notice("a.example is for sale", [*SALE_PARAGRAPHS, f'Inquire <a href="/buy">about {path}</a>.'], head)


def is_article_path(path):
    return path.startswith("/news/")


def redirect_articles(location, status):
    return lambda site, path: make_redirect(location, status) if is_article_path(path) and path != location else None


def redirect_all(location, status):
    return lambda site, path: make_redirect(location, status) if path not in (location, "/robots.txt") else None


def change_articles(change):
    return lambda site, path: change(site.get_article(path)) if path in site.revisions else None


def empty_lists(site, path):
    empty_feed = MockResponse('<rss version="2.0"><channel></channel></rss>', content_type="application/rss+xml")
    return {"/sitemap.xml": make_sitemap({}), "/feed.xml": empty_feed}.get(path)


FIRST_PATH = "/news/a-story-from-town-0"
# Each fault maps the site and a path to a response, or to None for the normal one.
FAULTS = {
    "301 to home page": redirect_articles("/", 301),
    "301 to maintenance page": redirect_articles("/maintenance.html", 301),
    "301 to one article": redirect_articles(FIRST_PATH, 301),
    "301 to other site": redirect_articles(OTHER_ORIGIN + "/", 301),
    "all 301 to maintenance page": redirect_all("/maintenance.html", 301),
    "all 302 to maintenance page": redirect_all("/maintenance.html", 302),
    "all 302 to other site": redirect_all(OTHER_ORIGIN + "/", 302),
    "all 403": lambda site, path: MockResponse(status=403),
    "all 404": lambda site, path: MockResponse(status=404),
    "all 410": lambda site, path: MockResponse(status=410),
    "all 503": lambda site, path: MockResponse(status=503),
    "plain text": lambda site, path: MockResponse("Database error", content_type="text/plain"),
    "empty body": lambda site, path: MockResponse(),
    "parked": lambda site, path: make_parked_page(path),
    "parked with author": lambda site, path: make_parked_page(path, '<meta name="author" content="Sam Broker">'),
    "soft 404": lambda site, path: make_notice("Sorry", [f"We could not find {path}."]) if path != "/" else None,
    "home page everywhere": lambda site, path: site.get_normal_response("/"),
    "one article everywhere": lambda site, path: site.get_article(FIRST_PATH),
    "robots.txt disallows all": lambda site, path: "User-agent: *\nDisallow: /" if path == "/robots.txt" else None,
    "empty lists": empty_lists,
    "wrong charset": change_articles(lambda response: replace(response, content_type="text/html; charset=koi8-r")),
    "truncated": change_articles(
        lambda response: replace(response, body=response.body[: len(response.body) * 6 // 10])
    ),
}


class FaultySite:
    """`revisions` maps each article's path to its number of edits. `routes` overrides single paths."""

    def __init__(self, article_count=3):
        self.revisions, self.routes, self.fault = {}, {}, None
        for _ in range(article_count):
            self.publish_article()

    def publish_article(self):
        self.revisions[f"/news/a-story-from-town-{len(self.revisions)}"] = 0

    def get_article(self, path):
        index = int(path.rpartition("-")[2])
        updates = [f"Update {number}: {make_paragraphs(number)[0]}" for number in range(self.revisions[path])]
        html = make_article(
            f"Story {index} from the town",
            AUTHORS[index % len(AUTHORS)],
            published=f"2026-03-{index + 1:02}T09:00:00+00:00",
            text=[POLISH_PARAGRAPH, *make_paragraphs(path), *updates],
        )
        body = html.replace('<meta charset="utf-8">', "").encode("iso-8859-2")
        return MockResponse(body, content_type="text/html; charset=iso-8859-2")

    def get_normal_response(self, path):
        if path in self.revisions:
            return self.get_article(path)
        items = "".join(f"<item><link>{ORIGIN}{path}</link></item>" for path in self.revisions)
        return {
            "/": make_listing(
                *self.revisions, head='<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
            ),
            "/feed.xml": MockResponse(f"<rss><channel>{items}</channel></rss>", content_type="application/rss+xml"),
            "/sitemap.xml": make_sitemap({ORIGIN + path: None for path in self.revisions}),
            "/maintenance.html": MAINTENANCE_PAGE,
        }.get(path)

    def serve(self, url, headers):
        if url.startswith(OTHER_ORIGIN):
            other_routes = {"/": make_listing(FIRST_PATH, title="Other site"), FIRST_PATH: make_article("Elsewhere")}
            return other_routes.get(url.removeprefix(OTHER_ORIGIN))
        path = url.removeprefix(ORIGIN)
        response = self.routes.get(path) or (self.fault and FAULTS[self.fault](self, path))
        response = response or self.get_normal_response(path) or MockResponse(status=404)
        response = response if isinstance(response, MockResponse) else MockResponse(response)
        if response.status != 200:
            return response
        etag = f'"{zlib.crc32(repr(response).encode())}"'
        return (
            MockResponse(status=304)
            if headers.get("If-None-Match") == etag
            else replace(response, headers={"ETag": etag})
        )
