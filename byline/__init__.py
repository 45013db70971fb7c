"""byline's public Python API. Each name is imported on first access.

from byline import extract, fetch

page = fetch("https://example.org/story")
page = extract(html, url="https://example.org/story")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _byline.crawler.errors import CrawlerError
    from _byline.crawler.fetch import FetchError, fetch
    from _byline.extract import Author, Comment, ExtractionError, Image, LimitError, ModelError, Page
    from _byline.extract.pipeline import extract
    from byline._pipeline import ExtractionPipeline

    __version__: str

__all__ = [
    "Author",
    "Comment",
    "CrawlerError",
    "ExtractionError",
    "ExtractionPipeline",
    "FetchError",
    "Image",
    "LimitError",
    "ModelError",
    "Page",
    "__version__",
    "extract",
    "fetch",
]

_MODULE_BY_NAME = {
    "Author": "_byline.extract",
    "Comment": "_byline.extract",
    "CrawlerError": "_byline.crawler.errors",
    "ExtractionError": "_byline.extract",
    "ExtractionPipeline": "byline._pipeline",
    "FetchError": "_byline.crawler.fetch",
    "Image": "_byline.extract",
    "LimitError": "_byline.extract",
    "ModelError": "_byline.extract",
    "Page": "_byline.extract",
    "extract": "_byline.extract.pipeline",
    "fetch": "_byline.crawler.fetch",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("byline")
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_MODULE_BY_NAME[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
