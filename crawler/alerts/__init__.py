"""Alerts: matching new articles against saved queries, and delivering the matches."""
