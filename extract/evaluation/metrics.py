"""Scores extracted pages against labels. `docs/training.md` defines each metric."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from _byline.extract.language.normalization import make_name_key, split_words
from _byline.extract.page import Page

_SHINGLE_SIZE = 4


class MatchCounts(NamedTuple):
    """The counts from which precision, recall and F1 are computed."""

    true_positive_count: int
    predicted_count: int
    expected_count: int

    @property
    def f1(self) -> float:
        total_count = self.predicted_count + self.expected_count
        return 2 * self.true_positive_count / total_count if total_count else 1.0


def count_page_matches(labels: dict[str, Any], page: Page) -> dict[str, MatchCounts]:
    """Compare `page` with `labels`, and return the counts of each metric for which there is a label."""
    counts = {}
    if "authors" in labels:
        predicted = {make_name_key(author.name) for author in page.authors}
        counts["author"] = _count_matches(predicted, set(map(make_name_key, labels["authors"])))
        if labels["authors"]:
            counts["author_named"] = counts["author"]
    if "text" in labels:
        counts["word"] = _count_matches(split_words(page.text.lower()), split_words(labels["text"].lower()))
        counts["shingle"] = _count_matches(_make_shingles(page.text), _make_shingles(labels["text"]))
    if "with" in labels:
        text = " ".join(page.text.split())
        required_matches, forbidden_matches = (
            [" ".join(snippet.split()) in text for snippet in labels.get(key, ())] for key in ("with", "without")
        )
        counts["snippet"] = MatchCounts(
            sum(required_matches), sum(required_matches) + sum(forbidden_matches), len(required_matches)
        )
    if "title" in labels:
        counts["title"] = _count_matches([make_name_key(page.title or "")], [make_name_key(labels["title"])])
    if "published" in labels:
        counts["date"] = _count_matches([(page.published or "")[:10]], [labels["published"][:10]])
    if "kind" in labels:
        counts["kind"] = _count_matches([page.kind], [labels["kind"]])
    if labels.get("comments"):
        comment_text = " ".join(f"{comment.author or ''} {comment.text}" for comment in page.comments)
        counts["comments"] = _count_matches(split_words(comment_text.lower()), split_words(labels["comments"].lower()))
    if "images" in labels:
        paths = {urlsplit(image.url).path for image in page.images}
        match_count = sum(not paths.isdisjoint(urlsplit(url).path for url in sizes) for sizes in labels["images"])
        counts["images"] = MatchCounts(min(match_count, len(paths)), len(paths), len(labels["images"]))
    return counts


def aggregate_metrics(pages: Iterable[dict[str, MatchCounts]]) -> dict[str, float]:
    """Aggregate the per-page counts in `pages` into one score per metric."""
    by_metric = defaultdict(list)
    for counts in pages:
        for metric, match_counts in counts.items():
            by_metric[metric].append(match_counts)
    return {metric: _aggregate_metric(metric, by_metric[metric]) for metric in sorted(by_metric)}


def _aggregate_metric(metric: str, counts: list[MatchCounts]) -> float:
    if metric in ("word", "comments"):
        return fmean(match_counts.f1 for match_counts in counts)
    if metric == "shingle":
        precision = fmean(
            [
                match_counts.true_positive_count / match_counts.predicted_count
                for match_counts in counts
                if match_counts.predicted_count
            ]
            or [0]
        )
        recall = fmean(
            [
                match_counts.true_positive_count / match_counts.expected_count
                for match_counts in counts
                if match_counts.expected_count
            ]
            or [0]
        )
        return 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return MatchCounts(*map(sum, zip(*counts, strict=True))).f1


def _count_matches(predicted: Iterable[object], expected: Iterable[object]) -> MatchCounts:
    predicted_counts, expected_counts = Counter(predicted), Counter(expected)
    return MatchCounts((predicted_counts & expected_counts).total(), predicted_counts.total(), expected_counts.total())


def _make_shingles(text: str) -> list[tuple[str, ...]]:
    tokens = split_words(text)
    return [
        tuple(tokens[start : start + _SHINGLE_SIZE])
        for start in range(max(len(tokens) - _SHINGLE_SIZE + 1, bool(tokens)))
    ]
