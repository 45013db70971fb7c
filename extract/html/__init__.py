"""Parses HTML into the DOM and the structured data that the other stages use."""
