"""Database access. This package contains all SQL."""
