"""The decision whether a fetched page may replace the stored one."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, RowMapping, select
from w3lib.encoding import http_content_type_encoding

from _byline.crawler.store.pages import comparison
from _byline.crawler.store.pages.anomalies import Anomaly, is_shared_content, record_anomaly
from _byline.crawler.store.pages.captures import Capture, load_capture, load_content_type
from _byline.crawler.store.pages.rows import parse_utc_datetime
from _byline.crawler.store.tables.pages import pages
from _byline.extract.html.decoding import decode_html
from _byline.extract.page import Page, is_home_page, is_listing

# "recovery": the page is accepted, and the stored version was a placeholder such as a parked domain's page.
type Verdict = Literal["accept", "recovery", "reject"]

# A misconfigured server declares these, and the decoder overrides them, so their agreement with it is no evidence.
_DEFAULT_CHARSETS = ("utf-8", "cp1252")


@dataclass(frozen=True, slots=True, kw_only=True)
class PageScreening:
    """Compares `page`, extracted from `capture`, with `stored_page`, the uncorrected content of `stored_row`.

    `seen_at` is the Unix time of the capture. `forced_run_id` is set in a `recrawl --all` run.
    """

    connection: Connection
    stored_row: RowMapping
    stored_page: Page
    page: Page
    capture: Capture
    seen_at: float
    forced_run_id: str | None

    def get_verdict(self) -> Verdict:
        """Return the verdict. A suspicious response is recorded, so that a later one can confirm it."""
        stored_page, page = self.stored_page, self.page
        if comparison.is_interstitial(stored_page):
            return "accept"
        if comparison.is_interstitial(page) or comparison.is_teaser(stored_page, page):
            if "error" in page.flags:
                self._require_confirmation("error", can_confirm=False)
            return "reject"
        if verdict := self._screen_charset():
            return verdict
        if self._lacks_continuation():
            return self._require_confirmation("truncated")
        return self._screen_replacement() if comparison.has_lost_content(stored_page, page) else "accept"

    def _screen_charset(self) -> Verdict | None:
        """Return a verdict if a new Content-Type changes how the body is decoded without evidence, otherwise None."""
        capture, page_id = self.capture, self.stored_row["id"]
        stored_type = load_content_type(self.connection, page_id)
        if stored_type == capture.content_type or capture.body.isascii():
            return None
        with_stored_type, with_new_type, without_type = (
            decode_html(capture.body, content_type=content_type, url=capture.url)[0]
            for content_type in (stored_type, capture.content_type, None)
        )
        if with_new_type == with_stored_type:
            return None
        stored_capture = load_capture(self.connection, page_id)
        has_same_body = stored_capture is not None and stored_capture.body == capture.body
        # Without a capture, the stored text shows whether the previous decoding still applies.
        if not has_same_body and not _matches_decoding(self.stored_page, with_stored_type, with_new_type):
            return None
        # The stored decoding may be the wrong one, if the markup or the bytes agree with the new header.
        charset = http_content_type_encoding(capture.content_type)
        is_plausible = charset is not None and without_type == with_new_type
        if is_plausible and charset not in _DEFAULT_CHARSETS:
            return None
        return self._require_confirmation("charset", can_confirm=is_plausible)

    def _lacks_continuation(self) -> bool:
        """Return True if the text is shorter because a later part of a paginated article is missing."""
        if not comparison.is_prefix(self.stored_page, self.page):
            return False
        stored_capture = load_capture(self.connection, self.stored_row["id"])
        return stored_capture is not None and len(self.capture.parts) < len(stored_capture.parts)

    def _screen_replacement(self) -> Verdict:
        stored_page, page, capture = self.stored_page, self.page, self.capture
        # A home page that featured one article may have been classified as an article.
        was_article = comparison.is_clear_article(stored_page) and not is_home_page(capture.url)
        if (
            (was_article and is_listing(page.kind))
            or is_shared_content(self.connection, capture.url, capture.site, page)
            or self._is_other_stored_article()
        ):
            return self._require_confirmation("content", can_confirm=False)
        is_placeholder = not (stored_page.authors or stored_page.published or is_home_page(capture.url))
        if is_placeholder and comparison.is_clear_article(page):
            return "recovery"
        # An imported capture cannot be fetched again, so it needs only to be as complete as the stored page.
        is_complete_import = (
            bool(capture.fetched_at or capture.file)
            and bool(page.authors) >= bool(stored_page.authors)
            and not comparison.is_much_shorter(stored_page, page)
        )
        if is_complete_import or comparison.is_rewrite(stored_page, page):
            return "accept"
        return self._require_confirmation("content")

    def _is_other_stored_article(self) -> bool:
        """Return True if the site has the page's title and date at another URL, which is not a variant of this one."""
        published_at = parse_utc_datetime(self.page.published)
        if published_at is None or self.stored_row["copy_of"] is not None:
            return False
        query = select(pages.c.id).where(
            pages.c.site == self.capture.site,
            pages.c.dated == published_at,
            pages.c.title == self.page.title,
            pages.c.id != self.stored_row["id"],
            pages.c.copy_of.is_(None),
        )
        return self.connection.scalar(query.limit(1)) is not None

    def _require_confirmation(self, signature: str, *, can_confirm: bool = True) -> Verdict:
        anomaly = Anomaly(
            url=self.capture.url,
            site=self.capture.site,
            signature=signature,
            final_url=self.capture.url,
            seen_at=self.seen_at,
            page=self.page if signature in ("content", "error") else None,
            forced_run_id=self.forced_run_id,
        )
        return "accept" if record_anomaly(self.connection, anomaly, can_confirm=can_confirm) else "reject"


def _matches_decoding(page: Page, source: str, other_source: str) -> bool:
    """Return True if `source` contains more of the non-ASCII words of `page` than `other_source` does."""
    words = {word for word in comparison.split_compared_words(f"{page.title} {page.text}") if not word.isascii()}
    source_words, other_words = (
        set(comparison.split_compared_words(" ".join(part for part in text.split("<") if not part.isascii())))
        for text in (source, other_source)
    )
    return len(words & source_words) > len(words & other_words)
