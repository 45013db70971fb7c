"""Crawling, storage and the interfaces around extraction."""
