"""Connections, transactions, migrations and dialect differences."""
