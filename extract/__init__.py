"""Extracts a `Page` record from HTML and a URL.

This module imports only the record types, so that code which stores or displays pages does not load the models. The
entry points are in `extract.pipeline`.
"""

from _byline.extract.errors import ExtractionError, LimitError, ModelError
from _byline.extract.options import Hints, Options
from _byline.extract.page import Author, Comment, Image, Page

__all__ = ["Author", "Comment", "ExtractionError", "Hints", "Image", "LimitError", "ModelError", "Options", "Page"]
