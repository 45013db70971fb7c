"""Extraction of content images and their captions."""
