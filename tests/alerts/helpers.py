"""A webhook receiver on loopback, and shortcuts for the alert tests."""

import json

from _byline.crawler.alerts.service import AlertService
from _byline.crawler.alerts.validation import validate_alert
from _byline.crawler.store.alerts import definitions
from _byline.crawler.store.alerts.definitions import Alert, Destination
from tests.mockserver import MockResponse, MockSite
from tests.store.factories import URL, make_article_text, run_write, save_fake_page

HOOK_PATH = "/hook/s3cret"


class Receiver(MockSite):
    """Answers each request to `hook_url` with the result of `respond`."""

    def __init__(self):
        self.respond = lambda request: MockResponse(status=200)
        super().__init__({HOOK_PATH: lambda request: self.respond(request)})

    @property
    def hook_url(self):
        return self.get_url(HOOK_PATH)

    @property
    def messages(self):
        return [json.loads(request.body) for request in self.requests]


def add_alert(database, name="birds", query="pelican", *, webhook=None, secret=None, **filters):
    destinations = (Destination("webhook", webhook),) if webhook else ()
    alert = validate_alert(Alert(name=name, query=query, filters=filters, destinations=destinations, secret=secret))
    run_write(database, definitions.add_alert, alert)


def save_story(database, slug, *, site=None, story=None, **fields):
    """Store an article that mentions pelicans. Articles with the same `story` are duplicates."""
    text = f"{make_article_text(story or slug)} Two pelicans landed."
    return save_fake_page(database, f"https://{site}/{slug}" if site else f"{URL}/{slug}", **{"text": text} | fields)


def run_alerts(database, **options):
    """Match and deliver as a run does, and return the number of undelivered messages."""
    return AlertService(database.url, **options).start().finish()
