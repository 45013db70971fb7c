"""Totals, status reports and page lists."""
