"""The version history of pages, without corrections."""

import difflib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, bindparam, delete, insert, select, update

from _byline.crawler.store.pages.lookup import find_page
from _byline.crawler.store.tables.pages import page_versions, pages
from _byline.extract.page import Page

VERSIONED_FIELDS = ("title", "authors", "published", "modified", "text_source", "text")

_INSERT_VERSION = insert(page_versions)
_UPDATE_VERSION = update(page_versions).where(page_versions.c.id == bindparam("version_id"))
_SELECT_BY_URL = select(page_versions).where(page_versions.c.url == bindparam("url"))
_SELECT_ALL = _SELECT_BY_URL.order_by(page_versions.c.fetched_at, page_versions.c.id)
_SELECT_CURRENT = _SELECT_BY_URL.order_by(page_versions.c.fetched_at.desc(), page_versions.c.id.desc()).limit(1)


class PageVersion(NamedTuple):
    """One version of a page. `number` starts at 1, and `fetched_at` is when the version was first seen."""

    number: int
    fetched_at: datetime
    title: str | None
    authors: tuple[str, ...]
    published: str | None
    modified: str | None
    text: str


def add_version(connection: Connection, url: str, page: Page, fetched_at: datetime) -> None:
    connection.execute(_INSERT_VERSION, {"url": url, "fetched_at": fetched_at} | _to_columns(page))


def replace_version(connection: Connection, version: RowMapping, page: Page) -> None:
    """Overwrite `version` with `page`, another extraction of the same content."""
    if changed := {name: value for name, value in _to_columns(page).items() if value != version[name]}:
        connection.execute(_UPDATE_VERSION, {"version_id": version["id"]} | changed)


def delete_version(connection: Connection, version: RowMapping) -> None:
    connection.execute(delete(page_versions).where(page_versions.c.id == version["id"]))


def backdate_version(connection: Connection, version: RowMapping, fetched_at: datetime) -> None:
    connection.execute(_UPDATE_VERSION, {"version_id": version["id"], "fetched_at": fetched_at})


def load_current_version(connection: Connection, url: str) -> RowMapping:
    return connection.execute(_SELECT_CURRENT, {"url": url}).mappings().one()


def load_all_versions(connection: Connection, url: str) -> list[RowMapping]:
    return list(connection.execute(_SELECT_ALL, {"url": url}).mappings())


def build_uncorrected_page(row: Mapping[Any, Any], version: RowMapping) -> Page:
    """Return the page of `row` with the extracted values of `version`."""
    return Page.from_dict({**row, **{name: version[name] for name in VERSIONED_FIELDS}})


def load_history(connection: Connection, url: str) -> list[PageVersion]:
    """Return the versions of the page whose current or former URL is `url`, oldest first."""
    current_url = connection.scalar(select(pages.c.url).where(pages.c.id == find_page(connection, url)))
    return [
        PageVersion(
            number,
            row["fetched_at"],
            row["title"],
            tuple(author["name"] for author in row["authors"]),
            row["published"],
            row["modified"],
            row["text"],
        )
        for number, row in enumerate(load_all_versions(connection, current_url) if current_url else (), 1)
    ]


def diff_versions(old_version: PageVersion, new_version: PageVersion) -> list[str]:
    """Return the lines of a unified diff of two versions, without the header. Each paragraph is one line."""
    return list(difflib.unified_diff(_to_lines(old_version), _to_lines(new_version), lineterm="", n=1))[2:]


def _to_lines(version: PageVersion) -> list[str]:
    heading = [f"Title: {version.title or ''}", f"Authors: {', '.join(version.authors)}"]
    return heading + [line for line in version.text.splitlines() if line.strip()]


def _to_columns(page: Page) -> dict[str, Any]:
    record = page.to_dict()
    return {name: record[name] for name in VERSIONED_FIELDS}
