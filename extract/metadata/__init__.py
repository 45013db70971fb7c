"""Extraction of the title, dates, site fields, images and flags of a page."""

from _byline.extract.language.detection import detect_language
from _byline.extract.metadata.extractor import Metadata, explain_metadata, extract_metadata
from _byline.extract.metadata.flags import detect_flags
from _byline.extract.metadata.images.selection import extract_images
from _byline.extract.metadata.selectors import apply_selectors, validate_selectors

__all__ = [
    "Metadata",
    "apply_selectors",
    "detect_flags",
    "detect_language",
    "explain_metadata",
    "extract_images",
    "extract_metadata",
    "validate_selectors",
]
