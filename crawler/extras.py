"""Checks that optional dependencies are installed."""

from importlib.util import find_spec

from _byline.crawler.errors import CrawlerError

_MODULES_BY_EXTRA = {
    "postgres": ("psycopg",),
    "browser": ("scrapy_playwright",),
    "cluster": ("distributed",),
    "notify": ("apprise",),
    "parquet": ("pyarrow",),
    "train": ("faker", "lightgbm", "onnx", "torch"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Raise CrawlerError unless `extra` is installed. `purpose` starts the message, e.g. "A PostgreSQL database"."""
    if not all(find_spec(module) for module in _MODULES_BY_EXTRA[extra]):
        raise CrawlerError(
            f"{purpose} needs the `{extra}` extra. In byline's source directory, run: pip install '.[{extra}]'"
        )
