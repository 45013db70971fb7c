"""The rules that decide which credits name the same author. This package runs no SQL."""
