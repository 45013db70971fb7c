"""Rendering of JavaScript pages in Chromium."""
