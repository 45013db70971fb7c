import asyncio
from types import SimpleNamespace

import pytest
from scrapy.http import Response

from _byline.crawler.downloader.subrequests import download_subrequest
from _byline.crawler.policy.redirects import MAX_REDIRECTS

ORIGIN = "https://example.org:8443"


def download_with_fake_engine(locations, should_follow=None):
    """Return the last response and all requests, from an engine that redirects each path in `locations`."""
    requests = []

    async def download_async(request):
        requests.append(request)
        location = locations.get(request.url.removeprefix(ORIGIN))
        return Response(request.url, status=302, headers={"Location": location}) if location else Response(request.url)

    crawler = SimpleNamespace(engine=SimpleNamespace(download_async=download_async))
    return asyncio.run(download_subrequest(crawler, f"{ORIGIN}/a", should_follow)), requests


def test_download_subrequest_follows_redirects_in_host_slot():
    response, requests = download_with_fake_engine({"/a": "/b", "/b": "c"})
    assert (response.status, response.url) == (200, f"{ORIGIN}/c")
    assert [request.meta["download_slot"] for request in requests] == ["example.org:8443"] * 3


@pytest.mark.parametrize(
    ("locations", "request_count"),
    [({"/a": "/a"}, MAX_REDIRECTS + 1), ({"/a": "/b", "/b": "/private"}, 2), ({"/a": "ftp://example.org/"}, 1)],
    ids=["loop", "rejected target", "non-http target"],
)
def test_download_subrequest_returns_redirect_that_it_cannot_follow(locations, request_count):
    response, requests = download_with_fake_engine(locations, lambda url: "private" not in url)
    assert (response.status, len(requests)) == (302, request_count)
