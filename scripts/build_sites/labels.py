"""Converts the output of a site generator to a labelled directory."""

import json
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from _byline.extract.evaluation.dataset import LABELS_FILE
from scripts.build_sites.source import Post, Site

# Pages that a theme adds and that are neither posts nor listings.
_OTHER_PAGE_NAMES = frozenset(("404", "search", "about", "links", "friends", "drafts"))


def write_labeled_directory(site: Site, source: str, html_directory: Path, output_directory: Path) -> int:
    """Copy the posts and listings of `site` from `html_directory` to `output_directory`. Return the post count.

    `source` is "generator/theme". Each label is checked against the page, and a page that fails is omitted.
    """
    (output_directory / "html").mkdir(parents=True, exist_ok=True)
    rows = []
    for index, path in enumerate(sorted(html_directory.rglob("*.html"))):
        url_path = path.relative_to(html_directory).as_posix().removesuffix("index.html")
        if labels := _label_page(site, url_path, unescape(path.read_text(encoding="utf-8"))):
            file = f"html/{index}.html"
            path.copy(output_directory / file)
            row = {"file": file, "url": f"{site.url}/{quote(url_path)}", "site": urlsplit(site.url).netloc}
            rows.append(row | {"source": source, "lang": site.language} | labels)
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (output_directory / LABELS_FILE).write_text("".join(lines), encoding="utf-8")
    return sum(row["kind"] == "article" for row in rows)


def _label_page(site: Site, url_path: str, html: str) -> dict[str, Any] | None:
    name = Path(url_path).stem
    if post := next((post for post in site.posts if post.slug == name), None):
        return _label_post(post, html)
    if name not in _OTHER_PAGE_NAMES and any(post.slug in html for post in site.posts):
        return {"kind": "listing", "authors": []}
    return None


def _label_post(post: Post, html: str) -> dict[str, Any] | None:
    if post.title not in html or post.text[:15] not in html:
        return None
    labels = {"kind": "article", "title": post.title, "published": f"{post.published:%Y-%m-%d}", "text": post.text}
    # Some themes show only the site's owner, so the author of a guest's post is not on the page.
    return labels | ({"authors": [post.author]} if post.author in html else {})
