"""Renders the selected blocks as plain text or Markdown."""
