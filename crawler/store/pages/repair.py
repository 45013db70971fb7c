"""Repair of the damage that a site's faults left in a database of release 0.1.0. It runs once, with the migration."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from sqlalchemy import Connection, RowMapping, delete, func, select, update

from _byline.crawler.protocol.truncation import is_truncated_html
from _byline.crawler.store.db.dialects import execute_deferred_statements, stream_rows
from _byline.crawler.store.frontier.hosts import get_timestamp
from _byline.crawler.store.pages import comparison, repository, versions
from _byline.crawler.store.pages.captures import delete_capture, load_capture
from _byline.crawler.store.pages.changes import has_same_content
from _byline.crawler.store.pages.rows import lock_page, update_row
from _byline.crawler.store.review.capture_extraction import extract_capture
from _byline.crawler.store.tables.frontier import frontier, seeds, sites
from _byline.crawler.store.tables.pages import former_urls, originals, page_versions, pages
from _byline.crawler.urls import get_site
from _byline.extract.errors import ExtractionError
from _byline.extract.html.decoding import decode_html
from _byline.extract.page import Page

type History = Sequence[tuple[RowMapping, Page]]

# Short words are left out of a content key, because they also occur in URLs.
_MIN_KEY_WORD_LENGTH, _KEY_WORD_COUNT = 5, 20
# Replacement characters, and UTF-8 sequences that were decoded as windows-1252.
_CONTINUATION_BYTE = (
    "[" + "".join(map(chr, range(0x80, 0xC0))) + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
)
_MOJIBAKE = re.compile(f"\ufffd|[ÂÃÐÑØÙ]{_CONTINUATION_BYTE}|[à-í]{_CONTINUATION_BYTE}{{2}}")


def repair_pages(connection: Connection) -> None:
    _revert_false_moves(connection)
    _discard_false_versions(connection)
    _decode_mojibake(connection)
    _refetch_doubtful_charsets(connection)
    _pause_orphaned_sites(connection)


def _revert_false_moves(connection: Connection) -> None:
    """Move back each page that followed a redirect to a different page, such as a maintenance notice."""
    query = select(former_urls.c.url.label("former_url"), pages.c.url, pages.c.id).join(pages)
    for move in connection.execute(query.where(former_urls.c.url.not_in(select(pages.c.url)))).all():
        row, now = lock_page(connection, move.url)
        if row is None:
            continue
        # The target's response was either rejected, which left the old capture, or stored as a version.
        capture_url = connection.scalar(select(originals.c.url).where(originals.c.page_id == move.id).limit(1))
        history = _load_history(connection, row)
        was_replaced = len(history) > 1 and _is_replacement(history[-2][1], history[-1][1])
        if capture_url == move.former_url or was_replaced:
            update_row(connection, row, None, now, url=move.former_url, site=get_site(move.former_url))
            connection.execute(delete(former_urls).where(former_urls.c.url == move.former_url))
            if was_replaced:
                _restore_version(connection, move.former_url, history, len(history) - 2)
            _schedule_unconditional_fetch(connection, move.former_url)
            is_target = (frontier.c.url == move.url) & (frontier.c.state == "done") & ~frontier.c.seed
            connection.execute(delete(frontier).where(is_target))


def _discard_false_versions(connection: Connection) -> None:
    """Delete the versions that were a parked domain's page or a truncated response, and restore the last good one."""
    urls = connection.scalars(select(page_versions.c.url).group_by(page_versions.c.url).having(func.count() > 1)).all()
    # The number of pages that were replaced by each text.
    replacement_counts = Counter(
        _get_content_key(row, page.text)
        for row, history in _iter_histories(connection, urls)
        for (_, previous_page), (_, page) in pairwise(history)
        if _is_replacement(previous_page, page) and not page.published
    )
    for row, history in _iter_histories(connection, urls):
        good_index, was_interrupted = 0, False
        for index, (version, page) in enumerate(history[1:], 1):
            good_page, later_pages = history[good_index][1], [page for _, page in history[index + 1 :]]
            was_reverted = any(has_same_content(good_page, later_page) for later_page in later_pages)
            if _is_replacement(good_page, page):
                is_false = was_reverted or replacement_counts[_get_content_key(row, page.text)] > 1
            else:
                is_false = comparison.is_prefix(good_page, page) and (
                    was_reverted if later_pages else _is_cut(connection, row)
                )
            is_repetition = was_interrupted and has_same_content(good_page, page)
            if later_pages and (is_false or is_repetition):
                versions.delete_version(connection, version)
            elif is_false:
                _restore_version(connection, row["url"], [history[good_index], history[index]], 0)
            elif is_repetition:
                versions.delete_version(connection, version)
                versions.replace_version(connection, history[good_index][0], page)
            else:
                good_index = index
            was_interrupted = is_false
    _delete_placeholders(connection, {key for key, count in replacement_counts.items() if count > 1})


def _delete_placeholders(connection: Connection, content_keys: set[tuple[str, int]]) -> None:
    """Delete the pages that only ever held one of the `content_keys`, such as a parked feed URL."""
    version_count = select(func.count()).where(page_versions.c.url == pages.c.url).scalar_subquery()
    is_affected = pages.c.site.in_(sorted({site for site, _ in content_keys}))
    query = select(*pages.c["url", "site", "text"]).where(is_affected, ~pages.c.reviewed, version_count == 1)
    rows = stream_rows(connection, query, 100).mappings()
    for url in [row["url"] for row in rows if _get_content_key(row, row["text"]) in content_keys]:
        repository.delete_page(connection, url)
        _schedule_unconditional_fetch(connection, url)


def _iter_histories(connection: Connection, urls: Sequence[str]) -> Iterator[tuple[RowMapping, History]]:
    for url in urls:
        row = connection.execute(select(pages).where(pages.c.url == url)).mappings().one()
        yield row, _load_history(connection, row)


def _load_history(connection: Connection, row: RowMapping) -> History:
    stored_versions = versions.load_all_versions(connection, row["url"])
    return [(version, versions.build_uncorrected_page(row, version)) for version in stored_versions]


def _get_content_key(row: RowMapping, text: str) -> tuple[str, int]:
    """Return the site of `row`, and a hash of the start of `text` without numbers and the words of the URL."""
    words = [word for word in comparison.get_invariant_words(text, row["url"]) if len(word) >= _MIN_KEY_WORD_LENGTH]
    return row["site"], hash(tuple(words[:_KEY_WORD_COUNT]) or text or row["url"])


def _is_replacement(old_page: Page, page: Page) -> bool:
    return comparison.has_lost_content(old_page, page) and not comparison.is_rewrite(old_page, page)


def _is_cut(connection: Connection, row: RowMapping) -> bool:
    capture = load_capture(connection, row["id"])
    return capture is not None and is_truncated_html(capture.body)


def _restore_version(connection: Connection, url: str, history: History, index: int) -> None:
    """Make version `index` of `history` current, and delete the later ones together with the capture."""
    for version, _ in history[index + 1 :]:
        versions.delete_version(connection, version)
    row, _ = lock_page(connection, url)
    assert row is not None
    delete_capture(connection, row["id"])
    page = history[index][1]
    if _is_replacement(page, history[-1][1]):
        # The fields that versions do not store describe the discarded response.
        versioned_fields = {name: getattr(page, name) for name in versions.VERSIONED_FIELDS}
        page = Page(url=url, kind="article" if page.authors or page.published else page.kind, **versioned_fields)
    repository.save_reextracted_page(connection, url, page, row["fetched_at"])
    execute_deferred_statements(connection)
    _schedule_unconditional_fetch(connection, url)


def _decode_mojibake(connection: Connection) -> None:
    """Extract again each page with decoding errors, and store the result if it has fewer."""
    rows = stream_rows(connection, select(pages.c.id, pages.c.text), 100)
    for page_id in [row.id for row in rows if not row.text.isascii() and _MOJIBAKE.search(row.text)]:
        row = connection.execute(select(pages).where(pages.c.id == page_id)).mappings().one()
        _schedule_unconditional_fetch(connection, row["url"])
        if capture := load_capture(connection, page_id):
            with suppress(ExtractionError):
                page = extract_capture(capture)
                if page.text and 2 * len(_MOJIBAKE.findall(page.text)) < len(_MOJIBAKE.findall(row["text"])):
                    repository.save_reextracted_page(connection, row["url"], page, row["fetched_at"])
                    execute_deferred_statements(connection)


def _refetch_doubtful_charsets(connection: Connection) -> None:
    """Schedule the pages whose Content-Type names a legacy charset that their markup or bytes contradict."""
    content_type = func.lower(originals.c.content_type)
    query = select(pages.c.id, pages.c.url).join(originals).where(originals.c.part == 0)
    for page_id, url in connection.execute(
        query.where(content_type.contains("charset"), ~content_type.contains("utf"))
    ).all():
        capture = load_capture(connection, page_id)
        if (
            capture
            and decode_html(capture.body, content_type=capture.content_type)[0] != decode_html(capture.body, url=url)[0]
        ):
            _schedule_unconditional_fetch(connection, url)


def _pause_orphaned_sites(connection: Connection) -> None:
    """Pause the sites that only a seed's redirect added, if the state of every seed shows that none leads there now."""
    seed_rows = connection.execute(select(*frontier.c["state", "reason", "visited_at"]).where(frontier.c.seed)).all()
    if not all(row.state == "moved" or row.visited_at is not None for row in seed_rows):
        return
    target_sites = {get_site(row.reason) for row in seed_rows if row.state == "moved"}
    redirected_sites = set(connection.scalars(select(seeds.c.site).where(~seeds.c.user_supplied)))
    user_sites = set(connection.scalars(select(seeds.c.site).where(seeds.c.user_supplied)))
    if seed_rows and (orphaned_sites := redirected_sites - user_sites - target_sites):
        connection.execute(update(sites).where(sites.c.site.in_(sorted(orphaned_sites))).values(paused=True))


def _schedule_unconditional_fetch(connection: Connection, url: str) -> None:
    connection.execute(update(frontier).where(frontier.c.url == url).values(etag=None, last_modified=None))
    is_idle = frontier.c.state.not_in(["waiting", "leased"])
    connection.execute(update(frontier).where(frontier.c.url == url, is_idle).values(due_at=get_timestamp(connection)))
