import pytest

from _byline.crawler.store.review import capture_extraction
from _byline.extract.stages import StagedFunction
from tests.extract.fixed_scores import extract_with_fixed_scores


@pytest.fixture
def fixed_extraction(monkeypatch):
    """Make the store extract captures with fixed scores instead of the shipped weights."""

    @StagedFunction
    def extract_page(html, url, *, content_type=None, hints=None, options=None):
        yield
        return extract_with_fixed_scores(html, url, hints=hints, options=options)

    monkeypatch.setattr(capture_extraction, "extract_page", extract_page)
