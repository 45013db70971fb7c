"""Errors raised by the login and browser middlewares."""

from _byline.crawler.errors import CrawlerError


class LoginError(CrawlerError):
    """A login failure that requires user action. The site is suspended for the rest of this run."""

    def __init__(self, site: str, reason: str) -> None:
        super().__init__(f"Login to {site} failed: {reason}")
        self.site = site


class RenderError(CrawlerError):
    """The browser could not render a page."""
