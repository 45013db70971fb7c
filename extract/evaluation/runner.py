"""Runs extraction on labelled examples and scores the results."""

from _byline.extract.errors import LimitError
from _byline.extract.evaluation.dataset import LabeledExample
from _byline.extract.evaluation.metrics import MatchCounts, count_page_matches
from _byline.extract.inference.models import ModelSet
from _byline.extract.page import Page
from _byline.extract.pipeline import extract_page


def extract_example(example: LabeledExample, models: ModelSet) -> Page:
    """Extract `example` with `models`. Return an empty page if it exceeds a limit."""
    try:
        return extract_page(example.read_html(), example.url, content_type=example.content_type, models=models).page
    except LimitError:
        return Page(url=example.url)


def evaluate_example(example: LabeledExample, models: ModelSet) -> dict[str, MatchCounts]:
    """Return the match counts of `models` on `example`, by metric."""
    return count_page_matches(example.labels, extract_example(example, models))
