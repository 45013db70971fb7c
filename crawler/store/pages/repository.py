"""Storage of fetch results. Every function runs in the caller's write transaction."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, RowMapping, delete, exists, insert, select, update

from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.learning.observations import save_observation
from _byline.crawler.store.pages import versions
from _byline.crawler.store.pages.anomalies import delete_anomaly
from _byline.crawler.store.pages.captures import Capture, delete_capture, load_capture, store_capture
from _byline.crawler.store.pages.changes import classify_change, has_same_content
from _byline.crawler.store.pages.comparison import (
    has_lost_content,
    is_interstitial,
    is_listing_or_home_page,
    is_same_page,
)
from _byline.crawler.store.pages.rows import delete_row, insert_row, lock_page, update_row
from _byline.crawler.store.pages.screening import PageScreening
from _byline.crawler.store.review.corrections import apply_correction, refresh_correction
from _byline.crawler.store.tables.pages import corrections, former_urls, page_versions, pages
from _byline.extract.page import Page, Profile, is_home_page, is_listing
from _byline.extract.site import SiteEvidence

type SaveOutcome = Literal["new", "changed", "unchanged", "kept", "older"]


class SaveResult(NamedTuple):
    """The page id and the outcome of `save_page`.

    "kept": the stored page was not replaced by an interstitial, an error page or an unconfirmed replacement. "older": a
    later capture is already stored.
    """

    page_id: int
    outcome: SaveOutcome


def save_page(connection: Connection, page: Page, capture: Capture, *, forced_run_id: str | None = None) -> SaveResult:
    """Store `page` and the `capture` that it was extracted from, under `capture.url`.

    `forced_run_id` identifies a `recrawl --all` run, which counts towards the confirmation of a suspicious page.
    """
    page = _normalize_page(page, capture.url)
    old_row, now = lock_page(connection, capture.url)
    fetched_at = (capture.fetched_at or now).astimezone(UTC)
    state: dict[str, Any] = {
        "fetched_at": fetched_at,
        "gone_at": None,
        "noindex": capture.noindex,
        "noarchive": capture.noarchive,
        "opt_out": list(page.opt_out),
        "file": sanitize_value(capture.file),
        "profiles": capture.profiles,
    }
    if old_row is None:
        initial_state: dict[str, Any] = {
            "url": capture.url,
            "site": capture.site,
            "first_fetched_at": fetched_at,
            "reviewed": False,
        }
        page_id = insert_row(connection, page, now, **state, **initial_state)
        versions.add_version(connection, capture.url, page, fetched_at)
        store_capture(connection, page_id, capture, fetched_at)
        return SaveResult(page_id, "new")

    page_id = old_row["id"]
    version = versions.load_current_version(connection, capture.url)
    stored_page = versions.build_uncorrected_page(old_row, version)
    if capture.fetched_at and fetched_at < old_row["fetched_at"]:
        _insert_older_version(connection, old_row, page, fetched_at, now)
        return SaveResult(page_id, "older")
    # If the clock was set back, a new version must still sort after the current one.
    state["fetched_at"] = fetched_at = max(fetched_at, old_row["fetched_at"])
    verdict = PageScreening(
        connection=connection,
        stored_row=old_row,
        stored_page=stored_page,
        page=page,
        capture=capture,
        seen_at=fetched_at.timestamp(),
        forced_run_id=forced_run_id,
    ).get_verdict()
    if verdict == "reject":
        update_row(connection, old_row, None, now, fetched_at=fetched_at)
        return SaveResult(page_id, "kept")
    delete_anomaly(connection, capture.url)

    change = classify_change(stored_page, page, capture, lambda: load_capture(connection, page_id))
    is_edited = change == "edit"
    if verdict == "recovery":
        _replace_placeholder(connection, old_row, page, fetched_at)
    # Changes to a listing are navigation, and an interstitial is not a version of the article.
    elif (
        is_edited
        and not is_interstitial(stored_page)
        and not (is_listing_or_home_page(stored_page, capture.url) and is_listing_or_home_page(page, capture.url))
    ):
        versions.add_version(connection, capture.url, page, fetched_at)
    else:
        versions.replace_version(connection, version, page)
    if old_row["gone_at"] and old_row["gone_at"] > fetched_at:
        del state["gone_at"]
    delete_capture(connection, page_id)
    store_capture(connection, page_id, capture, fetched_at)
    if old_row["reviewed"]:
        page = apply_correction(page, refresh_correction(connection, page_id, is_edited=is_edited))
    update_row(connection, old_row, page, now, is_text_equivalent=change == "noise", **state)
    return SaveResult(page_id, "changed" if is_edited else "unchanged")


def _replace_placeholder(connection: Connection, row: RowMapping, page: Page, fetched_at: datetime) -> None:
    """Make `page` the current version. Discard the stored one if it preceded or interrupted the article."""
    *earlier_versions, placeholder = versions.load_all_versions(connection, row["url"])
    if earlier_versions and has_same_content(versions.build_uncorrected_page(row, earlier_versions[-1]), page):
        versions.delete_version(connection, placeholder)
        versions.replace_version(connection, earlier_versions[-1], page)
        return
    if not earlier_versions and page.authors and page.published:
        versions.delete_version(connection, placeholder)
    versions.add_version(connection, row["url"], page, fetched_at)


def load_page(connection: Connection, url: str) -> Page | None:
    """Lock `url` and return its page without corrections, or None if it is not stored."""
    row, _ = lock_page(connection, url)
    return versions.build_uncorrected_page(row, versions.load_current_version(connection, url)) if row else None


def save_reextracted_page(
    connection: Connection,
    url: str,
    page: Page,
    fetched_at: datetime,
    profiles: Sequence[Profile] = (),
    site_evidence: SiteEvidence | None = None,
) -> bool:
    """Replace the current version of `url` with `page`. Return True if the extracted content changed.

    `fetched_at` is the value of the row when its capture was loaded. A page that was fetched since is not changed.
    """
    old_row, now = lock_page(connection, url)
    if old_row is None or old_row["fetched_at"] != fetched_at:
        return False
    page = _normalize_page(page, url)
    version = versions.load_current_version(connection, url)
    stored_page = versions.build_uncorrected_page(old_row, version)
    has_changed = not has_same_content(stored_page, page) or (stored_page.published, stored_page.kind) != (
        page.published,
        page.kind,
    )
    versions.replace_version(connection, version, page)
    if old_row["reviewed"]:
        page = apply_correction(page, refresh_correction(connection, old_row["id"], is_edited=False))
    update_row(connection, old_row, page, now, profiles=profiles)
    if site_evidence:
        save_observation(connection, old_row["id"], old_row["site"], site_evidence)
    return has_changed


def touch_page(connection: Connection, url: str) -> bool:
    """Record a 304 response for `url`. Return False if the page is not stored."""
    old_row, now = lock_page(connection, url)
    if old_row is not None:
        update_row(connection, old_row, None, now, fetched_at=max(now, old_row["fetched_at"]), gone_at=None)
    return old_row is not None


def mark_page_gone(connection: Connection, url: str) -> bool:
    """Record a 404 or 410 response for `url` and keep its text. Return False if the page is not stored."""
    old_row, now = lock_page(connection, url)
    if old_row is not None and old_row["gone_at"] is None:
        update_row(connection, old_row, None, now, gone_at=now)
    return old_row is not None


def delete_page(connection: Connection, url: str) -> bool:
    """Delete `url` with its versions and corrections. Return False if the page is not stored."""
    old_row, _ = lock_page(connection, url)
    if old_row is not None:
        delete_row(connection, old_row)
    return old_row is not None


def move_page(connection: Connection, old_url: str, new_url: str, site: str) -> bool:
    """Move a page with its versions and corrections to `new_url` after a permanent redirect.

    Sites also redirect withdrawn articles to their home page or to another article. Such a page is marked as gone and
    keeps its row and text. Return True if the page moved.
    """
    old_row, now = lock_page(connection, old_url)
    if old_row is None or old_url == new_url:
        return False
    target_row, _ = lock_page(connection, new_url)
    redirects_to_home_page = is_home_page(new_url) and not is_listing(old_row["kind"]) and not is_home_page(old_url)
    if redirects_to_home_page or (target_row is not None and not _is_same_row(old_row, target_row)):
        mark_page_gone(connection, old_url)
        return False
    if target_row is None:
        update_row(connection, old_row, None, now, url=new_url, site=site)
    else:
        _merge_pages(connection, old_row, target_row)
    connection.execute(delete(former_urls).where(former_urls.c.url.in_((old_url, new_url))))
    connection.execute(insert(former_urls).values(url=old_url, page_id=(target_row or old_row)["id"]))
    return True


def restore_former_url(connection: Connection, url: str, site: str, page: Page) -> None:
    """Move the page that left `url` back to it, if `page`, which `url` now serves, is the same."""
    current_url = connection.scalar(select(pages.c.url).join(former_urls).where(former_urls.c.url == url))
    if current_url and (stored_page := load_page(connection, current_url)) and is_same_page(stored_page, page):
        move_page(connection, current_url, url, site)


def _merge_pages(connection: Connection, old_row: RowMapping, target_row: RowMapping) -> None:
    """Merge `old_row` into `target_row`, which were both stored before one redirected to the other."""
    current_version = versions.load_current_version(connection, target_row["url"])
    page = versions.build_uncorrected_page(target_row, current_version)
    for version in versions.load_all_versions(connection, old_row["url"]):
        if has_same_content(versions.build_uncorrected_page(old_row, version), page):
            continue
        # The target's version must remain the newest, because `pages` reflects it.
        first_seen_at = min(version["fetched_at"], current_version["fetched_at"] - datetime.resolution)
        move_version = update(page_versions).where(page_versions.c.id == version["id"])
        connection.execute(move_version.values(url=target_row["url"], fetched_at=first_seen_at))
    target_corrections = corrections.alias()
    connection.execute(
        update(corrections)
        .where(
            corrections.c.page_id == old_row["id"], ~exists().where(target_corrections.c.page_id == target_row["id"])
        )
        .values(page_id=target_row["id"])
    )
    connection.execute(
        update(former_urls).where(former_urls.c.page_id == old_row["id"]).values(page_id=target_row["id"])
    )
    delete_row(connection, old_row)
    # Reload the row, because the deletion may have made it the first member of its duplicate group.
    row, now = lock_page(connection, target_row["url"])
    assert row is not None
    is_reviewed = old_row["reviewed"] or row["reviewed"]
    if is_reviewed:
        page = apply_correction(page, refresh_correction(connection, row["id"], is_edited=False))
    first_fetched_at = min(old_row["first_fetched_at"], row["first_fetched_at"])
    update_row(connection, row, page, now, reviewed=is_reviewed, first_fetched_at=first_fetched_at, changed_at=now)


def _insert_older_version(
    connection: Connection, old_row: RowMapping, page: Page, first_seen_at: datetime, now: datetime
) -> None:
    """Insert `page`, whose capture predates the stored one, into the version history."""
    stored_versions = versions.load_all_versions(connection, old_row["url"])
    matching_version = next(
        (
            version
            for version in stored_versions
            if has_same_content(versions.build_uncorrected_page(old_row, version), page)
        ),
        None,
    )
    if matching_version is None:
        current_page = versions.build_uncorrected_page(old_row, stored_versions[-1])
        is_placeholder = bool(current_page.authors) and not page.authors and has_lost_content(current_page, page)
        if not (is_placeholder or is_interstitial(page) or is_listing_or_home_page(page, old_row["url"])):
            before_current = min(first_seen_at, stored_versions[-1]["fetched_at"] - datetime.resolution)
            versions.add_version(connection, old_row["url"], page, before_current)
    elif first_seen_at < matching_version["fetched_at"] and not any(
        first_seen_at <= version["fetched_at"] < matching_version["fetched_at"] for version in stored_versions
    ):
        versions.backdate_version(connection, matching_version, first_seen_at)
    update_row(connection, old_row, None, now, first_fetched_at=min(first_seen_at, old_row["first_fetched_at"]))


def _normalize_page(page: Page, url: str) -> Page:
    record = page.to_dict()
    if (sanitized := sanitize_value(record)) is not record:
        page = Page.from_dict(sanitized)
    return replace(page, authors=()) if is_listing_or_home_page(page, url) else page


def _is_same_row(old_row: RowMapping, target_row: RowMapping) -> bool:
    is_same_group = (old_row["duplicate_of"] or old_row["id"]) == (target_row["duplicate_of"] or target_row["id"])
    return bool(
        is_same_group
        or old_row["title"] == target_row["title"]
        or (is_listing(old_row["kind"]) and is_listing(target_row["kind"]))
    )
