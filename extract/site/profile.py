"""A site's profile: counts and sums over the observations of its pages."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import add, sub
from typing import Literal, NamedTuple

import orjson

from _byline.extract.site.observation import Candidate, Observation

# With fewer pages, a site has no profile and no page is revised.
MIN_PAGE_COUNT = 3

# Maps a key to the number of pages that have it, followed by sums over those pages.
type Totals = dict[str, list[float]]
type UrlList = Literal["feed", "sitemap"]

_NUMBER = re.compile(r"\d+")
_QUERY_VALUE = re.compile(r"=[^&]*")


class SiteProfile(NamedTuple):
    """The evidence of a site. `page_totals` covers all pages, and the others each distinct article once."""

    page_totals: Totals
    article_totals: Totals
    # The number of articles that contain a block, by the hash of its text.
    text_counts: dict[int, int]


class Evidence(NamedTuple):
    """The `totals` of a site without `own_totals`, which the page that is being revised has contributed."""

    totals: Totals
    own_totals: Totals

    def get_means(self, key: str, size: int = 0) -> list[float]:
        """Return the number of other pages that have `key`, then the means of its `size` values, or -1 for each."""
        values = self.totals.get(key)
        if values and (own_values := self.own_totals.get(key)):
            values = list(map(sub, values, own_values, strict=True))
        if not values or not (count := values[0]):
            return [0, *[-1] * size]
        return [count, *[value / count for value in values[1:]]] if size else [count]

    def get_count(self, key: str) -> float:
        """Return the number of other pages that have `key`."""
        return values[0] - (key in self.own_totals) if (values := self.totals.get(key)) else 0


def build_profile(pages: Iterable[tuple[Observation, UrlList | None]]) -> SiteProfile:
    """Return the profile of `pages`, each with the kind of URL list that names it. Their order is irrelevant."""
    page_totals: Totals = {}
    article_totals: Totals = {}
    text_counts: Counter[int] = Counter()
    for page, url_list in sorted(pages, key=lambda item: (item[0].listing_probability, item[0].path)):
        _add_totals(page_totals, get_page_totals(page))
        if url_list:
            _add_totals(page_totals, {url_list: [1], f"{url_list} {get_url_pattern(page.path)}": [1]})
        # The text of an article that has several URLs is not repeated text.
        if not page.is_listing and (key := get_article_key(page)) not in article_totals:
            _add_totals(article_totals, get_article_totals(page))
            article_totals[key] = [1]
            text_counts.update(set(page.block_texts))
    # A key that only one article has is no evidence for it, and most keys are such.
    article_totals = {key: values for key, values in article_totals.items() if values[0] > 1 or key[0] == "#"}
    return SiteProfile(page_totals, article_totals, {text: count for text, count in text_counts.items() if count > 1})


def serialize_profile(profile: SiteProfile) -> bytes:
    return orjson.dumps([profile.page_totals, profile.article_totals, list(profile.text_counts.items())])


@lru_cache(maxsize=32)
def deserialize_profile(content: bytes) -> SiteProfile:
    page_totals, article_totals, text_counts = orjson.loads(content)
    return SiteProfile(page_totals, article_totals, dict(text_counts))


def get_article_key(page: Observation) -> str:
    """Return the key that `article_totals` has if it includes the article on `page`."""
    return f"#{page.fingerprint}"


@lru_cache(maxsize=1024)
def get_url_pattern(path: str) -> str:
    """Return the shape of `path`, such as "/tag/*" for "/tag/rust" and "/0/0/*" for "/2027/01/a-slug"."""
    path, _, query = path.partition("?")
    segments = path.split("/")[1:]
    shapes = ["0" if segment.partition(".")[0].isdecimal() else "*" for segment in segments]
    if len(segments) > 1:
        shapes[0] = _NUMBER.sub("0", segments[0])
    return f"/{'/'.join(shapes)}?{_QUERY_VALUE.sub('', query)}"


def get_page_totals(page: Observation) -> Totals:
    """Return the contribution of `page` to `page_totals`."""
    pattern, listing = get_url_pattern(page.path), [1, page.listing_probability]
    keys = "site", f"pattern {pattern}", f"template {page.template}", f"layout {page.template} {pattern}"
    totals = dict.fromkeys((*keys, f"title {page.title}"), listing)
    parent = page.path.rpartition("/")[0]
    keys_without_values = f"path {page.path}", f"parent {parent}", f"opening {page.opening}"
    return totals | {key: [1] for key in (*keys_without_values, *[f"teaser {teaser}" for teaser in page.teasers])}


def get_article_totals(page: Observation) -> Totals:
    """Return the contribution of `page` to `article_totals`."""
    totals: Totals = {"site": [1]}
    _add_candidates(totals, page.authors)
    _add_candidates(totals, page.dates)
    if page.block_texts:
        block_counts = Counter(page.block_templates)
        for template, probability in zip(page.block_templates, page.block_values[0], strict=True):
            count = block_counts[template]
            totals.setdefault(f"block {template}", [1, 0, count])[1] += probability / count
    return totals


def _add_candidates(totals: Totals, candidates: Sequence[Candidate]) -> None:
    """Add each value, and for each location its highest probability, whether it is selected and its value count."""
    for value, probability, is_selected, locations, _ in candidates:
        totals[f"={value}"] = [1, is_selected]
        for location in locations:
            _, best, has_selected, count = totals.get(location, (1, 0, 0, 0))
            totals[location] = [1, max(best, probability), max(has_selected, is_selected), count + 1]
            totals[f"{location}={value}"] = [1]


def _add_totals(totals: Totals, addends: Totals) -> None:
    for key, values in addends.items():
        totals[key] = list(map(add, totals[key], values, strict=True)) if key in totals else values
