"""Detects reader comments and groups them into records."""
