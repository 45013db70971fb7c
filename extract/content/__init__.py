"""Selects the main text of a page."""
