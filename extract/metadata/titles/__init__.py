"""Extraction of the title of a page."""
