"""Stored pages, their versions and their captures."""
