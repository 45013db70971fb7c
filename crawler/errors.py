"""The base exception of the crawler package."""


class CrawlerError(Exception):
    """An error that the user can correct. The command line prints its message and exits with a non-zero code."""
