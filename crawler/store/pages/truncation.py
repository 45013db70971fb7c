"""Protection of a stored page against a truncated copy whose HTTP framing is valid, as a faulty cache serves it."""

from sqlalchemy import Connection, select

from _byline.crawler.protocol.truncation import is_truncated_html
from _byline.crawler.store.pages import versions
from _byline.crawler.store.pages.captures import load_capture
from _byline.crawler.store.pages.comparison import is_prefix
from _byline.crawler.store.pages.lookup import find_page
from _byline.crawler.store.tables.pages import pages
from _byline.extract.page import Page

# A page that appears truncated and has less than this fraction of the stored text is not taken for an edit.
_MIN_TEXT_RATIO = 0.9


def is_truncated_copy(connection: Connection, url: str, body: bytes, page: Page) -> bool:
    """Return True if `body`, which appears truncated and was extracted as `page`, lacks part of the page at `url`.

    The markup alone is no proof, because some templates omit end tags, and a site can change to such a template.
    """
    if (page_id := find_page(connection, url)) is None:
        return False
    if capture := load_capture(connection, page_id):
        if len(body) < len(capture.body) and capture.body.startswith(body):
            return True
        if is_truncated_html(capture.body):
            return False
    row = connection.execute(select(pages).where(pages.c.id == page_id)).mappings().one()
    stored_page = versions.build_uncorrected_page(row, versions.load_current_version(connection, row["url"]))
    return (
        is_prefix(stored_page, page)
        or len(page.text) < _MIN_TEXT_RATIO * len(stored_page.text)
        or (bool(stored_page.authors) and not page.authors)
    )
