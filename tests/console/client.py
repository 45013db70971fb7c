"""Helpers to request console views and select text from their HTML."""

from fastapi.testclient import TestClient
from parsel import Selector

from _byline.crawler.console.app import create_app

ORIGIN = "http://127.0.0.1:8000"


def create_client(database, access_policy=None, **settings):
    return TestClient(create_app(database, access_policy, {"DOWNLOAD_DELAY": "0", **settings}), base_url=ORIGIN)


def get_html(client, path, expected_status=200, **parameters):
    response = client.get(path, params=parameters or None)
    assert response.status_code == expected_status, response.text
    return Selector(response.text)


def post_form(client, path, expected_status=200, **form):
    """Submit `form` to `path`, follow redirects, and return the parsed HTML."""
    response = client.post(path, data=form, headers={"Origin": ORIGIN})
    assert response.status_code == expected_status, response.text
    return Selector(response.text)


def select_texts(page, css):
    return [" ".join(element.xpath("string()").get().split()) for element in page.css(css)]


def select_text(page, css="main"):
    return " ".join(select_texts(page, css))
