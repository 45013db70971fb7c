"""The item pipeline for users' own Scrapy projects."""

import logging
from dataclasses import is_dataclass, replace
from typing import Any, Self
from weakref import WeakValueDictionary

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from w3lib.url import canonicalize_url

from _byline.extract import LimitError, Options, Page
from _byline.extract.pipeline import extract_page

_logger = logging.getLogger("byline")


class ExtractionPipeline:
    """A Scrapy item pipeline that adds the extracted fields of a page to each item.

        ITEM_PIPELINES = {"byline.ExtractionPipeline": 300}

    An item carries the page in `html` or `body`, or only the `url` of the response that it came from. A dict gains
    every field of `Page`. An Item or a dataclass gains the fields that it declares, and becomes a dict if it declares
    none. Values set by the spider are kept. The settings BYLINE_FAVOR and BYLINE_WITH equal `--favor` and `--with`.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._options = Options(
            favor=crawler.settings.get("BYLINE_FAVOR", "balanced"),
            include=tuple(name.strip() for name in crawler.settings.getlist("BYLINE_WITH")),
        )
        # Scrapy references a response while its items are in the pipelines, so weak references are sufficient.
        self._response_by_url: WeakValueDictionary[str, Response] = WeakValueDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the pipeline and subscribe it to `response_received`."""
        pipeline = cls(crawler)
        crawler.signals.connect(pipeline._register_response, signals.response_received)
        return pipeline

    def process_item(self, item: Any) -> Any:
        """Return `item` with the extracted fields, or unchanged if it has no HTML or exceeds a limit."""
        adapter = ItemAdapter(item)
        url = str(_get_field_value(adapter, "url") or "") or None
        html, content_type = _get_field_value(adapter, "html"), None
        response = self._response_by_url.get(_get_url_key(url)) if url else None
        if response is not None:
            html, content_type = html or response.body, (response.headers.get("Content-Type") or b"").decode("latin-1")
        elif html is None:
            # `body` has the lowest precedence, because many spiders store their own extracted text under that key.
            html = _get_field_value(adapter, "body")
        if not isinstance(html, str | bytes):
            self._log_skipped_item(url, "the item has no `html`, and its `url` matches no response in progress")
            return item
        try:
            page = extract_page(html, url, content_type=content_type, options=self._options).page
        except LimitError as error:
            self._log_skipped_item(url, str(error))
            return item
        self._crawler.stats.inc_value("byline/extracted")
        return _add_page_fields(item, page)

    def _register_response(self, response: Response, request: Request) -> None:
        for url in (response.url, request.url, *request.meta.get("redirect_urls", ())):
            self._response_by_url[_get_url_key(url)] = response

    def _log_skipped_item(self, url: str | None, reason: str) -> None:
        self._crawler.stats.inc_value("byline/skipped")
        _logger.warning("Did not extract %r: %s", url, reason)


def _get_field_value(adapter: ItemAdapter, name: str) -> Any:
    """Return the field `name`, or its first value if it is a list, as every field of a default `ItemLoader` is."""
    value = adapter.get(name)
    return next(filter(None, value), None) if isinstance(value, list | tuple) else value


def _add_page_fields(item: Any, page: Page) -> Any:
    """Return `item`, or a copy of it, with its empty fields set from `page`."""
    adapter = ItemAdapter(item)
    fields = {name: value for name, value in page.to_dict().items() if name != "url"}
    if not isinstance(item, dict):
        if declared_names := fields.keys() & adapter.field_names():
            fields = {name: fields[name] for name in declared_names}
        else:
            adapter = ItemAdapter(adapter.asdict())
    fields = {name: value for name, value in fields.items() if not adapter.get(name)}
    if is_dataclass(adapter.item) and adapter.item.__dataclass_params__.frozen:  # type: ignore[union-attr]
        return replace(item, **fields)
    adapter.update(fields)
    return adapter.item


def _get_url_key(url: str) -> str:
    try:
        return canonicalize_url(url)
    except ValueError:
        return url
