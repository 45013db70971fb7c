"""Build a sample site from its articles (NAME.toml) and its template (NAME.html)."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader

SITE_NAMES = ("courier", "groundwork", "bote", "qinglan")
_SITES_DIRECTORY = Path(__file__).parent / "sites"
_TEMPLATES = Environment(loader=FileSystemLoader(_SITES_DIRECTORY), autoescape=True)


class DemoResource(NamedTuple):
    content_type: str
    body: bytes


def load_site(name: str) -> dict[str, Any]:
    """Return the settings of the site `name`, with its articles sorted newest first."""
    site = _read_toml(name)
    if site.get("agency_story"):
        site["articles"].append(_read_toml("agency"))
    for article in site["articles"]:
        article["path"] = site["article_path"].format(**article)
        article["paragraphs"] = article["text"].splitlines()
    site["articles"].sort(key=lambda article: article["published"], reverse=True)
    return site


def build_site(name: str, origin: str) -> dict[str, DemoResource]:
    """Return the resources that the site `name` serves at `origin`, by path."""
    site = load_site(name)
    # Articles without tags are archived: no page links to them.
    linked_articles = [article for article in site["articles"] if article["tags"]]
    tags = sorted({tag for article in linked_articles for tag in article["tags"]})
    resources: dict[str, DemoResource] = {}

    def add_resource(path: str, template: str, content_type: str, encoding: str = "utf-8", **values: Any) -> None:
        text = _TEMPLATES.get_template(template).render(site=site, origin=origin, path=path, tags=tags, **values)
        resources[path] = DemoResource(content_type, text.encode(encoding))

    def add_page(path: str, **values: Any) -> None:
        add_resource(path, f"{name}.html", "text/html", site["encoding"], **values)

    add_page("/", title=site["name"], articles=linked_articles)
    for tag in tags:
        add_page(
            f"/tag/{tag}/",
            title=tag.title(),
            articles=[article for article in linked_articles if tag in article["tags"]],
        )
    for article in site["articles"]:
        other_articles = [other for other in linked_articles if other is not article]
        add_page(article["path"], title=article["title"], article=article, articles=other_articles)
    add_resource("/robots.txt", "robots.txt", "text/plain")
    if "feed" in site:
        add_resource(site["feed"], "feed.xml", "application/rss+xml", articles=linked_articles)
    if "sitemap" in site:
        add_resource(site["sitemap"], "sitemap.xml", "application/xml", articles=site["articles"])
    return resources


def _read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((_SITES_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))
