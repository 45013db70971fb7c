"""Table definitions, grouped by subject."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from _byline.crawler.store.tables.base import metadata


def load_metadata() -> MetaData:
    """Import all table modules and return the complete `MetaData`."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
