"""The filters of `export`, applied to pages that are not in a database."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from _byline.crawler.bulk.items import InputFailure, SavedPage
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.rows import parse_utc_datetime
from _byline.crawler.urls import get_site, normalize_url
from _byline.extract.page import Page

# A publisher's day can be ahead of UTC, and a print edition is dated the next day.
_CAPTURE_MARGIN = timedelta(days=2)


@dataclass(frozen=True, slots=True)
class PageSelection:
    """Evaluates the site, date, language, kind, licence and opt-out criteria of `page_filter`."""

    page_filter: PageFilter

    def accepts_url(self, url: str | None) -> bool:
        site = get_site(normalized_url) if (normalized_url := normalize_url(url or "")) else "local"
        names = self.page_filter.sites
        return not names or any(
            name == site or ("." not in name and ":" not in name and name in site) for name in names
        )

    def may_accept_item(self, item: SavedPage | InputFailure) -> bool:
        """Return False if the URL or the capture time of `item` excludes it, so that it need not be parsed."""
        if isinstance(item, InputFailure):
            return True
        since = self.page_filter.since
        if since and item.fetched_at and item.fetched_at.toordinal() + _CAPTURE_MARGIN.days < since.toordinal():
            return False
        return not normalize_url(item.url or "") or self.accepts_url(item.url)

    def accepts_page(self, page: Page, item: SavedPage) -> bool:
        """Return True if `page`, which was extracted from `item`, matches every criterion."""
        criteria, license_url = self.page_filter, (page.license or "").lower()
        return (
            self.accepts_url(item.url if normalize_url(item.url or "") else page.canonical_url)
            and (not criteria.languages or page.language in criteria.languages)
            and (not criteria.kinds or page.kind in criteria.kinds)
            and (
                not criteria.licenses or (bool(license_url) and any(part in license_url for part in criteria.licenses))
            )
            and set(page.opt_out).isdisjoint(criteria.excluded_opt_outs)
            and not (criteria.since and _is_dated_before(page, item, criteria.since))
            and (not criteria.until or _is_dated_before(page, item, criteria.until))
        )


def _is_dated_before(page: Page, item: SavedPage, bound: date) -> bool:
    """Compare as `PageFilter` does: a day with the publisher's day, and an undated page by its capture time."""
    published = parse_utc_datetime(page.published)
    dated = published or item.get_capture_time() or datetime.now(UTC)
    if isinstance(bound, datetime):
        return dated < bound
    if published and page.published and "T" in page.published:
        return page.published[: len("YYYY-MM-DD")] < bound.isoformat()
    return dated.astimezone(UTC).date() < bound
